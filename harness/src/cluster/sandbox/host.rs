//! What a sandbox needs of this machine, and what to do when it is missing.

use super::{boot, containerd, layout, services};
use crate::{
    Error, Result,
    cluster::{Spec, driver::Finding},
    error::Doing,
};
use nix::unistd::{self, User};
use std::{fs, path::Path, process::Command};

/// Where root's sandboxes get their ids when `/etc/subuid` gives root none: above what useradd and systemd hand out.
const UNCLAIMED: u32 = 0x7000_0000;
const COUNT: u32 = 65536;

/// The host's user and group ids that stand for a sandbox's. The host's root is never among them.
pub(super) struct Ids {
    users: u32,
    groups: u32,
}

impl Ids {
    pub(super) fn of_this_user() -> Result<Self> {
        let id = unistd::geteuid();
        let name = User::from_uid(id).ok().flatten().map_or_else(|| id.to_string(), |user| user.name);
        let first = |file| {
            let range = range(&fs::read_to_string(file).unwrap_or_default(), &[&name, &id.to_string()]);
            range.or(id.is_root().then_some(UNCLAIMED)).ok_or_else(|| {
                Error::setup(format!("{file} gives {name} no range of {COUNT} ids")).hint(format!(
                    "run: sudo usermod --add-subuids 1000000-1065535 --add-subgids 1000000-1065535 {name}"
                ))
            })
        };
        Ok(Self { users: first("/etc/subuid")?, groups: first("/etc/subgid")? })
    }

    /// Lets the sandbox's root write in `folder`. An ordinary user is that root already.
    pub(super) fn hand_over(&self, folder: &Path) -> Result<()> {
        if !unistd::geteuid().is_root() {
            return Ok(());
        }
        std::os::unix::fs::chown(folder, Some(self.users), Some(self.groups)).doing("give the sandbox its log folder")
    }

    /// Maps the ids of the user namespace that `process` has just made.
    pub(super) fn map(&self, process: u32) -> Result<()> {
        let own = (unistd::geteuid().as_raw(), unistd::getegid().as_raw());
        for (kind, own, first) in [("uid", own.0, self.users), ("gid", own.1, self.groups)] {
            let mapping = format!("map the sandbox's {kind}s");
            if unistd::geteuid().is_root() {
                fs::write(format!("/proc/{process}/{kind}_map"), format!("0 {first} {COUNT}")).doing(mapping)?;
                continue;
            }
            let numbers = [process, 0, own, 1, 1, first, COUNT - 1].map(|number| number.to_string());
            let ended = Command::new(format!("new{kind}map")).args(numbers).output().doing(&mapping)?;
            if !ended.status.success() {
                return Err(Error::setup(format!("could not {mapping}: {}", String::from_utf8_lossy(&ended.stderr))));
            }
        }
        Ok(())
    }
}

fn range(file: &str, owners: &[&str]) -> Option<u32> {
    file.lines().find_map(|line| match line.trim().split(':').collect::<Vec<_>>()[..] {
        [owner, first, count] if owners.contains(&owner) && count.parse::<u32>().ok()? >= COUNT => {
            first.parse().ok().filter(|&first| first != 0)
        }
        _ => None,
    })
}

/// Gives a failure inside the sandbox the next step that its text calls for.
pub(super) fn explained(failure: String) -> Error {
    let hint = remedy(&failure, |setting| Some(fs::read_to_string(format!("/proc/sys/{setting}")).ok()?.trim().into()));
    hint.into_iter().fold(Error::setup(failure), Error::hint)
}

fn remedy(failure: &str, setting: impl Fn(&str) -> Option<String>) -> Option<String> {
    let is = |name, value| setting(name).is_some_and(|found| found == value);
    if let Some((_, rest)) = failure.rsplit_once("missing kernel module: ") {
        return Some(format!("run: sudo modprobe {}", rest.split_whitespace().next().unwrap_or_default()));
    }
    if failure.contains("a user namespace") {
        let allow = if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
            "AppArmor restricts user namespaces here, as Ubuntu does from 23.10. Give kwitness a profile with the \
             rule `userns,`, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
        } else if is("kernel/unprivileged_userns_clone", "0") {
            "run: sudo sysctl kernel.unprivileged_userns_clone=1"
        } else if is("user/max_user_namespaces", "0") {
            "run: sudo sysctl user.max_user_namespaces=15000"
        } else {
            "user namespaces are forbidden here, as they are in most containers; run kwitness outside the container"
        };
        return Some(format!("{allow}\nOr use --backend kind."));
    }
    let lower = failure.to_lowercase();
    if lower.contains("no space left") {
        return Some("free some memory and disk: the sandbox keeps images in memory and logs in KWITNESS_STATE".into());
    }
    if lower.contains("too many open files") {
        return Some("use fewer clusters at once, or run: sudo sysctl fs.inotify.max_user_instances=512".into());
    }
    lower.contains("feature gate").then(|| "check `cluster.featureGates` against this Kubernetes version".into())
}

fn programs(spec: &Spec) -> Result<String> {
    let filter = if services::uses_nftables(spec) { ("nft", "nftables") } else { ("iptables", "iptables") };
    let mut needed = vec![("ip", "iproute2"), ("mount", "mount"), filter];
    if !unistd::geteuid().is_root() {
        needed.push(("newuidmap", "uidmap"));
    }
    let found = |name| layout::PATH.split(':').any(|folder| Path::new(folder).join(name).exists());
    let (names, packages): (Vec<_>, Vec<_>) = needed.iter().copied().filter(|(name, _)| !found(*name)).unzip();
    if names.is_empty() {
        return Ok(needed.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", "));
    }
    Err(Error::setup(format!("the sandbox needs these programs: {}", names.join(", ")))
        .hint(format!("on Debian or Ubuntu, run: sudo apt-get install {}", packages.join(" "))))
}

async fn namespaces(program: &Path) -> Result<String> {
    let tried = tokio::process::Command::new(program).args(["supervise", "try"]).output().await;
    let tried = tried.doing(format!("run {}", program.display()))?;
    if tried.status.success() {
        return Ok("allowed".into());
    }
    Err(explained(String::from_utf8_lossy(&tried.stderr).lines().next().unwrap_or_default().into()))
}

/// Fails, before anything is downloaded, if this machine cannot run the sandbox.
pub(super) async fn check(spec: &Spec, program: &Path) -> Result<()> {
    namespaces(program).await.and_then(|_| programs(spec)).and_then(|_| Ids::of_this_user()).map(drop)
}

fn modules() -> Result<String> {
    let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    let lists =
        ["dep", "builtin"].map(|list| fs::read_to_string(format!("/lib/modules/{}/modules.{list}", release.trim())));
    let [Ok(loadable), Ok(built_in)] = lists else { return Ok("not listed here; they are tried at start".into()) };
    let needed = ["bridge", "veth", "overlay", "nf_tables"];
    let has = |module: &str| [&loadable, &built_in].iter().any(|list| list.contains(&format!("/{module}.ko")));
    match needed.into_iter().find(|module| !has(module)) {
        Some(module) => Err(Error::setup(format!("this kernel has no {module} module"))
            .hint("install your distribution's full set of kernel modules")),
        None => Ok(needed.join(", ")),
    }
}

/// What `kwitness doctor` prints.
pub(super) async fn examine(spec: Result<Spec>, program: &Path) -> Vec<Finding> {
    let spec = match spec {
        Ok(spec) => spec,
        Err(error) => return vec![Finding::new("Kubernetes", Err(error))],
    };
    let kubernetes = boot::packages(&spec).map(|packages| match packages.iter().map(|one| one.missing_bytes()).sum() {
        0u64 => format!("{} is in the cache", spec.kubernetes),
        bytes => format!("{} will be fetched ({} MB)", spec.kubernetes, bytes / 1_000_000),
    });
    let containerd = match containerd::present() {
        Some(folder) => Ok(folder.display().to_string()),
        None => containerd::is_fetchable().map(|()| "will be fetched from the distribution".into()),
    };
    vec![
        Finding::new("user namespaces", namespaces(program).await),
        Finding::new("subordinate ids", Ids::of_this_user().map(|ids| format!("from {}", ids.users))),
        Finding::new("programs", programs(&spec)),
        Finding::new("kernel modules", modules()),
        Finding::new("containerd", containerd),
        Finding::new("Kubernetes", kubernetes),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_must_be_the_users_own_large_enough_and_free_of_root() {
        let file = "ann:100000:100\nbob:200000:65536\nann:0:65536\n1000:300000:65536\n";
        assert_eq!(range(file, &["ann", "1000"]), Some(300_000));
        assert_eq!(range(file, &["ann", "1001"]), None);
    }

    #[test]
    fn each_known_failure_has_its_remedy() {
        let ubuntu = |name: &str| name.contains("apparmor").then(|| "1".to_owned());
        let forbidden = "could not use a user namespace: EPERM";
        assert!(remedy(forbidden, ubuntu).unwrap().contains("kernel.apparmor_restrict_unprivileged_userns=0"));
        assert!(remedy(forbidden, |_| None).unwrap().contains("container"));
        let module = "Error: Unknown device type.\nmissing kernel module: veth (exit status: 1)";
        assert_eq!(remedy(module, ubuntu).unwrap(), "run: sudo modprobe veth");
        assert_eq!(remedy("etcd ended", ubuntu), None);
    }
}
