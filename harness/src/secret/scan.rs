//! Finds credentials in text by what stands around them: `password=x`, headers, URLs, flags, tokens and keys.
//!
//! Every string of every recorded object comes through here, so it is one pass that stops only at a few signs.

use super::{
    names::{Holds, holds, is_among},
    table::is_word,
};
use regex::Regex;
use serde_json::Value;
use std::{ops::Range, sync::LazyLock};

/// What a stretch of text is.
#[derive(Debug, PartialEq)]
pub(super) enum Part {
    Secret,
    /// The base64 of `user:password`.
    Login,
    /// A secret if the same value is known as one, and otherwise ordinary text.
    Doubtful,
    /// JSON, which has positions of its own.
    Json(Value),
}

pub(super) type Parts = Vec<(Range<usize>, Part)>;

/// How a text is used.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    Text,
    /// One argument of a command, in which a space ends no value.
    Argument,
    /// The argument of Helm's `--set`.
    HelmValues,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static WEB_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}"));
static PRIVATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.*?)-----END [A-Z ]*-----|(?:\\n|[\w+/=\s])*)")
});
static SECRET_KIND: LazyLock<Regex> = LazyLock::new(|| pattern(r"kind\W{1,8}Secret\b"));
static NEXT_PAIR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[&,;][\w.\[\]-]+[=:]"));

/// The parts of `text` that need hiding, in order.
pub(super) fn scan(text: &str, usage: Usage) -> Parts {
    let mut scanner = Scanner { text, usage, parts: Vec::new(), data_until: 0, named: None, misreads: 0 };
    let (bytes, mut at) = (text.as_bytes(), 0);
    while at + 1 < bytes.len() {
        let end = match (bytes[at], bytes[at + 1]) {
            (b'{' | b'[', b'"' | b'{' | b' ' | b'\n') | (b'"', b'{' | b'[') => scanner.json(at),
            (b':', b'/') if text[at..].starts_with("://") => scanner.user_info(at + 3),
            (b':' | b'=', _) => scanner.pair(at),
            (b'-', b'-' | b'u') => scanner.matched(at, "-----BEGIN", &PRIVATE_KEY).or_else(|| scanner.flag(at)),
            (b'e', b'y') if at == 0 || !bytes[at - 1].is_ascii_uppercase() => scanner.matched(at, "eyJ", &WEB_TOKEN),
            (b'B', b'e' | b'a') => scanner.scheme(at),
            (b'@', b't') => scanner.data_source(at),
            (b'\n', _) => {
                scanner.misreads = 0;
                None
            }
            _ => None,
        };
        at = match end {
            Some(end) if end > at => end,
            _ => at + 1,
        };
    }
    scanner.parts
}

/// The credentials in the whole value of something that `holds` them.
pub(super) fn credentials(value: &str, holds: Holds) -> Parts {
    let is_reference = [("$(", ")"), ("${", "}"), ("{{", "}}"), ("<", ">")]
        .iter()
        .any(|(open, close)| value.starts_with(open) && value.find(close) == Some(value.len() - close.len()));
    if is_reference || value.bytes().all(|byte| byte == b'*') || is_among(value, "true false True False null nil") {
        return Vec::new();
    }
    let whole = |part| vec![(0..value.len(), part)];
    match (holds, value.split_once(' ')) {
        (Holds::Authorization, Some((scheme, rest))) if is_word(scheme) => {
            let part = if scheme.eq_ignore_ascii_case("basic") { Part::Login } else { Part::Secret };
            vec![(value.len() - rest.len()..value.len(), part)]
        }
        (Holds::Cookies, _) if value.contains('=') => cookies(value),
        (Holds::CredentialOrName, _) if is_name(value) || value.starts_with('/') => whole(Part::Doubtful),
        (Holds::CredentialOrName, _) => whole(Part::Login),
        // `PWD` is also the working directory.
        (Holds::Ambiguous, _) if value.starts_with('/') && is_name(value) => whole(Part::Doubtful),
        _ => whole(Part::Secret),
    }
}

fn cookies(header: &str) -> Parts {
    let (mut parts, mut start) = (Vec::new(), 0);
    for pair in header.split(';') {
        if let Some((name, value)) = pair.split_once('=')
            && !is_among(&name.trim().to_ascii_lowercase(), "domain expires max-age path samesite")
        {
            parts.push((start + pair.len() - value.len()..start + pair.len(), Part::Secret));
        }
        start += pair.len() + 1;
    }
    parts
}

/// Whether it reads as a word, a number or the name of an object, such as `kube-system/ca`.
fn is_name(value: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || "-./".contains(c);
    is_word(value)
        || value.bytes().all(|byte| byte.is_ascii_digit())
        || value.chars().all(|c| is_plain(c) || c.is_ascii_digit() && value.contains('/'))
}

/// The start of `text` whose characters are all `wanted`.
fn leading(text: &str, wanted: impl Fn(char) -> bool) -> &str {
    &text[..text.find(|c| !wanted(c)).unwrap_or(text.len())]
}

fn is_in_name(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'.')
}

fn is_in_value(c: char) -> bool {
    !c.is_whitespace() && !matches!(c, '"' | '\'' | '`')
}

/// A name before `=` or `:`.
struct Name<'a> {
    text: &'a str,
    /// All that comes before it.
    before: &'a str,
    is_quoted: bool,
}

impl Name<'_> {
    /// Its indentation, if it is the first thing on its line, as in YAML.
    fn indentation(&self) -> Option<usize> {
        let rest = self.before.trim_end_matches([' ', '-', '\t']);
        (rest.is_empty() || rest.ends_with('\n')).then_some(self.before.len() - rest.len())
    }
}

/// Each method looks at one place, and if it finds something there, gives the place at which to go on.
struct Scanner<'a> {
    text: &'a str,
    usage: Usage,
    parts: Parts,
    /// The end of a Secret's data. Every value before it is secret.
    data_until: usize,
    /// What the next `value` holds, after a `name` such as `DB_PASSWORD`.
    named: Option<Holds>,
    /// How often something on this line looked like JSON and was not. Each try may read the rest of the line.
    misreads: usize,
}

impl<'a> Scanner<'a> {
    /// At most `length` bytes from `start`, so that the time taken grows no faster than the text.
    fn near(&self, start: usize, length: usize) -> &'a str {
        &self.text[start..self.text.ceil_char_boundary(start + length)]
    }

    fn add(&mut self, range: Range<usize>, part: Part) -> Option<usize> {
        self.parts.push((range.clone(), part));
        Some(range.end)
    }

    fn add_value(&mut self, range: Range<usize>, holds: Holds) -> Option<usize> {
        let parts = credentials(&self.text[range.clone()], holds).into_iter();
        self.parts.extend(parts.map(|(within, part)| (range.start + within.start..range.start + within.end, part)));
        Some(range.end)
    }

    fn matched(&mut self, at: usize, start: &str, pattern: &LazyLock<Regex>) -> Option<usize> {
        let rest = Some(self.near(at, 1 << 15)).filter(|rest| rest.starts_with(start))?;
        self.add(at..at + pattern.find(rest)?.end(), Part::Secret)
    }

    /// An object or a list, or a string that holds one, as when the API server quotes a patch.
    fn json(&mut self, at: usize) -> Option<usize> {
        (self.misreads < 32).then_some(())?;
        let mut values = serde_json::Deserializer::from_str(&self.text[at..]).into_iter::<Value>();
        let value = values
            .next()?
            .inspect_err(|_| self.misreads += 1)
            .ok()
            .filter(|value| value.as_str().is_none_or(|text| text.contains('"')))?;
        self.add(at..at + values.byte_offset(), Part::Json(value))
    }

    /// `user:password@` or `token@` after the `://` of a URL.
    fn user_info(&mut self, start: usize) -> Option<usize> {
        let url = leading(Some(self.near(start, 2048)).filter(|near| near.contains('@'))?, is_in_value);
        let authority = leading(url, |c| c != '/');
        let end = match (authority.rfind('@'), authority.rsplit_once(':')) {
            (Some(end), _) => end,
            // A password may hold a slash, and a port is a number.
            (None, Some((_, port))) if !port.starts_with(|c: char| c.is_ascii_digit() || c == '$') => url.find('@')?,
            _ => return None,
        };
        match url[..end].find(':') {
            _ if url[end..].starts_with("@sha256:") => None,
            Some(colon) => self.add_value(start + colon + 1..start + end, Holds::Password),
            None if is_name(&url[..end]) => None,
            None => self.add(start..start + end, Part::Secret),
        }
    }

    /// `user:password@tcp(host)`, as Go programs name a database.
    fn data_source(&mut self, at: usize) -> Option<usize> {
        self.text[at..].starts_with("@tcp(").then_some(())?;
        let (_, password) = self.text[self.text.floor_char_boundary(at.saturating_sub(256))..at]
            .rsplit(|c| !is_in_value(c))
            .next()?
            .split_once(':')?;
        self.add_value(at - password.len()..at, Holds::Password)
    }

    /// `Bearer x` or `Basic x` with no header's name before it.
    fn scheme(&mut self, at: usize) -> Option<usize> {
        let scheme = ["Bearer ", "Basic "].into_iter().find(|scheme| self.text[at..].starts_with(scheme))?;
        let token = self.bare(at + scheme.len());
        if is_name(&self.text[token.clone()]) {
            return None;
        }
        self.add_value(at..token.end, Holds::Authorization)
    }

    /// `--password x`, or curl's `-u user:password`.
    fn flag(&mut self, at: usize) -> Option<usize> {
        self.text[..at].chars().next_back().is_none_or(|c| !is_in_value(c)).then_some(())?;
        let flag = leading(&self.text[at..], |c| c.is_ascii() && is_in_name(c as u8));
        let start = at + flag.len() + 1;
        self.text[start - 1..].strip_prefix(' ').filter(|rest| !rest.starts_with('-'))?;
        let value = self.quoted(start).unwrap_or_else(|| self.bare(start));
        match flag {
            "-u" | "--user" => {
                let (_, password) = self.text[value.clone()].split_once(':')?;
                password.parse::<u32>().is_err().then_some(())?;
                self.add_value(value.end - password.len()..value.end, Holds::Password)
            }
            _ => self.add_value(value, holds(flag)?),
        }
    }

    fn name_before(&self, sign: usize) -> Name<'a> {
        let (bytes, mut end, mut is_quoted) = (self.text.as_bytes(), sign, false);
        while end > 0 && matches!(bytes[end - 1], b' ' | b'"' | b'\'' | b'\\' | b']' | b'!') {
            end -= 1;
            is_quoted |= matches!(bytes[end], b'"' | b'\'');
        }
        let mut start = end;
        while start > 0 && is_in_name(bytes[start - 1]) {
            start -= 1;
        }
        Name { text: &self.text[start..end], before: &self.text[..start], is_quoted }
    }

    /// A name, then `=`, `:`, `==` or `!=` at `sign`, then a value.
    fn pair(&mut self, sign: usize) -> Option<usize> {
        let name = self.name_before(sign);
        let known = match name.text {
            "" => return None,
            _ if sign < self.data_until => Some(Holds::Password),
            "data" | "stringData" => return self.secret_data(&name, sign + 1),
            "name" | "Name" => {
                let value = self.near(self.value_start(sign), 256).trim_start_matches(['\\', '"', '\'']);
                self.named = holds(leading(value, |c| c.is_ascii() && is_in_name(c as u8)));
                return None;
            }
            "value" | "Value" => self.named.take(),
            "sig" | "Signature" | "signature" if name.before.ends_with(['?', '&']) => Some(Holds::Token),
            "key" if name.before.ends_with(['?', '&']) => Some(Holds::CredentialOrName),
            "X-Amz-Signature" | "X-Amz-Credential" | "X-Goog-Signature" | "x-amz-signature" => Some(Holds::Token),
            _ => None,
        };
        let Some(holds) = known.or_else(|| holds(name.text)) else { return self.helm_value(&name, sign) };
        let start = self.value_start(sign);
        if let Some(value) = self.quoted(start) {
            // Kubernetes logs the name of a Secret as `secret="namespace/name"`.
            let text = &self.text[value.clone()];
            let is_reference = holds == Holds::Ambiguous && text.contains('/') && is_name(text);
            // kwitness's own headlines read `scenario: "check": reason`, and a scenario may be called `db-password`.
            let is_headline = self.text[sign..start] == *": "
                && self.text[value.end..].starts_with("\": ")
                && (holds == Holds::Ambiguous
                    || name.indentation().is_some()
                    || name.before.ends_with("# ")
                    || name.before.ends_with('/'));
            return if is_reference || is_headline { None } else { self.add_value(value, holds) };
        }
        let is_assignment = self.text[sign..].starts_with('=') && start == sign + 1;
        let value = match holds {
            _ if name.is_quoted && holds != Holds::Password => return None,
            _ if self.text[sign..].starts_with("==") || self.text[..sign].ends_with('!') => return None,
            Holds::Authorization | Holds::Cookies => self.header(start, holds),
            _ if is_assignment => self.assigned(&name, start),
            _ if known.is_some() => self.block(&name, start).unwrap_or_else(|| self.bare(start)),
            _ => return self.after_colon(&name, start, holds),
        };
        // A policy report counts `pass=3`.
        let is_count = holds == Holds::Ambiguous && self.text[value.clone()].parse::<u16>().is_ok();
        if is_count { None } else { self.add_value(value, holds) }
    }

    fn value_start(&self, sign: usize) -> usize {
        let rest = &self.text[sign + 1..];
        // A space after `name=` ends an empty value.
        let is_spaced = self.text[sign..].starts_with(':') || self.text[..sign].ends_with([' ', '!']);
        let rest = if is_spaced { rest.trim_start_matches(['=', ' ', '\t']) } else { rest };
        self.text.len() - rest.strip_prefix("Invalid value: ").unwrap_or(rest).len()
    }

    /// A value with no quotes after `name:`, which may as well be the rest of a sentence.
    fn after_colon(&mut self, name: &Name, start: usize, holds: Holds) -> Option<usize> {
        let (word, line) = (self.bare(start), self.line(start));
        let (text, rest) = (&self.text[word.clone()], &self.text[word.end..line.end.max(word.end)]);
        // kwitness's own accounts say `password: nothing` and `dbSecret: Secret db`.
        if text.starts_with(['{', '[']) || is_among(text, "nothing unknown Secret") {
            return None;
        }
        let is_sure = matches!(holds, Holds::Password | Holds::Token);
        let is_yaml = name.indentation().is_some() && (is_sure || rest.is_empty() && text.parse::<u16>().is_err());
        if is_yaml && !rest.contains([':', '=']) {
            return self.add_value(self.block(name, start).unwrap_or(line), holds);
        }
        let goes_on = rest.strip_prefix(' ').is_some_and(|rest| is_word(leading(rest, is_in_value)));
        if is_name(text) && (!is_sure || goes_on || name.is_quoted || name.before.ends_with('/')) {
            self.add(word, Part::Doubtful);
            return None;
        }
        self.add_value(word, holds)
    }

    /// Any value of `--set`, which a chart may put in a Secret.
    fn helm_value(&mut self, name: &Name, sign: usize) -> Option<usize> {
        let is_set =
            self.usage == Usage::HelmValues || name.before.ends_with("--set ") || name.before.ends_with("--set=");
        if is_set && self.text[sign..].starts_with('=') {
            self.add(self.assigned(name, sign + 1), Part::Doubtful);
        }
        None
    }

    /// The `data` of a Secret as YAML or as Go prints a map.
    fn secret_data(&mut self, name: &Name, start: usize) -> Option<usize> {
        let around =
            self.text.floor_char_boundary(start.saturating_sub(4096))..self.text.ceil_char_boundary(start + 4096);
        let (before, after) = (&self.text[around.start..start], &self.text[start..around.end]);
        let is_block = self.line(start).is_empty();
        let border = if is_block || name.indentation().is_some() { "\n---" } else { "\n" };
        let mut document = before.rsplit(border).take(1).chain(after.split(border).take(1));
        if name.text == "stringData" || document.any(|half| SECRET_KIND.is_match(half)) {
            self.data_until = match after.trim_start() {
                _ if is_block => self.indented(name, start)?,
                flow if flow.starts_with('{') || flow.starts_with("map[") => start + after.find([']', '}'])?,
                _ => return None,
            };
        }
        None
    }

    /// The rest of the line, less a comment.
    fn line(&self, start: usize) -> Range<usize> {
        let line = self.near(start, 4096).split('\n').next().unwrap_or_default();
        let comment = line.match_indices('#').map(|(at, _)| at).find(|at| line[..*at].ends_with(' '));
        start..start + line[..comment.unwrap_or(line.len())].trim_end().len()
    }

    /// The end of the lines after `start` that are indented further than `name`.
    fn indented(&self, name: &Name, start: usize) -> Option<usize> {
        let (depth, mut lines) = (name.indentation()?, self.text[start..].split('\n'));
        let first = lines.next()?.len();
        let within = lines.take_while(|line| leading(line, |c| c == ' ').len() > depth);
        Some(start + first + within.map(|line| line.len() + 1).sum::<usize>())
    }

    /// The lines of a YAML value that begins with `|` or `>`.
    fn block(&self, name: &Name, start: usize) -> Option<Range<usize>> {
        let line = self.line(start);
        is_among(&self.text[line.clone()], "| |- |+ > >- >+").then_some(())?;
        let end = self.indented(name, start)?;
        Some(end - self.text[line.end..end].trim_start().len()..end)
    }

    /// What is between quotes that begin at `start`. They may be escaped, as in JSON within JSON.
    fn quoted(&self, start: usize) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        let depth = bytes[start..].iter().take_while(|byte| **byte == b'\\').count();
        let quote = *bytes.get(start + depth).filter(|byte| matches!(byte, b'"' | b'\''))?;
        let (first, mut slashes) = (start + depth + 1, 0);
        for (at, byte) in bytes.iter().enumerate().skip(first) {
            match *byte {
                b'\\' => slashes += 1,
                b'\n' => return Some(first..at),
                byte if byte == quote && slashes % (2 * depth + 2) == depth => return Some(first..at - depth),
                _ => slashes = 0,
            }
        }
        Some(first..bytes.len())
    }

    /// The text from `start` that is `wanted`, up to the next pair of a query or a list.
    fn until_next_pair(&self, start: usize, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[start..];
        let ends = |(at, c): &(usize, char)| match c {
            '&' | ',' | ';' => NEXT_PAIR.is_match(&rest[*at..]),
            '\\' => self.usage == Usage::Text && rest[*at..].starts_with("\\n"),
            _ => !wanted(*c),
        };
        rest.char_indices().find(ends).map_or(rest, |(end, _)| &rest[..end])
    }

    /// A value with no quotes, less the punctuation around it.
    fn bare(&self, start: usize) -> Range<usize> {
        let word = self.until_next_pair(start, is_in_value);
        let is_reference = word.starts_with(['$', '{']) && word.ends_with([')', '}']);
        let word = if is_reference { word } else { word.trim_end_matches([',', ';', '.', ':', ')', ']', '}', '\\']) };
        start..start + word.len()
    }

    /// The value after `name=`. It may hold spaces if the pair is a whole argument, or is in quotes.
    fn assigned(&self, name: &Name, start: usize) -> Range<usize> {
        let whole = match name.before.chars().next_back() {
            _ if self.usage != Usage::Text => self.until_next_pair(start, |_| true),
            Some(quote @ ('"' | '\'')) => {
                self.until_next_pair(start, |c| c != quote && c != '\n').trim_end_matches('\\')
            }
            _ => return self.bare(start),
        };
        start..start + whole.len()
    }

    /// The value of a header: a scheme and a token, or cookies. Go prints it in brackets.
    fn header(&self, start: usize, holds: Holds) -> Range<usize> {
        let start = start + usize::from(self.text[start..].starts_with('['));
        let first = self.quoted(start).unwrap_or_else(|| self.bare(start));
        let text = &self.text[first.clone()];
        if holds == Holds::Cookies && text.contains('=') && first.start == start {
            let all = leading(&self.text[start..], |c| !matches!(c, '\r' | '\n' | '"' | '\'' | '\\' | ']' | '`'));
            return start..start + all.len();
        }
        let is_scheme = is_among(&text.to_ascii_lowercase(), "apikey basic bearer digest negotiate token");
        match self.text[first.end..].starts_with(' ') {
            true if is_scheme => first.start..self.bare(first.end + 1).end,
            // Such as `authorization: denied`.
            _ if is_name(text) => start..start,
            _ => first,
        }
    }
}
