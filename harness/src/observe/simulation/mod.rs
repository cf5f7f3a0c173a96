//! Runs the real watches, samplers, recorder and judge against a simulated cluster whose truth is known, on a virtual clock.
//!
//! `KWITNESS_CASES` sets the number of cases, and `KWITNESS_FIRST_CASE` the seed of the first.

mod cases;
mod cluster;

use super::{Ending, Recorder, Recording, stalls};
use crate::{
    Judgement, Verdict,
    check::{
        Judge,
        rule::{Rule, TAKEN_OUT},
    },
    expr::Scope,
    history::{Event, FaultPhase, Goal, Header, Line, Plan, StepOutcome, Wait},
    scenario::Span,
    wait,
};
use cases::{Case, Truth};
use cluster::{Cluster, PROBE};
use rstest::rstest;
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

/// Takes a case through a run as `run` does, with one step.
async fn record(case: &Case, cluster: &Cluster, recorder: &Recorder) -> crate::Result<()> {
    let scope =
        Scope { names: case.names.iter().map(|(name, kind)| ((*name).into(), *kind)).collect(), ..Scope::default() };
    let promises = case.expect.iter().map(|_| (0, "it".into())).collect();
    recorder.record(Event::Plan(Plan {
        scope,
        checks: case.check.iter().cloned().collect(),
        promises,
        paced: true,
        ..Plan::default()
    }));
    let mut recording = Recording::new(recorder);
    for (name, _) in &case.names {
        if *name == PROBE {
            let cluster = cluster.clone();
            recording.sample(name, Duration::from_millis(250), move || cluster.clone().sample());
        } else {
            recording.watch(name, cluster.store(name));
        }
    }
    recorder.catch_up(None).await?;
    recorder.record(Event::Ready);
    recorder.record(Event::Step { index: 0, what: String::new() });
    let were_all_done = match case.expect {
        Some(text) => {
            let within = Duration::from_millis(case.deadline);
            let wait =
                Wait { index: 0, within: Span(within), may_be_empty: false, goal: Goal::Expression(text.into()) };
            tokio::join!(recorder.wait(wait, within), outage(case, cluster, recorder)).0?.verdict == Verdict::Pass
        }
        None => {
            wait::sleep(Duration::from_millis(case.length)).await;
            true
        }
    };
    recorder.record(Event::StepEnd { index: 0, name: Some("step".into()), outcome: StepOutcome::Done });
    recorder.catch_up(None).await?;
    recording.close(Ending { were_all_done, outlasts_failure: false }).await
}

/// Records that the controller is killed and comes back, if the case has that.
async fn outage(case: &Case, cluster: &Cluster, recorder: &Recorder) {
    for (at, phase) in
        case.outage.iter().flat_map(|outage| [(outage.start, FaultPhase::Begun), (outage.end, FaultPhase::Healed)])
    {
        cluster.reach(at).await;
        let what = "kill".into();
        recorder.record(Event::Fault {
            index: 1,
            what,
            phase,
            disables: true,
            checks: None,
            lasts: false,
            proof: None,
        });
    }
}

/// The verdict of a case, which must be the same live and from its stored history.
fn judge(case: &Case) -> Judgement {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    let (stored, sink) = (Arc::new(Mutex::new(Vec::new())), |stored: Arc<Mutex<Vec<Line>>>| {
        Box::new(move |line: &Line| {
            stored.lock().unwrap().push(line.clone());
            Ok(())
        })
    });
    let live = runtime.block_on(async {
        let (recorder, cluster) = (Recorder::new(sink(stored.clone()), 1.0), Cluster::start(case));
        recorder.record(Event::Header(Header::default()));
        let run = async {
            tokio::select! {
                biased;
                done = record(case, &cluster, &recorder) => done.unwrap_or_else(|error| recorder.problem(&error)),
                () = stalls::time_answers(&recorder, stalls::PROMPT, || cluster.answer()) => {}
                () = cluster.stall_the_machine() => {}
            }
        };
        recorder.keeping_time(run).await;
        recorder.record(Event::End);
        recorder.judgement()
    });
    let (mut again, stored) = (Judge::default(), stored.lock().unwrap());
    stored.iter().for_each(|line| again.feed(line).unwrap());
    let verdicts = |judgement: &Judgement| Vec::from_iter(judgement.checks.iter().map(|check| check.verdict));
    assert_eq!(verdicts(&again.judgement()), verdicts(&live), "{case:?}");
    if case.has_secrets {
        assert!(!serde_json::to_string(&*stored).unwrap().contains(cases::SECRET), "{case:?}");
    }
    live
}

fn is_wrong(case: &Case, verdict: Verdict) -> bool {
    verdict == if case.truth == Truth::Lie { Verdict::Pass } else { Verdict::Fail }
}

fn seeds(count: u64) -> std::ops::Range<u64> {
    let number = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let first = number("KWITNESS_FIRST_CASE").unwrap_or_default();
    first..first + number("KWITNESS_CASES").unwrap_or(count)
}

#[test]
fn no_lie_passes_and_no_truth_fails() {
    let mut counts = BTreeMap::<(Truth, Verdict), usize>::new();
    for seed in seeds(1000) {
        let case = Case::random(seed);
        let judgement = judge(&case);
        assert!(!is_wrong(&case, judgement.verdict), "seed {seed}: {case:?}\n{judgement}\n{:?}", judgement.checks);
        if case.truth == Truth::Honest && judgement.verdict == Verdict::Inconclusive {
            println!("seed {seed}, {}: {}", case.family, judgement.headline());
        }
        *counts.entry((case.truth, judgement.verdict)).or_default() += 1;
    }
    println!("{counts:?}");
    let count = |truth, verdict| counts.get(&(truth, verdict)).copied().unwrap_or_default();
    assert!(count(Truth::Honest, Verdict::Inconclusive) * 99 < count(Truth::Honest, Verdict::Pass));
    // A judge that called every lie inconclusive would be of no use.
    assert!(count(Truth::Lie, Verdict::Fail) > count(Truth::Lie, Verdict::Inconclusive));
}

#[rstest]
fn a_verdict_is_wrong_without(
    #[values(
        Rule::NothingLeftStanding,
        Rule::NothingPassedOver,
        Rule::NothingVacuous,
        Rule::OneObjectHidesNoOther,
        Rule::NotKnowingIsNotHolding,
        Rule::MachineIsNoCulprit,
        Rule::HidingChangesNoVerdict,
        Rule::OneJudge
    )]
    rule: Rule,
) {
    let verdict = |case: &Case, taken_out| {
        TAKEN_OUT.set(taken_out);
        judge(case).verdict
    };
    let mut cases = (0..500).map(Case::random);
    let case = cases.find(|case| is_wrong(case, verdict(case, Some(rule)))).expect("the rule makes no difference");
    assert!(!is_wrong(&case, verdict(&case, None)));
}
