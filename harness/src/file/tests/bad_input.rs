//! Each mistake is reported with its file, line and column, and with what to do about it.

use super::{FRAGMENT, HEAD, lint, lint_body};
use rstest::rstest;
use std::time::{Duration, Instant};

#[track_caller]
pub(super) fn assert_says(error: &str, place: &str, words: &str) {
    assert!(error.starts_with(&format!("{place}: ")) && error.contains(words), "not {place} and {words}:\n{error}");
}

#[rstest]
#[case::top_key("stpes: []", "3:1", "did you mean `steps`?")]
#[case::step_key("steps:\n- expect: true\n  witin: 3s", "5:3", "did you mean `within`?")]
#[case::miscapitalised_key("steps:\n- Expect: true", "4:3", "did you mean `expect`?")]
#[case::selection_key("observe:\n  a: {apiVersion: v1, kind: Pod, selecter: a=b}", "4:34", "`selector`?")]
#[case::fault("steps:\n- fault: {kil: {name: a}}", "4:11", "did you mean `kill`?")]
#[case::fault_key("steps:\n- fault: {kill: {nmae: a}}", "4:18", "did you mean `name`?")]
#[case::probe_key("probes:\n  a: {http: {pods: {name: a}, prot: 80}}", "4:31", "did you mean `port`?")]
#[case::include_key("include:\n- {file: f.yaml, whit: {}}", "4:3", "{file: PATH, with:")]
#[case::needed_key("observe:\n  a: {kind: Pod}", "4:6", "needs `apiVersion`")]
#[case::duplicate_key("steps: []\nsteps: []", "4:1", "keep one of the two")]
#[case::tab("steps:\n\t- expect: true", "4:2", "check the indentation")]
#[case::wrong_shape("steps: {expect: true}", "3:8", "a list")]
#[case::bare_version("cluster: {kubernetes: 1.30}", "3:23", "put it in quotes")]
#[case::duration("steps:\n- hold: 3 parsecs", "4:9", "such as 500ms, 30s")]
#[case::duration_with_no_unit("steps:\n- hold: 30", "4:9", "such as 500ms, 30s")]
#[case::negative_duration("steps:\n- hold: -3s", "4:9", "is not a duration")]
#[case::long_duration("steps:\n- hold: 25h", "4:9", "limit of 24h")]
#[case::pattern("steps:\n- apply: web.yaml\n  refused: '(a'", "5:12", "bad pattern")]
#[case::missing_file("steps:\n- apply: wbe.yaml", "4:10", "did you mean `web.yaml`?")]
#[case::missing_chart("install:\n- chart: {release: a, chart: ./chart}", "4:30", "does not exist")]
#[case::not_an_object("steps:\n- apply: {kind: Pod}", "4:10", "no `apiVersion`")]
#[case::nameless_object("steps:\n- apply: {apiVersion: v1, kind: Pod}", "4:10", "metadata.name")]
#[case::two_actions("steps:\n- {hold: 1s, expect: true}", "4:3", "exactly one action")]
#[case::misplaced_key("steps:\n- {hold: 1s, within: 1s}", "4:14", "`within` goes only with")]
#[case::unaimed_delete("steps:\n- delete: {apiVersion: v1, kind: Pod}", "4:11", "needs `name` or `selector`")]
#[case::no_control("probes:\n  a: {admission: {apiVersion: v1, kind: Pod}}", "4:6", "needs `control`")]
#[case::no_check("steps: [hold: 1s]", "1:1", "checks nothing")]
#[case::no_within("checks:\n- {name: a, claim: 1, equals: 1}", "4:3", "`equals` needs `within`")]
#[case::mixed_forms("checks:\n- {name: a, claim: true, always: true}", "4:3", "or else `always`")]
#[case::same_check("checks:\n- {name: a, always: true}\n- {name: a, always: true}", "5:10", "two checks")]
#[case::from("steps: [{name: first, hold: 1s}]\nchecks:\n- {name: a, always: true, from: frist}", "5:33", "`first`?")]
#[case::heal("steps:\n- heal: cut\n- expect: true", "4:9", "no fault that lasts")]
#[case::variable("steps:\n- expect: \"'${namespcae}' != ''\"", "4:11", "did you mean `${namespace}`?")]
#[case::reserved_name("define: {in: 1}\nsteps: [expect: true]", "3:10", "cannot be a name")]
#[case::expression_in_finally("steps: [expect: true]\nfinally: [until: 1 == 1]", "4:18", "takes no expressions")]
#[case::early_use("steps:\n- expect: n == 1\n- remember: {n: 1}", "4:11", "not remembered until")]
#[case::second_document("steps: [expect: true]\n---\na: b", "5:1", "a file of its own")]
fn a_mistake_is_placed(#[case] body: &str, #[case] place: &str, #[case] words: &str) {
    let web = ("web.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: web}}");
    assert_says(&lint_body(body, &[web]).unwrap_err(), &format!("s.yaml:{place}"), words);
}

#[rstest]
#[case::name("size(pdos) == 1", "did you mean `pods`?")]
#[case::function("sizeof(pods) == 1", "did you mean `size`?")]
#[case::not_a_condition("size(pods)", "true or false")]
#[case::types("size(pods) == 'one'", "a number and the other is a string")]
#[case::field_of_a_list("pods.status.phase == 'Running'", "list")]
#[case::syntax("size(pods) = 1", "does not parse")]
#[case::long(&format!("{}true", "true && ".repeat(600)), "4096")]
#[case::deep(&format!("{}true{}", "(".repeat(500), ")".repeat(500)), "")]
#[case::loops("pods.all(a, pods.all(b, pods.all(c, pods.all(d, pods.all(e, true)))))", "4")]
fn a_mistake_in_an_expression_is_placed(#[case] expression: &str, #[case] words: &str) {
    let body = format!("observe: {{pods: {{apiVersion: v1, kind: Pod}}}}\nsteps:\n- expect: \"{expression}\"");
    assert_says(&lint_body(&body, &[]).unwrap_err(), "s.yaml:5:11", words);
}

#[test]
fn a_mistake_in_another_file_is_placed_there() {
    let fragment = format!("{FRAGMENT}parameters: {{count: 1}}\nsteps:\n- expect: nosuch");
    let lint = |body| lint_body(body, &[("f.yaml", &fragment), ("m.yaml", "# one\n---\nkind: Pod")]).unwrap_err();
    assert_says(&lint("include: [f.yaml]"), "f.yaml:5:11", "`nosuch`");
    assert_says(&lint("include: [{file: f.yaml, with: {cuont: 2}}]"), "f.yaml:3:13", "did you mean `count`?");
    assert_says(&lint("steps: [apply: m.yaml]"), "m.yaml:3:1", "no `apiVersion`");
    assert_says(&lint("include: [s.yaml]"), "s.yaml:2:7", "only a Fragment");
}

#[test]
fn columns_count_characters_whatever_the_line_ends() {
    let text = format!("\u{feff}{HEAD}steps:\n- {{name: größe 日本, hlod: 1s}}").replace('\n', "\r\n");
    assert_says(&lint(&[("s.yaml", text.as_bytes())]).unwrap_err(), "s.yaml:4:20", "did you mean `hold`?");
}

#[rstest]
#[case::empty(b"# nothing\n", "s.yaml:1:1", "empty")]
#[case::latin_1(b"a: b\nc: gr\xf6\xdfe\n", "s.yaml:2", "save the file as UTF-8")]
#[case::markdown(b"```yaml\na: b\n```", "s.yaml:1:1", "from Markdown")]
#[case::no_break_space("a: b\nc:\u{a0}d\ne: f".as_bytes(), "s.yaml:2:1", "no-break space")]
#[case::version(b"apiVersion: kwitness/v2\nkind: Scenario", "s.yaml:1:13", "`kwitness/v1`")]
#[case::chainsaw(b"apiVersion: chainsaw.kyverno.io/v1alpha1\nkind: Test", "s.yaml:1:13", "kwitness/v1")]
#[case::fragment(FRAGMENT.as_bytes(), "s.yaml:2:7", "cannot be run by itself")]
fn what_is_no_scenario_is_refused(#[case] bytes: &[u8], #[case] place: &str, #[case] words: &str) {
    assert_says(&lint(&[("s.yaml", bytes)]).unwrap_err(), place, words);
}

/// Ten levels, each of which holds the one before ten times.
fn tenfold(first: &str, level: impl Fn(usize) -> String) -> String {
    (1..10).fold(first.into(), |text: String, n| text + &level(n))
}

#[rstest]
#[case::size(format!("#{}", " ".repeat(16 << 20)), "16 MiB")]
#[case::nesting(format!("summary: {}", "[".repeat(100_000)), "64 levels")]
#[case::aliases(tenfold("a0: &a0 [x]\n", |n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10))), "1,000,000")]
#[case::long_aliases(format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(10_000)), "aliases expanded")]
#[case::definitions(
    tenfold("steps: [expect: a9 > 0]\ndefine:\n  a0: 1\n", |n| format!("  a{n}: {}0\n", format!("a{} + ", n - 1).repeat(10))),
    "5000"
)]
#[case::circular_definitions("define: {a: b, b: a}\nsteps: [expect: a]".into(), "itself")]
#[case::circular_includes("include: [loop.yaml]".into(), "includes itself")]
fn past_a_limit_it_is_refused_quickly(#[case] body: String, #[case] words: &str) {
    let (began, looping) = (Instant::now(), format!("{FRAGMENT}include: [loop.yaml, loop.yaml]"));
    let error = lint_body(&body, &[("loop.yaml", &looping)]).map(drop).unwrap_err();
    assert!(error.contains(words), "{error}");
    assert!(began.elapsed() < Duration::from_secs(60), "it took {:?}", began.elapsed());
}
