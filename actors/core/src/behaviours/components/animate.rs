//! The component `animate`, which plays an animation of its object's model, spins the object or moves it. When it is
//! switched off, the animation and the move are undone, and a spin stops where it is.

use enfilade_assets::object::within;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::{ClipPlayback, Ease, Repeat, Spin};
use enfilade_messages::geometry::Scale;
use enfilade_messages::hyper::{Angles, Point};
use enfilade_messages::{Code, Problem, Result};
use serde::Deserialize;

use super::switch::{Switch, SwitchState};
use crate::component::{Component, Cue, Motion, ObjectLookup, Scene};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::behaviours) struct Animate {
    on: Switch,
    clip: Option<String>,
    speed: Option<f64>,
    #[serde(rename = "loop")]
    is_looping: Option<bool>,
    spin: Option<Angles>,
    to: Option<Goal>,
    seconds: Option<f64>,
    ease: Ease,
    repeat: Repeat,
}

/// The key `to`: the transform to move to. Parts that are left out do not change.
#[derive(Clone, Copy, Deserialize)]
struct Goal {
    position: Option<Point>,
    rotation: Option<Angles>,
    scale: Option<Scale>,
}

impl Component for Animate {
    type State = SwitchState;

    fn starter() -> Starter {
        Starter::default().with("spin", [0.0, 30.0, 0.0]).offering("clip", "").offering("speed", 1.0)
    }

    fn verb(&self) -> Option<&str> {
        self.on.verb()
    }

    fn senses(&self) -> bool {
        self.on == Switch::Enter
    }

    fn ticks(&self) -> bool {
        matches!(self.on, Switch::Flag(_))
    }

    fn check(&self, lookup: &ObjectLookup<'_>) -> Result<()> {
        if self.clip.is_none() && self.spin.is_none() && self.to.is_none() {
            return Err(Problem::new(Code::Invalid, r#"it needs a "clip", a "spin" or a transform to go "to""#));
        }
        let has_body = lookup.get(lookup.object).object.components.iter().any(|other| other.name == "body");
        if has_body && (self.spin.is_some() || self.to.is_some()) {
            return Err(Problem::new(Code::Invalid, r#"physics moves a "body", so only its "clip" can be animated"#));
        }
        within("speed", self.speed.unwrap_or(1.0), -100.0..=100.0)?;
        within("seconds", self.seconds.unwrap_or(1.0), 0.0..=86_400.0)?;
        if let Some(clip) = &self.clip {
            lookup.clip(lookup.object, clip).map_err(|problem| problem.at("clip"))?;
        }
        Ok(())
    }

    fn handle(&self, cue: Cue, switch: &mut SwitchState, scene: &mut Scene<'_>) -> Result<()> {
        if !self.on.update(cue, switch, scene) {
            return Ok(());
        }
        let id = scene.object();
        let since = scene.tick();
        let is_on = switch.is_on;
        let initial = scene.object_lookup().get(id).object_state.clone();
        if let Some(Goal { position, rotation, scale }) = self.to {
            let seconds = self.seconds.unwrap_or(1.0);
            let forward = Motion { position, rotation, scale, seconds, ease: self.ease, repeat: self.repeat };
            // The move back restores only those parts of the transform that the move forward changes.
            let back = Motion {
                position: position.and(Some(initial.transform.point().into())),
                rotation: rotation.and(Some(initial.transform.angles())),
                scale: scale.and(Some(initial.transform.scale)),
                repeat: Repeat::Once,
                ..forward
            };
            scene.go(id, if is_on { forward } else { back })?;
        }
        let current = scene.transform(id);
        scene.restage(id, |object_state| {
            if let Some(clip) = self.clip.clone() {
                let speed = self.speed.unwrap_or(1.0);
                let is_looping = self.is_looping.unwrap_or(true);
                object_state.clip_playback =
                    if is_on { Some(ClipPlayback { clip, since, speed, is_looping }) } else { initial.clip_playback };
            }
            if let Some(degrees) = self.spin {
                object_state.spin = is_on.then_some(Spin { degrees, since });
                // A spin that is switched off leaves the object at the angle that it has reached.
                if !is_on && self.to.is_none() {
                    object_state.transform.rotation = current.rotation;
                    object_state.transform.w_rotation = current.w_rotation;
                }
            }
        })
    }
}
