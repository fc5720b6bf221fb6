//! Loads and caches the assets that belong to a world and to none of its spaces: avatars, and the sounds of corridors.
//! Nothing that is simulated depends on them, so they need no actor.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use enfilade_assets::Library;
use enfilade_messages::furnishing::{Asset, AssetRequest, Form, Payload};
use enfilade_messages::id::VisitorId;
use enfilade_messages::model::Model;
use enfilade_messages::snapshot::Snapshot;
use enfilade_render::Avatar;

use crate::output::warn;

/// The result of one load. It is unset while the load runs, and holds `None` if the load has failed.
type LoadSlot = Arc<OnceLock<Option<Asset>>>;

pub(crate) struct AvatarLoader {
    library: Library,
    /// Whether loads run on the caller's thread. Otherwise each has its own thread, and its asset is `None` until it
    /// ends.
    is_blocking: bool,
    loads: RefCell<BTreeMap<String, LoadSlot>>,
}

impl AvatarLoader {
    pub(crate) fn new(library: &Library, is_blocking: bool) -> Self {
        Self { library: library.clone(), is_blocking, loads: RefCell::default() }
    }

    /// Empties the cache, so that each asset is loaded again.
    pub(crate) fn clear(&mut self) {
        self.loads.get_mut().clear();
    }

    /// The avatars of everybody whom `viewer` might see. Each has its visitor's chosen model once that has loaded.
    pub(crate) fn people<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        viewer: VisitorId,
        eye_height: f64,
    ) -> impl Iterator<Item = Avatar> + 'a {
        Avatar::all_but(snapshot, viewer, eye_height).map(|avatar| {
            let chosen =
                snapshot.company.roster.get(&avatar.figure.visitor).and_then(|member| member.avatar.as_deref());
            let url = chosen.zip(snapshot.realm.as_ref()).and_then(|(name, realm)| realm.atlas.avatars.get(name));
            Avatar { model: url.and_then(|url| self.model(url)), ..avatar }
        })
    }

    pub(crate) fn model(&self, url: &str) -> Option<Arc<Model>> {
        match self.asset(AssetRequest::model(url))?.payload? {
            Payload::Form(Form::Model(model)) => Some(model),
            _ => None,
        }
    }

    /// Returns an asset if it has loaded. The first request for a URL starts the load, and a failure is warned of once.
    pub(crate) fn asset(&self, request: AssetRequest) -> Option<Asset> {
        let mut loads = self.loads.borrow_mut();
        let slot = loads.entry(request.url()?.to_owned()).or_insert_with(|| self.start_load(request));
        slot.get()?.clone()
    }

    fn start_load(&self, request: AssetRequest) -> LoadSlot {
        let slot = LoadSlot::default();
        let library = self.library.clone();
        let result = slot.clone();
        let load = move || {
            let asset = library.asset(&request).map_err(|problem| warn([&problem.into_warning()])).ok();
            _ = result.set(asset);
        };
        if self.is_blocking {
            load();
        } else {
            _ = std::thread::Builder::new().spawn(load);
        }
        slot
    }
}
