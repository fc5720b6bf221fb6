//! What a runtime tells its host.

use serde::{Deserialize, Serialize};

use crate::Code;
use crate::id::{SpaceId, VisitorId};

/// Something that happened, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedEvent {
    /// The number of ticks begun so far.
    pub tick: u64,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text explains its fields")]
pub enum Event {
    /// A load has got further. `progress` runs from 0 to 1 and never falls.
    #[serde(rename = "space:progress")]
    SpaceProgress { space: SpaceId, stage: Stage, progress: f32 },
    /// A space can be entered.
    #[serde(rename = "space:initialized")]
    SpaceInitialized { space: SpaceId },
    /// An attempt at a load, counted from 1, has failed.
    #[serde(rename = "space:error")]
    SpaceError { space: SpaceId, code: Code, attempt: u32, will_retry: bool },
    /// A visitor has arrived in a world.
    #[serde(rename = "visitor:spawned")]
    VisitorSpawned { visitor: VisitorId, space: SpaceId },
    /// A visitor fell out of the world and was put back.
    #[serde(rename = "visitor:respawned")]
    VisitorRespawned { visitor: VisitorId, space: SpaceId },
    /// A new world has taken the place of the old one.
    #[serde(rename = "world:changed")]
    WorldChanged { generation: u32 },
    /// An actor panicked, was killed or missed its deadline.
    #[serde(rename = "actor:failed")]
    ActorFailed { actor: String, reason: String },
    /// A failed actor has been replaced.
    #[serde(rename = "actor:restarted")]
    ActorRestarted { actor: String, reason: String },
    /// An actor has failed too often, so its supervisor has failed too.
    #[serde(rename = "actor:escalated")]
    ActorEscalated { actor: String, reason: String },
    /// The subscriber fell behind, and `count` events were not kept for it.
    #[serde(rename = "events:missed")]
    Missed { count: u64 },
}

/// The parts of a load, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// Finding the files.
    #[default]
    Fetch,
    /// Decoding and packing the splats.
    Decode,
    /// Finding up and scale.
    Level,
    /// Building colliders and choosing a spawn.
    Colliders,
    /// Waiting for the renderer's first frame.
    Warmup,
    /// Done.
    Ready,
}

impl Stage {
    /// How far the whole load has got when this stage is `fraction` done.
    pub fn overall(self, fraction: f32) -> f32 {
        let (start, end) = match self {
            Self::Fetch => (0.0, 0.02),
            Self::Decode => (0.02, 0.5),
            Self::Level => (0.5, 0.58),
            Self::Colliders => (0.58, 0.92),
            Self::Warmup => (0.92, 1.0),
            Self::Ready => (1.0, 1.0),
        };
        ((start + (end - start) * fraction.clamp(0.0, 1.0)) * 100.0).round() / 100.0
    }
}
