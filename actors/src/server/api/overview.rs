//! The REST routes that report on a room: its layers and nodes, its actors, and its audit trail.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use enfilade_messages::definition::Layer;
use enfilade_messages::edit::AuditEntry;
use enfilade_messages::realm::Residency;
use enfilade_messages::vitals::Vitals;
use serde::Deserialize;
use serde_json::{Value, json};

use super::edits::as_written;
use super::{AdminRoom, Failure, bad_request, without_fetched_text};
use crate::server::{Server, off_thread};

const MAX_AUDIT_ENTRIES: usize = 1000;

pub(super) async fn overview(State(server): State<Server>, AdminRoom { room, .. }: AdminRoom) -> Json<Value> {
    let nodes = match &room.room_feed.room_node {
        Some(room_node) => room_node.nodes().await,
        None => Vec::new(),
    };
    let world_revision = room.world_revision.load();
    let snapshot = room.link.snapshot();
    let world_source = &world_revision.world_source;
    let atlas = &world_revision.world_source.atlas;
    let interest_index = room.room_feed.interest_index.load();
    let occupied = match &interest_index.cluster_view {
        Some(cluster_view) => Vec::from_iter(cluster_view.layers.values()),
        None => Vec::from_iter(snapshot.visitors.iter().map(|visitor| &visitor.space.id)),
    };
    let mut counts = BTreeMap::<_, usize>::new();
    for layer in occupied {
        *counts.entry(layer).or_default() += 1;
    }
    // A layer is named after its map, unless several share that map. Those are named by their keys.
    let mut uses = BTreeMap::<_, usize>::new();
    for layer in atlas.layers() {
        *uses.entry(&layer.map).or_default() += 1;
    }
    let describe = |layer: &Layer| {
        let residency = snapshot.realm.as_ref().and_then(|realm| realm.spaces.get(&layer.key));
        let state = match residency {
            None => "unloaded",
            Some(Residency::Ready(_)) => "ready",
            Some(Residency::Loading { .. } | Residency::Warming(_)) => "loading",
            Some(Residency::Quarantined(..) | Residency::Failed(_)) => "failed",
        };
        let map = world_source.space_def(layer).ok().filter(|_| uses[&layer.map] == 1);
        let own_name = map.map_or(&*layer.key.0, |map| &map.name);
        let problem = residency.and_then(Residency::problem).cloned().map(without_fetched_text);
        json!({
            "layer": as_written(world_source, layer),
            "name": layer.display_name.as_deref().unwrap_or(own_name),
            "state": state,
            "problem": problem.map(|problem| problem.to_string()),
            "visitors": counts.get(&layer.key).unwrap_or(&0),
        })
    };
    let links = atlas.layers().iter().flat_map(|layer| {
        let connectors = world_source.space_def(layer).into_iter().flat_map(|map| &map.layer.connectors);
        let links = connectors.flat_map(|connector| &connector.connector_info.to);
        links.map(|link| json!({ "from": layer.key, "to": atlas.key_of(link), "type": link.kind }))
    });
    let rooms =
        server.0.rooms.all().into_iter().map(|room| json!({ "name": room.name, "visitors": room.population() }));
    Json(json!({
        "name": atlas.name,
        "room": room.name,
        "rooms": Vec::from_iter(rooms),
        "nodes": nodes,
        "edits": world_revision.edits.len(),
        "main": atlas.main,
        "layers": Vec::from_iter(atlas.layers().iter().map(describe)),
        "corridors": atlas.corridors,
        "links": Vec::from_iter(links),
    }))
}

pub(super) async fn actors(AdminRoom { room, .. }: AdminRoom) -> Json<Value> {
    let describe = |vitals: &Vitals| {
        json!({
            "actor": vitals.actor.name,
            "level": vitals.level,
            "queued": vitals.queued,
            "meanMicros": vitals.mean_turn.as_micros() as u64,
            "slowestMicros": vitals.slowest_turn.as_micros() as u64,
            "restarts": vitals.restarts,
            "behind": vitals.behind,
        })
    };
    let sessions = room.session_manager.vitals().await;
    Json(room.link.vitals().iter().chain(&sessions).map(describe).collect())
}

#[derive(Deserialize)]
pub(super) struct AuditPage {
    before: Option<u64>,
    limit: Option<usize>,
}

pub(super) async fn audit(
    AdminRoom { room, .. }: AdminRoom,
    page: Result<Query<AuditPage>, QueryRejection>,
) -> Result<Json<Vec<AuditEntry>>, Failure> {
    let Query(AuditPage { before, limit }) = page.map_err(bad_request)?;
    let before = before.unwrap_or(u64::MAX);
    let limit = limit.unwrap_or(100).min(MAX_AUDIT_ENTRIES);
    Ok(Json(off_thread(move || room.room_services.options.store.audit(&room.name, before, limit)).await?))
}
