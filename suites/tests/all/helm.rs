//! What Helm is given stays private, and ends with kwitness.

mod on_cluster {
    use crate::program::{Desk, wait_for};
    use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

    const SCENARIO: &str = "apiVersion: kwitness/v1\nkind: Scenario\nsteps: [expect: true]\n\
        install: [chart: {release: a, chart: ./chart, values: {a: PWvalue}, set: ['b=PWset,pin=48151623']}]";

    /// A folder with the scenario, and a `helm` that runs `script` when it is asked to render the chart.
    fn desk_with_helm(script: &str) -> Desk {
        let desk = Desk::new();
        desk.write("s.yaml", SCENARIO).write("chart/Chart.yaml", "name: a").write("tmp/.keep", "");
        desk.install("helm", &format!("[ \"$1\" = template ] || exit 0\n{script}"));
        desk
    }

    fn is_running(id: &str) -> bool {
        fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
    }

    #[test]
    fn neither_helm_nor_its_values_outlive_a_sigkill() {
        let desk = desk_with_helm("echo \"$@\" > arguments; cat > input; sleep 600 & echo $$ $! > ids; wait");
        let mut command = desk.command("run s.yaml --out out");
        let mut run = command.env("TMPDIR", desk.path("tmp")).stdout(Stdio::null()).spawn().unwrap();
        wait_for("helm to run", || desk.read("ids").ends_with('\n').then_some(()));
        let entries = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let folders = || entries(desk.path("tmp")).filter(|path| path.is_dir()).collect::<Vec<_>>();
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        let files = folders().into_iter().flat_map(entries);
        let files: Vec<_> = files.map(|file| (fs::read_to_string(&file).unwrap(), mode(file))).collect();
        let folder_modes: Vec<_> = folders().into_iter().map(mode).collect();

        run.kill().unwrap();
        run.wait().unwrap();
        assert_eq!((folder_modes, files), (vec![0o700], vec![("PWset".into(), 0o600)]));
        assert_eq!(desk.read("input"), r#"{"a":"PWvalue"}"#);
        assert!(!desk.read("arguments").contains("PWset"), "{}", desk.read("arguments"));
        wait_for("helm and its child to end", || (!desk.read("ids").split_whitespace().any(is_running)).then_some(()));
        wait_for("the values to be removed", || folders().is_empty().then_some(()));
    }

    #[test]
    fn a_failure_shows_the_command_without_the_values() {
        let desk = desk_with_helm("exit 1");
        let ended = desk.run("run s.yaml --out out");
        ended.assert(3, &["this command failed", "--set=pin=..."]);
        assert!(!ended.all.contains("PWset") && !ended.all.contains("48151623"), "{}", ended.all);
    }
}
