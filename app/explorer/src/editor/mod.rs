//! The editor's state and operations. `ui::editor` draws it.
//!
//! The editor changes nothing but the texts of a world's files, its [`Documents`]. The runtime reads through the same
//! drafts, so the world that is walked in is the one that would be saved. Each change is made to a copy, in a
//! [`Transaction`], and is committed only if the world can still be read.

mod candidate;
mod control;
mod documents;
mod door_edits;
mod item;
mod owning_world;
mod parsed_documents;
mod pinning;
mod placing;
mod tool;
mod transaction;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use candidate::Candidate;
pub use documents::Documents;
pub(crate) use door_edits::{Nudge, Sides};
use enfilade_authoring::draft::Texts;
use enfilade_messages::definition::{Cinematic, Target};
use enfilade_messages::furnishing::SceneState;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::{ContentHash, SpaceId};
use enfilade_messages::passage::Door;
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::{Problem, Result};
use glam::DAffine3;
pub(crate) use item::{Address, Document, Item, Kind, Sizing};
pub use owning_world::owning_world;
pub use parsed_documents::ParsedDocuments;
use serde_json::Value;
pub(crate) use tool::{Mark, Tool, ToolKind};
pub(crate) use transaction::Transaction;
pub use transaction::joiner;

use crate::background_task::BackgroundTask;
use crate::camera::Rig;
use crate::{OpenedWorld, Platform};

pub(crate) struct Editor {
    /// Whether the editor is showing. It is false while the user walks in the edited world.
    pub is_open: bool,
    pub documents: Documents,
    storage: Box<dyn Storage>,
    platform: Arc<dyn Platform>,
    /// The target that the runtime knows the world by.
    pub target: Target,
    body: Body,
    /// The layer being edited, which is the one that the visitor is in.
    pub layer: SpaceId,
    pub items: Arc<[Item]>,
    /// What `items` was listed from.
    listed: Option<ItemsKey>,
    pub selection: Option<Address>,
    /// An item's record as the form has it. It is committed when the typing or dragging ends.
    pub form: Option<(Address, Value)>,
    pub tool: Tool,
    pub nudge: Option<Nudge>,
    pub candidate: Option<Candidate>,
    /// The camera to go back to when the candidate has been accepted or rejected.
    pub rig_before_candidate: Option<Rig>,
    pub preview: Option<PathPreview>,
    /// Where the camera was in each layer.
    pub cameras: BTreeMap<SpaceId, Pose>,
    /// Where to put the visitor once the world has been opened again.
    pub return_pose: Option<Pose>,
    /// The transform that the last change applied to the whole layer. It is kept until the camera has followed.
    pub frame_change: Option<DAffine3>,
    pub notices: Vec<EditorNotice>,
    /// The texts that the runtime was last given. It is `None` after a capture has changed on disk.
    pub synced_texts: Option<Texts>,
    /// The live world, as of the last frame.
    realm: Option<Arc<Realm>>,
    work: BackgroundTask<Result<Transaction>>,
}

/// Everything that a layer's list of items depends on.
#[derive(PartialEq)]
struct ItemsKey {
    documents_version: u64,
    layer: SpaceId,
    place: ContentHash,
    loaded_assets: usize,
}

/// A camera path that is being played.
pub(crate) struct PathPreview {
    pub path: Cinematic,
    pub elapsed_secs: f64,
}

/// Where the documents are stored.
pub trait Storage {
    /// Whether the world's files are on this machine. Otherwise only the world's own file can be changed.
    fn is_local(&self) -> bool;

    /// Brings back what was not saved last time, as a step that can be undone.
    fn recover(&mut self, _documents: &mut Documents, _notices: &mut Vec<EditorNotice>) {}

    /// Exchanges changes with the store, once in each frame. `revision` is the live world's. Returns whether a capture
    /// has changed.
    fn advance(&mut self, documents: &mut Documents, revision: u32, notices: &mut Vec<EditorNotice>) -> bool;

    /// Writes what is unsaved. A storage that takes each change as it is made has nothing to do.
    fn save(&mut self, _documents: &mut Documents, _notices: &mut Vec<EditorNotice>) {}
}

/// A message for the user of the editor.
pub enum EditorNotice {
    /// A message's id, and the value of its variable `$it`.
    Info(&'static str, String),
    /// The id of a heading, and the error or warning to show under it.
    Problem(&'static str, Problem),
}

impl Editor {
    pub(crate) fn new(platform: Arc<dyn Platform>, opened: OpenedWorld, target: Target, body: Body) -> Self {
        let OpenedWorld { mut documents, mut storage } = opened;
        let synced_texts = Some(documents.texts());
        let mut notices = Vec::new();
        storage.recover(&mut documents, &mut notices);
        let layer = documents.parsed.atlas.main.clone();
        Self {
            is_open: false,
            documents,
            storage,
            platform,
            target,
            body,
            layer,
            items: Arc::default(),
            listed: None,
            selection: None,
            form: None,
            tool: Tool::default(),
            nudge: None,
            candidate: None,
            rig_before_candidate: None,
            preview: None,
            cameras: BTreeMap::new(),
            return_pose: None,
            frame_change: None,
            notices,
            synced_texts,
            realm: None,
            work: BackgroundTask::default(),
        }
    }

    /// Takes in finished work and changes from elsewhere.
    pub(crate) fn advance(&mut self, realm: &Arc<Realm>) {
        self.realm = Some(realm.clone());
        if let Some(transaction) = self.work.finish() {
            self.commit(transaction.flatten());
        }
        let has_new_capture = self.storage.advance(&mut self.documents, realm.revision, &mut self.notices);
        if has_new_capture {
            self.synced_texts = None;
        }
    }

    /// Lists the layer's items again, if anything that they come from has changed.
    pub(crate) fn relist(&mut self, place: &Place, scene_state: Option<&SceneState>) {
        let key = ItemsKey {
            documents_version: self.documents.version,
            layer: self.layer.clone(),
            place: place.hash,
            loaded_assets: scene_state.map_or(0, |state| state.assets.len()),
        };
        if self.listed.as_ref() == Some(&key) {
            return;
        }
        self.listed = Some(key);
        let before = self.selected().cloned();
        self.items = item::all(&self.documents.parsed, &self.layer, place, scene_state).into();
        // The selected item may have moved in its list, or gone. One that has a name is looked for by that name.
        let before = before.filter(|old| !old.name.is_empty());
        let namesake =
            |old: Item| self.items.iter().find(|it| it.address.kind == old.address.kind && it.name == old.name);
        let is_unmoved = self.selected().map(|it| &it.name) == before.as_ref().map(|it| &it.name);
        let found = before.filter(|_| !is_unmoved).and_then(namesake).or(self.selected());
        self.selection = found.map(|item| item.address.clone());
    }

    pub(crate) fn selected(&self) -> Option<&Item> {
        self.items.iter().find(|item| Some(&item.address) == self.selection.as_ref())
    }

    pub(crate) fn select(&mut self, address: Option<Address>) {
        if address != self.selection {
            self.submit_form();
            self.selection = address;
            self.nudge = None;
        }
    }

    /// The selected connector as a door, once its far side is ready.
    pub(crate) fn chosen_door(&self, realm: &Realm) -> Option<Door> {
        let address = self.selection.as_ref().filter(|address| address.kind == Kind::Connector)?;
        let index = address.pointer.rsplit('/').next()?.parse().ok();
        realm.doors(&self.layer, &Default::default()).flatten().find(|door| door.connector == index)
    }

    /// The JSON record of the item at an address.
    pub(crate) fn record(&self, Address { document, pointer, .. }: &Address) -> Option<&Value> {
        self.documents.parsed.tree(*document, &self.layer)?.pointer(pointer)
    }

    pub(crate) fn submit_form(&mut self) {
        if let Some((address, record)) = self.form.take() {
            self.transact(|transaction| transaction.replace_record(&address, record));
        }
    }

    /// Makes a change at once, as one step that can be undone.
    pub(crate) fn transact(&mut self, change: impl FnOnce(&mut Transaction) -> Result<()>) {
        let mut transaction = Transaction::new(&self.documents, self.layer.clone(), self.body);
        self.commit(change(&mut transaction).map(|()| transaction));
    }

    /// Makes a slow change, such as one that reads captures, in the background. Only one runs at a time.
    pub(crate) fn transact_in_background(
        &mut self,
        change: impl FnOnce(&mut Transaction) -> Result<()> + Send + 'static,
    ) {
        if self.is_busy() {
            return self.notices.push(EditorNotice::Info("edit-busy", String::new()));
        }
        let mut transaction = Transaction::new(&self.documents, self.layer.clone(), self.body);
        self.work = BackgroundTask::start(&*self.platform, move || change(&mut transaction).map(|()| transaction));
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.work.is_running()
    }

    fn commit(&mut self, transaction: Result<Transaction>) {
        let committed = transaction.and_then(|mut transaction| {
            transaction.pin_captures(self.realm.as_deref())?;
            let warnings = self.documents.commit(&transaction.base, transaction.joiner.drafts.texts())?;
            Ok((warnings, transaction))
        });
        match committed {
            Ok((warnings, transaction)) => {
                if let Some(warning) = warnings.into_iter().next() {
                    self.notices.push(EditorNotice::Problem("edit-warning", warning));
                }
                self.notices.extend(transaction.notice);
                self.candidate = transaction.candidate.filter(|_| transaction.layer == self.layer);
                self.frame_change = transaction.frame_changes.get(&self.layer).copied().or(self.frame_change);
                self.selection =
                    transaction.added.filter(|_| transaction.layer == self.layer).or(self.selection.take());
            }
            Err(problem) => self.notices.push(EditorNotice::Problem("edit-refused", problem)),
        }
    }

    /// Undoes a step, or redoes one.
    pub(crate) fn undo_or_redo(&mut self, is_redo: bool) {
        self.submit_form();
        if let Err(problem) = self.documents.undo_or_redo(is_redo) {
            self.notices.push(EditorNotice::Problem("edit-refused", problem));
        }
        self.nudge = None;
    }

    pub(crate) fn save(&mut self) {
        self.submit_form();
        self.storage.save(&mut self.documents, &mut self.notices);
    }

    /// Whether spaces can be changed, and files added. A server takes only changes to its world's file.
    pub(crate) fn is_local(&self) -> bool {
        self.storage.is_local()
    }
}
