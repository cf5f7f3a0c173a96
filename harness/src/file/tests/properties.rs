//! Properties of the reader, over inputs from a fixed seed. `PROPTEST_CASES` asks for more of them.

use super::{HEAD, lint};
use crate::file::{documents, yaml::Document};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};

const STARTER: &str = include_str!("../../cli/starter.yaml");

fn values() -> impl Strategy<Value = Value> {
    let text = prop_oneof!["\\PC{0,8}", "[-:#'\"&*!|>~ \\n\\t0-9a-z]{0,6}", "yes|null|0644|1e3|<<|---"];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        text.clone().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(text.clone(), inner, 0..4).prop_map(Value::from_iter),
        ]
    })
}

/// `value` in YAML's block style, with text in JSON's quotes.
fn block(value: &Value, indent: &str) -> String {
    let entry = |start: String, item| format!("\n{indent}{start}{}", block(item, &format!("{indent}  ")));
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().map(|item| entry("-".into(), item)).collect(),
        Value::Object(fields) if !fields.is_empty() => {
            fields.iter().map(|(key, field)| entry(format!("{}:", json!(key)), field)).collect()
        }
        other => format!(" {other}"),
    }
}

fn pointers(value: &Value, own: String) -> Vec<String> {
    let below: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (super::super::yaml::escape(key), field)).collect(),
        _ => Vec::new(),
    };
    below.into_iter().flat_map(|(key, one)| pointers(one, format!("{own}/{key}"))).chain([own.clone()]).collect()
}

fn is_read_or_placed(text: &str) -> Result<(), TestCaseError> {
    let placed = regex::Regex::new(r"^s\.yaml:\d+:\d+: ").unwrap();
    if let Err(error) = lint(&[("s.yaml", text.as_bytes())]) {
        prop_assert!(placed.is_match(&error), "{error}\n{text}");
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_way_of_writing_a_value_reads_back(value in values(), crlf: bool, mark: bool) {
        let value = json!({"value": value});
        for text in [value.to_string(), format!("{value:#}"), block(&value, "")] {
            let text = format!("{}{text}", if mark { "\u{feff}" } else { "" });
            let text = if crlf { text.replace('\n', "\r\n") } else { text };
            prop_assert_eq!(documents("m", &text), Ok(vec![value.clone()]), "{}", text);
        }
    }

    #[test]
    fn the_place_of_a_value_is_where_it_is_written(value in values()) {
        let (value, text) = (json!({"value": value}), block(&json!({"value": value}), ""));
        let document = Document::only("m", &text).unwrap();
        for pointer in pointers(&value, String::new()) {
            let found = value.pointer(&pointer).unwrap();
            if !found.is_array() && !found.is_object() {
                let place: Vec<usize> = document.place(&pointer).split(':').flat_map(str::parse).collect();
                let there: String = text.lines().nth(place[0] - 1).unwrap().chars().skip(place[1] - 1).collect();
                prop_assert_eq!(there, found.to_string());
            }
        }
    }

    #[test]
    fn a_slip_of_the_hand_is_read_or_placed(at: Index, cut in 0..12usize, typed in "[-:#'\"&*!|>{}\\[\\]$, \\n\\ta-zé]{0,3}") {
        let at = at.index(STARTER.len());
        is_read_or_placed(&format!("{}{typed}{}", &STARTER[..at], &STARTER[(at + cut).min(STARTER.len())..]))?;
    }

    #[test]
    fn any_value_in_any_place_is_read_or_placed(at: Index, value in values()) {
        let mut whole = documents("s", STARTER).unwrap().remove(0);
        let all = pointers(&whole, String::new());
        *whole.pointer_mut(at.get::<String>(&all)).unwrap() = value;
        is_read_or_placed(&format!("{whole:#}"))?;
    }

    #[test]
    fn any_expression_is_read_or_placed(expression in "(pods|size|all|[a-c01]|[-.,()\\[\\]'?:!=&| ]){1,14}") {
        let observe = "observe: {pods: {apiVersion: v1, kind: Pod}}";
        is_read_or_placed(&format!("{HEAD}{observe}\nsteps: [expect: {}]", json!(expression)))?;
    }
}
