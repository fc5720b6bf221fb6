//! Stands in for `cluster/` in a build without that feature, and refuses to join a cluster. Its types have no values,
//! so the methods that take one are never called.

use std::sync::{Arc, Weak};

use enfilade_messages::command::Command;
use enfilade_messages::id::VisitorId;
use enfilade_messages::{Code, Problem, Result};
use tokio::task::JoinHandle;

use super::progress::LeaseTerms;
use super::room_feed::{Presence, RoomFeed};
use super::{ServerOptions, ServerState};

pub(super) enum Bridge {}

impl Bridge {
    pub(super) async fn start(options: &ServerOptions) -> Result<Option<Arc<Self>>> {
        if options.cluster.is_some() {
            return Err(Problem::new(Code::Usage, "to join a cluster, build with --features cluster"));
        }
        Ok(None)
    }

    pub(super) fn is_draining(&self) -> bool {
        match *self {}
    }

    pub(super) fn set_draining(&self, _: bool) {
        match *self {}
    }

    pub(super) fn is_cut_off(&self) -> bool {
        match *self {}
    }

    pub(super) fn traffic(&self) -> [u64; 2] {
        match *self {}
    }
}

pub(super) enum RoomNode {}

impl RoomNode {
    pub(super) fn new(bridge: &Bridge) -> (Self, ()) {
        match *bridge {}
    }

    pub(super) fn start(bridge: Arc<Bridge>, _: Arc<RoomFeed>, _: LeaseTerms, (): ()) -> JoinHandle<()> {
        match *bridge {}
    }

    pub(super) fn send_command(&self, _: Command) -> bool {
        match *self {}
    }

    pub(super) fn dismiss(&self, _: VisitorId) -> bool {
        match *self {}
    }

    pub(super) async fn presences(&self, _: Option<VisitorId>) -> Vec<Presence> {
        match *self {}
    }

    pub(super) async fn nodes(&self) -> Vec<()> {
        match *self {}
    }

    pub(super) async fn retire(&self) {
        match *self {}
    }
}

impl ServerState {
    pub(super) async fn join_cluster(&self) {}

    pub(super) async fn sync_rooms(_: Weak<Self>) {}
}
