//! Why a check can be neither passed nor failed, and what its writer can do about it.

use crate::history::{Cause, Time, Unknown, seconds};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Doubt {
    /// It could not be told whether it held, `when`.
    Unknown {
        when: String,
        unknown: Unknown,
    },
    /// A contradiction may or may not have outlasted the deadline.
    NearDeadline {
        since: Time,
        within: Time,
    },
    /// Nothing shows what a source did for as long as a contradiction may last.
    Unconfirmed {
        source: String,
        from: Time,
        to: Time,
    },
    /// A claim was made, and its witness was not true at any time near it.
    Unsupported {
        at: Time,
    },
    /// A contradiction of a check with no deadline was not brief, and no reads could prove it.
    Unordered {
        since: Time,
    },
    /// A contradiction stood when recording ended.
    LeftStanding {
        since: Time,
    },
    /// The same, with its deadline stopped by a fault.
    Unhealed {
        since: Time,
        fault: String,
    },
    Gap {
        source: String,
        why: String,
    },
    /// A source's watch turned out to be behind the reads that a verdict rested on.
    Late {
        source: String,
    },
    /// A source was not read up to the end of the check.
    Unfinished {
        source: String,
    },
    /// Its value rested on a loop over nothing.
    Vacuous {
        list: String,
    },
    /// The check was never put to the test, for this reason.
    Idle(&'static str),
    /// What a step waited for seemed true for a moment, which no reads could confirm.
    Fleeting {
        at: Time,
    },
    /// What a step waited for came true just as its deadline ran out.
    JustInOrLate {
        within: Time,
    },
}

impl Doubt {
    pub(super) fn reason(&self) -> String {
        match self {
            Self::Unknown { when, unknown } => format!("{when}, {}", unknown.why),
            Self::NearDeadline { since, within } => format!(
                "the contradiction from {} on came so near its deadline of {} that it may have outlasted it",
                seconds(*since),
                seconds(*within)
            ),
            Self::Unconfirmed { source, from, to } => {
                format!("nothing shows what `{source}` was from {} to {}", seconds(*from), seconds(*to))
            }
            Self::Unsupported { at } => {
                format!("at {}, a claim was made that no value of its witness supported", seconds(*at))
            }
            Self::Unordered { since } => {
                format!("a contradiction stood from {} on, but no reads proved it", seconds(*since))
            }
            Self::LeftStanding { since } => {
                format!("a contradiction stood from {} to the end, but no reads proved it", seconds(*since))
            }
            Self::Unhealed { since, fault } => format!(
                "a contradiction stood from {} to the end, with its deadline stopped by a fault that was never healed ({fault})",
                seconds(*since)
            ),
            Self::Gap { source, why } => format!("the watch of `{source}` lost versions: {why}"),
            Self::Late { source } => format!("the watch of `{source}` was behind the reads that its verdict rested on"),
            Self::Unfinished { source } => format!("`{source}` could not be read up to the end"),
            Self::Vacuous { list } => format!("not exercised: a loop over `{list}` never had an item"),
            Self::Idle(why) => format!("not exercised: {why}"),
            Self::Fleeting { at } => format!("it seemed true at {}, too briefly for reads to confirm it", seconds(*at)),
            Self::JustInOrLate { within } => format!("it came true just as its {} ran out", seconds(*within)),
        }
    }

    pub(super) fn advice(&self) -> &'static str {
        match self {
            Self::Unknown { unknown, .. } => match unknown.cause {
                Cause::Absent => {
                    "say what it means that the object is gone: `child != null && ...` if the claim is then false, \
                     `child == null || ...` if all is then well"
                }
                Cause::Missing | Cause::Incomplete => {
                    "say what a missing field means, with `has(x.field)` or `x.?field.orValue(DEFAULT)`, and judge \
                     the objects of a list one by one with `each`"
                }
                Cause::Unread => {
                    "a probe that gets no answer shows nothing: observe the pod to show that it is down, or leave \
                     the outage out with `from` and `to`, or allow for it with `within`"
                }
                Cause::Error => "change the expression so that it has a value in that state too",
            },
            Self::NearDeadline { .. } | Self::JustInOrLate { .. } => {
                "raise `within` if the product may take that long, and lower it if it may not"
            }
            Self::Unconfirmed { .. } => "raise `within`, or use a source that answers sooner",
            Self::Unsupported { .. } => {
                "a probe cannot prove a claim false between two samples: observe the witness instead, or give the \
                 check a `within` if a brief claim is harmless"
            }
            Self::Unordered { .. } => "give the check a `within`, which one that reads two probes always needs",
            Self::Unhealed { .. } => {
                "add a `heal` step, or give the fault `disables: false` if the check must hold during it"
            }
            Self::LeftStanding { .. } | Self::Gap { .. } | Self::Late { .. } | Self::Unfinished { .. } => {
                "run it again; if that gives the same, see whether the cluster's API server is healthy"
            }
            Self::Vacuous { .. } => {
                "check the selector, the namespace and any filter; if it is right that there is none, write \
                 `size(list) == 0` or add `mayBeEmpty: true`"
            }
            Self::Idle(_) => "add a step that brings the claim about, and wait for it with `until`",
            Self::Fleeting { .. } => "wait for a state that lasts, or for one object at a time",
        }
    }
}
