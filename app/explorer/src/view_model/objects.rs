//! What objects show to the visitor: the one in focus, its window, captions, subtitles and a cinematic's bars.

use std::sync::Arc;

use enfilade_messages::furnishing::{AssetId, AssetInfo, Focus, Payload, VisitorUi, Window};
use enfilade_messages::hyper::Region;
use enfilade_messages::model::Texture;
use enfilade_render::Camera;
use glam::DVec3;

use super::Shortcut;
use crate::skin::Choice;
use crate::state::Explorer;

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

impl Explorer {
    pub(crate) fn object_overlay(&self, camera: &Camera) -> Option<ObjectOverlay> {
        let VisitorUi { focus, caption, .. } = self.world.visitor_ui()?;
        let skip_key = if self.panels.cursor.is_some() { "key-pad-use" } else { "key-space" };
        let window = self.object_window();
        let focus = focus.as_ref().filter(|_| window.is_none() && !self.world.is_in_cinematic());
        Some(ObjectOverlay {
            cinematic_skip: self
                .world
                .is_in_cinematic()
                .then(|| Shortcut::new(&self.world.locale, skip_key, "hint-skip")),
            caption: caption.as_ref().map(|caption| self.world.translated_lines(&caption.text)),
            subtitle: self.subtitle(),
            window,
            focus: focus.map(|focus| self.focus_label(focus, camera)),
        })
    }

    /// The window that an object has open, unless something more pressing hides it.
    pub(crate) fn window(&self) -> Option<&Window> {
        self.world
            .visitor_ui()?
            .window
            .as_ref()
            .filter(|_| self.panels.menu.is_none() && self.world.failure().is_none())
    }

    /// The labels of the choices in an object's window. A window with only a link has one choice, which opens it.
    pub(crate) fn answers(&self) -> Vec<String> {
        match self.window() {
            Some(Window { link: Some(_), choices, .. }) if choices.is_empty() => {
                vec![self.world.locale.get("open-link")]
            }
            window => window
                .into_iter()
                .flat_map(|window| &window.choices)
                .map(|choice| self.world.translated(choice))
                .collect(),
        }
    }

    fn object_window(&self) -> Option<ObjectWindow> {
        let window = self.window()?;
        let scene_state = self.world.snapshot.scene_state(&self.world.visitor()?.space.id)?;
        let picture = |&asset: &AssetId| match &scene_state.asset(asset)?.payload {
            Some(Payload::Picture(picture)) => Some(picture.clone()),
            _ => None,
        };
        let choice = |(number, label)| Choice {
            number,
            label,
            note: None,
            is_enabled: true,
            is_highlighted: self.panels.cursor == Some(number),
        };
        Some(ObjectWindow {
            title: self.world.translated(&window.title),
            text: self.world.translated_lines(&window.text),
            pictures: window.pictures.iter().filter_map(picture).collect(),
            link: window.link.clone(),
            choices: self.answers().into_iter().enumerate().map(choice).collect(),
            close: self.world.locale.get("close"),
        })
    }

    fn focus_label(&self, focus: &Focus, camera: &Camera) -> FocusLabel {
        let verb = match &*focus.verb {
            verb @ ("look" | "open" | "use" | "take" | "throw") => self.world.locale.get(&format!("verb-{verb}")),
            own => self.world.translated(own),
        };
        FocusLabel {
            anchor: self.top_of(focus, camera),
            text: focus.label.as_ref().map_or(verb.clone(), |name| format!("{verb} · {}", self.world.translated(name))),
            key: self.world.locale.get(if self.panels.cursor.is_some() { "key-pad-use" } else { "key-use" }),
        }
    }

    fn top_of(&self, focus: &Focus, camera: &Camera) -> Option<DVec3> {
        let (place, scene_state) =
            self.world.snapshot.place_and_scene(&self.world.visitor()?.space.id).filter(|_| !focus.is_held())?;
        let object = place.object_defs().get(focus.object)?;
        let placement = camera.slice_from_space
            * scene_state.hyperplacement(focus.object, object, scene_state.now(self.camera.rig.moment()));
        let own = match object.form.and_then(|asset| scene_state.asset(asset)).map(|asset| &asset.info) {
            Some(&AssetInfo::Form { bounds: Some(bounds), half_depth, .. }) => Region::of(bounds, half_depth),
            _ => Region::default(),
        };
        let Region { centre, half_size } = own.under(placement);
        Some(centre.with_y(centre.y + half_size.y).truncate())
    }

    /// Who is speaking, and what they are saying just now.
    fn subtitle(&self) -> Option<Subtitle> {
        let (place, scene_state) = self.world.snapshot.place_and_scene(&self.world.visitor()?.space.id)?;
        let said = self.world.visitor_ui()?.dialogue?;
        let all = place.object_defs();
        let dialogue = all.dialogues.get(said.index)?;
        let seconds = said.seconds(scene_state.now(self.camera.rig.moment()));
        let voice = all.voice_of(dialogue)?;
        let chosen = Some(&*self.settings.interface.subtitles).filter(|chosen| *chosen != "off")?;
        let wanted = [chosen, self.world.locale.language(), voice.language.as_deref().unwrap_or("en")];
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
        (!lines.is_empty()).then(|| Subtitle { speaker: self.world.translated(&voice.speaker), text: lines.join("\n") })
    }
}
