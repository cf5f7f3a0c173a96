//! The time by which deadlines run. It stands still while one of our faults disables a controller.

use crate::history::Time;
use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct Clock {
    /// Each stop, with its end if it has had one.
    stops: Vec<(Time, Option<Time>)>,
    faults: BTreeSet<usize>,
}

impl Clock {
    pub(super) fn stop(&mut self, fault: usize, now: Time) {
        if self.faults.is_empty() {
            self.stops.push((now, None));
        }
        self.faults.insert(fault);
    }

    pub(super) fn resume(&mut self, fault: usize, now: Time) {
        if self.faults.remove(&fault)
            && self.faults.is_empty()
            && let Some((_, end)) = self.stops.last_mut()
        {
            *end = Some(now);
        }
    }

    /// How long the clock ran between two moments.
    pub(super) fn ran(&self, from: Time, to: Time) -> Time {
        let stood = |&(start, end): &(Time, Option<Time>)| end.unwrap_or(to).min(to).saturating_sub(start.max(from));
        to.saturating_sub(from) - self.stops.iter().map(stood).sum::<Time>()
    }
}
