//! The life of each space of a world: loading, warming, ready, and then retired or failed.

use std::sync::Arc;

use enfilade_assets::source::stem;
use enfilade_messages::command::FrameReport;
use enfilade_messages::event::{Event, Stage};
use enfilade_messages::id::{SpaceId, SpaceKey};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{Errand, Failure, SpaceMsg};
use enfilade_messages::realm::{Progress, Realm, Residency};
use enfilade_messages::{Code, Problem, Result};

use super::{World, announce};
use crate::kernel::{Outbox, address};
use crate::space::Space;

impl World {
    /// Every space that has been asked for, in the live world and the next.
    pub(super) fn keys(&self) -> Vec<SpaceKey> {
        self.state.realms().flat_map(|realm| realm.spaces.keys().map(|id| realm.key(id))).collect()
    }

    fn realm(&self, key: &SpaceKey) -> Option<&Realm> {
        self.state.realms().find(|realm| realm.generation == key.generation)
    }

    fn residency(&self, key: &SpaceKey) -> Option<&Residency> {
        self.realm(key)?.spaces.get(&key.id)
    }

    fn settle(&mut self, key: &SpaceKey, residency: Residency) {
        if let Some(realm) = self.state.realms_mut().find(|realm| realm.generation == key.generation) {
            realm.settle(key.id.clone(), residency);
        }
    }

    fn is_occupied(&self, key: &SpaceKey) -> bool {
        self.visitors.iter().any(|visitor| visitor.space == *key)
    }

    /// Loads a neighbour, unless the preloader asked before it had heard of another that is on its way.
    pub(super) fn preload(&mut self, key: &SpaceKey, out: &mut Outbox) {
        let Some(realm) = self.state.live.as_ref().filter(|realm| realm.generation == key.generation) else { return };
        let is_layer = realm.atlas.layer(&key.id).is_some_and(|layer| layer.key == key.id);
        if is_layer && !realm.spaces.contains_key(&key.id) && !realm.spaces.values().any(Residency::has_the_turn) {
            self.load(key, Progress::default(), out);
        }
    }

    pub(super) fn load(&mut self, key: &SpaceKey, progress: Progress, out: &mut Outbox) {
        self.settle(key, Residency::Loading { progress, is_limping: false });
        announce(key, progress, out);
        self.start_space(key, out);
    }

    /// Starts a space's actor, to take it up from wherever it has got to.
    pub(super) fn start_space(&self, key: &SpaceKey, out: &mut Outbox) {
        let Some((realm, layer)) = self.realm(key).and_then(|realm| Some((realm, realm.atlas.layer(&key.id)?))) else {
            return;
        };
        let first = match realm.spaces.get(&key.id) {
            Some(Residency::Loading { .. }) => {
                let map = realm.atlas.map_of(layer);
                match realm.twin(&map) {
                    Some(twin) => SpaceMsg::Loaded(Ok(twin.clone())),
                    None => SpaceMsg::Load(Errand::Place { map, splat_budget: self.state.splat_budget }),
                }
            }
            Some(Residency::Warming(place)) => SpaceMsg::Loaded(Ok(place.clone())),
            Some(Residency::Ready(place)) => SpaceMsg::Restore(place.clone()),
            Some(Residency::Failed(_)) | None => return,
        };
        let needs_warmup = self.has_renderer && !matches!(first, SpaceMsg::Restore(_));
        out.start(address::space(key), Space::new(key.clone(), self.rules, layer.spawn, needs_warmup));
        out.send(address::space(key), first);
    }

    pub(super) fn stop_space(&mut self, key: &SpaceKey, out: &mut Outbox) {
        self.space_supervisors.remove(key);
        out.stop(address::space(key));
    }

    pub(super) fn note_setback(&mut self, key: &SpaceKey) {
        if let Some(&Residency::Loading { progress, .. }) = self.residency(key) {
            self.settle(key, Residency::Loading { progress, is_limping: true });
        }
    }

    pub(super) fn note_loaded(&mut self, key: &SpaceKey, result: Result<PlaceHandle>, out: &mut Outbox) {
        match (self.residency(key), result) {
            (Some(Residency::Loading { .. }), Ok(place)) => {
                self.advance(key.clone(), Progress::at(Stage::Warmup, 0.0), out);
                self.settle(key, Residency::Warming(place.clone()));
                if *place.blueprint.id.0 != stem(&place.blueprint.found_at) {
                    self.rename(key, &place.blueprint.id, out);
                }
            }
            (Some(Residency::Loading { .. }), Err(problem)) => self.lose(key, problem, out),
            _ => {}
        }
    }

    /// Starts a neighbour again under the id that its file has turned out to give it.
    fn rename(&mut self, key: &SpaceKey, id: &SpaceId, out: &mut Outbox) {
        let Some(realm) = self.state.live.as_mut().filter(|realm| realm.generation == key.generation) else { return };
        if Arc::make_mut(&mut realm.atlas).adopt_id(&key.id, id) {
            let (renamed, residency) = (realm.key(id), realm.spaces.remove(&key.id));
            realm.spaces.extend(residency.map(|residency| (id.clone(), residency)));
            self.stop_space(key, out);
            self.start_space(&renamed, out);
        }
    }

    pub(super) fn pass_on(&self, report: &FrameReport, out: &mut Outbox) {
        let warming = self.keys().into_iter().filter(|key| matches!(self.residency(key), Some(Residency::Warming(_))));
        warming.for_each(|key| out.send(address::space(&key), SpaceMsg::Report(report.clone())));
    }

    pub(super) fn note_ready(&mut self, key: &SpaceKey, out: &mut Outbox) {
        let Some(Residency::Warming(place)) = self.residency(key).cloned() else { return };
        self.settle(key, Residency::Ready(place));
        announce(key, Progress::at(Stage::Ready, 1.0), out);
        out.emit(Event::SpaceInitialized { space: key.id.clone() });
        if self.is_next(key) {
            self.switch(out);
        }
    }

    pub(super) fn retire(&mut self, key: &SpaceKey, out: &mut Outbox) {
        let is_free = !self.is_occupied(key);
        let realm = self.state.live.as_mut().filter(|realm| realm.generation == key.generation && is_free);
        if realm.and_then(|realm| realm.spaces.remove(&key.id)).is_some() {
            self.stop_space(key, out);
            out.emit(Event::SpaceRetired { space: key.id.clone() });
        }
    }

    pub(super) fn restart_space(&mut self, key: &SpaceKey, failure: &Failure, out: &mut Outbox) {
        let is_occupied = self.is_occupied(key);
        let supervisor = self.space_supervisors.entry(key.clone()).or_default();
        let is_allowed =
            if is_occupied { supervisor.allows_restart(failure, out) } else { supervisor.try_restart(failure, out) };
        if is_allowed {
            self.start_space(key, out);
        } else if !is_occupied {
            // A space that nobody is in is not worth the others.
            let problem = Problem::new(Code::Crashed, format!("it keeps failing: {}", failure.reason));
            out.emit(Event::SpaceError { space: key.id.clone(), code: problem.code, attempt: 1, will_retry: false });
            self.lose(key, problem.in_file(&failure.actor.name), out);
        }
    }

    fn lose(&mut self, key: &SpaceKey, problem: Problem, out: &mut Outbox) {
        self.stop_space(key, out);
        self.settle(key, Residency::Failed(problem.clone()));
        if self.is_next(key) {
            self.lose_first(problem, out);
        }
    }
}
