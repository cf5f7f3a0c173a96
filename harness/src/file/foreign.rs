//! Refuses the syntax of Chainsaw and KUTTL, which would otherwise be taken as plain keys and values.
//!
//! Taken as plain, `(extra): null` matches every object, since none has such a key. Text that only looks like that syntax
//! is written between backslashes, as in Chainsaw: `\($text)\`.

use super::{Document, Origin, jmespath, yaml::escape};
use crate::{Error, Result, api::text_at, text};
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static ITERATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^~\w*\."));
static BINDING: LazyLock<Regex> = LazyLock::new(|| pattern(r"->\s*\w+$"));
/// What a Kyverno anchor holds: a field's name, a label's key or a wildcard.
static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[\w./*?:-]+$"));
static KUTTL_NAMESPACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\$NAMESPACE\b|\$\{NAMESPACE\}|\{\{[^}]*\.(Namespace|Vars)\b"));

/// Fields that hold CEL, JMESPath or PromQL for the cluster to evaluate.
const CODE_FIELDS: [&str; 6] = ["expression", "messageExpression", "rule", "jmesPath", "expr", "query"];

/// What a scenario does with an object.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    /// It is sent to the cluster, or names objects there.
    Sent,
    /// It is a partial object of an `expect`.
    Expected,
}

/// The part of a document that a value is in.
#[derive(Clone, Copy, PartialEq)]
enum Zone {
    /// Not in an object yet.
    Outside,
    Object,
    /// An object of one of Kyverno's API groups.
    Kyverno,
    /// Its `rules`, where keys such as `(name)` are anchors.
    KyvernoRules,
}

/// A key or value that is refused.
struct Refusal {
    /// From the value that was visited. A key's ends with `#`.
    pointer: String,
    cause: String,
    hint: String,
}

impl Refusal {
    fn below(mut self, key: &str) -> Self {
        self.pointer = format!("/{}{}", escape(key), self.pointer);
        self
    }

    fn in_document(self, document: &Document, base: &str) -> Error {
        document.error(&format!("{base}{}", self.pointer), self.cause).hint(self.hint)
    }
}

/// Refuses foreign syntax in a document of manifests, and removes the escapes.
pub(super) fn read_manifest(document: &mut Document, usage: Usage) -> Result<()> {
    let visited = Visitor { usage, is_writing: false }.visit(&mut document.value, "", Zone::Outside);
    visited.map_err(|refusal| refusal.in_document(document, ""))
}

/// The same for all that a scenario file holds inline.
pub(super) fn read_scenario(document: &mut Document) -> Result<()> {
    check_kind(&document.value).map_err(|refusal| refusal.in_document(document, ""))?;
    for (pointer, usage) in inline_parts(&document.value) {
        let Some(part) = document.value.pointer_mut(&pointer) else { continue };
        let visited = Visitor { usage, is_writing: false }.visit(part, "", Zone::Outside);
        visited.map_err(|refusal| refusal.in_document(document, &pointer))?;
    }
    Ok(())
}

/// Adds the escapes that [`read_scenario`] removes.
pub(super) fn escape_scenario(file: &mut Value) {
    for (pointer, usage) in inline_parts(file) {
        if let Some(part) = file.pointer_mut(&pointer) {
            // Only reading refuses anything.
            let _ = Visitor { usage, is_writing: true }.visit(part, "", Zone::Outside);
        }
    }
}

/// Refuses a file that KUTTL would expand as a Go template, which need not be YAML until then.
pub(super) fn check_template(file: &Origin, text: &str) -> Result<()> {
    let is_template = file.path().to_string_lossy().ends_with(".gotmpl.yaml");
    let Some(start) = text.find("{{").filter(|_| is_template) else { return Ok(()) };
    let line = text[..start].split('\n').count();
    let column = text[..start].rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    Err(Error::input(format!("{file}:{line}:{column}: this is a KUTTL template, and kwitness does not expand those"))
        .hint(
            "write `${namespace}` for `{{ .Namespace }}` and `parameters` for `.Vars`; \
             if the braces are plain text, take `.gotmpl` out of the file's name",
        ))
}

/// The parts of a scenario file that hold objects or name them. The others hold CEL, patterns and prose.
fn inline_parts(file: &Value) -> Vec<(String, Usage)> {
    let mut parts = Vec::from(["/install", "/observe", "/probes"].map(|pointer| (pointer.to_owned(), Usage::Sent)));
    for list in ["steps", "finally"] {
        for (index, step) in file[list].as_array().into_iter().flatten().enumerate() {
            let sent = ["apply", "patch", "delete", "call", "fault"].into_iter().filter(|key| step.get(key).is_some());
            parts.extend(sent.map(|key| (format!("/{list}/{index}/{key}"), Usage::Sent)));
            if step["expect"].is_object() || step["expect"].is_array() {
                parts.push((format!("/{list}/{index}/expect"), Usage::Expected));
            }
        }
    }
    parts
}

fn group(object: &Value) -> &str {
    text_at(object, "/apiVersion").split('/').next().unwrap_or_default()
}

/// Refuses the kinds that only the two tools read.
fn check_kind(object: &Value) -> Result<(), Refusal> {
    let kind = text_at(object, "/kind");
    let tool = match (group(object), kind) {
        ("chainsaw.kyverno.io", _) => "Chainsaw",
        ("kuttl.dev", _) | ("kudo.dev", "TestAssert" | "TestStep" | "TestSuite") => "KUTTL",
        _ => return Ok(()),
    };
    let hint = match kind {
        "TestAssert" => "remove it: its `timeout` is the step's `within`, and its other assertions are `expect: CEL`",
        _ => "write it as a scenario, with `apiVersion: kwitness/v1`: its files go in `apply` and `expect` steps",
    };
    let cause = format!("{tool}'s {} is neither a scenario nor an object of a cluster", text::clipped(kind, 80));
    Err(Refusal { pointer: "/apiVersion".into(), cause, hint: hint.into() })
}

/// Refuses KUTTL's variables in the name of an object or its namespace. Elsewhere they may be a script's own.
fn check_identity(object: &Value) -> Result<(), Refusal> {
    for pointer in ["/metadata/name", "/metadata/namespace", "/name", "/namespace"] {
        let name = text_at(object, pointer);
        if KUTTL_NAMESPACE.is_match(name) {
            return Err(Refusal {
                pointer: pointer.into(),
                cause: format!("`{}` holds a KUTTL variable, which kwitness does not expand", text::clipped(name, 80)),
                hint: "write `${namespace}` for the run's namespace, and `parameters` for other values".into(),
            });
        }
    }
    Ok(())
}

/// What is between the brackets of `(...)`. Chainsaw evaluates nothing that spans lines.
fn bracketed(text: &str) -> Option<&str> {
    text.strip_prefix('(')?.strip_suffix(')').filter(|inner| !inner.is_empty() && !inner.contains('\n'))
}

/// Whether `text` is between backslashes that keep it from looking like Chainsaw's syntax. Others are part of the text.
fn is_escaped(text: &str) -> bool {
    let inner = text.trim_matches('\\');
    let looks_foreign = || bracketed(inner).is_some() || ITERATION.is_match(inner) || BINDING.is_match(inner);
    text.starts_with('\\') && text.ends_with('\\') && looks_foreign()
}

/// Goes through every key and value of an object.
struct Visitor {
    usage: Usage,
    /// Whether it adds escapes, rather than removing them and refusing what lacks one.
    is_writing: bool,
}

impl Visitor {
    /// `field` is the key that `value` is under.
    fn visit(&self, value: &mut Value, field: &str, zone: Zone) -> Result<(), Refusal> {
        let zone = self.zone_of(value, field, zone)?;
        match value {
            // Kyverno evaluates these itself, and they have Chainsaw's syntax.
            _ if zone == Zone::KyvernoRules && field == "assert" => {}
            Value::String(text) => {
                if let Some(changed) = self.rewrite(text, foreign_value(text, field))? {
                    *text = changed;
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.visit(item, field, zone).map_err(|refusal| refusal.below(&index.to_string()))?;
                }
            }
            Value::Object(fields) => {
                let mut renamed = Vec::new();
                for (key, inner) in fields.iter_mut() {
                    let changed = self.rewrite(key, self.foreign_key(key, zone));
                    let changed = changed.map_err(|refusal| Refusal { pointer: "#".into(), ..refusal }.below(key))?;
                    renamed.extend(changed.map(|new| (key.clone(), new)));
                    self.visit(inner, key, zone).map_err(|refusal| refusal.below(key))?;
                }
                let moved = renamed.into_iter().filter_map(|(old, new)| Some((new, fields.remove(&old)?)));
                let moved: Vec<_> = moved.collect();
                fields.extend(moved);
            }
            _ => {}
        }
        Ok(())
    }

    /// The zone that `value` opens or stays in. An object is checked as a whole where it begins.
    fn zone_of(&self, value: &Value, field: &str, around: Zone) -> Result<Zone, Refusal> {
        let is_list = text_at(value, "/kind").ends_with("List") && value.get("items").is_some();
        let is_object = value["apiVersion"].is_string() && !is_list;
        if is_object && around == Zone::Outside && !self.is_writing {
            check_kind(value)?;
            check_identity(value)?;
        }
        Ok(match around {
            Zone::Outside | Zone::Object if is_object && group(value).ends_with("kyverno.io") => Zone::Kyverno,
            Zone::Outside if is_object => Zone::Object,
            Zone::Kyverno if field == "rules" => Zone::KyvernoRules,
            same => same,
        })
    }

    /// What `key` is to Chainsaw, unless it is plain.
    fn foreign_key(&self, key: &str, zone: Zone) -> Option<&'static str> {
        // Chainsaw itself evaluates keys only in assertions, so elsewhere a doubtful one is text.
        let is_strict = self.usage == Usage::Expected && zone != Zone::KyvernoRules;
        if ITERATION.is_match(key) {
            return Some("an iteration");
        }
        if BINDING.is_match(key) && (is_strict || key.starts_with('(')) {
            return Some("a binding");
        }
        let inner = bracketed(key)?;
        let is_anchor = FIELD.is_match(inner) || inner.contains("{{");
        let is_foreign = if is_anchor { is_strict } else { jmespath::could_be_expression(inner) };
        is_foreign.then_some("an expression")
    }

    /// What takes the place of a key or value, if anything does. `foreign` is what it is to Chainsaw.
    fn rewrite(&self, written: &str, foreign: Option<&str>) -> Result<Option<String>, Refusal> {
        if self.is_writing {
            return Ok((foreign.is_some() || is_escaped(written)).then(|| format!("\\{written}\\")));
        }
        if is_escaped(written) {
            return Ok(Some(written[1..written.len() - 1].into()));
        }
        let Some(what) = foreign else { return Ok(None) };
        let shown = text::clipped(written, 120);
        let instead = match self.usage {
            Usage::Sent => "write `${namespace}`, or a `${name}` from `parameters` or `remember`",
            Usage::Expected => {
                "`observe` the object and `expect` an expression in CEL, or write `${name}` for a binding"
            }
        };
        Err(Refusal {
            pointer: String::new(),
            cause: format!("`{shown}` is {what} of Chainsaw's, which kwitness does not evaluate"),
            hint: format!("{instead}; if it is plain text, put it between backslashes: '\\{shown}\\'"),
        })
    }
}

/// What a value under the key `field` is to Chainsaw, unless it is plain.
fn foreign_value(text: &str, field: &str) -> Option<&'static str> {
    let inner = bracketed(text)?;
    let is_foreign =
        if CODE_FIELDS.contains(&field) { jmespath::reads_binding(inner) } else { jmespath::is_expression(inner) };
    is_foreign.then_some("an expression")
}
