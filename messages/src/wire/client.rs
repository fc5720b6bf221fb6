//! The messages from a client to its server.

use std::fmt;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{CloseReason, VERSION, WirePose, decode, encode, is_near};
use crate::furnishing::Act;

/// A client's message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FromClient {
    /// The handshake, which must be the first message and may not be repeated.
    Hello(Hello),
    /// The visitor has moved, in a straight line.
    Move {
        /// The epoch of the last [`Place`](super::FromServer::Place) that the client has applied.
        epoch: u32,
        /// The visitor's new pose.
        #[serde(rename = "stance")]
        wire_pose: WirePose,
    },
    /// Asks for a passage.
    Travel(Destination),
    /// A line of chat.
    Say(String),
    /// The visitor points at something.
    Point {
        /// The layer's key.
        layer: String,
        /// The point, in the layer's frame.
        at: DVec3,
    },
    /// Asks for an acknowledgement once all earlier messages have been validated and stored.
    Mark(u32),
    /// The visitor does something with the objects round them.
    Act(Act),
    /// The visitor is to be seen as the world's avatar with this name.
    Wear(String),
}

/// Who a client is, and what it wants.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    /// The [`VERSION`] that the client speaks.
    pub version: u32,
    /// From 16 to 128 bytes that only this client knows, and that identify the visitor.
    pub secret: String,
    /// What the visitor is to be called.
    pub name: String,
    /// The room, which is one copy of the world; empty for the main one.
    pub room: String,
    /// An invitation or the admin token; empty for none.
    pub token: String,
}

impl fmt::Debug for Hello {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hello").field("name", &self.name).field("room", &self.room).finish_non_exhaustive()
    }
}

/// Where a client asks for its visitor to travel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Destination {
    /// Through the portal that the visitor stands in, to this layer.
    Portal(String),
    /// To the waypoint with this key, or `<layer>/<key>`.
    Waypoint(String),
    /// To the spawn of a listed layer.
    Layer(String),
    /// To the guide with this id.
    Guide(u32),
}

impl FromClient {
    /// Encodes the message.
    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    /// Decodes and validates a message. A hello begins the same way in every version, so one of another version is
    /// refused for that reason, and not as malformed.
    pub fn decode(bytes: &[u8]) -> Result<Self, CloseReason> {
        if let Ok(((0_u32, theirs), _)) = postcard::take_from_bytes::<(u32, u32)>(bytes)
            && theirs != VERSION
        {
            let older = if theirs < VERSION { "the client" } else { "the server" };
            let reason = format!("this server speaks protocol version {VERSION}, not {theirs}; upgrade {older}");
            return Err(CloseReason::new(CloseReason::VERSION, reason));
        }
        let message = decode(bytes, |message| match message {
            Self::Move { wire_pose, .. } => wire_pose.is_plausible(),
            Self::Point { at, .. } => is_near(*at),
            Self::Act(Act::Reach(Some(hand))) => hand.is_finite(),
            Self::Hello(_) | Self::Travel(_) | Self::Say(_) | Self::Mark(_) | Self::Act(_) | Self::Wear(_) => true,
        })?;
        match &message {
            Self::Hello(hello) if !(16..=128).contains(&hello.secret.len()) => {
                Err(CloseReason::malformed("a secret has 16 to 128 bytes"))
            }
            _ => Ok(message),
        }
    }
}
