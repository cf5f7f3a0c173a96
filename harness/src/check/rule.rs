//! The rules that make a pass proof. Each is asked for where it takes effect, so that the simulation can take one out
//! and show that wrong verdicts follow.

/// `docs/checks.md` explains each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rule {
    NothingLeftStanding,
    NothingPassedOver,
    NothingVacuous,
    OneObjectHidesNoOther,
    NotKnowingIsNotHolding,
    MachineIsNoCulprit,
    HidingChangesNoVerdict,
    OneJudge,
}

#[cfg(test)]
thread_local! {
    pub(crate) static TAKEN_OUT: std::cell::Cell<Option<Rule>> = const { std::cell::Cell::new(None) };
}

impl Rule {
    #[cfg(not(test))]
    pub(crate) fn applies(self) -> bool {
        true
    }

    #[cfg(test)]
    pub(crate) fn applies(self) -> bool {
        TAKEN_OUT.get() != Some(self)
    }
}
