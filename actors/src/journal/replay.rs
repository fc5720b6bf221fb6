//! Feeds each state machine its recorded inbox, on one thread, and compares what it does with the record.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Weak};

use arc_swap::ArcSwap;
use ciborium::Value;
use enfilade_assets::Library;
use enfilade_messages::id::{ActorPath, ContentHash};
use enfilade_messages::log::{Outcome, Record, SIMULATION, Turn};
use enfilade_messages::place::{Place, PlaceHandle};
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Code, Problem, Result};
use serde::Serialize;

use super::LogReader;
use crate::kernel::{Effect, Outbox, Replayed, Seed, address};
use crate::ledger::Ledger;
use crate::state_hash;

/// What came of a replay.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Replay {
    /// The last tick replayed.
    pub ticks: u64,
    /// How many messages were delivered.
    pub messages: u64,
    /// The hash of the simulated state at that tick.
    pub hash: ContentHash,
    /// Whether the log's end was reached, rather than a cut, a divergence or the tick asked for.
    pub complete: bool,
    /// Where it first differed from the log.
    pub diverged: Option<Divergence>,
}

/// The first difference between a replay and its log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Divergence {
    /// When.
    pub tick: u64,
    /// Who.
    pub actor: String,
    /// What differed.
    pub reason: &'static str,
}

/// Runs a log again, through tick `until` or to its end. Its places are loaded from `library`.
pub fn replay(path: &Path, library: &Library, until: Option<u64>) -> Result<Replay> {
    let log = LogReader::open(path)?;
    let header = log.header.clone();
    if header.simulation != SIMULATION {
        let message = format!(
            "it has simulation version {}, and this Enfilade verifies {SIMULATION}; it can still be dumped",
            header.simulation
        );
        return Err(Problem::new(Code::BadLog, message).in_file(path.display()));
    }
    header.rules.validate().map_err(|problem| problem.in_file(path.display()))?;
    let snapshot = Arc::<ArcSwap<Snapshot>>::default();
    let mut stage = Stage {
        actors: BTreeMap::from([(
            address::runtime().path,
            Box::new(Ledger::new(&header, snapshot.clone())).into_replayed(),
        )]),
        supervisors: BTreeMap::new(),
        round: (0, 0),
        waiting: Vec::new(),
        shelf: Shelf { library, body: header.rules.visitor, places: Vec::new(), latest: None },
    };
    let mut replay = Replay::default();
    for record in log {
        let (tick, actor, difference) = match record? {
            Record::Turn(turn) if until.is_some_and(|until| turn.tick > until) => break,
            Record::Turn(turn) => {
                replay.messages += turn.inbox.len() as u64;
                (
                    turn.tick,
                    turn.actor.clone(),
                    stage.perform(&turn).map_err(|problem| problem.in_file(path.display()))?,
                )
            }
            Record::End { tick, hash } => {
                replay.complete = hash == state_hash(&snapshot.load());
                (tick, address::runtime().path, (!replay.complete).then_some("the final state differs"))
            }
        };
        replay.ticks = tick;
        if let Some(reason) = difference {
            replay.diverged = Some(Divergence { tick, actor: actor.name.to_string(), reason });
            break;
        }
    }
    Ok(Replay { hash: state_hash(&snapshot.load()), ..replay })
}

struct Stage<'a> {
    actors: BTreeMap<ActorPath, Box<dyn Replayed>>,
    supervisors: BTreeMap<ActorPath, ActorPath>,
    /// The tick and round of the last turn, and the starts and stops that await the end of that round.
    round: (u64, u32),
    waiting: Vec<(ActorPath, Effect)>,
    shelf: Shelf<'a>,
}

impl Stage<'_> {
    /// Takes one turn again, and says how it differs from the record, if it does.
    fn perform(&mut self, turn: &Turn<Value>) -> Result<Option<&'static str>> {
        if std::mem::replace(&mut self.round, (turn.tick, turn.round)) != self.round {
            self.end_round();
        }
        let Outcome::Done { sent, state } = turn.outcome else { return Ok(None) };
        let Some(actor) = self.actors.get_mut(&turn.actor) else { return Ok(Some("it was never started")) };
        let mut out = Outbox::new(turn.tick, true);
        let feed = || {
            turn.inbox
                .iter()
                .try_for_each(|mail| actor.feed(&mail.message, &mut |handle| self.shelf.relink(handle), &mut out))
        };
        let Ok(fed) = catch_unwind(AssertUnwindSafe(feed)) else { return Ok(Some("it panicked")) };
        fed?;
        let (effects, sent_now) = out.close();
        if sent_now != sent {
            return Ok(Some("what it sent differs"));
        }
        if state.is_some_and(|state| state != actor.state_hash()) {
            return Ok(Some("its state differs"));
        }
        self.waiting.extend(effects.into_iter().map(|effect| (turn.actor.clone(), effect)));
        Ok(None)
    }

    fn end_round(&mut self) {
        for (sender, effect) in std::mem::take(&mut self.waiting) {
            match effect {
                Effect::Start(path, seed) => {
                    self.supervisors.insert(path.clone(), sender);
                    self.actors.insert(path, seed.into_replayed());
                }
                Effect::Stop(path) => self.stop(&path),
                // All else reaches the replay through the inboxes in the log.
                _ => {}
            }
        }
    }

    fn stop(&mut self, path: &ActorPath) {
        self.actors.remove(path);
        let children: Vec<_> = self.supervisors.extract_if(.., |_, supervisor| supervisor == path).collect();
        children.iter().for_each(|(child, _)| self.stop(child));
    }
}

/// Loads each place that the log names, once, and checks that it is the same.
struct Shelf<'a> {
    library: &'a Library,
    body: Body,
    places: Vec<Weak<Place>>,
    /// Keeps a place alive while it is only passing through actors that do not hold it.
    latest: Option<Arc<Place>>,
}

impl Shelf<'_> {
    fn relink(&mut self, handle: &mut PlaceHandle) -> Result<()> {
        let is_it = |place: &Arc<Place>| place.hash == handle.hash && place.blueprint == *handle.blueprint;
        let place = match self.places.iter().filter_map(Weak::upgrade).find(is_it) {
            Some(place) => place,
            None => self.load(handle)?,
        };
        *handle = PlaceHandle::new(place);
        Ok(())
    }

    fn load(&mut self, handle: &PlaceHandle) -> Result<Arc<Place>> {
        let place = Arc::new(self.library.load(&handle.blueprint, &self.body, &|_, _| Ok(()))?);
        if place.hash != handle.hash {
            let url = handle.blueprint.layer.splat.as_ref().map_or(&handle.blueprint.target.url, |splat| &splat.url);
            return Err(Problem::new(
                Code::AssetChanged,
                "it, or a collider of its space, has changed since the log was recorded",
            )
            .in_file(url));
        }
        self.places.push(Arc::downgrade(&place));
        Ok(self.latest.insert(place).clone())
    }
}
