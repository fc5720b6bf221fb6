//! The events that a runtime reports to its host.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use crate::Code;
use crate::definition::Requirement;
use crate::fault::FaultKind;
use crate::id::{SpaceId, VisitorId};
use crate::passage::{MoveRejection, Reason, Via};
use crate::problem::Severity;
use crate::supervision::ActorFailure;

/// An [`Event`], with the tick at which it happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedEvent {
    /// The number of ticks begun so far.
    pub tick: u64,
    /// The event.
    #[serde(flatten)]
    pub event: Event,
}

/// Something that happened in a runtime.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text explains its fields")]
pub enum Event {
    /// A space's load has progressed. `progress` runs from 0 to 1 and never falls.
    #[serde(rename = "space:progress")]
    SpaceProgress { space: SpaceId, stage: Stage, progress: f32 },
    /// A space can be entered.
    #[serde(rename = "space:initialized")]
    SpaceInitialized { space: SpaceId },
    /// An attempt at a load, counted from 1, has failed.
    #[serde(rename = "space:error")]
    SpaceError { space: SpaceId, code: Code, attempt: u32, will_retry: bool },
    /// A finer level of a streamed capture could not be loaded, after every retry. A coarser level is drawn instead.
    #[serde(rename = "detail:error")]
    DetailError { space: SpaceId, url: String, code: Code, message: String },
    /// A space has been unloaded, to keep within the memory budget.
    #[serde(rename = "space:retired")]
    SpaceRetired { space: SpaceId },
    /// A space kept crashing, and has been closed. Its visitors are moved out as soon as there is anywhere to go.
    #[serde(rename = "space:quarantined")]
    SpaceQuarantined { space: SpaceId },
    /// A visitor has gone through a passage: the connector, corridor or waypoint named by `through`.
    #[serde(rename = "space:changed")]
    SpaceChanged { visitor: VisitorId, from: SpaceId, to: SpaceId, via: Via, through: Option<String> },
    /// A visitor has walked into a connector's box.
    #[serde(rename = "connector:enter")]
    ConnectorEnter { visitor: VisitorId, space: SpaceId, connector: String },
    /// A visitor has left a connector that they walked into, whether on foot or through a passage.
    #[serde(rename = "connector:leave")]
    ConnectorLeave { visitor: VisitorId, space: SpaceId, connector: String },
    /// A visitor has picked one of a portal's targets.
    #[serde(rename = "connector:portal:select")]
    PortalSelect { visitor: VisitorId, space: SpaceId, connector: String, to: SpaceId },
    /// A visitor has entered a corridor's box, but was refused passage.
    #[serde(rename = "corridor:refused")]
    CorridorRefused { visitor: VisitorId, corridor: String, reason: Reason, needs: Option<Requirement> },
    /// A visitor asked to travel through a portal, to a waypoint or to a layer, and was refused.
    #[serde(rename = "travel:refused")]
    TravelRefused { visitor: VisitorId, to: Option<SpaceId>, reason: Reason, needs: Option<Requirement> },
    /// A visitor has come near a waypoint for the first time.
    #[serde(rename = "waypoint:unlocked")]
    WaypointUnlocked { visitor: VisitorId, space: SpaceId, waypoint: String },
    /// A visitor has warped to a waypoint.
    #[serde(rename = "waypoint:warped")]
    WaypointWarped { visitor: VisitorId, space: SpaceId, waypoint: String },
    /// A visitor has entered a sensor of one of an object's components.
    #[serde(rename = "object:enter")]
    ObjectEnter { visitor: VisitorId, space: SpaceId, object: String },
    /// A visitor has left the last of an object's sensors.
    #[serde(rename = "object:leave")]
    ObjectLeave { visitor: VisitorId, space: SpaceId, object: String },
    /// A visitor has interacted with an object.
    #[serde(rename = "object:interact")]
    ObjectInteract { visitor: VisitorId, space: SpaceId, object: String },
    /// A visitor has tried to interact, but no object was within reach.
    #[serde(rename = "object:refused")]
    ObjectRefused { visitor: VisitorId, space: SpaceId },
    /// An object could not be loaded, and is shown as a marked cube.
    #[serde(rename = "object:fallback")]
    ObjectFallback { space: SpaceId, object: String, code: Code, message: String },
    /// An object has some other problem or, if `object` is `None`, a cinematic or a dialogue has. A component that has
    /// an error is switched off.
    #[serde(rename = "object:problem")]
    ObjectProblem { space: SpaceId, object: Option<String>, severity: Severity, code: Code, message: String },
    /// A script or a host's component has sent a report.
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
    /// A visitor's window has been closed: by a `choice`, counted from 0, or without one.
    #[serde(rename = "window:closed")]
    WindowClosed { visitor: VisitorId, space: SpaceId, object: String, choice: Option<u32> },
    /// A visitor has picked up a prop.
    #[serde(rename = "prop:taken")]
    PropTaken { visitor: VisitorId, space: SpaceId, object: String },
    /// A visitor has dropped or thrown a prop.
    #[serde(rename = "prop:released")]
    PropReleased { visitor: VisitorId, space: SpaceId, object: String, thrown: bool },
    /// A prop has hit the object `other` or, if that is `None`, a collider. `speed` is the change in its speed, in
    /// metres a second.
    #[serde(rename = "prop:collided")]
    PropCollided { space: SpaceId, object: String, other: Option<String>, speed: f32 },
    /// An object has begun to play a sound.
    #[serde(rename = "sound:started")]
    SoundStarted { space: SpaceId, object: String },
    /// A dialogue has come to the front of a visitor's queue.
    #[serde(rename = "dialogue:started")]
    DialogueStarted { visitor: VisitorId, space: SpaceId, dialogue: String },
    /// A dialogue has finished, or has been `skipped`.
    #[serde(rename = "dialogue:ended")]
    DialogueEnded { visitor: VisitorId, space: SpaceId, dialogue: String, skipped: bool },
    /// A cinematic has taken a visitor's camera.
    #[serde(rename = "cinematic:started")]
    CinematicStarted { visitor: VisitorId, space: SpaceId, cinematic: String },
    /// A cinematic has finished, or has been `skipped`.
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
    /// A server has rejected a guest's move, and put them back.
    #[serde(rename = "visitor:corrected")]
    VisitorCorrected { visitor: VisitorId, space: SpaceId, reason: MoveRejection },
    /// A server has processed all the input that a guest's client sent before a mark.
    #[serde(rename = "visitor:marked")]
    VisitorMarked { visitor: VisitorId, mark: u64 },
    /// Somebody in a shared world has said something.
    #[serde(rename = "visitor:said")]
    VisitorSaid { visitor: VisitorId, name: String, text: String },
    /// Somebody in a shared world has pointed at something.
    #[serde(rename = "visitor:pointed")]
    VisitorPointed { visitor: VisitorId, space: SpaceId, position: DVec3 },
    /// A visitor is in a corridor that mirrors them, and is also seen at the corridor's other end, in `space`.
    #[serde(rename = "mirror:shown")]
    MirrorShown { visitor: VisitorId, space: SpaceId },
    /// A visitor's mirror is no longer seen in `space`.
    #[serde(rename = "mirror:hidden")]
    MirrorHidden { visitor: VisitorId, space: SpaceId },
    /// A client has lost its connection to the server, and is trying to reconnect.
    #[serde(rename = "session:lost")]
    SessionLost { reason: String },
    /// A client has reconnected to its server.
    #[serde(rename = "session:resumed")]
    SessionResumed,
    /// The server has ignored a line of chat, a pointer or a request, which came too soon after others.
    #[serde(rename = "session:throttled")]
    SessionThrottled,
    /// A visitor has been removed, or has left a shared world.
    #[serde(rename = "visitor:left")]
    VisitorLeft { visitor: VisitorId, space: SpaceId },
    /// A new world has replaced the old one.
    #[serde(rename = "world:changed")]
    WorldChanged { generation: u32 },
    /// The live world has been edited.
    #[serde(rename = "world:revised")]
    WorldRevised { revision: u32 },
    /// A request to open a world was refused, because another world was being prepared.
    #[serde(rename = "world:refused")]
    WorldRefused { url: String },
    /// Visitors' progress could not be loaded or saved. The runtime carries on without it.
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
    /// An actor has exceeded its restart limit, so its supervisor has given up on it.
    #[serde(rename = "actor:escalated")]
    ActorEscalated { actor: String, reason: String },
    /// An actor or its job is stuck in blocking code, which cannot be interrupted. Its thread is abandoned, and any
    /// result that the thread still produces is ignored.
    #[serde(rename = "actor:abandoned")]
    ActorAbandoned { actor: String, thread: String },
    /// One of the host's own actors has sent a report.
    #[serde(rename = "actor:reported")]
    ActorReported { actor: String, report: serde_json::Value },
    /// The subscriber fell behind, and `count` events were dropped.
    #[serde(rename = "events:missed")]
    Missed { count: u64 },
}

impl Event {
    /// Whether the event is about an actor's failure or restart, and so not about simulated state.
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

    /// The visitor, if the event is about one visitor's interaction with a space's objects.
    #[doc(hidden)]
    pub fn object_event_visitor(&mut self) -> Option<&mut VisitorId> {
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

    /// The actor and the reason, if the event is a failure that no injected fault caused.
    pub fn unprovoked_failure(&self) -> Option<(&str, &str)> {
        let Self::ActorFailed { actor, reason } = self else { return None };
        match ActorFailure::from(reason.clone()) {
            ActorFailure::Unprovoked(_) => Some((actor, reason)),
            ActorFailure::Injected(_) => None,
        }
    }
}

/// The stages of a space's load, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Stage {
    /// Finding or downloading the files.
    #[default]
    Fetch,
    /// Decoding and packing the splats.
    Decode,
    /// Detecting the up direction and the scale.
    Level,
    /// Building colliders and choosing a spawn.
    Colliders,
    /// Waiting for the renderer's first frame.
    Warmup,
    /// The load is complete.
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
