//! Cinematics and dialogue. They are written as La-Fabrik writes them, so its files are read by the same types.

use std::collections::BTreeMap;

use glam::DVec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::furnishing::Ease;

/// A path for the camera. Times are seconds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a cinematic, with an id and cameraKeyframes")]
pub struct Cinematic {
    /// Its name in triggers, scripts and corridors.
    pub id: String,
    /// How long after a visitor first comes into the space it plays by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timecode: Option<f64>,
    /// Two or more, in order of time. The camera comes to rest at each.
    pub camera_keyframes: Vec<Keyframe>,
    /// What is said meanwhile.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dialogue_cues: Vec<DialogueCue>,
}

impl Cinematic {
    /// The cinematic's duration.
    pub fn seconds(&self) -> f64 {
        self.camera_keyframes.last().map_or(0.0, |last| last.time)
    }

    /// The camera `time` seconds after the start, or `None` if there are no keyframes.
    pub fn at(&self, time: f64) -> Option<Keyframe> {
        let passed = self.camera_keyframes.partition_point(|keyframe| keyframe.time <= time);
        let from = self.camera_keyframes.get(passed.saturating_sub(1))?;
        let to = self.camera_keyframes.get(passed).unwrap_or(from);
        let share = if to.time > from.time { Ease::InOut.of((time - from.time) / (to.time - from.time)) } else { 0.0 };
        Some(Keyframe {
            time,
            position: from.position.lerp(to.position, share),
            target: from.target.lerp(to.target, share),
        })
    }
}

/// Where a cinematic's camera is at one time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a keyframe such as {\"time\": 0, \"position\": [0, 2, 0], \"target\": [0, 1, 5]}")]
pub struct Keyframe {
    /// From the start.
    pub time: f64,
    /// The eye.
    #[schemars(with = "[f64; 3]")]
    pub position: DVec3,
    /// The point looked at.
    #[schemars(with = "[f64; 3]")]
    pub target: DVec3,
}

/// Queues a dialogue during a cinematic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a cue such as {\"time\": 0, \"dialogueId\": \"welcome\"}")]
pub struct DialogueCue {
    /// From the cinematic's start.
    pub time: f64,
    /// Which.
    pub dialogue_id: String,
}

/// Somebody who speaks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(expecting = "a voice such as {\"id\": \"guide\", \"subtitles\": {\"en\": \"guide.srt\"}}")]
pub struct Voice {
    /// Its name in dialogues.
    pub id: String,
    /// The name shown before what it says.
    #[serde(default)]
    pub speaker: String,
    /// An SRT file for each language, such as `en`.
    #[serde(default)]
    pub subtitles: BTreeMap<String, String>,
    /// The language that it speaks, whose subtitles stand in for one that it has none in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
}

/// One thing that is said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "a dialogue such as {\"id\": \"welcome\", \"voice\": \"guide\"}")]
pub struct Dialogue {
    /// Its name in triggers, scripts and cues.
    pub id: String,
    /// Who says it.
    pub voice: String,
    /// The recording. Without one, it lasts as long as its subtitles.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audio: Option<String>,
    /// How many seconds after a visitor first comes into the space it is queued by itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timecode: Option<f64>,
    /// The number printed above its cue in the voice's subtitles, whose times count from its own start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subtitle_cue_index: Option<u32>,
    /// Several such numbers. With neither key, every cue is its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subtitle_cue_indices: Vec<u32>,
}

impl Dialogue {
    /// Whether the subtitle cue with this number belongs to the dialogue.
    pub fn has_cue(&self, number: u32) -> bool {
        match self.subtitle_cue_indices.as_slice() {
            [] => self.subtitle_cue_index.is_none_or(|own| own == number),
            own => own.contains(&number),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_camera_eases_cubically_and_holds_at_both_ends() {
        let keyframe = |time, x| Keyframe { time, position: DVec3::X * x, target: DVec3::Z * x };
        let camera_keyframes = vec![keyframe(1.0, 0.0), keyframe(5.0, 16.0), keyframe(6.0, 0.0)];
        let cinematic = Cinematic { id: "fly".into(), timecode: None, camera_keyframes, dialogue_cues: Vec::new() };
        let xs = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 5.5, 9.0].map(|time| cinematic.at(time).unwrap().position.x);
        assert_eq!(xs, [0.0, 0.0, 1.0, 8.0, 15.0, 16.0, 8.0, 0.0]);
    }
}
