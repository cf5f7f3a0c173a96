//! For `equals`: how far back one must look to find a value that both claim and witness have had.

use crate::history::Time;
use std::collections::HashMap;

#[derive(Default)]
struct Side {
    present: Option<String>,
    /// When each earlier value was last held.
    ended: HashMap<String, Time>,
}

#[derive(Default)]
pub(super) struct Window {
    sides: [Side; 2],
}

impl Window {
    /// Takes the claim's and the witness's new values. Gives the latest moment at which one side held the value that
    /// the other holds now, or 0. Values that ended by `agreed` can never matter again.
    pub(super) fn advance(&mut self, values: [Option<String>; 2], now: Time, agreed: Time) -> Time {
        for (side, value) in self.sides.iter_mut().zip(values) {
            if side.ended.len() == side.ended.capacity() {
                side.ended.retain(|_, ended| *ended > agreed);
            }
            side.ended.extend(std::mem::replace(&mut side.present, value).map(|old| (old, now)));
        }
        let held = |one: &Side, other: &Side| one.present.as_ref().and_then(|value| other.ended.get(value)).copied();
        held(&self.sides[0], &self.sides[1]).max(held(&self.sides[1], &self.sides[0])).unwrap_or_default()
    }
}
