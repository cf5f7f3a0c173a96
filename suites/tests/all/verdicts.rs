//! Scenarios that it is easy to get a wrong verdict on. The first line of each file in `tests/verdicts` has the right one,
//! and a `says` line has text that the user must be told.

mod on_cluster {
    use crate::{program::Ended, support::PROGRAM};
    use rstest::rstest;
    use std::{path::PathBuf, process::Command};

    #[rstest]
    fn is_right_live_and_stored(
        #[base_dir = "tests/verdicts"]
        #[files("*.yaml")]
        file: PathBuf,
    ) {
        let (text, out) = (std::fs::read_to_string(&file).unwrap(), tempfile::tempdir().unwrap());
        let right = text.strip_prefix("# right: ").unwrap().split('.').next().unwrap();
        let says: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("# says: ")).collect();

        let live: Ended =
            Command::new(PROGRAM).arg("run").arg(&file).arg("--out").arg(out.path()).output().unwrap().into();
        let verdict = ["pass", "fail", "bad-input", "inconclusive"][live.code as usize];
        assert!(right.split('|').any(|right| right == verdict), "expected {right}:\n{}", live.all);
        live.assert(live.code, &says);
        if verdict != "bad-input" {
            Ended::from(Command::new(PROGRAM).arg("check").arg(out.path()).output().unwrap()).assert(live.code, &says);
        }
    }
}
