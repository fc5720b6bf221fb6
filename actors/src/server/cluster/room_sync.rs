//! Keeps a node's rooms in step with the rest of its cluster: the same rooms open, with the same worlds.

use std::collections::BTreeMap;
use std::sync::Weak;

use super::{Bridge, HEARTBEAT_INTERVAL};
use crate::server::ServerState;

impl ServerState {
    /// Waits for heartbeats to say which rooms are busy, opens those, and waits for their flags to arrive. Until that
    /// is done, stopping another node could lose them.
    pub(in crate::server) async fn join_cluster(&self) {
        let Some(bridge) = &self.room_services.bridge else { return };
        tokio::time::sleep(HEARTBEAT_INTERVAL).await;
        self.open_busy_rooms(bridge).await;
        tokio::time::sleep(HEARTBEAT_INTERVAL).await;
    }

    /// Opens busy rooms and compares worlds with the other nodes at intervals, until the server stops.
    ///
    /// Worlds can differ because another node has read a newer version of the file, which the store does not announce.
    /// This node then reads its file again.
    pub(in crate::server) async fn sync_rooms(server_state: Weak<Self>) -> Option<()> {
        // For each room whose nodes disagree, this has the worlds' hashes and how many checks in a row have found them.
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
                if worlds.len() < 2 {
                    continue;
                }
                let checks = match before.remove(&name) {
                    Some((earlier, checks)) if earlier == worlds => checks + 1_u64,
                    _ => 1,
                };
                match checks {
                    // Nothing is done at the first check, since an edit may just be on its way.
                    2 => _ = room.reread().await.inspect_err(|problem| tracing::warn!("{problem}")),
                    5 => tracing::warn!(room = name, "the nodes have different worlds; give each the same files"),
                    _ => {}
                }
                seen.insert(name, (worlds, checks));
            }
        }
    }

    /// Opens every room that has sessions on any node, so that this node can take its share of the layers.
    async fn open_busy_rooms(&self, bridge: &Bridge) {
        for room in bridge.busy_rooms() {
            _ = self
                .rooms
                .open(&room)
                .await
                .inspect_err(|error| tracing::debug!(room, ?error, "a room was not opened"));
        }
    }
}
