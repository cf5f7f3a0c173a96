//! The names of images, completed as Docker and containerd complete them.

use crate::{Error, Result, text};
use regex::Regex;
use std::{fmt, sync::LazyLock};

/// An image's name in the parts that charts ask for. It displays as `registry/repository:tag`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageName {
    /// Such as `docker.io`.
    pub registry: String,
    /// Such as `openpolicyagent/gatekeeper`.
    pub repository: String,
    /// Such as `v3.10.0`, or `v3.10.0@sha256:...`.
    pub tag: String,
}

static VALID: LazyLock<Regex> = LazyLock::new(|| {
    let registry = r"([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]+)?";
    let part = "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*";
    let tag = "[A-Za-z0-9_][A-Za-z0-9_.-]*(@[a-z0-9]+:[0-9a-f]{32,})?";
    Regex::new(&format!("^{registry}(/{part})+:{tag}$")).expect("the pattern is valid")
});

impl ImageName {
    /// Splits `reference`, filling in `docker.io`, `library/` and `latest`, without judging it.
    pub(crate) fn split(reference: &str) -> Self {
        let (name, digest) = reference.split_at(reference.find('@').unwrap_or(reference.len()));
        let (name, tag) = name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((name, "latest"));
        let (registry, repository) = match name.split_once('/') {
            Some(("index.docker.io", rest)) => ("docker.io", rest),
            Some((host, rest)) if host.contains(['.', ':']) || host == "localhost" => (host, rest),
            _ => ("docker.io", name),
        };
        let library = if registry == "docker.io" && !repository.contains('/') { "library/" } else { "" };
        Self { registry: registry.into(), repository: format!("{library}{repository}"), tag: format!("{tag}{digest}") }
    }

    /// As [`Self::split`], but refuses what is not an image's name.
    pub(crate) fn parse(reference: &str) -> Result<Self> {
        let name = Self::split(reference);
        if VALID.is_match(&name.to_string()) {
            return Ok(name);
        }
        Err(Error::input(format!("`{}` is not an image name", text::clipped(reference, 200)))
            .hint("write one such as example.com/team/app:v1, with the repository in lower case"))
    }

    /// `registry/repository`, which many charts take as one value.
    pub fn untagged(&self) -> String {
        format!("{}/{}", self.registry, self.repository)
    }

    /// The last part of the repository, such as `gatekeeper`.
    pub(crate) fn short(&self) -> &str {
        self.repository.rsplit('/').next().unwrap_or_default()
    }
}

impl fmt::Display for ImageName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.untagged(), self.tag)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_completed() {
        let digest = format!("@sha256:{}", "ab".repeat(32));
        for (short, full) in [
            ("busybox", "docker.io/library/busybox:latest"),
            ("index.docker.io/busybox:1.37", "docker.io/library/busybox:1.37"),
            ("team/app:v1", "docker.io/team/app:v1"),
            ("localhost/app", "localhost/app:latest"),
            ("host:5000/a/b/c", "host:5000/a/b/c:latest"),
            (&format!("ghcr.io/a/b:v1{digest}"), &format!("ghcr.io/a/b:v1{digest}")),
            (&format!("ghcr.io/a/b{digest}"), &format!("ghcr.io/a/b:latest{digest}")),
        ] {
            assert_eq!(ImageName::parse(short).unwrap().to_string(), full);
        }
    }

    #[test]
    fn other_text_is_refused() {
        for junk in ["", "App", "a b", "-a", "a:", "/tmp/a.tar", "a@sha256:12", "a:v1\n", "https://a.io/b"] {
            assert!(ImageName::parse(junk).is_err(), "{junk:?}");
        }
    }
}
