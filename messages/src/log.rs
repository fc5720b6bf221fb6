//! The records of a message log. `Value` is any self-describing tree, so that a later release can read messages
//! that it has no type for.

use serde::{Deserialize, Serialize};

use crate::id::{ActorPath, ContentHash};
use crate::settings::Rules;

/// The version of the file's layout.
pub const LOG_FORMAT: u32 = 1;

/// The version of the actors' behaviour. Only a log with the same one can be verified.
pub const SIMULATION: u32 = 1;

/// The first thing in a log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The writer's [`LOG_FORMAT`].
    pub format: u32,
    /// The writer's [`SIMULATION`].
    pub simulation: u32,
    /// The settings in force.
    pub rules: Rules,
    /// Whether spaces waited for a warm-up frame.
    pub renderer: bool,
    /// The folder that relative URLs started from, if the host said.
    pub folder: Option<String>,
}

/// One entry in a log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record<Value> {
    /// An actor was handed its mail.
    Turn(Turn<Value>),
    /// The runtime was shut down in good order.
    End {
        /// How many ticks had run.
        tick: u64,
        /// The hash of the simulated state.
        hash: ContentHash,
    },
}

/// One actor's part in one round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn<Value> {
    /// The number of ticks begun so far.
    pub tick: u64,
    /// Which round of that tick it was, counting those between it and the next.
    pub round: u32,
    /// Whose turn it was.
    pub actor: ActorPath,
    /// What it was handed, in order.
    pub inbox: Vec<Delivery<Value>>,
    /// What came of it.
    pub outcome: Outcome,
}

/// One message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery<Message> {
    /// The sender.
    pub from: ActorPath,
    /// What it said.
    pub message: Message,
}

/// How a [`Turn`] ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The mail was handled.
    Done {
        /// A hash of all that the actor asked for.
        sent: u32,
        /// A hash of its state afterwards, taken once a second.
        state: Option<u32>,
    },
    /// The actor failed, for this reason, and its mail was lost.
    Failed(String),
}
