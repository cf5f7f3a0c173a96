//! Takes away the route out of a kind cluster.

use super::{Handle, KIND_LABEL, words};
use crate::Result;

/// Refuses the connections that a node or its pods begin over the Docker network. Replies still pass.
const RAISE: &str = r#"
for tables in iptables ${ipv6:+ip6tables}; do
    $tables -w -N KWITNESS
    $tables -w -A KWITNESS -m conntrack --ctdir REPLY -j RETURN
    $tables -w -A KWITNESS -j REJECT
    $tables -w -I FORWARD -o eth0 -j KWITNESS
    $tables -w -I OUTPUT -o eth0 -j KWITNESS
done
[ -z "$ipv6" ] || ip6tables -w -I KWITNESS -p ipv6-icmp -j RETURN
"#;

/// Makes an exception for each argument.
const ADMIT: &str = r#"
for address; do
    case $address in
    *:*) [ -z "$ipv6" ] || ip6tables -w -I KWITNESS -d "$address" -j RETURN ;;
    *) iptables -w -I KWITNESS -d "$address" -j RETURN ;;
    esac
done
"#;

/// Leaves the nodes and their pods able to reach only each other.
pub(super) async fn raise(cluster: &Handle<'_>) -> Result<()> {
    let mut allowed = addresses(cluster, &cluster.containers(KIND_LABEL).await?).await?;
    let pods = cluster.settings.config["networking"]["podSubnet"].as_str().unwrap_or("10.244.0.0/16,fd00:10:244::/56");
    allowed.extend(pods.split(',').map(Into::into));
    on_each_node(cluster, &[RAISE, ADMIT].concat(), &allowed).await
}

/// Lets them reach this container too, and gives its addresses.
pub(super) async fn admit(cluster: &Handle<'_>, container: &str) -> Result<Vec<String>> {
    let addresses = addresses(cluster, &[container.into()]).await?;
    on_each_node(cluster, ADMIT, &addresses).await.map(|()| addresses)
}

/// Undoes [`admit`].
pub(super) async fn shut_out(cluster: &Handle<'_>, container: &str) -> Result<()> {
    on_each_node(cluster, &ADMIT.replace(" -I ", " -D "), &addresses(cluster, &[container.into()]).await?).await
}

async fn addresses(cluster: &Handle<'_>, containers: &[String]) -> Result<Vec<String>> {
    let format = "{{range .NetworkSettings.Networks}}{{.IPAddress}} {{.GlobalIPv6Address}} {{end}}";
    let found = words(cluster.docker().args(["inspect", "--format", format]).args(containers), cluster.soon()).await?;
    Ok(found.into_iter().filter(|word| word.parse::<std::net::IpAddr>().is_ok()).collect())
}

async fn on_each_node(cluster: &Handle<'_>, script: &str, addresses: &[String]) -> Result<()> {
    if cluster.settings.allows_egress {
        return Ok(());
    }
    let script = format!("ipv6=$(ip -6 route show default 2>/dev/null)\nset -e{script}");
    let command: Vec<_> = ["sh", "-s"].into_iter().chain(addresses.iter().map(String::as_str)).collect();
    for node in cluster.nodes().await? {
        cluster.exec(&node, &command, script.as_bytes()).await?;
    }
    Ok(())
}
