//! The kinds of secureCodeBox, and which of each pair a Scan uses.

use crate::shared::{Resource, namespace_of};
use serde_json::Value;

const API: &str = "execution.securecodebox.io/v1";

pub(super) const SCANS: Resource = Resource::new(API, "Scan", "scans");
pub(super) const JOBS: Resource = Resource::new("batch/v1", "Job", "jobs");

pub(super) const SCAN_TYPES: Twins =
    Twins(Resource::new(API, "ScanType", "scantypes"), Resource::new(API, "ClusterScanType", "clusterscantypes"));
pub(super) const PARSERS: Twins = Twins(
    Resource::new(API, "ParseDefinition", "parsedefinitions"),
    Resource::new(API, "ClusterParseDefinition", "clusterparsedefinitions"),
);
pub(super) const HOOKS: Twins = Twins(
    Resource::new(API, "ScanCompletionHook", "scancompletionhooks"),
    Resource::new(API, "ClusterScanCompletionHook", "clusterscancompletionhooks"),
);

/// A namespaced kind and its cluster-scoped twin.
pub(super) struct Twins(pub Resource, Resource);

impl Twins {
    /// The kind that `scan` uses, and the namespace to look in.
    pub(super) fn used_by<'a>(&self, scan: &'a Value) -> (Resource, &'a str) {
        match scan["spec"]["resourceMode"] == "clusterWide" {
            true => (self.1.clone(), ""),
            false => (self.0.clone(), namespace_of(scan)),
        }
    }
}
