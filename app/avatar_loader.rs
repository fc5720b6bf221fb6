//! Loads what belongs to a world and to none of its spaces: avatars, and the sounds of corridors. Nothing that is
//! simulated depends on them, so they need no actor.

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

type LoadSlot = Arc<OnceLock<Option<Asset>>>;

pub(crate) struct AvatarLoader {
    library: Library,
    /// Whether a load is waited for. Otherwise there is nothing until it is done.
    is_blocking: bool,
    loads: RefCell<BTreeMap<String, LoadSlot>>,
}

impl AvatarLoader {
    pub(crate) fn new(library: &Library, is_blocking: bool) -> Self {
        Self { library: library.clone(), is_blocking, loads: RefCell::default() }
    }

    pub(crate) fn forget(&mut self) {
        self.loads.get_mut().clear();
    }

    /// Everybody whom `viewer` might see, each in the avatar that they have chosen once that has loaded.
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

    /// A failure is warned of once.
    pub(crate) fn asset(&self, request: AssetRequest) -> Option<Asset> {
        let mut loads = self.loads.borrow_mut();
        let load = loads.entry(request.url()?.to_owned()).or_insert_with(|| {
            let load = LoadSlot::default();
            let library = self.library.clone();
            let outcome = load.clone();
            let work = move || {
                _ = outcome.set(library.asset(&request).map_err(|problem| warn([&problem.into_warning()])).ok())
            };
            if self.is_blocking {
                work()
            } else {
                _ = std::thread::Builder::new().spawn(work)
            }
            load
        });
        load.get()?.clone()
    }
}
