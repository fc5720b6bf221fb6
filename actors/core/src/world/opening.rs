//! Opens a world: parses its file, loads its first space, and then switches to it. Everything that can fail happens
//! before the switch, so a failure leaves the old world as it was.

use std::sync::Arc;

use enfilade_assets::source::stem;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::passage::Bookmark;
use enfilade_messages::protocol::{LoadRequest, Preparation};
use enfilade_messages::realm::{Progress, Realm};
use enfilade_messages::snapshot::Opening;
use enfilade_messages::{Code, Problem, Result};

use super::World;
use crate::kernel::Outbox;
use crate::kernel::address::{self, Load};
use crate::loading::Watchdog;

impl World {
    pub(super) fn open(
        &mut self,
        generation: u32,
        target: Target,
        resume: Option<Bookmark>,
        atlas: Option<Arc<Atlas>>,
        out: &mut Outbox,
    ) {
        let name = stem(&target.url);
        self.abandon(Opening::Loading { name: name.clone(), progress: Progress::default() }, out);
        self.state.generation = generation;
        self.state.next =
            Some(Preparation::Parsing { target, name: name.as_str().into(), resume: resume.map(Box::new) });
        match atlas {
            Some(atlas) => self.on_parsed(Ok(Box::new(Arc::unwrap_or_clone(atlas))), out),
            None => self.start_parsing(out),
        }
    }

    pub(super) fn start_parsing(&mut self, out: &mut Outbox) {
        if let Some(Preparation::Parsing { target, name, .. }) = &self.state.next {
            let key = SpaceKey { generation: self.state.generation, id: name.clone() };
            Watchdog::start(&key, self.rules, LoadRequest::World(target.clone()), &mut self.supervisor, out);
        }
    }

    pub(super) fn give_up_parsing(&mut self, reason: &str, out: &mut Outbox) {
        if let Some(Preparation::Parsing { target, .. }) = &self.state.next {
            let problem = Problem::new(Code::Crashed, format!("reading it keeps failing: {reason}"));
            self.abandon(Opening::Failed(problem.in_file(&target.url)), out);
        }
    }

    /// Goes on to the first space, now that the world's file has been read.
    pub(super) fn on_parsed(&mut self, result: Result<Box<Atlas>>, out: &mut Outbox) {
        let (Some(Preparation::Parsing { resume, .. }), Opening::Loading { progress, .. }) =
            (self.state.next.clone(), self.state.opening.clone())
        else {
            return;
        };
        let mut atlas = match result {
            Ok(atlas) => *atlas,
            Err(problem) => return self.abandon(Opening::Failed(problem), out),
        };
        // This stops the parse's watchdog, and shows the world under its real name.
        self.abandon(Opening::Loading { name: atlas.name.clone(), progress }, out);
        // The bookmark may be in a layer that the world's file does not declare.
        if let Some(Bookmark { space, map: Some(map), .. }) = resume.as_deref() {
            atlas.add(space, map);
        }
        let resumed = resume.and_then(|bookmark| atlas.resumable(&bookmark, &Default::default()));
        let first = resumed.map_or(&atlas.main, |layer| &layer.key).clone();
        let realm = Realm::new(self.state.generation, atlas);
        let key = realm.key(&first);
        self.state.next = Some(Preparation::Loading { realm, first });
        self.load(&key, progress, out);
    }

    /// Whether a space belongs to the world that is being prepared.
    pub(super) fn is_next(&self, key: &SpaceKey) -> bool {
        self.state.next.is_some() && key.generation == self.state.generation
    }

    /// Handles the final failure of the next world's first space. If that was only the bookmark's space, the main one
    /// is tried instead.
    pub(super) fn on_first_space_failed(&mut self, problem: Problem, out: &mut Outbox) {
        match (&mut self.state.next, &self.state.opening) {
            (Some(Preparation::Loading { realm, first }), &Opening::Loading { progress, .. })
                if *first != realm.atlas.main =>
            {
                first.clone_from(&realm.atlas.main);
                let key = realm.key(first);
                self.load(&key, progress, out);
            }
            _ => self.abandon(Opening::Failed(problem), out),
        }
    }

    /// Stops whatever is being prepared, and sets the status that the host is shown to `opening`.
    pub(super) fn abandon(&mut self, opening: Opening, out: &mut Outbox) {
        self.state.opening = opening;
        match self.state.next.take() {
            Some(Preparation::Parsing { name, .. }) => {
                let key = SpaceKey { generation: self.state.generation, id: name };
                self.supervisor.stop(address::watchdog(&Load::world(&key)), out);
            }
            Some(Preparation::Loading { realm, .. }) => self.stop_all(&realm, out),
            None => {}
        }
    }

    /// Makes the prepared world live, and stops the old one.
    pub(super) fn switch(&mut self, out: &mut Outbox) {
        let Some(Preparation::Loading { realm, .. }) = self.state.next.take() else { return };
        self.state.opening = Opening::Idle;
        if let Some(old) = self.state.live.replace(realm) {
            self.stop_all(&old, out);
            out.emit(Event::WorldChanged { generation: self.state.generation });
        }
    }

    fn stop_all(&mut self, realm: &Realm, out: &mut Outbox) {
        for id in realm.spaces.keys().rev() {
            self.stop_space(&realm.key(id), out);
        }
    }
}
