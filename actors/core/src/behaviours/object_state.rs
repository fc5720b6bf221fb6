//! The methods of [`Scene`] that move objects, change their state, and play their sounds.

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
/// How far an effect or a voice is heard by default.
const DEFAULT_RANGE_METRES: f32 = 15.0;

/// Where an object is to move to, and how. A part of the transform that is `None` does not change.
#[derive(Clone, Copy, Debug, Default, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Motion {
    /// The position, in the space's frame.
    pub position: Option<Point>,
    /// The rotation, in degrees.
    pub rotation: Option<Angles>,
    /// The scale.
    pub scale: Option<Scale>,
    /// How long the move takes; by default, no time.
    pub seconds: f64,
    /// How the move speeds up and slows down.
    pub ease: Ease,
    /// What happens when the move ends.
    pub repeat: Repeat,
}

/// How a sound is played.
#[derive(Clone, Copy, Debug, Default, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Sound {
    /// Which volume setting the sound follows.
    pub bus: Bus,
    /// The gain; by default, 1.
    pub volume: Option<f32>,
    /// How far the sound is heard, in metres. By default music and ambience are heard everywhere, and the rest within
    /// 15.
    pub range: Option<f32>,
    /// Whether the sound starts again at its end.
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
    /// An object's transform at the current tick.
    pub fn transform(&self, id: ObjectId) -> Transform {
        let transform = self.object_state(id).at(self.now());
        let Some(prop) = self.checkpoint.scene_state.props.get(&id) else { return transform };
        let rotation = DVec3::from(prop.rotation.as_dquat().to_euler(EulerRot::XYZ)).map(f64::to_degrees);
        Transform { position: prop.placement(prop.tick as f64).translation, rotation, w: prop.depth.w, ..transform }
    }

    /// An object's state: its transform, animation, visibility and tint.
    pub fn object_state(&self, id: ObjectId) -> &ObjectState {
        self.checkpoint.scene_state.object_state(id, self.object_lookup().get(id))
    }

    /// Changes an object's state. Fails, and changes nothing, if the result is out of range or names an unknown clip.
    pub fn restage(&mut self, id: ObjectId, change: impl FnOnce(&mut ObjectState)) -> Result<()> {
        let mut object_state = self.object_state(id).clone();
        change(&mut object_state);
        if let Some(clip_playback) = &object_state.clip_playback {
            within("speed", clip_playback.speed, -100.0..=100.0)?;
            if object_state.clip_playback != self.object_state(id).clip_playback {
                self.object_lookup().clip(id, &clip_playback.clip)?;
            }
        }
        let is_in_range = |transform: &Transform| {
            let sizes = [
                transform.point().length(),
                transform.rotation.length(),
                transform.w_rotation.length(),
                transform.scale.with_w().length(),
            ];
            sizes.iter().all(|&size| size < FARTHEST)
        };
        if !is_in_range(&object_state.at(self.now())) || !is_in_range(&object_state.transform) {
            return Err(Problem::new(Code::Invalid, "a position, a rotation or a scale is out of range"));
        }
        self.hide_prop(id, !object_state.is_visible);
        self.checkpoint.scene_state.object_states.insert(id, Arc::new(object_state));
        if self.is_unused_spare(id) {
            self.reset_spare(id);
        }
        Ok(())
    }

    /// Starts moving an object from where it is. A prop is put at the destination at once, at rest.
    pub fn go(
        &mut self,
        id: ObjectId,
        Motion { position, rotation, scale, seconds, ease, repeat }: Motion,
    ) -> Result<()> {
        within("seconds", seconds, 0.0..=86_400.0)?;
        let since = self.tick();
        let is_prop = self.checkpoint.scene_state.props.contains_key(&id);
        // A spin is applied on top of the tween, so the tween starts from the transform without it.
        let unspun = ObjectState { spin: None, ..self.object_state(id).clone() };
        let from = if is_prop { self.transform(id) } else { unspun.at(self.now()) };
        let to = Transform::new(
            position.unwrap_or(from.point().into()),
            rotation.unwrap_or(from.angles()),
            scale.unwrap_or(from.scale),
        );
        let tween = (seconds > 0.0 && !is_prop).then_some(Tween { from, since, seconds, ease, repeat });
        self.restage(id, |object_state| {
            object_state.transform = to;
            object_state.tween = tween;
        })?;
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

    /// Plays one of the component's sound files from its object.
    pub fn play(&mut self, url: &str, sound: Sound) -> Result<()> {
        sound.check()?;
        let asset = self.object_lookup().sound(url)?;
        let object = self.object();
        let since = self.tick();
        let Sound { bus, volume, range, is_looping } = sound;
        let range = range.or(matches!(bus, Bus::Effects | Bus::Voice).then_some(DEFAULT_RANGE_METRES));
        let sounds = &mut self.checkpoint.scene_state.sounds;
        if sounds.len() < MAX_SOUNDS {
            // The tick is in the high bits, so that a number is not reused in a later tick once its sound has ended.
            let number = sounds.keys().last().map_or(0, |last| last + 1).max(since << 16);
            let volume = volume.unwrap_or(1.0);
            sounds.insert(number, Arc::new(Playing { asset, object, bus, volume, range, is_looping, since }));
            let (space, object) = self.event_names(object);
            self.out.emit(Event::SoundStarted { space, object });
        }
        Ok(())
    }

    /// Stops the component's object from playing the file at `url` or, with `None`, any file.
    pub fn stop_sound(&mut self, url: Option<&str>) {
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
