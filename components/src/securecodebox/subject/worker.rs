//! One program for scanner, parser and hook. It uses every URL that it is given, and reports its finish only then.

use super::{Order, PORT, Report};
use crate::{
    securecodebox::{
        kinds::SCANS,
        store::{http, send},
    },
    shared::Client,
};
use anyhow::{Result, bail, ensure};
use serde_json::json;
use std::time::Duration;

const RESULT: &str = "/home/securecodebox/raw.txt";

#[derive(clap::Parser)]
pub(in super::super) struct Flags {
    /// `scanner`, `parser`, or a hook's name
    #[arg(long, env = "TASK")]
    task: String,
    #[arg(long, env = "SCAN_NAME")]
    scan: String,
    /// A scanner's targets, or else the presigned URLs
    arguments: Vec<String>,
}

pub(in super::super) async fn run(flags: Flags) -> Result<()> {
    let (http, report) = (http()?, Report { task: format!("{}/{}", flags.scan, flags.task) });
    let tell = |path: &str| send(http.post(format!("http://receiver:{PORT}/{path}")).json(&report));
    // A new Service takes a moment to lead anywhere.
    while let Err(error) = tell("start").await {
        if !error.downcast_ref().is_some_and(reqwest::Error::is_connect) {
            return Err(error);
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    loop {
        match serde_json::from_str(&tell("ask").await?)? {
            Order::Hold => {}
            Order::Succeed => break,
            Order::Fail | Order::FailOnce => bail!("told to fail"),
        }
    }
    work(&flags, &http).await?;
    tell("finish").await.map(drop)
}

/// The raw result has a line for each target, and each line is a finding. A writing hook adds its name to both.
async fn work(flags: &Flags, http: &reqwest::Client) -> Result<()> {
    let lines = async |url: &str| anyhow::Ok(send(http.get(url)).await?.lines().map(String::from).collect::<Vec<_>>());
    match (flags.task.as_str(), &flags.arguments[..]) {
        ("scanner", targets) => Ok(std::fs::write(RESULT, targets.join("\n"))?),
        ("parser", [raw, new_findings]) => publish(flags, http, new_findings, &lines(raw).await?).await,
        (_, [raw, findings]) => {
            let findings: Vec<String> = serde_json::from_str(&send(http.get(findings)).await?)?;
            ensure!(findings == lines(raw).await?, "the findings do not match the raw result");
            Ok(())
        }
        (hook, [raw, findings, new_raw, new_findings]) => {
            // The raw result is written last, so a run that was cut short can be made again from it.
            send(http.get(findings)).await?;
            let mut findings = lines(raw).await?;
            findings.push(hook.into());
            publish(flags, http, new_findings, &findings).await?;
            send(http.put(new_raw).body(findings.join("\n"))).await.map(drop)
        }
        (_, urls) => bail!("{} URLs were given", urls.len()),
    }
}

/// Uploads the findings and writes their count in the Scan, as secureCodeBox's own parsers and hooks do.
async fn publish(flags: &Flags, http: &reqwest::Client, url: &str, findings: &[String]) -> Result<()> {
    send(http.put(url).json(findings)).await?;
    let client = Client::new("securecodebox-worker")?;
    let path = format!("{}/status", SCANS.path_to(client.namespace(), &flags.scan));
    client.patch(&path, &json!({"status": {"findings": {"count": findings.len()}}})).await.map(drop)
}
