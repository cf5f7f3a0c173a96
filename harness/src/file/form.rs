//! The keys of a scenario file. The comments here are the descriptions in `kwitness schema`.

use crate::{
    cluster::Shape,
    fault::Fault,
    install::{Chart, S3Store},
    probe::{Pattern, Probe},
    scenario::{Repro, Requires, Selection, Span},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// The JSON Schema of a scenario file.
pub(crate) fn schema() -> Value {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<File>().into()
}

/// A kwitness scenario, or a fragment for scenarios to include.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(title = "kwitness scenario")]
pub(super) struct File {
    #[serde(rename = "apiVersion")]
    _version: Version,
    pub kind: Kind,
    /// The scenario's name; the file's unless given.
    pub name: Option<String>,
    /// What it shows, in one line.
    pub summary: Option<String>,
    /// A built-in product to install first.
    pub product: Option<String>,
    /// Defaults for `${name}` in this file.
    #[serde(default, rename = "parameters")]
    _parameters: BTreeMap<String, Value>,
    /// Fragments to merge in. Their steps come first.
    #[serde(default)]
    pub include: Vec<Include>,
    /// The cluster that it needs.
    pub cluster: Option<Shape>,
    /// What to put on the cluster before judging begins, in order.
    #[serde(default)]
    pub install: Vec<Install>,
    /// What it cannot run without. Where that is lacking, it is skipped.
    pub requires: Option<Requires>,
    /// Asks for the cluster alone even where nothing shows the need.
    #[serde(default)]
    pub alone: bool,
    /// Ends the steps as soon as a check has failed. A gate takes them all.
    #[serde(default)]
    pub fail_fast: bool,
    /// The upstream issue that it reproduces.
    pub repro: Option<Repro>,
    /// Controllers whose requests to the API server are recorded. The name `*` means all that were installed.
    #[serde(default)]
    pub trace: Vec<crate::fault::Workload>,
    /// Objects to watch. A `name` gives one object, null while it is absent; otherwise it is a list.
    #[serde(default)]
    pub observe: BTreeMap<String, Selection>,
    /// Values to sample.
    #[serde(default)]
    pub probes: BTreeMap<String, Probe>,
    /// Named expressions.
    #[serde(default)]
    pub define: BTreeMap<String, Cel>,
    /// What to do, in order.
    #[serde(default)]
    pub steps: Vec<Step>,
    /// What to do after judging has ended, whatever the verdict.
    #[serde(default)]
    pub finally: Vec<Step>,
    /// What must hold over the whole history.
    #[serde(default)]
    pub checks: Vec<Check>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) enum Version {
    #[serde(rename = "kwitness/v1")]
    One,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
pub(super) enum Kind {
    Scenario,
    Fragment,
}

/// A CEL expression.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "Scalar")]
pub(super) struct Cel(pub String);

#[derive(JsonSchema)]
#[schemars(extend("type" = ["string", "number", "boolean"]), transparent)]
struct Scalar(#[expect(dead_code, reason = "only its schema is used")] Value);

impl TryFrom<Value> for Cel {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(Self(text)),
            Value::Bool(_) | Value::Number(_) => Ok(Self(value.to_string())),
            _ => Err("an expression is text: put it in quotes"),
        }
    }
}

/// A fragment's path, alone or with values for its parameters.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "write a path, or {file: PATH, with: {NAME: VALUE}}")]
pub(super) enum Include {
    Path(String),
    With {
        file: String,
        #[serde(default)]
        with: BTreeMap<String, Value>,
    },
}

/// One thing to install.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) enum Install {
    /// A file, a folder, an object, or a list of those.
    Manifests(Value),
    /// A kustomize folder.
    Kustomize(String),
    /// Image archives or names.
    Images(Vec<String>),
    /// A Helm release.
    Chart(Chart),
    /// An S3 store with empty buckets.
    S3(S3Store),
}

/// One action, and how it is to go.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Step {
    /// For `from`, `to` and `heal`, and the name of the check that `expect` or `refused` is.
    pub name: Option<String>,
    /// Server-side applies a file, a folder, an object, or a list of those.
    pub apply: Option<Value>,
    /// Patches every selected object.
    pub patch: Option<Patch>,
    /// Deletes the selected objects, and does not wait.
    pub delete: Option<Delete>,
    /// A precondition. Running out of time is inconclusive.
    pub until: Option<Cel>,
    /// A promise: an expression, a partial object, or `{file: PATH}` of such objects. Running out of time fails.
    pub expect: Option<Value>,
    /// Keeps recording for so long.
    pub hold: Option<Span>,
    /// Keeps each expression's value, for later expressions and for `${name}`.
    pub remember: Option<BTreeMap<String, Cel>>,
    /// Reads a probe once, for its effect.
    pub call: Option<Probe>,
    /// Makes something go wrong.
    pub fault: Option<Fault>,
    /// Waits until the `api` fault of this name has taken hold.
    #[serde(rename = "await")]
    pub awaited: Option<String>,
    /// Undoes the fault step of this name.
    pub heal: Option<String>,
    /// Merges a fragment in, with its steps here.
    pub include: Option<Include>,
    /// The deadline of `until`, `expect` or `fault`; 60s unless given.
    pub within: Option<Span>,
    /// The API server must refuse the write with a message in which this pattern is found.
    pub refused: Option<Pattern>,
    /// Lets the selector of a `patch` or `delete` match nothing, or an `expect` go through an empty list.
    #[serde(default)]
    pub may_be_empty: bool,
    /// Sends the write as a dry run.
    #[serde(default)]
    pub dry_run: bool,
    /// Whether deadlines stand still during the fault. Unless given, they do if it hits something that was installed.
    pub disables: Option<bool>,
}

/// Objects and a patch for them.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Patch {
    pub api_version: String,
    pub kind: String,
    pub name: Option<String>,
    /// A label selector.
    pub selector: Option<String>,
    pub namespace: Option<String>,
    /// Such as `status` or `scale`.
    pub subresource: Option<String>,
    /// A JSON merge patch.
    pub merge: Option<serde_json::Map<String, Value>>,
    /// A JSON patch.
    pub json: Option<Vec<Value>>,
}

/// Objects to delete.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Delete {
    pub api_version: String,
    pub kind: String,
    pub name: Option<String>,
    /// A label selector.
    pub selector: Option<String>,
    pub namespace: Option<String>,
    pub grace_period_seconds: Option<u32>,
    /// `Background` unless given.
    pub propagation_policy: Option<String>,
}

/// A claim with `implies` or `equals`, or `always`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Check {
    pub name: String,
    /// One name and an observed list, such as `{scan: scans}`. Each object is judged by itself, under that name.
    #[serde(default)]
    pub each: BTreeMap<String, String>,
    /// Lets the check pass although a list that it goes through never held anything.
    #[serde(default)]
    pub may_be_empty: bool,
    /// What the product says.
    pub claim: Option<Cel>,
    /// A witness that must be true while the claim is.
    pub implies: Option<Cel>,
    /// A witness that the claim must catch up with.
    pub equals: Option<Cel>,
    /// An expression that must stay true.
    pub always: Option<Cel>,
    /// How long a contradiction must last to count. Required with `equals`.
    pub within: Option<Span>,
    /// Judging begins when the step of this name has ended.
    pub from: Option<String>,
    /// Judging ends when the step of this name has ended.
    pub to: Option<String>,
    /// Makes this a control: it fails nothing, and unless it holds these checks are inconclusive.
    #[serde(default)]
    pub control_for: Vec<String>,
}
