//! The harness's end of the agent's socket. A request is a line of JSON followed by the program's input.

use super::supervisor;
use crate::{Error, Result, cluster::Record, error::Doing, text};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
};

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Runs a program to its end.
    Run(Vec<String>),
    /// Starts a service, which is named after its program.
    Start(Vec<String>),
    /// Kills a service and starts it again.
    Restart(String),
}

/// The program's output in base 64, or what went wrong.
pub(super) type Reply = Result<String, String>;

/// The way into one sandbox.
pub(super) struct Control<'a>(&'a Record);

impl<'a> Control<'a> {
    pub(super) fn of(record: &'a Record) -> Self {
        Self(record)
    }

    pub(super) async fn run(&self, command: &[&str], input: impl AsyncRead + Unpin) -> Result<Vec<u8>> {
        let request = Request::Run(command.iter().map(|&word| word.into()).collect());
        self.ask(&request, input, &format!("run `{}`", text::clipped(&text::pasteable(command), 200))).await
    }

    /// Writes a file that only the sandbox's root can read.
    pub(super) async fn write(&self, path: &str, content: &str) -> Result<()> {
        let script = r#"umask 077 && mkdir -p "$(dirname "$0")" && cat >"$0""#;
        self.run(&["sh", "-c", script, path], content.as_bytes()).await.map(drop)
    }

    pub(super) async fn start(&self, command: Vec<String>) -> Result<()> {
        let doing = format!("start {}", command[0]);
        self.ask(&Request::Start(command), &[][..], &doing).await.map(drop)
    }

    pub(super) async fn restart(&self, service: &str) -> Result<()> {
        self.ask(&Request::Restart(service.into()), &[][..], &format!("restart {service}")).await.map(drop)
    }

    async fn ask(&self, request: &Request, input: impl AsyncRead + Unpin, doing: &str) -> Result<Vec<u8>> {
        let exchange = async {
            let folder = std::fs::File::open(&self.0.folder)?;
            let mut stream = UnixStream::connect(supervisor::socket_in(&folder)).await?;
            stream.write_all(format!("{}\n", serde_json::to_string(request)?).as_bytes()).await?;
            tokio::io::copy_buf(&mut BufReader::with_capacity(1 << 18, input), &mut stream).await?;
            stream.shutdown().await?;
            let mut reply = Vec::new();
            stream.read_to_end(&mut reply).await?;
            Ok::<Reply, std::io::Error>(serde_json::from_slice(&reply)?)
        };
        let doing = format!("{doing} in the sandbox");
        match tokio::time::timeout(self.0.scaled(600), exchange).await.doing(&doing)?.doing(&doing)? {
            Ok(printed) => BASE64_STANDARD.decode(printed).doing(doing),
            Err(why) => Err(Error::setup(format!("could not {doing}: {why}"))),
        }
    }
}
