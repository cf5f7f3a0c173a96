//! For `equals`: how far back one must look to find a value that both claim and witness have had.

use crate::history::Time;
use std::collections::HashMap;

/// The earliest that a change can have happened, and when it was recorded.
type Moment = (Time, Time);

#[derive(Clone, Default)]
struct Side {
    present: Option<String>,
    /// When each earlier value was last held.
    ended: HashMap<String, Moment>,
}

#[derive(Clone, Default)]
pub(super) struct Window {
    sides: [Side; 2],
    /// Values that ended by then can never matter again.
    agreed: Moment,
}

impl Window {
    /// Takes the claim's and the witness's new values. Gives the latest moment since which the two have had a value in
    /// common, or zeros.
    pub(super) fn advance(&mut self, values: [Option<String>; 2], now: Moment) -> Moment {
        for (side, value) in self.sides.iter_mut().zip(values).filter(|(side, value)| side.present != *value) {
            if side.ended.len() == side.ended.capacity() {
                side.ended.retain(|_, ended| ended.1 > self.agreed.1);
            }
            side.ended.extend(std::mem::replace(&mut side.present, value).map(|old| (old, now)));
        }
        let held = |one: &Side, other: &Side| one.present.as_ref().and_then(|value| other.ended.get(value)).copied();
        let [claim, witness] = &self.sides;
        for (earliest, recorded) in held(claim, witness).into_iter().chain(held(witness, claim)) {
            self.agreed = (self.agreed.0.max(earliest), self.agreed.1.max(recorded));
        }
        self.agreed
    }
}
