//! Containers that live beside a kind cluster, on its network. testcontainers starts them, and they end with it.

use super::{Handle, fence, words};
use crate::{
    Error, Result,
    cluster::{Container, Neighbour},
    error::Doing,
    process, progress,
};
use testcontainers::{
    ContainerRequest, GenericImage, ImageExt, ReuseDirective, core::IntoContainerPort, runners::AsyncRunner,
};

/// Its value is the name of the cluster.
const LABEL: &str = "kwitness.cluster";

/// Starts `image` under the host name `name`, with `port` published as `published` (0 is any free one).
pub(super) async fn start(
    cluster: &Handle<'_>,
    name: &str,
    image: ContainerRequest<GenericImage>,
    port: u16,
    published: u16,
) -> Result<Neighbour> {
    let format = "{{range $name, $_ := .NetworkSettings.Networks}}{{$name}} {{end}}";
    let mut inspect = cluster.docker();
    let networks = words(inspect.args(["inspect", "--format", format]).args(cluster.nodes().await?), cluster.soon());
    let network = networks.await?.pop().ok_or_else(|| Error::setup("the cluster's nodes are on no network"))?;
    let address = cluster.settings.listens_on().to_owned();
    let reached = cluster.settings.engine.reach(&address);
    let request = image
        .with_mapped_port(published, port.tcp())
        .with_container_name(name)
        .with_network(network)
        .with_label(LABEL, &cluster.record.name)
        .with_startup_timeout(cluster.soon())
        .with_host_config_modifier(move |host| {
            let bindings = host.port_bindings.iter_mut().flat_map(|ports| ports.values_mut()).flatten().flatten();
            bindings.for_each(|binding| binding.host_ip = Some(address.clone()));
        })
        // It must outlive this process, as the cluster may.
        .with_reuse(ReuseDirective::Always);
    let container = request.start().await.doing(format!("start {name}")).map_err(|error| {
        error.hint(format!(
            "testcontainers ignores Docker contexts; try DOCKER_HOST={}",
            cluster.settings.engine.address
        ))
    })?;
    let ip = fence::admit(cluster, name).await?.first().and_then(|ip| ip.parse().ok());
    let ip = ip.ok_or_else(|| Error::setup(format!("{name} has no address; see `docker logs {name}`")))?;
    let published = container.get_host_port_ipv4(port).await.doing(format!("find the port of {name}"))?;
    Ok(Neighbour { name: name.into(), ip, address: format!("{reached}:{published}") })
}

/// Gives the engine the container's image, unless it has it, and starts the container.
pub(super) async fn start_from_archive(cluster: &Handle<'_>, container: &Container<'_>) -> Result<Neighbour> {
    let image = &container.archive.images[0].name;
    if words(cluster.docker().args(["image", "inspect", "--format={{.Id}}", image]), cluster.soon()).await.is_err() {
        let (_stage, mut load) = (progress::stage(format!("loading {image} into the engine")), cluster.docker());
        process::output(load.args(["load", "--input"]).arg(&container.archive.path), cluster.record.scaled(600))
            .await?;
    }
    let (repository, tag) = image.rsplit_once(':').unwrap_or((image, "latest"));
    let request = GenericImage::new(repository, tag).with_cmd(container.arguments.clone()).with_cap_drop("ALL");
    let request =
        container.variables.iter().fold(request, |request, (name, value)| request.with_env_var(*name, *value));
    let name = format!("{}-{:08x}", cluster.record.name, rand::random::<u32>());
    start(cluster, &name, request, container.port, 0).await
}

/// Removes one container. Its address may go to another, which the cluster must not reach.
pub(super) async fn stop(cluster: &Handle<'_>, name: &str) -> Result<()> {
    fence::shut_out(cluster, name).await?;
    remove(cluster, &[name.into()]).await
}

/// Removes all that was started beside the cluster.
pub(super) async fn stop_all(cluster: &Handle<'_>) -> Result<()> {
    remove(cluster, &cluster.containers(LABEL).await?).await
}

async fn remove(cluster: &Handle<'_>, containers: &[String]) -> Result<()> {
    if !containers.is_empty() {
        process::output(cluster.docker().args(["rm", "--force", "--volumes"]).args(containers), cluster.soon()).await?;
    }
    Ok(())
}
