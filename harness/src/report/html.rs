//! One self-contained page with a timeline for each scenario.

use super::{plain, status::Status, tally, timeline::Timeline};
use crate::{Judgement, Result, error::Doing, text::inert};
use minijinja::{Environment, value::Serde};
use serde_json::{Value, json};

fn section(result: &Judgement) -> Value {
    let check = |check: &crate::CheckResult| {
        let rows: Vec<_> = plain::rows(check).into_iter().map(|(label, text)| (label, inert(&text))).collect();
        json!({"name": inert(&check.name), "verdict": Status::of_check(check), "reason": inert(check.reason.as_deref().unwrap_or_default()), "rows": rows})
    };
    json!({
        "name": inert(&result.scenario),
        "verdict": Status::of(result),
        "stalls": plain::stalls(result),
        "setting": inert(&result.setting()),
        "again": inert(&result.again),
        "problems": result.problems.iter().map(|problem| inert(problem)).collect::<Vec<_>>(),
        "checks": result.checks.iter().map(check).collect::<Vec<_>>(),
        "timeline": Timeline::of(result),
    })
}

pub(super) fn page(results: &[Judgement]) -> Result<String> {
    let mut worst_first: Vec<_> = results.iter().collect();
    worst_first.sort_by_key(|result| std::cmp::Reverse(Status::of(result)));
    let context = json!({
        "tally": tally(results),
        "open": results.len() == 1 || results.iter().all(|result| Status::of(result) <= Status::Waived) && results.len() < 4,
        "results": worst_first.into_iter().map(section).collect::<Vec<_>>(),
    });
    // The name's ending turns on escaping for HTML.
    Environment::new()
        .render_named_str("report.html", include_str!("report.html"), Serde(&context))
        .doing("write report.html")
}
