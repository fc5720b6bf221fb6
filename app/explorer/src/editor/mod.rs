//! The editor's state and operations. `ui::editor` draws it.
//!
//! The editor changes nothing but the texts of a world's files, its [`Documents`]. The runtime reads through the same
//! drafts, so the world that is walked in is the one that would be saved. Each change is made to a copy, in a
//! [`Transaction`], and is committed only if the world can still be read.

mod candidate;
mod disk;
mod documents;
mod door_edits;
mod item;
mod parsed_documents;
mod pinning;
mod placing;
mod server;
mod tool;
mod transaction;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub(super) use candidate::Candidate;
pub(super) use disk::{Disk, check_editable, owning_world};
pub(super) use documents::Documents;
pub(super) use door_edits::{Nudge, Sides};
use enfilade_assets::draft::Texts;
use enfilade_messages::definition::{Cinematic, Target};
use enfilade_messages::furnishing::SceneState;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::{ContentHash, SpaceId};
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::{Problem, Result};
use glam::DAffine3;
pub(super) use item::{Address, Document, Item, Kind, Sizing};
use serde_json::Value;
pub(super) use server::{Server, check_server_editable};
pub(super) use tool::{Mark, Tool, ToolKind};
pub(super) use transaction::Transaction;

use super::background_task::BackgroundTask;
use super::rig::Rig;

pub(super) struct Editor {
    /// Whether the editor is showing. It is false while the user walks in the edited world.
    pub is_open: bool,
    pub documents: Documents,
    storage: Storage,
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
pub(super) struct PathPreview {
    pub path: Cinematic,
    pub elapsed_secs: f64,
}

/// Where the documents are stored.
pub(super) enum Storage {
    Disk(Disk),
    Server(Server),
}

/// A message for the user of the editor.
pub(super) enum EditorNotice {
    /// A message's id, and the value of its variable `$it`.
    Info(&'static str, String),
    /// The id of a heading, and the error or warning to show under it.
    Problem(&'static str, Problem),
}

impl Editor {
    pub(super) fn new(mut documents: Documents, mut storage: Storage, target: Target, body: Body) -> Self {
        let synced_texts = Some(documents.texts());
        let mut notices = Vec::new();
        if let Storage::Disk(disk) = &mut storage {
            disk.recover(&mut documents, &mut notices);
        }
        let layer = documents.parsed.atlas.main.clone();
        Self {
            is_open: false,
            documents,
            storage,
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
    pub(super) fn advance(&mut self, realm: &Arc<Realm>) {
        self.realm = Some(realm.clone());
        if let Some(transaction) = self.work.finish() {
            self.commit(transaction);
        }
        match &mut self.storage {
            Storage::Disk(disk) => {
                let has_new_capture = disk.advance(&mut self.documents, &mut self.notices);
                if has_new_capture {
                    self.synced_texts = None;
                }
            }
            Storage::Server(server) => server.advance(&mut self.documents, realm.revision, &mut self.notices),
        }
    }

    /// Lists the layer's items again, if anything that they come from has changed.
    pub(super) fn relist(&mut self, place: &Place, scene_state: Option<&SceneState>) {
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

    pub(super) fn selected(&self) -> Option<&Item> {
        self.items.iter().find(|item| Some(&item.address) == self.selection.as_ref())
    }

    pub(super) fn select(&mut self, address: Option<Address>) {
        if address != self.selection {
            self.submit_form();
            self.selection = address;
            self.nudge = None;
        }
    }

    /// The JSON record of the item at an address.
    pub(super) fn record(&self, Address { document, pointer, .. }: &Address) -> Option<&Value> {
        self.documents.parsed.tree(*document, &self.layer)?.pointer(pointer)
    }

    pub(super) fn submit_form(&mut self) {
        if let Some((address, record)) = self.form.take() {
            self.transact(|transaction| transaction.replace_record(&address, record));
        }
    }

    /// Makes a change at once, as one step that can be undone.
    pub(super) fn transact(&mut self, change: impl FnOnce(&mut Transaction) -> Result<()>) {
        let mut transaction = Transaction::new(&self.documents, self.layer.clone(), self.body);
        self.commit(change(&mut transaction).map(|()| transaction));
    }

    /// Makes a slow change, such as one that reads captures, on another thread. Only one runs at a time.
    pub(super) fn transact_in_background(
        &mut self,
        change: impl FnOnce(&mut Transaction) -> Result<()> + Send + 'static,
    ) {
        if self.is_busy() {
            return self.notices.push(EditorNotice::Info("edit-busy", String::new()));
        }
        let mut transaction = Transaction::new(&self.documents, self.layer.clone(), self.body);
        self.work = BackgroundTask::start(move || change(&mut transaction).map(|()| transaction));
    }

    pub(super) fn is_busy(&self) -> bool {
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
                if let Some(candidate) = &self.candidate {
                    tracing::debug!(candidate.fit.confidence, "offering a fit");
                }
                self.frame_change = transaction.frame_changes.get(&self.layer).copied().or(self.frame_change);
                self.selection =
                    transaction.added.filter(|_| transaction.layer == self.layer).or(self.selection.take());
            }
            Err(problem) => self.notices.push(EditorNotice::Problem("edit-refused", problem)),
        }
    }

    /// Undoes a step, or redoes one.
    pub(super) fn undo_or_redo(&mut self, is_redo: bool) {
        self.submit_form();
        if let Err(problem) = self.documents.undo_or_redo(is_redo) {
            self.notices.push(EditorNotice::Problem("edit-refused", problem));
        }
        self.nudge = None;
    }

    pub(super) fn save(&mut self) {
        self.submit_form();
        if let Storage::Disk(disk) = &mut self.storage {
            disk.save(&mut self.documents, &mut self.notices);
        }
    }

    /// Whether spaces can be changed, and files added. A server takes only changes to its world's file.
    pub(super) fn is_local(&self) -> bool {
        matches!(self.storage, Storage::Disk(_))
    }
}

fn file_name(url: &str) -> String {
    Path::new(url).file_name().unwrap_or_default().to_string_lossy().into_owned()
}
