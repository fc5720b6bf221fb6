//! The host's own actors. Their types are the host's, so their messages and states travel as plain trees of values.

use std::collections::BTreeMap;
use std::sync::Arc;

use ciborium::Value;
use serde::{Deserialize, Serialize};

use super::{ChildEvent, Lifecycle, Message};
use crate::event::Event;
use crate::snapshot::VisitorView;

/// The state of each, by name.
pub type HostedStates = BTreeMap<Arc<str>, Arc<Value>>;

#[derive(Debug, Serialize, Deserialize)]
pub enum CrewMsg {
    /// Starts them all: in these states, or else afresh.
    #[serde(rename = "Muster")]
    StartAll(HostedStates),
    Keep(Arc<str>, Arc<Value>),
    Child(ChildEvent),
}

impl Message for CrewMsg {
    fn of_child(event: ChildEvent) -> Option<Self> {
        Some(Self::Child(event))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum HostedMsg {
    Started,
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

    /// What a loss means is for the host to find out.
    fn may_be_lost(&self) -> bool {
        true
    }
}
