//! A file that a component or the story names. What it is, is told by its content.

use std::io::Cursor;
use std::sync::Arc;

use enfilade_messages::furnishing::{Asset, AssetInfo, Payload};
use enfilade_messages::{Code, Problem, Result};
use kira::sound::streaming::StreamingSoundData;

use super::{downmix, srt};
use crate::format::corrupt;
use crate::json;
use crate::limits::{self, MAX_SOUND_BYTES, MAX_SOUND_SECONDS, MAX_TEXT_BYTES};
use crate::model::picture;
use crate::source::{Blob, extension};

const MOST_NOTES: usize = 5;

pub(super) fn read(file: &Blob) -> Result<Asset> {
    let head = file.head(1024)?;
    let is_text = !encoding_rs::UTF_8.decode(&head).0.contains(|c: char| c.is_control() && !c.is_whitespace());
    let mut notes = Vec::new();
    let (info, payload) = match () {
        () if picture::resembles(&head) => (AssetInfo::Picture, Some(Payload::Picture(picture::read(file)?.into()))),
        () if is_text => (text(file, &mut notes)?, None),
        () => sound(file)?,
    };
    Ok(Asset { info, notes, payload })
}

fn text(file: &Blob, notes: &mut Vec<Problem>) -> Result<AssetInfo> {
    limits::file_size(file.size(), MAX_TEXT_BYTES, "a script or subtitles")?;
    let text = json::text(&file.read_all()?)?;
    if text.starts_with("version https://git-lfs") {
        return Err(Problem::new(Code::NotACapture, "it is a Git LFS pointer, not the file; run `git lfs pull`"));
    }
    let (cues, lost) = if extension(file.name()) == "lua" { Default::default() } else { srt::parse(&text) };
    notes.extend(lost.iter().take(MOST_NOTES).map(|line| {
        let message = format!("the cue at line {line} is left out; {}, that ends after it starts", srt::FORM);
        Problem::new(Code::Degraded, message).in_file(file.name())
    }));
    Ok(if cues.is_empty() { AssetInfo::Text(text.into()) } else { AssetInfo::Subtitles(cues) })
}

/// It stays compressed until it is played.
fn sound(file: &Blob) -> Result<(AssetInfo, Option<Payload>)> {
    limits::file_size(file.size(), MAX_SOUND_BYTES, "a sound")?;
    let bytes = Arc::<[u8]>::from(file.read_all()?);
    let sound = StreamingSoundData::from_cursor(Cursor::new(bytes.clone())).map_err(|error| {
        let message = format!(
            "it is not a picture, text, or a WAV, MP3, Ogg Vorbis, FLAC or AAC sound, or it is damaged: {error}"
        );
        Problem::new(Code::Unsupported, message)
    })?;
    match sound.duration().as_secs_f64() {
        seconds if seconds > MAX_SOUND_SECONDS => Err(Problem::new(
            Code::TooLarge,
            format!("it lasts {seconds:.0} s, and the limit is {MAX_SOUND_SECONDS} s"),
        )),
        seconds => {
            let stereo = downmix::to_stereo(bytes).map_err(|error| corrupt(format!("it cannot be played: {error}")))?;
            Ok((AssetInfo::Sound(seconds), Some(Payload::Sound(stereo))))
        }
    }
}
