//! Counts a server's events and traffic, and serves `/healthz`, and `/metrics` in Prometheus's text format. Anybody may
//! read those, so they name no room and no visitor.

use std::fmt::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use enfilade_messages::event::Event;
use enfilade_messages::wire::CloseReason;

use super::cluster::Bridge;
use super::room::Room;
use super::{MAIN_ROOM, Server};

#[derive(Default)]
pub(super) struct Metrics {
    joins: AtomicU64,
    passages: AtomicU64,
    corrections: AtomicU64,
    failures: AtomicU64,
    store_errors: AtomicU64,
    turned_away: AtomicU64,
    received: MessageCounter,
    sent: MessageCounter,
}

#[derive(Default)]
struct MessageCounter {
    messages: AtomicU64,
    bytes: AtomicU64,
}

impl Metrics {
    pub(super) fn count_event(&self, event: &Event) {
        let counter = match event {
            Event::VisitorJoined { .. } => &self.joins,
            Event::SpaceChanged { .. } => &self.passages,
            Event::VisitorCorrected { .. } => &self.corrections,
            Event::ActorFailed { .. } => &self.failures,
            Event::StoreError { .. } => &self.store_errors,
            _ => return,
        };
        counter.fetch_add(1, Relaxed);
    }

    /// Counts a connection as turned away if it was closed for breaking a rule.
    pub(super) fn count_close_reason(&self, close_reason: &CloseReason) {
        if (CloseReason::VERSION..=CloseReason::SILENT).contains(&close_reason.code) {
            self.count_turned_away();
        }
    }

    pub(super) fn count_turned_away(&self) {
        self.turned_away.fetch_add(1, Relaxed);
    }

    pub(super) fn count_received(&self, bytes: usize) {
        self.received.add(bytes);
    }

    pub(super) fn count_sent(&self, bytes: usize) {
        self.sent.add(bytes);
    }
}

impl MessageCounter {
    fn add(&self, bytes: usize) {
        self.messages.fetch_add(1, Relaxed);
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }
}

pub(super) async fn health(State(server): State<Server>) -> (StatusCode, &'static str) {
    let bridge = server.0.room_services.bridge.as_deref();
    if bridge.is_some_and(Bridge::is_cut_off) {
        (StatusCode::SERVICE_UNAVAILABLE, "it is cut off from its cluster\n")
    } else if bridge.is_some_and(Bridge::is_draining) {
        (StatusCode::SERVICE_UNAVAILABLE, "it is draining\n")
    } else if server.link(MAIN_ROOM).is_some_and(|link| link.collapse().is_none()) {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the main room is not running\n")
    }
}

pub(super) async fn exposition(State(server): State<Server>) -> impl IntoResponse {
    let counts = &server.0.room_services.metrics;
    let rooms = server.0.rooms.all();
    let mut page = String::new();
    let over_rooms = |count: fn(&Room) -> usize| rooms.iter().map(|room| count(room) as u64).sum::<u64>();
    let gauges = [
        ("rooms", "Rooms that are open.", rooms.len() as u64),
        ("visitors", "Visitors who have a session.", over_rooms(|room| room.session_manager.session_count())),
        (
            "visitors_judged",
            "Visitors who are in layers that this server acts for.",
            over_rooms(|room| room.link.snapshot().company.roster.len()),
        ),
        (
            "layers_loaded",
            "Layers that are in memory, in all rooms.",
            over_rooms(|room| room.link.snapshot().spaces.len()),
        ),
        (
            "edits",
            "Edits that are stored for the open rooms.",
            over_rooms(|room| room.world_revision.load().edits.len()),
        ),
    ];
    let ticks = AtomicU64::new(server.link(MAIN_ROOM).map_or(0, |link| link.snapshot().tick));
    // The traffic counts are made atomics only so that they fit in the table of counters.
    let traffic = server.0.room_services.bridge.as_deref().map(Bridge::traffic).unwrap_or_default().map(AtomicU64::new);
    let counters = [
        ("ticks_total", "Ticks of the main room; 60 a second while it keeps up.", &ticks),
        ("joins_total", "Visitors who have come in.", &counts.joins),
        ("passages_total", "Moves from one layer to another.", &counts.passages),
        ("corrections_total", "Moves that were turned down.", &counts.corrections),
        ("turned_away_total", "Connections that were refused or closed for breaking a rule.", &counts.turned_away),
        ("actor_failures_total", "Actors that panicked, hung or were killed.", &counts.failures),
        ("store_errors_total", "Times that the store began to fail.", &counts.store_errors),
        ("received_messages_total", "Messages from clients.", &counts.received.messages),
        ("received_bytes_total", "Their bytes, without framing.", &counts.received.bytes),
        ("sent_messages_total", "Messages to clients.", &counts.sent.messages),
        ("sent_bytes_total", "Their bytes, without framing.", &counts.sent.bytes),
        ("cluster_received_bytes_total", "Bytes from NATS, with its framing.", &traffic[0]),
        ("cluster_sent_bytes_total", "Bytes to NATS, with its framing.", &traffic[1]),
    ];
    let mut write_metric = |kind: &str, name: &str, help: &str, value: u64| {
        _ = writeln!(page, "# HELP enfilade_{name} {help}\n# TYPE enfilade_{name} {kind}\nenfilade_{name} {value}");
    };
    for (name, help, value) in gauges {
        write_metric("gauge", name, help, value);
    }
    for (name, help, count) in counters {
        write_metric("counter", name, help, count.load(Relaxed));
    }
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page)
}
