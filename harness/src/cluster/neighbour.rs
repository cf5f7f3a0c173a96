//! Containers that run beside a cluster rather than in it, where its backend has a place for them.

use crate::image::Archive;

/// A container to start.
pub(crate) struct Container<'a> {
    /// Holds its image, first.
    pub archive: &'a Archive,
    pub arguments: Vec<String>,
    pub variables: Vec<(&'a str, &'a str)>,
    /// The port that it serves.
    pub port: u16,
}

/// A container that has been started. It ends with the cluster at the latest.
#[derive(Clone, Debug)]
pub(crate) struct Neighbour {
    pub(super) name: String,
    /// Where pods reach it.
    pub ip: std::net::IpAddr,
    /// Where this machine reaches its port.
    pub address: String,
}
