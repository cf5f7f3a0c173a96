//! Keeps the text of `--set` values off Helm's command line, which every user of the machine can read.
//!
//! Each text goes in a private file for `--set-file`. Whole numbers, booleans and `null` stay with `--set`, since Helm has
//! no other way to take them with the same type.

use crate::{Error, Result, process::PrivateFolder};

/// Stands in for a text in `--set`, so that Helm builds the same lists and mappings in the same order.
const PLACEHOLDER: &str = "hidden";

/// Helm's arguments for `lines`, each of which is `KEY=VALUE[,KEY=VALUE]...` as `helm --set` takes it.
pub(super) fn arguments(lines: &[String], folder: &PrivateFolder) -> Result<Vec<String>> {
    let (mut arguments, mut texts) = (Vec::new(), Vec::<(String, String)>::new());
    for (index, line) in lines.iter().enumerate() {
        let pairs = pairs(line).ok_or_else(|| {
            Error::input(format!("`set` value number {} is not KEY=VALUE or KEY={{A,B}}", index + 1))
                .hint("write a comma in a value as `\\,`")
        })?;
        for (key, value) in pairs {
            // Helm takes every `--set-file` after every `--set`, so a text that this pair overrides must go.
            texts.retain(|(earlier, _)| !is_within(earlier, key) && !is_within(key, earlier));
            let mut hide = |key: String, written: &str| {
                let text = unescaped(written);
                if !is_text(&text) {
                    return text;
                }
                texts.push((key, text));
                PLACEHOLDER.into()
            };
            let shown = match value {
                Written::One(item) => hide(key.into(), item),
                Written::List(items) => {
                    let items = items.iter().enumerate().map(|(index, item)| hide(format!("{key}[{index}]"), item));
                    format!("{{{}}}", items.collect::<Vec<_>>().join(","))
                }
            };
            arguments.push(format!("--set={key}={shown}"));
        }
    }
    for (index, (key, text)) in texts.iter().enumerate() {
        let path = folder.write(&format!("set-{index}"), text)?.display().to_string();
        arguments.push(format!("--set-file={key}={}", path.replace('\\', r"\\").replace(',', r"\,")));
    }
    Ok(arguments)
}

/// A value, with its backslashes.
enum Written<'a> {
    One(&'a str),
    List(Vec<&'a str>),
}

/// The keys and values of one line, or nothing if it is malformed.
fn pairs(mut rest: &str) -> Option<Vec<(&str, Written<'_>)>> {
    let mut pairs = Vec::new();
    while !rest.is_empty() {
        let (key, after) = split(rest, '=').filter(|(key, _)| split(key, ',').is_none())?;
        if let Some(list) = after.strip_prefix('{') {
            let (mut list, after) = split(list, '}')?;
            let mut items = Vec::new();
            while let Some((item, more)) = split(list, ',') {
                items.push(item);
                list = more;
            }
            items.push(list);
            pairs.push((key, Written::List(items)));
            rest = after.strip_prefix(',').unwrap_or(after);
        } else {
            let (value, after) = split(after, ',').unwrap_or((after, ""));
            pairs.push((key, Written::One(value)));
            rest = after;
        }
    }
    Some(pairs)
}

/// Splits at the first `separator` that no backslash escapes.
fn split(text: &str, separator: char) -> Option<(&str, &str)> {
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        if character == '\\' {
            characters.next();
        } else if character == separator {
            return Some((&text[..index], &text[index + 1..]));
        }
    }
    None
}

fn unescaped(text: &str) -> String {
    let mut characters = text.chars();
    std::iter::from_fn(|| characters.next().and_then(|one| if one == '\\' { characters.next() } else { Some(one) }))
        .collect()
}

/// Whether Helm takes `value` as a string that is not empty.
fn is_text(value: &str) -> bool {
    let is_keyword = ["", "0", "true", "false", "null"].iter().any(|word| value.eq_ignore_ascii_case(word));
    !is_keyword && (value.starts_with('0') || value.parse::<i64>().is_err())
}

/// Whether `key` is `outer`, or names a part of it.
fn is_within(key: &str, outer: &str) -> bool {
    key.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{install::helm::helm, process};
    use std::{fs, time::Duration};

    #[tokio::test]
    async fn helm_gets_the_same_values_and_no_text_on_its_command_line() {
        let lines = [
            r"a=PW1,n=1000000,zeros=007,yes=True,gone=null,empty=,comma=PW\,2=\\,dotted\.key=PW 3",
            "list={PW4,5,,false},list[2]=PW5,none={}",
            "kept[1].name=PW6,kept[0].port=80",
            "later=PW7,later=8,sooner=9,sooner=PW8,parent.child=PW9,parent=null,twice=PW10,twice=PW11",
            "short={PW12,PW13},short={PW14},",
        ]
        .map(String::from);
        let folder = PrivateFolder::new().unwrap();
        fs::create_dir(folder.path().join("templates")).unwrap();
        folder.write("Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}").unwrap();
        folder.write("templates/a.yaml", "all: {{ toJson .Values }}\nprinted: '{{ .Values.n }}'").unwrap();
        let base = folder.write("base.yaml", "kept: [{name: first}, {port: 2}, third]").unwrap();
        let rendered = async |set: &[String]| {
            let mut helm = helm(&["template"]).await.unwrap();
            helm.arg(folder.path()).arg("--values").arg(&base).args(set);
            String::from_utf8(process::output(&mut helm, Duration::from_secs(300)).await.unwrap()).unwrap()
        };
        let hidden = arguments(&lines, &folder).unwrap();
        assert!(!hidden.concat().replace(&*folder.path().to_string_lossy(), "").contains("PW"), "{hidden:?}");
        let expected = rendered(&lines.map(|line| format!("--set={line}"))).await;
        assert!(expected.contains("PW11"), "{expected}");
        assert_eq!(rendered(&hidden).await, expected);
    }

    #[tokio::test]
    async fn a_malformed_value_is_refused_without_being_shown() {
        for line in ["a=PW,PW", "a={PW", "PW"] {
            let error = arguments(&[line.into()], &PrivateFolder::new().unwrap()).unwrap_err();
            assert!(error.is_bad_input() && !error.to_string().contains("PW"), "{error}");
        }
    }
}
