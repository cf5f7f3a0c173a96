//! The append-only record of one scenario: a JSON object a line. It is all that checks and reports read.

mod assessment;
mod event;
mod file;

pub(crate) use assessment::{Assessed, Assessment, Cause, Standing, Unknown};
pub(crate) use event::{
    Event, FORMAT, FaultPhase, Goal, Header, Line, Partial, Plan, Stalled, StepOutcome, Time, Wait, seconds,
};
pub use event::{RanImage, Target};
pub(crate) use file::{FILE, GZIPPED, Writer, find, in_folder, read, subfolders};
