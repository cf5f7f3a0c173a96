//! Reference controllers for kwitness, correct by default, with each known defect as a switch.

pub mod gatekeeper;
pub mod greeter;
pub mod kubescape;
pub mod kubewarden;
pub mod kyverno;
pub mod securecodebox;

mod shared;
