//! Manifests mean what they mean to kubectl.

use super::{HEAD, applied, lint, lint_body};
use crate::file::manifests;
use rstest::rstest;
use serde_json::{Value, json};

fn object(name: &str) -> String {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}).to_string()
}

fn names(objects: &[Value]) -> Vec<&str> {
    objects.iter().map(|object| object["metadata"]["name"].as_str().unwrap()).collect()
}

/// The values on the right are what `kubectl label --local -o json` prints.
#[rstest]
#[case("0644", json!(420))]
#[case("0o644", json!(420))]
#[case("'0644'", json!("0644"))]
#[case("0x1F", json!(31))]
#[case("1_000", json!(1000))]
#[case("-7", json!(-7))]
#[case("0.5", json!(0.5))]
#[case("1.2.3", json!("1.2.3"))]
#[case("500m", json!("500m"))]
#[case("12:30", json!("12:30"))]
#[case("2024-01-02", json!("2024-01-02"))]
#[case("yes", json!(true))]
#[case("Off", json!(false))]
#[case("n", json!(false))]
#[case("'no'", json!("no"))]
#[case("inf", json!("inf"))]
#[case("nan", json!("nan"))]
#[case("tRue", json!("tRue"))]
#[case("089", json!(89))]
#[case("1e3", json!(1000))]
#[case("1.0", json!(1))]
#[case("1e400", json!("1e400"))]
#[case("~", json!(null))]
#[case("!!str 12", json!("12"))]
#[case("größe 日本 🙂", json!("größe 日本 🙂"))]
#[case("|\n  one\n  two\n", json!("one\ntwo\n"))]
#[case("|\r\n  one\r\n  two\r\n", json!("one\ntwo\n"))]
#[case(">-\n  one\n  two\n", json!("one two"))]
#[case("{8080: a}", json!({"8080": "a"}))]
#[case("{a: &x {p: 1, q: 1}, b: {<<: *x, q: 2}}", json!({"a": {"p": 1, "q": 1}, "b": {"p": 1, "q": 2}}))]
#[case("[&x {p: 1}, &y {p: 2, q: 2}, {<<: [*x, *y]}]", json!([{"p": 1}, {"p": 2, "q": 2}, {"p": 1, "q": 2}]))]
fn values(#[case] written: &str, #[case] meant: Value) {
    let text = format!("apiVersion: v1\nkind: X\nvalue: {written}");
    assert_eq!(manifests("m", &text).unwrap()[0]["value"], meant);
}

#[rstest]
#[case::documents("---\n# only a comment\n---\nA\n...\n---\n\n--- # next\nB\n---\n")]
#[case::list("{apiVersion: v1, kind: List, items: [A, B]}")]
#[case::typed_list("{apiVersion: v1, kind: ConfigMapList, items: [A, {kind: List, items: [B]}]}")]
#[case::empty_list("A\n---\n{apiVersion: v1, kind: List, items: []}\n---\nB")]
#[case::json_with_tabs("{\n\t\"kind\": \"List\",\n\t\"items\": [\n\t\tA,\n\t\tB\n\t]\n}")]
#[case::json_one_after_another("A\nB\n")]
#[case::mark_and_crlf("\u{feff}A\r\n---\r\nB\r\n")]
fn several_objects(#[case] layout: &str) {
    let text = layout.replace('A', &object("a")).replace('B', &object("b"));
    assert_eq!(names(&manifests("m", &text).unwrap()), ["a", "b"]);
}

#[test]
fn json_may_escape_what_yaml_may_not() {
    let text = r#"{"apiVersion": "v1", "kind": "X", "value": "\ud83d\ude42 \/"}"#;
    assert_eq!(manifests("m", text).unwrap()[0]["value"], "🙂 /");
}

#[test]
fn a_kind_that_only_ends_in_list_is_an_object() {
    let text = "{apiVersion: a/v1, kind: AllowList, metadata: {name: a}, spec: {items: [1]}}";
    assert_eq!(names(&manifests("m", text).unwrap()), ["a"]);
}

#[test]
fn a_folder_with_spaces_is_applied_in_order_of_name() {
    let [a, b, c] = ["a", "b", "c"].map(object);
    let files =
        [("my files/2 ü.json", &*b), ("my files/1.YML", &a), ("my files/x.txt", "?"), ("my files/in/c.yaml", &c)];
    let scenario = lint_body("steps: [apply: my files, expect: true]", &files).unwrap();
    assert_eq!(names(&applied(&scenario)), ["a", "b"]);
}

#[rstest]
fn utf_16_is_read(#[values(u16::to_le_bytes, u16::to_be_bytes)] bytes: fn(u16) -> [u8; 2]) {
    let wide = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let scenario = wide(&format!("{HEAD}steps: [apply: m.yaml, expect: true]"));
    let scenario = lint(&[("s.yaml", &scenario), ("m.yaml", &wide(&object("größe")))]).unwrap();
    assert_eq!(names(&applied(&scenario)), ["größe"]);
}
