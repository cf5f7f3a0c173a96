//! What a run leaves behind, however it ends.

mod on_cluster {
    use crate::program::{Desk, Ended, wait_for};
    use futures::StreamExt;
    use kube::{
        api::{Api, ApiResource, DynamicObject, GroupVersionKind, WatchEvent, WatchParams},
        config::Kubeconfig,
    };
    use nix::{
        sys::signal::{Signal, kill},
        unistd::Pid,
    };
    use rstest::rstest;
    use serde_json::Value;
    use std::{fs, os::unix::fs::MetadataExt, path::PathBuf, process::Stdio};

    const POD: &str =
        "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: '${workload}'}]}}";

    fn scenario(rest: &str) -> String {
        format!(
            "apiVersion: kwitness/v1\nkind: Scenario\nobserve: {{p: {{apiVersion: v1, kind: Pod, name: p}}}}\n{rest}"
        )
    }

    fn clusters(desk: &Desk) -> Vec<PathBuf> {
        fs::read_dir(desk.path("state/clusters"))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_dir())
            .collect()
    }

    /// The processes that have this cluster's folder mounted or on their command line.
    fn processes(name: &str) -> Vec<PathBuf> {
        let holds = |process: &PathBuf| {
            ["mountinfo", "cmdline"]
                .iter()
                .any(|file| fs::read_to_string(process.join(file)).is_ok_and(|text| text.contains(name)))
        };
        fs::read_dir("/proc").unwrap().map(|entry| entry.unwrap().path()).filter(holds).collect()
    }

    #[rstest]
    #[case::ctrl_c_in_a_step(Signal::SIGINT, "hold 600s", Some(130))]
    #[case::sigterm_while_starting(Signal::SIGTERM, "", Some(130))]
    #[case::sigkill_while_starting(Signal::SIGKILL, "", None)]
    #[case::sigkill_in_a_step(Signal::SIGKILL, "hold 600s", None)]
    fn nothing_outlives_a_signal(#[case] signal: Signal, #[case] step: &str, #[case] code: Option<i32>) {
        let desk = Desk::new();
        desk.write(
            "s.yaml",
            &scenario(&format!("steps: [{{apply: {POD}}}, {{expect: \"condition(p, 'Ready')\"}}, {{hold: 10m}}]")),
        );
        desk.write("out/junit.xml", "an earlier run's");
        let mut run = desk.command("run s.yaml --out out").stdout(Stdio::null()).spawn().unwrap();
        let folder =
            wait_for("the sandbox", || clusters(&desk).pop().filter(|folder| folder.join("logs/etcd.log").exists()));
        wait_for("the step", || desk.read("out/s/history.jsonl").contains(step).then_some(()));
        let name = folder.file_name().unwrap().to_str().unwrap();
        assert!(processes(name).len() > 3);

        kill(Pid::from_raw(run.id() as i32), signal).unwrap();
        assert_eq!(run.wait().unwrap().code(), code);
        if code.is_none() {
            wait_for("the supervisor to notice", || processes(name).is_empty().then_some(()));
        }
        assert_eq!((processes(name), clusters(&desk)), (vec![], vec![]));
        desk.run("check out").assert(3, &["INCONCLUSIVE", "cut short"]);
        assert!(!desk.read("out/junit.xml").contains("earlier"));
    }

    #[test]
    fn a_kept_cluster_is_private_and_stays_until_it_is_taken_down() {
        let desk = Desk::new();
        desk.write("s.yaml", &scenario(&format!("steps: [{{apply: {POD}}}, {{expect: p != null}}]")))
            .write("own-kubeconfig", "mine");
        let mut run = desk.command("run s.yaml --keep --out out");
        Ended::from(run.env("KUBECONFIG", desk.path("own-kubeconfig")).output().unwrap())
            .assert(0, &["kwitness cluster down kwitness-"]);
        assert_eq!(desk.read("own-kubeconfig"), "mine");

        let listed = desk.run("cluster list --json").json();
        let (name, kubeconfig) =
            (listed[0]["name"].as_str().unwrap(), PathBuf::from(desk.run("cluster kubeconfig").out.trim()));
        assert_eq!(listed[0]["state"], "kept");
        assert_eq!(
            [kubeconfig.as_path(), kubeconfig.parent().unwrap()].map(|path| path.metadata().unwrap().mode() & 0o77),
            [0, 0]
        );
        let config: Value = serde_json::from_slice(&fs::read(&kubeconfig).unwrap()).unwrap();
        let port: u16 =
            config["clusters"][0]["cluster"]["server"].as_str().unwrap().rsplit(':').next().unwrap().parse().unwrap();
        assert!(
            fs::read_to_string("/proc/net/tcp").unwrap().contains(&format!("0100007F:{port:04X} 00000000:0000 0A"))
        );
        let is_kubelet =
            |process: &&PathBuf| fs::read_to_string(process.join("comm")).is_ok_and(|name| name == "kubelet\n");
        assert_ne!(processes(name).iter().find(is_kubelet).unwrap().metadata().unwrap().uid(), 0);

        desk.run("cluster down").assert(0, &[name]);
        assert_eq!((processes(name), clusters(&desk)), (vec![], vec![]));
    }

    #[test]
    fn a_pod_that_never_starts_is_named_and_the_cluster_serves_the_next_run() {
        let desk = Desk::new();
        let name = desk.run("cluster up").assert(0, &[]).out.trim().to_owned();
        for (container, says) in [
            ("'kwitness.invalid/none:1'", "pass the image with --image"),
            // With no probe, Kubernetes calls a container ready for as long as it runs, however briefly.
            ("'${workload}', args: [exit, '7'], readinessProbe: {tcpSocket: {port: 1}}", "it exits with 7"),
        ] {
            let pod = POD.replace("'${workload}'", container).replace("spec: {", "spec: {restartPolicy: Never, ");
            desk.write(
                "s.yaml",
                &scenario(&format!("alone: true\ninstall: [{{manifests: {pod}}}]\nsteps: [{{expect: true}}]")),
            );
            desk.run("run s.yaml --out out").assert(3, &["c in Pod kwitness-", "cannot start", says]);
        }
        let all = "observe: {all: {apiVersion: v1, kind: Pod, namespace: '*'}}\nsteps: [{expect: size(all) == 0, within: 1s}]";
        desk.write("s.yaml", &format!("apiVersion: kwitness/v1\nkind: Scenario\n{all}"));
        desk.run("run s.yaml --out out").assert(0, &[&format!("resetting {name}")]);
    }

    /// The namespace controller empties a namespace by name, so it could go on in the next run's.
    #[tokio::test]
    async fn a_reset_gives_the_namespace_controller_no_work_under_a_name_that_comes_again() {
        let desk = Desk::new();
        desk.run("cluster up").assert(0, &[]);
        let make = "steps: [{apply: {apiVersion: v1, kind: Namespace, metadata: {name: again}}}, {expect: true}]";
        desk.write("s.yaml", &scenario(make)).run("run s.yaml --out out").assert(0, &[]);
        let file = Kubeconfig::read_from(desk.run("cluster kubeconfig").out.trim()).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(file, &Default::default()).await.unwrap();
        config.proxy_url = None;
        let client = kube::Client::try_from(config).unwrap();
        let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", "Namespace"));
        let namespaces = Api::<DynamicObject>::all_with(client, &kind);
        let since = namespaces.get("again").await.unwrap().metadata.resource_version.unwrap();
        let changes = namespaces.watch(&WatchParams::default().fields("metadata.name=again"), &since).await.unwrap();

        desk.run("run s.yaml --out out").assert(0, &["resetting"]);
        let mut changes = changes.boxed();
        while let WatchEvent::Modified(namespace) = changes.next().await.unwrap().unwrap() {
            let is_held = namespace.data["spec"]["finalizers"][0] == "kubernetes";
            assert!(!is_held || namespace.metadata.deletion_timestamp.is_none(), "{namespace:?}");
        }
    }
}
