//! Limits on the shape of JSON text. A small object takes a hundred times more memory than text, so a limit on bytes
//! is not enough.

/// The most that one JSON text may hold.
pub(crate) struct JsonLimits {
    /// Objects and lists, at any depth.
    pub containers: usize,
    /// The members of all of them together.
    pub members: usize,
}

impl JsonLimits {
    /// Counts without parsing, and stops at the first limit that `text` passes. The error says which.
    pub(crate) fn check(&self, text: &[u8]) -> Result<(), String> {
        if text.len() <= self.containers.min(self.members) {
            return Ok(());
        }
        let (mut containers, mut members, mut is_in_string) = (0, 0, false);
        let mut bytes = text.iter();
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' => _ = bytes.next(),
                b'"' => is_in_string = !is_in_string,
                _ if is_in_string => {}
                b'{' | b'[' => containers += 1,
                b',' => members += 1,
                _ => {}
            }
            if containers > self.containers {
                return Err(format!("more objects and lists than the limit of {}", self.containers));
            }
            if members > self.members {
                return Err(format!("more values than the limit of {}", self.members));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rstest::rstest;

    #[rstest]
    #[case("[{},{}]", None)]
    #[case(r#"["{{{{,,,,", "\"[[[[,,,,"]"#, None)]
    #[case(r#"["\\",{},{},{}]"#, Some("more objects and lists than the limit of 3"))]
    #[case("[1,2,3,4,5,6]", Some("more values than the limit of 4"))]
    fn only_structure_outside_strings_counts(#[case] text: &str, #[case] says: Option<&str>) {
        assert_eq!(JsonLimits { containers: 3, members: 4 }.check(text.as_bytes()).err().as_deref(), says);
    }
}
