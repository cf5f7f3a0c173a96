//! All tests of the `kwitness` program, in one binary so that it is linked once.
//!
//! A test that needs a cluster has `on_cluster` in its path, which is how nextest knows to limit how many run at once.

mod api_faults;
mod backends;
mod command_line;
mod explore;
mod files;
mod freeze;
mod gate;
mod gatekeeper;
mod helm;
mod histories;
mod kubernetes;
mod kubescape;
mod kubewarden;
mod kyverno;
mod leftovers;
mod lifetime;
mod out_folder;
mod program;
mod reports;
mod secrets;
mod securecodebox;
mod stalls;
mod support;
mod tutorial;
mod verdicts;
