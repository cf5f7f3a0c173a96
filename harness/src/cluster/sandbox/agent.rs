//! Runs inside a sandbox: relays the API server's port, and starts programs for the harness.

use super::{
    control::{Reply, Request},
    layout,
};
use crate::{Result, error::Doing};
use base64::{Engine, prelude::BASE64_STANDARD};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use std::{
    collections::HashMap,
    fs,
    io::{self, Write},
    os::fd::AsFd,
    process::Stdio,
    sync::{Arc, Mutex},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream, UnixListener, UnixStream},
    process::{Child, Command},
    sync::{mpsc, oneshot},
};

/// For each service, the way to ask for its restart and hear that the old process is gone.
type Services = Arc<Mutex<HashMap<String, mpsc::UnboundedSender<oneshot::Sender<()>>>>>;

/// Serves the two listeners that came as standard input and output.
pub(super) fn main() -> Result<()> {
    // Standard error is a pipe to the supervisor. If that died before process 1 was tied to it, this is the only sign.
    std::thread::spawn(|| {
        while poll(&mut [PollFd::new(io::stderr().as_fd(), PollFlags::empty())], PollTimeout::NONE).is_err() {}
        std::process::exit(1)
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().doing("start the agent")?;
    runtime.block_on(serve()).doing("serve the harness")
}

async fn serve() -> io::Result<()> {
    let api = std::net::TcpListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    let control = std::os::unix::net::UnixListener::from(io::stdout().as_fd().try_clone_to_owned()?);
    api.set_nonblocking(true).and(control.set_nonblocking(true))?;
    let (api, control) = (TcpListener::from_std(api)?, UnixListener::from_std(control)?);
    let services = Services::default();
    loop {
        tokio::select! {
            accepted = api.accept() => drop(accepted.map(|(outer, _)| tokio::spawn(relay(outer)))),
            accepted = control.accept() => drop(tokio::spawn(answer(accepted?.0, services.clone()))),
        }
    }
}

async fn relay(mut outer: TcpStream) -> io::Result<()> {
    let mut inner = TcpStream::connect(layout::API_SERVER).await?;
    outer.set_nodelay(true).and(inner.set_nodelay(true))?;
    tokio::io::copy_bidirectional_with_sizes(&mut outer, &mut inner, 1 << 16, 1 << 16).await.map(drop)
}

async fn answer(mut stream: UnixStream, services: Services) -> io::Result<()> {
    let (input, mut output) = stream.split();
    let (mut input, mut line) = (BufReader::with_capacity(1 << 16, input), String::new());
    input.read_line(&mut line).await?;
    let done = match serde_json::from_str(&line)? {
        Request::Run(command) => run(&command, &mut input).await,
        Request::Start(command) => start(command, &services),
        Request::Restart(name) => restart(&name, &services).await,
    };
    // Closing a socket with unread input would reset it, and the reply would be lost.
    tokio::io::copy(&mut input, &mut tokio::io::sink()).await?;
    let reply: Reply = done.map(|printed| BASE64_STANDARD.encode(printed)).map_err(|error| error.to_string());
    output.write_all(&serde_json::to_vec(&reply)?).await
}

async fn run(command: &[String], input: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut child = Command::new(&command[0]);
    let mut child =
        child.args(&command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut stdin = child.stdin.take().expect("standard input is piped");
    let (_, ended) = tokio::join!(async move { tokio::io::copy(input, &mut stdin).await }, child.wait_with_output());
    let ended = ended?;
    if ended.status.success() {
        return Ok(ended.stdout);
    }
    Err(io::Error::other(format!("{} ({})", String::from_utf8_lossy(&ended.stderr).trim(), ended.status)))
}

fn spawn(command: &[String]) -> io::Result<Child> {
    let log = fs::File::options().create(true).append(true).open(format!("{}/{}.log", layout::LOGS, command[0]))?;
    Command::new(&command[0]).args(&command[1..]).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()
}

/// A service that ends unasked is not started again: a run on a cluster that failed must not look sound.
fn start(command: Vec<String>, services: &Services) -> io::Result<Vec<u8>> {
    let (sender, mut restarts) = mpsc::unbounded_channel::<oneshot::Sender<()>>();
    let mut child = spawn(&command)?;
    services.lock().expect("no holder panics").insert(command[0].clone(), sender);
    tokio::spawn(async move {
        let ended = loop {
            tokio::select! {
                ended = child.wait() => break ended?,
                Some(asker) = restarts.recv() => {
                    child.kill().await?;
                    child = spawn(&command)?;
                    let _ = asker.send(());
                }
            }
        };
        let failure = format!("{} {ended}", command[0]);
        fs::File::create_new(format!("{}/{}", layout::LOGS, layout::FAILURE))?.write_all(failure.as_bytes())
    });
    Ok(Vec::new())
}

async fn restart(name: &str, services: &Services) -> io::Result<Vec<u8>> {
    let (asker, restarted) = oneshot::channel();
    let _ = services.lock().expect("no holder panics").get(name).map(move |service| service.send(asker));
    restarted.await.map(|()| Vec::new()).map_err(|_| io::Error::other(format!("{name} is not running")))
}
