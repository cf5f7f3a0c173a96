//! The time by which deadlines run. It stands still while the machine loses time, and while one of our faults
//! disables a controller.

use super::Rule;
use crate::history::Time;

/// A fault that disables a controller.
#[derive(Clone)]
pub(super) struct Outage {
    /// The fault's step, and what it does.
    pub step: usize,
    pub what: String,
    /// The checks that it holds up, unless it is all.
    pub checks: Option<Vec<usize>>,
    /// Whether only a later step can end it.
    pub lasts: bool,
    pub from: Time,
    pub to: Option<Time>,
}

/// Which outages stop a deadline.
#[derive(Clone, Copy)]
pub(super) enum Excused {
    Never,
    /// Those that hold up the check with this index.
    Check(usize),
    /// Those that end by themselves. A step that waits during any other is about that fault, and could never end.
    Step,
}

#[derive(Clone)]
struct Stall {
    from: Time,
    to: Time,
    /// The length of this stall and of all before it.
    lost_by_its_end: Time,
}

#[derive(Clone, Default)]
pub(super) struct Clock {
    /// In order, with no overlap.
    stalls: Vec<Stall>,
    /// In order of beginning.
    outages: Vec<Outage>,
}

impl Clock {
    /// The machine has lost so much time just before `now`. What an earlier stall covers is not counted twice.
    pub(super) fn stall(&mut self, lost: Time, now: Time) {
        let (covered, so_far) = self.stalls.last().map_or((0, 0), |last| (last.to, last.lost_by_its_end));
        let from = now.saturating_sub(lost).max(covered);
        if Rule::MachineIsNoCulprit.applies() {
            self.stalls.push(Stall { from, to: now, lost_by_its_end: so_far + now - from });
        }
    }

    pub(super) fn stop(&mut self, outage: Outage) {
        self.outages.push(outage);
    }

    pub(super) fn resume(&mut self, step: usize, now: Time) {
        for outage in self.outages.iter_mut().filter(|outage| outage.step == step) {
            outage.to.get_or_insert(now);
        }
    }

    /// How much time the machine had lost by a moment.
    pub(super) fn lost_by(&self, moment: Time) -> Time {
        let begun = self.stalls.partition_point(|stall| stall.from < moment);
        self.stalls[..begun].last().map_or(0, |last| last.lost_by_its_end - last.to.saturating_sub(moment))
    }

    fn outages(&self, excused: Excused) -> impl Iterator<Item = &Outage> {
        self.outages.iter().filter(move |outage| match excused {
            Excused::Never => false,
            Excused::Check(index) => outage.checks.as_ref().is_none_or(|checks| checks.contains(&index)),
            Excused::Step => !outage.lasts && Rule::OneJudge.applies(),
        })
    }

    /// The outage that keeps a deadline from running now.
    pub(super) fn stopped_by(&self, excused: Excused) -> Option<&Outage> {
        self.outages(excused).find(|outage| outage.to.is_none())
    }

    /// How long a deadline ran between two moments.
    pub(super) fn ran(&self, from: Time, to: Time, excused: Excused) -> Time {
        let unstalled = |from: Time, to: Time| (to - self.lost_by(to)).saturating_sub(from - self.lost_by(from));
        let (mut ran, mut resumed) = (0, from);
        for outage in self.outages(excused) {
            ran += unstalled(resumed, outage.from.min(to));
            resumed = resumed.max(outage.to.unwrap_or(to));
        }
        ran + unstalled(resumed, to)
    }
}
