//! The `world` actor's handling of each space: it starts and stops the space's actor, and takes the space through its
//! states of loading, warming up, ready, and then unloaded or failed.

use enfilade_assets::parse::own_id;
use enfilade_messages::command::FrameReport;
use enfilade_messages::event::{Event, Stage};
use enfilade_messages::id::{SpaceId, SpaceKey};
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{LoadRequest, SpaceMsg};
use enfilade_messages::realm::{Progress, Realm, Residency};
use enfilade_messages::supervision::Restart;
use enfilade_messages::{Problem, Result};

use super::{World, emit_progress};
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

    pub(super) fn residency(&self, key: &SpaceKey) -> Option<&Residency> {
        self.realm(key)?.spaces.get(&key.id)
    }

    pub(super) fn set_residency(&mut self, key: &SpaceKey, residency: Residency) {
        if let Some(realm) = self.state.realms_mut().find(|realm| realm.generation == key.generation) {
            realm.set_residency(key.id.clone(), residency);
        }
    }

    pub(super) fn is_occupied(&self, key: &SpaceKey) -> bool {
        self.visitors.0.values().any(|visitor| visitor.space == *key)
    }

    /// Loads the spaces that the preloader has chosen, unless another load that it had not heard of is under way.
    pub(super) fn preload(&mut self, keys: &[SpaceKey], out: &mut Outbox) {
        let Some(realm) = &self.state.live else { return };
        let is_missing = |key: &&SpaceKey| {
            let is_layer = realm.atlas.layer(&key.id).is_some_and(|layer| layer.key == key.id);
            key.generation == realm.generation && is_layer && !realm.spaces.contains_key(&key.id)
        };
        if !realm.spaces.values().any(Residency::blocks_loads) {
            for key in Vec::from_iter(keys.iter().filter(is_missing)) {
                self.change_space(key, out, |world, out| world.load(key, Progress::default(), out));
            }
        }
    }

    pub(super) fn load(&mut self, key: &SpaceKey, progress: Progress, out: &mut Outbox) {
        self.set_residency(key, Residency::Loading { progress, is_retrying: false });
        emit_progress(key, progress, out);
        self.start_space(key, out);
    }

    /// Starts or restarts a space's actor, from the state that the space's residency records.
    pub(super) fn start_space(&mut self, key: &SpaceKey, out: &mut Outbox) {
        let Some((realm, layer)) = self.realm(key).and_then(|realm| Some((realm, realm.atlas.layer(&key.id)?))) else {
            return;
        };
        let first_message = match realm.spaces.get(&key.id) {
            Some(Residency::Loading { .. }) => {
                let map = realm.atlas.map_of(layer);
                match realm.shared_place(&map) {
                    Some(shared_place) => SpaceMsg::Loaded(Ok(shared_place.clone())),
                    None => SpaceMsg::Load(LoadRequest::Place { map, splat_budget: self.state.splat_budget }),
                }
            }
            Some(Residency::Warming(place) | Residency::Ready(place)) => SpaceMsg::Loaded(Ok(place.clone())),
            Some(Residency::Quarantined(..) | Residency::Failed(_)) | None => return,
        };
        let needs_warmup = self.has_renderer && realm.place(&key.id).is_none();
        let space = Space::new(key.clone(), self.rules, self.role, layer.spawn, self.is_next(key), needs_warmup);
        self.supervisor.start(address::space(key), Restart::Always, space, out);
        out.send(address::space(key), first_message);
    }

    pub(super) fn stop_space(&mut self, key: &SpaceKey, out: &mut Outbox) {
        self.supervisor.stop(address::space(key), out);
    }

    pub(super) fn on_attempt_failed(&mut self, key: &SpaceKey) {
        if let Some(&Residency::Loading { progress, .. }) = self.residency(key) {
            self.set_residency(key, Residency::Loading { progress, is_retrying: true });
        }
    }

    pub(super) fn on_loaded(&mut self, key: &SpaceKey, result: Result<PlaceHandle>, out: &mut Outbox) {
        match (self.residency(key), result) {
            (Some(Residency::Loading { .. }), Ok(place)) => {
                self.on_progress(key.clone(), Progress::at(Stage::Warmup, 0.0), out);
                self.set_residency(key, Residency::Warming(place.clone()));
                if let Some(id) = own_id(&place.space_def) {
                    self.rename(key, id, out);
                }
            }
            (Some(Residency::Loading { .. }), Err(problem)) => self.fail_space(key, problem, out),
            _ => {}
        }
    }

    /// Restarts a space under the id that its file has turned out to give it.
    fn rename(&mut self, key: &SpaceKey, id: &SpaceId, out: &mut Outbox) {
        let Some(realm) = self.state.live.as_mut().filter(|realm| realm.generation == key.generation) else { return };
        if realm.adopt_id(&key.id, id) {
            let renamed = realm.key(id);
            self.stop_space(key, out);
            self.start_space(&renamed, out);
        }
    }

    /// Sends the renderer's report to the spaces that are waiting for their splats to be uploaded.
    pub(super) fn forward_report(&self, report: &FrameReport, out: &mut Outbox) {
        for key in self.keys() {
            if matches!(self.residency(&key), Some(Residency::Warming(_))) {
                out.send(address::space(&key), SpaceMsg::Report(report.clone()));
            }
        }
    }

    pub(super) fn on_ready(&mut self, key: &SpaceKey, out: &mut Outbox) {
        let Some(Residency::Warming(place)) = self.residency(key).cloned() else { return };
        self.set_residency(key, Residency::Ready(place));
        emit_progress(key, Progress::at(Stage::Ready, 1.0), out);
        out.emit(Event::SpaceInitialized { space: key.id.clone() });
        if self.is_next(key) {
            self.switch(out);
        }
    }

    /// Unloads a space of the live world, unless somebody is in it or it has failed.
    pub(super) fn retire(&mut self, key: &SpaceKey, out: &mut Outbox) {
        let is_free = !self.is_occupied(key) && self.residency(key).and_then(Residency::problem).is_none();
        let realm = self.state.live.as_mut().filter(|realm| realm.generation == key.generation && is_free);
        if realm.and_then(|realm| realm.spaces.remove(&key.id)).is_some() {
            self.stop_space(key, out);
            out.emit(Event::SpaceRetired { space: key.id.clone() });
        }
    }

    /// Undoes the retirement of a space that a visitor had just entered. The ledger has kept its `place`.
    pub(super) fn reinstate(&mut self, key: &SpaceKey, place: PlaceHandle, out: &mut Outbox) {
        if let None | Some(Residency::Loading { .. } | Residency::Warming(_)) = self.residency(key) {
            self.set_residency(key, Residency::Ready(place));
            self.start_space(key, out);
        }
    }

    pub(super) fn fail_space(&mut self, key: &SpaceKey, problem: Problem, out: &mut Outbox) {
        self.stop_space(key, out);
        self.set_residency(key, Residency::Failed(problem.clone().into()));
        if self.is_next(key) {
            self.on_first_space_failed(problem, out);
        }
    }
}
