//! The gate file, and the runs that it stands for.

use super::inputs::Digests;
use crate::{
    Error, Judgement, Result, Scenario, Suite, Target, cluster,
    file::{Document, Origin},
    install::UpstreamOptions,
    run::{Prepared, Settings},
    text,
};
use serde::Deserialize;
use serde_json::Value;
use std::{collections::BTreeSet, path::Path};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct File {
    #[serde(rename = "apiVersion")]
    _version: crate::file::Version,
    #[serde(rename = "kind")]
    _kind: Kind,
    targets: Vec<Entry>,
    known: Option<Vec<Waiver>>,
    skips: Option<Vec<Waiver>>,
}

#[derive(Deserialize)]
enum Kind {
    Gate,
}

/// A version. YAML would read 1.30 as the number 1.3.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Version(pub String);

impl TryFrom<Value> for Version {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        value
            .as_str()
            .map(|text| Self(text.trim_start_matches('v').into()))
            .ok_or("write a version with three numbers, or put it in quotes")
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    product: Option<String>,
    target: Target,
    #[serde(default)]
    versions: Vec<Version>,
    #[serde(default)]
    kubernetes: Vec<Version>,
    #[serde(default)]
    scenarios: Vec<String>,
    #[serde(default)]
    charts: Vec<String>,
    #[serde(default)]
    values: Vec<String>,
    #[serde(default)]
    set: Vec<String>,
    #[serde(default)]
    images: Vec<String>,
    #[serde(default)]
    defects: Vec<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Date(pub jiff::civil::Date);

impl TryFrom<Value> for Date {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let date = value.as_str().filter(|text| text.len() == 10).and_then(|text| text.parse().ok());
        date.map(Self).ok_or(format!("{value} is not a date such as 2027-01-31"))
    }
}

/// A known failure, which has a check and an expiry date, or an accepted skip.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Waiver {
    pub scenario: String,
    pub check: Option<String>,
    pub reason: String,
    pub expires: Option<Date>,
    /// Narrow it to some of the runs of that scenario.
    #[serde(default)]
    versions: Vec<Version>,
    #[serde(default)]
    kubernetes: Vec<Version>,
}

/// One scenario against one version of a product on one version of Kubernetes.
pub(super) struct Cell {
    /// Such as `gatekeeper-3.10.0/kubernetes-1.24.3`.
    pub group: String,
    pub scenario: Scenario,
    settings: Settings,
    place: String,
}

pub(super) struct Gate {
    pub cells: Vec<Cell>,
    pub known: Vec<Waiver>,
    pub skips: Vec<Waiver>,
}

impl Waiver {
    pub(super) fn covers(&self, cell: &Cell) -> bool {
        let among =
            |listed: &[Version], own: Option<&str>| listed.is_empty() || listed.iter().any(|one| Some(&*one.0) == own);
        self.scenario == cell.scenario.name
            && among(&self.versions, Some(cell.settings.upstream.product_version.as_deref().unwrap_or("reference")))
            && among(&self.kubernetes, cell.settings.cluster.kubernetes.as_deref())
    }
}

impl Cell {
    /// Settles all about its run but the cluster, which a merge does not need.
    pub(super) async fn prepare(&self, suite: &Suite, digests: &mut Digests) -> Result<Prepared> {
        let prepared = async {
            let prepared = suite.prepare_all(vec![self.scenario.clone()], &self.settings).await?.remove(0);
            digests.inputs(&prepared).await.map(|inputs| prepared.for_gate(inputs))
        };
        prepared.await.map_err(|error| self.placed(error))
    }

    /// Puts the target's place in the gate file before a mistake.
    pub(super) fn placed(&self, error: Error) -> Error {
        if error.is_bad_input() { error.during(&self.place) } else { error }
    }

    /// Whether `result` is given as one of this cell's.
    pub(super) fn owns(&self, result: &Judgement) -> bool {
        result.group == self.group && result.scenario == self.scenario.name
    }
}

impl Gate {
    pub(super) fn read(path: &Path, suite: &Suite, cluster: &cluster::Options) -> Result<Self> {
        let origin = Origin::Disk(path.into());
        let document = Document::only(&origin.to_string(), &origin.text()?)?;
        let file: File = document.typed("")?;
        let mut gate =
            Self { cells: Vec::new(), known: file.known.unwrap_or_default(), skips: file.skips.unwrap_or_default() };
        let mut met = BTreeSet::new();
        for (index, entry) in file.targets.iter().enumerate() {
            let place = document.place(&format!("/targets/{index}"));
            let cells = entry.cells(suite, &origin, cluster, &place).map_err(|error| error.during(&place))?;
            if let Some(again) = cells.iter().find(|cell| !met.insert((cell.group.clone(), cell.scenario.name.clone())))
            {
                return Err(Error::input(format!(
                    "{place}: {} is listed twice for {}",
                    again.scenario.name, again.group
                )));
            }
            gate.cells.extend(cells);
        }
        if gate.cells.is_empty() {
            return Err(document.error("/targets", "the gate runs nothing"));
        }
        for (key, waivers) in [("known", &gate.known), ("skips", &gate.skips)] {
            for (index, waiver) in waivers.iter().enumerate() {
                gate.check(waiver, key == "known", |field, cause| {
                    document.error(&format!("/{key}/{index}{field}"), cause)
                })?;
            }
        }
        Ok(gate)
    }

    /// A waiver that could never apply is a mistake, and would hide that the real one is missing.
    fn check(&self, waiver: &Waiver, is_failure: bool, error: impl Fn(&str, String) -> Error) -> Result<()> {
        if waiver.reason.trim().is_empty()
            || is_failure != waiver.check.is_some()
            || is_failure && waiver.expires.is_none()
        {
            let needs = if is_failure {
                "a known failure needs `check`, `reason` and `expires`"
            } else {
                "a skip has a `reason` and no `check`"
            };
            return Err(error("", needs.into()));
        }
        let Some(cell) = self.cells.iter().find(|cell| waiver.covers(cell)) else {
            let names: BTreeSet<_> = self.cells.iter().map(|cell| cell.scenario.name()).collect();
            let hint = if names.contains(&*waiver.scenario) {
                "check its `versions` and `kubernetes`".into()
            } else {
                text::suggestion(&waiver.scenario, names)
            };
            return Err(error("/scenario", "this matches none of the gate's runs".into()).hint(hint));
        };
        let checks = cell.scenario.check_names();
        match waiver.check.as_ref().filter(|check| !checks.contains(check)) {
            Some(check) => Err(error("/check", format!("the scenario has no check called `{check}`"))
                .hint(text::suggestion(check, checks.iter().map(String::as_str)))),
            None => Ok(()),
        }
    }
}

/// `[NAME=]PATH_OR_REF` with a path taken from the gate file's folder.
fn located(origin: &Origin, given: &str) -> String {
    let (name, rest) = given.split_at(given.find('=').map_or(0, |at| at + 1));
    let is_path = rest.starts_with('.')
        || [".tar", ".tgz", ".gz", ".yaml", ".yml", ".json"].iter().any(|end| rest.ends_with(end))
        || origin.beside(rest).exists();
    if is_path && !rest.contains("://") { format!("{name}{}", origin.beside(rest)) } else { given.into() }
}

impl Entry {
    fn cells(&self, suite: &Suite, origin: &Origin, cluster: &cluster::Options, place: &str) -> Result<Vec<Cell>> {
        self.product.iter().try_for_each(|name| suite.find_product(name).map(drop))?;
        let mut scenarios = match (&self.product, &self.scenarios[..]) {
            (None, []) => return Err(Error::input("a target needs `product` or `scenarios`")),
            (Some(_), []) => suite.built_in()?,
            (_, listed) => suite.choose(&listed.iter().map(|one| located(origin, one)).collect::<Vec<_>>())?,
        };
        scenarios.retain(|one| one.product == self.product || !self.scenarios.is_empty());
        if let Some(other) = scenarios.iter().find(|one| one.product != self.product) {
            return Err(Error::input(format!(
                "{} needs a target with {}",
                other.name,
                other.product.as_ref().map_or("no `product`".into(), |name| format!("`product: {name}`"))
            )));
        }
        match (self.target, &self.product, self.versions.is_empty()) {
            (Target::Upstream, Some(_), true) => return Err(Error::input("an upstream target needs `versions`")),
            (Target::Reference, None, _) => {
                return Err(Error::input("only a built-in product has a reference; write `target: upstream`"));
            }
            _ => {}
        }
        let each = |listed: &[Version]| {
            if listed.is_empty() { vec![None] } else { listed.iter().map(|one| Some(one.0.clone())).collect() }
        };
        let mut cells = Vec::new();
        for version in each(&self.versions) {
            let all = |given: &[String]| {
                given
                    .iter()
                    .map(|one| located(origin, &one.replace("{version}", version.as_deref().unwrap_or("{version}"))))
                    .collect()
            };
            let (chart, values, image) = (all(&self.charts), all(&self.values), all(&self.images));
            let upstream =
                UpstreamOptions { product_version: version.clone(), chart, values, set: self.set.clone(), image };
            let subject = self.product.iter().chain(&version).chain(&self.defects).map(String::as_str);
            let subject: Vec<_> = subject.chain((self.target == Target::Reference).then_some("reference")).collect();
            for kubernetes in each(&self.kubernetes) {
                let cluster =
                    cluster::Options { kubernetes: kubernetes.or(cluster.kubernetes.clone()), ..cluster.clone() };
                let group =
                    format!("{}/kubernetes-{}", subject.join("-"), cluster.kubernetes.as_deref().unwrap_or("default"));
                let program = std::env::current_exe().unwrap_or_default();
                let settings = Settings {
                    target: Some(self.target),
                    defects: self.defects.clone(),
                    cluster,
                    upstream: upstream.clone(),
                    program,
                };
                settings.target()?;
                let cell = |scenario: &Scenario| Cell {
                    group: group.trim_start_matches('/').into(),
                    scenario: scenario.clone(),
                    settings: settings.clone(),
                    place: place.into(),
                };
                cells.extend(scenarios.iter().map(cell));
            }
        }
        Ok(cells)
    }
}
