//! One copy of the world: its runtime, its edits, and what its sessions read.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use arc_swap::ArcSwap;
use enfilade_assets::{Edition, Manifest};
use enfilade_messages::command::Command;
use enfilade_messages::edit::{Deed, Edit};
use enfilade_messages::fault::Fault;
use enfilade_messages::{Code, Problem, Result, ticks_in};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::cluster::{Errand, Terms};
use super::playhouse::Playhouse;
use super::progress::RoomStore;
use super::sessions::Usher;
use super::{House, MAIN_ROOM, off_thread};
use crate::{Amendment, Link, Options, Pace, Role, Runtime, Store};

/// So that whoever opened a room has time to get into it, and nobody can have rooms opened without end.
const LEAST_LIFE_SECS: f64 = 5.0;
/// How often an edit is made again on top of other servers', and how long after a failure theirs are read again.
const MAX_ATTEMPTS: usize = 20;
const CATCHING_UP: Duration = Duration::from_secs(1);
/// How long a node may take to hand a room's layers to the others.
const RETIRING: Duration = Duration::from_secs(5);

/// A world, and the edits that have made it.
type Draft = (Edition, Vec<Edit>);

pub(super) struct Room {
    pub name: String,
    pub house: Arc<House>,
    pub link: Link,
    pub printing: Arc<ArcSwap<Printing>>,
    pub playhouse: Arc<Playhouse>,
    pub usher: Usher,
    /// What raises the scenes.
    stagehand: JoinHandle<()>,
    /// Held for the whole of an edit.
    desk: Mutex<()>,
    runtime: Mutex<Option<Runtime>>,
}

/// The world as the latest edit has left it.
pub(super) struct Printing {
    pub edition: Edition,
    pub manifest: Manifest,
    /// The edits that the store has for it, and the revision of the runtime's world that it is.
    pub edits: Vec<Edit>,
    pub revision: u32,
    /// A hash of the edition's text, for nodes to compare.
    pub digest: u64,
}

impl Printing {
    fn new(edition: Edition, manifest: Manifest, edits: Vec<Edit>, revision: u32) -> Self {
        let hash = blake3::hash(edition.text.as_bytes());
        let digest = u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("it has 32"));
        Self { edition, manifest, edits, revision, digest }
    }
}

impl Room {
    /// Opens it with the edits that the store has. `number` is how many have been opened before.
    pub(super) async fn open(house: Arc<House>, name: String, number: u32) -> Result<Arc<Self>> {
        let options = &house.options;
        let whose = (house.clone(), name.clone());
        let printing = off_thread(move || first_printing(&whose.0, &whose.1, number == 0)).await?;
        let record = options.runtime.record.as_ref().map(|log| match number {
            0 => log.clone(),
            _ => log.with_extension(format!("{name}.{number}.log")),
        });
        let registry = options.store.clone();
        let terms = Terms::default();
        let store =
            Arc::new(RoomStore { registry, room: name.clone(), terms: house.bridge.as_ref().map(|_| terms.clone()) });
        let pace = Pace::RealTime;
        let role = Role::Server;
        let store = Some(store as Arc<dyn Store>);
        let runtime = Runtime::start(Options { pace, role, store, record, ..options.runtime.clone() }).await?;
        runtime.open_atlas(printing.edition.atlas.clone()).await?;

        let link = runtime.link().clone();
        let printing = Arc::new(ArcSwap::from_pointee(printing));
        let (playhouse, stagehand) =
            Playhouse::open(house.clone(), name.clone(), link.clone(), printing.clone(), terms);
        let usher = Usher::start(playhouse.clone());
        let desk = Mutex::new(());
        let runtime = Some(runtime).into();
        let room = Arc::new(Self { name, house, link, printing, playhouse, usher, stagehand, desk, runtime });
        room.house
            .options
            .store
            .bell()
            .into_iter()
            .for_each(|bell| _ = tokio::spawn(Self::follow(Arc::downgrade(&room), bell)));
        Ok(room)
    }

    /// Takes in the edits that other servers make, for as long as the room is open.
    async fn follow(room: Weak<Self>, mut bell: watch::Receiver<()>) {
        let mut complaint = None;
        while let Some(room) = room.upgrade().filter(|room| room.is_running()) {
            let outcome = room.reprint(|room, before| room.catch_up(&before.edition, &before.edits)).await;
            let problem = outcome.err();
            problem.iter().filter(|_| problem != complaint).for_each(|problem| tracing::warn!("{problem}"));
            complaint = problem;
            match complaint {
                Some(_) => tokio::time::sleep(CATCHING_UP).await,
                None if bell.changed().await.is_err() => return,
                None => {}
            }
        }
    }

    /// The world with all the edits that the store has, unless it has just these.
    fn catch_up(&self, edition: &Edition, edits: &[Edit]) -> Result<Option<Draft>> {
        let House { options, target, .. } = &*self.house;
        let library = &options.runtime.library;
        let stored = options.store.edits(&self.name)?;
        let edition = match stored.strip_prefix(edits) {
            Some([]) => return Ok(None),
            Some(later) => library.reedit(edition, later)?,
            None => library.reedit(&library.edition(target)?, &stored)?,
        };
        Ok(Some((edition, stored)))
    }

    /// Whether it may be closed to make way for another.
    pub(super) fn is_spare(&self) -> bool {
        self.population() == 0 && self.link.snapshot().tick > ticks_in(LEAST_LIFE_SECS)
    }

    /// How many are in it, by whichever node.
    pub(super) fn population(&self) -> usize {
        self.playhouse.scene.load().afar.as_ref().map_or(0, |afar| afar.layers.len()).max(self.usher.seated())
    }

    pub(super) fn inject(&self, fault: Fault) -> Result<bool> {
        fault.validate()?;
        if self.usher.strike(&fault) { Ok(true) } else { self.link.inject(fault) }
    }

    /// Checks an edit, stores it, and waits until it is live.
    pub(super) async fn edit(self: Arc<Self>, edit: Edit, by: String) -> Result<Arc<Printing>> {
        self.reprint(move |room, before| {
            let options = &room.house.options;
            for _ in 0..MAX_ATTEMPTS {
                let latest = room.catch_up(&before.edition, &before.edits)?;
                let (base, after) = latest.as_ref().map_or((&before.edition, &before.edits), |(it, edits)| (it, edits));
                let (edition, edits) = options.runtime.library.edit(base, &edit)?;
                room.check_for_room(before, &edition)?;
                if options.store.record(&room.name, &edit.deed(&by), Amendment::Add { after, edits: &edits })? {
                    return Ok(Some((edition, [&after[..], &edits].concat())));
                }
            }
            Err(Problem::new(Code::Store, "other servers kept editing this room meanwhile; try again"))
        })
        .await
    }

    /// Forgets every edit, and reads the world's file again.
    pub(super) async fn revert(self: Arc<Self>, by: String) -> Result<Arc<Printing>> {
        self.reprint(move |room, before| {
            let House { options, target, .. } = &*room.house;
            let edition = options.runtime.library.edition(target)?;
            room.check_for_room(before, &edition)?;
            options.store.record(&room.name, &forgetting(&by, Some(before.edits.len())), Amendment::Clear)?;
            Ok(Some((edition, Vec::new())))
        })
        .await
    }

    /// Reads the world's file again, and keeps the edits.
    pub(super) async fn reread(self: Arc<Self>) -> Result<Arc<Printing>> {
        self.reprint(|room, before| {
            let House { options, target, .. } = &*room.house;
            let library = &options.runtime.library;
            let edits = options.store.edits(&room.name)?;
            let edition = library.reedit(&library.edition(target)?, &edits)?;
            room.check_for_room(before, &edition)?;
            Ok((edition.text != before.edition.text).then_some((edition, edits)))
        })
        .await
    }

    fn check_for_room(&self, before: &Printing, after: &Edition) -> Result<()> {
        let message =
            "that would leave the visitors nowhere to be; first add a layer that anybody may enter, or send them away";
        let is_safe = self.population() == 0 || before.edition.atlas.can_become(&after.atlas);
        is_safe.then_some(()).ok_or_else(|| Problem::new(Code::Invalid, message))
    }

    async fn reprint(
        self: Arc<Self>,
        change: impl FnOnce(&Self, &Printing) -> Result<Option<Draft>> + Send + 'static,
    ) -> Result<Arc<Printing>> {
        let link = self.link.clone();
        let printing = off_thread(move || {
            let _desk = self.desk.lock().unwrap_or_else(PoisonError::into_inner);
            let before = self.printing.load_full();
            let Some((edition, edits)) = change(&self, &before)? else { return Ok(before) };
            let manifest = self.house.manifest(&edition, &self.name, &before.manifest);
            let printing = Arc::new(Printing::new(edition, manifest, edits, before.revision + 1));
            self.printing.store(printing.clone());
            while !self.link.send(Command::Revise(Box::new(printing.edition.atlas.clone()))) && self.is_running() {
                std::thread::sleep(Duration::from_millis(10));
            }
            Ok(printing)
        })
        .await?;
        let is_live = || link.snapshot().realm.as_ref().is_some_and(|realm| realm.revision >= printing.revision);
        // It is stored, so it has been made even if the room is closed before it shows.
        let shown = async { while !is_live() && link.published().await.is_ok() {} };
        _ = tokio::time::timeout(Duration::from_secs(5), shown).await;
        Ok(printing)
    }

    fn is_running(&self) -> bool {
        self.link.collapse().is_none() && self.runtime.lock().is_ok_and(|runtime| runtime.is_some())
    }

    pub(super) async fn close(&self) -> Result<()> {
        if let Some(branch) = &self.playhouse.branch {
            _ = tokio::time::timeout(RETIRING, branch.ask(Errand::Retire)).await;
        }
        self.usher.close().await;
        self.stagehand.abort();
        let runtime = self.runtime.lock().unwrap_or_else(PoisonError::into_inner).take();
        match runtime {
            Some(runtime) => runtime.shut_down().await,
            None => Ok(()),
        }
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.stagehand.abort();
    }
}

fn first_printing(
    house @ House { target, options, bridge, .. }: &House,
    room: &str,
    is_first: bool,
) -> Result<Printing> {
    let library = &options.runtime.library;
    let written = library.edition(target)?;
    if options.forgets_edits && is_first {
        forget_edits(house, room, "server")?;
    }
    let mut edits = options.store.edits(room)?;
    let misfit = |problem: Problem| {
        let cure = if room == MAIN_ROOM { "serve it with --forget-edits" } else { "use `layer revert` on this room" };
        let message = format!(
            "{}; the file has changed under the edits in the store, so change it back, or {cure}",
            problem.message
        );
        problem.with_code(Code::Invalid).with_message(message)
    };
    let mut edition = library.reedit(&written, &edits).map_err(misfit)?;
    // Once they have been exported to the file, that has the last word again. But other nodes may not have the file yet.
    if !edits.is_empty() && bridge.is_none() && edition.atlas == written.atlas {
        options.store.record(room, &forgetting("server", Some(std::mem::take(&mut edits).len())), Amendment::Clear)?;
    }
    // `check` cannot see the edits in a store, so the server gives these warnings itself.
    let warnings = edition.pinning_warnings();
    edition.atlas.notes.extend(warnings);
    let manifest = house.manifest(&edition, room, &Manifest::default());
    Ok(Printing::new(edition, manifest, edits, 0))
}

/// Forgets the edits of a room that is not open, which may be what keeps it from opening.
pub(super) fn forget_edits(House { options, .. }: &House, room: &str, by: &str) -> Result<()> {
    // Edits that cannot be read must be forgotten too.
    match options.store.edits(room).ok().map(|edits| edits.len()) {
        Some(0) => Ok(()),
        count => options.store.record(room, &forgetting(by, count), Amendment::Clear).map(drop),
    }
}

/// How the audit trail tells that a room has gone back to its file.
fn forgetting(by: &str, count: Option<usize>) -> Deed {
    let detail = match count {
        Some(count) => format!("{count} edits were forgotten"),
        None => "edits that could not be read were forgotten".to_owned(),
    };
    Deed::new(by.to_owned(), "world:revert".to_owned(), String::new(), detail)
}
