//! The comments and the trailing commas that a JSON text may have.

/// The text with spaces in place of its comments and trailing commas.
pub(super) fn without_comments(text: &str) -> Vec<u8> {
    let mut plain = text.as_bytes().to_vec();
    // Stripping stops after a slash that begins no comment. The parser reports any error in what follows.
    _ = json_strip_comments::strip_slice(&mut plain);
    // Line numbers must still count the lines of a block comment.
    for (index, _) in text.match_indices('\n') {
        plain[index] = b'\n';
    }
    plain
}

/// Whether a text has nothing but comments and spaces.
pub fn is_blank(text: &str) -> bool {
    without_comments(text).trim_ascii().is_empty()
}

/// Rewrites what this reader allows and a JSONC parser does not: a `#` comment, a block comment that is never closed,
/// and a comma that follows no value.
pub fn as_jsonc(text: &str) -> String {
    let plain = without_comments(text);
    let mut jsonc = String::with_capacity(text.len());
    let mut last_token = ' ';
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let start = text.len() - rest.len();
        let is_stripped = plain[start] != text.as_bytes()[start];
        let length = match first {
            '/' if is_stripped && rest.starts_with("/*") => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            '/' | '#' if is_stripped => rest.find('\n').unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (piece, after) = rest.split_at(length);
        match first {
            '#' if is_stripped => jsonc.extend(["//", &piece[1..]]),
            '/' if piece.starts_with("/*") && !piece[2..].ends_with("*/") => jsonc.extend([piece, "*/"]),
            ',' if is_stripped && matches!(last_token, '[' | '{') => {}
            _ => jsonc.push_str(piece),
        }
        if !is_stripped && !first.is_whitespace() {
            last_token = first;
        }
        rest = after;
    }
    jsonc
}

#[cfg(test)]
mod tests {
    use super::as_jsonc;

    #[test]
    fn only_what_jsonc_lacks_is_rewritten() {
        assert_eq!(as_jsonc("# é\r\n[[ ,], {,}] /* # open"), "// é\r\n[[ ], {}] /* # open*/");
        let jsonc = "{\"a#/*\": [1, /* # */], // #\n\"b\": \"[,]\",}";
        assert_eq!(as_jsonc(jsonc), jsonc);
    }
}
