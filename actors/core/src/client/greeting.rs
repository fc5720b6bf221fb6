//! [`Greeting`], what a server says first on each socket, and the options for a client's runtime that are made from it.
//! Those include a read-only store of the visitor's progress and position.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Bookmark, Saved};
use enfilade_messages::wire::{CloseReason, FromServer, Welcome, WirePose};

use super::inbound_queue::progress;
use crate::{Options, Role, Store};

/// The contents of a server's first five messages, which a client needs before its visitor can move.
pub struct Greeting {
    pub(super) welcome: Welcome,
    pub(super) world: String,
    pub(super) flags: Vec<String>,
    pub(super) progress: Saved,
    pub(super) epoch: u32,
    pub(super) wire_pose: WirePose,
}

impl Greeting {
    pub(super) const MESSAGES: usize = 5;

    pub(super) fn from_messages(messages: Vec<FromServer>) -> Result<Self, CloseReason> {
        match <[FromServer; Self::MESSAGES]>::try_from(messages) {
            Ok(
                [
                    FromServer::Welcome(welcome),
                    FromServer::World(world),
                    FromServer::Flags(flags),
                    FromServer::Progress { unlocked, visited },
                    FromServer::Place { epoch, wire_pose, .. },
                ],
            ) => Ok(Self { welcome, world, flags, progress: progress(unlocked, &visited), epoch, wire_pose }),
            _ => Err(CloseReason::new(CloseReason::MALFORMED, "the server's first messages were out of order")),
        }
    }

    /// Makes a runtime's options those of a client, with the body, progress and position that the server has given.
    pub fn runtime_options(&self, options: Options) -> Options {
        let bookmark = Bookmark::new(self.wire_pose.layer.as_str().into(), None, self.wire_pose.motion().pose);
        let store = Arc::new(InitialStore(self.progress.clone().with_bookmark(Some(bookmark))));
        let rules = options.rules.with_visitor(self.welcome.body);
        Options { rules, role: Role::Client, store: Some(store), ..options }
    }
}

/// A store that only supplies the progress and position that the server sent on joining. It saves nothing, since the
/// server keeps the visitor's progress.
struct InitialStore(Saved);

impl Store for InitialStore {
    fn recall(&self, _: &str, _: VisitorId) -> Result<Saved> {
        Ok(self.0.clone())
    }

    fn keep(&self, _: &str, _: VisitorId, _: &Saved) -> Result<()> {
        Ok(())
    }
}
