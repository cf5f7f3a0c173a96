//! `kwitness explore`, from a scenario with no fault to a file that replays one.

mod on_cluster {
    use crate::program::Desk;

    #[test]
    fn finds_a_lost_hook_and_its_file_fails_only_with_the_defect() {
        let (desk, switch) = (Desk::new(), "--defect securecodebox-hook-lost");
        let ended = desk.run(&format!("explore securecodebox/scan --max-points 1 --jobs 1 --out out --json {switch}"));
        let report = ended.assert(1, &["Tried 1 of"]).json();
        let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
        assert_eq!(finding["file"], "out/finding-1.yaml");
        assert!(finding["fault"].as_str().unwrap().starts_with("delete what is made by create jobs"), "{finding}");
        assert!(ended.all.contains(&format!("kwitness run out/finding-1.yaml {switch}")), "{}", ended.all);

        let summary: serde_json::Value = serde_json::from_str(&desk.read("out/summary.json")).unwrap();
        let runs: Vec<_> =
            summary["results"].as_array().unwrap().iter().map(|run| [&run["group"], &run["verdict"]]).collect();
        assert_eq!(runs, [["learn", "pass"], ["points", "fail"], ["confirm", "fail"], ["confirm", "fail"]]);
        assert!(ended.all.contains(&format!("kwitness run out/points/point-1.yaml {switch}")), "{}", ended.all);
        desk.run("run out/finding-1.yaml --out fixed").assert(0, &["PASS"]);
    }

    #[test]
    fn a_search_that_could_try_nothing_is_no_pass() {
        Desk::new().run("explore kubescape/scan --budget 1ms --out out").assert(3, &["Tried 0 of"]);
    }
}
