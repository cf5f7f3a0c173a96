//! Tells from the name of a field, a variable, a flag or a header whether it holds a credential.

/// What a name says about its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holds {
    /// A password, which may be all digits.
    Password,
    /// A token or a key, as in `API_KEY`.
    Token,
    /// A credential if it is a field, but also a word of ordinary messages, as `secret` is.
    Ambiguous,
    /// A credential or the name of one, or of a method, as with `auth`.
    CredentialOrName,
    /// A scheme such as `Bearer`, then a credential.
    Authorization,
    /// Pairs of a name and a credential.
    Cookies,
}

/// First words that make a name a setting, as in `usePassword`.
const SETTINGS: &str = "allow automount create disable enable generate has hide is max min mount no num require \
    rotate show skip use";

/// Last words that make a name say something about a credential, as in `passwordFile`.
const PROPERTIES: &str = "age algorithm annotation annotations arn at attempts audience auth authentication bytes \
    changed command complexity count created date days dir directory disabled duration enabled encoding encryption \
    endpoint env error expiration expires expiry field file filename files format from generation header id ids \
    interval issuer key keys kind label labels len length lifetime location manager method mode mount name names \
    namespace optional path period phase policy prefix prompt provider rate ready reason ref reference refs required \
    reset rotation seconds selector size source state status store strength suffix through time timeout timestamp \
    ttl type uid uri url user username var version volume";

/// Last words that only say in which form the credential is, as in `client-key-data`.
const FORMS: &str = "b base data hash plain string text value";

/// The words before `key` that make it a credential.
const KEYS: &str = "access account admin api app auth client consumer encryption hmac license master private root \
    secret session shared signing ssh";

/// The words before `secret` that make it the name of a Secret.
const REFERENCES: &str = "ca cert certificate certs config credential credentials password pull source target tls";

/// Whether `word` is one of the space-separated `words`.
pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|one| one == word)
}

/// What a value of this name holds, if it is to be hidden.
pub(super) fn holds(name: &str) -> Option<Holds> {
    if !has_telling_letters(name.as_bytes()) {
        return None;
    }
    // The prefix of an annotation says whose it is.
    let name = name.rsplit('/').next()?;
    let mut words = words(name);
    let is_variable = !name.contains(char::is_lowercase);
    let is_qualified = words.len() > 1;
    while words.len() > 1 && words.last().is_some_and(|last| is_among(last, FORMS)) {
        words.pop();
    }
    let (last, earlier) = words.split_last()?;
    let before = earlier.last().map_or("", String::as_str);
    if earlier.first().is_some_and(|first| is_among(first, SETTINGS)) || earlier.iter().any(|word| word == "existing") {
        return None;
    }
    let is_password =
        |word: &str| ["password", "passwords", "passwd", "passphrase"].iter().any(|end| word.ends_with(end));
    match last.as_str() {
        "key" if is_among(before, KEYS) => Some(Holds::Token),
        word if word.strip_suffix("key").is_some_and(|kind| is_among(kind, KEYS)) => Some(Holds::Token),
        "authorization" => Some(Holds::Authorization),
        "cookie" => Some(Holds::Cookies),
        "auth" | "credential" | "credentials" if !is_password(before) => Some(Holds::CredentialOrName),
        "secret" if is_among(before, REFERENCES) => None,
        "token" if is_among(before, "continuation continue next page") => None,
        "pass" if is_among(before, "by first last must next second single") => None,
        "pass" | "pw" | "pwd" | "secret" | "token" if !is_qualified => Some(Holds::Ambiguous),
        word if is_among(word, PROPERTIES) => None,
        _ if words.iter().any(|word| is_password(word)) => Some(Holds::Password),
        "bypass" | "compass" | "encompass" | "overpass" | "surpass" | "trespass" => None,
        word if word == "pw" || word == "pwd" || ["pass", "secret", "token"].iter().any(|end| word.ends_with(end)) => {
            Some(Holds::Token)
        }
        _ if is_variable && earlier.iter().any(|word| is_among(word, "pass pwd secret token")) => Some(Holds::Token),
        _ => None,
    }
}

/// A quick test that nearly all names fail.
fn has_telling_letters(mut name: &[u8]) -> bool {
    while let [first, second, rest @ ..] = name {
        let third = if let [third, ..] = rest { *third } else { 0 };
        // Setting this bit makes a letter lower case.
        match [*first | 32, *second | 32, third | 32] {
            [b'p', b'w', _] | [b'p', b'a', b's'] | [b's', b'e', b'c'] | [b't', b'o', b'k'] => return true,
            [b'k', b'e', b'y'] | [b'a', b'u', b't'] | [b'c', b'o', b'o'] | [b'r', b'e', b'd'] => return true,
            _ => name = &name[1..],
        }
    }
    false
}

/// The words of `dbPassword`, `DB_PASSWORD2` or `DBPassword`, in lower case.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_ascii_alphabetic()).filter(|part| !part.is_empty()) {
        let (letters, mut start) = (part.as_bytes(), 0);
        for at in 1..letters.len() {
            let ends_acronym = letters.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if letters[at].is_ascii_uppercase() && (letters[at - 1].is_ascii_lowercase() || ends_acronym) {
                words.push(part[start..at].to_ascii_lowercase());
                start = at;
            }
        }
        words.push(part[start..].to_ascii_lowercase());
    }
    words
}
