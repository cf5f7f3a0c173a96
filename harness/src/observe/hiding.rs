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
