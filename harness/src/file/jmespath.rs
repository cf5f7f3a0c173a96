//! Tells Chainsaw's JMESPath from ordinary text and regular expressions, by its tokens. Nothing is evaluated.

use regex::Regex;
use serde::de::IgnoredAny;
use std::sync::LazyLock;

/// A quoted text, a JSON literal, a word or `$binding` with the bracket of a call, or any other character.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|`[^`]*`|\$[A-Za-z_]\w*|\w+\(?|\[\?|\S"#)
        .expect("the pattern is valid")
});

/// Chainsaw's functions, less those whose names are as likely to be prose or PromQL, such as `type` and `sum`.
const FUNCTIONS: &str = "as_string base64_decode base64_encode compare concat contains divide ends_with env equal_fold \
    find_first find_last from_items group_by join json_parse keys label_match length lookup lower max_by merge min_by \
    modulo multiply not_null object_from_lists pad_left pad_right parse_json parse_yaml path_canonicalize pattern_match \
    random regex_match regex_replace_all regex_replace_all_literal replace replace_all reverse semver_compare sort_by \
    split starts_with subtract time_add time_after time_before time_between time_diff time_now time_now_utc time_parse \
    time_since time_to_cron time_truncate time_utc to_array to_boolean to_lower to_number to_string to_upper trim \
    trim_left trim_prefix trim_right trim_space truncate upper values wildcard x509_decode x_k8s_exists x_k8s_get \
    x_k8s_list x_k8s_resource_exists x_k8s_server_version x_metrics_decode";

/// Whether `text` is put together like an expression. A single word is.
pub(super) fn could_be_expression(text: &str) -> bool {
    names_language(text) || tokens(text).is_some()
}

/// Whether `text` is an expression that reads a binding, such as `$values.image`.
pub(super) fn reads_binding(text: &str) -> bool {
    tokens(text).is_some_and(|tokens| tokens.into_iter().any(is_binding))
}

/// Whether `text` is an expression with something in it that ordinary text does not have.
pub(super) fn is_expression(text: &str) -> bool {
    let Some(tokens) = tokens(text) else { return names_language(text) };
    let is_call = |name: &str| FUNCTIONS.split_whitespace().any(|known| known == name);
    let is_json = |token: &str| serde_json::from_str::<IgnoredAny>(token.trim_matches('`')).is_ok();
    let is_sign = |(index, token): (usize, &&str)| match token.strip_suffix('(') {
        // After a dot it is a method of CEL's.
        Some(name) => is_call(name) && !tokens[..index].ends_with(&["."]),
        None => is_binding(token) || *token == "[?" || token.starts_with('`') && is_json(token),
    };
    matches!(tokens[..], [only] if only.starts_with('\'')) || tokens.iter().enumerate().any(is_sign)
}

fn names_language(text: &str) -> bool {
    ["cel;", "jp;"].iter().any(|prefix| text.starts_with(prefix)) || text.contains("bindings.resolve(")
}

fn is_binding(token: &str) -> bool {
    token.len() > 1 && token.starts_with('$')
}

/// The tokens of `text`, unless its brackets do not pair, two operands stand side by side as the words of a sentence do,
/// or it has a character that JMESPath lacks.
fn tokens(text: &str) -> Option<Vec<&str>> {
    if names_language(text) {
        return None;
    }
    let tokens: Vec<_> = TOKEN.find_iter(text).map(|token| token.as_str()).collect();
    let (mut depth, mut follows_operand) = (0_usize, false);
    for &token in &tokens {
        follows_operand = match token {
            "(" | "[" | "[?" | "{" => {
                depth += 1;
                false
            }
            ")" | "]" | "}" => {
                depth = depth.checked_sub(1)?;
                true
            }
            "let" | "in" => false,
            _ if token.len() == 1 && ".,:|&!=<>+-*/%?".contains(token) => false,
            _ if follows_operand => return None,
            _ if token.ends_with('(') => {
                depth += 1;
                false
            }
            _ if token.len() > 1 || token.starts_with(|c: char| c.is_alphanumeric() || "_@$".contains(c)) => true,
            _ => return None,
        };
    }
    (depth == 0).then_some(tokens)
}
