//! Turns a file's bytes into text: UTF-8, or UTF-16 if a byte-order mark says so.
//!
//! A library of encodings would add its tables of Chinese, Japanese and Korean to the browser's download.

use std::borrow::Cow;

/// The text of some bytes, or `None` if they are not valid.
pub fn strict(bytes: &[u8]) -> Option<Cow<'_, str>> {
    match utf16_units(bytes) {
        Some(units) => String::from_utf16(&units).ok().filter(|_| bytes.len().is_multiple_of(2)).map(Cow::Owned),
        None => str::from_utf8(without_mark(bytes)).ok().map(Cow::Borrowed),
    }
}

/// The text of some bytes, with U+FFFD in place of whatever is not valid.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    match utf16_units(bytes) {
        Some(units) => String::from_utf16_lossy(&units).into(),
        None => String::from_utf8_lossy(without_mark(bytes)),
    }
}

fn without_mark(utf8: &[u8]) -> &[u8] {
    utf8.strip_prefix(b"\xef\xbb\xbf").unwrap_or(utf8)
}

fn utf16_units(bytes: &[u8]) -> Option<Vec<u16>> {
    let (mark, pairs) = bytes.as_chunks().0.split_first()?;
    let unit = [u16::from_le_bytes, u16::from_be_bytes].into_iter().find(|unit| unit(*mark) == 0xfeff)?;
    Some(pairs.iter().copied().map(unit).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_chooses_the_encoding_and_is_dropped() {
        let units = || "\u{feff}é𝄞".encode_utf16();
        let little = Vec::from_iter(units().flat_map(u16::to_le_bytes));
        let big = Vec::from_iter(units().flat_map(u16::to_be_bytes));
        for bytes in ["é𝄞".as_bytes(), "\u{feff}é𝄞".as_bytes(), &little, &big] {
            assert_eq!(strict(bytes).as_deref(), Some("é𝄞"));
            assert_eq!(lossy(bytes), "é𝄞");
            assert_eq!(strict(&bytes[..bytes.len() - 1]), None);
            assert_eq!(lossy(&bytes[..bytes.len() - 1]), "é\u{fffd}");
        }
    }
}
