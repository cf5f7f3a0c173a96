//! The Docker engine, and the `docker` and `kind` commands that are aimed at it.

use crate::{
    Error, Result,
    cluster::{Options, packages},
    process,
};
use serde::{Deserialize, Serialize};
use std::time::Duration;
use tokio::{process::Command, sync::OnceCell};

const HOST: &str = "DOCKER_HOST";
const CONTEXT: &str = "DOCKER_CONTEXT";

/// One engine. A cluster's record holds it, so that the cluster is found whatever the variables say later.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::cluster) struct Engine {
    /// Such as `unix:///var/run/docker.sock`.
    pub address: String,
    /// The Docker context, unless `DOCKER_HOST` gave the address.
    context: Option<String>,
}

impl Engine {
    /// The engine that `docker` would use, if it answers. It is asked once a process.
    pub(in crate::cluster) async fn find(options: &Options) -> Result<Self> {
        static FOUND: OnceCell<Result<Engine>> = OnceCell::const_new();
        let ask = async || {
            let limit = Duration::from_secs(5).mul_f64(options.time_scale.max(1.0));
            Self::ask(limit).await.map_err(|error| {
                Error::setup(format!("kind needs a Docker engine, and none answers: {error}")).hint(
                    "start Docker or set DOCKER_HOST; or use --backend sandbox (Linux, no Docker), \
                     or --backend existing --context NAME",
                )
            })
        };
        FOUND.get_or_init(ask).await.clone()
    }

    async fn ask(limit: Duration) -> Result<Self> {
        process::output(Command::new("docker").args(["version", "--format", "{{.Server.Version}}"]), limit).await?;
        if let Some(address) = std::env::var(HOST).ok().filter(|address| !address.is_empty()) {
            return Ok(Self { address, context: None });
        }
        let inspect = ["context", "inspect", "--format", "{{.Name}} {{.Endpoints.docker.Host}}"];
        let mut found = words(Command::new("docker").args(inspect), limit).await?.into_iter();
        Ok(Self { context: found.next(), address: found.next().unwrap_or_default() })
    }

    /// The machine on which the engine publishes ports, unless that is this one.
    pub(super) fn remote_host(&self) -> Option<String> {
        let address = url::Url::parse(&self.address).ok().filter(|url| matches!(url.scheme(), "tcp" | "ssh"))?;
        address.host_str().filter(|host| !matches!(*host, "localhost" | "127.0.0.1" | "[::1]")).map(Into::into)
    }

    /// Where a port that the engine publishes on `address` is reached from here.
    pub(super) fn reach(&self, address: &str) -> String {
        match address {
            "0.0.0.0" | "::" => self.remote_host().unwrap_or("127.0.0.1".into()),
            _ if address.contains(':') => format!("[{address}]"),
            _ => address.into(),
        }
    }

    pub(super) fn docker(&self) -> Command {
        self.aim(Command::new("docker"))
    }

    pub(super) async fn kind(&self) -> Result<Command> {
        Ok(self.aim(Command::new(packages::tool("kind").await?)))
    }

    fn aim(&self, mut command: Command) -> Command {
        match &self.context {
            Some(context) => command.env(CONTEXT, context).env_remove(HOST),
            None => command.env(HOST, &self.address).env_remove(CONTEXT),
        };
        command
    }
}

/// Runs `command` and gives the words that it printed.
pub(super) async fn words(command: &mut Command, limit: Duration) -> Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&process::output(command, limit).await?).split_whitespace().map(Into::into).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_on_all_addresses_is_reached_where_the_engine_is() {
        for (address, reached) in [
            ("unix:///var/run/docker.sock", "127.0.0.1"),
            ("tcp://localhost:2375", "127.0.0.1"),
            ("tcp://builder.example:2376", "builder.example"),
            ("ssh://ann@builder.example", "builder.example"),
        ] {
            assert_eq!(Engine { address: address.into(), context: None }.reach("0.0.0.0"), reached);
        }
    }
}
