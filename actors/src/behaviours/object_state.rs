//! How a component moves objects, and has them play sounds.

use std::sync::Arc;

use derive_setters::Setters;
use enfilade_assets::object::within;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{AssetInfo, Bus, Ease, ObjectId, ObjectState, Playing, Repeat, Tween};
use enfilade_messages::geometry::{FARTHEST, Scale, Transform};
use enfilade_messages::hyper::{Angles, Point, Rotor};
use enfilade_messages::{Code, Problem, Result, ticks_in};
use glam::{DVec3, EulerRot};
use serde::Deserialize;

use super::Scene;

/// The most sounds that a space plays at once. Further ones are not started.
const MAX_SOUNDS: usize = 64;
/// How far an effect or a voice is heard, in metres, if nothing says.
const DEFAULT_RANGE_METRES: f32 = 15.0;

/// Where an object is to go, and how. What is not named stays as it is.
#[derive(Clone, Copy, Debug, Default, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Motion {
    /// In the space's frame.
    pub position: Option<Point>,
    /// In degrees.
    pub rotation: Option<Angles>,
    /// The scale.
    pub scale: Option<Scale>,
    /// How long it takes; by default, no time.
    pub seconds: f64,
    /// How it speeds up and slows down.
    pub ease: Ease,
    /// What it does at the end.
    pub repeat: Repeat,
}

/// How a sound is played.
#[derive(Clone, Copy, Debug, Default, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Sound {
    /// Which volume setting it follows.
    pub bus: Bus,
    /// What its samples are multiplied by; by default, 1.
    pub volume: Option<f32>,
    /// How far it is heard, in metres. By default music and ambience are everywhere, and the rest carry 15.
    pub range: Option<f32>,
    /// Whether it starts again at its end.
    #[serde(rename = "loop")]
    pub is_looping: bool,
}

impl Sound {
    pub(super) fn check(&self) -> Result<()> {
        within("volume", self.volume.unwrap_or(1.0), 0.0..=4.0)?;
        within("range", self.range.unwrap_or(DEFAULT_RANGE_METRES), 0.1..=1e4)
    }
}

impl Scene<'_> {
    /// Where an object is just now.
    pub fn transform(&self, id: ObjectId) -> Transform {
        let transform = self.object_state(id).at(self.now());
        let Some(prop) = self.checkpoint.scene_state.props.get(&id) else { return transform };
        let rotation = DVec3::from(prop.rotation.as_dquat().to_euler(EulerRot::XYZ)).map(f64::to_degrees);
        Transform { position: prop.placement(prop.tick as f64).translation, rotation, w: prop.depth.w, ..transform }
    }

    /// How it stands and moves.
    pub fn object_state(&self, id: ObjectId) -> &ObjectState {
        self.checkpoint.scene_state.object_state(id, self.object_lookup().get(id))
    }

    /// Changes how an object stands, unless the result makes no sense.
    pub fn restage(&mut self, id: ObjectId, change: impl FnOnce(&mut ObjectState)) -> Result<()> {
        let mut object_state = self.object_state(id).clone();
        change(&mut object_state);
        if let Some(clip_playback) = &object_state.clip_playback {
            within("speed", clip_playback.speed, -100.0..=100.0)?;
            if object_state.clip_playback != self.object_state(id).clip_playback {
                self.object_lookup().clip(id, &clip_playback.clip)?;
            }
        }
        let is_near = |it: &Transform| {
            [it.point().length(), it.rotation.length(), it.w_rotation.length(), it.scale.with_w().length()]
                .iter()
                .all(|&size| size < FARTHEST)
        };
        if !is_near(&object_state.at(self.now())) || !is_near(&object_state.transform) {
            return Err(Problem::new(Code::Invalid, "a position, a rotation or a scale is out of range"));
        }
        self.hide_prop(id, !object_state.is_visible);
        self.checkpoint.scene_state.object_states.insert(id, Arc::new(object_state));
        self.is_unused_spare(id).then(|| self.reset_spare(id));
        Ok(())
    }

    /// Sets an object moving from where it is. A prop is put there at once, at rest.
    pub fn go(
        &mut self,
        id: ObjectId,
        Motion { position, rotation, scale, seconds, ease, repeat }: Motion,
    ) -> Result<()> {
        within("seconds", seconds, 0.0..=86_400.0)?;
        let since = self.tick();
        let is_prop = self.checkpoint.scene_state.props.contains_key(&id);
        let unspun = ObjectState { spin: None, ..self.object_state(id).clone() };
        let from = if is_prop { self.transform(id) } else { unspun.at(self.now()) };
        let to = Transform::new(
            position.unwrap_or(from.point().into()),
            rotation.unwrap_or(from.angles()),
            scale.unwrap_or(from.scale),
        );
        let tween = (seconds > 0.0 && !is_prop).then_some(Tween { from, since, seconds, ease, repeat });
        self.restage(id, |object_state| (object_state.transform, object_state.tween) = (to, tween))?;
        self.put_prop(id, &to)
    }

    /// Turns an object further, at once, about its origin and in its space's frame.
    #[doc(hidden)]
    pub fn rotate(&mut self, id: ObjectId, turn: Rotor) -> Result<()> {
        let from = if self.checkpoint.scene_state.props.contains_key(&id) {
            self.transform(id)
        } else {
            self.object_state(id).transform
        };
        let rotation = Some((turn * Rotor::from_angles(from.angles())).to_angles());
        self.go(id, Motion { rotation, ..Motion::default() })
    }

    /// Has the component's object play one of the files that it names.
    pub fn play(&mut self, url: &str, sound: Sound) -> Result<()> {
        sound.check()?;
        let asset = self.object_lookup().sound(url)?;
        let object = self.object();
        let since = self.tick();
        let Sound { bus, volume, range, is_looping } = sound;
        let range = range.or(matches!(bus, Bus::Effects | Bus::Voice).then_some(DEFAULT_RANGE_METRES));
        let sounds = &mut self.checkpoint.scene_state.sounds;
        if sounds.len() < MAX_SOUNDS {
            let number = sounds.keys().last().map_or(0, |last| last + 1).max(since << 16);
            let volume = volume.unwrap_or(1.0);
            sounds.insert(number, Arc::new(Playing { asset, object, bus, volume, range, is_looping, since }));
            let (space, object) = self.event_names(object);
            self.out.emit(Event::SoundStarted { space, object });
        }
        Ok(())
    }

    /// Stops its object from playing that file or, with none, any.
    pub fn hush(&mut self, url: Option<&str>) {
        let object = self.object();
        let asset = url.map(|url| self.object_defs.files.get(url));
        let matches = |sound: &Playing| sound.object == object && asset.is_none_or(|asset| asset == Some(&sound.asset));
        self.checkpoint.scene_state.sounds.retain(|_, sound| !matches(sound));
    }

    pub(super) fn forget_finished_sounds(&mut self) {
        let tick = self.tick();
        let scene_state = &mut self.checkpoint.scene_state;
        scene_state.sounds.retain(|_, sound| {
            match scene_state.assets.get(&sound.asset).map(|asset| asset.as_ref().as_ref()) {
                Some(Ok(asset)) if let AssetInfo::Sound(seconds) = asset.info => {
                    sound.is_looping || tick <= sound.since + ticks_in(seconds)
                }
                _ => false,
            }
        });
    }
}
