//! Judges real values, while the history gets only hidden ones.
//!
//! From the first hidden value on, a second judge follows the real ones in memory. Wherever it assesses a check
//! differently, that assessment goes into the stored line. Whoever reads the history then comes to the same verdict,
//! whatever the check did with the secret.

use super::{Judge, Rule};
use crate::{
    Result,
    history::{Event, Line},
};

#[derive(Default)]
pub(crate) struct Transcript {
    /// It sees just what a later reader of the history will.
    pub judge: Judge,
    real: Option<Judge>,
}

impl Transcript {
    /// Judges a line, and gives it as it is to be stored. `hidden` is its event without secrets, if it has any.
    pub(crate) fn take(&mut self, line: Line, hidden: Option<Event>) -> Result<Line> {
        let is_judged = matches!(
            hidden,
            Some(
                Event::Plan(_)
                    | Event::Wait(_)
                    | Event::Put { .. }
                    | Event::Delete { .. }
                    | Event::Sample { .. }
                    | Event::Remember { .. }
            )
        );
        if is_judged && Rule::HidingChangesNoVerdict.applies() {
            self.real.get_or_insert_with(|| self.judge.clone());
        }
        let assessed = match &mut self.real {
            Some(real) => real.feed(&line).map(|()| real.assessed().map(|(assessed, _)| assessed.clone()).collect())?,
            None => line.assessed,
        };
        let mut stored = Line { t: line.t, event: hidden.unwrap_or(line.event), assessed };
        self.judge.feed(&stored)?;
        stored.assessed =
            self.judge.assessed().filter(|(_, was_given)| *was_given).map(|(one, _)| one.clone()).collect();
        Ok(stored)
    }

    /// The judge that has the real values. Nothing that it shows may be printed or stored.
    pub(crate) fn real(&self) -> &Judge {
        self.real.as_ref().unwrap_or(&self.judge)
    }
}
