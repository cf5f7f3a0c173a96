//! No secret is left in any output or file, unless it is asked for.

use crate::program::Desk;
use base64::{Engine, prelude::BASE64_STANDARD};
use std::{fs, path::Path};

/// A desk with the files of `tests/secrets` in `in`.
fn desk() -> Desk {
    let (desk, inputs) = (Desk::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/secrets"));
    for (name, text) in texts(&inputs) {
        desk.write(&name.replacen(inputs.to_str().unwrap(), "in", 1), &text);
    }
    fs::create_dir(desk.path("tmp")).unwrap();
    desk
}

/// The path and the text of each file below `folder`.
fn texts(folder: &Path) -> Vec<(String, String)> {
    let of_path = |path: &Path| match path.is_dir() {
        true => texts(path),
        false => vec![(path.display().to_string(), String::from_utf8_lossy(&fs::read(path).unwrap()).into())],
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| of_path(&entry.unwrap().path())).collect()
}

/// Each line that holds one of `values` or its base64, with the name of its text.
fn leaks(texts: &[(String, String)], values: &[&str]) -> Vec<String> {
    // The last characters of base64 depend on what follows the value.
    let encoded = |value: &str| BASE64_STANDARD.encode(value)[..value.len() * 4 / 3].to_owned();
    let forms: Vec<_> = values.iter().flat_map(|value| [(*value).to_owned(), encoded(value)]).collect();
    let lines = texts.iter().flat_map(|(name, text)| text.lines().map(move |line| (name, line)));
    let leaked = lines.filter_map(|(name, line)| Some((name, forms.iter().find(|form| line.contains(*form))?, line)));
    leaked.map(|(name, form, line)| format!("{form} in {name}: {line:.300}")).collect()
}

#[test]
fn a_typo_in_the_variable_shows_nothing() {
    let ended: crate::program::Ended =
        desk().command("run in/pw.yaml").env("KWITNESS_SHOW_SECRETS", "flase").output().unwrap().into();
    ended.assert(2, &["--show-secrets"]);
}

mod on_cluster {
    use super::*;
    use crate::program::Ended;

    const MARKED: [&str; 19] = [
        "PWflag",
        "PWfileset",
        "PWsecret",
        "PWconfigmap",
        "PWenv",
        "PWready",
        "PWheader",
        "PWbody",
        "PWquery",
        "PWlog",
        "PWpatch",
        "PWbad",
        "PWupgrade",
        "PWexpect",
        "new-value",
        "old-value",
        "kept-out",
        "first-value",
        "second-value",
    ];

    #[test]
    fn no_marked_value_is_left_anywhere() {
        let (desk, mut printed) = (desk(), Vec::new());
        let others = "in/secret-copy.yaml in/secret-in-diff.yaml in/secret-literal.yaml in/secret-rotated.yaml";
        for (line, code, says) in [
            ("run in/pw.yaml --set db.password=PWflag0 --out out/pw", 1, "--set db.password=REDACTED-"),
            ("report out/pw --issue", 0, "## pw: \"expect Secret s\": nothing matched"),
            (&format!("run {others} --out out/others"), 1, "2 pass, 2 fail"),
            ("check out --json", 1, "\"verdict\": \"pass\""),
            ("check out/others", 1, "2 pass, 2 fail"),
        ] {
            let ended: Ended = desk.command(line).env("TMPDIR", desk.path("tmp")).output().unwrap().into();
            printed.push((line.to_owned(), ended.assert(code, &[says]).all.clone()));
        }
        let all = [printed, texts(&desk.path("out")), texts(&desk.path("tmp"))].concat();
        assert!(all.iter().any(|(name, _)| name.contains("pw/cluster/")), "the cluster's logs are among them");
        assert!(all.iter().any(|(name, log)| name.contains("logs/logger") && log.contains("DB_PASSWORD=REDACTED-")));
        assert_eq!(leaks(&all, &MARKED), [""; 0]);
    }

    #[test]
    fn the_flag_keeps_real_values() {
        let (desk, real) = (desk(), BASE64_STANDARD.encode("old-value-2"));
        desk.run("run in/secret-copy.yaml --out out --show-secrets").assert(1, &[&real]);
        assert!(desk.read("out/secret-copy/history.jsonl").contains(&real));
        assert_eq!(leaks(&texts(&desk.path("out")), &["REDACTED"]), [""; 0]);
        desk.run("check out --show-secrets").assert(1, &[&real]);
        desk.run("check out").assert(1, &["1 fail"]);
        desk.run("report out --issue").assert(0, &["the copy holds"]);
    }
}
