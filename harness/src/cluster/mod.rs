//! Clusters: where they come from, and how runs share them.

mod command;
mod driver;
mod existing;
mod folders;
mod handle;
mod health;
mod kind;
mod loaded;
mod lock;
mod neighbour;
mod options;
mod owner;
mod packages;
mod pool;
mod record;
mod reset;
mod sandbox;
mod version;

pub use options::Shape;
pub(crate) use version::DEFAULT as DEFAULT_KUBERNETES;

pub(crate) use command::{Command, command, doctor};
pub(crate) use folders::{cache, on_path};
pub(crate) use handle::Cluster;
pub(crate) use neighbour::{Container, Neighbour};
pub(crate) use options::{Backend, Options};
pub(crate) use packages::{minio, tool};
pub(crate) use pool::{Lease, Needs, check, lease, shut_down};
pub(crate) use sandbox::supervise;

pub(crate) use version::versions_between;

use record::{Record, Spec};

/// How the name of a run's own namespace begins. The rest is random.
pub(crate) const RUN_NAMESPACE: &str = "kwitness-";
