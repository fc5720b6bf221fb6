//! Validates a space's cinematics, voices and dialogues.

use std::collections::BTreeSet;

use enfilade_messages::definition::{Cinematic, Keyframe, SpaceFile};
use enfilade_messages::geometry::FARTHEST;
use enfilade_messages::{Code, Problem};

use super::space::Findings;
use super::suggest;
use crate::limits::MAX_STORIES;

/// The longest cinematic, and the latest timecode.
const LONGEST_SECS: f64 = 86_400.0;

pub(super) fn resolve(found: &mut Findings, SpaceFile { voices, dialogues, .. }: &mut SpaceFile) {
    for (index, voice) in voices.iter_mut().enumerate() {
        for (language, url) in &mut voice.subtitles {
            found.resolve(url, format!("voices[{index}].subtitles.{language}"));
        }
    }
    for (index, dialogue) in dialogues.iter_mut().enumerate() {
        if let Some(url) = &mut dialogue.audio {
            found.resolve(url, format!("dialogues[{index}].audio"));
        }
    }
}

/// Checks ids and references, and removes any cinematic that cannot be played.
pub(super) fn check(found: &mut Findings, SpaceFile { cinematics, voices, dialogues, .. }: &mut SpaceFile) {
    check_ids(found, "cinematics", cinematics, |cinematic| &cinematic.id);
    check_ids(found, "voices", voices, |voice| &voice.id);
    check_ids(found, "dialogues", dialogues, |dialogue| &dialogue.id);
    for (index, dialogue) in dialogues.iter().enumerate() {
        check_name(
            found,
            "voice",
            &dialogue.voice,
            voices.iter().map(|voice| &*voice.id),
            format!("dialogues[{index}].voice"),
        );
    }
    let mut indices = 0..;
    cinematics.retain_mut(|Cinematic { camera_keyframes, dialogue_cues, .. }| {
        let path = format!("cinematics[{}]", indices.next().unwrap_or_default());
        for (index, cue) in dialogue_cues.iter().enumerate() {
            let known = dialogues.iter().map(|dialogue| &*dialogue.id);
            check_name(found, "dialogue", &cue.dialogue_id, known, format!("{path}.dialogueCues[{index}].dialogueId"));
        }
        dialogue_cues.sort_by(|a, b| a.time.total_cmp(&b.time));
        let is_near = |it: &Keyframe| {
            (0.0..=LONGEST_SECS).contains(&it.time) && it.position.length().max(it.target.length()) < FARTHEST
        };
        let is_valid = camera_keyframes.len() >= 2
            && camera_keyframes.is_sorted_by(|a, b| a.time < b.time)
            && camera_keyframes.iter().all(is_near);
        let message = "it needs two keyframes or more, each later than the last, within a day and 100,000 km";
        found.require(is_valid, format!("{path}.cameraKeyframes"), message);
        is_valid
    });
}

fn check_ids<T>(found: &mut Findings, key: &str, all: &mut Vec<T>, id: fn(&T) -> &String) {
    found.require(all.len() <= MAX_STORIES, key, &format!("a space may have {MAX_STORIES} at most"));
    all.truncate(MAX_STORIES);
    let mut earlier = BTreeSet::new();
    for (index, id) in all.iter().map(id).enumerate() {
        found.require(
            !id.is_empty() && earlier.insert(id),
            format!("{key}[{index}].id"),
            "it is empty, or an earlier one has it",
        );
    }
}

fn check_name<'a>(
    found: &mut Findings,
    kind: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
    path: String,
) {
    if !known.clone().any(|id| id == name) {
        found.note(
            Problem::new(Code::Dangling, format!("there is no {kind} {name:?}; {}", suggest(name, known))).at(path),
        );
    }
}
