//! Keeps credentials out of what is stored, since histories are uploaded and shared.

use regex::Regex;
use serde_json::Value;
use std::{borrow::Cow, sync::LazyLock};

const HIDDEN: &str = "REDACTED";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    let signed_url = r#"(?<keep>(?i:X-Amz-(?:Signature|Credential|Security-Token)|[?&]Signature|[?&]sig)=)[^&\s"'\\]+"#;
    let (token, key) =
        (r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}", r"(?s:-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*-----)");
    Regex::new(&format!("{signed_url}|{token}|{key}")).expect("the pattern is valid")
});

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)(password|passwd|token|secret|(secret|access|api|private)_?key)$").expect("the pattern is valid")
});

/// `text` without URL signatures, JSON web tokens and private keys.
pub(crate) fn redact_text(text: &str) -> Cow<'_, str> {
    TOKENS.replace_all(text, format!("${{keep}}{HIDDEN}"))
}

/// Hides a Secret's values, variables with names like `PASSWORD`, and what [`redact_text`] hides. It also drops
/// `managedFields` and kubectl's copy of the object.
pub(crate) fn redact(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(changed) = redact_text(text) {
                *text = changed;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(redact),
        Value::Object(fields) => {
            fields.remove(LAST_APPLIED);
            fields.get_mut("metadata").and_then(Value::as_object_mut).map(|metadata| metadata.remove("managedFields"));
            let is_secret = fields.get("kind").is_some_and(|kind| kind == "Secret");
            for (name, field) in fields {
                match (name.as_str(), &mut *field) {
                    ("data" | "stringData", Value::Object(data)) if is_secret => {
                        data.values_mut().for_each(|one| *one = HIDDEN.into());
                    }
                    ("env", Value::Array(variables)) => {
                        let is_secret =
                            |one: &&mut Value| one["name"].as_str().is_some_and(|name| SECRET_NAME.is_match(name));
                        variables
                            .iter_mut()
                            .filter(is_secret)
                            .filter_map(|one| one.get_mut("value"))
                            .for_each(|one| *one = HIDDEN.into());
                    }
                    _ => {}
                }
                redact(field);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn credentials_go_and_the_rest_stays() {
        let mut objects = json!([
            {"kind": "Secret", "metadata": {"annotations": {LAST_APPLIED: "hush"}, "managedFields": []}, "data": {"a": "hush"}},
            {"kind": "ConfigMap", "data": {"url": "http://s3/x?X-Amz-Signature=hush&part=1"}},
            {"env": [{"name": "S3_SECRET_KEY", "value": "hush"}, {"name": "MODE", "value": "audit"}]},
            "Bearer eyJhushhush.hushhushhush.hushhushhush",
        ]);
        redact(&mut objects);
        let text = objects.to_string();
        assert!(!text.contains("hush") && !text.contains("managedFields"), "{text}");
        assert!(
            text.contains("Signature=REDACTED&part=1") && text.contains("audit") && text.contains(r#""a":"REDACTED""#)
        );
    }
}
