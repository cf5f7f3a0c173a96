//! Markdown, for a CI job's summary and for an upstream bug report.

use super::{account, plain::stalls, status::Status, tally, why};
use crate::{
    Error, Judgement, Result, Target,
    history::{self, Event, FaultPhase, seconds},
    text::inert,
};
use std::fmt::Write;

/// `text` as one line in which nothing is markup, a mention or a link.
pub(crate) fn literal(text: &str) -> String {
    let line = inert(text).replace('\n', " ");
    let is_special = |c: char| "\\`*_[]<>|&~#@!$".contains(c);
    line.chars()
        .map(|c| if is_special(c) { format!("&#{};", u32::from(c)) } else { c.into() })
        .collect::<String>()
        .replace("://", "&#58;//")
}

/// A code block that nothing in `text` can end.
fn block(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}\n", inert(text.trim_end()))
}

pub(crate) fn summary(results: &[Judgement]) -> String {
    let mut text = format!("## kwitness: {}\n\n", tally(results));
    text += "| Scenario | Verdict | Ran against | Why |\n|---|---|---|---|\n";
    for result in results {
        let setting = [result.setting()].into_iter().chain(stalls(result)).collect::<Vec<_>>().join("; ");
        let [scenario, setting, why] = [&result.scenario, &setting, &why(result)].map(|text| literal(text));
        let _ = writeln!(text, "| {scenario} | {} | {setting} | {why} |", Status::of(result));
    }
    for result in results.iter().filter(|result| Status::of(result) > Status::Pass) {
        let _ = write!(text, "\n{}", block(&account(result, false)));
    }
    text + &bases(results)
}

/// A folded table of what each check rests on.
fn bases(results: &[Judgement]) -> String {
    let mut rows = String::new();
    for result in results {
        for (check, basis) in result.checks.iter().filter_map(|check| Some((check, check.basis.as_ref()?))) {
            let run = format!("{} {}", result.scenario, result.group);
            let [run, name, basis] = [run.trim_end(), &check.name, &basis.to_string()].map(literal);
            let _ = writeln!(rows, "| {run} | {name} | {} | {basis} |", Status::of_check(check));
        }
    }
    if rows.is_empty() {
        return rows;
    }
    let heading = "| Scenario | Check | Verdict | Rests on |\n|---|---|---|---|";
    format!("\n<details><summary>What each check rests on</summary>\n\n{heading}\n{rows}\n</details>\n")
}

/// A bug report about one failed run, from its history.
pub(crate) fn issue(result: &Judgement) -> Result<String> {
    if result.target == Target::Reference {
        return Err(Error::input(format!(
            "{} failed on kwitness's own reference, which says nothing about the real product",
            result.scenario
        ))
        .hint("run it with --target upstream, and report that run"));
    }
    let (mut steps, mut about) = (String::new(), String::new());
    if let Some(path) = history::in_folder(&result.evidence) {
        history::read(&path, |line| {
            match line.event {
                Event::Header(header) => about = header.summary,
                Event::Step { index, what } => {
                    steps += &format!("{}. {} (at {})\n", index + 1, literal(&what), seconds(line.t))
                }
                Event::Fault { phase: FaultPhase::Held, proof: Some(proof), .. } => {
                    steps += &format!("    - {}\n", literal(&proof))
                }
                _ => {}
            }
            Ok(())
        })?;
    }
    let images: String = result
        .images
        .iter()
        .map(|one| format!("- {}\n", literal(&format!("{} ({})", one.image, one.digest))))
        .collect();
    let found = account(&Judgement { evidence: "the attached folder".into(), ..result.clone() }, false);
    Ok(format!(
        "## {}\n\n### What should happen\n\n{}\n\n### What happened\n\n{}\n### Steps\n\n{steps}\nTo run them again:\n\n{}\n### Versions\n\n- {}\n{images}",
        literal(&format!("{}: {}", result.scenario, result.headline())),
        literal(&about),
        block(&found),
        block(&result.again),
        literal(&result.setting()),
    ))
}
