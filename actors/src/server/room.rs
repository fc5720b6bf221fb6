//! A room: one running copy of the world, with its own runtime, sessions and edits. This file opens and closes a room,
//! and validates, stores and applies edits to it, including those that other servers make.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use arc_swap::ArcSwap;
use enfilade_authoring::{Manifest, RequestError, WorldSource};
use enfilade_messages::command::Command;
use enfilade_messages::edit::{AuditAction, Edit};
use enfilade_messages::fault::Fault;
use enfilade_messages::{Code, Problem, Result, ticks_in};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::progress::{LeaseTerms, RoomStore};
use super::room_feed::RoomFeed;
use super::sessions::SessionManager;
use super::{MAIN_ROOM, RoomServices, off_thread};
use crate::{EditLogOp, Link, Pace, Role, Runtime, Store};

/// A room is not evicted sooner than this, so that whoever opened it has time to join, and nobody can make rooms churn.
const MIN_LIFETIME_SECS: f64 = 5.0;
/// How often an edit is tried when other servers' edits keep getting in first.
const MAX_ATTEMPTS: usize = 20;
/// How long after a failure other servers' edits are read again.
const CATCH_UP_RETRY_DELAY: Duration = Duration::from_secs(1);
/// How long a node may take to hand a room's layers to the others.
const RETIRE_TIMEOUT: Duration = Duration::from_secs(5);

/// A world, and the edits that have made it from its file.
struct EditedWorld {
    world_source: WorldSource,
    edits: Vec<Edit>,
}

pub(super) struct Room {
    pub name: String,
    pub room_services: Arc<RoomServices>,
    pub link: Link,
    pub world_revision: Arc<ArcSwap<WorldRevision>>,
    pub room_feed: Arc<RoomFeed>,
    pub session_manager: SessionManager,
    /// The task that publishes to `room_feed`.
    feed_task: JoinHandle<()>,
    /// Held for the whole of an edit.
    edit_lock: Mutex<()>,
    /// `None` once the room has been closed.
    runtime: Mutex<Option<Runtime>>,
}

/// The world as the latest edit has left it.
pub(super) struct WorldRevision {
    pub world_source: WorldSource,
    pub manifest: Manifest,
    /// The edits that the store has for the room.
    pub edits: Vec<Edit>,
    /// The number that the runtime's realm has once this revision is live.
    pub revision: u32,
    /// A hash of the world's text, for nodes to compare.
    #[cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "only the nodes of a cluster compare worlds"))]
    pub digest: u64,
}

impl WorldRevision {
    fn new(world_source: WorldSource, manifest: Manifest, edits: Vec<Edit>, revision: u32) -> Self {
        let hash = blake3::hash(world_source.text.as_bytes());
        let digest = u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("it has 32"));
        Self { world_source, manifest, edits, revision, digest }
    }
}

impl Room {
    /// Opens a room with the edits that the store has for it. `number` is how many rooms have been opened before.
    pub(super) async fn open(room_services: Arc<RoomServices>, name: String, number: u32) -> Result<Arc<Self>> {
        let options = &room_services.options;
        let world_revision = {
            let room_services = room_services.clone();
            let name = name.clone();
            off_thread(move || first_world_revision(&room_services, &name, number == 0)).await?
        };
        let record = options.runtime.record.as_ref().map(|log| match number {
            0 => log.clone(),
            _ => log.with_extension(format!("{name}.{number}.log")),
        });
        let registry = options.store.clone();
        let terms = LeaseTerms::default();
        let store = Arc::new(RoomStore {
            registry,
            room: name.clone(),
            terms: room_services.bridge.as_ref().map(|_| terms.clone()),
        });
        let mut runtime_options = options.runtime.clone().with_pace(Pace::RealTime).with_record(record);
        runtime_options.role = Role::Server;
        runtime_options.store = Some(store as Arc<dyn Store>);
        let runtime = Runtime::start(runtime_options).await?;
        runtime.open_atlas(world_revision.world_source.atlas.clone()).await?;

        let link = runtime.link().clone();
        let world_revision = Arc::new(ArcSwap::from_pointee(world_revision));
        let (room_feed, feed_task) =
            RoomFeed::open(room_services.clone(), name.clone(), link.clone(), world_revision.clone(), terms);
        let session_manager = SessionManager::start(room_feed.clone());
        let edit_lock = Mutex::new(());
        let runtime = Some(runtime).into();
        let room = Arc::new(Self {
            name,
            room_services,
            link,
            world_revision,
            room_feed,
            session_manager,
            feed_task,
            edit_lock,
            runtime,
        });
        if let Some(edits_changed) = room.room_services.options.store.bell() {
            tokio::spawn(Self::follow_edits(Arc::downgrade(&room), edits_changed));
        }
        Ok(room)
    }

    /// Applies the edits that other servers make, for as long as the room is open.
    async fn follow_edits(room: Weak<Self>, mut edits_changed: watch::Receiver<()>) {
        let mut last_problem = None;
        while let Some(room) = room.upgrade().filter(|room| room.is_running()) {
            let outcome =
                room.publish_revision(|room, before| room.catch_up(&before.world_source, &before.edits)).await;
            let problem = outcome.err();
            // A problem that repeats is logged once.
            if problem != last_problem
                && let Some(problem) = &problem
            {
                tracing::warn!("{problem}");
            }
            last_problem = problem;
            if last_problem.is_some() {
                tokio::time::sleep(CATCH_UP_RETRY_DELAY).await;
            } else if edits_changed.changed().await.is_err() {
                return;
            }
        }
    }

    /// Returns the world with all the edits that the store has, or `None` if those are exactly `edits`.
    fn catch_up(&self, world_source: &WorldSource, edits: &[Edit]) -> Result<Option<EditedWorld>> {
        let RoomServices { options, target, .. } = &*self.room_services;
        let library = &options.runtime.library;
        let stored = options.store.edits(&self.name)?;
        let world_source = match stored.strip_prefix(edits) {
            Some([]) => return Ok(None),
            Some(later) => world_source.reedit(library, later)?,
            // The edits have been reverted meanwhile, so the world is rebuilt from its file.
            None => WorldSource::open_to_publish(library, target)?.reedit(library, &stored)?,
        };
        Ok(Some(EditedWorld { world_source, edits: stored }))
    }

    /// Whether the room may be closed to make way for another.
    pub(super) fn is_evictable(&self) -> bool {
        self.population() == 0 && self.link.snapshot().tick > ticks_in(MIN_LIFETIME_SECS)
    }

    /// How many visitors are in the room, through any node.
    pub(super) fn population(&self) -> usize {
        let interest_index = self.room_feed.interest_index.load();
        let in_cluster = interest_index.cluster_view.as_ref().map_or(0, |view| view.layers.len());
        in_cluster.max(self.session_manager.session_count())
    }

    pub(super) fn inject(&self, fault: Fault) -> Result<bool> {
        fault.validate()?;
        if self.session_manager.inject(&fault) { Ok(true) } else { self.link.inject(fault) }
    }

    /// Checks an edit, stores it, and waits until it is live.
    pub(super) async fn edit(self: Arc<Self>, edit: Edit, by: String) -> Result<Arc<WorldRevision>, RequestError> {
        self.publish_revision(move |room, before| {
            let options = &room.room_services.options;
            // Other servers may share the store, which accepts an edit only on top of exactly the edits that it was
            // checked against. If it refuses, this catches up and tries again.
            for _ in 0..MAX_ATTEMPTS {
                let latest = room.catch_up(&before.world_source, &before.edits)?;
                let (base, after) = match &latest {
                    Some(latest) => (&latest.world_source, &latest.edits),
                    None => (&before.world_source, &before.edits),
                };
                let (world_source, edits) = base.edit(&options.runtime.library, &edit)?;
                room.check_visitors_can_stay(before, &world_source)?;
                if options.store.record(&room.name, &edit.audit_action(&by), EditLogOp::Add { after, edits: &edits })? {
                    return Ok(Some(EditedWorld { world_source, edits: [&after[..], &edits].concat() }));
                }
            }
            Err(Problem::new(Code::Store, "other servers kept editing this room meanwhile; try again").into())
        })
        .await
    }

    /// Forgets every edit, and reads the world's file again.
    pub(super) async fn revert(self: Arc<Self>, by: String) -> Result<Arc<WorldRevision>> {
        self.publish_revision(move |room, before| {
            let RoomServices { options, target, .. } = &*room.room_services;
            let world_source = WorldSource::open_to_publish(&options.runtime.library, target)?;
            room.check_visitors_can_stay(before, &world_source)?;
            options.store.record(&room.name, &revert_action(&by, Some(before.edits.len())), EditLogOp::Clear)?;
            Ok(Some(EditedWorld { world_source, edits: Vec::new() }))
        })
        .await
    }

    /// Reads the world's file again, and keeps the edits.
    #[cfg(feature = "cluster")]
    pub(super) async fn reread(self: Arc<Self>) -> Result<Arc<WorldRevision>> {
        self.publish_revision(|room, before| {
            let RoomServices { options, target, .. } = &*room.room_services;
            let library = &options.runtime.library;
            let edits = options.store.edits(&room.name)?;
            let world_source = WorldSource::open_to_publish(library, target)?.reedit(library, &edits)?;
            room.check_visitors_can_stay(before, &world_source)?;
            Ok((world_source.text != before.world_source.text).then_some(EditedWorld { world_source, edits }))
        })
        .await
    }

    fn check_visitors_can_stay(&self, before: &WorldRevision, after: &WorldSource) -> Result<()> {
        let message =
            "that would leave the visitors nowhere to be; first add a layer that anybody may enter, or send them away";
        let is_safe = self.population() == 0 || before.world_source.atlas.can_become(&after.atlas);
        if is_safe { Ok(()) } else { Err(Problem::new(Code::Invalid, message)) }
    }

    /// Runs [`Self::revise`] on a blocking thread, and then waits a few seconds at most for the revision to be live.
    async fn publish_revision<E: From<Problem> + Send + 'static>(
        self: Arc<Self>,
        change: impl FnOnce(&Self, &WorldRevision) -> Result<Option<EditedWorld>, E> + Send + 'static,
    ) -> Result<Arc<WorldRevision>, E> {
        let link = self.link.clone();
        let world_revision = off_thread(move || Ok(self.revise(change))).await??;
        let is_live = || link.snapshot().realm.as_ref().is_some_and(|realm| realm.revision >= world_revision.revision);
        // The change is stored, so it has succeeded even if the room closes before it shows.
        let shown = async { while !is_live() && link.published().await.is_ok() {} };
        _ = tokio::time::timeout(Duration::from_secs(5), shown).await;
        Ok(world_revision)
    }

    /// Runs `change` under the edit lock. If it returns a new world, that becomes the next revision and is sent to the
    /// runtime.
    fn revise<E>(
        &self,
        change: impl FnOnce(&Self, &WorldRevision) -> Result<Option<EditedWorld>, E>,
    ) -> Result<Arc<WorldRevision>, E> {
        let _guard = self.edit_lock.lock().unwrap_or_else(PoisonError::into_inner);
        let before = self.world_revision.load_full();
        let Some(EditedWorld { world_source, edits }) = change(self, &before)? else { return Ok(before) };
        let manifest = self.room_services.manifest(&world_source, &self.name, &before.manifest);
        let world_revision = Arc::new(WorldRevision::new(world_source, manifest, edits, before.revision + 1));
        self.world_revision.store(world_revision.clone());
        // The runtime counts revisions itself, so none may be skipped: a full queue is waited out.
        while !self.link.send(Command::Revise(Box::new(world_revision.world_source.atlas.clone()))) && self.is_running()
        {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(world_revision)
    }

    fn is_running(&self) -> bool {
        self.link.collapse().is_none() && self.runtime.lock().is_ok_and(|runtime| runtime.is_some())
    }

    /// Hands the room's layers to other nodes, ends its sessions and stops its runtime, in that order.
    pub(super) async fn close(&self) -> Result<()> {
        if let Some(room_node) = &self.room_feed.room_node {
            _ = tokio::time::timeout(RETIRE_TIMEOUT, room_node.retire()).await;
        }
        self.session_manager.close().await;
        self.feed_task.abort();
        let runtime = self.runtime.lock().unwrap_or_else(PoisonError::into_inner).take();
        match runtime {
            Some(runtime) => runtime.shut_down().await,
            None => Ok(()),
        }
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        self.feed_task.abort();
    }
}

/// Reads a room's world from its file, and applies the stored edits. `is_first` is true for the server's first room.
fn first_world_revision(
    room_services @ RoomServices { target, options, bridge, .. }: &RoomServices,
    room: &str,
    is_first: bool,
) -> Result<WorldRevision> {
    let library = &options.runtime.library;
    let written = WorldSource::open_to_publish(library, target)?;
    if options.forgets_edits && is_first {
        forget_edits(room_services, room, "server")?;
    }
    let mut edits = options.store.edits(room)?;
    let explain_mismatch = |problem: Problem| {
        let remedy = if room == MAIN_ROOM { "serve it with --forget-edits" } else { "use `layer revert` on this room" };
        let message = format!(
            "{}; the file has changed under the edits in the store, so change it back, or {remedy}",
            problem.message
        );
        problem.with_code(Code::Invalid).with_message(message)
    };
    let mut world_source = written.reedit(library, &edits).map_err(explain_mismatch)?;
    // Edits that change nothing have been exported to the file, so they are dropped. A cluster keeps them, since other
    // nodes may not have the new file yet.
    if !edits.is_empty() && bridge.is_none() && world_source.atlas == written.atlas {
        options.store.record(room, &revert_action("server", Some(edits.len())), EditLogOp::Clear)?;
        edits.clear();
    }
    // `check` cannot see the edits in a store, so the server gives these warnings itself.
    let warnings = world_source.pinning_warnings();
    world_source.atlas.notes.extend(warnings);
    let manifest = room_services.manifest(&world_source, room, &Manifest::default());
    Ok(WorldRevision::new(world_source, manifest, edits, 0))
}

/// Forgets the edits of a room that is not open, which may be what keeps it from opening.
pub(super) fn forget_edits(RoomServices { options, .. }: &RoomServices, room: &str, by: &str) -> Result<()> {
    // Edits that cannot be read must be forgotten too.
    match options.store.edits(room).ok().map(|edits| edits.len()) {
        Some(0) => Ok(()),
        count => options.store.record(room, &revert_action(by, count), EditLogOp::Clear).map(drop),
    }
}

/// The audit trail's entry for a room that has gone back to its file. `count` is `None` if the edits were unreadable.
fn revert_action(by: &str, count: Option<usize>) -> AuditAction {
    let detail = match count {
        Some(count) => format!("{count} edits were forgotten"),
        None => "edits that could not be read were forgotten".to_owned(),
    };
    AuditAction::new(by.to_owned(), "world:revert".to_owned(), String::new(), detail)
}
