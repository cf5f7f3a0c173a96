//! Selects a Scan's hooks, runs them group by group, and keeps each entry true to its Job.

use super::{
    Defect, accounts,
    jobs::Outcome,
    kinds::{HOOKS, JOBS},
    operator::Turn,
    order::{self, Entry, READ_AND_WRITE, READ_ONLY, State},
    templates,
};
use crate::shared::{name_of, namespace_of, selector, text_at};
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

const ORDERED: &str = "orderedHookStatuses";
const OLD: &str = "readAndWriteHookStatus";

fn load(turn: &Turn<'_>) -> Result<Vec<Vec<Entry>>> {
    Ok(Option::deserialize(&turn.status[ORDERED])?.unwrap_or_default())
}

fn save(turn: &mut Turn<'_>, groups: &[Vec<Entry>]) {
    if !groups.is_empty() {
        turn.status[ORDERED] = json!(groups);
    }
}

fn job_of<'a>(turn: &Turn<'a>, entry: &Entry) -> Option<&'a Value> {
    turn.job(entry.job_type(), Some(&entry.hook_name))
}

fn entry_for(hook: &Value) -> Entry {
    Entry {
        hook_name: name_of(hook).into(),
        priority: hook["spec"]["priority"].as_i64().unwrap_or(0),
        kind: text_at(hook, "/spec/type").into(),
        ..Entry::default()
    }
}

/// Fixes the list of hooks, once.
pub(super) async fn select(turn: &mut Turn<'_>) -> Result<()> {
    let (kind, namespace) = HOOKS.used_by(turn.scan);
    let hooks = turn.operator.client.list(&kind, namespace).await?;
    let selected = hooks.iter().filter(|hook| selector::matches(&turn.scan["spec"]["hookSelector"], hook));
    let mut entries: Vec<_> = selected.map(entry_for).collect();
    if turn.has(Defect::UnknownTypeSkipped) {
        entries.retain(Entry::has_known_type);
    }
    match entries.iter().find(|entry| !entry.has_known_type()) {
        Some(odd) => turn.fail(format!("Hook '{}' has the unknown type '{}'.", odd.hook_name, odd.kind)),
        None => turn.enter("HookProcessing"),
    }
    save(turn, &order::groups(entries));
    Ok(())
}

/// Works on the first group that is not complete.
pub(super) async fn run(turn: &mut Turn<'_>) -> Result<()> {
    let mut groups = load(turn)?;
    let Some(group) = groups.iter_mut().find(|group| group.iter().any(|entry| entry.state != State::Completed)) else {
        turn.enter("Done");
        return Ok(());
    };
    for entry in group {
        let trouble = match entry.state {
            State::Pending => {
                launch(turn, entry).await.err().map(|why| format!("could not start: {}", why.root_cause()))
            }
            State::InProgress => follow(turn, entry).map(|how| format!("did not complete: its Job {how}")),
            State::Failed | State::Cancelled => Some("did not complete".into()),
            State::Completed => None,
        };
        if let Some(trouble) = trouble {
            turn.fail(format!("Hook '{}' {trouble}.", entry.hook_name));
        }
    }
    save(turn, &groups);
    Ok(())
}

/// Takes over the hook's Job, if there is one.
fn adopt(turn: &Turn<'_>, entry: &mut Entry) -> bool {
    let job = job_of(turn, entry);
    if let Some(job) = job {
        (entry.state, entry.job_name) = (State::InProgress, Some(name_of(job).into()));
    }
    job.is_some()
}

async fn launch(turn: &Turn<'_>, entry: &mut Entry) -> Result<()> {
    if adopt(turn, entry) {
        return Ok(());
    }
    let client = &turn.operator.client;
    let hook = turn.definition(&HOOKS, &entry.hook_name).await?.context("it no longer exists")?;
    if hook["serviceAccountName"].is_null() {
        accounts::ensure(turn, accounts::HOOK).await?;
    }
    let job = client.create(&JOBS, &templates::hook(turn, entry, &hook)).await?;
    (entry.state, entry.job_name) = (State::InProgress, Some(name_of(&job).into()));
    Ok(())
}

/// Brings a started hook's entry up to date. Gives what became of its Job, if that failed.
fn follow(turn: &Turn<'_>, entry: &mut Entry) -> Option<String> {
    let outcome = match job_of(turn, entry) {
        // Only migration leaves a started hook with no Job's name.
        None if entry.job_name.is_none() && turn.has(Defect::InventedResults) => Outcome::Succeeded,
        job => turn.outcome(job),
    };
    let how;
    (entry.state, how) = match outcome {
        Outcome::Running => (State::InProgress, None),
        Outcome::Succeeded => (State::Completed, None),
        Outcome::Failed(how) => (State::Failed, Some(how)),
    };
    how
}

/// For a Scan that has ended: a hook with a Job shows how that went, and one without will never start.
fn settle(turn: &Turn<'_>, entry: &mut Entry) {
    if entry.state == State::Pending && !adopt(turn, entry) {
        entry.state = State::Cancelled;
    }
    if entry.state == State::InProgress {
        follow(turn, entry);
    }
}

/// Keeps the entries of an `Errored` Scan true.
pub(super) fn wind_down(turn: &mut Turn<'_>) -> Result<()> {
    let mut groups = load(turn)?;
    groups.iter_mut().flatten().for_each(|entry| settle(turn, entry));
    save(turn, &groups);
    Ok(())
}

pub(super) fn is_done_in_old_form(status: &Value) -> bool {
    status["state"] == "Done" && status[ORDERED].is_null() && status[OLD][0].is_object()
}

/// Converts the old status, which listed only the writers. Whether a reader ran is known from its Job alone.
pub(super) async fn migrate(turn: &mut Turn<'_>) -> Result<()> {
    let state = text_at(turn.scan, "/status/state");
    let old: Vec<Entry> = Option::deserialize(&turn.status[OLD])?.unwrap_or_default();
    let mut entries: Vec<_> =
        old.into_iter().map(|old| Entry { priority: 0, kind: READ_AND_WRITE.into(), ..old }).collect();
    let hooks = turn.operator.client.list(&HOOKS.0, namespace_of(turn.scan)).await?;
    for reader in hooks.iter().map(entry_for).filter(|entry| entry.kind == READ_ONLY) {
        let mut reader = Entry { priority: 0, ..reader };
        match (state, turn.has(Defect::InventedResults)) {
            ("ReadOnlyHookProcessing", true) => reader.state = State::InProgress,
            ("Done", true) => reader.state = State::Completed,
            ("Done", false) => settle(turn, &mut reader),
            _ => _ = adopt(turn, &mut reader),
        }
        entries.push(reader);
    }
    save(turn, &order::groups(entries));
    if state != "Done" {
        turn.enter("HookProcessing");
    }
    Ok(())
}
