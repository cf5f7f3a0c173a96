//! Finds the string literals of a CEL expression that are compared with a secret.
//!
//! It works on tokens, since an expression is also hidden when it does not parse, or has `${...}` left in it.

use super::names::{Holds, holds, is_among};
use regex::Regex;
use serde_json::Value;
use std::{collections::BTreeSet, ops::Range, sync::LazyLock};

/// How surely something is a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    None,
    /// It is a variable or an argument, which may be a password.
    Possible,
    /// It is a part of a secret, or a variable picked by its index. It is hidden here, and not looked for elsewhere.
    Likely,
    Certain,
}

/// The names through which a scenario's expressions reach secrets.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sources {
    /// Those that stand for Secrets.
    objects: BTreeSet<String>,
    /// Those that stand for a secret value.
    values: BTreeSet<String>,
    /// Whole expressions that another key compares with a secret, as `equals` does with `claim`.
    compared: BTreeSet<String>,
}

/// A string literal.
pub(super) struct Literal {
    /// What is between its quotes.
    pub contents: Range<usize>,
    pub is_raw: bool,
    pub secrecy: Secrecy,
}

enum Token<'a> {
    Name(&'a str),
    /// `.name` or `['name']`.
    Field(&'a str),
    Literal {
        contents: Range<usize>,
        is_raw: bool,
    },
    Sign(&'a str),
    /// What is in brackets, and the opening one.
    Group(&'a str, Vec<Token<'a>>),
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let raw = r#"[bB]?[rR][bB]?(?:"""(.*?)"""|'''(.*?)'''|"([^"]*)"|'([^']*)')"#;
    let escaped = r#"[bB]?(?:"""((?:\\.|[^\\])*?)"""|'''((?:\\.|[^\\])*?)'''|"((?:\\.|[^"\\])*)"|'((?:\\.|[^'\\])*)')"#;
    Regex::new(&format!(r"(?s)//[^\n]*|{raw}|{escaped}|(?:\.\??\s*)?[A-Za-z0-9_]+|&&|\|\||\S"))
        .expect("the pattern is valid")
});

/// Brackets that are nested deeper are read as signs, so that no input can use up the stack.
const MAX_DEPTH: usize = 64;

fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut outer, mut tokens) = (Vec::new(), Vec::new());
    for found in TOKEN.captures_iter(text) {
        let whole = found.get_match().as_str();
        let literal = (1..=8).find_map(|group| Some((found.get(group)?.range(), group <= 4)));
        match (literal, whole) {
            (Some((contents, is_raw)), _) => tokens.push(Token::Literal { contents, is_raw }),
            (_, "(" | "[" | "{") if outer.len() < MAX_DEPTH => outer.push((whole, std::mem::take(&mut tokens))),
            (_, ")" | "]" | "}") if let Some((open, before)) = outer.pop() => {
                let inner = std::mem::replace(&mut tokens, before);
                let is_index = open == "[" && !matches!(tokens.last(), None | Some(Token::Sign(_) | Token::Name("in")));
                tokens.push(match &inner[..] {
                    [Token::Literal { contents, .. }] | [Token::Sign("?"), Token::Literal { contents, .. }]
                        if is_index =>
                    {
                        Token::Field(&text[contents.clone()])
                    }
                    _ => Token::Group(open, inner),
                });
            }
            _ if whole.starts_with("//") => {}
            _ if whole.len() > 1 && whole.starts_with('.') => {
                tokens.push(Token::Field(whole.trim_start_matches(['.', '?', ' '])))
            }
            _ if whole.starts_with(|c: char| c.is_alphabetic() || c == '_') => tokens.push(Token::Name(whole)),
            _ => tokens.push(Token::Sign(whole)),
        }
    }
    outer.into_iter().flat_map(|(_, before)| before).chain(tokens).collect()
}

/// The parts between `&&`, `||`, `?` and `:`. A literal can only be compared with what is in its own.
fn clauses<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    tokens.split(|token| matches!(token, Token::Sign("&&" | "||" | "?" | ":")))
}

/// Whether the group at `at` is the condition of a macro, and so says nothing of the value around it.
fn is_condition(tokens: &[Token], at: usize) -> bool {
    matches!(tokens[..at].last(), Some(Token::Field("all" | "exists" | "exists_one" | "filter")))
}

/// Whether any token is `wanted`, at any depth.
fn any(tokens: &[Token], wanted: &impl Fn(&Token) -> bool) -> bool {
    tokens.iter().any(|token| wanted(token) || matches!(token, Token::Group(_, inner) if any(inner, wanted)))
}

/// One expression that is being read.
struct Reader<'a> {
    sources: &'a Sources,
    /// The variables of macros that go through Secrets.
    variables: BTreeSet<&'a str>,
    /// Whether a literal in it is a name such as `DB_PASSWORD`.
    names_password: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &str, tokens: &[Token<'a>], sources: &'a Sources) -> Self {
        let is_password = |token: &Token| matches!(token, Token::Literal { contents, .. } if holds(&text[contents.clone()]).is_some());
        let mut reader = Self { sources, variables: BTreeSet::new(), names_password: any(tokens, &is_password) };
        reader.bind(tokens);
        reader
    }

    fn bind(&mut self, tokens: &[Token<'a>]) {
        for clause in clauses(tokens) {
            for (at, token) in clause.iter().enumerate() {
                let Token::Group(_, inner) = token else { continue };
                if let [Token::Name(variable), Token::Sign(","), ..] = inner[..]
                    && self.mentions_secret(&clause[..at])
                {
                    self.variables.insert(variable);
                }
                self.bind(inner);
            }
        }
    }

    fn mentions_secret(&self, tokens: &[Token]) -> bool {
        any(tokens, &|token| {
            matches!(token, Token::Name(name) if self.sources.objects.contains(*name)
                || self.variables.contains(name)
                || name.to_ascii_lowercase().contains("secret"))
        })
    }

    /// How surely the value of these tokens is, or is made from, a secret.
    fn secrecy(&self, tokens: &[Token]) -> Secrecy {
        let one = |(at, token): (usize, &Token)| {
            // In `volume.secret.secretName`, `secret` is no value.
            let is_last = !matches!(
                tokens[at + 1..],
                [Token::Field(_)]
                    | [Token::Field(_), Token::Sign(_) | Token::Field(_) | Token::Name(_) | Token::Group("[", _), ..]
            );
            match token {
                Token::Field("data" | "stringData") if self.mentions_secret(&tokens[..at]) => Secrecy::Certain,
                Token::Name(name) if self.sources.values.contains(*name) => Secrecy::Certain,
                Token::Field("value") if self.names_password => Secrecy::Certain,
                Token::Field("value") if matches!(tokens[..at], [.., Token::Field("env"), Token::Group("[", _)]) => {
                    Secrecy::Likely
                }
                Token::Field("value" | "args" | "command") => Secrecy::Possible,
                Token::Field(name) if is_last => match holds(name) {
                    Some(Holds::CredentialOrName) => Secrecy::Possible,
                    Some(_) if *name != "pass" => Secrecy::Certain,
                    _ => Secrecy::None,
                },
                Token::Group(_, inner) if !is_condition(tokens, at) => self.secrecy(inner),
                _ => Secrecy::None,
            }
        };
        tokens.iter().enumerate().map(one).max().unwrap_or(Secrecy::None)
    }

    /// Calls `visit` with each literal and each name, and the secrecy of what it is compared with.
    fn visit(&self, tokens: &[Token<'a>], around: Secrecy, visit: &mut impl FnMut(&Token<'a>, Secrecy)) {
        for clause in clauses(tokens) {
            let is_group = matches!(clause, [Token::Group(..)] | [Token::Sign("!"), Token::Group(..)]);
            let secrecy = if is_group { around } else { around.max(self.secrecy(clause)) };
            for (at, token) in clause.iter().enumerate() {
                match (token, &clause[at + 1..]) {
                    (Token::Group(_, inner), _) if is_condition(clause, at) => {
                        // `secret.data.all(k, ...)` goes through keys, and `values.all(v, ...)` through secrets.
                        let over_values = matches!(clause[..at], [.., Token::Name(_) | Token::Group(..), _]);
                        let items = if over_values { self.secrecy(&clause[..at]) } else { Secrecy::None };
                        self.visit(inner, items, visit);
                    }
                    (Token::Group("{", inner), _) => {
                        for entry in inner.split(|token| matches!(token, Token::Sign(","))) {
                            let value = if let [_, Token::Sign(":"), value @ ..] = entry { value } else { entry };
                            self.visit(value, secrecy, visit);
                        }
                    }
                    (Token::Group(_, inner), _) => {
                        let takes_part = matches!(clause[..at].last(), Some(Token::Field(name))
                            if is_among(name, "contains endsWith indexOf join lastIndexOf matches replace split startsWith"));
                        self.visit(inner, if takes_part { secrecy.min(Secrecy::Likely) } else { secrecy }, visit);
                    }
                    // It asks whether there is such a key.
                    (Token::Literal { .. }, [Token::Name("in"), .., Token::Field("data")]) => {}
                    _ => visit(token, secrecy),
                }
            }
        }
    }
}

/// Whether `value` is an expression, or a map from names to expressions, going by its key in a scenario or a history.
pub(super) fn takes_expressions(key: &str, value: &Value) -> bool {
    match value {
        Value::String(_) => {
            matches!(key, "claim" | "implies" | "equals" | "always" | "until" | "expect" | "Until" | "Expect")
        }
        Value::Object(_) => matches!(key, "define" | "remember" | "Remember"),
        _ => false,
    }
}

impl Sources {
    /// Those of a scenario, or of any JSON that has scenarios in it.
    pub(super) fn of(scenario: &Value) -> Self {
        let (mut sources, mut expressions) = (Self::default(), Expressions::default());
        sources.collect(scenario, &mut expressions);
        // Definitions may use each other, in any order.
        loop {
            let before = sources.clone();
            sources.follow(&before, &expressions);
            if sources == before {
                return sources;
            }
        }
    }

    fn collect<'a>(&mut self, value: &'a Value, found: &mut Expressions<'a>) {
        value.as_array().into_iter().flatten().for_each(|item| self.collect(item, found));
        found.pairs.extend(value["claim"].as_str().zip(value["equals"].as_str()));
        for (key, field) in value.as_object().into_iter().flatten() {
            let entries = field.as_object().into_iter().flatten();
            if key == "observe" {
                self.objects.extend(entries.filter(|(_, one)| one["kind"] == "Secret").map(|(name, _)| name.clone()));
            } else if key == "each" || takes_expressions(key, field) {
                found.all.extend(field.as_str().map(|text| (None, text, tokens(text))));
                let named = entries.filter_map(|(name, text)| Some((name, text.as_str()?)));
                found.all.extend(named.map(|(name, text)| (Some(name.as_str()), text, tokens(text))));
            } else {
                self.collect(field, found);
            }
        }
    }

    /// Adds what follows in one step from what is `known`.
    fn follow(&mut self, known: &Self, expressions: &Expressions) {
        for (name, text, tokens) in &expressions.all {
            let reader = Reader::new(text, tokens, known);
            match name {
                Some(name) if reader.secrecy(tokens) == Secrecy::Certain => _ = self.values.insert((*name).into()),
                Some(name) if reader.mentions_secret(tokens) => _ = self.objects.insert((*name).into()),
                _ => {}
            }
            reader.visit(tokens, Secrecy::None, &mut |token, secrecy| {
                if let (Token::Name(used), Secrecy::Certain) = (token, secrecy) {
                    let is_constant = |tokens: &[Token]| !any(tokens, &|token| matches!(token, Token::Name(_)));
                    let defined =
                        expressions.all.iter().filter(|(name, _, tokens)| *name == Some(*used) && is_constant(tokens));
                    self.compared.extend(defined.map(|(_, text, _)| (*text).into()));
                }
            });
        }
        for (one, other) in expressions.pairs.iter().flat_map(|(claim, witness)| [(claim, witness), (witness, claim)]) {
            if known.secrecy(one) >= Secrecy::Likely && known.secrecy(other) < Secrecy::Likely {
                self.compared.insert((*other).into());
            }
        }
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.values.extend(other.values);
        self.compared.extend(other.compared);
    }

    /// How surely the value of the expression is, or is made from, a secret.
    pub(super) fn secrecy(&self, text: &str) -> Secrecy {
        let tokens = tokens(text);
        Reader::new(text, &tokens, self).secrecy(&tokens)
    }

    /// Whether another key compares the whole expression with a secret.
    pub(super) fn is_compared(&self, text: &str) -> bool {
        self.compared.contains(text)
    }

    /// The string literals of the expression in order, less those that name a field or a key.
    pub(super) fn literals(&self, text: &str) -> Vec<Literal> {
        let (tokens, mut literals) = (tokens(text), Vec::new());
        let around = if self.is_compared(text) { Secrecy::Certain } else { Secrecy::None };
        Reader::new(text, &tokens, self).visit(&tokens, around, &mut |token, secrecy| {
            if let Token::Literal { contents, is_raw } = token {
                literals.push(Literal { contents: contents.clone(), is_raw: *is_raw, secrecy });
            }
        });
        literals
    }
}

/// The expressions of a scenario.
#[derive(Default)]
struct Expressions<'a> {
    /// Each with the name that it defines, if any, and its tokens.
    all: Vec<(Option<&'a str>, &'a str, Vec<Token<'a>>)>,
    /// Claims, each with the witness that it must equal.
    pairs: Vec<(&'a str, &'a str)>,
}
