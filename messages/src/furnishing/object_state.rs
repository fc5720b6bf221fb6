//! An object's transform, animation, visibility and tint.
//!
//! A movement is stored as its rule and its first tick. So it needs no messages while it lasts, and the renderer can
//! evaluate it between ticks.

use serde::{Deserialize, Serialize};

use crate::TICK_SECS;
use crate::definition::{Colour, Object};
use crate::geometry::{Scale, Transform};
use crate::hyper::Angles;

/// The parts of an object's appearance that a component can change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectState {
    /// The object's transform or, during a tween, the transform that it is moving to.
    pub transform: Transform,
    /// The tween towards `transform`, if there is one.
    #[doc(hidden)]
    pub tween: Option<Tween>,
    /// A steady rotation, which is added to the transform.
    #[doc(hidden)]
    pub spin: Option<Spin>,
    /// The animation clip that the object's model plays.
    #[doc(hidden)]
    #[serde(rename = "acting")]
    pub clip_playback: Option<ClipPlayback>,
    /// Whether the object is drawn. A hidden object cannot be used either.
    pub is_visible: bool,
    /// The colour that the object's colours are multiplied by.
    pub tint: Colour,
}

#[doc(hidden)]
impl ObjectState {
    /// The initial state of an object, as its file gives it.
    pub fn of(Object { transform, visible, animation, .. }: &Object) -> Self {
        let clip_playback = animation.clone().map(|clip| ClipPlayback { clip, since: 0, speed: 1.0, is_looping: true });
        Self {
            transform: *transform,
            tween: None,
            spin: None,
            clip_playback,
            is_visible: visible.unwrap_or(true),
            tint: Colour::WHITE,
        }
    }

    /// The object's transform at a tick, which may be fractional.
    pub fn at(&self, tick: f64) -> Transform {
        let mut now = self.transform;
        if let Some(tween @ Tween { from, .. }) = &self.tween {
            let share = tween.share(tick);
            now = Transform::new(
                from.point().lerp(now.point(), share),
                from.angles().zip(now.angles(), |from, to| from.lerp(to, share)),
                Scale::of(from.scale.with_w().lerp(now.scale.with_w(), share)),
            );
        }
        if let Some(Spin { degrees, since }) = self.spin {
            let spun = now.angles().zip(degrees, |from, speed| from + speed * seconds(since, tick) % 360.0);
            now = Transform::new(now.point(), spun, now.scale);
        }
        now
    }
}

/// The seconds from the tick `since` to a later one, or 0 if `tick` is earlier.
pub(super) fn seconds(since: u64, tick: f64) -> f64 {
    (tick - since as f64).max(0.0) * TICK_SECS
}

/// A move from one transform to another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tween {
    /// The transform at the start.
    pub from: Transform,
    /// The tick at which the tween began.
    pub since: u64,
    /// The tween's duration.
    pub seconds: f64,
    /// The easing curve.
    pub ease: Ease,
    /// What happens when the tween reaches its end.
    pub repeat: Repeat,
}

impl Tween {
    /// The eased fraction of the way from `from` to the object's transform.
    fn share(&self, tick: f64) -> f64 {
        let laps = seconds(self.since, tick) / self.seconds.max(TICK_SECS);
        self.ease.of(match self.repeat {
            Repeat::Once => laps.min(1.0),
            Repeat::Loop => laps.fract(),
            Repeat::Bounce => 1.0 - (laps % 2.0 - 1.0).abs(),
        })
    }
}

/// An easing curve: how a movement speeds up and slows down. All but `Linear` are cubic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Ease {
    /// The speed is constant.
    Linear,
    /// The movement starts from rest.
    In,
    /// The movement comes to rest.
    Out,
    /// The movement starts from rest and comes to rest.
    #[default]
    InOut,
}

impl Ease {
    /// The fraction of the distance that is covered after the fraction `t` of the time.
    pub(crate) fn of(self, t: f64) -> f64 {
        let cube = |t: f64| t * t * t;
        match self {
            Self::Linear => t,
            Self::In => cube(t),
            Self::Out => 1.0 - cube(1.0 - t),
            Self::InOut if t < 0.5 => 4.0 * cube(t),
            Self::InOut => 1.0 - 4.0 * cube(1.0 - t),
        }
    }
}

/// What a tween does when it reaches its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Repeat {
    /// The object stays at the end.
    #[default]
    Once,
    /// The tween starts again.
    Loop,
    /// The tween goes back and forth.
    Bounce,
}

/// A steady rotation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spin {
    /// The degrees that are added to the rotation each second.
    pub degrees: Angles,
    /// The tick at which the spin began.
    pub since: u64,
}

/// An animation clip that is playing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClipPlayback {
    /// The clip's name.
    pub clip: String,
    /// The tick at which playback began.
    pub since: u64,
    /// The playback rate, where 1 is normal speed.
    pub speed: f64,
    /// Whether the clip starts again, rather than holding its last pose.
    pub is_looping: bool,
}

impl ClipPlayback {
    /// The playback position at a tick, in a clip that is `length` seconds long.
    pub fn seconds_into(&self, length: f32, tick: f64) -> f32 {
        let played = seconds(self.since, tick) * self.speed;
        (if self.is_looping && length > 0.0 { played.rem_euclid(length.into()) } else { played }) as f32
    }
}
