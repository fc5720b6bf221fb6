//! A store that fails for a while loses nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use enfilade_actors::{MemoryStore, Simulation, Store};
use enfilade_messages::command::Command;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Bookmark, Saved};
use enfilade_messages::{Code, Problem, Result, TICKS_PER_SECOND};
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
fn after_a_failed_read_a_fall_from_the_spawn_keeps_the_position_and_a_short_walk_replaces_it() {
    let store = Arc::new(Unreliable { fails_reads: true.into(), ..Unreliable::default() });
    let bookmark = Bookmark::new("pit".into(), None, Pose::new(5.0 * DVec3::X, 0.0, 0.0));
    store.keep("pit.json", ADA, &Saved::default().with_bookmark(Some(bookmark))).unwrap();
    let stored_x = || store.store.recall("pit.json", ADA).unwrap().bookmark.unwrap().pose.position.x;

    let mut simulation = arrive(estate::options().with_store(Some(store.clone())), "pit.json");
    simulation.run(300);
    store.fails_reads.store(false, Ordering::Relaxed);
    simulation.run(300);
    assert_eq!(stored_x(), 5.0);

    // Positions are saved every two seconds, and she walks and leaves between two saves.
    while simulation.snapshot().tick % u64::from(2 * TICKS_PER_SECOND) != 2 {
        simulation.run(1);
    }
    simulation.send(steer(ADA, -1.0));
    simulation.run((3 * TICKS_PER_SECOND / 2).into());
    simulation.send(Command::Leave(ADA));
    simulation.run(2);
    assert!(stored_x().abs() < 0.1);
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
