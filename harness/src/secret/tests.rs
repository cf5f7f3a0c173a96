//! What goes and what stays. Most tests have a table of their own, so that they know each placeholder's number.

use super::*;
use crate::expr::{Expression, Kind, Scope};
use base64::{Engine, prelude::BASE64_STANDARD};
use proptest::{prelude::*, test_runner::RngSeed};
use rstest::rstest;
use serde_json::json;
use std::fs;

/// A table that has met a Secret with these values.
fn knowing(values: &[&str]) -> Table {
    let table = Table::default();
    values.iter().for_each(|value| learn_in(&table, &json!({"kind": "Secret", "stringData": {"key": value}})));
    table
}

fn text(table: &Table, text: &str) -> String {
    Hider::new(Some(table), None).text(text).unwrap_or(text.into())
}

fn hidden(table: &Table, mut value: Value) -> Value {
    let before = value.clone();
    assert_eq!(Hider::twice(table, |hider| hider.json(&mut value)), value != before);
    value
}

/// With `#` for each placeholder.
fn marked(text: &str) -> String {
    regex::Regex::new(r"REDACTED(-\d+)?").unwrap().replace_all(text, "#").into()
}

#[rstest]
fn these_names_hold_credentials(
    #[values(
        "password",
        "DB_PASS",
        "PASSWORD_DB",
        "API-KEY",
        "apiKey",
        "apikey",
        "PGPASSWORD",
        "MYSQL_PWD",
        "db.password",
        "adminPassword2",
        "DBPassword",
        "AWS_SECRET_ACCESS_KEY",
        "SECRET_KEY_BASE",
        "GITHUB_TOKEN",
        "TOKEN_GITHUB",
        "token",
        "client_secret",
        "client-key-data",
        "X-Api-Key",
        "Proxy-Authorization",
        "Set-Cookie",
        "passphrase",
        "requirepass",
        "passwordHash",
        "checksum/secret",
        "example.com/password"
    )]
    name: &str,
) {
    for value in [json!({name: "admin"}), json!([{"name": name, "value": "admin"}])] {
        assert_eq!(
            hidden(&Table::default(), value.clone()).to_string(),
            value.to_string().replace("\"admin\"", "\"REDACTED-1\"")
        );
    }
}

#[rstest]
fn these_names_do_not(
    #[values(
        "passed",
        "bypass",
        "secretName",
        "automountServiceAccountToken",
        "tokenTTL",
        "key",
        "topologyKey",
        "secretKeyRef",
        "PASSWORD_FILE",
        "passwordPolicy",
        "existingSecret",
        "imagePullSecrets",
        "tlsSecret",
        "usePassword",
        "TOKEN_URL",
        "ssl-passthrough",
        "AWS_ACCESS_KEY_ID",
        "publicKey",
        "author",
        "authorizationMode",
        "nextPageToken",
        "tokenizer",
        "secret.example.com/reload",
        "MAX_TOKENS",
        "SECRET_NAMESPACE",
        "passwordKey",
        "auth"
    )]
    name: &str,
) {
    let value = json!([{name: "some"}, {"name": name, "value": "some"}]);
    assert_eq!(hidden(&Table::default(), value.clone()), value);
}

/// The weak value `abc` is not looked for, so only its position can hide it.
#[rstest]
#[case(json!({"kind": "Secret", "data": {"a": "abc", "empty": ""}, "stringData": {"b": "abc"}}))]
#[case(json!({"kind": "SecretList", "items": [{"data": {"a": "abc"}}]}))]
#[case(json!({"type": "Opaque", "data": {"a": "abc"}}))]
#[case(json!({"stringData": {"a": "abc"}}))]
#[case(json!({"kind": "Secret", "merge": {"data": {"a": "abc", "gone": null}}}))]
#[case(json!({"target": {"kind": "Secret"}, "patch": [{"op": "add", "path": "/data/a", "value": "abc"}]}))]
#[case(json!({"kind": "Secret", "json": [{"op": "add", "path": "/data", "value": {"a": "abc"}}]}))]
#[case(json!([{"op": "add", "path": "/spec/password", "value": "abc"}]))]
#[case(json!({"headers": {"Authorization": ["Bearer abc"], "Cookie": "id=abc; theme=abc"}}))]
#[case(json!({"password": {"value": "abc", "rotate": "daily"}}))]
#[case(json!({"args": ["--password", "abc", "--token=abc", "-u", "me:abc", "--token", "--verbose", "x"]}))]
#[case(json!({"set": ["a=1,db.password=abc,b=2"]}))]
#[case(json!({"body": r#"{"env":[{"name":"DB_PASS","value":"abc"}]}"#}))]
#[case(json!({"body": json!({"inner": json!({"data": {"a": "abc"}, "kind": "Secret"}).to_string()}).to_string()}))]
fn positions_in_json(#[case] value: Value) {
    let (expected, mut masked) = (value.to_string().replace("abc", "REDACTED-1"), value.clone());
    let table = Table::default();
    let once = hidden(&table, value);
    assert_eq!(once.to_string(), expected);
    assert_eq!(hidden(&table, once.clone()), once);
    mask(&mut masked);
    assert_eq!(masked.to_string(), expected.replace("REDACTED-1", "REDACTED"));
}

#[rstest]
#[case(json!({"kind": "ConfigMap", "data": {"mode": "audit"}}))]
#[case(json!({"kind": "ConfigMap", "json": [{"op": "add", "path": "/data/a", "value": "b"}]}))]
#[case(json!({"summary": {"pass": 3, "fail": 0}, "result": "pass"}))]
#[case(json!({"volumes": [{"secret": {"secretName": "db", "items": [{"key": "password", "path": "p"}]}}]}))]
#[case(json!({"name": "DB_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}))]
#[case(json!([{"name": "DB_PASSWORD", "value": "$(OTHER)"}, {"name": "PWD", "value": "/home/app"}, {"password": ""}]))]
#[case(json!({"body": "{ \"b\": 1,\n \"a\": 2 }"}))]
fn json_that_stays(#[case] value: Value) {
    assert_eq!(hidden(&Table::default(), value.clone()), value);
}

#[rstest]
#[case("postgres://u:abc@db/x redis://:abc@db u:abc@tcp(db:3306)/x")]
#[case("GET /login?password=abc&user=me&api_key=abc HTTP/1.1")]
#[case("http://s3/x?X-Amz-Signature=abc&part=1&sig=abc")]
#[case("GET /DB_PASSWORD=abc")]
#[case("Authorization: Bearer abc\nCookie: a=abc; b=abc\nSet-Cookie: a=abc; Path=/\nAccept: text")]
#[case("map[Authorization:[Basic abc] Accept:[text]]")]
#[case("run --password=abc --token abc --user me:abc --port 1")]
#[case("kwitness run a.yaml --set db.password=abc,replicas=2")]
#[case(r#"level=info password="abc" token='abc' user="me""#)]
#[case("Server=db;Pwd=abc;User=me")]
#[case("db:\n  password: abc # here\n  token: abc\n  port: 1\napi_key = abc\nprivateKey: |\n  abc\nnext: 1")]
#[case("env:\n- name: DB_PASS\n  value: abc\n- name: MODE\n  value: audit")]
#[case("kind: Secret\ndata:\n  a: abc\ntype: Opaque\n---\nkind: ConfigMap\ndata:\n  a: plain")]
#[case("[]EnvVar{EnvVar{Name:DB_PASS,Value:abc,ValueFrom:nil,},EnvVar{Name:MODE,Value:audit,ValueFrom:nil,}}")]
#[case(r#"Invalid value: "map[data:map[a:abc b:abc] kind:Secret metadata:map[name:s]]": illegal base64"#)]
#[case(r#"patch: Invalid value: "{\"data\":{\"a\":\"abc\"},\"kind\":\"Secret\"}": illegal base64"#)]
#[case(r#"spec.password: Invalid value: "abc": too short"#)]
#[case(r#"cut short: {\"user\":\"me\",\"password\":\"abc\",\"ro"#)]
#[case(r#"bad password: "abc": too short"#)]
#[case("12:00:01 login failed (password: abc)")]
#[case("expect config.password == 'abc'")]
fn positions_in_text(#[case] line: &str) {
    let table = Table::default();
    let once = text(&table, line);
    assert_eq!(once, line.replace("abc", "REDACTED-1"));
    assert_eq!(text(&Table::default(), &once), once);
}

#[rstest]
#[case("--password=a&b;c,d e", "--password=# e")]
#[case("--set 'db.password=a b' x", "--set 'db.password=#' x")]
#[case(r#"password="a\"b" x"#, r##"password="#" x"##)]
#[case("amqp://u:p@ss/w@host amqp://u:pa/ss@host", "amqp://u:#@ss/w@host amqp://u:#@host")]
#[case("https://ghp_A1b2@host/x", "https://#@host/x")]
#[case("sent Bearer A1b2C3 and eyJhushhush.hushhushhush.hushhushhush", "sent Bearer # and #")]
#[case("a\n-----BEGIN EC PRIVATE KEY-----\nMHcC\n-----END EC PRIVATE KEY-----\nb", "a\n#\nb")]
#[case("-----BEGIN PRIVATE KEY-----\nMHcC…", "#…")]
fn the_whole_of_a_value_goes(#[case] line: &str, #[case] expected: &str) {
    assert_eq!(marked(&text(&Table::default(), line)), expected);
}

#[rstest]
#[case(r#"failed to get secret: not found; secrets "db-password": forbidden; invalid token: expired"#)]
#[case("## pw: \"it holds\": not so\n## db-password: \"it holds\": not so\n  pass: \"it holds\": for 3 s")]
#[case("could not patch Secret db-password: the server is down")]
#[case(r#"Syncing secret="kube-system/ca-1" key="a/b" pass=3 bypass=yes"#)]
#[case("3 pass: all is well\nexpected a pass:\nFAIL")]
#[case("  secret: Secret s\n  cm.data.password: nothing (there is no field `password`)")]
#[case(
    "docker-pullable://kube-proxy@sha256:12ab oci://host:5000/chart@sha256:12ab ssh://git@host/a http://host:80/a@b"
)]
#[case("--token-file /var/run/token --password-stdin --authorization-mode=RBAC password= user=me")]
#[case("secret.data.password == other.data.password && a.token != b")]
#[case("Bearer token is missing; Basic auth is off; authorization: denied")]
#[case("password=*** token=<nil> DB_PASS=${PASS}")]
fn text_that_stays(#[case] line: &str) {
    assert_eq!(text(&Table::default(), line), line);
}

#[rstest]
#[case(r#"a "b&c/é"#)]
#[case(r#"a \"b&c/é"#)]
#[case(r#"a \\\"b\\u0026c\\/\\u00e9"#)]
#[case("a%20%22b%26c%2f%C3%A9")]
#[case("a+%22b%26c%2F%C3%A9")]
#[case("a &quot;b&amp;c&#x2f;é")]
#[case("a \\&#34;b&#38;c/é")]
#[case("YSAiYiZjL8Op")]
fn a_learnt_value_is_found_in_each_form(#[case] form: &str) {
    assert_eq!(marked(&text(&knowing(&[r#"a "b&c/é"#]), &format!("saw {form}."))), "saw #.");
}

#[test]
fn a_learnt_value_is_found_within_base64_and_from_it() {
    let table = Table::default();
    learn_in(&table, &json!({"kind": "Secret", "data": {"a": BASE64_STANDARD.encode("hunter2\n"), "b": "YWRtaW4="}}));
    assert_eq!(marked(&text(&table, "hunter2 YWRtaW4= admin")), "# # admin");
    for user in ["a", "ab", "abc"] {
        assert_eq!(marked(&text(&table, &format!("({})", BASE64_STANDARD.encode(format!("{user}:hunter2!"))))), "(#)");
    }
}

#[test]
fn credentials_within_a_secret_are_learnt() {
    let login = json!({"auths": {"host": {"auth": BASE64_STANDARD.encode("me:Inner-1")}}}).to_string();
    let table = knowing(&[&login, "postgres://u:Inner-2@db", "port: 1\npassword: Inner-3\n"]);
    assert_eq!(marked(&text(&table, &format!("Inner-1 Inner-2 Inner-3 port: 1 {login}"))), "# # # port: 1 #");
}

#[rstest]
fn a_weak_or_public_value_is_hidden_only_by_position(
    #[values("admin", "postgres", "default", "Running", "true", "5432", "10.0.0.1", "my-database", "keycloak")]
    value: &str,
) {
    let pod = json!({"metadata": {"name": "my-database"}, "image": "quay.io/keycloak:1", "note": format!("is {value}"), "is": value});
    let both = json!([{"kind": "Secret", "stringData": {"a": value}}, pod]);
    assert_eq!(hidden(&Table::default(), both), json!([{"kind": "Secret", "stringData": {"a": "REDACTED-1"}}, pod]));
}

#[test]
fn placeholders_tell_values_apart_and_nothing_more() {
    let value = json!({"a": "saw Value-1, Value-12", "b": {"password": "Value-1"}, "c": {"password": 1234}, "d": {"token": "Value-1"}});
    let expected = json!({"a": "saw REDACTED-1, REDACTED-3", "b": {"password": "REDACTED-1"}, "c": {"password": "REDACTED-2"}, "d": {"token": "REDACTED-1"}});
    assert_eq!(hidden(&Table::default(), value), expected);
}

fn scenario(expression: &str) -> Value {
    json!({
        "observe": {"s": {"kind": "Secret"}, "all": {"kind": "Secret"}, "cm": {"kind": "ConfigMap"}},
        "define": {"first": "all[0]", "held": "first.data.k", "password": "cm.data.mode"},
        "steps": [{"expect": expression}],
    })
}

#[rstest]
#[case("s.data.k == 'abc' && cm.data.mode == 'fast'")]
#[case(r#""abc" != s.data['k'] || s.metadata.name == "db""#)]
#[case("'k' in s.data && s.data.k in ['abc', r'abc', '''abc''', '']")]
#[case("s.data == {'k': 'abc'}")]
#[case("s.?data.k.orValue('') == 'abc'")]
#[case("all.exists(x, x.metadata.name == 'db' && x.data.k.startsWith('abc'))")]
#[case("all.filter(x, x.metadata.name == 'db')[0].data.k == 'abc'")]
#[case("all.map(x, x.data.k).exists(v, v == 'abc')")]
#[case("held == 'abc' ? password == 'fast' : first.type == 'Opaque'")]
#[case("cm.data.password == 'abc' && cm.data['api-key'] == 'abc'")]
#[case("cm.spec.env.exists(e, e.name == 'DB_PASS' && e.value == 'abc')")]
#[case("cm.spec.env[0].value == 'abc'")]
#[case("cm.data.url == 'postgres://u:abc@db'")]
#[case("(cm.data.a == 'x' && s.data.k == 'abc') || s.data.all(k, k != 'old')")]
#[case("cm.spec.env.exists(e, e.name == 'MODE' && e.value == 'audit') && cm.secret.secretName == 'db'")]
fn literals_that_are_compared_with_secrets(#[case] expression: &str) {
    let (table, mut whole) = (Table::default(), scenario(expression));
    learn_in(&table, &whole);
    let new = Hider::new(Some(&table), None).expression(expression, &table.sources()).unwrap_or(expression.into());
    assert_eq!(new, expression.replace("abc", "REDACTED-1"));

    let names =
        [("s", Kind::Object), ("cm", Kind::Object), ("all", Kind::List)].map(|(name, kind)| (name.into(), kind));
    let scope = Scope {
        names: names.into(),
        define: serde_json::from_value(whole["define"].clone()).unwrap(),
        ..Scope::default()
    };
    let reads = |text: &str| Expression::compile(text, &scope).unwrap().reads().clone();
    assert_eq!(reads(&new), reads(expression));

    mask(&mut whole);
    assert_eq!(whole, scenario(&expression.replace("abc", "REDACTED")));
}

#[test]
fn a_literal_is_known_through_a_claim_or_a_definition() {
    let scenario = |one: &str, two: &str| {
        let checks = json!([{"claim": "s.data.k", "equals": format!("'{one}'")}, {"always": "s.data.k == wanted"}]);
        json!({"observe": {"s": {"kind": "Secret"}}, "define": {"wanted": format!("'{two}'"), "mode": "'fast'"}, "checks": checks})
    };
    let (table, mut masked) = (Table::default(), scenario("TGF0ZXItMQ==", "two"));
    learn_in(&table, &masked);
    assert_eq!(marked(&text(&table, "made Later-1")), "made #");
    mask(&mut masked);
    assert_eq!(masked, scenario("REDACTED", "REDACTED"));
}

#[test]
fn a_remembered_value_is_hidden_by_what_its_expression_reads() {
    for (expression, value, goes) in [
        ("vault.data.k.substring(0, 2)", json!("YW"), true),
        ("vault.data", json!({"k": "YW"}), true),
        ("pod.spec.env[0].value", json!("weak"), true),
        ("pod.spec.env[1].value", json!("audit"), false),
    ] {
        let (table, steps) = (Table::default(), json!([{"remember": {"kept": expression}}]));
        learn_in(&table, &json!({"observe": {"vault": {"kind": "Secret"}}, "password": "weak", "steps": steps}));
        let mut line = json!({"event": "remember", "name": "kept", "value": value});
        let has_changed = document::record(&table, &mut line);
        assert_eq!((has_changed, line.to_string().contains(HIDDEN)), (goes, goes), "{expression}");
    }
}

#[test]
fn our_own_words_stay_in_records() {
    let table = knowing(&["pass", "put", "ready", "stepEnd", "inconclusive", "productVersion", "Hidden-1", "weak"]);
    let record = |strong: &str, weak: &str, unseen: &str| {
        let parts = json!([["data.k", format!("\"{unseen}\", expected \"{weak}\"")], ["type", "\"weak\""]]);
        json!([
            {"event": "stepEnd", "name": "ready", "outcome": {"is": "broken", "seen": {"expression": "Secret s", "value": "x", "parts": parts}}},
            {"event": "plan", "names": {"password": "object"}, "sources": {"token": "Secret t"}, "define": {"password": "a.b"}},
            {"event": "remember", "name": "before", "value": weak},
            {"verdict": "pass", "productVersion": "1", "again": format!("run --set a={weak} {strong}")},
        ])
    };
    let mut value = record("Hidden-1", "weak", "eA==");
    assert!(document::record(&table, &mut value));
    assert_eq!(value, record("REDACTED-7", "REDACTED-8", "REDACTED-9"));
}

#[test]
fn markup_stays_valid() {
    let page = |value: &str| {
        format!(
            r#"<style>a{{token:x1}}</style><a class="font-size" title="{value}">50% \n &lt;{value}</a><b>password={value}</b>"#
        )
    };
    let table = knowing(&["a<b>\"c'", "font-size", "</a><b>"]);
    assert_eq!(document::markup(&table, &page("a&lt;b&gt;&quot;c&#x27;")).unwrap(), page("REDACTED-1"));
}

#[test]
fn a_scenario_file_is_hidden_as_a_scenario() {
    let file = "observe: {s: {kind: Secret}}\ndefine: {password: s.data.k}\nsteps:\n- expect: password == 'abc'\n";
    let new = document::scenario_file(&Table::default(), file).unwrap();
    assert_eq!(crate::file::documents("", &new), crate::file::documents("", &file.replace("abc", "REDACTED-1")));
}

#[test]
fn the_last_pass_hides_what_was_learnt_late() {
    let files = |value: &str| {
        [
            ("history.jsonl", r#"{"t":2,"event":"ready"}"#.into()),
            ("objects.json", format!("{:#}\n", json!({"note": value}))),
            ("logs/a.log", format!("saw {value}\n")),
            ("cluster/node/kubelet.log", format!("saw {value}\n")),
            ("nested/logs/a.log", "saw Learnt-late\n".into()),
        ]
    };
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files("Learnt-late") {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
    }
    sweep::sweep(&knowing(&["Learnt-late", "put", "ready"]), folder.path(), |_| panic!("it has no secret")).unwrap();
    for (name, text) in files("REDACTED-1") {
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
    }
    assert_eq!(crate::evidence::files(folder.path()).len(), 5);
}

#[test]
fn trimming_drops_only_the_copies() {
    let mut list =
        json!([{"metadata": {"annotations": {LAST_APPLIED: "{}", "a": "b"}, "managedFields": []}, "password": "x"}]);
    trim(&mut list);
    assert_eq!(list, json!([{"metadata": {"annotations": {"a": "b"}}, "password": "x"}]));
}

const PIECES: &[&str] = &[
    "password",
    "token",
    "data",
    "stringData",
    "name",
    "value",
    "kind: Secret",
    "Cookie",
    "Authorization",
    "Bearer ",
    "--set ",
    "--",
    "-u ",
    "=",
    ":",
    "://",
    "@",
    "@tcp(",
    " ",
    "\n",
    "\\",
    "\"",
    "'",
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    "<",
    ">",
    "$",
    "|",
    "&",
    "%",
    "#",
    ",",
    ";",
    ".",
    "é",
    "a",
    "1",
    "map[",
    "\\u00e9",
    "%C3",
    "{\"a\":\"",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_surroundings_show_a_learnt_value_or_break_json(
        before in prop::collection::vec(prop::sample::select(PIECES), 0..9),
        after in prop::collection::vec(prop::sample::select(PIECES), 0..9),
    ) {
        let (table, line) = (knowing(&["Zq qQ\"ZZ"]), format!("{}Zq qQ\"ZZ{}", before.concat(), after.concat()));
        Hider::new(Some(&table), None).expression(&line, &table.sources());
        let document = text(&table, &json!({"line": line, "args": [line]}).to_string());
        prop_assert!(serde_json::from_str::<Value>(&document).is_ok(), "{document}");
        for new in [text(&table, &line), document] {
            prop_assert!(!new.contains(['Z', 'q', 'Q']), "{new}");
        }
    }
}
