//! Follows one request to open a world, and tells from the snapshots how it has ended.

use std::sync::Arc;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::snapshot::{Opening, Snapshot};
use enfilade_messages::{Code, Problem, Result};

use super::{Events, Link};

/// A request to open a world, which has been sent. Step the runtime until it has an [outcome](Self::outcome).
pub struct OpenRequest {
    url: String,
    /// The snapshot's count of requests before this one was sent.
    requests_before: u32,
    events: Events,
}

impl OpenRequest {
    /// Asks for the world at a target.
    pub fn for_target(link: &Link, target: Target) -> Result<Self> {
        Self::send(link, target.url.clone(), Command::Open(target))
    }

    /// Asks for a world whose file has been read already.
    pub fn for_atlas(link: &Link, atlas: Atlas) -> Result<Self> {
        Self::send(link, atlas.target.url.clone(), Command::OpenAtlas(Box::new(atlas)))
    }

    fn send(link: &Link, url: String, command: Command) -> Result<Self> {
        let request = Self { url, requests_before: link.snapshot().requests, events: link.subscribe() };
        if link.send(command) { Ok(request) } else { Err(request.cancelled("the runtime takes no more commands")) }
    }

    /// The snapshot in which the world is live, or `None` while it is loading. Fails if the world will not open.
    pub fn outcome(&mut self, link: &Link) -> Result<Option<Arc<Snapshot>>> {
        let snapshot = link.snapshot();
        if self.events.take().any(|timed| matches!(timed.event, Event::WorldRefused { url } if url == self.url)) {
            return Err(self.cancelled("another world is being opened"));
        }
        // Until the count of requests changes, the snapshot's `opening` is about an earlier request.
        if snapshot.requests == self.requests_before {
            return Ok(None);
        }
        // A world's generation is the number of the request that opened it.
        let live_generation = snapshot.realm.as_ref().map(|realm| realm.generation);
        match &snapshot.opening {
            Opening::Loading { .. } => Ok(None),
            Opening::Failed(problem) => Err(problem.clone()),
            Opening::Idle if live_generation == Some(snapshot.requests) => Ok(Some(snapshot)),
            _ => Err(self.cancelled("opening it was cancelled")),
        }
    }

    fn cancelled(&self, why: &str) -> Problem {
        Problem::new(Code::Cancelled, why).in_file(&self.url)
    }
}
