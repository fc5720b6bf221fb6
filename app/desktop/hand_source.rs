//! The explorer's source of hand readings: a tracker that connects to a loopback WebSocket, or a file that is played.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use enfilade_assets::{Library, json};
use enfilade_explorer::hands::{Reading, read_file};
use enfilade_messages::{Code, Problem, Result};
use tungstenite::Message;
use tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tungstenite::http::{StatusCode, Uri};
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, WebSocketConfig};

use crate::background_thread;
use crate::output::{say, warn};

/// After so long with no reading, nothing is being tracked.
const STALE_SECS: f64 = 0.5;
/// How long a silent tracker stays connected. Only one is served at a time, so it would keep others out.
const SOCKET_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_MESSAGE_BYTES: usize = 64 << 10;
const MAX_QUEUED_READINGS: usize = 64;

pub(super) struct HandSource {
    live: Option<Receiver<Reading>>,
    recorded: VecDeque<(f64, Reading)>,
    clock_secs: f64,
    /// When the last reading came, or `None` once an empty reading has been made up to follow it.
    last_reading_secs: Option<f64>,
}

impl HandSource {
    /// Listens on a port if `typed` is a number, and otherwise reads the file of that name.
    pub(super) fn open(typed: &str, library: &Library) -> Result<Self> {
        let (live, recorded) = match typed.parse::<u16>() {
            Ok(port) => (Some(listen(port)?), Vec::new()),
            Err(_) => (None, read_file(library, typed)?),
        };
        Ok(Self { live, recorded: recorded.into(), clock_secs: 0.0, last_reading_secs: None })
    }

    /// Advances the clock by `secs`, and returns the readings that have arrived or fallen due.
    pub(super) fn advance(&mut self, secs: f64) -> Vec<Reading> {
        self.clock_secs += secs;
        let due = self.recorded.partition_point(|(time, _)| *time <= self.clock_secs);
        let played = self.recorded.drain(..due).map(|(_, reading)| reading);
        let mut readings =
            Vec::from_iter(played.chain(self.live.iter().flat_map(Receiver::try_iter).take(MAX_QUEUED_READINGS)));
        if !readings.is_empty() {
            self.last_reading_secs = Some(self.clock_secs);
        }
        // An empty reading takes the hands away when the tracker falls silent.
        if self.last_reading_secs.is_some_and(|last| self.clock_secs - last > STALE_SECS) {
            self.last_reading_secs = None;
            readings.push(Reading::default());
        }
        readings
    }
}

fn listen(port: u16) -> Result<Receiver<Reading>> {
    let failed = |error| {
        Problem::new(
            Code::Listen,
            format!("port {port} cannot be listened on: {error}; choose another, such as --hands 0"),
        )
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
    let (sender, readings) = sync_channel(MAX_QUEUED_READINGS);
    say(format_args!("listening for hands on ws://{}", listener.local_addr().map_err(failed)?))?;
    let serve = move || {
        for stream in listener.incoming().flatten() {
            _ = read_connection(stream, &sender);
        }
    };
    background_thread::spawn("enfilade-hands", serve).map_err(failed)?;
    Ok(readings)
}

/// Forwards one tracker's readings until it leaves or sends a bad message. Readings are dropped while the queue is
/// full.
fn read_connection(stream: TcpStream, readings: &SyncSender<Reading>) -> Option<()> {
    stream.set_read_timeout(Some(SOCKET_TIMEOUT)).and(stream.set_write_timeout(Some(SOCKET_TIMEOUT))).ok()?;
    let config =
        WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES)).max_frame_size(Some(MAX_MESSAGE_BYTES));
    let mut socket = tungstenite::accept_hdr_with_config(stream, check_origin, Some(config)).ok()?;
    loop {
        let reading = match socket.read() {
            Ok(Message::Text(text)) => json::parse(&text),
            Ok(_) => continue,
            Err(tungstenite::Error::Capacity(_)) => {
                Err(Problem::new(Code::TooLarge, format!("a message may have {} KiB", MAX_MESSAGE_BYTES >> 10)))
            }
            Err(_) => return None,
        };
        match reading {
            Ok(reading) => _ = readings.try_send(reading),
            Err(problem) => {
                // A WebSocket's close reason can have at most 123 bytes.
                let reason = problem.message[..problem.message.floor_char_boundary(120)].into();
                warn([&problem.in_file("the hand tracker").into_warning()]);
                return socket.close(Some(CloseFrame { code: CloseCode::Invalid, reason })).ok();
            }
        }
    }
}

/// Refuses a web page that was not served from this machine, since any page in a browser can reach loopback. A program
/// that sends no origin is let in.
fn check_origin(request: &Request, response: Response) -> Result<Response, ErrorResponse> {
    let is_local = |origin: &[u8]| {
        Uri::try_from(origin).is_ok_and(|uri| matches!(uri.host(), Some("localhost" | "127.0.0.1" | "[::1]")))
    };
    if request.headers().get("origin").is_none_or(|origin| is_local(origin.as_bytes())) {
        return Ok(response);
    }
    let mut refusal =
        ErrorResponse::new(Some("only a page that is served from this machine may send hands".to_owned()));
    *refusal.status_mut() = StatusCode::FORBIDDEN;
    Err(refusal)
}
