//! What both ends of a session do alike with their WebSocket.

use std::time::Duration;

use enfilade_messages::wire::Farewell;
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
pub(crate) fn payload(yielded: Option<Result<Message, Error>>) -> Result<Option<Bytes>, Farewell> {
    match yielded.ok_or(Error::ConnectionClosed).flatten().map_err(broken)? {
        Message::Binary(bytes) => Ok(Some(bytes)),
        Message::Text(_) => Err(Farewell::new(Farewell::MALFORMED, "messages must be binary; see the protocol's page")),
        Message::Close(Some(CloseFrame { code, reason })) => Err(Farewell::new(code.into(), reason)),
        Message::Close(None) => Err(Farewell::new(Farewell::DONE, "")),
        Message::Ping(_) | Message::Pong(_) | Message::Frame(_) => Ok(None),
    }
}

pub(crate) fn broken(error: Error) -> Farewell {
    match error {
        Error::Capacity(CapacityError::MessageTooLong { max_size, .. }) => {
            Farewell::new(Farewell::MALFORMED, format!("a message was over {max_size} bytes"))
        }
        error => Farewell::new(Farewell::BROKEN, format!("the connection broke: {error}")),
    }
}

/// Says why the socket is being closed, and waits a moment for the other end to answer. Were it dropped with unread
/// bytes in it, the other end could be reset before it had read the reason.
pub(crate) async fn hang_up<S: AsyncRead + AsyncWrite + Unpin>(socket: &mut WebSocketStream<S>, farewell: Farewell) {
    let reason = farewell.reason[..farewell.reason.floor_char_boundary(MAX_REASON_BYTES)].into();
    let closed = async {
        _ = socket.close(Some(CloseFrame { code: farewell.code.into(), reason })).await;
        while let Some(Ok(_)) = socket.next().await {}
    };
    _ = tokio::time::timeout(Duration::from_millis(500), closed).await;
}
