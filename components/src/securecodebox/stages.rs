//! Scanning and parsing: one Job each.

use super::{
    Defect, accounts,
    jobs::Outcome,
    kinds::{JOBS, PARSERS, SCAN_TYPES},
    operator::Turn,
    store::FINDINGS,
    templates,
};
use crate::shared::{has_code, text_at};
use anyhow::Result;
use serde_json::Value;
use std::time::Duration;

const LINKS_LAST: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Scanner,
    Parser,
}

impl Stage {
    /// Its Job's type, and the Scan's states during and after it.
    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Scanner => ("scanner", "Scanning", "ScanCompleted"),
            Self::Parser => ("parser", "Parsing", "ParseCompleted"),
        }
    }
}

/// Makes the stage's Job, or adopts one whose making was never recorded.
pub(super) async fn start(turn: &mut Turn<'_>, stage: Stage) -> Result<()> {
    let ((job_type, during, _), client) = (stage.names(), &turn.operator.client);
    let exists = turn.job(job_type, None).is_some();
    if exists && turn.has(Defect::NoAdoption) {
        return Ok(());
    }
    let (kinds, name, account) = match stage {
        Stage::Scanner => (SCAN_TYPES, text_at(turn.scan, "/spec/scanType"), accounts::LURKER),
        Stage::Parser => (PARSERS, text_at(turn.scan, "/status/rawResultType"), accounts::PARSER),
    };
    let Some(definition) = turn.definition(&kinds, name).await? else {
        turn.fail(format!("There is no {} '{name}'.", kinds.used_by(turn.scan).0.kind));
        return Ok(());
    };
    if stage == Stage::Scanner {
        note_results(turn, &definition["extractResults"]);
    }
    if !exists {
        accounts::ensure(turn, account).await?;
        let job = match stage {
            Stage::Scanner => templates::scanner(turn, &definition),
            Stage::Parser => templates::parser(turn, &definition),
        };
        match client.create(&JOBS, &job).await {
            Err(error) if has_code(&error, 422) => {
                turn.fail(format!("The {job_type}'s Job is invalid: {}", error.root_cause()));
                return Ok(());
            }
            other => other?,
        };
    }
    turn.enter(during);
    Ok(())
}

fn note_results(turn: &mut Turn<'_>, results: &Value) {
    let file = text_at(results, "/location").rsplit('/').next().unwrap_or_default();
    turn.status["rawResultType"] = results["type"].clone();
    turn.status["rawResultFile"] = file.into();
    for (field, file) in [("rawResultDownloadLink", file), ("findingDownloadLink", FINDINGS)] {
        turn.status[field] = turn.operator.store.download_url(turn.scan, file, LINKS_LAST).into();
    }
}

/// Moves on once the stage's Job has ended.
pub(super) fn follow(turn: &mut Turn<'_>, stage: Stage) {
    let (job_type, _, after) = stage.names();
    match turn.outcome(turn.job(job_type, None)) {
        Outcome::Running => {}
        Outcome::Succeeded => turn.enter(after),
        Outcome::Failed(how) => turn.fail(format!("The {job_type}'s Job {how}.")),
    }
}
