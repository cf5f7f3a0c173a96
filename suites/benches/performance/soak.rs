//! Many runs on a machine that is busy, or that stands still now and then.

use crate::{
    freeze::{children, descendants, freeze},
    rig::{Rig, fails, printed, results, timed},
    row,
};
use anyhow::{Context, Result, ensure};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use std::{
    fs,
    num::NonZero,
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
    thread,
    time::Duration,
};

/// The switches of the five headline scenarios.
const HEADLINES: [&str; 5] =
    ["gatekeeper-2292", "kubescape-453", "securecodebox-hook-lost", "kubewarden-368", "kyverno-4377"];

#[derive(Debug, Default)]
struct Counts {
    runs: usize,
    false_fails: usize,
    missed: usize,
    inconclusive: usize,
    leaks: usize,
}

/// The cluster folders that remain, and the processes that have one mounted or on their command line.
fn leaks(rig: &Rig) -> Result<usize> {
    let state = rig.path("state/clusters");
    let name = state.to_string_lossy();
    let holds = |process: &fs::DirEntry| {
        ["mountinfo", "cmdline"]
            .iter()
            .any(|file| fs::read_to_string(process.path().join(file)).is_ok_and(|text| text.contains(&*name)))
    };
    let folders = fs::read_dir(&state)?.flatten().filter(|entry| entry.path().is_dir()).count();
    Ok(folders + fs::read_dir("/proc")?.flatten().filter(holds).count())
}

/// A switch's scenario, and the check that it makes fail.
fn caught_by<'a>(list: &'a Value, switch: &str) -> Result<(&'a str, &'a Value)> {
    let defects = list["defects"].as_array().context("no defects")?;
    let defect = defects.iter().find(|defect| defect["name"] == switch).context("no such switch")?;
    Ok((defect["scenario"].as_str().context("no scenario")?, &defect["check"]))
}

/// Gives each counter a case that it must count, so that a zero means something.
fn calibrate(list: &Value) -> Result<()> {
    let (rig, mut counts, switch) = (Rig::new()?, Counts::default(), HEADLINES[0]);
    let (scenario, check) = caught_by(list, switch)?;
    rig.write_scenario("stuck", json!({"steps": [{"until": "false", "within": "1s"}, {"expect": "true"}]}))?;
    timed(&mut rig.kwitness("cluster up"))?;
    counts.judge(&rig, &format!("{scenario} --defect {switch}"), None)?;
    counts.judge(&rig, scenario, Some(check))?;
    counts.judge(&rig, "stuck.yaml", None)?;
    let Counts { false_fails, missed, inconclusive, leaks, .. } = counts;
    ensure!([false_fails, missed, inconclusive] == [1; 3] && leaks > 0, "the soak's counters do not work: {counts:?}");
    Ok(())
}

impl Counts {
    /// Runs `kwitness run` with these arguments, and gives the wrong results. Each run must fail `check` if there is
    /// one, and else pass.
    fn judge(&mut self, rig: &Rig, arguments: &str, check: Option<&Value>) -> Result<Vec<Value>> {
        let mut wrong = Vec::new();
        for result in results(&mut rig.kwitness(&format!("run {arguments}")))? {
            self.runs += 1;
            *match (result["verdict"].as_str(), check) {
                (Some("pass"), None) => continue,
                (_, Some(check)) if fails(&result, check) => continue,
                (Some("fail"), None) => &mut self.false_fails,
                (Some("pass" | "fail"), Some(_)) => &mut self.missed,
                _ => &mut self.inconclusive,
            } += 1;
            wrong.push(result);
        }
        self.leaks += leaks(rig)?;
        Ok(wrong)
    }

    /// As [`Self::judge`], in a new folder that stays if a result is wrong.
    fn add(&mut self, arguments: &str, check: Option<&Value>) -> Result<()> {
        let rig = Rig::new()?;
        let wrong = self.judge(&rig, arguments, check)?;
        for result in &wrong {
            eprintln!("{} gave {}; see {}", result["scenario"], result["verdict"], result["evidence"]);
        }
        if !wrong.is_empty() {
            rig.keep();
        }
        Ok(())
    }

    fn half(&mut self, list: &Value, repeats_of_others: usize) -> Result<()> {
        let scenarios = list["scenarios"].as_array().context("no scenarios")?;
        let mut others: Vec<_> = scenarios.iter().filter(|one| one["product"].is_string()).collect();
        for switch in HEADLINES {
            let (scenario, check) = caught_by(list, switch)?;
            self.add(&format!("{scenario} --repeat 10"), None)?;
            self.add(&format!("{scenario} --repeat 5 --defect {switch}"), Some(check))?;
            others.retain(|other| other["name"] != scenario);
        }
        let others: Vec<_> = others.iter().filter_map(|other| other["name"].as_str()).collect();
        self.add(&format!("{} --repeat {repeats_of_others}", others.join(" ")), None)
    }
}

/// Does `work`, while each of so many threads does `disturb` again and again.
fn disturbed<T>(threads: usize, disturb: impl Fn() + Sync, work: impl FnOnce() -> T) -> T {
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    disturb();
                }
            });
        }
        let done = work();
        is_over.store(true, Ordering::Relaxed);
        done
    })
}

/// After 5 to 20 s, stops kwitness, its clusters or both for 1 to 30 s.
fn stall(seed: u64) {
    let random = &mut StdRng::seed_from_u64(seed);
    thread::sleep(Duration::from_millis(random.random_range(5000..20_000)));
    let programs = children(std::process::id());
    let clusters = programs.iter().flat_map(|program| descendants(*program)).collect();
    let processes = match random.random_range(0..4) {
        0 => programs,
        1 => clusters,
        _ => [programs, clusters].concat(),
    };
    freeze(processes, Duration::from_millis(random.random_range(1000..30_000)));
}

pub(crate) fn with_stalls() -> Result<()> {
    let (mut counts, stalls) = (Counts::default(), AtomicU64::new(0));
    let list = printed(&mut Rig::new()?.kwitness("list"))?;
    let all = |counts: &mut Counts| {
        HEADLINES.iter().try_for_each(|switch| {
            let (scenario, check) = caught_by(&list, switch)?;
            let arguments = format!("{scenario} --time-scale 1 --repeat 3 --jobs 3");
            counts.add(&arguments, None)?;
            counts.add(&format!("{arguments} --defect {switch}"), Some(check))
        })
    };
    disturbed(1, || stall(stalls.fetch_add(1, Ordering::Relaxed)), || all(&mut counts))?;
    let Counts { runs, false_fails, missed, inconclusive, .. } = counts;
    row(
        &format!("{runs} runs with {} stalls of 1 to 30 s", stalls.into_inner()),
        &format!("{false_fails} false fails, {missed} missed, {inconclusive} inconclusive"),
        "no false fail, none missed",
        Some(false_fails + missed == 0),
    );
    Ok(())
}

pub(crate) fn run() -> Result<()> {
    let (rig, mut counts) = (Rig::new()?, Counts::default());
    let list = printed(&mut rig.kwitness("list"))?;
    calibrate(&list)?;
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    disturbed(cores, std::hint::spin_loop, || counts.half(&list, 2))?;
    counts.half(&list, 1)?;
    let Counts { runs, false_fails, missed, inconclusive, leaks } = counts;
    row(
        &format!("A soak of {runs} runs"),
        &format!("{false_fails} false fails, {missed} missed, {inconclusive} inconclusive, {leaks} leaks"),
        "none, but 1% inconclusive",
        Some(false_fails + missed + leaks == 0 && inconclusive * 100 <= runs),
    );
    Ok(())
}
