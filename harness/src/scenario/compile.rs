//! Checks a scenario as a whole, with no cluster, and settles what is to be recorded and judged.

use super::{Action, Check, Form, Scenario, Selection, Variables};
use crate::{
    Error, Result,
    api::text_at,
    expr::{Expression, Flaw, Kind, Schemas, Scope},
    history::Plan,
    install::{Install, Setup},
    probe::Probe,
    text,
};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

const RESERVED: &str = "as break const continue else false for function if import in let loop namespace null package \
                        return true var void while workload";

/// Kinds that are known to stay within a namespace.
const NAMESPACED: &str = "ConfigMap CronJob DaemonSet Deployment EndpointSlice Endpoints Event HorizontalPodAutoscaler \
    Ingress Job Lease LimitRange NetworkPolicy PersistentVolumeClaim Pod PodDisruptionBudget PodTemplate ReplicaSet \
    ReplicationController ResourceQuota Role RoleBinding Secret Service ServiceAccount StatefulSet";

/// An expression of the scenario, as it was written and as it compiled.
struct Use {
    written: String,
    expression: Expression,
    is_condition: bool,
    /// The index of the witness that it must be able to equal.
    equals: Option<usize>,
}

pub(crate) struct Compiled {
    pub plan: Plan,
    /// Only what some expression reads, or the scenario itself declares.
    pub observe: BTreeMap<String, Selection>,
    pub probes: BTreeMap<String, Probe>,
    uses: Vec<Use>,
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && !RESERVED.split_whitespace().any(|word| word == name)
}

impl Scenario {
    /// Where a key with a plain value was written, or failing that, which step has it.
    pub(crate) fn place_of_key(&self, key: &str, step: usize) -> String {
        let found = self.places.values().flatten().find(|(known, _)| known == key);
        found.map_or_else(|| format!("{}: step {}", self.place("", &[]), step + 1), |(_, place)| place.clone())
    }

    /// Where `text` was written as the value of one of `keys`, or failing that anywhere.
    pub(crate) fn place(&self, text: &str, keys: &[&str]) -> String {
        let places = self.places.get(text).map_or(&[][..], Vec::as_slice);
        let found = places.iter().rfind(|(key, _)| keys.contains(&key.as_str())).or(places.last());
        let whole = || self.origin.as_ref().map_or(self.name.clone(), |origin| format!("{origin}:1:1"));
        found.map_or_else(whole, |(_, place)| place.clone())
    }

    fn mistake(&self, text: &str, key: &str, cause: impl std::fmt::Display) -> Error {
        Error::input(format!("{}: {cause}", self.place(text, &[key])))
    }

    fn flaw(&self, written: &str, flaw: Flaw) -> Error {
        flaw.at(&self.place(written, &["claim", "implies", "equals", "always", "until", "expect"]))
    }

    /// Whether it could disturb another scenario on the same cluster.
    pub(crate) fn needs_cluster_alone(&self) -> bool {
        let leaves = |kind: &str, namespace: Option<&str>| {
            !NAMESPACED.split_whitespace().any(|known| known == kind)
                || namespace.is_some_and(|name| name != "${namespace}")
        };
        let any_leaves = |objects: &[Value]| {
            objects.iter().any(|one| leaves(text_at(one, "/kind"), one["metadata"]["namespace"].as_str()))
        };
        let installs = self.install.iter().any(|item| match item {
            Install::Manifests(objects) => any_leaves(objects),
            _ => true,
        });
        let acts = self.steps.iter().chain(&self.finally).any(|step| match &step.action {
            Action::Apply(objects) => any_leaves(objects),
            Action::Patch(super::Patch { target, .. }) | Action::Delete(super::Delete { target, .. }) => {
                leaves(&target.kind, target.namespace.as_deref())
            }
            Action::Fault(fault) => fault.leaves_namespace(),
            _ => false,
        });
        self.alone || self.product.is_some() || installs || acts
    }

    /// Compiles it for one target. `variables` are those that are known before the first step.
    pub(crate) fn compile(&self, setup: &Setup, variables: &Variables) -> Result<Compiled> {
        self.check_naming()?;
        self.check_mentions(variables)?;
        let mut observe = variables.fill(&setup.observe)?;
        observe.extend(variables.fill(&self.observe)?);
        let mut scope = Scope { define: variables.fill(&setup.define)?, ..Scope::default() };
        scope.define.extend(variables.fill(&self.define)?);
        scope.names.extend(
            observe.iter().map(|(name, one)| (name.clone(), if one.is_single() { Kind::Object } else { Kind::List })),
        );
        scope.names.extend(self.probes.keys().map(|name| (name.clone(), Kind::Probe)));
        scope.names.extend(self.remembered().map(|name| (name.clone(), Kind::Remembered)));
        scope.names.retain(|name, _| !self.define.contains_key(name));

        self.checks.iter().try_for_each(|check| self.check_each(check, &scope))?;
        let uses = self.uses(&scope, variables)?;
        let is_used = |name: &String| {
            uses.iter().skip(self.define.len()).any(|one| one.expression.reads().contains(name))
                || self.checks.iter().any(|check| check.each.values().any(|list| list == name))
        };
        observe.retain(|name, _| {
            scope.names.get(name) != Some(&Kind::Probe) && (self.observe.contains_key(name) || is_used(name))
        });
        let mut probes = variables.fill(&self.probes)?;
        probes.retain(|name, _| is_used(name));
        let watched = observe.iter().map(|(name, selection)| (name.clone(), selection.to_string()));
        let sources = watched.chain(probes.iter().map(|(name, probe)| (name.clone(), probe.describe()))).collect();
        let promises =
            self.steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.promise()?))).collect();
        let plan = Plan { scope, sources, checks: variables.fill(&self.checks)?, promises, paced: true };
        let compiled = Compiled { plan, observe, probes, uses };
        self.check_fields(&compiled, &Schemas::default()).map(|()| compiled)
    }

    fn check_each(&self, check: &Check, scope: &Scope) -> Result<()> {
        let lists = || scope.names.iter().filter(|(_, kind)| **kind == Kind::List).map(|(name, _)| name.as_str());
        check.each.iter().try_for_each(|(name, list)| {
            let mistake = |cause: String| self.mistake(list, name, cause);
            if check.each.len() > 1 {
                Err(mistake("`each` takes one name and one list".into())
                    .hint("go through the other with all() or exists()"))
            } else if !lists().any(|known| known == list) {
                Err(mistake(format!("`each` needs a list from `observe`, and `{list}` is none"))
                    .hint(text::suggestion(list, lists())))
            } else if !is_name(name) || scope.names.contains_key(name) || scope.define.contains_key(name) {
                Err(mistake(format!("`{name}` is taken, or cannot be a name in expressions")).hint("choose another"))
            } else {
                Ok(())
            }
        })
    }

    fn remembered(&self) -> impl Iterator<Item = &String> {
        let actions = self.steps.iter().chain(&self.finally).map(|step| &step.action);
        actions
            .filter_map(|action| if let Action::Remember(names) = action { Some(names.keys()) } else { None })
            .flatten()
    }

    /// Every expression, the definitions first, so that a mistake is reported where it was made.
    fn uses(&self, scope: &Scope, variables: &Variables) -> Result<Vec<Use>> {
        let compiled = |written: &str, is_condition, scope: &Scope| -> Result<Use> {
            let text: String = variables.fill(&written.to_owned())?;
            let expression = Expression::compile(&text, scope).map_err(|flaw| self.flaw(written, flaw))?;
            Ok(Use { written: written.into(), expression, is_condition, equals: None })
        };
        // A definition may read the object of any check's `each`.
        let widest = Scope { each: self.checks.iter().flat_map(|check| check.each.clone()).collect(), ..scope.clone() };
        let mut uses = self.define.values().map(|text| compiled(text, false, &widest)).collect::<Result<Vec<_>>>()?;
        for check in &self.checks {
            let ((claim, witness), is_equals) = (check.form.texts(), matches!(check.form, Form::Equals { .. }));
            let (equals, scope) = (is_equals.then_some(uses.len()), &check.scope(scope));
            uses.push(compiled(witness, !is_equals, scope)?);
            uses.extend(
                claim.map(|claim| compiled(claim, !is_equals, scope)).transpose()?.map(|claim| Use { equals, ..claim }),
            );
        }
        let mut kept = BTreeSet::new();
        for step in self.steps.iter().chain(&self.finally) {
            let (texts, is_condition) = match &step.action {
                Action::Until(text) | Action::Expect(text) => (vec![text], true),
                Action::Remember(names) => (names.values().collect(), false),
                _ => continue,
            };
            for text in texts {
                let one = compiled(text, is_condition, scope)?;
                if let Some(early) = one
                    .expression
                    .reads()
                    .iter()
                    .find(|name| scope.names[*name] == Kind::Remembered && !kept.contains(name))
                {
                    return Err(self.mistake(text, "", format!("`{early}` is not remembered until a later step")));
                }
                uses.push(one);
            }
            if let Action::Remember(names) = &step.action {
                kept.extend(names.keys());
            }
        }
        Ok(uses)
    }

    /// Checks the types of all expressions, and their fields wherever `schemas` has the kind.
    pub(crate) fn check_fields(&self, compiled: &Compiled, schemas: &Schemas) -> Result<()> {
        let scope = &compiled.plan.scope;
        compiled.uses.iter().try_for_each(|Use { written, expression, is_condition, equals }| {
            match equals {
                Some(witness) => expression.check_comparable(&compiled.uses[*witness].expression, scope, schemas),
                None if *is_condition => expression.check_condition(scope, schemas),
                None => expression.check_fields(scope, schemas),
            }
            .map_err(|flaw| self.flaw(written, flaw))
        })
    }

    fn check_mentions(&self, variables: &Variables) -> Result<()> {
        let mut known = variables.clone();
        known.0.extend(self.remembered().map(|name| (name.clone(), Value::Null)));
        let all = serde_json::json!([
            self.install,
            self.observe,
            self.probes,
            self.define,
            self.steps,
            self.finally,
            self.checks
        ]);
        let Some((wrong, near)) =
            known.slip_in(&all.to_string()).map(|(wrong, near)| (format!("${{{wrong}}}"), near.to_owned()))
        else {
            return Ok(());
        };
        let holder = self.places.keys().find(|text| text.contains(&wrong)).map_or("", String::as_str);
        Err(self
            .mistake(holder, "", format!("`{wrong}` stands for nothing"))
            .hint(format!("did you mean `${{{near}}}`?")))
    }

    fn check_naming(&self) -> Result<()> {
        let mut names = BTreeSet::new();
        let remembered: BTreeSet<_> = self.remembered().collect();
        for name in self.observe.keys().chain(self.probes.keys()).chain(self.define.keys()).chain(remembered) {
            if !is_name(name) {
                let error = self.mistake(&format!("{name}:"), "", format!("`{name}` cannot be a name in expressions"));
                return Err(error.hint("use letters, digits and `_`, and none of CEL's reserved words"));
            }
            if !names.insert(name) {
                return Err(self.mistake(&format!("{name}:"), "", format!("`{name}` is given two meanings")));
            }
        }

        let waits =
            |step: &&super::Step| matches!(step.action, Action::Until(_) | Action::Expect(_) | Action::Remember(_));
        if let Some(step) = self.finally.iter().find(waits) {
            let text = if let Action::Until(text) | Action::Expect(text) = &step.action { text } else { "" };
            return Err(self.mistake(
                text,
                "",
                "nothing is observed any more in `finally`, so it takes no expressions",
            ));
        }

        let (mut steps, mut faults) = (Vec::new(), Vec::new());
        for step in self.steps.iter().chain(&self.finally) {
            if let Some((_, why)) = step.misplaced_key() {
                return Err(self.mistake("", "", why));
            }
            match (&step.action, step.name.as_deref()) {
                (_, Some(name)) if steps.contains(&name) => {
                    return Err(self.mistake(name, "name", format!("two steps are called `{name}`")));
                }
                (Action::Heal(name) | Action::Await(name), _) if !faults.contains(&name.as_str()) => {
                    let error = self.mistake(
                        name,
                        "heal",
                        format!("no fault that lasts and is called `{name}` is in force here"),
                    );
                    return Err(error.hint(text::suggestion(name, faults)));
                }
                (Action::Heal(name), _) => faults.retain(|fault| fault != name),
                (Action::Fault(fault), Some(name)) if !fault.is_momentary() => faults.push(name),
                _ => {}
            }
            steps.extend(step.name.as_deref());
        }

        let named_promises =
            self.steps.iter().filter(|step| step.promise().is_some()).filter_map(|step| step.name.as_deref());
        let checks: Vec<_> = self.checks.iter().map(|check| check.name.as_str()).chain(named_promises).collect();
        if let Some((_, name)) = checks.iter().enumerate().find(|(index, name)| checks[..*index].contains(name)) {
            return Err(self.mistake(name, "name", format!("two checks are called `{name}`")));
        }
        if self.checks.iter().all(|check| !check.control_for.is_empty())
            && self.steps.iter().all(|step| step.promise().is_none())
        {
            return Err(self
                .mistake("", "", "the scenario checks nothing")
                .hint("add `checks`, or a step with `expect` or `refused`"));
        }
        let must_be = |name: &String, key: &str, what: &str, known: &[&str]| match known.contains(&name.as_str()) {
            true => Ok(()),
            false => Err(self
                .mistake(name, key, format!("no {what} is called `{name}`"))
                .hint(text::suggestion(name, known.iter().copied()))),
        };
        for check in &self.checks {
            check.from.iter().try_for_each(|name| must_be(name, "from", "step", &steps))?;
            check.to.iter().try_for_each(|name| must_be(name, "to", "step", &steps))?;
            check.control_for.iter().try_for_each(|name| must_be(name, "0", "check", &checks))?;
            let position = |name: &Option<String>| steps.iter().position(|step| Some(*step) == name.as_deref());
            if let (Some(to), true) = (&check.to, position(&check.from) >= position(&check.to)) {
                return Err(self.mistake(to, "to", "`to` must name a later step than `from`"));
            }
        }
        self.repro.iter().try_for_each(|repro| must_be(&repro.check, "check", "check", &checks))
    }
}
