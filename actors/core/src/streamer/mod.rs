//! The `streamer` actor fetches the finer levels of detail of streamed captures as a renderer wants them: one piece at
//! a time, each under a watchdog like any other load. Nothing that it does affects what is simulated.

mod pool;

use std::sync::Arc;

use enfilade_messages::event::Event;
use enfilade_messages::id::{ContentHash, SpaceKey};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{LoadRequest, PublisherMsg, StreamerMsg};
use enfilade_messages::settings::Rules;
use enfilade_messages::splat::PieceRef;
use enfilade_messages::{Code, Problem, ticks_in};
pub(crate) use pool::PiecePool;
use serde::{Deserialize, Serialize};

use crate::kernel::address::{self, Load};
use crate::kernel::{Logic, Outbox, RestartDecision, Supervisor};
use crate::loading::Watchdog;

/// How long after a transient failure a piece is tried again.
const RETRY_SECS: f64 = 30.0;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Streamer {
    rules: Rules,
    supervisor: Supervisor,
    /// The loaded spaces whose captures are streamed.
    places: Vec<(SpaceKey, PlaceHandle)>,
    /// The pieces that the renderer wants, in order of priority.
    wanted: Vec<ContentHash>,
    pool: PiecePool,
    fetching: Option<(SpaceKey, Arc<PieceRef>)>,
    /// The sorted keys of the pieces that the publisher was last sent. It is `None` if the publisher has restarted
    /// since.
    published: Option<Vec<ContentHash>>,
}

impl Logic for Streamer {
    type Message = StreamerMsg;

    fn handle(&mut self, message: StreamerMsg, out: &mut Outbox) {
        match message {
            StreamerMsg::Places(places) => self.places = places,
            StreamerMsg::Wanted(wanted) => self.wanted = wanted,
            StreamerMsg::Retry => self.pool.failed.clear(),
            StreamerMsg::PublisherUp => self.published = None,
            // This is the late result of a fetch that has been stopped.
            StreamerMsg::Fetched(key, _)
                if self.fetching.as_ref().is_none_or(|(_, piece_ref)| piece_ref.key != key) => {}
            StreamerMsg::Fetched(_, Ok(piece)) => {
                self.stop_fetching(out);
                self.pool.add(piece);
            }
            StreamerMsg::Fetched(_, Err(problem)) => self.give_up(problem, out),
            StreamerMsg::Child(event) => match self.supervisor.on_child_event(event, out) {
                RestartDecision::Restart(children) if children.is_empty() => {}
                RestartDecision::Restart(_) => self.fetch(out),
                RestartDecision::GiveUp(_, reason) => self.give_up(Problem::new(Code::Crashed, reason), out),
            },
        }
    }

    fn end_turn(&mut self, out: &mut Outbox) {
        let piece_refs = Vec::from_iter(self.places.iter().flat_map(|(space, place)| {
            let lod_trees = place.get().splats.iter();
            lod_trees.flat_map(|tree| tree.piece_refs()).map(|piece_ref| (space.clone(), piece_ref.clone()))
        }));
        let find = |key: &ContentHash| piece_refs.iter().find(|(_, piece_ref)| piece_ref.key == *key);
        // The pieces of spaces that have been unloaded are dropped.
        self.pool.retain(|key| find(key).is_some());
        if self.fetching.as_ref().is_some_and(|(_, piece_ref)| find(&piece_ref.key).is_none()) {
            self.stop_fetching(out);
        }
        // A piece that has been begun is finished even if the view has moved on, since it usually comes back.
        if self.fetching.is_none() {
            let next = self.pool.plan(self.wanted.iter().filter_map(find).map(|(_, piece_ref)| piece_ref));
            self.fetching = next.and_then(|piece_ref| find(&piece_ref.key)).cloned();
            self.fetch(out);
        }

        let mut held = Vec::from_iter(self.pool.held().iter().map(|piece| piece.key));
        held.sort_unstable();
        if self.published.as_ref() != Some(&held) {
            self.published = Some(held);
            out.send(address::publisher(), PublisherMsg::Streamed(self.pool.held().to_vec()));
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        self.places.iter_mut().map(|(_, place)| place).collect()
    }
}

impl Streamer {
    pub(crate) fn new(rules: Rules) -> Self {
        Self {
            rules,
            supervisor: Supervisor::default(),
            places: Vec::new(),
            wanted: Vec::new(),
            pool: PiecePool::new(rules.loading.stream_pool_mb),
            fetching: None,
            published: None,
        }
    }

    fn fetch(&mut self, out: &mut Outbox) {
        if let Some((space, piece_ref)) = &self.fetching {
            Watchdog::start(space, self.rules, LoadRequest::Piece(piece_ref.clone()), &mut self.supervisor, out);
        }
    }

    fn stop_fetching(&mut self, out: &mut Outbox) -> Option<(SpaceKey, Arc<PieceRef>)> {
        let (space, piece_ref) = self.fetching.take()?;
        self.supervisor.stop(address::watchdog(&Load::piece(&space)), out);
        Some((space, piece_ref))
    }

    fn give_up(&mut self, Problem { code, message, .. }: Problem, out: &mut Outbox) {
        if let Some((space, piece_ref)) = self.stop_fetching(out) {
            if self.pool.failed.insert(piece_ref.key) && code.may_pass() {
                out.send_after(ticks_in(RETRY_SECS), address::streamer(), StreamerMsg::Retry);
            }
            out.emit(Event::DetailError { space: space.id, url: piece_ref.url.clone(), code, message });
        }
    }
}
