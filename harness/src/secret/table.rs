//! The secrets met so far: the placeholder of each, and the forms in which each is looked for in any text.
//!
//! Only a distinctive value is looked for. To replace `postgres` wherever it stands would wreck the evidence, and
//! `image: REDACTED-1:16` would give the password away.

use super::{
    HIDDEN,
    escape::Unescaped,
    expression::Sources,
    names::{is_among, words},
};
use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use sha2::{Digest, Sha256};
use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
};

/// Words of eight letters or more that Kubernetes and kwitness use, or that are common default passwords.
const COMMON: &str = "accepted administrator admission annotation application available certificate cluster complete \
    completed condition configmap connection container containers controller database deployment development \
    disabled endpoint evidence existing expected external finished inconclusive internal kubernetes localhost \
    metadata namespace operator original password postgres postgresql previous production progressing reference \
    registry rejected remember remembered replicas required resource scenario scheduled scheduler security selector \
    starting succeeded template terminated terminating unavailable upstream username witnessed workload";

/// How many bytes are searched before other threads get their turn at the table.
const TURN: usize = 1 << 16;

/// Where a form counts as found.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Anywhere,
    /// Only as a whole word.
    Word,
    /// Within a longer stretch of base64, all of which is then hidden.
    InBase64,
}

#[derive(Default)]
struct State {
    /// The number in each value's placeholder.
    numbers: HashMap<Vec<u8>, usize>,
    /// The values whose forms have been added.
    learnt: HashSet<Vec<u8>>,
    forms: HashMap<Vec<u8>, Form>,
    /// The lengths of the forms that begin with each four bytes.
    lengths: HashMap<[u8; 4], BTreeSet<usize>>,
    /// Whether any form begins with each two bytes. It is empty while there are no forms.
    beginnings: Vec<bool>,
    /// The names of objects and images, and their words. They are in plain sight, so they are not looked for.
    public: HashSet<String>,
    sources: Sources,
}

/// It lives in memory only.
#[derive(Default)]
pub(super) struct Table(Mutex<State>);

/// A long value is kept as its digest, so that the many versions of a large Secret take little memory.
fn key(value: &[u8]) -> Cow<'_, [u8]> {
    if value.len() <= 256 { value.into() } else { Sha256::digest(value).to_vec().into() }
}

/// Whether it is written as `word`, `Word` or `WORD`.
pub(super) fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_uppercase())
        || text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
}

/// Whether it is unlikely to stand anywhere by chance.
fn is_distinctive(value: &str) -> bool {
    match value.chars().count() {
        length if is_word(value) => length >= 8 && !is_among(&value.to_ascii_lowercase(), COMMON),
        // Numbers, versions, addresses and dates.
        length if !value.contains(char::is_alphabetic) => length >= 16,
        length => length >= 6,
    }
}

/// The text that `value` is the base64 of.
pub(super) fn decoded(value: &str) -> Option<String> {
    let text = String::from_utf8(BASE64_STANDARD.decode(value).ok()?).ok()?;
    text.chars().all(|c| !c.is_control() || c.is_whitespace()).then_some(text)
}

impl State {
    fn number(&mut self, value: &str) -> usize {
        let next = self.numbers.len() + 1;
        *self.numbers.entry(key(value.as_bytes()).into()).or_insert(next)
    }

    fn add(&mut self, text: &str, form: Form) {
        let Some(start) = text.as_bytes().first_chunk::<4>() else { return };
        self.beginnings.resize(1 << 16, false);
        self.beginnings[usize::from(start[0]) << 8 | usize::from(start[1])] = true;
        self.lengths.entry(*start).or_default().insert(text.len());
        self.forms.entry(key(text.as_bytes()).into()).or_insert(form);
    }

    fn add_forms(&mut self, value: &str) {
        // The base64 of a common word is not common.
        let encoded = BASE64_STANDARD.encode(value);
        if !is_word(&encoded) {
            self.add(&encoded, if encoded.len() < 8 { Form::Word } else { Form::Anywhere });
        }
        let value = value.trim();
        if !is_distinctive(value) {
            return;
        }
        self.add(value, if is_word(value) { Form::Word } else { Form::Anywhere });
        if value.len() > 16 << 10 {
            return;
        }
        // A log puts a time before each line of a key.
        for line in value.lines().map(str::trim).filter(|line| line.len() >= 20 && !line.contains(' ')) {
            self.add(line, Form::Anywhere);
        }
        if value.contains(' ') {
            self.add(&value.replace(' ', "+"), Form::Anywhere);
        }
        // Base64 turns each three bytes into four characters, so a value within a longer text has three spellings.
        // The characters at each end also depend on its neighbours, and are left off.
        for (lead, mixed) in [("", 0), (" ", 2), ("  ", 3)] {
            let led = format!("{lead}{value}");
            let own = &BASE64_STANDARD_NO_PAD.encode(&led)[mixed..led.len() * 4 / 3];
            self.add(own, Form::InBase64);
            self.add(&own.replace('+', "-").replace('/', "_"), Form::InBase64);
        }
    }

    /// The longest form that begins at `at`.
    fn form_at(&self, text: &[u8], at: usize) -> Option<Range<usize>> {
        let lengths = self.lengths.get(text[at..].first_chunk::<4>()?)?;
        lengths.range(..=text.len() - at).rev().find_map(|length| {
            let (found, end) = (&text[at..at + length], at + length);
            let before = |is: fn(&u8) -> bool| text[..at].iter().rev().take_while(|byte| is(byte)).count();
            let after = |is: fn(&u8) -> bool| text[end..].iter().take_while(|byte| is(byte)).count();
            let (form, found) = (*self.forms.get(&*key(found))?, str::from_utf8(found).ok()?);
            match form {
                _ if self.public.contains(found) => None,
                Form::Word if self.public.contains(&found.to_ascii_lowercase()) => None,
                Form::Word if before(u8::is_ascii_alphanumeric) + after(u8::is_ascii_alphanumeric) > 0 => None,
                Form::InBase64 => {
                    let start = at - before(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte));
                    // The letter of an escape such as `\n` is no part of it.
                    let start = if text[..start].ends_with(b"\\") { at.min(start + 1) } else { start };
                    Some(start..end + after(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)))
                }
                // Digits that were left would read as part of the placeholder's number.
                _ => Some(at..end + after(u8::is_ascii_digit)),
            }
        })
    }
}

impl Table {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Such as `REDACTED-3`. From now on the value is known, but it is not looked for.
    pub(super) fn placeholder(&self, value: &str) -> String {
        format!("{HIDDEN}-{}", self.state().number(value))
    }

    /// Looks for `value` from now on, as far as it is distinctive. Gives whether it is new.
    pub(super) fn learn(&self, value: &str) -> bool {
        let mut state = self.state();
        let is_new = !value.contains(HIDDEN) && state.learnt.insert(key(value.as_bytes()).into());
        if is_new {
            state.number(value);
            state.add_forms(value);
        }
        is_new
    }

    /// Whether it has been met as a secret, however weak.
    pub(super) fn knows(&self, value: &str) -> bool {
        self.state().numbers.contains_key(&*key(value.as_bytes()))
    }

    /// How many values have been learnt.
    pub(super) fn count(&self) -> usize {
        self.state().learnt.len()
    }

    /// Notes the name of an object, an image or a check.
    pub(super) fn publish(&self, name: &str) {
        let mut state = self.state();
        // Kubernetes' names are in lower case. Any other is noted only for its words.
        let noted = if name.bytes().any(|byte| byte.is_ascii_uppercase()) { &format!(" {name}") } else { name };
        if !state.public.contains(noted) {
            state.public.insert(noted.into());
            state.public.extend(words(name));
        }
    }

    pub(super) fn is_public(&self, value: &str) -> bool {
        self.state().public.contains(value)
    }

    /// The names through which the expressions of all scenarios so far reach secrets.
    pub(super) fn sources(&self) -> Sources {
        self.state().sources.clone()
    }

    pub(super) fn add_sources(&self, sources: Sources) {
        self.state().sources.extend(sources);
    }

    /// Where secrets stand in `text`, under up to three layers of escapes, and each without them. They may overlap.
    pub(super) fn find(&self, text: &str) -> Vec<(Range<usize>, String)> {
        if text.len() < 4 || self.state().beginnings.is_empty() {
            return Vec::new();
        }
        let mut found = self.find_under(text.as_bytes(), 3);
        found.retain(|(range, _)| text.get(range.clone()).is_some());
        found
    }

    fn find_under(&self, text: &[u8], layers: usize) -> Vec<(Range<usize>, String)> {
        let (mut found, mut at, mut may_be_escaped) = (Vec::new(), 0, false);
        while at + 1 < text.len() {
            let (state, end) = (self.state(), (at + TURN).min(text.len() - 1));
            let beginnings = &state.beginnings[..];
            while at < end {
                may_be_escaped |= matches!(text[at], b'\\' | b'%' | b'&');
                if beginnings[(text[at] as usize) << 8 | text[at + 1] as usize]
                    && let Some(range) = state.form_at(text, at)
                {
                    // Another may begin within it, unless it was widened to a stretch of base64.
                    at = if range.start < at { range.end } else { at + 1 };
                    found.push((range.clone(), String::from_utf8_lossy(&text[range]).into()));
                } else {
                    at += 1;
                }
            }
        }
        if may_be_escaped
            && layers > 0
            && let Some(inner) = Unescaped::of(text)
        {
            let escaped = self.find_under(&inner.bytes, layers - 1);
            found.extend(escaped.into_iter().map(|(range, value)| (inner.source(range), value)));
        }
        found
    }
}
