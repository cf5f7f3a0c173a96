//! What can be trusted about when each source held each value.
//!
//! Lines are in the order of their arrival, and two watches can lag by different amounts. So values that stand side
//! by side in the history were side by side in the cluster only if reads show it.

use crate::history::Time;

/// A stretch in which one source held one value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    /// The source held the value at some moment between this and `arrived`.
    earliest: Time,
    pub arrived: Time,
    /// If this is later than `arrived`, the source held the value for all the time between.
    until: Time,
    /// Whether a later read may still move `until`.
    is_open: bool,
}

/// The stretches of one source.
#[derive(Default)]
pub(super) struct Timeline {
    stretches: Vec<Stretch>,
    /// When the latest read began.
    pub read: Time,
    /// When its value last changed.
    pub changed: Time,
}

impl Timeline {
    /// A new value has arrived, which the source cannot have taken before its latest read.
    pub(super) fn begin(&mut self, arrived: Time, can_last: bool) {
        if let Some(last) = self.stretches.last_mut() {
            last.is_open = false;
        }
        self.stretches.push(Stretch { earliest: self.read, arrived, until: 0, is_open: can_last });
    }

    /// A read that `began` then has found the present value unchanged.
    pub(super) fn confirm(&mut self, began: Time) {
        self.read = self.read.max(began);
        if let Some(last) = self.stretches.last_mut().filter(|last| last.is_open) {
            last.until = self.read;
        }
    }

    /// The index of the present stretch.
    pub(super) fn present(&self) -> Option<usize> {
        self.stretches.len().checked_sub(1)
    }

    pub(super) fn stretch(&self, index: usize) -> Stretch {
        self.stretches[index]
    }
}

/// Whether some stretches of different sources had a moment in common.
#[derive(Debug, PartialEq)]
pub(super) enum Overlap {
    Proved,
    /// Further reads may prove it.
    Pending,
    Unprovable,
}

pub(super) fn overlap(stretches: &[Stretch]) -> Overlap {
    let proved = |until: &dyn Fn(&Stretch) -> Time| {
        let last_arrival = stretches.iter().map(|one| one.arrived).max().unwrap_or_default();
        let covered_by_the_others = |(index, brief): (usize, &Stretch)| {
            let covers = |other: &Stretch| other.arrived <= brief.earliest && until(other) >= brief.arrived;
            stretches.iter().enumerate().all(|(other_index, other)| other_index == index || covers(other))
        };
        stretches.iter().all(|one| until(one) >= last_arrival)
            || stretches.iter().enumerate().any(covered_by_the_others)
    };
    if proved(&|one| one.until) {
        Overlap::Proved
    } else if proved(&|one| if one.is_open { Time::MAX } else { one.until }) {
        Overlap::Pending
    } else {
        Overlap::Unprovable
    }
}
