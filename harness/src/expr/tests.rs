use super::*;
use proptest::{prelude::*, test_runner::RngSeed};
use rstest::rstest;
use serde_json::json;
use std::sync::Arc;

fn scope() -> Scope {
    let names = [("web", Kind::Object), ("gone", Kind::Object), ("pods", Kind::List), ("probe", Kind::Probe)];
    let define = [("names", "pods.map(p, p.metadata.name)"), ("circle", "1 + circle")];
    Scope {
        names: names.map(|(name, kind)| (name.into(), kind)).into(),
        define: define.map(|(name, text)| (name.into(), text.into())).into(),
        each: [("pod".into(), "pods".into())].into(),
    }
}

fn world() -> World {
    let mut world = World::new(&scope());
    let object = |name: &str, status| json!({"kind": "Pod", "metadata": {"name": name, "uid": name}, "status": status});
    world.change("web", &object("web", json!({"count": 1})), false);
    world.change(
        "web",
        &object("web", json!({"count": 2, "conditions": [{"type": "Ready", "status": "False"}]})),
        false,
    );
    for (name, is_deleted) in [("b", false), ("a", false), ("c", false), ("c", true)] {
        world.change("pods", &object(name, json!({"phase": null})), is_deleted);
    }
    ["web", "gone", "pods"].iter().for_each(|name| world.set_unread(name, None));
    world
}

#[rstest]
#[case("names", r#"["a", "b"]"#)]
#[case("[1].map(pods, size(names))", "[2]")]
#[case("seen(pods)", "[Pod a, Pod b, Pod c]")]
#[case("previous(web).status.count", "1")]
#[case(
    "[condition(web, 'Ready'), condition(web, 'Ready', 'False'), condition(gone, 'Ready', 'False')]",
    "[false, true, false]"
)]
#[case("gone == null && web != null && has(web.status) && 'count' in web.status", "true")]
#[case(
    "web.status == {'count': 2, 'conditions': web.status.conditions} && {'count': 1} == previous(web).status",
    "true"
)]
#[case("pods.filter(p, p.metadata.name != 'a')[0].metadata.name", r#""b""#)]
#[case("web.?status.?none.orValue(0)", "0")]
#[case("names.reverse().sort().join('+')", r#""a+b""#)]
#[case("timestamp('2026-01-01T00:00:01Z') > timestamp('2026-01-01T00:00:00Z')", "true")]
#[case("gone.status.count", "nothing (`gone` does not exist)")]
#[case("has(gone.status)", "nothing (`gone` does not exist)")]
#[case("web.status.none", "nothing (there is no field `none`)")]
#[case("pods[7]", "nothing (the list is too short)")]
#[case("pods[0].status.phase.deeper", "nothing (it reads into a null)")]
#[case("probe.status == 200", "unknown (`probe` has no value yet)")]
#[case(
    "['512Mi' < '4Gi', '900m' < '1', '10' > '9', '1e3' >= '1k', '10' < '9x', 'b' > 'a']",
    "[true, true, true, true, true, true]"
)]
#[case("[{'limits': {'cpu': '100m'}}].map(r, [r.limits.cpu == '0.1', r.limits['cpu'] != '1'])", "[[true, true]]")]
#[case("[{'data': {'cpu': '1000m'}}].map(r, r.data.cpu == '1')", "[false]")]
fn evaluates(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(Expression::compile(text, &scope()).unwrap().evaluate(&world()).to_string(), expected);
}

#[rstest]
#[case("size([{'v': 1}, {}].filter(x, x.v == 1))", ["1", "2"])]
#[case("[{'v': 1}, {}].all(x, x.v == 1)", ["false", "true"])]
#[case("[{'v': 2}, {}].exists_one(x, x.v == 1)", ["false", "true"])]
#[case("[{'v': 1}, {}].map(x, x.v)", ["[1]", "nothing (there is no field `v`)"])]
#[case("[[{'v': 1}, {}]].exists(xs, size(xs.filter(x, x.v == 1)) > 0)", ["true", "true"])]
fn items_that_lack_a_field_are_taken_both_ways(#[case] text: &str, #[case] expected: [&str; 2]) {
    let (expression, world) = (Expression::compile(text, &scope()).unwrap(), world());
    assert!(matches!(expression.evaluate(&world), Outcome::Missing(_)));
    assert_eq!([false, true].map(|pass| expression.evaluate_assuming(&(&world).into(), pass).to_string()), expected);
}

#[rstest]
#[case("none.all(p, false)", Some("none"))]
#[case("!none.exists(p, true)", Some("none"))]
#[case("size(none.filter(p, true)) == 0", Some("none"))]
#[case("pods.filter(p, false).all(p, false)", Some("pods"))]
#[case("pods.all(p, true) && none.all(p, false)", Some("none"))]
#[case("size(pods) == 0 || none.all(p, false)", Some("none"))]
#[case("size(pods) > 0 ? none.all(p, false) : true", Some("none"))]
#[case("size(none) == 0", None)]
#[case("size(none) == 0 || none.all(p, false)", None)]
#[case("size(pods.filter(p, false).map(p, 1)) == 0", None)]
#[case("pods.all(p, none.all(q, false))", None)]
#[case("!(none.exists(p, true) && size(pods) == 0)", None)]
fn a_value_that_rests_on_an_empty_list_is_told(#[case] text: &str, #[case] expected: Option<&str>) {
    let (mut scope, mut world) = (scope(), world());
    scope.names.insert("none".into(), Kind::List);
    world.add("none", Kind::List);
    world.set_unread("none", None);
    let mut loops = Loops::of(&Expression::compile(text, &scope).unwrap());
    loops.note(&(&world).into());
    assert_eq!(loops.always_empty(&(&world).into()), expected);
}

#[rstest]
#[case("pod.status.phase == previous(pod).status.phase && seen(pod) == []", "one observed list")]
#[case("size(pdos) == 1", "did you mean `pods`?")]
#[case("szie(pods) == 1", "did you mean `size`?")]
#[case("size(pods) == '1'", "one side is a number and the other is a string")]
#[case("size(pods)", "must be true or false")]
#[case("pods.status.phase == 'Running'", "a list has no field `status`")]
#[case("seen(web) == []", "one observed list")]
#[case("circle == 1", "defined by itself")]
#[case("size(pods) ==", "does not parse")]
#[case("pods.all(a, pods.all(b, pods.all(c, pods.all(d, size(names) > 0))))", "limit of 4 loops")]
#[case(&format!("{}true{}", "(".repeat(1000), ")".repeat(1000)), "does not parse")]
#[case(&format!("1{} == 1", "+1".repeat(2000)), "")]
fn refuses(#[case] text: &str, #[case] says: &str) {
    let error = Expression::condition(text, &scope()).unwrap_err().at("here").to_string();
    assert!(error.contains(says), "{error}");
}

#[test]
fn a_misspelt_field_is_found_wherever_there_is_a_schema() {
    let document = Arc::new(json!({"components": {"schemas": {
        "Pod": {
            "x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "Pod"}],
            "properties": {"status": {"allOf": [{"$ref": "#/components/schemas/Status"}]}, "free": {"type": "object"}},
        },
        "Status": {"type": "object", "properties": {"phase": {"type": "string"}}},
    }}}));
    let mut schemas = Schemas::default();
    assert!(schemas.add("pods", "v1", "Pod", &document) && !schemas.add("web", "v1", "Node", &document));
    let check = |text| Expression::compile(text, &scope()).unwrap().check_condition(&scope(), &schemas);
    assert_eq!(check("pods.all(p, p.status.phase == '' && p.free.anything == 1) && web.status.phsae"), Ok(()));
    for text in ["pods.filter(p, true).exists(p, has(p.status.phsae))", "seen(pods)[0].?status.?phsae.hasValue()"] {
        assert_eq!(check(text).unwrap_err().suggestion.unwrap(), "did you mean `phase`?");
    }
    assert!(check("pods[0].status.phase == 1").is_err());
}

#[test]
fn an_explanation_gives_the_definitions_and_fields_that_were_read() {
    let shown = Expression::compile("web.status.count ==\n size(names)", &scope()).unwrap().show(&world());
    let parts: Vec<_> = shown.parts.iter().map(|(text, value)| format!("{text} = {value}")).collect();
    assert_eq!(parts, ["web.status.count = 2", r#"names = ["a", "b"]"#, "pods = [Pod a, Pod b]"]);
}

const TOTALS: [&str; 9] = [
    "size(pods)",
    "[size(seen(pods)), seen(pods).filter(p, p.v > 0).size()]",
    "size(pods.filter(p, p.v > 1)) + size(pods.map(p, p.v > 0, p.v).filter(v, v != 2))",
    "pods.all(p, p.v > 0)",
    "pods.exists(p, p.v == web.v)",
    "pods.filter(p, has(p.v)).exists_one(p, p.v == probe)",
    "names.exists(name, name == 'p1') ? pods.filter(p, has(p.v)).all(p, 6 / p.v > 1) : null",
    "size(pods.filter(p, more.exists(m, m.v == p.v)))",
    "web == null || pods.map(p, p.v).all(v, v <= previous(web).v)",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn totals_kept_object_by_object_equal_those_worked_out_afresh(
        runs in prop::collection::vec(prop::collection::vec((0..10, 0..4usize, 0..8u64, any::<bool>()), 0..40), 2),
    ) {
        let mut scope = scope();
        scope.names.insert("more".into(), Kind::List);
        let expressions = TOTALS.map(|text| Expression::compile(text, &scope).unwrap());
        for changes in runs {
            let mut world = World::new(&scope);
            ["web", "pods", "more"].iter().for_each(|name| world.set_unread(name, None));
            for (what, name, v, is_looked_at) in changes {
                let mut object = json!({"metadata": {"name": format!("p{name}"), "uid": format!("{}", v % 2)}});
                if v < 7 {
                    object["v"] = (v % 4).into();
                }
                match what {
                    0 => _ = world.change("web", &json!({"v": v % 4}), name == 0),
                    1 => world.set("probe", &json!(v % 4)),
                    2 => _ = world.change("more", &object, v == 6),
                    3 => world.set_unread(["pods", "more"][name % 2], (v == 0).then(String::new)),
                    _ => _ = world.change("pods", &object, what > 7),
                }
                for expression in expressions.iter().filter(|_| is_looked_at) {
                    let quick = expression.tallied.as_ref().unwrap().evaluate(&world).map(Outcome::Value);
                    let afresh = expression.evaluate_part(&expression.runnable, &(&world).into());
                    prop_assert!(quick.is_none() || quick.as_ref() == Some(&afresh), "{}: {quick:?}", expression.text);
                    prop_assert!(quick.is_some() || expression.text != TOTALS[0] || !world.is_read("pods"));
                }
            }
        }
    }
}
