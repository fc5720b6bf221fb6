//! The editor, apart from how it looks.
//!
//! It changes nothing but the texts of a world's files, its [papers]. The runtime reads through the same drafts, so what
//! is walked in is what would be saved. Each change is made on a [bench], to a copy, and is taken only if the world can
//! still be read.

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
    /// False while what has been made is being walked in.
    pub is_open: bool,
    pub documents: Documents,
    storage: Storage,
    /// What the runtime knows the world as.
    pub target: Target,
    body: Body,
    /// The layer that the visitor is in, and all that is in it.
    pub layer: SpaceId,
    pub items: Arc<[Item]>,
    /// What those were listed from: the papers' version, the layer, its place, and how many of its assets had loaded.
    listed: Option<(u64, SpaceId, ContentHash, usize)>,
    pub selection: Option<Address>,
    /// What the form has of something, until whoever is typing or dragging in it has done.
    pub form: Option<(Address, Value)>,
    pub tool: Tool,
    pub nudge: Option<Nudge>,
    pub candidate: Option<Candidate>,
    /// The camera to go back to when the candidate has been accepted or rejected.
    pub rig_before_candidate: Option<Rig>,
    /// A camera path that is being played, and how far it has got.
    pub preview: Option<(Cinematic, f64)>,
    /// Where the camera was in each layer.
    pub cameras: BTreeMap<SpaceId, Pose>,
    /// Where to go back to, once the world has been opened anew.
    pub return_pose: Option<Pose>,
    /// How the last change has moved all of the layer, until the camera has followed.
    pub frame_change: Option<DAffine3>,
    pub notices: Vec<EditorNotice>,
    /// The papers as the runtime last had them; none if a file that they name has changed.
    pub synced_texts: Option<Texts>,
    /// The live world, as of the last frame.
    realm: Option<Arc<Realm>>,
    work: BackgroundTask<Result<Transaction>>,
}

/// Where the papers are kept.
pub(super) enum Storage {
    Disk(Disk),
    Server(Server),
}

/// Something to tell whoever is editing.
pub(super) enum EditorNotice {
    /// A message's id, and what it calls `$it`.
    Info(&'static str, String),
    /// A heading's id, and the cause.
    Failure(&'static str, Problem),
}

impl Editor {
    pub(super) fn new(mut documents: Documents, mut storage: Storage, target: Target, body: Body) -> Self {
        let synced_texts = Some(documents.texts());
        let mut notices = Vec::new();
        if let Storage::Disk(disk) = &mut storage {
            disk.recover(&mut documents, &mut notices);
        }
        let (items, listed, selection, form, tool, nudge, preview, cameras, return_pose, frame_change, work) =
            Default::default();
        let layer = documents.parsed.atlas.main.clone();
        Self {
            is_open: false,
            documents,
            storage,
            target,
            body,
            layer,
            items,
            listed,
            selection,
            form,
            tool,
            nudge,
            candidate: None,
            rig_before_candidate: None,
            preview,
            cameras,
            return_pose,
            frame_change,
            notices,
            synced_texts,
            realm: None,
            work,
        }
    }

    /// Takes in finished work and changes from elsewhere.
    pub(super) fn advance(&mut self, realm: &Arc<Realm>) {
        self.realm = Some(realm.clone());
        self.work.finish().into_iter().for_each(|transaction| self.commit(transaction));
        match &mut self.storage {
            Storage::Disk(disk) => {
                let has_new_capture = disk.advance(&mut self.documents, &mut self.notices);
                self.synced_texts.take_if(|_| has_new_capture);
            }
            Storage::Server(server) => server.advance(&mut self.documents, realm.revision, &mut self.notices),
        }
    }

    /// Lists the layer's items again, if anything that they come from has changed.
    pub(super) fn relist(&mut self, place: &Place, scene_state: Option<&SceneState>) {
        let source =
            (self.documents.version, self.layer.clone(), place.hash, scene_state.map_or(0, |it| it.assets.len()));
        if self.listed.replace(source.clone()) != Some(source) {
            let before = self.selected().cloned();
            self.items = item::all(&self.documents.parsed, &self.layer, place, scene_state).into();
            // What was chosen may be elsewhere in its list now, or gone.
            let before = before.filter(|old| !old.name.is_empty());
            let namesake =
                |old: Item| self.items.iter().find(|it| (it.address.kind, &it.name) == (old.address.kind, &old.name));
            let is_unmoved = self.selected().map(|it| &it.name) == before.as_ref().map(|it| &it.name);
            let found = before.filter(|_| !is_unmoved).and_then(namesake).or(self.selected());
            self.selection = found.map(|item| item.address.clone());
        }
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

    /// The part of a file that something is.
    pub(super) fn record(&self, Address { document, pointer, .. }: &Address) -> Option<&Value> {
        self.documents.parsed.tree(*document, &self.layer)?.pointer(pointer)
    }

    pub(super) fn submit_form(&mut self) {
        if let Some((address, record)) = self.form.take() {
            self.transact(|transaction| transaction.replace_record(&address, record));
        }
    }

    /// Makes a change here and now, as one step that can be undone.
    pub(super) fn transact(&mut self, change: impl FnOnce(&mut Transaction) -> Result<()>) {
        let mut transaction = Transaction::new(&self.documents, self.layer.clone(), self.body);
        self.commit(change(&mut transaction).map(|()| transaction));
    }

    /// The same for one that reads captures.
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
        let transaction = transaction
            .and_then(|mut transaction| transaction.pin_captures(self.realm.as_deref()).map(|()| transaction));
        match transaction.and_then(|transaction| {
            Ok((self.documents.commit(&transaction.base, transaction.joiner.drafts.texts())?, transaction))
        }) {
            Ok((notes, transaction)) => {
                self.notices.extend(notes.into_iter().take(1).map(|note| EditorNotice::Failure("edit-warning", note)));
                self.notices.extend(transaction.notice);
                self.candidate = transaction.candidate.filter(|_| transaction.layer == self.layer);
                if let Some(candidate) = &self.candidate {
                    tracing::debug!(candidate.fit.confidence, "offering a fit");
                }
                self.frame_change = transaction.frame_changes.get(&self.layer).copied().or(self.frame_change);
                self.selection =
                    transaction.added.filter(|_| transaction.layer == self.layer).or(self.selection.take());
            }
            Err(problem) => self.notices.push(EditorNotice::Failure("edit-refused", problem)),
        }
    }

    /// Undoes a step, or redoes one.
    pub(super) fn undo_or_redo(&mut self, is_redo: bool) {
        self.submit_form();
        self.notices.extend(
            self.documents.undo_or_redo(is_redo).err().map(|problem| EditorNotice::Failure("edit-refused", problem)),
        );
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
