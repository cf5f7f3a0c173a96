//! Text that is shown to people: made harmless, cut to length, and matched against known names.

use crate::secret;
use std::fmt::Write;

/// Spells out control and direction-changing characters, so that text from a cluster cannot drive a terminal.
/// Line breaks and tabs are kept.
pub(crate) fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && !matches!(c, '\n' | '\t')) {
            let _ = write!(shown, "{}", c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// At most `limit` characters of `text`, with an ellipsis where it was cut.
///
/// A text that is too long has its secrets hidden first, since the start of one could not be recognised later.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let text = secret::hide_text(text);
    let Some((end, _)) = text.char_indices().nth(limit) else { return text.into() };
    // Half a placeholder would pass for a secret, or for another placeholder.
    let is_cut = |start: &usize| {
        let number = text[start + secret::HIDDEN.len()..].bytes().take_while(|byte| matches!(byte, b'-' | b'0'..=b'9'));
        (*start..start + secret::HIDDEN.len() + number.count()).contains(&end)
    };
    let end = text.match_indices(secret::HIDDEN).map(|(start, _)| start).find(is_cut).unwrap_or(end);
    format!("{}…", &text[..end])
}

/// The known name that `wrong` most likely stands for.
pub(crate) fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let is_part = wrong.len() > 2 && name.contains(&wrong);
        strsim::normalized_damerau_levenshtein(&wrong, &name).max(if is_part { 0.6 } else { 0.0 })
    };
    let scored = known.into_iter().map(|name| (likeness(name), name)).filter(|(score, _)| *score >= 0.5);
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, name)| name)
}

/// A command line that a POSIX shell reads back as exactly these words, but for their secrets. It is for showing.
pub(crate) fn pasteable<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=,@+".contains(c));
    let quoted =
        |word: &str| if plain(word) { word.to_owned() } else { quoter.quote(word).unwrap_or_default().into_owned() };
    let words = secret::hide_arguments(words.into_iter().map(|word| word.as_ref().into()).collect());
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

/// The next step for a reader who wrote `wrong`: the nearest of `known`, or else all of them.
pub(crate) fn suggestion<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    match nearest(wrong, known.iter().copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "there are none".into(),
        None => clipped(&format!("there are: {}", known.join(", ")), 400),
    }
}

/// `text` as one safe part of a path.
pub(crate) fn file_name(text: &str) -> String {
    let safe = text.chars().take(100).map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '-' });
    let safe: String = safe.collect();
    if safe.starts_with('.') || safe.is_empty() { format!("_{safe}") } else { safe }
}

/// The last `count` lines, indented and clipped to `width`. Go's stack frames are left out, since they hide the cause.
pub(crate) fn tail(printed: &str, count: usize, width: usize) -> String {
    // A private key is known by its first line, which may be left out.
    let (printed, mut lines) = (secret::hide_text(printed), Vec::new());
    for line in printed.lines() {
        let place = line.strip_prefix('\t').and_then(|line| line.split(" +0x").next()?.rsplit_once(':'));
        match place
            .filter(|(file, number)| (file.ends_with(".go") || file.ends_with(".s")) && number.parse::<u32>().is_ok())
        {
            // The line before it names the function.
            Some(_) => drop(lines.pop()),
            None => lines.push(line),
        }
    }
    lines[lines.len().saturating_sub(count)..].iter().map(|line| format!("\n  {}", clipped(line, width))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stack_trace_does_not_hide_the_cause() {
        let frames = "main.main()\n\tcmd/main.go:25 +0x79b\nruntime.goexit\n\truntime/asm_amd64.s:1700\n".repeat(20);
        let printed = format!("starting\nno kubelet\n{frames}in phase wait\n{frames}");
        assert_eq!(tail(&printed, 2, 80), "\n  no kubelet\n  in phase wait");
    }

    #[test]
    fn no_cut_leaves_a_part_of_a_secret_or_of_its_placeholder() {
        secret::learn(&serde_json::json!({"password": "Cut-through-me"}));
        for limit in 0..30 {
            let shown = clipped("it is Cut-through-me, and then more", limit);
            assert!(!shown.contains('C') || shown.contains("it is REDACTED-") && !shown.contains("-…"), "{shown}");
            assert!(!shown.contains("Cu"), "{shown}");
        }
    }

    #[test]
    fn a_pasted_command_hides_the_whole_of_a_password() {
        let shown = pasteable(["kwitness", "--set", "db.password=it's $a b,replicas=2"]);
        assert_eq!(shown.replace(char::is_numeric, ""), "kwitness --set db.password=REDACTED-,replicas=");
    }

    #[test]
    fn escapes_are_spelt_out() {
        assert_eq!(inert("a\u{1b}[2J\r\u{202e}é\n"), "a\\u{1b}[2J\\u{d}\\u{202e}é\n");
    }

    #[test]
    fn a_near_name_is_suggested_and_a_far_one_is_not() {
        let known = ["gatekeeper/orphaned-namespace", "gatekeeper/audit-killed"];
        assert_eq!(nearest("gatekeper/orphaned-namespaces", known), Some(known[0]));
        assert_eq!(nearest("orphaned", known), Some(known[0]));
        assert_eq!(nearest("zebra", known), None);
    }

    #[test]
    fn a_pasted_command_gives_the_same_words() {
        let words = ["helm", "--set", "a=b c", "$(reboot)", "it's", ""];
        assert_eq!(shlex::split(&pasteable(words)).unwrap(), words);
    }
}
