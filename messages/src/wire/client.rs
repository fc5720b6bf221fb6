//! What a client says.

use std::fmt;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{CloseReason, VERSION, WirePose, decode, encode, is_near};
use crate::furnishing::Act;

/// A client's message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FromClient {
    /// The first, and only the first.
    Hello(Hello),
    /// The visitor has moved, in a straight line.
    Move {
        /// That of the last [`Place`](super::FromServer::Place) that has been obeyed.
        epoch: u32,
        /// Where to.
        #[serde(rename = "stance")]
        wire_pose: WirePose,
    },
    /// Asks for a passage.
    Travel(Destination),
    /// A line of chat.
    Say(String),
    /// "Look at this."
    Point {
        /// The layer's key.
        layer: String,
        /// A point of it.
        at: DVec3,
    },
    /// Asks to be told when all that was said before it has been judged and stored.
    Mark(u32),
    /// The visitor does something with the objects round them.
    Act(Act),
    /// The visitor is to be seen as the world's avatar with this name.
    Wear(String),
}

/// Who a client is, and what it wants.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    /// The [`VERSION`] that it speaks.
    pub version: u32,
    /// From 16 to 128 bytes that only this client knows. Whoever has them is this visitor.
    pub secret: String,
    /// What the visitor is to be called.
    pub name: String,
    /// Which copy of the world; empty for the main one.
    pub room: String,
    /// An invitation or the admin token; empty for none.
    pub token: String,
}

impl fmt::Debug for Hello {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hello").field("name", &self.name).field("room", &self.room).finish_non_exhaustive()
    }
}

/// A passage that can be asked for.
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
    /// Its bytes.
    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    /// Reads one. A hello of any version begins as ours does, so one of another is refused for that reason.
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
