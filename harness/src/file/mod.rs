//! Scenario files and manifests.

mod compose;
mod dialect;
mod foreign;
mod form;
mod jmespath;
mod loader;
mod mentions;
mod origin;
mod write;
mod yaml;

pub(crate) use compose::read;
pub(crate) use form::{Version, schema};
pub(crate) use origin::Origin;
pub(crate) use write::write;
pub(crate) use yaml::{Document, escape};

use crate::{
    Error, Result,
    api::{items, text_at},
    text,
};
use serde_json::Value;

/// The documents in YAML or JSON text, less the empty ones.
pub(crate) fn documents(name: &str, text: &str) -> Result<Vec<Value>> {
    Ok(yaml::parse(name, text)?.into_iter().map(|document| document.value).collect())
}

/// Reads the objects in YAML or JSON text as kubectl does. `name` stands for the text in errors.
pub fn manifests(name: &str, text: &str) -> Result<Vec<Value>> {
    let mut objects = Vec::new();
    for document in yaml::parse(name, text)? {
        gather(&document, "", &document.value, &mut objects)?;
    }
    Ok(objects)
}

/// Adds the object at `pointer` to `objects`, or its items if it is a list.
fn gather(document: &Document, pointer: &str, value: &Value, objects: &mut Vec<Value>) -> Result<()> {
    let is_list = text_at(value, "/kind").ends_with("List") && value.get("items").is_some();
    if is_list || value.is_array() {
        let (pointer, list) =
            if is_list { (format!("{pointer}/items"), &value["items"]) } else { (pointer.into(), value) };
        let mut list = items(list).iter().enumerate();
        return list.try_for_each(|(index, item)| gather(document, &format!("{pointer}/{index}"), item, objects));
    }
    if let Some(key) = ["apiVersion", "kind"].into_iter().find(|key| value[key].as_str().is_none_or(str::is_empty)) {
        return Err(document.error(pointer, format!("this is not a Kubernetes object: it has no `{key}`")));
    }
    if !value["metadata"].is_object() && !value["metadata"].is_null() {
        return Err(document.error(&format!("{pointer}/metadata"), "`metadata` must be a mapping"));
    }
    objects.push(value.clone());
    Ok(())
}

/// The file at `path`, or the scenario files in the folder there. There is at least one.
pub(crate) fn at(path: &std::path::Path) -> Result<Vec<Origin>> {
    let origin = Origin::Disk(path.into());
    if !origin.exists() {
        let (name, neighbours) = (path.file_name().unwrap_or_default().to_string_lossy(), origin.neighbours());
        return Err(Error::input(format!("{origin} does not exist"))
            .hint(text::suggestion(&name, neighbours.iter().map(String::as_str))));
    }
    let files = if origin.is_folder() { find(&origin)? } else { vec![origin] };
    if files.is_empty() {
        return Err(Error::input(format!("there is no scenario file in {}", path.display()))
            .hint("write one with: kwitness init"));
    }
    Ok(files)
}

/// The scenario files in a folder and below, in order of path. Other YAML files are passed over.
///
/// A file is told by a line of its text, so that one which does not parse is reported rather than passed over.
pub(crate) fn find(folder: &Origin) -> Result<Vec<Origin>> {
    let has = |pattern: &str| {
        regex::Regex::new(&format!(r#"(?m)(^|[{{,\u{{feff}}]|^\s+")\s?"?{pattern}"#)).expect("the pattern is valid")
    };
    let (ours, shared) = (has(r#"apiVersion"?: *["']?kwitness/"#), has(r#"kind"?: *["']?(Fragment|Gate)\b"#));
    let scenario = has(r#"kind"?: *["']?Scenario\b"#);
    let is_scenario = |text: String| {
        ours.is_match(&text) && !shared.is_match(&text) || scenario.is_match(&text) && text.contains("steps")
    };
    Ok(folder.files_below()?.into_iter().filter(|file| file.text().is_ok_and(is_scenario)).collect())
}

#[cfg(test)]
mod tests;
