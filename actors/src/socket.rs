//! What both ends of a session do alike with their WebSocket.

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

/// For a socket that takes messages up to this long. Its buffers are small, since a server has thousands.
pub(crate) fn config(max_bytes: usize) -> Option<WebSocketConfig> {
    let config = WebSocketConfig::default().read_buffer_size(4096).write_buffer_size(4096);
    Some(config.max_message_size(Some(max_bytes)).max_frame_size(Some(max_bytes)))
}

/// The bytes of what a socket has yielded; none for a ping or a pong. Anything else ends the session.
pub(crate) fn payload(yielded: Option<Result<Message, Error>>) -> Result<Option<Bytes>, CloseReason> {
    match yielded.ok_or(Error::ConnectionClosed).flatten().map_err(broken)? {
        Message::Binary(bytes) => Ok(Some(bytes)),
        Message::Text(_) => {
            Err(CloseReason::new(CloseReason::MALFORMED, "messages must be binary; see the protocol's page"))
        }
        Message::Close(Some(CloseFrame { code, reason })) => Err(CloseReason::new(code.into(), reason)),
        Message::Close(None) => Err(CloseReason::new(CloseReason::DONE, "")),
        Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => Ok(None),
    }
}

pub(crate) fn broken(error: Error) -> CloseReason {
    match error {
        Error::Capacity(CapacityError::MessageTooLong { max_size, .. }) => {
            CloseReason::new(CloseReason::MALFORMED, format!("a message was over {max_size} bytes"))
        }
        error => CloseReason::new(CloseReason::BROKEN, format!("the connection broke: {error}")),
    }
}

/// Says why the socket is being closed, and waits a moment for the other end to answer. Were it dropped with unread
/// bytes in it, the other end could be reset before it had read the reason.
pub(crate) async fn hang_up<S: AsyncRead + AsyncWrite + Unpin>(
    socket: &mut WebSocketStream<S>,
    close_reason: CloseReason,
) {
    let reason = close_reason.reason[..close_reason.reason.floor_char_boundary(MAX_REASON_BYTES)].into();
    let closed = async {
        _ = socket.close(Some(CloseFrame { code: close_reason.code.into(), reason })).await;
        while let Some(Ok(_)) = socket.next().await {}
    };
    _ = tokio::time::timeout(Duration::from_millis(500), closed).await;
}
