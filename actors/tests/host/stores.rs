//! A store that fails for a while loses nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use enfilade_actors::{MemoryStore, Simulation, Store};
use enfilade_messages::command::Command;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Bookmark, Saved};
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;

use crate::support::walk::{ada, arrive, steer};
use crate::support::{ADA, estate};

const WORLD: &str = "estate.json";

#[derive(Default)]
struct Unreliable {
    store: MemoryStore,
    fails_reads: AtomicBool,
    fails_writes: AtomicBool,
}

fn unless(fails: &AtomicBool) -> Result<()> {
    if fails.load(Ordering::Relaxed) { Err(Problem::new(Code::Store, "it is busy")) } else { Ok(()) }
}

impl Store for Unreliable {
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved> {
        unless(&self.fails_reads).and_then(|()| self.store.recall(world, visitor))
    }

    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
        unless(&self.fails_writes).and_then(|()| self.store.keep(world, visitor, saved))
    }
}

fn well() -> WaypointId {
    WaypointId { space: "hall".into(), key: "well".to_owned() }
}

fn visit(store: &Arc<Unreliable>) -> Simulation {
    arrive(estate::options().with_store(Some(store.clone())), WORLD)
}

#[test]
fn a_failed_read_overwrites_no_position_and_the_unlocks_come_once_it_can_be_read() {
    let store = Arc::new(Unreliable { fails_reads: true.into(), ..Unreliable::default() });
    let bookmark = Bookmark::new("loft".into(), None, Pose::new(DVec3::X, 0.0, 0.0));
    let saved = Saved::default().with_unlocked([well()].into()).with_bookmark(Some(bookmark));
    store.keep(WORLD, ADA, &saved).unwrap();

    let mut simulation = visit(&store);
    simulation.run(300);
    assert!(ada(&simulation).standing.unlocked.is_empty());
    assert_eq!(store.store.recall(WORLD, ADA).unwrap().bookmark, saved.bookmark);

    store.fails_reads.store(false, Ordering::Relaxed);
    simulation.run(300);
    assert_eq!(ada(&simulation).standing.unlocked, saved.unlocked);
    assert_eq!(store.store.recall(WORLD, ADA).unwrap().bookmark, saved.bookmark);

    // Her position is stored again once she has gone somewhere.
    simulation.send(steer(ADA, -1.0));
    simulation.run(300);
    assert_eq!(store.store.recall(WORLD, ADA).unwrap().bookmark.unwrap().space, "hall".into());
}

#[test]
fn a_failed_write_is_made_later_or_on_leaving() {
    for ticks in [300, 0] {
        let store = Arc::new(Unreliable { fails_writes: true.into(), ..Unreliable::default() });
        let mut simulation = visit(&store);
        simulation.send(Command::Unlock(ADA, well()));
        simulation.run(300);
        store.fails_writes.store(false, Ordering::Relaxed);
        if ticks == 0 {
            simulation.finish();
        } else {
            simulation.run(ticks);
        }
        assert_eq!(store.recall(WORLD, ADA).unwrap().unlocked, [well()].into(), "after {ticks} ticks");
    }
}
