//! What the adapters share.

use crate::MANIFESTS;
use kwitness::{
    Error, Result,
    install::{Defect, ImageName, Install, Product},
};
use serde_json::{Value, json};

fn text(path: &str) -> Result<&'static str> {
    let text = MANIFESTS.get_file(path).and_then(|file| file.contents_utf8());
    text.ok_or_else(|| Error::setup(format!("manifests/{path} is not in this program")))
}

/// The objects in an embedded file. `${defects}` in it stands for a component's flags, as a list.
pub(crate) fn manifests(path: &str, defects: &[String]) -> Result<Install> {
    let flags: Value = defects.iter().map(|name| format!("--defect={name}")).collect();
    kwitness::manifests(path, &text(path)?.replace("${defects}", &flags.to_string())).map(Install::Manifests)
}

/// The chart values in an embedded file.
pub(crate) fn values(path: &str) -> Result<Value> {
    kwitness::install::values(path, text(path)?)
}

/// An image as most charts' values name one.
pub(crate) fn image_values(image: &ImageName) -> Value {
    json!({"repository": image.untagged(), "tag": image.tag})
}

/// A switch for each row of name, summary, scenario and check. Name and scenario get the product's prefix.
pub(crate) fn defects(product: &dyn Product, rows: &[(&str, &str, &str, &str)]) -> Vec<Defect> {
    let product = product.name();
    let defect = |&(name, summary, scenario, check)| {
        Defect::new(&format!("{product}-{name}"), summary, &format!("{product}/{scenario}"), check)
    };
    rows.iter().map(defect).collect()
}
