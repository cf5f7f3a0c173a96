//! Kubernetes versions as users write them.

use super::{Options, Shape};
use crate::{Error, Result};

pub(crate) const DEFAULT: &str = "1.33.4";

/// The version that the flag, else the scenario, else the default asks for.
pub(super) fn wanted<'a>(options: &'a Options, shape: &'a Shape) -> &'a str {
    options.kubernetes.as_deref().or(shape.kubernetes.as_deref()).unwrap_or(DEFAULT).trim_start_matches('v')
}

/// The 33 of `1.33.4`.
pub(super) fn minor(version: &str) -> i64 {
    numbers(version).1
}

fn numbers(version: &str) -> (i64, i64, i64) {
    let mut parts = version.split('.').map(|part| part.parse::<u16>().map_or(0, i64::from));
    (parts.next().unwrap_or(0), parts.next().unwrap_or(0), parts.next().unwrap_or(0))
}

/// The one of `known`, oldest first, that `wanted` means. `1.33` means its newest patch.
pub(super) fn among(wanted: &str, known: &[&str], backend: &str) -> Result<String> {
    let meant =
        |version: &&&str| **version == wanted || version.rsplit_once('.').is_some_and(|(line, _)| line == wanted);
    if let Some(found) = known.iter().rev().find(meant) {
        return Ok((*found).into());
    }
    let (_, minor, patch) = numbers(wanted);
    let distance = |version: &&&str| ((numbers(version).1 - minor).abs(), (numbers(version).2 - patch).abs());
    let nearest = known.iter().rev().min_by_key(distance).unwrap_or(&DEFAULT);
    Err(Error::input(format!("{backend} has no Kubernetes {wanted}"))
        .hint(format!("the nearest is {nearest}; it has {}", known.join(", "))))
}

/// The sandbox's versions from one to another, both included. An end may be a minor version, or be left empty.
pub(crate) fn versions_between(from: &str, to: &str) -> Vec<String> {
    let is_within = |version: &&str| {
        numbers(version) >= numbers(from)
            && (to.is_empty() || numbers(version) <= numbers(to) || version.starts_with(&format!("{to}.")))
    };
    super::sandbox::versions().into_iter().filter(is_within).map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minor_version_means_its_newest_patch_and_an_unknown_one_names_the_nearest() {
        let known = ["1.3.1", "1.32.3", "1.33.2", "1.33.4"];
        assert_eq!(among("1.33", &known, "it").unwrap(), "1.33.4");
        assert_eq!(among("1.3", &known, "it").unwrap(), "1.3.1");
        let error = among("1.33.1", &known, "it").unwrap_err();
        assert!(error.is_bad_input() && error.to_string().contains("the nearest is 1.33.2"), "{error}");
    }
}
