//! What a web page shows over the scene, as plain data in the visitor's language.

#![expect(missing_docs, reason = "the page's own types, in `app/web/src/view.ts`, describe each field")]

use std::sync::Arc;

use enfilade_messages::model::Texture;
use glam::{Vec2, Vec3};
use serde::Serialize;

/// The number by which a page asks for an action that it has been offered.
pub type ActionId = usize;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PageView {
    pub language: String,
    pub world: Option<String>,
    pub space: Option<String>,
    pub loading: Option<Progress>,
    pub prompts: Vec<Prompt>,
    pub marks: Vec<Mark>,
    pub window: Option<Window>,
    pub caption: Option<String>,
    pub subtitle: Option<Line>,
    /// The buttons that suit the moment, such as one to skip a cinematic.
    pub actions: Vec<Button>,
    pub is_cinematic: bool,
    pub darkness: f32,
    pub compass: Option<Compass>,
    pub room: Option<Room>,
    pub overview: Option<Button>,
    pub toggle_menu: ActionId,
    pub menu: Option<Menu>,
    /// The gamepad's presses in the menu since the last view: -1 or 1 to move the focus, and 0 to click.
    pub menu_steps: Vec<i8>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Button {
    pub label: String,
    pub note: Option<String>,
    pub action: Option<ActionId>,
    pub is_on: bool,
}

#[derive(Serialize)]
pub struct Progress {
    pub name: String,
    pub stage: String,
    pub fraction: f32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Prompt {
    pub is_failure: bool,
    pub rubric: Option<String>,
    pub title: String,
    pub detail: Option<String>,
    pub choices: Vec<Button>,
}

#[derive(Serialize)]
pub struct Mark {
    pub kind: MarkKind,
    pub at: Vec2,
    pub opacity: f32,
    pub text: String,
    pub colour: Option<Vec3>,
    pub action: Option<ActionId>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum MarkKind {
    Portal,
    Person,
    Pin,
    Object,
    Goal,
}

#[derive(Serialize)]
pub struct Window {
    pub title: String,
    pub text: String,
    /// The shell sends these to the page apart from the view, and only when they change.
    #[serde(skip)]
    pub pictures: Vec<Arc<Texture>>,
    pub link: Option<String>,
    pub choices: Vec<Button>,
    pub close: Button,
}

/// A line of chat or of subtitles.
#[derive(Serialize)]
pub struct Line {
    pub speaker: Option<String>,
    pub colour: Option<Vec3>,
    pub text: String,
}

#[derive(Serialize)]
pub struct Compass {
    pub w: f64,
    pub kata: String,
    pub ana: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Room {
    pub head_count: String,
    pub is_connected: bool,
    pub chat: Vec<Line>,
    pub is_chat_open: bool,
    pub toggle_chat: ActionId,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Menu {
    pub layers: Vec<Button>,
    pub waypoints: Vec<Button>,
    pub languages: Vec<Button>,
    pub to_start: Button,
}
