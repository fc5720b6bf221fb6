//! What a server says.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{CloseReason, Crowd, WirePose, decode, encode, is_near};
use crate::passage::{Reason, Via};
use crate::settings::{Body, Rules};

/// How many messages there are, but for the unknown one.
const KNOWN: u32 = 16;

/// A server's message. A session begins with the first five, in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text explains its fields")]
pub enum FromServer {
    /// The client has been let in.
    Welcome(Welcome),
    /// The text of the world's file, whose URLs are relative to the server's. It comes again after each edit.
    World(String),
    /// The flags that are set.
    Flags(Vec<String>),
    /// The waypoints that the visitor has unlocked, each a layer's key and its own, and the layers that they have been
    /// in. The store has them.
    Progress { unlocked: Vec<(String, String)>, visited: Vec<String> },
    /// The visitor is here, whatever the client thought, having come `via` a passage that was `through` something. For
    /// a correction, that is the [`MoveRejection`](crate::passage::MoveRejection), if there was one.
    Place {
        epoch: u32,
        #[serde(rename = "stance")]
        wire_pose: WirePose,
        via: Via,
        through: Option<String>,
    },
    /// Somebody else is in the room.
    Joined { visitor: u32, name: String, is_guide: bool, layer: String },
    /// They have gone.
    Left { visitor: u32, layer: String },
    /// How those in sight have changed.
    Crowd(Crowd),
    /// A line of chat, perhaps the visitor's own.
    Said { visitor: u32, text: String },
    /// Somebody, perhaps the visitor, has pointed at something.
    Pointed { visitor: u32, layer: String, at: DVec3 },
    /// A passage `to` a layer was asked for in vain. It `needs` a requirement, if that is the `reason`.
    Refused { reason: Reason, to: Option<String>, needs: Option<String> },
    /// Answers a [`Mark`](super::FromClient::Mark), and any before it.
    Marked(u32),
    /// A line of chat, a pointer or a request came too soon after others, and was ignored.
    Throttled,
    /// How a layer's furnishings have changed by this tick of the server's, as a JSON array of
    /// [`Change`](crate::furnishing::Change)s: since the last time or, if `is_whole`, from how its file has them.
    #[serde(rename = "Furniture")]
    SceneChanges { layer: String, tick: u64, is_whole: bool, changes: String },
    /// Something has passed between the visitor and an object. It is an [`Event`](crate::event::Event), as JSON.
    Happened(String),
    /// Somebody else is seen as the world's avatar with this name.
    Wears { visitor: u32, avatar: String },
    /// Any that a later server has and this client does not know. It is to be passed over.
    Unknown,
}

/// Who a client's visitor is, and how they may move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    /// Their id, which is the same on every visit.
    pub visitor: u32,
    /// What the others see them as.
    pub name: String,
    /// Whether they may edit, fly and be followed.
    pub is_guide: bool,
    /// Everybody's size and walking speed.
    pub body: Body,
    /// How many times faster than that they may go.
    pub run_factor: f64,
}

impl FromServer {
    /// Its bytes.
    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    /// Reads one.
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
