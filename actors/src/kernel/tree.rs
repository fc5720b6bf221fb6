//! Who is running, under whom.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use enfilade_messages::id::ActorPath;
use ractor::{Actor, ActorCell, ActorId, ActorProcessingErr, ActorRef, SupervisionEvent};

use super::Seed;
use super::book::Book;

/// One incarnation of an actor. What it leaves behind, such as timers and jobs, holds this to know when it is void.
#[derive(Clone)]
pub(super) struct Life {
    pub path: ActorPath,
    has_ended: Arc<AtomicBool>,
}

impl Life {
    pub(super) fn has_ended(&self) -> bool {
        self.has_ended.load(Ordering::Relaxed)
    }
}

struct Node {
    life: Life,
    cell: ActorCell,
    supervisor: Option<ActorPath>,
    /// In order of starting.
    children: Vec<ActorPath>,
}

pub(super) struct Tree {
    pub book: Book,
    nodes: BTreeMap<ActorPath, Node>,
    warden: ActorRef<()>,
    obituaries: flume::Receiver<(ActorId, String)>,
    /// Obituaries that came while another was awaited.
    early: BTreeMap<ActorId, String>,
}

impl Tree {
    pub(super) async fn new() -> Self {
        let (sender, obituaries) = flume::bounded(1024);
        let (warden, _) = Actor::spawn(None, Warden(sender), ()).await.expect("the warden cannot fail to start");
        Self { book: Book::default(), nodes: BTreeMap::new(), warden, obituaries, early: BTreeMap::new() }
    }

    pub(super) fn life(&self, path: &ActorPath) -> Option<Life> {
        self.nodes.get(path).map(|node| node.life.clone())
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &ActorPath> {
        self.nodes.keys()
    }

    pub(super) async fn start(&mut self, path: ActorPath, seed: Box<dyn Seed>, supervisor: Option<ActorPath>) {
        self.stop(&path);
        let cell = seed.spawn(path.clone(), &mut self.book, self.warden.get_cell()).await;
        if let Some(parent) = supervisor.as_ref().and_then(|supervisor| self.nodes.get_mut(supervisor)) {
            parent.children.push(path.clone());
        }
        let life = Life { path: path.clone(), has_ended: Arc::default() };
        self.nodes.insert(path, Node { life, cell, supervisor, children: Vec::new() });
    }

    /// Ends an actor, after its children in the reverse order of their starting. Returns its supervisor.
    pub(super) fn stop(&mut self, path: &ActorPath) -> Option<ActorPath> {
        let Node { life, cell, supervisor, children } = self.nodes.remove(path)?;
        children.iter().rev().for_each(|child| _ = self.stop(child));
        life.has_ended.store(true, Ordering::Relaxed);
        cell.kill();
        self.book.strike_out(path);
        if let Some(parent) = supervisor.as_ref().and_then(|supervisor| self.nodes.get_mut(supervisor)) {
            parent.children.retain(|child| child != path);
        }
        supervisor
    }

    /// What an actor that has dropped its turn died of.
    pub(super) async fn cause_of_death(&mut self, path: &ActorPath) -> Option<String> {
        let id = self.nodes.get(path)?.cell.get_id();
        while !self.early.contains_key(&id) {
            self.early.extend([self.obituaries.recv_async().await.ok()?]);
        }
        self.early.remove(&id)
    }
}

impl Drop for Tree {
    /// A ractor actor outlives its last reference, so each must be told.
    fn drop(&mut self) {
        self.stop(&super::address::runtime().path);
        self.warden.kill();
    }
}

/// The ractor supervisor of every shell. It only passes on why they died; their own supervisors decide what follows.
struct Warden(flume::Sender<(ActorId, String)>);

impl Actor for Warden {
    type Msg = ();
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<()>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<()>,
        event: SupervisionEvent,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorFailed(cell, error) = event {
            _ = self.0.send_async((cell.get_id(), error.to_string())).await;
        }
        Ok(())
    }
}
