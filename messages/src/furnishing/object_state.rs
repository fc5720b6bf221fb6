//! How an object stands and moves. A movement is kept as its rule and its first tick, so it costs no message while it
//! lasts, and is as smooth as the screen.

use serde::{Deserialize, Serialize};

use crate::TICK_SECS;
use crate::definition::{Colour, Object};
use crate::geometry::{Scale, Transform};
use crate::hyper::Angles;

/// All that a component can change about how an object looks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ObjectState {
    /// Where it is or, with a tween, where it is going.
    pub transform: Transform,
    /// How it is getting there.
    #[doc(hidden)]
    pub tween: Option<Tween>,
    /// How it turns besides.
    #[doc(hidden)]
    pub spin: Option<Spin>,
    /// The clip that its model plays.
    #[doc(hidden)]
    #[serde(rename = "acting")]
    pub clip_playback: Option<ClipPlayback>,
    /// Whether it is drawn. One that is not cannot be used either.
    pub is_visible: bool,
    /// What its colours are multiplied by.
    pub tint: Colour,
}

#[doc(hidden)]
impl ObjectState {
    /// As an object's file has it.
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

    /// Where it is at a tick, or between two.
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

/// The time from one tick to a later one.
pub(super) fn seconds(since: u64, tick: f64) -> f64 {
    (tick - since as f64).max(0.0) * TICK_SECS
}

/// A move from one transform to another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tween {
    /// Where it began.
    pub from: Transform,
    /// The tick at which it did.
    pub since: u64,
    /// How long it takes.
    pub seconds: f64,
    /// How it speeds up and slows down.
    pub ease: Ease,
    /// What it does at the end.
    pub repeat: Repeat,
}

impl Tween {
    fn share(&self, tick: f64) -> f64 {
        let laps = seconds(self.since, tick) / self.seconds.max(TICK_SECS);
        self.ease.of(match self.repeat {
            Repeat::Once => laps.min(1.0),
            Repeat::Loop => laps.fract(),
            Repeat::Bounce => 1.0 - (laps % 2.0 - 1.0).abs(),
        })
    }
}

/// How a movement speeds up and slows down. All but the first are cubic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Ease {
    /// It does neither.
    Linear,
    /// It starts from rest.
    In,
    /// It comes to rest.
    Out,
    /// It does both.
    #[default]
    InOut,
}

impl Ease {
    /// How much of the way has been gone after this share of the time.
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

/// What a [`Tween`] does at its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Repeat {
    /// It stays there.
    #[default]
    Once,
    /// It starts again.
    Loop,
    /// It goes back and forth.
    Bounce,
}

/// A steady turn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spin {
    /// What is added to the rotation each second.
    pub degrees: Angles,
    /// The tick at which it began.
    pub since: u64,
}

/// A clip that is playing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClipPlayback {
    /// Its name.
    pub clip: String,
    /// The tick at which it began.
    pub since: u64,
    /// 1 is as it was made.
    pub speed: f64,
    /// Whether it starts again, rather than holding its last pose.
    pub is_looping: bool,
}

impl ClipPlayback {
    /// How far into a clip of this length it is.
    pub fn seconds_into(&self, length: f32, tick: f64) -> f32 {
        let played = seconds(self.since, tick) * self.speed;
        (if self.is_looping && length > 0.0 { played.rem_euclid(length.into()) } else { played }) as f32
    }
}
