//! The messages from a server to its client.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{CloseReason, Crowd, WirePose, decode, encode, is_near};
use crate::passage::{Reason, Via};
use crate::settings::{Body, Rules};

/// How many variants [`FromServer`] has, without `Unknown`.
const KNOWN: u32 = 16;

/// A server's message. A session begins with the first five, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text explains its fields")]
pub enum FromServer {
    /// The client has been let in.
    Welcome(Welcome),
    /// The text of the world's file, whose URLs are relative to the server's. The text is sent again after each edit.
    World(String),
    /// The flags that are set.
    Flags(Vec<String>),
    /// The visitor's stored progress: their unlocked waypoints, each as a layer's key and its own, and their visited
    /// layers.
    Progress { unlocked: Vec<(String, String)>, visited: Vec<String> },
    /// Places the visitor, overriding the client's prediction. They came `via` a passage that was `through` something.
    /// For a correction, `through` is the [`MoveRejection`](crate::passage::MoveRejection), if there was one.
    Place {
        epoch: u32,
        #[serde(rename = "stance")]
        wire_pose: WirePose,
        via: Via,
        through: Option<String>,
    },
    /// Somebody else is in the room.
    Joined { visitor: u32, name: String, is_guide: bool, layer: String },
    /// Another visitor has left the room.
    Left { visitor: u32, layer: String },
    /// The changes to the poses of the visitors in sight.
    Crowd(Crowd),
    /// A line of chat, perhaps the visitor's own.
    Said { visitor: u32, text: String },
    /// Somebody, perhaps the visitor, has pointed at something.
    Pointed { visitor: u32, layer: String, at: DVec3 },
    /// A passage `to` a layer was refused. If the `reason` is a requirement, `needs` names it.
    Refused { reason: Reason, to: Option<String>, needs: Option<String> },
    /// Answers a [`Mark`](super::FromClient::Mark), and any before it.
    Marked(u32),
    /// A line of chat, a pointer or a request came too soon after others, and was ignored.
    Throttled,
    /// The changes to a layer's objects up to this tick of the server's, as a JSON array of
    /// [`Change`](crate::furnishing::Change)s: since the last update or, if `is_whole`, since the layer was loaded.
    #[serde(rename = "Furniture")]
    SceneChanges { layer: String, tick: u64, is_whole: bool, changes: String },
    /// An [`Event`](crate::event::Event) between the visitor and an object, as JSON.
    Happened(String),
    /// Somebody else is seen as the world's avatar with this name.
    Wears { visitor: u32, avatar: String },
    /// A message of a later server that this client does not know, and must ignore.
    Unknown,
}

/// The identity of a client's visitor, and their movement limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// The visitor's id, which is the same on every visit.
    pub visitor: u32,
    /// The name that the others see.
    pub name: String,
    /// Whether the visitor is a guide, who may edit, fly and be followed.
    pub is_guide: bool,
    /// Everybody's size and walking speed.
    pub body: Body,
    /// How many times faster than walking speed the visitor may move.
    pub run_factor: f64,
}

impl FromServer {
    /// Encodes the message.
    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    /// Decodes and validates a message.
    pub fn decode(bytes: &[u8]) -> Result<Self, CloseReason> {
        if postcard::take_from_bytes::<u32>(bytes).is_ok_and(|(number, _)| number >= KNOWN) {
            return Ok(Self::Unknown);
        }
        decode(bytes, |message| match message {
            &Self::Welcome(Welcome { visitor, body, run_factor, .. }) => {
                let rules = Rules { visitor: body, ..Rules::default() };
                visitor > 0 && rules.validate().is_ok() && (1.0..=20.0).contains(&run_factor)
            }
            Self::Place { wire_pose, .. } => wire_pose.is_plausible(),
            Self::Pointed { at, .. } => is_near(*at),
            _ => true,
        })
    }
}
