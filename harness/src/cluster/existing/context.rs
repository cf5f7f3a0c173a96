//! Takes one context out of the user's kubeconfig, which is never written to.

use crate::{Error, Result, cluster::Options, error::causes, text};
use kube::config::Kubeconfig;

/// A kubeconfig with nothing but the context that `--context` names, which is its current one.
pub(super) fn chosen(options: &Options) -> Result<Kubeconfig> {
    let Some(name) = &options.context else {
        return Err(Error::input("--backend existing needs --context; the current context is never assumed")
            .hint("name one from: kubectl config get-contexts"));
    };
    let file = options.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from);
    only(file.map_err(|error| Error::input(format!("cannot read the kubeconfig: {}", causes(&error))))?, name)
}

fn only(mut file: Kubeconfig, name: &str) -> Result<Kubeconfig> {
    let Some(context) = file.contexts.iter().find(|one| one.name == name).and_then(|one| one.context.clone()) else {
        let known = file.contexts.iter().map(|one| one.name.as_str());
        return Err(
            Error::input(format!("the kubeconfig has no context called {name}")).hint(text::suggestion(name, known))
        );
    };
    file.contexts.retain(|one| one.name == name);
    file.clusters.retain(|one| one.name == context.cluster);
    file.auth_infos.retain(|one| Some(&one.name) == context.user.as_ref());
    Ok(Kubeconfig { current_context: Some(name.into()), ..file })
}

/// The address of the API server in a kubeconfig that [`chosen`] gave.
pub(super) fn server(file: &Kubeconfig) -> Option<&str> {
    file.clusters.first()?.cluster.as_ref()?.server.as_deref()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_another_context_is_kept() {
        let file = Kubeconfig::from_yaml(
            "current-context: production
contexts: [{name: production, context: {cluster: p, user: p}}, {name: test, context: {cluster: t, user: t}}]
clusters: [{name: p, cluster: {server: 'https://p.invalid'}}, {name: t, cluster: {server: 'https://t.invalid'}}]
users: [{name: p, user: {token: production}}, {name: t, user: {token: own}}]",
        );
        let written = serde_json::to_string(&only(file.unwrap(), "test").unwrap()).unwrap();
        assert!(written.contains("\"own\"") && written.contains("t.invalid"), "{written}");
        assert!(!written.contains("production") && !written.contains("p.invalid"), "{written}");
    }
}
