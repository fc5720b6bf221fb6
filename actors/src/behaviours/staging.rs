//! How a component moves objects, and has them play sounds.

use std::sync::Arc;

use derive_setters::Setters;
use enfilade_assets::object::within;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Bus, Ease, Gist, ObjectId, Playing, Repeat, Staging, Tween};
use enfilade_messages::geometry::{FARTHEST, Scale, Transform};
use enfilade_messages::hyper::{Angles, Point, Rotor};
use enfilade_messages::{Code, Problem, Result, ticks_in};
use glam::{DVec3, EulerRot};
use serde::Deserialize;

use super::Scene;

/// The most sounds that a space plays at once. Further ones are not started.
const MAX_SOUNDS: usize = 64;
/// How far an effect or a voice is heard, in metres, if nothing says.
const USUAL_RANGE: f32 = 15.0;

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
        within("range", self.range.unwrap_or(USUAL_RANGE), 0.1..=1e4)
    }
}

impl Scene<'_> {
    /// Where an object is just now.
    pub fn transform(&self, id: ObjectId) -> Transform {
        let transform = self.staging(id).at(self.now());
        let Some(prop) = self.record.tableau.props.get(&id) else { return transform };
        let rotation = DVec3::from(prop.rotation.as_dquat().to_euler(EulerRot::XYZ)).map(f64::to_degrees);
        Transform { position: prop.placement(prop.tick as f64).translation, rotation, w: prop.depth.w, ..transform }
    }

    /// How it stands and moves.
    pub fn staging(&self, id: ObjectId) -> &Staging {
        self.record.tableau.staging(id, self.premises().get(id))
    }

    /// Changes how an object stands, unless the result makes no sense.
    pub fn restage(&mut self, id: ObjectId, change: impl FnOnce(&mut Staging)) -> Result<()> {
        let mut staging = self.staging(id).clone();
        change(&mut staging);
        if let Some(acting) = &staging.acting {
            within("speed", acting.speed, -100.0..=100.0)?;
            if staging.acting != self.staging(id).acting {
                self.premises().clip(id, &acting.clip)?;
            }
        }
        let is_near = |it: &Transform| {
            [it.point().length(), it.rotation.length(), it.w_rotation.length(), it.scale.with_w().length()]
                .iter()
                .all(|&size| size < FARTHEST)
        };
        if !is_near(&staging.at(self.now())) || !is_near(&staging.transform) {
            return Err(Problem::new(Code::Invalid, "a position, a rotation or a scale is out of range"));
        }
        self.hide_prop(id, !staging.is_visible);
        self.record.tableau.stagings.insert(id, Arc::new(staging));
        self.is_absent(id).then(|| self.retire(id));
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
        let is_prop = self.record.tableau.props.contains_key(&id);
        let unspun = Staging { spin: None, ..self.staging(id).clone() };
        let from = if is_prop { self.transform(id) } else { unspun.at(self.now()) };
        let to = Transform::new(
            position.unwrap_or(from.point().into()),
            rotation.unwrap_or(from.angles()),
            scale.unwrap_or(from.scale),
        );
        let tween = (seconds > 0.0 && !is_prop).then_some(Tween { from, since, seconds, ease, repeat });
        self.restage(id, |staging| (staging.transform, staging.tween) = (to, tween))?;
        self.put_prop(id, &to)
    }

    /// Turns an object further, at once, about its origin and in its space's frame.
    #[doc(hidden)]
    pub fn rotate(&mut self, id: ObjectId, turn: Rotor) -> Result<()> {
        let from =
            if self.record.tableau.props.contains_key(&id) { self.transform(id) } else { self.staging(id).transform };
        let rotation = Some((turn * Rotor::from_angles(from.angles())).to_angles());
        self.go(id, Motion { rotation, ..Motion::default() })
    }

    /// Has the component's object play one of the files that it names.
    pub fn play(&mut self, url: &str, sound: Sound) -> Result<()> {
        sound.check()?;
        let ware = self.premises().sound(url)?;
        let object = self.object();
        let since = self.tick();
        let Sound { bus, volume, range, is_looping } = sound;
        let range = range.or(matches!(bus, Bus::Effects | Bus::Voice).then_some(USUAL_RANGE));
        let sounds = &mut self.record.tableau.sounds;
        if sounds.len() < MAX_SOUNDS {
            let number = sounds.keys().last().map_or(0, |last| last + 1).max(since << 16);
            let volume = volume.unwrap_or(1.0);
            sounds.insert(number, Arc::new(Playing { ware, object, bus, volume, range, is_looping, since }));
            let (space, object) = self.naming(object);
            self.out.emit(Event::SoundStarted { space, object });
        }
        Ok(())
    }

    /// Stops its object from playing that file or, with none, any.
    pub fn hush(&mut self, url: Option<&str>) {
        let object = self.object();
        let ware = url.map(|url| self.furnishings.files.get(url));
        let is_meant = |sound: &Playing| sound.object == object && ware.is_none_or(|ware| ware == Some(&sound.ware));
        self.record.tableau.sounds.retain(|_, sound| !is_meant(sound));
    }

    pub(super) fn forget_finished_sounds(&mut self) {
        let tick = self.tick();
        let tableau = &mut self.record.tableau;
        tableau.sounds.retain(|_, sound| match tableau.wares.get(&sound.ware).map(|ware| ware.as_ref().as_ref()) {
            Some(Ok(ware)) if let Gist::Sound(seconds) = ware.gist => {
                sound.is_looping || tick <= sound.since + ticks_in(seconds)
            }
            _ => false,
        });
    }
}
