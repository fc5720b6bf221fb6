//! The editor, apart from how it looks.
//!
//! It changes nothing but the texts of a world's files, its [papers]. The runtime reads through the same drafts, so what
//! is walked in is what would be saved. Each change is made on a [bench], to a copy, and is taken only if the world can
//! still be read.

mod bench;
mod candidate;
mod disk;
mod item;
mod joinery;
mod papers;
mod pinning;
mod placing;
mod reading;
mod server;
mod tool;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub(super) use bench::Bench;
pub(super) use candidate::Candidate;
pub(super) use disk::{Disk, owner, vet};
use enfilade_assets::draft::Texts;
use enfilade_messages::definition::{Cinematic, Target};
use enfilade_messages::furnishing::Tableau;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::{ContentHash, SpaceId};
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::{Problem, Result};
use glam::DAffine3;
pub(super) use item::{Address, Item, Kind, Sheet, Sizing};
pub(super) use joinery::{Nudge, Sides};
pub(super) use papers::Papers;
use serde_json::Value;
pub(super) use server::{Server, vet_server};
pub(super) use tool::{Mark, Tool, ToolKind};

use super::chore::Chore;
use super::rig::Rig;

pub(super) struct Editor {
    /// False while what has been made is being walked in.
    pub is_open: bool,
    pub papers: Papers,
    home: Home,
    /// What the runtime knows the world as.
    pub target: Target,
    body: Body,
    /// The layer that the visitor is in, and all that is in it.
    pub layer: SpaceId,
    pub items: Arc<[Item]>,
    /// What those were listed from: the papers' version, the layer, its place, and how many of its wares had loaded.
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
    pub rehearsal: Option<(Cinematic, f64)>,
    /// Where the camera was in each layer.
    pub cameras: BTreeMap<SpaceId, Pose>,
    /// Where to go back to, once the world has been opened anew.
    pub comeback: Option<Pose>,
    /// How the last change has moved all of the layer, until the camera has followed.
    pub upheaval: Option<DAffine3>,
    pub news: Vec<News>,
    /// The papers as the runtime last had them; none if a file that they name has changed.
    pub staged: Option<Texts>,
    /// The live world, as of the last frame.
    realm: Option<Arc<Realm>>,
    work: Chore<Result<Bench>>,
}

/// Where the papers are kept.
pub(super) enum Home {
    Disk(Disk),
    Server(Server),
}

/// Something to tell whoever is editing.
pub(super) enum News {
    /// A message's id, and what it calls `$it`.
    Remark(&'static str, String),
    /// A heading's id, and the cause.
    Trouble(&'static str, Problem),
}

impl Editor {
    pub(super) fn new(mut papers: Papers, mut home: Home, target: Target, body: Body) -> Self {
        let staged = Some(papers.texts());
        let mut news = Vec::new();
        if let Home::Disk(disk) = &mut home {
            disk.recover(&mut papers, &mut news);
        }
        let (items, listed, selection, form, tool, nudge, rehearsal, cameras, comeback, upheaval, work) =
            Default::default();
        let layer = papers.reading.atlas.main.clone();
        Self {
            is_open: false,
            papers,
            home,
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
            rehearsal,
            cameras,
            comeback,
            upheaval,
            news,
            staged,
            realm: None,
            work,
        }
    }

    /// Takes in finished work and changes from elsewhere.
    pub(super) fn advance(&mut self, realm: &Arc<Realm>) {
        self.realm = Some(realm.clone());
        self.work.finish().into_iter().for_each(|bench| self.accept(bench));
        match &mut self.home {
            Home::Disk(disk) => {
                let has_new_capture = disk.advance(&mut self.papers, &mut self.news);
                self.staged.take_if(|_| has_new_capture);
            }
            Home::Server(server) => server.advance(&mut self.papers, realm.revision, &mut self.news),
        }
    }

    /// Lists the layer's items again, if anything that they come from has changed.
    pub(super) fn relist(&mut self, place: &Place, tableau: Option<&Tableau>) {
        let source = (self.papers.version, self.layer.clone(), place.hash, tableau.map_or(0, |it| it.wares.len()));
        if self.listed.replace(source.clone()) != Some(source) {
            let before = self.selected().cloned();
            self.items = item::all(&self.papers.reading, &self.layer, place, tableau).into();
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
    pub(super) fn record(&self, Address { sheet, pointer, .. }: &Address) -> Option<&Value> {
        self.papers.reading.tree(*sheet, &self.layer)?.pointer(pointer)
    }

    pub(super) fn submit_form(&mut self) {
        if let Some((address, record)) = self.form.take() {
            self.alter(|bench| bench.fill(&address, record));
        }
    }

    /// Makes a change here and now, as one step that can be undone.
    pub(super) fn alter(&mut self, change: impl FnOnce(&mut Bench) -> Result<()>) {
        let mut bench = Bench::new(&self.papers, self.layer.clone(), self.body);
        self.accept(change(&mut bench).map(|()| bench));
    }

    /// The same for one that reads captures.
    pub(super) fn alter_slowly(&mut self, change: impl FnOnce(&mut Bench) -> Result<()> + Send + 'static) {
        if self.is_busy() {
            return self.news.push(News::Remark("edit-busy", String::new()));
        }
        let mut bench = Bench::new(&self.papers, self.layer.clone(), self.body);
        self.work = Chore::start(move || change(&mut bench).map(|()| bench));
    }

    pub(super) fn is_busy(&self) -> bool {
        self.work.is_running()
    }

    fn accept(&mut self, bench: Result<Bench>) {
        let bench = bench.and_then(|mut bench| bench.pin_captures(self.realm.as_deref()).map(|()| bench));
        match bench.and_then(|bench| Ok((self.papers.commit(&bench.base, bench.joiner.drafts.texts())?, bench))) {
            Ok((notes, bench)) => {
                self.news.extend(notes.into_iter().take(1).map(|note| News::Trouble("edit-warning", note)));
                self.news.extend(bench.remark);
                self.candidate = bench.candidate.filter(|_| bench.layer == self.layer);
                if let Some(candidate) = &self.candidate {
                    tracing::debug!(candidate.fit.confidence, "offering a fit");
                }
                self.upheaval = bench.upheavals.get(&self.layer).copied().or(self.upheaval);
                self.selection = bench.made.filter(|_| bench.layer == self.layer).or(self.selection.take());
            }
            Err(problem) => self.news.push(News::Trouble("edit-refused", problem)),
        }
    }

    /// Undoes a step, or redoes one.
    pub(super) fn retrace(&mut self, is_forward: bool) {
        self.submit_form();
        self.news.extend(self.papers.retrace(is_forward).err().map(|problem| News::Trouble("edit-refused", problem)));
        self.nudge = None;
    }

    pub(super) fn save(&mut self) {
        self.submit_form();
        if let Home::Disk(disk) = &mut self.home {
            disk.save(&mut self.papers, &mut self.news);
        }
    }

    /// Whether spaces can be changed, and files added. A server takes only changes to its world's file.
    pub(super) fn is_local(&self) -> bool {
        matches!(self.home, Home::Disk(_))
    }
}

fn file_name(url: &str) -> String {
    Path::new(url).file_name().unwrap_or_default().to_string_lossy().into_owned()
}
