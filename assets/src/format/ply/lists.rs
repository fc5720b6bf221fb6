//! Takes the lists out of an element's rows, which leaves them all of one size.

use std::io::{self, BufReader, Read};

use enfilade_messages::{Code, Problem, Result};

use super::header::{Element, Encoding, List};
use crate::limits;
use crate::source::Blob;

/// The rows of a binary element, without their lists. `body` starts at the first.
pub(super) fn strip_binary(body: &Blob, element: &Element, encoding: Encoding) -> Result<Blob> {
    body.slice(0, element.bytes())?;
    let mut rows: Vec<u8> = limits::reserve(element.bytes() as usize)?;
    let mut reader = BufReader::with_capacity(1 << 18, body.clone());
    let bytes_before = |position| element.properties[..position].iter().map(|(_, it)| it.size()).sum::<usize>();
    let offsets = Vec::from_iter(element.lists.iter().map(|list| bytes_before(list.position)));
    let mut row = vec![0; bytes_before(element.properties.len())];
    let mut copy_row = || -> io::Result<()> {
        let mut filled = 0;
        for (list, &offset) in element.lists.iter().zip(&offsets) {
            reader.read_exact(&mut row[filled..offset])?;
            filled = offset;
            let mut length = [0; 8];
            let stored = &mut length[..list.length.size()];
            reader.read_exact(stored)?;
            if encoding == Encoding::BigEndian {
                stored.reverse();
            }
            let bytes = u64::from_le_bytes(length).saturating_mul(list.item.size() as u64);
            if io::copy(&mut reader.by_ref().take(bytes), &mut io::sink())? < bytes {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        reader.read_exact(&mut row[filled..])?;
        rows.extend(&row);
        Ok(())
    };
    let cut_short = |_| Problem::new(Code::Truncated, "it ends before its rows do; it was cut short");
    (0..element.count).try_for_each(|_| copy_row()).map_err(cut_short)?;
    Ok(Blob::from_vec(body.name(), rows))
}

/// The words of a row of text, without its lists.
pub(super) fn strip_text<'a>(line: &'a str, mut lists: &'a [List]) -> impl Iterator<Item = &'a str> {
    let mut words = line.split_ascii_whitespace();
    (0..).map_while(move |position| {
        while let Some((_, rest)) = lists.split_first().filter(|(list, _)| list.position == position) {
            let length: usize = words.next()?.parse().ok()?;
            words.by_ref().take(length).for_each(drop);
            lists = rest;
        }
        words.next()
    })
}
