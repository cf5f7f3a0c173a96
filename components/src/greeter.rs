//! The tutorial's operator. It gives each Greeter a web server, and says in `status.ready` whether that is ready.

use crate::shared::{self, Client, Resource, Wake, items, name_of, owner_reference};
use anyhow::Result;
use serde_json::{Value, json};
use std::process::ExitCode;

const GREETERS: Resource = Resource::new("example.test/v1", "Greeter", "greeters");
const PODS: Resource = Resource::new("v1", "Pod", "pods");

#[derive(clap::Parser)]
struct Flags {
    /// The web server's image
    #[arg(long)]
    image: String,
    /// The mistake that the tutorial finds: a Greeter that has been ready is taken to be done
    #[arg(long)]
    skip_ready: bool,
}

/// The operator's `main`.
pub fn main(arguments: Vec<String>) -> ExitCode {
    shared::main(arguments, async |flags: Flags| {
        let (client, wake) = (Client::new("greeter")?, Wake::default());
        let _watches = [GREETERS, PODS].map(|kind| wake.on(&client, &kind, client.namespace()));
        loop {
            wake.after(reconcile(&client, &flags).await).await;
        }
    })
}

async fn reconcile(client: &Client, flags: &Flags) -> Result<()> {
    for greeter in client.list(&GREETERS, client.namespace()).await? {
        if flags.skip_ready && greeter["status"]["ready"] == true {
            continue;
        }
        let pod = client.get(&PODS.path_to(client.namespace(), name_of(&greeter))).await?;
        let ready = pod.as_ref().is_some_and(is_ready);
        client.update_status(&GREETERS, &greeter, |status| status["ready"] = ready.into()).await?;
        if pod.is_none() {
            client.create(&PODS, &server(&greeter, client.namespace(), &flags.image)).await?;
        }
    }
    Ok(())
}

fn is_ready(pod: &Value) -> bool {
    items(&pod["status"]["conditions"]).iter().any(|one| one["type"] == "Ready" && one["status"] == "True")
}

fn server(greeter: &Value, namespace: &str, image: &str) -> Value {
    let name = name_of(greeter);
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": name,
            "namespace": namespace,
            "labels": {"greeter": name},
            "ownerReferences": [owner_reference(greeter)],
        },
        "spec": {"containers": [{"name": "server", "image": image, "args": ["serve"]}]},
    })
}
