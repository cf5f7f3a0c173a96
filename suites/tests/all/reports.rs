//! Reports, from a history whose status holds markup and terminal escapes.

use crate::program::{Desk, Ended};
use serde_json::json;
use std::process::Command;

const HOSTILE: &str = "<img src=x onerror=alert(1)>]]>\u{1b}[31m```|[a](b)";

fn stored_run() -> Desk {
    let object = |phase: &str| json!({"kind": "Scan", "metadata": {"name": HOSTILE}, "status": {"phase": phase}});
    let check = json!({"name": format!("check {HOSTILE}"), "claim": "scan.status.phase != ''", "implies": "scan.status.phase == 'Running'"});
    let events = [
        json!({"event": "header", "format": 1, "scenario": HOSTILE, "summary": HOSTILE, "target": "upstream", "again": HOSTILE, "started": "2026-01-01T00:00:00Z"}),
        json!({"event": "plan", "names": {"scan": "object"}, "define": {}, "sources": {}, "checks": [check], "promises": []}),
        json!({"event": "put", "source": "scan", "object": object("Running")}),
        json!({"event": "read", "source": "scan", "began": 0}),
        json!({"event": "ready"}),
        json!({"event": "step", "index": 0, "what": HOSTILE}),
        json!({"event": "fault", "index": 0, "what": HOSTILE, "phase": "begun", "disables": false}),
        json!({"event": "put", "source": "scan", "object": object(HOSTILE)}),
        json!({"event": "problem", "message": HOSTILE, "badInput": false}),
        json!({"event": "stop"}),
        json!({"event": "end"}),
    ];
    let line = |(index, mut event): (usize, serde_json::Value)| {
        event["t"] = json!(index * 1_000_000);
        format!("{event}\n")
    };
    let desk = Desk::new();
    desk.write("run/s/history.jsonl", &events.into_iter().enumerate().map(line).collect::<String>());
    desk.write("run/s/logs/operator.1234.main.log", &format!("2026-01-01T00:00:06.5Z about to lie {HOSTILE}\n"));
    desk.run("report run").assert(0, &["report.html"]);
    desk
}

/// What is outside the fenced blocks.
fn prose(markdown: &str) -> String {
    let parts: Vec<_> = markdown.split("````").collect();
    assert!(parts.len() > 1 && parts.len() % 2 == 1, "{markdown}");
    parts.into_iter().step_by(2).collect()
}

#[test]
fn hostile_text_stays_text_in_every_report() {
    let desk = stored_run();
    let (terminal, issue) =
        (desk.run("check run").assert(1, &["onerror"]).all.clone(), desk.run("report run --issue").out);
    let [html, junit, markdown] =
        ["report.html", "junit.xml", "summary.md"].map(|name| desk.read(&format!("run/{name}")));
    for report in [&terminal, &issue, &html, &junit, &markdown] {
        assert!(report.contains("onerror") && !report.contains('\u{1b}'), "{report}");
    }
    for report in [html, junit, prose(&markdown), prose(&issue)] {
        assert!(!report.contains("<img") && !report.contains("]]>"), "{report}");
    }
    assert!(!prose(&markdown).contains("[a](b)") && !prose(&issue).contains("[a](b)"));
}

#[test]
fn a_click_in_a_browser_shows_the_change_and_the_log() {
    let desk = stored_run();
    // The page forbids scripts, so the test's own page holds it in a frame and does the clicking.
    let driver = "<iframe src=run/report.html width=1000 height=800></iframe><pre id=seen></pre><script>
        onload = () => {
            const page = frames[0].document, shown = () => [...page.querySelectorAll('.detail')].filter(one => one.offsetHeight);
            const before = shown().length, bar = page.querySelectorAll('.witness a')[1];
            const marked = page.querySelector('.witness .mark').offsetLeft == bar.offsetLeft;
            bar.click();
            setTimeout(() => seen.textContent = `before ${before}, marked ${marked}, images ${page.images.length}, ` + shown().map(one => one.textContent), 100);
        }</script>";
    desk.write("driver.html", driver);
    let browse = |browser| {
        let mut command = Command::new(browser);
        command.args([
            "--headless",
            "--no-sandbox",
            "--allow-file-access-from-files",
            "--virtual-time-budget=5000",
            "--dump-dom",
        ]);
        command.args([
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]);
        command
            .arg(format!("--user-data-dir={}", desk.path("profile").display()))
            .arg(desk.path("driver.html"))
            .output()
    };
    let ended = Ended::from(browse("chromium").or_else(|_| browse("google-chrome")).expect("Chromium is installed"));
    ended.assert(
        0,
        &[
            "before 0, marked true, images 0, At 7.0 s",
            ".status.phase: \"Running\" →",
            "6.5 s operator: about to lie &lt;img",
        ],
    );
}

#[test]
fn a_failure_of_the_reference_is_never_offered_as_an_upstream_bug() {
    let desk = stored_run();
    desk.write("run/s/history.jsonl", &desk.read("run/s/history.jsonl").replace("upstream", "reference"));
    desk.run("report run --issue").assert(2, &["own reference"]);
}

/// The reports of a gate's merge, which takes results as they are given.
fn reports_of(results: serde_json::Value) -> Desk {
    let desk = Desk::new();
    let gate = "{apiVersion: kwitness/v1, kind: Gate, targets: [{target: upstream, scenarios: [./s.yaml]}]}";
    desk.write("s.yaml", "{apiVersion: kwitness/v1, kind: Scenario, steps: [{expect: true}]}").write("gate.yaml", gate);
    desk.write("1.json", &json!({"format": 1, "results": results}).to_string());
    desk.run("gate gate.yaml --out out --merge 1.json").assert(3, &[]);
    desk
}

fn with_basis(name: &str, verdict: &str, longest: f64) -> serde_json::Value {
    let basis = json!({"objects": 2, "versions": 7, "deadlineSeconds": 10.0, "longestSeconds": longest});
    json!({"name": name, "verdict": verdict, "basis": basis})
}

#[test]
fn every_report_says_what_a_result_rests_on() {
    let (mut failed, mut unclear) = (with_basis("c", "fail", 10.0), with_basis("d", "inconclusive", 0.0));
    failed["finding"] = json!({"object": format!("Scan nightly {HOSTILE}"), "since": 1, "proved": 2});
    unclear["advice"] = json!(format!("heal the fault {HOSTILE}"));
    let results = json!([
        {"scenario": "held", "verdict": "pass", "stalledSeconds": 31.0, "checks": [with_basis("a", "pass", 1.5), with_basis("b", "pass", 8.5)]},
        {"scenario": "broke", "verdict": "fail", "checks": [failed]},
        {"scenario": "unclear", "verdict": "inconclusive", "checks": [unclear]},
    ]);
    let desk = reports_of(results.clone());
    let accounts: Vec<_> =
        serde_json::from_value::<Vec<kwitness::Judgement>>(results).unwrap().iter().map(ToString::to_string).collect();
    assert_eq!(
        accounts[0],
        "PASS held  (0 s; stalled for 31.0 s)\n  rests on   2 checks; the closest, \"b\": 7 versions of 2 objects; judged for \
         0.0 s; 8.5 s of its 10.0 s used"
    );
    let [html, junit, markdown] =
        ["report.html", "junit.xml", "summary.md"].map(|name| desk.read(&format!("out/{name}")));
    for report in [&html, &junit, &markdown, &accounts.concat()] {
        for says in
            ["stalled for 31.0 s", "8.5 s of its 10.0 s used", "10.0 s of its", "Scan nightly", "heal the fault"]
        {
            assert!(report.contains(says) && !report.contains('\u{1b}'), "no `{says}` in {report}");
        }
    }
    for report in [html, junit, prose(&markdown)] {
        assert!(report.contains("1.5 s of its") && !report.contains("<img"), "{report}");
    }
}
