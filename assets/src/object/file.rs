//! Loads a file that a component or the story names. Its content decides whether it is a picture, text or a sound.

use enfilade_messages::furnishing::{Asset, AssetInfo, Payload};
use enfilade_messages::{Code, Problem, Result};

#[cfg(feature = "sound")]
use super::sound::read as sound;
use super::srt;
use crate::json;
use crate::limits::{self, MAX_TEXT_BYTES};
use crate::model::picture;
use crate::source::{Blob, extension};

const MAX_NOTES: usize = 5;

pub(super) fn read(file: &Blob) -> Result<Asset> {
    let head = file.head(1024)?;
    let is_text = !enfilade_files::text::lossy(&head).contains(|c: char| c.is_control() && !c.is_whitespace());
    let mut notes = Vec::new();
    let (info, payload) = if picture::resembles(&head) {
        (AssetInfo::Picture, Some(Payload::Picture(picture::read(file)?.into())))
    } else if is_text {
        (text(file, &mut notes)?, None)
    } else {
        sound(file)?
    };
    Ok(Asset { info, notes, payload })
}

fn text(file: &Blob, notes: &mut Vec<Problem>) -> Result<AssetInfo> {
    limits::file_size(file.size(), MAX_TEXT_BYTES, "a script or subtitles")?;
    let text = json::text(&file.read_all()?)?;
    if text.starts_with("version https://git-lfs") {
        return Err(Problem::new(Code::NotACapture, "it is a Git LFS pointer, not the file; run `git lfs pull`"));
    }
    let (cues, skipped_lines) = if extension(file.name()) == "lua" { Default::default() } else { srt::parse(&text) };
    notes.extend(skipped_lines.iter().take(MAX_NOTES).map(|line| {
        let message = format!("the cue at line {line} is left out; {}, that ends after it starts", srt::CUE_SYNTAX);
        Problem::new(Code::Degraded, message).in_file(file.name())
    }));
    Ok(if cues.is_empty() { AssetInfo::Text(text.into()) } else { AssetInfo::Subtitles(cues) })
}

#[cfg(not(feature = "sound"))]
fn sound(_: &Blob) -> Result<(AssetInfo, Option<Payload>)> {
    Err(crate::missing_feature("sounds", "sound"))
}
