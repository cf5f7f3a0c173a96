//! Takes the secrets out of a line of the history.

use crate::{history::Event, secret::redact};

/// `event` without its secrets, if it has any.
pub(super) fn hidden(event: &Event) -> Option<Event> {
    let mut hidden = event.clone();
    match &mut hidden {
        Event::Put { object: value, .. } | Event::Delete { object: value, .. } | Event::Sample { value, .. } => {
            redact(value)
        }
        _ => {}
    }
    (hidden != *event).then_some(hidden)
}
