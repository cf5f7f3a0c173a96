//! Turns a scenario file, and all that it includes and names, into a [`Scenario`].

use super::{
    Document, Origin,
    foreign::Usage,
    form::{self, Cel, File, Include, Kind},
    gather,
    loader::{Loader, Parameters},
    yaml::{PathBudget, escape},
};
use crate::{
    Result, Scenario,
    fault::Fault,
    install::{Install, is_archive},
    scenario::{Action, Check, Delete, Form, Patch, Selection, Step},
    text,
};
use serde_json::Value;

/// The fragment that every scenario in its folder includes.
const SHARED: &str = "kwitness.yaml";
const MAX_DEPTH: usize = 16;
const MAX_FILES: usize = 1000;

/// Reads a scenario file. `parameters` override its defaults.
pub(crate) fn read(origin: &Origin, parameters: &Parameters) -> Result<Scenario> {
    let name = origin.path().file_stem().unwrap_or_default().to_string_lossy().into();
    let mut whole = Whole {
        scenario: Scenario { name, origin: Some(origin.clone()), ..Scenario::default() },
        loader: Loader::new(),
        files: 0,
    };
    let (shared, mut steps) = (origin.beside(SHARED), Vec::new());
    if shared.exists() && shared.path() != origin.path() {
        steps = whole.merge(&shared, Parameters::new(), Kind::Fragment)?;
    }
    steps.extend(whole.merge(origin, parameters.clone(), Kind::Scenario)?);
    let remembered = steps.iter().filter_map(|step| match &step.action {
        Action::Remember(names) => Some(names.keys().cloned()),
        _ => None,
    });
    whole.loader.finish(remembered.flatten())?;
    Ok(Scenario { steps, ..whole.scenario })
}

struct Whole {
    scenario: Scenario,
    loader: Loader,
    files: usize,
}

/// One file while it is being merged.
struct Part<'a> {
    whole: &'a mut Whole,
    origin: &'a Origin,
    document: Document,
}

impl Whole {
    /// Merges all of a file but its steps, which it gives.
    fn merge(&mut self, origin: &Origin, given: Parameters, kind: Kind) -> Result<Vec<Step>> {
        let mut document = self.loader.enter(origin, given)?;
        // A key with nothing after it, as when all its entries are commented out.
        document.value.as_object_mut().into_iter().for_each(|keys| keys.retain(|_, value| !value.is_null()));
        let file: File = document.typed("")?;
        if file.kind != kind {
            let cause = if kind == Kind::Scenario {
                "a Fragment cannot be run by itself"
            } else {
                "only a Fragment can be included"
            };
            return Err(document.error("/kind", cause));
        }
        self.files += 1;
        let steps = Part { whole: self, origin, document }.merge(file);
        self.loader.leave();
        steps
    }
}

impl Part<'_> {
    fn merge(&mut self, file: File) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (index, include) in file.include.into_iter().enumerate() {
            steps.extend(self.include(include, &format!("/include/{index}"))?);
        }
        self.note_places()?;
        for (index, item) in file.install.into_iter().enumerate() {
            let item = self.install(item, &format!("/install/{index}"))?;
            self.whole.scenario.install.push(item);
        }
        for (name, probe) in &file.probes {
            probe.flaw().map_or(Ok(()), |flaw| Err(self.document.error(&format!("/probes/{}", escape(name)), flaw)))?;
        }
        let checks =
            file.checks.into_iter().enumerate().map(|(index, check)| self.check(check, &format!("/checks/{index}")));
        let checks = checks.collect::<Result<Vec<_>>>()?;
        let scenario = &mut self.whole.scenario;
        if file.kind == Kind::Scenario {
            scenario.name = file.name.unwrap_or(scenario.name.clone());
            scenario.summary = file.summary.unwrap_or_default();
        }
        scenario.product = file.product.or(scenario.product.take());
        scenario.repro = file.repro.or(scenario.repro.take());
        scenario.cluster = file.cluster.unwrap_or(scenario.cluster.clone());
        scenario.requires = file.requires.unwrap_or(scenario.requires.clone());
        scenario.alone |= file.alone;
        scenario.fail_fast |= file.fail_fast;
        scenario.trace.extend(file.trace);
        scenario.observe.extend(file.observe);
        scenario.probes.extend(file.probes);
        scenario.define.extend(file.define.into_iter().map(|(name, Cel(text))| (name, text)));
        scenario.checks.extend(checks);
        steps.extend(self.steps(file.steps, "steps")?);
        let finally = self.steps(file.finally, "finally")?;
        self.whole.scenario.finally.splice(0..0, finally);
        Ok(steps)
    }

    /// Notes where each text and each name stands, for errors that are found once the whole is known.
    fn note_places(&mut self) -> Result<()> {
        fn walk(value: &Value, pointer: String, note: &mut impl FnMut(&str, String) -> Result<()>) -> Result<()> {
            match value {
                Value::Array(items) if !items.is_empty() => items
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, item)| walk(item, format!("{pointer}/{index}"), note)),
                Value::Object(fields) if !fields.is_empty() => fields.iter().try_for_each(|(key, field)| {
                    if ["/observe", "/probes", "/define", "/remember"].iter().any(|table| pointer.ends_with(table)) {
                        note(&format!("{key}:"), format!("{pointer}/{}#", escape(key)))?;
                    }
                    walk(field, format!("{pointer}/{}", escape(key)), note)
                }),
                Value::String(text) => note(text, pointer),
                other => note(&other.to_string(), pointer),
            }
        }
        let (places, mut budget) = (&mut self.whole.scenario.places, PathBudget::default());
        walk(&self.document.value, String::new(), &mut |text, pointer| {
            budget.spend(&pointer, || self.document.place(&pointer))?;
            let key = text::clipped(pointer.rsplit('/').next().unwrap_or_default(), 80);
            places.entry(text.into()).or_default().push((key, self.document.place(&pointer)));
            Ok(())
        })
    }

    /// What `path` means in this file. It must exist.
    fn beside(&self, path: &str, pointer: &str) -> Result<Origin> {
        let found = self.origin.beside(path);
        if found.exists() {
            return Ok(found);
        }
        let (name, neighbours) = (found.path().file_name().unwrap_or_default().to_string_lossy(), found.neighbours());
        let hint = text::suggestion(&name, neighbours.iter().map(String::as_str));
        Err(self.document.error(pointer, format!("{found} does not exist")).hint(hint))
    }

    fn on_disk(&self, path: &str, pointer: &str) -> Result<String> {
        match self.beside(path, pointer)? {
            Origin::Disk(path) => Ok(std::path::absolute(&path).unwrap_or(path).display().to_string()),
            Origin::Embedded(..) => {
                Err(self.document.error(pointer, "this must be on disk, and the scenario is embedded"))
            }
        }
    }

    fn include(&mut self, include: Include, pointer: &str) -> Result<Vec<Step>> {
        let (path, parameters) = match include {
            Include::Path(path) => (path, Parameters::new()),
            Include::With { file, with } => (file, with),
        };
        if self.whole.loader.depth() >= MAX_DEPTH || self.whole.files >= MAX_FILES {
            let error = self
                .document
                .error(pointer, format!("includes go past the limit of {MAX_DEPTH} levels or {MAX_FILES} files"));
            return Err(error.hint("see whether a file includes itself"));
        }
        let origin = self.beside(&path, pointer)?;
        self.whole.merge(&origin, parameters, Kind::Fragment)
    }

    /// A file, a folder, an object, or a list of those.
    fn objects(&mut self, value: &Value, pointer: &str, usage: Usage) -> Result<Vec<Value>> {
        let mut objects = Vec::new();
        match value {
            Value::String(path) => {
                let found = self.beside(path, pointer)?;
                let files = if found.is_folder() {
                    found.entries()?.into_iter().filter(Origin::is_yaml).collect()
                } else {
                    vec![found]
                };
                for file in files {
                    objects.extend(self.whole.loader.manifests(&file, usage)?);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    objects.extend(self.objects(item, &format!("{pointer}/{index}"), usage)?);
                }
            }
            object => gather(&self.document, pointer, object, &mut objects)?,
        }
        if objects.is_empty() { Err(self.document.error(pointer, "there is no object here")) } else { Ok(objects) }
    }

    fn whole_objects(&mut self, value: &Value, pointer: &str) -> Result<Vec<Value>> {
        let objects = self.objects(value, pointer, Usage::Sent)?;
        let is_named = |object: &&Value| ["name", "generateName"].iter().any(|key| object["metadata"][key].is_string());
        match objects.iter().find(|object| !is_named(object)) {
            Some(object) => Err(self.document.error(
                pointer,
                format!("a {} here has no `metadata.name` that is text", crate::api::text_at(object, "/kind")),
            )),
            None => Ok(objects),
        }
    }

    fn chart_path(&self, chart: &str, pointer: &str) -> Result<String> {
        let is_path = !chart.contains("://")
            && (chart.starts_with(['.', '/']) || chart.ends_with(".tgz") || !chart.contains('/'));
        if is_path || self.origin.beside(chart).exists() { self.on_disk(chart, pointer) } else { Ok(chart.into()) }
    }

    fn install(&mut self, item: form::Install, pointer: &str) -> Result<Install> {
        Ok(match item {
            form::Install::Manifests(value) => {
                Install::Manifests(self.whole_objects(&value, &format!("{pointer}/manifests"))?)
            }
            form::Install::Kustomize(path) => {
                Install::Kustomize(self.on_disk(&path, &format!("{pointer}/kustomize"))?.into())
            }
            form::Install::Images(images) => {
                let resolve =
                    |(index, image): (usize, String)| match is_archive(&image) || self.origin.beside(&image).exists() {
                        true => self.on_disk(&image, &format!("{pointer}/images/{index}")),
                        false => Ok(image),
                    };
                Install::Images(images.into_iter().enumerate().map(resolve).collect::<Result<_>>()?)
            }
            form::Install::S3(store) => Install::S3(store),
            form::Install::Chart(mut chart) => {
                if chart.repo.is_none() {
                    chart.chart = self.chart_path(&chart.chart, &format!("{pointer}/chart/chart"))?;
                }
                for (index, file) in chart.values_files.iter_mut().enumerate() {
                    *file =
                        self.on_disk(&file.to_string_lossy(), &format!("{pointer}/chart/valuesFiles/{index}"))?.into();
                }
                Install::Chart(chart)
            }
        })
    }

    fn check(&self, check: form::Check, pointer: &str) -> Result<Check> {
        let form::Check { name, each, may_be_empty, claim, implies, equals, always, within, from, to, control_for } =
            check;
        let form = match (claim, implies, equals, always) {
            (Some(Cel(claim)), Some(Cel(implies)), None, None) => Form::Implies { claim, implies },
            (Some(Cel(claim)), None, Some(Cel(equals)), None) if within.is_some() => Form::Equals { claim, equals },
            (Some(_), None, Some(_), None) => {
                return Err(self
                    .document
                    .error(pointer, "`equals` needs `within`")
                    .hint("say how long the claim may lag, such as `within: 10s`"));
            }
            (None, None, None, Some(Cel(always))) => Form::Always { always },
            _ => {
                return Err(self
                    .document
                    .error(pointer, "a check has `claim` with `implies` or `equals`, or else `always`"));
            }
        };
        Ok(Check { name, form, each, may_be_empty, within, from, to, control_for })
    }

    fn steps(&mut self, written: Vec<form::Step>, key: &str) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (index, mut step) in written.into_iter().enumerate() {
            let pointer = format!("/{key}/{index}");
            let keys = self.document.value.pointer(&pointer).and_then(Value::as_object).map_or(0, serde_json::Map::len);
            match step.include.take() {
                Some(include) if keys == 1 => steps.extend(self.include(include, &format!("{pointer}/include"))?),
                Some(_) => return Err(self.document.error(&pointer, "`include` stands alone in its step")),
                None => steps.push(self.step(step, &pointer)?),
            }
        }
        Ok(steps)
    }

    fn step(&mut self, step: form::Step, pointer: &str) -> Result<Step> {
        let at = |key: &str| format!("{pointer}/{key}");
        let actions = [
            step.apply.map(|value| self.whole_objects(&value, &at("apply")).map(Action::Apply)),
            step.patch.map(|patch| self.patch(patch, &at("patch"))),
            step.delete.map(|delete| self.delete(delete, &at("delete"))),
            step.until.map(|Cel(text)| Ok(Action::Until(text))),
            step.expect.map(|value| self.expect(value, &at("expect"))),
            step.hold.map(|span| Ok(Action::Hold(span))),
            step.remember
                .map(|names| Ok(Action::Remember(names.into_iter().map(|(name, Cel(text))| (name, text)).collect()))),
            step.call.map(|probe| {
                probe.flaw().map_or(Ok(Action::Call(probe.into())), |flaw| Err(self.document.error(&at("call"), flaw)))
            }),
            step.fault.map(|fault| self.fault(fault, &at("fault"))),
            step.awaited.map(|name| Ok(Action::Await(name))),
            step.heal.map(|name| Ok(Action::Heal(name))),
        ];
        let Ok([action]) = <[_; 1]>::try_from(actions.into_iter().flatten().collect::<Result<Vec<_>>>()?) else {
            let error = self.document.error(pointer, "a step has exactly one action");
            return Err(error.hint(
                "they are: apply, patch, delete, until, expect, hold, remember, call, fault, await, heal, include",
            ));
        };
        let form::Step { name, within, refused, may_be_empty, dry_run, disables, .. } = step;
        let step =
            Step { name, action, within, refused: refused.map(|pattern| pattern.0), may_be_empty, dry_run, disables };
        match step.misplaced_key() {
            Some((key, cause)) => Err(self.document.error(&format!("{}#", at(key)), cause)),
            None => Ok(step),
        }
    }

    fn targets(&self, selection: Selection, pointer: &str) -> Result<Selection> {
        match selection.name.is_some() || selection.selector.is_some() {
            true => Ok(selection),
            false => {
                Err(self.document.error(pointer, "this needs `name` or `selector`").hint("`selector: ''` means all"))
            }
        }
    }

    fn patch(&self, patch: form::Patch, pointer: &str) -> Result<Action> {
        let form::Patch { api_version, kind, name, selector, namespace, subresource, merge, json } = patch;
        let target = self.targets(Selection { api_version, kind, name, selector, namespace, fields: None }, pointer)?;
        match (merge, json) {
            (Some(merge), None) => Ok(Action::Patch(Patch { target, subresource, patch: merge.into() })),
            (None, Some(json)) => Ok(Action::Patch(Patch { target, subresource, patch: json.into() })),
            _ => Err(self.document.error(pointer, "a patch has `merge` or `json`")),
        }
    }

    fn delete(&self, delete: form::Delete, pointer: &str) -> Result<Action> {
        let form::Delete { api_version, kind, name, selector, namespace, grace_period_seconds, propagation_policy } =
            delete;
        let target = self.targets(Selection { api_version, kind, name, selector, namespace, fields: None }, pointer)?;
        Ok(Action::Delete(Delete { target, grace_period_seconds, propagation_policy }))
    }

    fn expect(&mut self, value: Value, pointer: &str) -> Result<Action> {
        match (Cel::try_from(value.clone()), value.get("file")) {
            (Ok(Cel(text)), _) => Ok(Action::Expect(text)),
            (_, Some(file)) if value.get("kind").is_none() => {
                self.objects(file, &format!("{pointer}/file"), Usage::Expected).map(Action::ExpectObjects)
            }
            _ => self.objects(&value, pointer, Usage::Expected).map(Action::ExpectObjects),
        }
    }

    fn fault(&self, mut fault: Fault, pointer: &str) -> Result<Action> {
        if let Fault::Upgrade(upgrade) = &mut fault
            && let Some(chart) = &mut upgrade.chart
        {
            *chart = self.chart_path(chart, &format!("{pointer}/upgrade/chart"))?;
        }
        if let Fault::Api(api) = &fault {
            api.flaw().map_or(Ok(()), |flaw| Err(self.document.error(&format!("{pointer}/api/do"), flaw)))?;
        }
        Ok(Action::Fault(fault.into()))
    }
}
