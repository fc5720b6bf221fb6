//! Serialisable reports of the explorer's state, for a test that drives a real window from another process.
//!
//! A shell takes one report after each frame. The lists in a report hold all that has happened since the report before,
//! so a reader of every report misses nothing, however briefly it was on the screen. The format is not stable.

use enfilade_messages::event::Event;
use enfilade_messages::id::SpaceId;
use enfilade_render::Frame;
use glam::{DVec3, UVec2};
use serde::{Deserialize, Serialize};

/// The explorer's state after a frame, and what has happened since the last report.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StateReport {
    /// What the shell did with the frame.
    pub frame: FrameOutcome,
    /// The indices of the open question's options whose thumbnails have been rendered.
    pub rendered_thumbnails: Vec<usize>,
    /// The layer that the editor offers to join by a fit that it does not trust.
    pub offered_fit: Option<SpaceId>,
    /// The runtime's new events.
    pub events: Vec<Event>,
    /// The subject of each question that has just been asked.
    pub questions: Vec<QuestionSubject>,
    /// The editor's new notices.
    pub editor_notices: Vec<NoticeText>,
    /// The console's new answers to commands, whether those succeeded or failed.
    pub console_answers: Vec<String>,
}

/// What a shell did with a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum FrameOutcome {
    /// The frame was drawn and presented.
    Drawn(DrawnFrame),
    /// The frame would have looked like the one before, so it was not drawn.
    Spared,
    /// Nothing was drawn, because other windows cover this one.
    Occluded,
    /// Nothing was drawn for another reason, such as a lost device or a minimised window.
    #[default]
    Unavailable,
}

/// The view and the quality of a frame that has been drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawnFrame {
    /// The camera's position.
    pub eye: DVec3,
    /// The unit vector that the camera looks along.
    pub gaze: DVec3,
    /// The resolution of the splats, in pixels.
    pub size: UVec2,
    /// The most splats that could be drawn.
    pub budget: Option<u64>,
}

impl From<&Frame> for DrawnFrame {
    fn from(frame: &Frame) -> Self {
        let pose = frame.camera.scene_from_camera;
        Self { eye: pose.translation, gaze: pose.z_axis, size: frame.camera.size, budget: frame.budget }
    }
}

/// What a question about a capture asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum QuestionSubject {
    /// Which way is up.
    Up,
    /// How large the capture is.
    Scale,
}

/// The words of a notice, in the user's language.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NoticeText {
    /// The first line.
    pub title: String,
    /// The smaller text under the title.
    pub detail: Option<String>,
}
