//! The evidence behind a check's verdict, in numbers.

use serde::{Deserialize, Serialize};
use std::fmt;

/// What a check's verdict rests on. Its `Display` is one line for a report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Basis {
    /// How many objects its watches held while it was judged.
    pub objects: usize,
    /// How many versions of them it saw.
    pub versions: usize,
    /// How many samples of probes it saw.
    pub samples: usize,
    /// How long it was judged.
    pub judged_seconds: f64,
    /// How long its claim stood, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claimed_seconds: Option<f64>,
    /// Its deadline after the time scale, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deadline_seconds: Option<f64>,
    /// The most of that deadline that one contradiction, or the wait of an `expect`, used up.
    pub longest_seconds: f64,
    /// How long it could not be told whether it held.
    pub unknown_seconds: f64,
    /// How much time the machine lost while it was judged.
    pub stalled_seconds: f64,
    /// How many brief contradictions may have been only the lag between its sources.
    pub unordered: usize,
    /// How many times a claim was made that no value of its witness supported, with no proof that it was false.
    pub unsupported: usize,
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
        let timed = |seconds: f64, what: &str| (seconds >= 0.05).then(|| format!("{what} {seconds:.1} s"));
        let parts = [
            (self.versions > 0 || self.samples == 0)
                .then(|| format!("{} of {}", counted(self.versions, "version"), counted(self.objects, "object"))),
            (self.samples > 0).then(|| counted(self.samples, "sample")),
            Some(format!("judged for {:.1} s", self.judged_seconds)),
            self.claimed_seconds.map(|seconds| format!("the claim stood for {seconds:.1} s")),
            self.deadline_seconds.map(|limit| format!("{:.1} s of its {limit:.1} s used", self.longest_seconds)),
            timed(self.unknown_seconds, "unknown for"),
            timed(self.stalled_seconds, "stalled for"),
            (self.unordered > 0)
                .then(|| format!("{} that no read could order", counted(self.unordered, "brief contradiction"))),
            (self.unsupported > 0).then(|| counted(self.unsupported, "unsupported claim")),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}
