//! The messages of the host's own actors and of their supervisor, `crew`.
//!
//! The actors' types belong to the host, so their messages and states travel as generic trees of values.

use std::collections::BTreeMap;
use std::sync::Arc;

use ciborium::Value;
use serde::{Deserialize, Serialize};

use super::{ChildEvent, Lifecycle, Message};
use crate::event::Event;
use crate::snapshot::VisitorView;

/// The state of each of the host's actors, by name.
pub type HostedStates = BTreeMap<Arc<str>, Arc<Value>>;

/// The messages of `crew`, the supervisor of the host's actors.
#[derive(Debug, Serialize, Deserialize)]
pub enum CrewMsg {
    /// Starts all the host's actors, each from its state here or else afresh.
    #[serde(rename = "Muster")]
    StartAll(HostedStates),
    /// Records the latest state of one actor, from which it will be restarted.
    Keep(Arc<str>, Arc<Value>),
    Child(ChildEvent),
}

impl Message for CrewMsg {
    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }
}

/// The messages of one of the host's actors.
#[derive(Debug, Serialize, Deserialize)]
pub enum HostedMsg {
    Started,
    /// A message of the host's own type.
    Told(Value),
    Event(Event),
    Visitors(Vec<VisitorView>),
    Stopping,
}

impl Message for HostedMsg {
    fn of_lifecycle(lifecycle: Lifecycle) -> Option<Self> {
        Some(match lifecycle {
            Lifecycle::Start => Self::Started,
            Lifecycle::Stop => Self::Stopping,
        })
    }

    /// The host's actor must cope with lost messages itself.
    fn may_be_lost(&self) -> bool {
        true
    }
}
