//! What a runtime tells its host.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::Code;
use crate::definition::Requirement;
use crate::fault::{FaultKind, INJECTED};
use crate::id::{SpaceId, VisitorId};
use crate::passage::{MoveRejection, Reason, Via};
use crate::problem::Severity;
use crate::protocol::{NestedCbor, NodeEvent};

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
    /// A finer level of a streamed capture could not be had, after every retry. A coarser one stands in for it.
    #[serde(rename = "detail:error")]
    DetailError { space: SpaceId, url: String, code: Code, message: String },
    /// A space has been unloaded, to keep within the memory budget.
    #[serde(rename = "space:retired")]
    SpaceRetired { space: SpaceId },
    /// A space kept crashing, and has been shut. Its visitors are moved out as soon as there is anywhere to go.
    #[serde(rename = "space:quarantined")]
    SpaceQuarantined { space: SpaceId },
    /// A visitor has gone through a passage: the connector, corridor or waypoint named by `through`.
    #[serde(rename = "space:changed")]
    SpaceChanged { visitor: VisitorId, from: SpaceId, to: SpaceId, via: Via, through: Option<String> },
    /// A visitor has walked into a connector's box.
    #[serde(rename = "connector:enter")]
    ConnectorEnter { visitor: VisitorId, space: SpaceId, connector: String },
    /// A visitor has left a connector that they walked into, by any way.
    #[serde(rename = "connector:leave")]
    ConnectorLeave { visitor: VisitorId, space: SpaceId, connector: String },
    /// A visitor has picked one of a portal's targets.
    #[serde(rename = "connector:portal:select")]
    PortalSelect { visitor: VisitorId, space: SpaceId, connector: String, to: SpaceId },
    /// A visitor has entered a corridor's box, and it has not taken them.
    #[serde(rename = "corridor:refused")]
    CorridorRefused { visitor: VisitorId, corridor: String, reason: Reason, needs: Option<Requirement> },
    /// A visitor asked for a portal, a waypoint or a layer, and has not been taken there.
    #[serde(rename = "travel:refused")]
    TravelRefused { visitor: VisitorId, to: Option<SpaceId>, reason: Reason, needs: Option<Requirement> },
    /// A visitor has come near a waypoint for the first time.
    #[serde(rename = "waypoint:unlocked")]
    WaypointUnlocked { visitor: VisitorId, space: SpaceId, waypoint: String },
    /// A visitor has warped to a waypoint.
    #[serde(rename = "waypoint:warped")]
    WaypointWarped { visitor: VisitorId, space: SpaceId, waypoint: String },
    /// A visitor has come into a sensor of one of an object's components.
    #[serde(rename = "object:enter")]
    ObjectEnter { visitor: VisitorId, space: SpaceId, object: String },
    /// They have left the last of them.
    #[serde(rename = "object:leave")]
    ObjectLeave { visitor: VisitorId, space: SpaceId, object: String },
    /// A visitor has interacted with an object.
    #[serde(rename = "object:interact")]
    ObjectInteract { visitor: VisitorId, space: SpaceId, object: String },
    /// They have tried to, and nothing was within reach.
    #[serde(rename = "object:refused")]
    ObjectRefused { visitor: VisitorId, space: SpaceId },
    /// An object could not be loaded, and is shown as a marked cube.
    #[serde(rename = "object:fallback")]
    ObjectFallback { space: SpaceId, object: String, code: Code, message: String },
    /// Something else is the matter with an object, or with none, with the story. A component that has an error is off.
    #[serde(rename = "object:problem")]
    ObjectProblem { space: SpaceId, object: Option<String>, severity: Severity, code: Code, message: String },
    /// A script or a host's component has something to say.
    #[serde(rename = "object:reported")]
    ObjectReported { space: SpaceId, object: String, report: serde_json::Value },
    /// A file has changed, and has been loaded again.
    #[serde(rename = "object:reloaded")]
    ObjectReloaded { space: SpaceId, url: String },
    /// An object has opened a window for a visitor, which may offer a `link`.
    #[serde(rename = "window:opened")]
    WindowOpened {
        visitor: VisitorId,
        space: SpaceId,
        object: String,
        title: String,
        text: String,
        link: Option<String>,
    },
    /// It has been closed: by a `choice`, counted from 0, or with none.
    #[serde(rename = "window:closed")]
    WindowClosed { visitor: VisitorId, space: SpaceId, object: String, choice: Option<u32> },
    /// A visitor has picked up a prop.
    #[serde(rename = "prop:taken")]
    PropTaken { visitor: VisitorId, space: SpaceId, object: String },
    /// They have let go of it.
    #[serde(rename = "prop:released")]
    PropReleased { visitor: VisitorId, space: SpaceId, object: String, thrown: bool },
    /// A prop has run into an `other`, or with none into a collider, and changed its speed by so many metres a second.
    #[serde(rename = "prop:collided")]
    PropCollided { space: SpaceId, object: String, other: Option<String>, speed: f32 },
    /// An object has begun to play a sound.
    #[serde(rename = "sound:started")]
    SoundStarted { space: SpaceId, object: String },
    /// A dialogue has come to the front of a visitor's queue.
    #[serde(rename = "dialogue:started")]
    DialogueStarted { visitor: VisitorId, space: SpaceId, dialogue: String },
    /// It is over, or has been `skipped`.
    #[serde(rename = "dialogue:ended")]
    DialogueEnded { visitor: VisitorId, space: SpaceId, dialogue: String, skipped: bool },
    /// A cinematic has taken a visitor's camera.
    #[serde(rename = "cinematic:started")]
    CinematicStarted { visitor: VisitorId, space: SpaceId, cinematic: String },
    /// It is over, or has been `skipped`.
    #[serde(rename = "cinematic:ended")]
    CinematicEnded { visitor: VisitorId, space: SpaceId, cinematic: String, skipped: bool },
    /// A flag has been `set`, or cleared.
    #[serde(rename = "flag:changed")]
    FlagChanged { flag: String, set: bool },
    /// A visitor has arrived in a world.
    #[serde(rename = "visitor:spawned")]
    VisitorSpawned { visitor: VisitorId, space: SpaceId },
    /// A visitor fell out of the world and was put back.
    #[serde(rename = "visitor:respawned")]
    VisitorRespawned { visitor: VisitorId, space: SpaceId },
    /// A guest has come into a shared world, or was there when this client came.
    #[serde(rename = "visitor:joined")]
    VisitorJoined { visitor: VisitorId, space: SpaceId, name: String },
    /// A server has turned down a guest's move, and put them back.
    #[serde(rename = "visitor:corrected")]
    VisitorCorrected { visitor: VisitorId, space: SpaceId, reason: MoveRejection },
    /// A server has judged all that a guest's client had said before a mark.
    #[serde(rename = "visitor:marked")]
    VisitorMarked { visitor: VisitorId, mark: u64 },
    #[doc(hidden)]
    #[serde(rename = "node:dispatch")]
    ToNode {
        #[serde(rename = "dispatch")]
        node_event: NestedCbor<NodeEvent>,
    },
    /// Somebody in a shared world has said something.
    #[serde(rename = "visitor:said")]
    VisitorSaid { visitor: VisitorId, name: String, text: String },
    /// Somebody in a shared world has pointed at something.
    #[serde(rename = "visitor:pointed")]
    VisitorPointed { visitor: VisitorId, space: SpaceId, position: DVec3 },
    /// A visitor is in a corridor that mirrors them, and is seen at its other end too, in `space`.
    #[serde(rename = "mirror:shown")]
    MirrorShown { visitor: VisitorId, space: SpaceId },
    /// They are seen there no longer.
    #[serde(rename = "mirror:hidden")]
    MirrorHidden { visitor: VisitorId, space: SpaceId },
    /// A client has lost its server, and is trying to get it back.
    #[serde(rename = "session:lost")]
    SessionLost { reason: String },
    /// It has.
    #[serde(rename = "session:resumed")]
    SessionResumed,
    /// The server has ignored a line of chat, a pointer or a request, which came too soon after others.
    #[serde(rename = "session:throttled")]
    SessionThrottled,
    /// A visitor has been taken away, or has left a shared world.
    #[serde(rename = "visitor:left")]
    VisitorLeft { visitor: VisitorId, space: SpaceId },
    /// A new world has taken the place of the old one.
    #[serde(rename = "world:changed")]
    WorldChanged { generation: u32 },
    /// The live world has been edited.
    #[serde(rename = "world:revised")]
    WorldRevised { revision: u32 },
    /// A world was asked for while another was being prepared.
    #[serde(rename = "world:refused")]
    WorldRefused { url: String },
    /// Visitors' progress could not be read or kept. The walk goes on without it.
    #[serde(rename = "store:error")]
    StoreError { code: Code, message: String },
    /// An injected fault has struck an actor.
    #[serde(rename = "actor:struck")]
    ActorStruck { actor: String, fault: FaultKind },
    /// An actor panicked, was killed, hung, lost mail that it needed, or gave up on a child.
    #[serde(rename = "actor:failed")]
    ActorFailed { actor: String, reason: String },
    /// An actor has been replaced.
    #[serde(rename = "actor:restarted")]
    ActorRestarted { actor: String, reason: String },
    /// An actor has failed too often, so its supervisor has given up on it.
    #[serde(rename = "actor:escalated")]
    ActorEscalated { actor: String, reason: String },
    /// An actor or its job was stuck in blocking code, which nothing can end. Its thread is left to it, and whatever it
    /// may yet do is ignored.
    #[serde(rename = "actor:abandoned")]
    ActorAbandoned { actor: String, thread: String },
    /// One of the host's own actors has something to say.
    #[serde(rename = "actor:reported")]
    ActorReported { actor: String, report: serde_json::Value },
    /// The subscriber fell behind, and `count` events were not kept for it.
    #[serde(rename = "events:missed")]
    Missed { count: u64 },
}

impl Event {
    /// Whether it tells of an actor's failure or restart, and so of nothing that is simulated.
    pub fn is_supervision(&self) -> bool {
        matches!(
            self,
            Self::ActorStruck { .. }
                | Self::ActorFailed { .. }
                | Self::ActorRestarted { .. }
                | Self::ActorEscalated { .. }
                | Self::ActorAbandoned { .. }
        )
    }

    /// The visitor, if it tells of what has passed between one and a space's objects.
    #[doc(hidden)]
    pub fn furnished_for(&mut self) -> Option<&mut VisitorId> {
        match self {
            Self::ObjectEnter { visitor, .. }
            | Self::ObjectLeave { visitor, .. }
            | Self::ObjectInteract { visitor, .. }
            | Self::ObjectRefused { visitor, .. }
            | Self::WindowOpened { visitor, .. }
            | Self::WindowClosed { visitor, .. }
            | Self::PropTaken { visitor, .. }
            | Self::PropReleased { visitor, .. }
            | Self::DialogueStarted { visitor, .. }
            | Self::DialogueEnded { visitor, .. }
            | Self::CinematicStarted { visitor, .. }
            | Self::CinematicEnded { visitor, .. } => Some(visitor),
            _ => None,
        }
    }

    /// The actor and the reason, if it tells of a failure that no injected fault caused.
    pub fn unprovoked_failure(&self) -> Option<(&str, &str)> {
        match self {
            Self::ActorFailed { actor, reason } if !reason.starts_with(INJECTED) => Some((actor, reason)),
            _ => None,
        }
    }
}

/// The parts of a load, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// Finding or downloading the files.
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

#[doc(hidden)]
impl Stage {
    /// How far the whole load has got when this stage is `fraction` done.
    pub fn overall(self, fraction: f32) -> f32 {
        let (start, end) = match self {
            Self::Fetch => (0.0, 0.3),
            Self::Decode => (0.3, 0.6),
            Self::Level => (0.6, 0.66),
            Self::Colliders => (0.66, 0.94),
            Self::Warmup => (0.94, 1.0),
            Self::Ready => (1.0, 1.0),
        };
        ((start + (end - start) * fraction.clamp(0.0, 1.0)) * 100.0).round() / 100.0
    }
}
