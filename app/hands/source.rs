//! Where the explorer's readings come from: a tracker that connects over loopback, or a file that is played.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use enfilade_assets::{Library, json};
use enfilade_messages::{Code, Problem, Result};
use tungstenite::Message;
use tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tungstenite::http::{StatusCode, Uri};
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, WebSocketConfig};

use super::{Reading, read_file};
use crate::output::{say, warn};

/// After so long with no reading, nothing is being tracked.
const STALE_SECS: f64 = 0.5;
/// One tracker is heard at a time, so a silent one is not kept.
const SOCKET_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_MESSAGE_BYTES: usize = 64 << 10;
const MAX_QUEUED_READINGS: usize = 64;

pub(crate) struct Source {
    live: Option<Receiver<Reading>>,
    recorded: VecDeque<(f64, Reading)>,
    clock_secs: f64,
    /// When the last reading came, unless that has been followed by an empty one.
    last_reading_secs: Option<f64>,
}

impl Source {
    /// Takes a port to listen on, or a file.
    pub(crate) fn open(typed: &str, library: &Library) -> Result<Self> {
        let (live, recorded) = match typed.parse::<u16>() {
            Ok(port) => (Some(listen(port)?), Vec::new()),
            Err(_) => (None, read_file(library, typed)?),
        };
        Ok(Self { live, recorded: recorded.into(), clock_secs: 0.0, last_reading_secs: None })
    }

    /// Those that have come once so much more time has gone by.
    pub(crate) fn advance(&mut self, secs: f64) -> Vec<Reading> {
        self.clock_secs += secs;
        let due = self.recorded.partition_point(|(time, _)| *time <= self.clock_secs);
        let played = self.recorded.drain(..due).map(|(_, reading)| reading);
        let mut readings =
            Vec::from_iter(played.chain(self.live.iter().flat_map(Receiver::try_iter).take(MAX_QUEUED_READINGS)));
        if !readings.is_empty() {
            self.last_reading_secs = Some(self.clock_secs);
        }
        readings.extend(
            self.last_reading_secs
                .take_if(|last_reading_secs| self.clock_secs - *last_reading_secs > STALE_SECS)
                .map(|_| Reading::default()),
        );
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
    let serve = move || listener.incoming().flatten().for_each(|stream| _ = read_connection(stream, &sender));
    std::thread::Builder::new().name("enfilade-hands".to_owned()).spawn(serve).map_err(failed)?;
    Ok(readings)
}

fn read_connection(stream: TcpStream, readings: &SyncSender<Reading>) -> Option<()> {
    stream.set_read_timeout(Some(SOCKET_TIMEOUT)).and(stream.set_write_timeout(Some(SOCKET_TIMEOUT))).ok()?;
    let config =
        WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES)).max_frame_size(Some(MAX_MESSAGE_BYTES));
    let mut socket = tungstenite::accept_hdr_with_config(stream, check_origin, Some(config)).ok()?;
    loop {
        let reading = match socket.read() {
            Ok(Message::Text(text)) => json::parse(&text, |_| {}),
            Ok(_) => continue,
            Err(tungstenite::Error::Capacity(_)) => {
                Err(Problem::new(Code::TooLarge, format!("a message may have {} KiB", MAX_MESSAGE_BYTES >> 10)))
            }
            Err(_) => return None,
        };
        match reading {
            Ok(reading) => _ = readings.try_send(reading),
            Err(problem) => {
                let reason = problem.message[..problem.message.floor_char_boundary(120)].into();
                warn([&problem.in_file("the hand tracker").into_warning()]);
                return socket.close(Some(CloseFrame { code: CloseCode::Invalid, reason })).ok();
            }
        }
    }
}

/// Any page in a browser can reach loopback, so only those that came from there are let in.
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
