//! Reads the verb and the resource of a request from its method and path, as the API server does.

use super::Request;
use http::{Method, Uri};

/// Nothing for discovery, health and other paths that name no resource.
pub(super) fn describe(method: &Method, uri: &Uri, body: &[u8]) -> Option<Request> {
    let parts: Vec<_> = uri.path().trim_matches('/').split('/').collect();
    let (["api", _, rest @ ..] | ["apis", _, _, rest @ ..]) = &parts[..] else { return None };
    let (namespace, rest) = match rest {
        ["namespaces", _, "status" | "finalize"] => ("", rest),
        ["namespaces", namespace, within @ ..] if !within.is_empty() => (*namespace, within),
        _ => ("", rest),
    };
    let is_watch = uri.query().unwrap_or_default().split('&').any(|pair| matches!(pair, "watch=true" | "watch=1"));
    let verb = match *method {
        Method::POST => "create",
        Method::PUT => "update",
        Method::PATCH => "patch",
        Method::DELETE => "delete",
        _ if is_watch => "watch",
        _ if rest.len() > 1 => "get",
        _ => "list",
    };
    let in_body = || Some(serde_json::from_slice::<serde_json::Value>(body).ok()?["metadata"]["name"].as_str()?.into());
    Some(Request {
        verb: verb.into(),
        resource: [Some(*rest.first()?), rest.get(2).copied()].into_iter().flatten().collect::<Vec<_>>().join("/"),
        namespace: namespace.into(),
        name: rest.get(1).map(|name| (*name).into()).or_else(in_body).unwrap_or_default(),
        ..Request::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use rstest::rstest;

    #[rstest]
    #[case("PATCH /apis/x.io/v1/namespaces/a/scans/s/status?fieldManager=m", "patch scans/status a s")]
    #[case("POST /apis/batch/v1/namespaces/a/jobs", "create jobs a made")]
    #[case("GET /api/v1/namespaces/a", "get namespaces  a")]
    #[case("PUT /api/v1/namespaces/a/finalize", "update namespaces/finalize  a")]
    #[case("GET /api/v1/pods/p?limit=1&watch=true", "watch pods  p")]
    #[case("GET /apis/apps/v1", "")]
    #[case("GET /readyz", "")]
    fn reads(#[case] line: &str, #[case] expected: &str) {
        let (method, uri) = line.split_once(' ').unwrap();
        let found = describe(&method.parse().unwrap(), &uri.parse().unwrap(), br#"{"metadata": {"name": "made"}}"#);
        assert_eq!(
            found.map(|one| [one.verb, one.resource, one.namespace, one.name].join(" ")).unwrap_or_default(),
            expected
        );
    }
}
