//! Takes the secrets out of a history's lines, and leaves its verdict as it is.

use crate::{
    Result,
    check::Transcript,
    error::Doing,
    history::{self, Event, Writer},
    secret,
};
use std::path::Path;

/// `event` without its secrets, if it has any.
pub(super) fn hidden(event: &Event) -> Option<Event> {
    let mut hidden = event.clone();
    let has_changed = match &mut hidden {
        Event::Put { object, .. } | Event::Delete { object, .. } => secret::hide(object),
        Event::Read { .. } | Event::Stall { .. } => false,
        other => secret::hide_record(other),
    };
    has_changed.then_some(hidden)
}

/// Writes the history in `folder` again, without the values that were found to be secrets only after they were stored.
/// The new one takes its place in one step.
pub(crate) fn hide_again(folder: &Path) -> Result<()> {
    let path = folder.join(history::FILE);
    let scratch = tempfile::tempdir_in(folder).doing(format!("write in {}", folder.display()))?;
    let (mut writer, mut transcript) = (Writer::create(scratch.path())?, Transcript::default());
    history::read(&path, |line| {
        let hidden = hidden(&line.event);
        writer.append(&transcript.take(line, hidden)?)
    })?;
    std::fs::rename(scratch.path().join(history::FILE), &path).doing(format!("replace {}", path.display()))
}

#[cfg(test)]
mod tests {
    use crate::{
        Verdict,
        expr::{Kind, Scope},
        history::{self, Event, Header, Plan},
        observe::Recorder,
        secret,
    };
    use serde_json::json;

    #[tokio::test]
    async fn a_value_that_is_learnt_late_leaves_the_history_and_the_verdict_stays() {
        let (folder, sweep) = (tempfile::tempdir().unwrap(), secret::Sweep::begin());
        let recorder = Recorder::create(folder.path(), 1.0).unwrap();
        let check = serde_json::from_value(json!({"name": "c", "always": "a.note.endsWith('late')"})).unwrap();
        let scope = Scope { names: [("a".into(), Kind::Object)].into(), ..Scope::default() };
        let object = json!({"metadata": {"name": "a", "uid": "1"}, "note": "Learnt-only-late"});
        recorder.record(Event::Header(Header { format: history::FORMAT, ..Header::default() }));
        recorder.record(Event::Plan(Plan { scope, checks: vec![check], ..Plan::default() }));
        recorder.record(Event::Put { source: "a".into(), object });
        for event in [Event::Ready, Event::Closing, Event::Stop, Event::End] {
            recorder.record(Event::Read { source: "a".into(), began: recorder.now() });
            recorder.record(event);
        }
        let path = folder.path().join(history::FILE);
        let has_it = || std::fs::read_to_string(&path).unwrap().contains("Learnt-only-late");
        assert!(has_it());

        secret::learn(&json!({"password": "Learnt-only-late"}));
        sweep.finish(folder.path(), super::hide_again).unwrap();
        assert!(!has_it());
        assert_eq!(crate::judge_file(&path).unwrap().verdict, Verdict::Pass);
    }
}
