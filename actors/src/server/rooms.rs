//! The set of open rooms. A room is opened when somebody asks for it, and an empty one is evicted when the limit is
//! reached.

use std::collections::BTreeMap;
use std::sync::Arc;

use arc_swap::ArcSwap;
use enfilade_messages::{Code, Problem, Result};
use tokio::sync::Mutex;

use super::room::{Room, forget_edits};
use super::{MAIN_ROOM, RoomServices, off_thread};

const MAX_NAME_BYTES: usize = 64;

/// Why a room cannot be opened.
#[derive(Debug)]
pub(super) enum OpenError {
    BadName,
    /// The server has this many rooms, and none is empty.
    Full(usize),
    Stopping,
    /// The room's world or its store has failed.
    Failed(Problem),
}

impl From<OpenError> for Problem {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::BadName => {
                let message = format!("a room's name is up to {MAX_NAME_BYTES} ASCII letters, digits, - and _");
                Self::new(Code::Invalid, message)
            }
            OpenError::Full(limit) => {
                Self::new(Code::TooLarge, format!("all {limit} of this server's rooms are in use"))
            }
            OpenError::Stopping => Self::new(Code::Cancelled, "the server is stopping"),
            OpenError::Failed(problem) => problem,
        }
    }
}

pub(super) struct Rooms {
    room_services: Arc<RoomServices>,
    open: Arc<ArcSwap<BTreeMap<String, Arc<Room>>>>,
    /// Held while a room is being opened or closed. Looking up an open room does not need it. The value counts the
    /// rooms opened so far, and is `None` after shutdown.
    lifecycle: Arc<Mutex<Option<u32>>>,
}

impl Rooms {
    pub(super) fn new(room_services: Arc<RoomServices>) -> Self {
        Self { room_services, open: Arc::default(), lifecycle: Arc::new(Mutex::new(Some(0))) }
    }

    pub(super) fn get(&self, name: &str) -> Option<Arc<Room>> {
        self.open.load().get(if name.is_empty() { MAIN_ROOM } else { name }).cloned()
    }

    pub(super) fn all(&self) -> Vec<Arc<Room>> {
        self.open.load().values().cloned().collect()
    }

    /// Returns the room of this name, opening it if need be. An empty name means the main room.
    pub(super) async fn open(&self, name: &str) -> Result<Arc<Room>, OpenError> {
        let name = if name.is_empty() { MAIN_ROOM } else { name };
        if name.len() > MAX_NAME_BYTES
            || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        {
            return Err(OpenError::BadName);
        }
        if let Some(room) = self.get(name).filter(|room| room.link.collapse().is_none()) {
            return Ok(room);
        }
        // Opening runs in its own task, so that it finishes even if the request is dropped.
        let rooms = Self {
            room_services: self.room_services.clone(),
            open: self.open.clone(),
            lifecycle: self.lifecycle.clone(),
        };
        let opened = tokio::spawn(rooms.open_afresh(name.to_owned())).await;
        opened.unwrap_or_else(|error| Err(OpenError::Failed(Problem::new(Code::Crashed, error.to_string()))))
    }

    async fn open_afresh(self, name: String) -> Result<Arc<Room>, OpenError> {
        let mut lifecycle = self.lifecycle.lock().await;
        let openings = lifecycle.as_mut().ok_or(OpenError::Stopping)?;
        let mut rooms = BTreeMap::clone(&self.open.load());
        let limit = self.room_services.options.limits.rooms;
        // Another request may have opened the room while this one waited for the lock.
        let evicted = match rooms.get(&name) {
            Some(room) if room.link.collapse().is_none() => return Ok(room.clone()),
            Some(collapsed) => Some(collapsed.clone()),
            None if rooms.len() < limit => None,
            None => {
                let empty = rooms.values().find(|room| room.name != MAIN_ROOM && room.is_evictable());
                Some(empty.ok_or(OpenError::Full(limit))?.clone())
            }
        };
        if let Some(evicted) = evicted {
            rooms.remove(&evicted.name);
            self.open.store(rooms.clone().into());
            _ = evicted.close().await.inspect_err(|problem| tracing::warn!("{problem}"));
        }
        let room = Room::open(self.room_services.clone(), name.clone(), *openings).await.map_err(OpenError::Failed)?;
        *openings += 1;
        rooms.insert(name, room.clone());
        self.open.store(rooms.into());
        Ok(room)
    }

    /// Forgets a room's edits, and reads the world's file again if the room is open.
    pub(super) async fn revert(&self, name: String, by: String) -> Result<()> {
        // The lock keeps a closed room from being opened while its edits are being forgotten.
        let lifecycle = self.lifecycle.lock().await;
        let room_services = self.room_services.clone();
        let Some(room) = self.get(&name) else {
            return off_thread(move || forget_edits(&room_services, &name, &by)).await;
        };
        drop(lifecycle);
        room.revert(by).await.map(drop)
    }

    pub(super) async fn close(&self) -> Result<()> {
        *self.lifecycle.lock().await = None;
        let rooms = self.open.swap(Arc::default());
        futures_util::future::join_all(rooms.values().map(|room| room.close())).await.into_iter().collect()
    }
}
