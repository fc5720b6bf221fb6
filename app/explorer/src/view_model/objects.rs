//! What objects show to the visitor: the one in focus, its window, captions, subtitles and a cinematic's bars.

use std::sync::Arc;

use enfilade_messages::furnishing::{AssetId, AssetInfo, Focus, Payload, VisitorUi, Window};
use enfilade_messages::hyper::Region;
use enfilade_messages::model::Texture;
use enfilade_render::Camera;
use glam::DVec3;

use super::Shortcut;
use crate::panels::Panels;
use crate::skin::Choice;
use crate::world::WorldView;

pub(crate) struct ObjectOverlay {
    /// How to skip the cinematic, while one is playing.
    pub cinematic_skip: Option<Shortcut>,
    pub caption: Option<String>,
    pub subtitle: Option<Subtitle>,
    pub window: Option<ObjectWindow>,
    /// The label of the object in focus. A window or a cinematic hides it.
    pub focus: Option<FocusLabel>,
}

pub(crate) struct Subtitle {
    pub speaker: String,
    pub text: String,
}

/// A [`Window`](crate::skin::Window) whose pictures have not been given to egui.
pub(crate) struct ObjectWindow {
    pub title: String,
    pub text: String,
    pub pictures: Vec<Arc<Texture>>,
    pub link: Option<String>,
    pub choices: Vec<Choice>,
    pub close: String,
}

pub(crate) struct FocusLabel {
    /// The top of the object, unless it is being carried.
    pub anchor: Option<DVec3>,
    pub text: String,
    /// The key that uses the object.
    pub key: String,
}

impl ObjectOverlay {
    /// The overlay at a `moment`, in ticks. `language` is the setting for subtitles.
    pub(crate) fn of(world: &WorldView, panels: &Panels, camera: &Camera, moment: f64, language: &str) -> Option<Self> {
        let VisitorUi { focus, caption, .. } = world.visitor_ui()?;
        let skip_key = if panels.cursor.is_some() { "key-pad-use" } else { "key-space" };
        let window = ObjectWindow::of(world, panels);
        let focus = focus.as_ref().filter(|_| window.is_none() && !world.is_in_cinematic());
        Some(Self {
            cinematic_skip: world.is_in_cinematic().then(|| Shortcut::new(&world.locale, skip_key, "hint-skip")),
            caption: caption.as_ref().map(|caption| world.translated_lines(&caption.text)),
            subtitle: subtitle(world, moment, language),
            window,
            focus: focus.map(|focus| FocusLabel {
                anchor: top_of(world, focus, camera, moment),
                text: focus_text(world, focus),
                key: world.locale.get(if panels.cursor.is_some() { "key-pad-use" } else { "key-use" }),
            }),
        })
    }
}

impl ObjectWindow {
    fn of(world: &WorldView, panels: &Panels) -> Option<Self> {
        let window = panels.object_window(world)?;
        let scene_state = world.snapshot.scene_state(&world.visitor()?.space.id)?;
        let picture = |&asset: &AssetId| match &scene_state.asset(asset)?.payload {
            Some(Payload::Picture(picture)) => Some(picture.clone()),
            _ => None,
        };
        let choice = |(number, label)| Choice {
            number,
            label,
            note: None,
            is_enabled: true,
            is_highlighted: panels.cursor == Some(number),
        };
        Some(Self {
            title: world.translated(&window.title),
            text: world.translated_lines(&window.text),
            pictures: window.pictures.iter().filter_map(picture).collect(),
            link: window.link.clone(),
            choices: answers(world, window).into_iter().enumerate().map(choice).collect(),
            close: world.locale.get("close"),
        })
    }
}

/// The labels of the choices in an object's window. A window with only a link has one choice, which opens it.
pub(super) fn answers(world: &WorldView, window: &Window) -> Vec<String> {
    if window.link.is_some() && window.choices.is_empty() {
        return vec![world.locale.get("open-link")];
    }
    window.choices.iter().map(|choice| world.translated(choice)).collect()
}

fn focus_text(world: &WorldView, focus: &Focus) -> String {
    let verb = match &*focus.verb {
        verb @ ("look" | "open" | "use" | "take" | "throw") => world.locale.get(&format!("verb-{verb}")),
        own => world.translated(own),
    };
    focus.label.as_ref().map_or(verb.clone(), |name| format!("{verb} · {}", world.translated(name)))
}

fn top_of(world: &WorldView, focus: &Focus, camera: &Camera, moment: f64) -> Option<DVec3> {
    let (place, scene_state) =
        world.snapshot.place_and_scene(&world.visitor()?.space.id).filter(|_| !focus.is_held())?;
    let object = place.object_defs().get(focus.object)?;
    let placement = camera.slice_from_space * scene_state.hyperplacement(focus.object, object, scene_state.now(moment));
    let own = match object.form.and_then(|asset| scene_state.asset(asset)).map(|asset| &asset.info) {
        Some(&AssetInfo::Form { bounds: Some(bounds), half_depth, .. }) => Region::of(bounds, half_depth),
        _ => Region::default(),
    };
    let Region { centre, half_size } = own.under(placement);
    Some(centre.with_y(centre.y + half_size.y).truncate())
}

/// Who is speaking, and what they are saying just now.
fn subtitle(world: &WorldView, moment: f64, setting: &str) -> Option<Subtitle> {
    let (place, scene_state) = world.snapshot.place_and_scene(&world.visitor()?.space.id)?;
    let said = world.visitor_ui()?.dialogue?;
    let all = place.object_defs();
    let dialogue = all.dialogues.get(said.index)?;
    let seconds = said.seconds(scene_state.now(moment));
    let voice = all.voice_of(dialogue)?;
    let chosen = Some(setting).filter(|chosen| *chosen != "off")?;
    let wanted = [chosen, world.locale.language(), voice.language.as_deref().unwrap_or("en")];
    // `pt-BR` will do for `pt`, and the other way round, but is second best.
    let is_like = |a: &str, b: &str| {
        a.split(['-', '_']).next().zip(b.split(['-', '_']).next()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
    };
    let rank = |language: &str| {
        (wanted.iter().position(|tag| is_like(tag, language)).unwrap_or(wanted.len()), language != chosen)
    };
    let (_, cues) = scene_state.subtitles(all, dialogue).min_by_key(|(language, _)| rank(language))?;
    let lines =
        Vec::from_iter(cues.filter(|cue| (cue.from..cue.until).contains(&seconds)).map(|cue| cue.text.as_str()));
    (!lines.is_empty()).then(|| Subtitle { speaker: world.translated(&voice.speaker), text: lines.join("\n") })
}
