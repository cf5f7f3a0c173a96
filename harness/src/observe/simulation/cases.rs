//! Random cases: a check, what really happens, and whether that is a lie. Times are milliseconds of the cluster's own time.

use super::cluster::PROBE;
use crate::{expr::Kind, scenario::Check};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::{Value, json};
use std::{ops::Range, time::Duration};

/// Found in the value of every Secret.
pub(super) const SECRET: &str = "c2VjcmV0";
const FOR_EVER: u64 = 10_000_000;
/// A stall of the cluster is noticed only by the next request, so it is measured to within so long.
const RESOLUTION: u64 = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    /// No contradiction lasts over half of its deadline.
    Honest,
    /// One lasts longer, but not all of it. That must not fail.
    Close,
    Lie,
}

/// An object's new content, or its deletion. For the probe, its new value.
#[derive(Clone, Debug)]
pub(super) struct Write {
    pub at: u64,
    pub source: &'static str,
    pub name: String,
    pub content: Option<Value>,
}

/// The cluster stands still for `length`, and with `of_machine`, so does kwitness.
#[derive(Clone, Debug)]
pub(super) struct Stall {
    pub at: u64,
    pub length: u64,
    pub of_machine: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub seed: u64,
    pub family: &'static str,
    pub truth: Truth,
    pub names: Vec<(&'static str, Kind)>,
    pub check: Option<Check>,
    pub expect: Option<&'static str>,
    pub deadline: u64,
    /// How long the step lasts, unless it is an `expect`.
    pub length: u64,
    pub writes: Vec<Write>,
    pub stall: Option<Stall>,
    /// When the probe gives no answer.
    pub blackout: Range<u64>,
    /// When a fault of ours has the controller killed.
    pub outage: Option<Range<u64>>,
    pub has_secrets: bool,
}

impl Case {
    pub(super) fn random(seed: u64) -> Self {
        let random = &mut StdRng::seed_from_u64(seed);
        let (length, blackout) = (random.random_range(8000..15_000), random.random_range(2000..20_000));
        let mut case = Self {
            seed,
            family: "",
            truth: if random.random() { Truth::Lie } else { Truth::Honest },
            names: Vec::new(),
            check: None,
            expect: None,
            deadline: random.random_range(6000..15_000),
            length,
            writes: Vec::new(),
            stall: random.random_bool(0.3).then(|| Stall {
                at: random.random_range(2000..length + 5000),
                length: random.random_range(1000..30_000),
                of_machine: random.random(),
            }),
            blackout: blackout..blackout + if random.random_bool(0.3) { random.random_range(0..1000) } else { 0 },
            outage: None,
            has_secrets: false,
        };
        match seed % 10 {
            0 | 1 => case.late_withdrawal(random),
            2 => case.late_count(random),
            3 => case.one_of_many(random),
            4 | 5 => case.early_claim(random),
            6 => case.bad_item(random),
            7 => case.unreadable(random),
            8 => case.secret(random),
            _ => case.promise(random),
        }
        case.writes.sort_by_key(|write| write.at);
        case
    }

    fn write(&mut self, at: u64, source: &'static str, name: impl ToString, content: impl Into<Option<Value>>) {
        self.writes.push(Write { at, source, name: name.to_string(), content: content.into() });
    }

    fn set(&mut self, at: u64, source: &'static str, value: impl Into<Value>) {
        self.write(at, source, "only", json!({"v": value.into()}));
    }

    fn is_lie(&self) -> bool {
        self.truth == Truth::Lie
    }

    fn within(&self) -> Duration {
        Duration::from_millis(self.deadline)
    }

    /// How long a contradiction lasts.
    fn delay(&mut self, random: &mut StdRng) -> u64 {
        let (deadline, margin) = (self.deadline, if self.stall.is_some() { RESOLUTION } else { 1 });
        match self.truth {
            Truth::Lie if random.random() => FOR_EVER,
            Truth::Lie if random.random() => deadline + margin + random.random_range(0..500),
            Truth::Lie => random.random_range(deadline + margin..2 * deadline),
            _ if random.random_bool(0.8) => random.random_range(1..deadline / 2),
            _ => {
                self.truth = Truth::Close;
                random.random_range(deadline / 2..deadline - margin)
            }
        }
    }

    /// Gives the check its deadline and perhaps an end, and gives a moment at which it is judged.
    fn judged_moment(&mut self, check: Check, random: &mut StdRng) -> u64 {
        let (check, has_end) = (check.within(self.within()), random.random_bool(0.3));
        self.check = Some(if has_end { check.to("step") } else { check });
        random.random_range(2000..self.length + if has_end { 0 } else { self.deadline } - 2 * RESOLUTION)
    }

    fn witness(&mut self, random: &mut StdRng) -> &'static str {
        let (name, kind) = if random.random() { (PROBE, Kind::Probe) } else { ("w", Kind::Object) };
        self.names = vec![("c", Kind::Object), (name, kind)];
        name
    }

    /// The witness turns false, and after a while the claim is withdrawn or the witness recovers.
    fn late_withdrawal(&mut self, random: &mut StdRng) {
        self.family = "late withdrawal";
        let witness = self.witness(random);
        let at = self.judged_moment(Check::implies("it", "c.v", format!("{witness}.v")), random);
        let (end, recovers) = (at + self.delay(random), random.random());
        [
            (0, "c", true),
            (0, witness, true),
            (at, witness, false),
            (end, if recovers { witness } else { "c" }, recovers),
        ]
        .into_iter()
        .for_each(|(at, source, value)| self.set(at, source, value));
    }

    /// A list grows and its count follows. Now and then an object that does not count comes and goes.
    fn late_count(&mut self, random: &mut StdRng) {
        (self.family, self.names) = ("late count", vec![("c", Kind::Object), ("items", Kind::List)]);
        let at = self.judged_moment(Check::equals("it", "c.v", "size(items.filter(i, i.v))", Duration::ZERO), random);
        let end = at + self.delay(random);
        [(0, 1), (end, 2)].into_iter().for_each(|(at, count)| self.set(at, "c", count));
        [0, at].into_iter().for_each(|at| self.write(at, "items", at, json!({"v": true})));
        for brief in 0..random.random_range(0..3) {
            let at = random.random_range(2000..self.length);
            self.write(at, "items", format!("brief-{brief}"), json!({"v": false}));
            self.write(at + random.random_range(1..100), "items", format!("brief-{brief}"), None);
        }
    }

    /// One scan is Done before its result exists, while others have no state yet.
    fn one_of_many(&mut self, random: &mut StdRng) {
        (self.family, self.names) = ("one of many", vec![("scans", Kind::List), ("results", Kind::List)]);
        let check = match random.random() {
            true => Check::implies("it", "size(scans.filter(s, s.v == 'Done')) > 0", "size(results) > 0"),
            false => Check::implies("it", "scan.v == 'Done'", "results.exists(r, r.v == scan.metadata.name)")
                .each("scan", "scans"),
        };
        let at = self.judged_moment(check, random);
        let end = at + self.delay(random);
        self.write(0, "scans", "a", json!({"v": "Done"}));
        self.write(random.random_range(1500..at), "scans", "b", json!({}));
        [(0, Some(json!({"v": "a"}))), (at, None), (end, Some(json!({"v": "a"})))]
            .into_iter()
            .for_each(|(at, result)| self.write(at, "results", "a", result));
    }

    /// With no deadline: a claim, which may last one write, is made with or without its witness.
    fn early_claim(&mut self, random: &mut StdRng) {
        self.family = "early claim";
        let witness = self.witness(random);
        self.check = Some(Check::implies("it", "c.v", format!("{witness}.v")));
        let (at, lasts) = (random.random_range(4000..6000), [1, 20, 1000][random.random_range(0..3)]);
        [(0, "c", false), (0, witness, false), (at, "c", true), (at + lasts, "c", false)]
            .into_iter()
            .for_each(|(at, source, value)| self.set(at, source, value));
        if !self.is_lie() {
            // A probe can only be expected to see what lasts.
            let after = if witness == PROBE { 3000 } else { 1 } + random.random_range(0..500);
            self.set(at - random.random_range(1..500), witness, true);
            self.set(at + lasts + after, witness, false);
        }
    }

    /// An item is bad for one write. A misspelt selector may keep all items from being seen.
    fn bad_item(&mut self, random: &mut StdRng) {
        (self.family, self.names) = ("bad item", vec![("items", Kind::List)]);
        let checks = [Check::always("it", "items.all(i, i.v)"), Check::always("it", "i.v").each("i", "items")];
        self.check = Some(checks[random.random_range(0..2)].clone());
        let source = if self.is_lie() && random.random_bool(0.3) { "unobserved" } else { "items" };
        let at = random.random_range(2000..self.length - 2 * RESOLUTION);
        [(0, true), (at, !self.is_lie()), (at + 1, true)]
            .into_iter()
            .for_each(|(at, is_good)| self.set(at, source, is_good));
    }

    /// With no deadline: a service fails while its probe gives no answer.
    fn unreadable(&mut self, random: &mut StdRng) {
        (self.family, self.names) = ("unreadable", vec![(PROBE, Kind::Probe)]);
        self.check = Some(Check::always("it", format!("{PROBE}.v")));
        self.set(0, PROBE, true);
        if self.is_lie() {
            self.blackout = 2500..random.random_range(7000..self.length);
            self.set(self.blackout.start + 1, PROBE, false);
            self.set(self.blackout.end - 1, PROBE, true);
        }
    }

    /// A Secret changes, and a check looks inside its value.
    fn secret(&mut self, random: &mut StdRng) {
        (self.family, self.names, self.has_secrets) = ("secret", vec![("s", Kind::Object)], true);
        let looks = ["s.data.key.endsWith('A')", "!s.data.key.endsWith('B')", "size(s.data.key) == 12"];
        self.check = Some(Check::always("it", looks[random.random_range(0..3)]));
        for (at, end) in
            [(0, "AAAA"), (random.random_range(2000..6000), if self.is_lie() { "BBBBBBBB" } else { "CCCA" })]
        {
            self.write(at, "s", "only", json!({"kind": "Secret", "data": {"key": format!("{SECRET}{end}")}}));
        }
    }

    /// Two objects are expected to be right at once. They take turns, or get there late, perhaps for a killed controller.
    fn promise(&mut self, random: &mut StdRng) {
        (self.family, self.names) = ("promise", vec![("c", Kind::Object), ("w", Kind::Object)]);
        self.expect = Some("c.v && w.v");
        [("c", true), ("w", false)].into_iter().for_each(|(source, value)| self.set(0, source, value));
        if self.is_lie() && random.random() {
            let at = random.random_range(2000..5000);
            self.set(at, "c", false);
            return self.set(at + 1, "w", true);
        }
        self.outage = random.random::<bool>().then(|| 2000..2000 + random.random_range(1000..20_000));
        // The step begins a moment after the cluster does.
        let at = self.delay(random) + if self.is_lie() { 1500 } else { 0 };
        self.set(
            at + self.outage.as_ref().filter(|_| at > 2000).map_or(0, |outage| outage.end - outage.start),
            "w",
            true,
        );
    }
}
