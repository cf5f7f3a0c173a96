//! The folder that `--out` names: where each run goes in it, and what an earlier command left there.
//!
//! The folder may hold the user's own files, and other commands' folders. So each command lists its runs in an index,
//! and only what an index lists is ever removed.

use crate::{Error, Result, error::Doing, evidence, file::Origin, history, output, report, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    fs,
    path::{Component, Path, PathBuf},
};

/// Holds a new folder for each command that has no `--out`.
pub(super) const DEFAULT_PARENT: &str = "kwitness-out";
const INDEX: &str = "kwitness-runs.json";
/// The files of one run.
const RUN_FILES: [&str; 4] = [history::FILE, history::GZIPPED, evidence::LISTS[0], evidence::LISTS[1]];
/// What `gate` and `explore` write beside the reports.
const CONCLUSIONS: [&str; 3] = ["gate.json", "gate.md", "explore.json"];

/// The runs that the latest command put in a folder.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Index {
    format: u32,
    pub runs: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub scenario: String,
    /// The run's folder, from the index's own.
    pub evidence: PathBuf,
}

impl Index {
    /// The index in `folder`, if it has one.
    pub(super) fn read(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(INDEX);
        if !path.is_file() {
            return Ok(None);
        }
        let bad = |cause: String| {
            Error::input(format!("{}: this is not kwitness's list of runs ({cause})", path.display()))
                .hint("remove the file, and every history in the folder counts")
        };
        let index: Self =
            serde_json::from_str(&Origin::Disk(path.clone()).text()?).map_err(|cause| bad(cause.to_string()))?;
        let is_inside = |path: &Path| {
            path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
        };
        match index.runs.iter().find(|run| !is_inside(&run.evidence)) {
            Some(run) => Err(bad(format!("`{}` is not inside its folder", run.evidence.display()))),
            None => Ok(Some(index)),
        }
    }
}

/// Hands out a folder to each run of one command.
pub(super) struct OutFolder {
    root: PathBuf,
    index: Index,
    /// The folders of the previous command's runs, which are kwitness's own.
    earlier: Vec<PathBuf>,
}

impl OutFolder {
    /// Removes the previous command's reports and evidence, which would pass for this one's.
    pub(super) fn cleared(root: &Path) -> Result<Self> {
        let earlier = Index::read(root)?.unwrap_or_default().runs.into_iter().map(|run| run.evidence);
        let earlier: Vec<_> = earlier.collect();
        remove_conclusions(root);
        report::FILES.iter().for_each(|name| _ = fs::remove_file(root.join(name)));
        for run in &earlier {
            remove_evidence(&root.join(run))?;
            // This removes only empty folders.
            run.ancestors().filter(|up| up.file_name().is_some()).for_each(|up| _ = fs::remove_dir(root.join(up)));
        }
        let _ = fs::remove_file(root.join(INDEX));
        Ok(Self { root: root.into(), index: Index { format: 1, runs: Vec::new() }, earlier })
    }

    /// Gives a run a folder of its own below its group's. [`Self::save`] must follow before the run begins.
    pub(super) fn enter(&mut self, group: &str, scenario: &str) -> Result<PathBuf> {
        let parts = group.split('/').chain(scenario.split('/')).filter(|part| !part.is_empty());
        let mut parts: Vec<_> = parts.map(text::file_name).collect();
        if parts.is_empty() || self.is_shadowed(&PathBuf::from_iter(&parts)) {
            parts = vec![text::file_name(&format!("_{}", parts.join("-")))];
        }
        let plain = PathBuf::from_iter(&parts);
        let numbered = (2..).map(|number: u64| plain.with_added_extension(number.to_string()));
        let free = std::iter::once(plain.clone()).chain(numbered).find(|place| self.is_free(place));
        let evidence = free.expect("the numbers do not run out");
        let folder = self.root.join(&evidence);
        // A run of an earlier release, which wrote no index, may be in this very place.
        if folder.join(history::FILE).is_file() {
            remove_evidence(&folder)?;
        }
        self.index.runs.push(Entry { scenario: scenario.into(), evidence });
        Ok(folder)
    }

    pub(super) fn save(&self) -> Result<()> {
        output::write(&self.root.join(INDEX), &serde_json::to_string_pretty(&self.index).doing("list the runs")?)
    }

    /// Whether `place` is at or below a name that a report or another run's evidence needs, as `op/logs` is for `op`.
    fn is_shadowed(&self, place: &Path) -> bool {
        report::FILES.iter().chain(&CONCLUSIONS).chain(&[INDEX]).any(|name| place.starts_with(name))
            || self.index.runs.iter().any(|run| is_among_evidence(place, &run.evidence))
    }

    fn is_free(&self, place: &Path) -> bool {
        let is_taken = |run: &Entry| run.evidence == place || is_among_evidence(&run.evidence, place);
        let folder = self.root.join(place);
        let is_ours = self.earlier.iter().any(|run| run == place) || folder.join(history::FILE).exists();
        let holds_users_files =
            !is_ours && (folder.is_file() || evidence_names().any(|name| folder.join(name).exists()));
        !self.index.runs.iter().any(is_taken) && !holds_users_files
    }
}

/// Whether kwitness writes its reports in `folder`.
pub(crate) fn is_out_folder(folder: &Path) -> bool {
    folder.ends_with(DEFAULT_PARENT)
        || folder.join(INDEX).is_file()
        || report::FILES.iter().all(|name| folder.join(name).is_file())
}

fn evidence_names() -> impl Iterator<Item = &'static str> {
    RUN_FILES.into_iter().chain([evidence::LOGS, evidence::CLUSTER_LOGS])
}

fn is_among_evidence(place: &Path, run: &Path) -> bool {
    place.strip_prefix(run).is_ok_and(|rest| evidence_names().any(|name| rest.starts_with(name)))
}

/// Removes what one run wrote, and leaves whatever else is in its folder.
fn remove_evidence(folder: &Path) -> Result<()> {
    let logs = folder.join(evidence::LOGS);
    let saved_logs = fs::read_dir(&logs).into_iter().flatten().flatten().map(|entry| entry.path());
    let saved_logs = saved_logs.filter(|path| path.extension().is_some_and(|ending| ending == "log"));
    for file in RUN_FILES.map(|name| folder.join(name)).into_iter().chain(saved_logs).filter(|path| path.is_file()) {
        fs::remove_file(&file).doing(format_args!("remove the earlier run's {}", file.display()))?;
    }
    let _ = fs::remove_dir(logs);
    let _ = fs::remove_dir_all(folder.join(evidence::CLUSTER_LOGS));
    Ok(())
}

/// Removes an earlier gate's or search's conclusion. A file of the user's may have such a name, and stays.
pub(super) fn remove_conclusions(root: &Path) {
    let [gate, markdown, explore] = CONCLUSIONS.map(|name| root.join(name));
    let has_key = |path: &Path, key: &str| {
        let text = Origin::Disk(path.into()).text().unwrap_or_default();
        serde_json::from_str::<Value>(&text).is_ok_and(|whole| whole.get(key).is_some())
    };
    if has_key(&gate, "admitted") {
        let _ = [gate, markdown].map(fs::remove_file);
    }
    if has_key(&explore, "tried") {
        let _ = fs::remove_file(explore);
    }
}
