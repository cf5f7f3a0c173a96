//! Commands that run one scenario many times over: across versions, or across faults.

pub(crate) mod bisect;
pub(crate) mod explore;
pub(crate) mod matrix;
mod points;
mod versions;
