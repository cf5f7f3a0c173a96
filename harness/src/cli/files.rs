//! `kwitness lint` and `kwitness init`.

use super::{Exit, from_env, say};
use crate::{
    Error, Result, Suite, file,
    run::{Prepared, Settings},
    text,
};
use std::{fs, io::Write, path::PathBuf};

#[derive(clap::Args)]
pub(super) struct Lint {
    /// Scenario files and folders of them
    #[arg(value_name = "FILE|DIR", default_value = ".")]
    paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub(super) struct Init {
    /// The file to write, or a folder for it. An existing file is never replaced
    #[arg(value_name = "FILE|DIR", default_value = ".")]
    path: PathBuf,
}

/// Reports the first mistake of every file.
pub(super) async fn lint(suite: &Suite, arguments: &Lint) -> Result<Exit> {
    let (settings, mut exit) = (from_env::<Settings>()?, Exit::Pass);
    for path in &arguments.paths {
        for origin in file::at(path)? {
            let checked = async { Prepared::new(suite, file::read(&origin, &Default::default())?, &settings).await };
            match checked.await {
                Ok(_) => say(text::inert(&format!("ok {origin}"))),
                Err(error) => {
                    crate::output::warn(format!("error: {}", text::inert(&error.to_string())));
                    exit = Exit::BadInput;
                }
            }
        }
    }
    Ok(exit)
}

pub(super) fn init(arguments: &Init) -> Result<Exit> {
    let is_file = !arguments.path.is_dir() && arguments.path.extension().is_some();
    let path = if is_file { arguments.path.clone() } else { arguments.path.join("scenario.yaml") };
    let write = || {
        path.parent().into_iter().try_for_each(fs::create_dir_all)?;
        fs::File::create_new(&path)?.write_all(include_bytes!("starter.yaml"))
    };
    write().map_err(|cause| Error::input(format!("cannot write {}: {cause}", path.display())))?;
    say(format!(
        "wrote {}; run it with: {}",
        path.display(),
        text::pasteable(["kwitness", "run", &path.to_string_lossy()])
    ));
    Ok(Exit::Pass)
}
