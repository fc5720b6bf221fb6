//! Parses SubRip (`.srt`) subtitles.

use enfilade_messages::definition::Dialogue;
use enfilade_messages::furnishing::{AssetInfo, ObjectDefs, SceneState, Subtitle};
use enfilade_messages::{Code, Problem};

/// Returns a warning if one of a dialogue's subtitle files has loaded, and lacks a cue that the dialogue needs.
pub fn missing_cue(object_defs: &ObjectDefs, scene_state: &SceneState, dialogue: &Dialogue) -> Option<Problem> {
    let named = dialogue.subtitle_cue_indices.iter().chain(&dialogue.subtitle_cue_index);
    object_defs.voice_of(dialogue)?.subtitles.values().find_map(|url| {
        let what = match &scene_state.asset(*object_defs.files.get(url)?)?.info {
            AssetInfo::Subtitles(cues) => {
                let is_missing =
                    |&&number: &&u32| dialogue.has_cue(number) && cues.iter().all(|cue| cue.number != number);
                format!("no cue numbered {}", named.clone().find(is_missing)?)
            }
            _ => format!("no cue at all; {CUE_SYNTAX}"),
        };
        Some(
            Problem::new(Code::Dangling, format!("for the dialogue {:?}, {url} has {what}", dialogue.id))
                .into_warning(),
        )
    })
}

const MAX_TAG_BYTES: usize = 200;

pub(super) const CUE_SYNTAX: &str = "a cue has a line with its number, then one like `00:00:01,000 --> 00:00:02,500`";

/// Returns a file's cues, and the line numbers of those skipped for being malformed or not ending after they start.
pub(super) fn parse(text: &str) -> (Vec<Subtitle>, Vec<usize>) {
    let lines = Vec::from_iter(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    let cue = |at: usize| {
        let (from, rest) = lines.get(at + 1)?.split_once("-->")?;
        let from = seconds(from)?;
        let until = seconds(rest.split_whitespace().next()?)?;
        // The blank line before the next cue is often forgotten.
        let is_own =
            |&line: &usize| !lines[line].is_empty() && lines.get(line + 1).is_none_or(|next| !next.contains("-->"));
        let text = Vec::from_iter((at + 2..lines.len()).take_while(is_own).map(|line| lines[line])).join("\n");
        let text = without_markup(&text);
        (until > from).then_some(Subtitle { number: lines[at].parse().ok()?, from, until, text })
    };
    let is_timing = |line: &str| line.contains('>') && line.split([' ', '-']).next().and_then(seconds).is_some();
    let is_skipped = |&at: &usize| is_timing(lines[at]) && at.checked_sub(1).and_then(cue).is_none();
    ((0..lines.len()).filter_map(cue).collect(), (0..lines.len()).filter(is_skipped).map(|at| at + 1).collect())
}

/// A cue's text without its HTML tags, in any case, and the `{\an8}` codes of SubStation Alpha. Other brackets stay.
fn without_markup(text: &str) -> String {
    let length_of_tag = |rest: &str| {
        let end = if rest.starts_with("{\\") { rest.find('}')? } else { rest.strip_prefix('<')?.find('>')? + 1 };
        let name = rest[1..end].trim_start_matches('/').split_whitespace().next()?.to_lowercase();
        (rest.starts_with('{') || ["i", "b", "u", "s", "font"].contains(&name.as_str())).then_some(end + 1)
    };
    let mut plain = String::new();
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        // Only so much is searched for a tag's end, so that a file of brackets takes linear time.
        let tag = length_of_tag(&rest[..rest.floor_char_boundary(MAX_TAG_BYTES)]);
        if tag.is_none() {
            plain.push(next);
        }
        rest = &rest[tag.unwrap_or(next.len_utf8())..];
    }
    plain
}

/// Parses a time such as `00:01:02,500` into seconds.
pub(super) fn seconds(time: &str) -> Option<f64> {
    let parts: Vec<f64> =
        time.trim().replace(',', ".").split(':').map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let total = parts.iter().fold(0.0, |total, part| 60.0 * total + part);
    ((2..=3).contains(&parts.len()) && (0.0..1e6).contains(&total)).then_some(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_goes_and_other_brackets_stay() {
        let marked = r##"{\an8}<font color="#ffff00">Café ahead.</font> <I>Keep left</I>, 1 < 2 {a} <Ann> <>"##;
        assert_eq!(without_markup(marked), "Café ahead. Keep left, 1 < 2 {a} <Ann> <>");
    }

    #[test]
    fn cues_go_by_their_printed_numbers_and_bad_ones_are_skipped() {
        let clean = "7\n00:00:00,000 --> 00:00:02,500\n<i>One</i>\nTwo\n\n8\n00:00:03,000 --> 00:00:01,000\nBackwards\n\n\
                     x\n00:00:00,000 --> 00:00:01,000\nNo number\n\n3\n00:01:00.000 --> 00:01:01.000\nLast\n";
        let cue = |number, from, until, text: &str| Subtitle { number, from, until, text: text.to_owned() };
        for text in
            [clean.to_owned(), clean.replace('\n', "\r\n"), clean.replace('\n', "\r"), clean.replace("\n\n", "\n")]
        {
            assert_eq!(parse(&text).0, [cue(7, 0.0, 2.5, "One\nTwo"), cue(3, 60.0, 61.0, "Last")], "{text:?}");
        }
        assert_eq!(parse(clean).1, [7, 11]);
        assert_eq!(parse(&clean.replacen("-->", "->", 1)).1, [2, 7, 11]);
    }
}
