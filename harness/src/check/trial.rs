//! One check, followed through a history.

use super::{
    CheckResult, Finding, Moments, Verdict,
    clock::Clock,
    order::{self, Overlap, Timeline},
    window::Window,
};
use crate::{
    expr::{Expression, Flaw, Kind, Outcome, Scope, World},
    history::{Time, seconds},
    scenario::{Check, Form},
};
use std::collections::BTreeMap;

/// All that a check is judged by at one line of the history.
#[derive(Default)]
pub(super) struct State {
    pub now: Time,
    pub world: World,
    pub timelines: BTreeMap<String, Timeline>,
    pub clock: Clock,
}

#[derive(Clone, Debug, PartialEq)]
enum Standing {
    Fine,
    Wrong,
    Unknown(String),
}

/// Values that stood side by side in the history, and would settle a check with no `within` if they really did.
struct Suspicion {
    /// For each source, the index of its stretch.
    stretches: Vec<usize>,
    /// Counts the spells in which the check was not fine, so that one spell is one contradiction.
    spell: usize,
    /// A contradiction, or why the witness was unknown.
    what: Result<Finding, String>,
}

pub(super) struct Trial {
    pub check: Check,
    within: Option<Time>,
    claim: Option<Expression>,
    witness: Expression,
    pub sources: Vec<String>,
    remembered: Vec<String>,
    /// Whether its `from` has passed.
    pub may_open: bool,
    is_open: bool,
    is_closed: bool,
    standing: Standing,
    /// The last moments at which all was fine, and at which something was unknown.
    fine: Time,
    unknown: (Time, String),
    window: Window,
    suspicions: Vec<Suspicion>,
    spell: usize,
    proved_spell: Option<usize>,
    is_exercised: bool,
    finding: Option<Finding>,
    doubt: Option<String>,
}

impl Trial {
    pub(super) fn new(check: &Check, scope: &Scope, time_scale: f64) -> Result<Self, Flaw> {
        let (claim, witness) = check.compile(scope).map_err(|(_, flaw)| flaw)?;
        let mut reads = witness.reads().clone();
        reads.extend(claim.iter().flat_map(Expression::reads).cloned());
        let (remembered, sources) = reads.into_iter().partition(|name| scope.names[name] == Kind::Remembered);
        Ok(Self {
            within: check.within.map(|within| (within.0.as_micros() as f64 * time_scale) as Time),
            may_open: check.from.is_none(),
            check: check.clone(),
            claim,
            witness,
            sources,
            remembered,
            is_open: false,
            is_closed: false,
            standing: Standing::Fine,
            fine: 0,
            unknown: Default::default(),
            window: Window::default(),
            suspicions: Vec::new(),
            spell: 0,
            proved_spell: None,
            is_exercised: false,
            finding: None,
            doubt: None,
        })
    }

    pub(super) fn reads(&self, name: &str) -> bool {
        self.sources.iter().chain(&self.remembered).any(|read| read == name)
    }

    /// Begins judging, if its `from` has passed and all that it needs has been remembered.
    pub(super) fn open_if_due(&mut self, state: &State) {
        if self.may_open
            && !self.is_open
            && !self.is_closed
            && self.remembered.iter().all(|name| state.world.is_read(name))
        {
            self.is_open = true;
            self.assess(state);
        }
    }

    /// Evaluates the check again, because something that it reads has a new stretch.
    pub(super) fn assess(&mut self, state: &State) {
        if !self.is_open {
            return;
        }
        self.note_time(state.now);
        let claim = self.claim.as_ref().map(|claim| claim.evaluate(&state.world));
        let standing = self.standing_of(claim.as_ref(), state);
        self.spell += usize::from(standing == Standing::Fine && self.standing != Standing::Fine);
        self.standing = standing;
        if self.within.is_none() {
            self.suspect(state);
        }
        self.settle(state);
    }

    fn note_time(&mut self, now: Time) {
        match &self.standing {
            Standing::Fine => self.fine = now,
            Standing::Unknown(why) => self.unknown = (now, why.clone()),
            Standing::Wrong => {}
        }
    }

    fn standing_of(&mut self, claim: Option<&Outcome>, state: &State) -> Standing {
        let unknown = |side: &str, outcome: &Outcome| Standing::Unknown(format!("the {side} was {outcome}"));
        let Form::Equals { .. } = self.check.form else {
            match claim {
                Some(Outcome::Absent(_) | Outcome::Missing(_) | Outcome::Value(serde_json::Value::Null)) => {
                    return Standing::Fine;
                }
                Some(claim) if claim.is(false) => return Standing::Fine,
                Some(claim) if !claim.is(true) => return unknown("claim", claim),
                _ => {}
            }
            let witness = self.witness.evaluate(&state.world);
            self.is_exercised |= claim.is_some() || witness.is(true);
            return match witness {
                _ if witness.is(true) => Standing::Fine,
                _ if witness.is(false) => Standing::Wrong,
                _ => unknown(if claim.is_some() { "witness" } else { "expression" }, &witness),
            };
        };
        let (claim, witness) = (claim.expect("`equals` has a claim"), self.witness.evaluate(&state.world));
        let key = |outcome: &Outcome| if let Outcome::Value(value) = outcome { Some(value.to_string()) } else { None };
        self.fine = self.fine.max(self.window.advance([key(claim), key(&witness)], state.now, self.fine));
        match (claim, &witness) {
            (Outcome::Absent(_), _) => Standing::Fine,
            (Outcome::Unread(_) | Outcome::Error(_), _) => unknown("claim", claim),
            (Outcome::Value(claim), Outcome::Value(witness)) if claim == witness => {
                self.is_exercised = true;
                Standing::Fine
            }
            (_, Outcome::Value(_)) => Standing::Wrong,
            _ => unknown("witness", &witness),
        }
    }

    /// When the present contradiction began.
    fn since(&self) -> Time {
        self.fine.max(self.unknown.0)
    }

    fn finding(&self, state: &State) -> Finding {
        let moments = Moments { since: self.since(), proved: state.now };
        if self.finding.is_some() {
            return Finding { moments, ..Finding::default() };
        }
        let claim = self.claim.as_ref().map(|claim| claim.show(&state.world));
        Finding { claim, witness: Some(self.witness.show(&state.world)), moments, ..Finding::default() }
    }

    fn suspect(&mut self, state: &State) {
        let what = match &self.standing {
            _ if self.proved_spell == Some(self.spell) => return,
            Standing::Wrong => Ok(self.finding(state)),
            Standing::Unknown(why) if self.claim.is_some() && self.doubt.is_none() => Err(why.clone()),
            _ => return,
        };
        // A source that cannot be read is unknown whatever the order. Only a missing object may be a watch's lag.
        if let (Err(why), true) = (&what, self.sources.iter().any(|name| !state.world.is_read(name))) {
            self.doubt.get_or_insert(format!("at {}, {why}", seconds(state.now)));
        }
        let stretches = self.sources.iter().map(|name| state.timelines[name].present()).collect::<Option<_>>();
        self.suspicions.extend(stretches.map(|stretches| Suspicion { stretches, spell: self.spell, what }));
    }

    fn prove(&mut self, finding: Finding, spell: usize, now: Time) {
        if self.proved_spell.is_none_or(|proved| proved < spell) {
            self.proved_spell = Some(spell);
            self.finding
                .get_or_insert(Finding { moments: Moments { proved: now, ..finding.moments }, ..finding })
                .count += 1;
        }
    }

    /// Draws what conclusions the time and the reads so far allow.
    pub(super) fn settle(&mut self, state: &State) {
        if !self.is_open {
            return;
        }
        let Some(within) = self.within else { return self.settle_suspicions(state) };
        self.note_time(state.now);
        if self.standing != Standing::Fine
            && self.unknown.0 > self.fine
            && state.clock.ran(self.fine, state.now) >= within
        {
            self.doubt.get_or_insert(format!("from {} on, {}", seconds(self.fine), self.unknown.1));
        }
        if self.is_overdue(state) && self.unconfirmed(state).is_empty() {
            self.prove(self.finding(state), self.spell, state.now);
        }
    }

    fn settle_suspicions(&mut self, state: &State) {
        for suspicion in std::mem::take(&mut self.suspicions) {
            let indices = self.sources.iter().zip(&suspicion.stretches);
            let stretches: Vec<_> = indices.map(|(name, index)| state.timelines[name].stretch(*index)).collect();
            match (order::overlap(&stretches), suspicion.what) {
                (Overlap::Proved, Ok(finding)) => self.prove(finding, suspicion.spell, state.now),
                (Overlap::Proved, Err(why)) => self.cast_doubt(format!("at {}, {why}", seconds(state.now))),
                (Overlap::Pending, what) => self.suspicions.push(Suspicion { what, ..suspicion }),
                (Overlap::Unprovable, _) => {}
            }
        }
    }

    fn is_overdue(&self, state: &State) -> bool {
        self.standing == Standing::Wrong
            && self.proved_spell != Some(self.spell)
            && self.within.is_some_and(|within| state.clock.ran(self.since(), state.now) >= within)
    }

    /// The sources that must be read afresh before the check can be settled as things stand.
    pub(super) fn unconfirmed(&self, state: &State) -> Vec<&str> {
        let sources = self.sources.iter().map(|name| (name.as_str(), &state.timelines[name]));
        let lagging = |is_late: &dyn Fn(Time) -> bool| {
            sources.clone().filter(|(_, one)| is_late(one.read)).map(|(name, _)| name).collect()
        };
        match self.within {
            _ if !self.is_open => Vec::new(),
            Some(within) if self.is_overdue(state) => lagging(&|read| state.clock.ran(self.since(), read) < within),
            // With no deadline, a claim that lasts one write can be proved only between two reads of the others.
            None if self.sources.len() > 1 => {
                let suspected = self.suspicions.iter().flat_map(|one| sources.clone().zip(&one.stretches));
                let suspected = suspected.map(|((_, timeline), index)| timeline.stretch(*index).arrived);
                let needed =
                    sources.clone().map(|(_, timeline)| timeline.changed).chain(suspected).max().unwrap_or_default();
                lagging(&|read| read < needed)
            }
            _ => Vec::new(),
        }
    }

    /// Whether a contradiction is waiting for nothing but reads.
    pub(super) fn awaits_proof(&self, state: &State) -> bool {
        self.is_open && (self.is_overdue(state) || !self.suspicions.is_empty())
    }

    /// How long recording must go on after the last step for this check.
    pub(super) fn tail(&self) -> Time {
        self.within.filter(|_| self.is_open).unwrap_or_default()
    }

    pub(super) fn cast_doubt(&mut self, why: String) {
        if self.is_open {
            self.doubt.get_or_insert(why);
        }
    }

    /// Ends judging. A contradiction from before `closing` has had its time, and must not be left unsettled.
    pub(super) fn close(&mut self, state: &State, closing: Time) {
        let is_unsettled = self.within.is_none() || self.since() <= closing || self.is_overdue(state);
        match self.standing.clone() {
            Standing::Unknown(why) => self.cast_doubt(format!("at the end, {why}")),
            Standing::Wrong if is_unsettled => self.cast_doubt(format!(
                "a contradiction stood from {} to the end, but no reads proved it{}",
                seconds(self.since()),
                if self.within.is_none() { "; a check that reads several probes needs a `within`" } else { "" },
            )),
            _ => {}
        }
        (self.is_open, self.is_closed) = (false, true);
    }

    pub(super) fn has_failed(&self) -> bool {
        self.finding.is_some()
    }

    pub(super) fn result(&self) -> CheckResult {
        let (failure, idle) = match (&self.check.form, self.within.map(seconds)) {
            (Form::Equals { .. }, Some(within)) => (
                format!("for {within}, the claim matched nothing that the witness saw"),
                "claim and witness never agreed",
            ),
            (Form::Always { .. }, Some(within)) => (format!("it was false for {within}"), "it was never true"),
            (Form::Always { .. }, None) => ("it was false".into(), "it was never true"),
            (_, Some(within)) => {
                (format!("for {within}, the claim was true and the witness false"), "the claim was never made")
            }
            (_, None) => ("the claim was true while the witness was false".into(), "the claim was never made"),
        };
        let (verdict, reason) = match &self.doubt {
            _ if self.has_failed() => (Verdict::Fail, Some(failure)),
            Some(doubt) => (Verdict::Inconclusive, Some(doubt.clone())),
            None if self.is_exercised => (Verdict::Pass, None),
            None => (Verdict::Inconclusive, Some(format!("not exercised: {idle}"))),
        };
        CheckResult {
            name: self.check.name.clone(),
            verdict,
            reason,
            finding: self.finding.clone(),
            ..CheckResult::default()
        }
    }
}
