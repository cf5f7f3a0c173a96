//! The account of a run for a terminal.

use crate::{CheckResult, Judgement, Target, Verdict, expr::Shown, history::seconds, text::inert};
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

/// The labelled lines that explain a check which did not pass.
pub(super) fn rows(check: &CheckResult) -> Vec<(&'static str, String)> {
    let Some(finding) = check.finding.as_ref().filter(|_| check.verdict == Verdict::Fail) else { return Vec::new() };
    let side = |shown: &Shown| {
        let parts = shown.parts.iter().map(|(text, value)| format!("\n  {text}: {value}"));
        format!("{}\n  from {}{}", shown.value, shown.expression, parts.collect::<String>())
    };
    let (since, proved) = (finding.moments.since, finding.moments.proved);
    let times = if finding.count > 1 { format!("; {} times in all", finding.count) } else { String::new() };
    let rows = [
        ("claimed", finding.claim.as_ref().map(side)),
        ("witnessed", finding.witness.as_ref().map(side)),
        ("since", Some(format!("{} into the run, proved at {}{times}", seconds(since), seconds(proved)))),
        ("after", finding.fault.as_ref().map(|(what, begun)| format!("{what}, at {}", seconds(*begun)))),
    ];
    rows.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

/// A pass takes one line. Anything else says what was claimed, what was seen, and how to look further.
pub(crate) fn account(result: &Judgement, coloured: bool) -> String {
    let paint = |verdict: Verdict, text: String| {
        let style = [Style::new().dim(), Style::new().green(), Style::new().yellow(), Style::new().red()]
            [verdict as usize]
            .clone();
        style.bold().force_styling(coloured).apply_to(text)
    };
    let heading =
        inert(&format!("{}  ({}; {:.0} s)", result.scenario, result.setting(), result.seconds).replace("(; ", "("));
    let mut text = format!("{} {heading}\n", paint(result.verdict, result.verdict.to_string().to_uppercase()));
    let mut row = |indent: usize, label: &dyn fmt::Display, body: &str| {
        let _ =
            writeln!(text, "{:indent$}{label} {}", "", inert(body).replace('\n', &format!("\n{:1$}", "", indent + 11)));
    };
    // Once one check has failed or the run has broken off, the checks that it left open say nothing more.
    let is_explained = result.verdict == Verdict::Fail || !result.problems.is_empty();
    for check in result.checks.iter().filter(|check| {
        check.verdict == Verdict::Fail || check.verdict != Verdict::Pass && !is_explained && !check.is_left_open()
    }) {
        let reason = check.reason.as_deref().unwrap_or_default();
        row(2, &paint(check.verdict, format!("{}:", check.verdict)), &format!("\"{}\": {reason}", check.name));
        rows(check).iter().for_each(|(label, body)| row(4, &format_args!("{label:10}"), body));
    }
    result.problems.iter().for_each(|problem| {
        row(2, &format_args!("{:10}", if result.verdict == Verdict::Skipped { "because" } else { "problem" }), problem)
    });
    if result.verdict > Verdict::Pass {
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

/// Such as `4 pass, 1 fail`.
pub(crate) fn tally(verdicts: impl Iterator<Item = Verdict> + Clone) -> String {
    let count = |verdict| {
        Some((verdicts.clone().filter(|one| *one == verdict).count(), verdict)).filter(|(count, _)| *count > 0)
    };
    let counts = [Verdict::Pass, Verdict::Fail, Verdict::Inconclusive, Verdict::Skipped].into_iter().filter_map(count);
    counts.map(|(count, verdict)| format!("{count} {verdict}")).collect::<Vec<_>>().join(", ")
}
