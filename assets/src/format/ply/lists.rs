//! Takes the lists out of an element's rows, which leaves them all of one size.

use enfilade_messages::Result;

use super::header::{Element, Encoding, List};
use super::row_reader::RowReader;
use crate::format::BATCH_SPLATS;
use crate::limits;
use crate::source::Blob;

/// The rows of a binary element without their lists, and where each batch of whole rows starts. `body` starts at the first row.
pub(super) fn strip_binary(body: &Blob, element: &Element, encoding: Encoding) -> Result<(Blob, Vec<u64>)> {
    body.slice(0, element.bytes())?;
    let mut rows: Vec<u8> = limits::reserve(element.bytes() as usize)?;
    let mut batch_offsets = Vec::new();
    let mut reader = RowReader::new(body, 0, encoding)?;
    let mut lists = Vec::new();
    for row in 0..element.count {
        if row % BATCH_SPLATS as u64 == 0 {
            batch_offsets.push(reader.offset());
        }
        lists.clear();
        reader.read_row(element, &mut rows, &mut lists)?;
    }
    Ok((Blob::from_vec(body.name(), rows), batch_offsets))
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
