//! Evaluates a check's expressions. What time and order make of the result is for `track`.

use super::{Doubt, Finding, Rule, state::Change, window::Window};
use crate::{
    expr::{Expression, Flaw, Item, Loops, Outcome, Previous, Scope, View, World, quantity},
    history::{Assessment, Cause, Standing, Time, Unknown},
    scenario::{Check, Form},
};
use serde_json::Value;

/// The expressions of one check.
#[derive(Clone)]
pub(super) struct Assessor {
    claim: Option<Expression>,
    witness: Expression,
    is_equals: bool,
    has_from: bool,
    /// Whether the witness matters even while no claim is made.
    follows_support: bool,
    /// The loops of both, unless they may be empty.
    loops: Vec<Loops>,
    is_exercised: bool,
    /// The list whose emptiness has kept the check from being exercised.
    empty_list: Option<String>,
}

/// What is kept between the assessments of a check, or of one object under `each`.
#[derive(Clone, Default)]
pub(super) struct Subject {
    pub item: Option<Item>,
    /// The sources that have not changed since judging began, and so have no `previous()` to be judged by.
    pub unchanged: Vec<String>,
    window: Window,
    age: Age,
}

/// Whether an unknown may be only something that is not there yet.
#[derive(Clone, Copy, Default, PartialEq)]
enum Age {
    #[default]
    NeverKnown,
    Known,
    /// It was known until a new object appeared.
    NewObject,
}

impl Subject {
    pub(super) fn of(item: Item) -> Self {
        Self { item: Some(item), ..Self::default() }
    }
}

/// The value of an expression. Items that lack a field are passed over if they make no difference to it.
pub(super) fn evaluate(expression: &Expression, view: &View) -> Outcome {
    let outcome = expression.evaluate(*view);
    if matches!(outcome, Outcome::Missing(_)) && Rule::OneObjectHidesNoOther.applies() {
        let if_they_fail = expression.evaluate_assuming(view, false);
        if matches!(if_they_fail, Outcome::Value(_)) && if_they_fail == expression.evaluate_assuming(view, true) {
            return if_they_fail;
        }
    }
    outcome
}

pub(super) fn unknown(side: &str, outcome: &Outcome) -> Standing {
    let cause = match outcome {
        Outcome::Absent(_) => Cause::Absent,
        Outcome::Missing(_) => Cause::Missing,
        Outcome::Unread(_) => Cause::Unread,
        Outcome::Value(_) | Outcome::Error(_) => Cause::Error,
    };
    Standing::Unknown(Unknown { cause, is_early: false, why: format!("the {side} was {outcome}") })
}

fn has_cause(assessment: &Assessment, cause: Cause) -> bool {
    matches!(&assessment.standing, Standing::Unknown(unknown) if unknown.cause == cause)
}

impl Assessor {
    pub(super) fn new(check: &Check, scope: &Scope) -> Result<Self, Flaw> {
        let (claim, witness) = check.compile(scope).map_err(|(_, flaw)| flaw)?;
        let counts_loops = !check.may_be_empty && Rule::NothingVacuous.applies();
        Ok(Self {
            is_equals: matches!(check.form, Form::Equals { .. }),
            has_from: check.from.is_some(),
            follows_support: check.within.is_none_or(|within| within.0.is_zero()),
            loops: claim.iter().chain([&witness]).filter(|_| counts_loops).map(Loops::of).collect(),
            claim,
            witness,
            is_exercised: false,
            empty_list: None,
        })
    }

    pub(super) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.claim.iter().chain([&self.witness])
    }

    pub(super) fn assess(&mut self, subject: &mut Subject, world: &World, change: Change, now: Time) -> Assessment {
        let view = View { world, item: subject.item.as_ref(), previous: Previous::Known };
        let mut assessment = match &self.claim {
            Some(claim) if self.is_equals => self.equality(claim, &view, &mut subject.window, (change.after, now)),
            _ => self.implication_since_opening(&view, &subject.unchanged),
        };
        if !self.is_exercised {
            self.loops.iter_mut().for_each(|loops| loops.note(&view));
            if assessment.exercised {
                self.empty_list = self.loops.iter().find_map(|loops| loops.always_empty(&view)).map(String::from);
                self.is_exercised = self.empty_list.is_none();
            }
        }
        assessment.exercised = self.is_exercised;
        if let Standing::Unknown(unknown) = &mut assessment.standing {
            if subject.age == Age::Known && change.is_new_object {
                subject.age = Age::NewObject;
            }
            unknown.is_early = match unknown.cause {
                Cause::Incomplete => false,
                Cause::Unread => subject.age == Age::NeverKnown && !self.has_from,
                Cause::Absent | Cause::Missing | Cause::Error => subject.age != Age::Known,
            };
        } else {
            subject.age = Age::Known;
        }
        assessment
    }

    /// As [`Self::implication`], but a version from before judging began, or one that is not there, contradicts nothing.
    fn implication_since_opening(&self, view: &View, unchanged: &[String]) -> Assessment {
        let previous = if unchanged.is_empty() { Previous::Known } else { Previous::Unknown(unchanged) };
        let assessment = self.implication(&View { previous, ..*view });
        if !has_cause(&assessment, Cause::Unread) && !has_cause(&assessment, Cause::Missing) {
            return assessment;
        }
        let all: Vec<_> = self.expressions().flat_map(Expression::reads_previous).map(String::from).collect();
        if all.is_empty() {
            return assessment;
        }
        match self.implication(&View { previous: Previous::Unchanged(&all), ..*view }) {
            Assessment { standing: Standing::Contradicted, .. } => Assessment::default(),
            without_previous => without_previous,
        }
    }

    /// `claim` and `implies`, or `always`.
    fn implication(&self, view: &View) -> Assessment {
        let Some(claim) = &self.claim else {
            let outcome = evaluate(&self.witness, view);
            let standing = standing_of("expression", &outcome);
            return Assessment { standing, claimed: true, exercised: outcome.is(true), ..Assessment::default() };
        };
        let claimed = evaluate(claim, view);
        let may_be_claimed = matches!(claimed, Outcome::Missing(_))
            && Rule::OneObjectHidesNoOther.applies()
            && claim.evaluate_assuming(view, false).is(true);
        let is_needed = claimed.is(true) || may_be_claimed || self.follows_support;
        let witness = if is_needed { evaluate(&self.witness, view) } else { Outcome::Value(Value::Null) };
        let standing = match &claimed {
            Outcome::Missing(why) if may_be_claimed && !witness.is(true) => Standing::Unknown(Unknown {
                cause: Cause::Incomplete,
                is_early: false,
                why: format!(
                    "the witness was not true, and whether the claim was made turned on an item in which {why}"
                ),
            }),
            Outcome::Absent(_) | Outcome::Missing(_) | Outcome::Value(Value::Null | Value::Bool(false)) => {
                Standing::Holds
            }
            Outcome::Value(Value::Bool(true)) => standing_of("witness", &witness),
            other => unknown("claim", other),
        };
        let exercised = claimed.is(true) && !matches!(standing, Standing::Unknown(_));
        Assessment { standing, claimed: claimed.is(true), supported: witness.is(true), exercised, agreed: (0, 0) }
    }

    fn equality(&self, claim: &Expression, view: &View, window: &mut Window, now: (Time, Time)) -> Assessment {
        let are_quantities = self.expressions().any(Expression::is_quantity);
        let key = |outcome: &Outcome| match outcome {
            Outcome::Value(value) if are_quantities && let Some(amount) = quantity::value_of(value) => {
                Some(amount.to_string())
            }
            Outcome::Value(value) => Some(value.to_string()),
            _ => None,
        };
        let (claim, witness) = (evaluate(claim, view), evaluate(&self.witness, view));
        let keys = [key(&claim), key(&witness)];
        let exercised = keys[0].is_some() && keys[0] == keys[1];
        let standing = match (&claim, &witness) {
            _ if exercised => Standing::Holds,
            (Outcome::Absent(_), _) => Standing::Holds,
            (Outcome::Unread(_) | Outcome::Error(_), _) => unknown("claim", &claim),
            (_, Outcome::Value(_)) => Standing::Contradicted,
            _ => unknown("witness", &witness),
        };
        let (claimed, agreed) = (!matches!(claim, Outcome::Absent(_)), window.advance(keys, now));
        Assessment { standing, claimed, supported: false, exercised, agreed }
    }

    /// The claim and the witness as they stand, for a reader.
    pub(super) fn show(&self, subject: &Subject, world: &World) -> Finding {
        let view = View { world, item: subject.item.as_ref(), previous: Previous::Known };
        let show = |expression: &Expression| crate::expr::Shown {
            value: evaluate(expression, &view).to_string(),
            ..expression.show(view)
        };
        Finding { claim: self.claim.as_ref().map(show), witness: Some(show(&self.witness)), ..Finding::default() }
    }

    /// Why the check has not been put to the test.
    pub(super) fn why_idle(&self) -> Doubt {
        match &self.empty_list {
            Some(list) => Doubt::Vacuous { list: list.clone() },
            None if self.is_equals => Doubt::Idle("claim and witness never agreed"),
            None if self.claim.is_some() => Doubt::Idle("the claim was never made"),
            None => Doubt::Idle("it was never true"),
        }
    }
}

fn standing_of(side: &str, outcome: &Outcome) -> Standing {
    match outcome {
        Outcome::Value(Value::Bool(true)) => Standing::Holds,
        Outcome::Value(Value::Bool(false)) => Standing::Contradicted,
        other => unknown(side, other),
    }
}
