//! Names and addresses that the harness and the sandbox's own processes agree on.

/// In the cluster's folder: the agent's socket.
pub(super) const SOCKET: &str = "control.sock";
/// In the cluster's folder: which host file appears where under [`HOME`], as JSON.
pub(super) const MOUNTS: &str = "mounts.json";
/// In the cluster's folder: what the supervisor and the agent print.
pub(super) const SUPERVISOR_LOG: &str = "supervisor.log";
/// In the cluster's folder and in [`HOME`]: a log for each service.
pub(super) const LOGS: &str = "logs";
/// Among the logs: the name of the first service that ended unasked, and how it ended.
pub(super) const FAILURE: &str = "failure";

/// Inside: programs, keys and configuration. Services run in it.
pub(super) const HOME: &str = "/run/kwitness";
/// Inside: where programs are looked for.
pub(super) const PATH: &str = "/run/kwitness/bin:/run/kwitness/runc:/usr/sbin:/usr/bin:/sbin:/bin";
/// Inside: the libraries that runc needs.
pub(crate) const LIBRARIES: &str = "/run/kwitness/lib";
/// Inside: the node's address, which is also the pods' gateway and name server.
pub(super) const NODE_ADDRESS: &str = "10.244.0.1";
/// Inside: the API server.
pub(super) const API_SERVER: &str = "127.0.0.1:6443";
