//! The network protocol between a client and a server, as `docs/protocol.md` describes it.
//!
//! Each binary WebSocket message is one value in [postcard]'s encoding. So the order of the variants and fields here
//! is the protocol, and nothing can be changed in it without a new [`VERSION`].

mod client;
mod crowd;
mod server;

pub use client::{Destination, FromClient, Hello};
pub use crowd::{Crowd, MAX_FIGURES, QuantisedPose, Shift, Tag, View};
use glam::DVec3;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use server::{FromServer, Welcome};

use crate::geometry::{FARTHEST, Pose};
use crate::hyper::Slice4;
use crate::visitor::{Gait, Motion};

/// The version of the protocol.
pub const VERSION: u32 = 1;
/// An HTTP header that Enfilade's own clients send. No web page can, since browsers reserve names that begin with `Sec-`.
#[doc(hidden)]
pub const NATIVE_CLIENT_HEADER: &str = "sec-enfilade-client";
/// How often a client reports its moves and a server its crowd, at most.
pub const UPDATES_PER_SECOND: u32 = 20;
/// The most bytes in a client's message.
pub const MAX_CLIENT_BYTES: usize = 4096;
/// The most bytes in a server's message, of which the world's file is the longest.
pub const MAX_SERVER_BYTES: usize = 16 << 20;
/// The most characters of a name that are kept.
pub const MAX_NAME_CHARS: usize = 32;
/// The most characters of a line of chat that are kept.
pub const MAX_CHAT_CHARS: usize = 500;

/// Why a connection is being closed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct CloseReason {
    /// One of the constants of this type, as the code of the WebSocket's close frame.
    pub code: u16,
    /// An explanation for a person to read.
    pub reason: String,
}

impl CloseReason {
    /// The client is leaving.
    pub const DONE: u16 = 1000;
    /// The server is stopping.
    pub const STOPPING: u16 = 1001;
    /// The server has failed, or the connection has.
    pub const BROKEN: u16 = 1011;
    /// The other side speaks another version.
    pub const VERSION: u16 = 4001;
    /// The token is wrong or missing.
    pub const DENIED: u16 = 4002;
    /// There is no room for another visitor, or for another room.
    pub const FULL: u16 = 4003;
    /// A message made no sense, or was too long.
    pub const MALFORMED: u16 = 4004;
    /// Messages came too fast.
    pub const FLOODED: u16 = 4005;
    /// The other side said nothing, or read nothing, for too long.
    pub const SILENT: u16 = 4006;
    /// The same visitor has joined from somewhere else.
    pub const REPLACED: u16 = 4007;
    /// An admin has sent the visitor away.
    pub const DISMISSED: u16 = 4008;

    /// A close reason with this code.
    pub fn new(code: u16, reason: impl ToString) -> Self {
        Self { code, reason: reason.to_string() }
    }

    /// Whether the cause may be transient, so that it is worth connecting again.
    pub fn may_pass(&self) -> bool {
        matches!(self.code, Self::STOPPING | Self::BROKEN | Self::SILENT | Self::FULL)
    }

    fn malformed(what: impl std::fmt::Display) -> Self {
        Self::new(Self::MALFORMED, format!("a message made no sense: {what}"))
    }
}

/// A visitor's pose and footing, as the wire carries them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WirePose {
    /// The layer's key.
    pub layer: String,
    /// The feet.
    pub position: DVec3,
    /// Degrees: 0 faces +Z and 90 faces +X.
    pub yaw: f32,
    /// Degrees above the horizon.
    pub pitch: f32,
    /// Whether the visitor is standing, airborne or flying.
    pub footing: Footing,
    /// The visitor's slice of a 4D space, unless it is the unrotated one at W = 0.
    #[serde(rename = "fourth")]
    pub slice4: Option<Box<Slice4>>,
}

/// What holds a visitor up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Footing {
    /// The visitor is on the floor.
    Standing,
    /// The visitor is jumping or falling.
    Airborne,
    /// The visitor is flying.
    Flying,
}

impl WirePose {
    /// The wire pose of a visitor in a layer.
    pub fn of(layer: &str, Motion { pose, gait, grounded, .. }: &Motion) -> Self {
        let footing = match (gait, grounded) {
            (Gait::Fly, _) => Footing::Flying,
            (Gait::Walk, true) => Footing::Standing,
            (Gait::Walk, false) => Footing::Airborne,
        };
        let yaw = pose.yaw as f32;
        let pitch = pose.pitch as f32;
        let slice4 = Some(pose.slice4).filter(|slice4| *slice4 != Slice4::default()).map(Box::new);
        Self { layer: layer.to_owned(), position: pose.position, yaw, pitch, footing, slice4 }
    }

    /// The motion of a visitor who is at rest in this pose.
    pub fn motion(&self) -> Motion {
        let yaw = f64::from(self.yaw % 360.0);
        let pitch = f64::from(self.pitch.clamp(-90.0, 90.0));
        let gait = if self.footing == Footing::Flying { Gait::Fly } else { Gait::Walk };
        let at_rest = Motion::at(
            Pose { position: self.position, yaw, pitch, slice4: self.slice4.as_deref().copied().unwrap_or_default() },
            gait,
        );
        Motion { grounded: self.footing == Footing::Standing, ..at_rest }
    }

    fn is_plausible(&self) -> bool {
        is_near(self.position)
            && self.yaw.is_finite()
            && self.pitch.is_finite()
            && self.slice4.as_deref().is_none_or(Slice4::is_plausible)
    }
}

fn is_near(point: DVec3) -> bool {
    point.length() < FARTHEST
}

/// Sanitises a user's text into one line of at most `most_chars` characters. Control characters, line separators and
/// bidirectional overrides become spaces.
pub fn tidy(text: &str, most_chars: usize) -> String {
    let is_unsafe = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    String::from_iter(text.replace(is_unsafe, " ").trim().chars().take(most_chars)).trim_end().to_owned()
}

fn encode(message: &impl Serialize) -> Vec<u8> {
    // The capacity fits a typical crowd update, which is the most common message.
    postcard::to_extend(message, Vec::with_capacity(512)).expect("a message is plain data")
}

fn decode<T: DeserializeOwned>(bytes: &[u8], is_valid: fn(&T) -> bool) -> Result<T, CloseReason> {
    match postcard::take_from_bytes(bytes) {
        Ok((message, [])) if is_valid(&message) => Ok(message),
        Ok((_, [])) => Err(CloseReason::malformed("a number in it is out of range")),
        Ok(_) => Err(CloseReason::malformed("it goes on past its end")),
        Err(postcard::Error::DeserializeUnexpectedEnd) => Err(CloseReason::malformed("it ends too soon")),
        Err(_) => Err(CloseReason::malformed("it has an unknown tag, or a field that cannot be read")),
    }
}
