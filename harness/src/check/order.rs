//! What can be trusted about when each source held each value.
//!
//! Lines are in the order of their arrival, and two watches can lag by different amounts. So values that stand side
//! by side in the history were side by side in the cluster only if reads show it.

use crate::history::Time;
use std::collections::BTreeMap;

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
#[derive(Clone, Default)]
pub(super) struct Timeline {
    stretches: Vec<Stretch>,
    pub is_probe: bool,
    /// When the latest read began, and how long it took.
    pub read: Time,
    pub read_took: Time,
    /// When its value last changed.
    pub changed: Time,
    /// How many versions or samples it has delivered, and of how many objects.
    pub values: usize,
    pub objects: usize,
}

impl Timeline {
    pub(super) fn new(is_probe: bool) -> Self {
        Self { is_probe, ..Self::default() }
    }

    /// Begins a stretch for a value that has just arrived. A sample says nothing about any other moment than its own.
    pub(super) fn begin(&mut self, arrived: Time) {
        if let Some(last) = self.stretches.last_mut() {
            last.is_open = false;
        }
        self.stretches.push(Stretch { earliest: self.read, arrived, until: 0, is_open: !self.is_probe });
    }

    /// Notes a read that has just ended. If it was of a watch, the present value stood until it `began`.
    pub(super) fn confirm(&mut self, began: Time, now: Time) {
        (self.read, self.read_took) = (self.read.max(began), now.saturating_sub(began));
        if let Some(last) = self.stretches.last_mut().filter(|last| last.is_open) {
            last.until = self.read;
        }
    }

    /// Forgets the reads that began after a moment.
    pub(super) fn retract(&mut self, since: Time) {
        self.read = self.read.min(since);
        for stretch in self.stretches.iter_mut().rev().take_while(|stretch| stretch.until.max(stretch.arrived) > since)
        {
            (stretch.earliest, stretch.until) = (stretch.earliest.min(since), stretch.until.min(since));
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

/// `indices` has the index of a stretch for each of `sources`.
pub(super) fn overlap_of(sources: &[String], indices: &[usize], timelines: &BTreeMap<String, Timeline>) -> Overlap {
    let stretches: Vec<_> = sources.iter().zip(indices).map(|(name, index)| timelines[name].stretch(*index)).collect();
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
