//! Undoes the escapes of JSON, URLs, HTML and Markdown, in any mixture, and remembers where each byte came from.

use std::ops::Range;

/// A text with one layer of escapes undone.
pub(super) struct Unescaped {
    pub bytes: Vec<u8>,
    /// Where each escape ended: in `bytes`, and in the escaped text.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// Nothing if `text` holds no escape.
    pub(super) fn of(text: &[u8]) -> Option<Self> {
        let (mut bytes, mut ends, mut copied, mut at) = (Vec::new(), Vec::new(), 0, 0);
        while at < text.len() {
            if let b'\\' | b'%' | b'&' = text[at]
                && let Some((meant, length)) = escape(&text[at..])
            {
                bytes.extend_from_slice(&text[copied..at]);
                bytes.extend(meant);
                (at, copied) = (at + length, at + length);
                ends.push((bytes.len(), at));
            } else {
                at += 1;
            }
        }
        (copied > 0).then(|| {
            bytes.extend_from_slice(&text[copied..]);
            Self { bytes, ends }
        })
    }

    /// Where these bytes are in the escaped text.
    pub(super) fn source(&self, range: Range<usize>) -> Range<usize> {
        let source = |at: usize| match self.ends[..self.ends.partition_point(|(end, _)| *end <= at)].last() {
            Some((end, escaped_end)) => escaped_end + (at - end),
            None => at,
        };
        source(range.start)..source(range.end)
    }
}

/// `text` with one layer of escapes undone, if it holds any and is then still text.
pub(super) fn unescaped(text: &str) -> Option<String> {
    String::from_utf8(Unescaped::of(text.as_bytes())?.bytes).ok()
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

/// What the escape at the start of `text` means, and its length.
fn escape(text: &[u8]) -> Option<(Vec<u8>, usize)> {
    let character = |code: u32, length: usize| Some((char::from_u32(code)?.to_string().into_bytes(), length));
    match text {
        [b'%', high, low, ..] => Some((vec![number(&[*high, *low], 16)? as u8], 3)),
        [b'\\', b'u', ..] => character(number(text.get(2..6)?, 16)?, 6),
        [b'\\', b'n', ..] => Some((vec![b'\n'], 2)),
        [b'\\', b'r', ..] => Some((vec![b'\r'], 2)),
        [b'\\', b't', ..] => Some((vec![b'\t'], 2)),
        [b'\\', sign, ..] if sign.is_ascii_punctuation() => Some((vec![*sign], 2)),
        [b'&', rest @ ..] => {
            let name = &rest[..rest.iter().take(9).position(|byte| *byte == b';')?];
            let code = match name {
                b"amp" => '&'.into(),
                b"apos" => '\''.into(),
                b"gt" => '>'.into(),
                b"lt" => '<'.into(),
                b"quot" => '"'.into(),
                [b'#', b'x' | b'X', digits @ ..] => number(digits, 16)?,
                [b'#', digits @ ..] => number(digits, 10)?,
                _ => return None,
            };
            character(code, name.len() + 2)
        }
        _ => None,
    }
}
