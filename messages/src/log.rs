//! The records of a message log.
//!
//! Messages, states and events are nested in the records as [`Cbor`]. CBOR is self-describing, so a later release can
//! read values that it has no type for.

use std::fmt;

use ciborium::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::id::{ActorPath, ContentHash};
use crate::settings::Rules;
use crate::supervision::Ending;
use crate::{Code, Problem, Result};

/// The version of the file's layout, and of the publisher's mail and state, which are all that viewing needs.
pub const LOG_FORMAT: u32 = 2;

/// The version of the actors' behaviour. Only a log with the same version can be verified.
pub const SIMULATION: u32 = 5;

/// The first thing in a log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The writer's [`LOG_FORMAT`].
    pub format: u32,
    /// The writer's [`SIMULATION`].
    pub simulation: u32,
    /// The settings in force.
    pub rules: Rules,
    /// The folder that relative URLs were resolved against, if the host gave one.
    pub folder: Option<String>,
}

/// One entry of a log. Its `tick` is the number of ticks begun by then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each variant's text explains its fields")]
pub enum Record {
    /// The state of every actor, between two ticks. A replay can begin at any of these.
    Checkpoint { tick: u64, actors: Vec<(ActorPath, Cbor)> },
    /// An actor was started, in this state.
    Started { tick: u64, actor: ActorPath, state: Cbor },
    /// An actor was handed its mail.
    Turn(Turn),
    /// An actor ended.
    Ended { tick: u64, actor: ActorPath, ending: Ending },
    /// The host was told of an [`Event`](crate::event::Event).
    Event { tick: u64, event: Cbor },
    /// The log was completed, with this hash of the simulated state.
    End { tick: u64, hash: ContentHash },
}

impl Record {
    /// The tick at which the record was made.
    pub fn tick(&self) -> u64 {
        let (Self::Checkpoint { tick, .. }
        | Self::Started { tick, .. }
        | Self::Turn(Turn { tick, .. })
        | Self::Ended { tick, .. }
        | Self::Event { tick, .. }
        | Self::End { tick, .. }) = self;
        *tick
    }

    /// The messages, states and events in the record.
    pub fn values_mut(&mut self) -> Vec<&mut Cbor> {
        match self {
            Self::Checkpoint { actors, .. } => actors.iter_mut().map(|(_, state)| state).collect(),
            Self::Started { state: value, .. } | Self::Event { event: value, .. } => vec![value],
            Self::Turn(turn) => turn.inbox.iter_mut().map(|delivery| &mut delivery.message).collect(),
            Self::Ended { .. } | Self::End { .. } => Vec::new(),
        }
    }

    /// The actor that the record is about, if it is about exactly one.
    pub fn actor(&self) -> Option<&ActorPath> {
        match self {
            Self::Started { actor, .. } | Self::Turn(Turn { actor, .. }) | Self::Ended { actor, .. } => Some(actor),
            Self::Checkpoint { .. } | Self::Event { .. } | Self::End { .. } => None,
        }
    }
}

/// One actor's handling of its mail in one round.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// The tick in which the turn ended.
    pub tick: u64,
    /// The actor that took the turn.
    pub actor: ActorPath,
    /// How many ticks earlier the turn began, if it missed its deadline and the scheduler went on without it.
    pub late: u64,
    /// The messages that the actor was handed, in order.
    pub inbox: Vec<Delivery<Cbor>>,
    /// How the turn ended.
    pub outcome: Outcome,
}

/// One message, with its sender.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery<Message> {
    /// The sender.
    pub from: ActorPath,
    /// The message itself.
    pub message: Message,
}

/// How a [`Turn`] ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The mail was handled.
    Done {
        /// For each delivery, a checksum of the message and of all the effects that the actor requested in response.
        seals: Vec<u32>,
        /// A checksum of the actor's state after the turn, taken once a second.
        state: Option<u32>,
    },
    /// The mail made the actor panic.
    Panicked,
    /// The actor was ended before it had answered.
    Lost,
}

/// One value, encoded as CBOR.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cbor(#[serde(with = "serde_bytes")] pub Vec<u8>);

impl Cbor {
    /// Encodes a value.
    ///
    /// # Panics
    /// If the value's own `Serialize` fails.
    pub fn of(value: &impl Serialize) -> Self {
        let mut bytes = Vec::with_capacity(256);
        ciborium::into_writer(value, &mut bytes).expect("it is plain data");
        Self(bytes)
    }

    /// Encodes a block of records. This runs in every tick, so it is compiled here, and not in a caller that may be
    /// optimised for size.
    pub fn of_records(records: &[Record]) -> Self {
        Self::of(&records)
    }

    /// Decodes the value, as its own type or as a generic tree of values.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T> {
        ciborium::from_reader(self.0.as_slice()).map_err(|error| not_understood(&error))
    }

    /// Like [`Self::decode`], but by way of a generic tree. That is slower, and takes much less code for each type.
    pub fn decode_by_tree<T: DeserializeOwned>(&self) -> Result<T> {
        self.tree()?.deserialized().map_err(|error| not_understood(&error))
    }

    /// Decodes the value as a generic tree.
    #[inline(never)]
    pub fn tree(&self) -> Result<Value> {
        self.decode()
    }

    /// Decodes a block of records. It is compiled here for the same reason as [`Self::of_records`].
    #[inline(never)]
    pub fn records(&self) -> Result<Vec<Record>> {
        self.decode()
    }

    /// The value as JSON, or null if it is damaged. Any map key that is not text is converted to text.
    pub fn to_json(&self) -> serde_json::Value {
        fn convert(value: Value) -> serde_json::Value {
            match value {
                Value::Array(items) => items.into_iter().map(convert).collect(),
                Value::Map(entries) => {
                    let name = |key: Value| key.into_text().unwrap_or_else(|key| convert(key).to_string());
                    entries.into_iter().map(|(key, value)| (name(key), convert(value))).collect()
                }
                plain => serde_json::to_value(plain).unwrap_or_default(),
            }
        }
        convert(self.tree().unwrap_or(Value::Null))
    }

    /// The kind of message: the name of its variant, followed by those of any directly nested variants, as in
    /// `Command.Steer`.
    pub fn kind(&self) -> String {
        fn variant(value: &Value) -> Option<(&str, Option<&Value>)> {
            let (name, inside) = match value.as_map().map(Vec::as_slice) {
                Some([(name, inside)]) => (name, Some(inside)),
                _ => (value, None),
            };
            // A variant's name is capitalised, and a field's is not.
            name.as_text().filter(|name| name.starts_with(char::is_uppercase)).map(|name| (name, inside))
        }
        let value = self.tree().unwrap_or(Value::Null);
        let variants = std::iter::successors(variant(&value), |(_, inside)| variant((*inside)?));
        Vec::from_iter(variants.map(|(name, _)| name)).join(".")
    }
}

fn not_understood(error: &dyn fmt::Display) -> Problem {
    Problem::new(Code::BadLog, format!("a record is not understood: {error}"))
}

impl fmt::Debug for Cbor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.to_json(), f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::Command;
    use crate::id::VisitorId;
    use crate::protocol::{RuntimeMsg, WatchdogMsg};

    #[test]
    fn a_kind_names_nested_variants_and_no_field() {
        let jump = Cbor::of(&RuntimeMsg::Command(Command::Jump(VisitorId(3))));
        let kinds =
            [jump, Cbor::of(&RuntimeMsg::Close), Cbor::of(&WatchdogMsg::Check { heartbeats: 1 }), Cbor(vec![0xff])];
        assert_eq!(kinds.map(|message| message.kind()), ["Command.Jump", "Close", "Check", ""]);
    }
}
