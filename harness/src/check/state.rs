//! All that checks are judged by at one line of the history.

use super::{
    Basis,
    clock::{Clock, Excused},
    order::Timeline,
};
use crate::{
    expr::World,
    history::{Assessed, Assessment, Standing, Time},
    scenario::Span,
};
use std::collections::{BTreeMap, HashMap};

pub(super) const SECOND: Time = 1_000_000;

#[derive(Clone, Default)]
pub(super) struct State {
    pub now: Time,
    pub time_scale: f64,
    /// See [`crate::history::Plan::paced`].
    pub is_paced: bool,
    pub world: World,
    pub timelines: BTreeMap<String, Timeline>,
    pub clock: Clock,
    /// What this line's checks gave on the real values, by check and object.
    pub given: HashMap<(usize, usize), Assessment>,
    /// The assessments that this line has led to, each with whether it had to be given.
    pub made: Vec<(Assessed, bool)>,
}

/// News of a source or of a remembered name.
#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pub source: &'a str,
    /// It happened after this moment. It may have been on its way ever since.
    pub after: Time,
    /// False for a sample that equals the one before.
    pub is_news: bool,
    pub is_new_object: bool,
}

/// How much some sources had delivered by one moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    at: Time,
    /// The objects that they held.
    present: usize,
    objects: usize,
    versions: usize,
    samples: usize,
}

pub(super) fn in_seconds(time: Time) -> f64 {
    (time / 1000) as f64 / 1000.0
}

impl State {
    pub(super) fn scaled(&self, span: Span) -> Time {
        (span.0.as_micros() as f64 * self.time_scale) as Time
    }

    pub(super) fn scaled_seconds(&self, seconds: Time) -> Time {
        ((seconds * SECOND) as f64 * self.time_scale) as Time
    }

    /// How long a deadline has run since a moment.
    pub(super) fn ran(&self, since: Time, excused: Excused) -> Time {
        self.clock.ran(since, self.now, excused)
    }

    /// Those of `sources` of which no read has begun at or after `moment`.
    pub(super) fn unread_since<'a>(&'a self, sources: &'a [String], moment: Time) -> impl Iterator<Item = &'a str> {
        sources.iter().filter(move |name| self.timelines[*name].read < moment).map(String::as_str)
    }

    pub(super) fn are_read_since(&self, sources: &[String], moment: Time) -> bool {
        self.unread_since(sources, moment).next().is_none()
    }

    /// The assessment that counts: the one on the real values if hiding has changed it, else `own`. Also gives which.
    pub(super) fn adopt(&mut self, check: usize, object: usize, own: Assessment) -> (Assessment, bool) {
        let given = self.given.remove(&(check, object)).filter(|given| wordless(given) != wordless(&own));
        let (is_given, assessment) = (given.is_some(), given.map_or(own, |given| wordless(&given)));
        self.made.push((Assessed { check, object, assessment: assessment.clone() }, is_given));
        (assessment, is_given)
    }

    pub(super) fn counts(&self, sources: &[String]) -> Counts {
        let mut counts = Counts { at: self.now, ..Counts::default() };
        for (name, timeline) in sources.iter().map(|name| (name, &self.timelines[name])) {
            counts.present += self.world.count(name);
            counts.objects += timeline.objects;
            *(if timeline.is_probe { &mut counts.samples } else { &mut counts.versions }) += timeline.values;
        }
        counts
    }

    /// What `sources` have delivered since `start`, with the values that they had then.
    pub(super) fn basis(&self, sources: &[String], start: Counts) -> Basis {
        let (end, probes) = (self.counts(sources), sources.iter().filter(|name| self.timelines[*name].is_probe));
        Basis {
            objects: start.present + end.objects - start.objects,
            versions: start.present + end.versions - start.versions,
            samples: probes.count() + end.samples - start.samples,
            judged_seconds: in_seconds(self.now - start.at),
            stalled_seconds: in_seconds(self.clock.lost_by(self.now) - self.clock.lost_by(start.at)),
            ..Basis::default()
        }
    }
}

/// An assessment without its words, which may quote a secret.
fn wordless(assessment: &Assessment) -> Assessment {
    let mut assessment = assessment.clone();
    if let Standing::Unknown(unknown) = &mut assessment.standing {
        unknown.why = "an expression on a hidden value had no value".into();
    }
    assessment
}
