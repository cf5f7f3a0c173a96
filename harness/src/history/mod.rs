//! The append-only record of one scenario: a JSON object a line. It is all that checks and reports read.

mod event;
mod file;

pub(crate) use event::{Event, FORMAT, FaultPhase, Header, Line, Plan, StepOutcome, Time, seconds};
pub use event::{RanImage, Target};
pub(crate) use file::{FILE, GZIPPED, Writer, find, in_folder, read, subfolders};
