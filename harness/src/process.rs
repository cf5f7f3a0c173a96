//! Runs other programs, with a deadline. A failure is shown ready to paste, with its output.

use crate::{Error, Result, text};
use std::{process::Stdio, time::Duration};
use tokio::{io::AsyncWriteExt, process::Command};

/// Runs `command` to its end and gives its standard output. Dropping the future kills the program.
pub(crate) async fn output(command: &mut Command, limit: Duration) -> Result<Vec<u8>> {
    output_with_input(command, &[], limit).await
}

/// As [`output`], with `input` as the program's standard input.
pub(crate) async fn output_with_input(command: &mut Command, input: &[u8], limit: Duration) -> Result<Vec<u8>> {
    let shown = shown(command);
    let failed = |how: String| Error::setup(format!("this command {how}:\n  {shown}"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(|error| failed(format!("could not be started ({error})")))?;
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let feed = async move {
        // A program that stops reading says why itself.
        let _ = stdin.write_all(input).await;
    };
    let ((), ended) = tokio::time::timeout(limit, async { tokio::join!(feed, child.wait_with_output()) })
        .await
        .map_err(|_| failed(format!("did not end within {} s", limit.as_secs())))?;
    let ended = ended.map_err(|error| failed(format!("could not be waited for ({error})")))?;
    if ended.status.success() {
        return Ok(ended.stdout);
    }
    let printed =
        [ended.stdout, ended.stderr].map(|bytes| text::tail(&String::from_utf8_lossy(&bytes), 40, 2000)).concat();
    Err(Error::setup(format!("this command failed ({}):\n  {shown}\nit printed:{printed}", ended.status)))
}

fn shown(command: &Command) -> String {
    let command = command.as_std();
    let variables = command.get_envs().filter_map(|(name, value)| {
        Some(format!("{}={} ", name.to_string_lossy(), text::pasteable([value?.to_string_lossy()])))
    });
    let words = std::iter::once(command.get_program()).chain(command.get_args()).map(|word| word.to_string_lossy());
    variables.collect::<String>() + &text::pasteable(words)
}
