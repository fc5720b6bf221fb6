//! Turns an HTTP request into a session: upgrades it to a WebSocket, reads the client's hello, authenticates and
//! identifies the visitor, and opens their room.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use enfilade_messages::company::Member;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;
use enfilade_messages::protocol::GuestProfile;
use enfilade_messages::wire::{CloseReason, FromClient, Hello, MAX_CLIENT_BYTES, MAX_NAME_CHARS, tidy};
use enfilade_messages::{Code, Problem};
use futures_util::StreamExt;
use hyper::upgrade::{OnUpgrade, Upgraded};
use hyper_util::rt::TokioIo;
use tokio::sync::OwnedSemaphorePermit;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;
use tokio_tungstenite::tungstenite::protocol::Role;

use super::api::Failure;
use super::listener::ConnectionGuard;
use super::room::Room;
use super::rooms::OpenError;
use super::session::Arrival;
use super::sessions::cut_off;
use super::{RoomServices, Server, guest_tracker, off_thread};
use crate::socket::{close_gracefully, config, payload};

/// An open WebSocket. It counts against the limits on visitors and connections until it is dropped.
pub(super) struct Socket {
    pub stream: WebSocketStream<TokioIo<Upgraded>>,
    _permit: OwnedSemaphorePermit,
    _connection: Option<ConnectionGuard>,
}

pub(super) async fn upgrade(State(server): State<Server>, request: Request) -> Result<Response, Failure> {
    let no_socket = |why: String| Failure(StatusCode::UPGRADE_REQUIRED, Problem::new(Code::Usage, why));
    let response = create_response_with_body(&request, Body::empty);
    let response = response.map_err(|error| no_socket(format!("this is a WebSocket's address: {error}")))?;
    let (mut request, _) = request.into_parts();
    server.options().check_origin(&request, false)?;
    let upgrade = request.extensions.remove::<OnUpgrade>();
    let upgrade = upgrade.ok_or_else(|| no_socket("the host does not allow upgrades".to_owned()))?;
    let permit = server.0.sockets.clone().try_acquire_owned().map_err(|_| {
        let message =
            format!("the server is stopping, or has all of its {} visitors", server.options().limits.visitors);
        Failure(StatusCode::SERVICE_UNAVAILABLE, Problem::new(Code::Denied, message))
    })?;
    // The upgrade completes only after the response has been sent, so the rest runs in a task.
    tokio::spawn(async move {
        let Ok(Ok(upgraded)) = tokio::time::timeout(server.options().limits.handshake(), upgrade).await else { return };
        let stream = WebSocketStream::from_raw_socket(TokioIo::new(upgraded), Role::Server, config(MAX_CLIENT_BYTES));
        let mut socket = Socket { stream: stream.await, _permit: permit, _connection: request.extensions.remove() };
        match admit(&server, &request, &mut socket).await {
            Ok(Admission { room, visitor, profile, entry }) => {
                room.session_manager.start_session(Arrival { socket, visitor, profile, entry }).await
            }
            Err(close_reason) => {
                tracing::info!(reason = ?close_reason.reason, "a client was turned away");
                server.0.room_services.metrics.count_close_reason(&close_reason);
                close_gracefully(&mut socket.stream, close_reason).await;
            }
        }
    });
    Ok(response)
}

struct Admission {
    room: Arc<Room>,
    visitor: VisitorId,
    profile: GuestProfile,
    entry: guest_tracker::Registration,
}

/// Reads the hello, and decides who the client is and which room they join.
async fn admit(server: &Server, request: &Parts, socket: &mut Socket) -> Result<Admission, CloseReason> {
    let options = server.options();
    let late = |_| CloseReason::new(CloseReason::SILENT, "no hello came in time");
    let Hello { secret, name, room, token, .. } =
        tokio::time::timeout(options.limits.handshake(), hello(socket)).await.map_err(late)??;
    let pass = options.pass(request, Some(&token)).map_err(|why| CloseReason::new(CloseReason::DENIED, why))?;
    if server.0.room_services.bridge.as_ref().is_some_and(|bridge| bridge.is_cut_off()) {
        return Err(cut_off());
    }
    let room = server.0.rooms.open(&room).await.map_err(close_reason_for_room)?;

    let name = Some(tidy(pass.name.as_deref().unwrap_or(&name), MAX_NAME_CHARS)).filter(|name| !name.is_empty());
    let member = Member::new(name.as_deref().unwrap_or("Guest"), pass.is_admin);
    // The store sees only a hash. The two contexts differ, so no secret can impersonate an identity from the host.
    let hash = match pass.identity {
        Some(identity) => blake3::derive_key("Enfilade: a visitor whom the host knows", identity.as_bytes()),
        None => blake3::derive_key("Enfilade: a visitor's secret", secret.as_bytes()),
    };
    let room_services = server.0.room_services.clone();
    let name = member.name.clone();
    let room_name = room.name.clone();
    let (visitor, entry) = off_thread(move || identify(&room_services, &hash, &name, &room_name))
        .await
        .map_err(close_reason_for_failure)?;
    let profile = GuestProfile { member, body: options.runtime.rules.visitor, run_factor: options.run_factor };
    Ok(Admission { room, visitor, profile, entry })
}

/// Finds or creates a visitor's identity, after having the store forget any surplus idle visitors.
fn identify(
    RoomServices { options, guest_tracker, .. }: &RoomServices,
    secret_hash: &[u8; 32],
    name: &str,
    room: &str,
) -> Result<(VisitorId, guest_tracker::Registration), Problem> {
    for (idle, room) in guest_tracker.take_surplus() {
        options.store.forget_idle(&room, idle)?;
    }
    let visitor = options.store.identify(secret_hash, name)?;
    let is_new = options.store.recall(room, visitor).is_ok_and(|saved| saved == Saved::default());
    Ok((visitor, guest_tracker.enter(visitor, room, is_new)))
}

/// Reads the first message, which must be a hello. A few pings may come before it.
async fn hello(socket: &mut Socket) -> Result<Hello, CloseReason> {
    const MAX_PINGS: usize = 4;
    for _ in 0..=MAX_PINGS {
        match payload(socket.stream.next().await)?.map(|bytes| FromClient::decode(&bytes)).transpose()? {
            Some(FromClient::Hello(hello)) => return Ok(hello),
            Some(_) => break,
            None => {}
        }
    }
    Err(CloseReason::new(CloseReason::MALFORMED, "the first message must be a hello"))
}

fn close_reason_for_room(error: OpenError) -> CloseReason {
    let code = match error {
        OpenError::BadName => CloseReason::MALFORMED,
        OpenError::Full(_) => CloseReason::FULL,
        OpenError::Stopping => CloseReason::STOPPING,
        OpenError::Failed(problem) => return close_reason_for_failure(problem),
    };
    CloseReason::new(code, Problem::from(error).message)
}

/// Logs one of the server's own failures, and tells the guest only its code.
fn close_reason_for_failure(problem: Problem) -> CloseReason {
    tracing::warn!("{problem}");
    CloseReason::new(CloseReason::BROKEN, format!("the server has failed with {}; its host can see why", problem.code))
}
