//! The account of a run for a terminal.

use super::status::Status;
use crate::{Basis, CheckResult, Judgement, Target, Verdict, expr::Shown, history::seconds, text::inert};
use console::Style;
use std::fmt::{self, Write};

impl Judgement {
    /// What ran, such as `real gatekeeper 3.9.0`.
    pub(crate) fn subject(&self) -> String {
        let defects =
            if self.defects.is_empty() { String::new() } else { format!(" with {}", self.defects.join(", ")) };
        match (&self.product, self.target, &self.product_version) {
            (Some(product), Target::Reference, _) => format!("kwitness's {product} reference{defects}"),
            (Some(product), Target::Upstream, version) => {
                format!("real {product} {}", version.as_deref().unwrap_or_default())
            }
            (None, _, Some(version)) => format!("version {version}"),
            (None, _, None) => String::new(),
        }
    }

    /// What ran, and on what.
    pub(crate) fn setting(&self) -> String {
        let cluster = self
            .kubernetes
            .as_ref()
            .zip(self.backend.as_ref())
            .map(|(version, backend)| format!("Kubernetes {version} on {backend}"));
        [self.subject()].into_iter().filter(|subject| !subject.is_empty()).chain(cluster).collect::<Vec<_>>().join(", ")
    }
}

/// Such as `stalled for 31.0 s`, if the machine lost time that is worth telling.
pub(super) fn stalls(result: &Judgement) -> Option<String> {
    (result.stalled_seconds >= 0.05).then(|| format!("stalled for {:.1} s", result.stalled_seconds))
}

/// The labelled lines that explain a check's verdict.
pub(super) fn rows(check: &CheckResult) -> Vec<(&'static str, String)> {
    let rows = [
        ("waiver", check.waived.clone()),
        ("rests on", check.basis.as_ref().map(Basis::to_string)),
        ("help", check.advice.clone()),
    ];
    finding_rows(check).into_iter().chain(rows.into_iter().filter_map(|(label, text)| Some((label, text?)))).collect()
}

fn finding_rows(check: &CheckResult) -> Vec<(&'static str, String)> {
    let Some(finding) = check.finding.as_ref().filter(|_| check.verdict == Verdict::Fail) else { return Vec::new() };
    let side = |shown: &Shown| {
        let parts = shown.parts.iter().map(|(text, value)| format!("\n  {text}: {value}"));
        format!("{}\n  from {}{}", shown.value, shown.expression, parts.collect::<String>())
    };
    let (since, proved) = (finding.moments.since, finding.moments.proved);
    let times = if finding.count > 1 { format!("; {} times in all", finding.count) } else { String::new() };
    let rows = [
        ("object", finding.object.clone()),
        ("claimed", finding.claim.as_ref().map(side)),
        ("witnessed", finding.witness.as_ref().map(side)),
        ("since", Some(format!("{} into the run, proved at {}{times}", seconds(since), seconds(proved)))),
        ("after", finding.fault.as_ref().map(|(what, begun)| format!("{what}, at {}", seconds(*begun)))),
    ];
    rows.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// The basis of the check that came nearest to not passing, which stands for all in a short account.
fn weakest_basis(result: &Judgement) -> Option<String> {
    let strain = |basis: &Basis| {
        let used = basis.deadline_seconds.filter(|limit| *limit > 0.0).map(|limit| basis.longest_seconds / limit);
        (basis.unordered, (used.unwrap_or_default() * 1000.0) as u64)
    };
    let judged = result.checks.iter().filter_map(|check| Some((&check.name, check.basis.as_ref()?)));
    let (name, basis) = judged.rev().max_by_key(|(_, basis)| strain(basis))?;
    Some(match result.checks.len() {
        1 => basis.to_string(),
        count => format!("{count} checks; the closest, \"{name}\": {basis}"),
    })
}

fn painted(status: Status, text: String, coloured: bool) -> impl fmt::Display {
    let style = match status {
        Status::Skipped => Style::new().dim(),
        Status::Pass => Style::new().green(),
        Status::Waived => Style::new().cyan(),
        Status::Inconclusive => Style::new().yellow(),
        Status::Fail => Style::new().red(),
    };
    style.bold().force_styling(coloured).apply_to(text)
}

/// A pass takes two lines. Anything else says what was claimed, what was seen, and how to look further.
pub(crate) fn account(result: &Judgement, coloured: bool) -> String {
    let status = Status::of(result);
    let about = [result.setting(), format!("{:.0} s", result.seconds)].into_iter().chain(stalls(result));
    let about: Vec<_> = about.filter(|part| !part.is_empty()).collect();
    let heading = inert(&format!("{}  ({})", result.scenario, about.join("; ")));
    let mut text = format!("{} {heading}\n", painted(status, status.to_string().to_uppercase(), coloured));
    let mut row = |indent: usize, label: &dyn fmt::Display, body: &str| {
        let _ =
            writeln!(text, "{:indent$}{label} {}", "", inert(body).replace('\n', &format!("\n{:1$}", "", indent + 11)));
    };
    // Once one check has failed or the run has broken off, the checks that it left open say nothing more.
    let is_explained = status == Status::Fail || !result.problems.is_empty();
    let is_told = |check: &&CheckResult| match check.verdict {
        Verdict::Fail => true,
        Verdict::Pass => false,
        // If the run's verdict is a failure that is not explained, it was waived and these checks are what blocks.
        _ if check.is_left_open() => !is_explained && result.verdict == Verdict::Fail,
        _ => !is_explained || status == Status::Inconclusive && check.advice.is_some(),
    };
    for check in result.checks.iter().filter(is_told) {
        let (status, reason) = (Status::of_check(check), check.reason.as_deref().unwrap_or_default());
        row(2, &painted(status, format!("{status}:"), coloured), &format!("\"{}\": {reason}", check.name));
        rows(check).iter().for_each(|(label, body)| row(4, &format_args!("{label:10}"), body));
    }
    result.problems.iter().for_each(|problem| {
        row(2, &format_args!("{:10}", if status == Status::Skipped { "because" } else { "problem" }), problem)
    });
    if status == Status::Pass {
        weakest_basis(result).iter().for_each(|basis| row(2, &"rests on  ", basis));
    } else if status != Status::Skipped {
        row(2, &"evidence  ", &result.evidence.display().to_string());
        row(2, &"again     ", &result.again);
    }
    text
}

impl fmt::Display for Judgement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(crate::secret::hide_text(&account(self, false)).trim_end())
    }
}
