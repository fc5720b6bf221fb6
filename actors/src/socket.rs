//! WebSocket helpers that the server and the client share: configuration, reading a payload, and closing.

use std::time::Duration;

use enfilade_messages::wire::CloseReason;
use futures_util::StreamExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::error::CapacityError;
use tokio_tungstenite::tungstenite::protocol::{CloseFrame, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Bytes, Error, Message};

/// The most bytes of a reason that a close frame holds.
const MAX_REASON_BYTES: usize = 123;

/// The configuration of a socket that accepts messages of up to `max_bytes`. The buffers are small, since a server has
/// thousands of sockets.
pub(crate) fn config(max_bytes: usize) -> Option<WebSocketConfig> {
    let config = WebSocketConfig::default().read_buffer_size(4096).write_buffer_size(4096);
    Some(config.max_message_size(Some(max_bytes)).max_frame_size(Some(max_bytes)))
}

/// Extracts the bytes of a binary message from an item of a socket's stream, or `None` for a ping or a pong. Anything
/// else is an error that ends the session.
pub(crate) fn payload(item: Option<Result<Message, Error>>) -> Result<Option<Bytes>, CloseReason> {
    match item.ok_or(Error::ConnectionClosed).flatten().map_err(close_reason_for)? {
        Message::Binary(bytes) => Ok(Some(bytes)),
        Message::Text(_) => {
            Err(CloseReason::new(CloseReason::MALFORMED, "messages must be binary; see the protocol's page"))
        }
        Message::Close(Some(CloseFrame { code, reason })) => Err(CloseReason::new(code.into(), reason)),
        Message::Close(None) => Err(CloseReason::new(CloseReason::DONE, "")),
        Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => Ok(None),
    }
}

/// The reason for closing a session whose socket has reported an error.
pub(crate) fn close_reason_for(error: Error) -> CloseReason {
    match error {
        Error::Capacity(CapacityError::MessageTooLong { max_size, .. }) => {
            CloseReason::new(CloseReason::MALFORMED, format!("a message was over {max_size} bytes"))
        }
        error => CloseReason::new(CloseReason::BROKEN, format!("the connection broke: {error}")),
    }
}

/// Sends a close frame with the reason, and waits up to half a second for the peer to close too. If the socket were
/// dropped with unread bytes in it, the connection could be reset before the peer had read the reason.
pub(crate) async fn close_gracefully<S: AsyncRead + AsyncWrite + Unpin>(
    socket: &mut WebSocketStream<S>,
    close_reason: CloseReason,
) {
    let reason_bytes = close_reason.reason.floor_char_boundary(MAX_REASON_BYTES);
    let reason = close_reason.reason[..reason_bytes].into();
    let closed = async {
        _ = socket.close(Some(CloseFrame { code: close_reason.code.into(), reason })).await;
        while let Some(Ok(_)) = socket.next().await {}
    };
    _ = tokio::time::timeout(Duration::from_millis(500), closed).await;
}
