//! Keeps a node's rooms like the rest of its cluster's: the same ones open, of the same worlds.

use std::collections::BTreeMap;
use std::sync::Weak;

use super::ServerState;
use super::cluster::{Bridge, HEARTBEAT_INTERVAL};

impl ServerState {
    /// Waits to hear which rooms are busy, opens them, and waits to hear of their flags. Only then may another node be stopped.
    pub(super) async fn join_cluster(&self) {
        let Some(bridge) = &self.room_services.bridge else { return };
        tokio::time::sleep(HEARTBEAT_INTERVAL).await;
        self.open_busy_rooms(bridge).await;
        tokio::time::sleep(HEARTBEAT_INTERVAL).await;
    }

    /// A world that is unlike another node's may have been read from its file since, which no store tells of.
    pub(super) async fn sync_rooms(server_state: Weak<Self>) -> Option<()> {
        // For each room: the worlds that there were at the last look, and for how many looks they have been those.
        let mut seen = BTreeMap::new();
        loop {
            tokio::time::sleep(2 * HEARTBEAT_INTERVAL).await;
            let server_state = server_state.upgrade().filter(|server_state| !server_state.sockets.is_closed())?;
            let bridge = server_state.room_services.bridge.as_ref()?;
            let mut before = std::mem::take(&mut seen);
            server_state.open_busy_rooms(bridge).await;
            for room in server_state.rooms.all() {
                let name = room.name.clone();
                let worlds = bridge.worlds_of(&room.name);
                let looks =
                    before.remove(&name).filter(|(then, _)| *then == worlds).map_or(1, |(_, looks)| looks + 1_u64);
                match looks {
                    _ if worlds.len() < 2 => continue,
                    // At first, an edit may only be on its way.
                    2 => _ = room.reread().await.inspect_err(|problem| tracing::warn!("{problem}")),
                    5 => tracing::warn!(room = name, "the nodes have different worlds; give each the same files"),
                    _ => {}
                }
                seen.insert(name, (worlds, looks));
            }
        }
    }

    /// So that this node can take its share of their layers.
    async fn open_busy_rooms(&self, bridge: &Bridge) {
        for room in bridge.busy_rooms() {
            _ = self.rooms.open(&room).await.inspect_err(|problem| tracing::debug!(room, "{problem}"));
        }
    }
}
