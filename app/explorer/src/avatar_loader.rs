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
use enfilade_messages::{Problem, Result};
use enfilade_render::Avatar;

use crate::Platform;

/// The result of one load. It is unset while the load runs, and holds `None` if the load has failed.
type LoadSlot = Arc<OnceLock<Option<Asset>>>;

/// A cache of a world's own assets, which loads each when it is first asked for.
pub struct AvatarLoader {
    library: Library,
    mode: Mode,
    loads: RefCell<BTreeMap<String, LoadSlot>>,
}

enum Mode {
    Blocking { warn: fn(&Problem) },
    Background(Arc<dyn Platform>),
}

impl AvatarLoader {
    /// Makes a loader that waits for each load, and passes each failure to `warn`.
    pub fn blocking(library: &Library, warn: fn(&Problem)) -> Self {
        Self { library: library.clone(), mode: Mode::Blocking { warn }, loads: RefCell::default() }
    }

    /// Makes a loader whose assets are `None` until they have loaded.
    pub(crate) fn in_background(library: &Library, platform: Arc<dyn Platform>) -> Self {
        Self { library: library.clone(), mode: Mode::Background(platform), loads: RefCell::default() }
    }

    /// Empties the cache, so that each asset is loaded again.
    pub(crate) fn clear(&mut self) {
        self.loads.get_mut().clear();
    }

    /// The avatars of everybody whom `viewer` might see. Each has its visitor's chosen model once that has loaded.
    pub fn people<'a>(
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
    pub fn asset(&self, request: AssetRequest) -> Option<Asset> {
        let mut loads = self.loads.borrow_mut();
        let slot = loads.entry(request.url()?.to_owned()).or_insert_with(|| self.start_load(request));
        slot.get()?.clone()
    }

    fn start_load(&self, request: AssetRequest) -> LoadSlot {
        let slot = LoadSlot::default();
        let result = slot.clone();
        let keep = move |loaded: Result<Asset>, warn: &dyn Fn(&Problem)| {
            _ = result.set(loaded.map_err(|problem| warn(&problem.into_warning())).ok());
        };
        match &self.mode {
            Mode::Blocking { warn } => keep(self.library.asset(&request), warn),
            Mode::Background(platform) => {
                let logger = platform.clone();
                let on_asset = Box::new(move |loaded| keep(loaded, &|warning| logger.warn(warning)));
                _ = platform.load_asset(&self.library, request, on_asset);
            }
        }
        slot
    }
}
