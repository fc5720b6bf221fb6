//! Tests the client's state machines with a virtual clock, and with no socket and no runtime.

use std::sync::Arc;
use std::time::Duration;

use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::passage::Via;
use enfilade_messages::protocol::RemoteUpdate;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::visitor::{Gait, Motion};
use enfilade_messages::wire::{CloseReason, FromClient, FromServer, Welcome, WirePose};
use glam::DVec3;

use self::Cause::{Arrive, Fail, Greet, Leave, Mark, Open, Raw, RuntimeFull, Say, Server, Wait, Wake, Walk};
use super::{Action, Client, Connection, ConnectionEvent, ConnectionOptions, Input, SELF};

const WORLD: &str = r#"{"version": 1, "layers": [{"key": "hall", "map": "hall.json"}]}"#;
const BROKEN: Cause = Fail(CloseReason::BROKEN);
const PATIENCE: Duration = Duration::from_secs(60);

/// Something that happens to a client.
enum Cause {
    Open,
    /// The socket fails with this code.
    Fail(u16),
    Raw(Input),
    Server(FromServer),
    /// The server sends a greeting, with an epoch and the visitor's X.
    Greet(u32, f64),
    /// So many milliseconds pass.
    Wait(u64),
    /// Time passes until the client's timer is due.
    Wake,
    /// The visitor walks to this X, in the time that one move covers.
    Walk(f64),
    /// The runtime carries out a teleport to this X.
    Arrive(f64),
    RuntimeFull(bool),
    Say,
    Mark,
    Leave,
}

#[test]
fn a_first_connection_tries_each_server_once() {
    check(2, [(BROKEN, "abort, connect 1"), (BROKEN, "abort, ended Unreachable"), (Wait(60_000), "")]);
    check(2, [(Wait(3999), ""), (Wait(1), "abort, connect 1"), (Open, "hello"), (Greet(1, 0.0), "progress")]);
    check(2, [(Open, "hello"), (Fail(CloseReason::DENIED), "abort, ended Denied")]);
    check(1, [(Fail(CloseReason::FULL), "abort, ended Denied")]);
}

#[test]
fn a_greeting_must_come_in_order_and_in_time() {
    let unknown = Raw(Input::Received(vec![99]));
    check(1, [(Open, "hello"), (unknown, ""), (Greet(1, 0.0), "progress")]);
    check(1, [(Open, "hello"), (Server(FromServer::Throttled), ""), (Greet(1, 0.0), "abort, ended Denied")]);
    check(1, [(Open, "hello"), (Wait(119_999), ""), (Wait(1), "abort, ended Unreachable")]);
}

#[test]
fn a_server_is_lost_unless_its_heartbeats_come() {
    let lost = "close 4006, lost, crowd";
    check_joined(1, [(Wait(9999), ""), (Raw(Input::Heartbeat), ""), (Wait(9999), ""), (Wait(1), lost)]);
    check_joined(2, [(Wait(3999), ""), (Wait(1), lost)]);
    check_joined(1, [(Raw(Input::TransmitTimedOut), lost)]);
}

#[test]
fn a_lost_server_is_tried_after_the_others() {
    check_joined(
        2,
        [
            (BROKEN, "close 1011, lost, crowd"),
            (Wake, "connect 1"),
            (BROKEN, "abort, connect 0"),
            (BROKEN, "abort"),
            (Wake, "connect 1"),
            (Open, "hello"),
            (Greet(2, 0.0), "resumed, progress, move 0 in epoch 2"),
        ],
    );
}

#[test]
fn backoff_doubles_up_to_a_limit_until_patience_runs_out() {
    let mut harness = Harness::joined(1);
    harness.apply(BROKEN);
    for most_millis in [100, 200, 400, 800, 1600].into_iter().chain(std::iter::repeat(3000)) {
        let most = Duration::from_millis(most_millis);
        let before = harness.now;
        assert_eq!(harness.apply(Wake), "connect 0");
        assert!((most / 2..=most).contains(&(harness.now - before)), "at most {most:?}");
        if harness.now >= PATIENCE {
            break;
        }
        assert_eq!(harness.apply(BROKEN), "abort");
    }
    assert_eq!(harness.apply(BROKEN), "abort, ended Unreachable");
}

#[test]
fn a_session_ends_for_a_final_reason() {
    check_joined(1, [(Leave, "close 1000, ended Cancelled")]);
    check_joined(1, [(BROKEN, "close 1011, lost, crowd"), (Leave, "abort, ended Cancelled"), (Wait(9000), "")]);
    check_joined(2, [(Fail(CloseReason::DISMISSED), "close 4008, ended Denied")]);
    check_joined(1, [(Raw(Input::Received(Vec::new())), "close 4004, ended Denied")]);
    check_joined(1, [(Server(FromServer::World("[".into())), "close 4004, ended Denied")]);
}

#[test]
fn a_mark_is_repeated_until_it_is_echoed() {
    let echo = |mark| Server(FromServer::Marked(mark));
    check_joined(1, [(Mark, "mark 1"), (Wait(999), ""), (Wait(1), "mark 1"), (echo(1), "acked 1"), (Wait(5000), "")]);
    check_joined(1, [(echo(7), ""), (Mark, "mark 1"), (Mark, "mark 2"), (echo(1), "acked 1"), (Wake, "mark 2")]);
    check_joined(
        1,
        [
            (BROKEN, "close 1011, lost, crowd"),
            (Say, ""),
            (Mark, ""),
            (Wake, "connect 0"),
            (Open, "hello"),
            (Greet(2, 0.0), "resumed, progress, move 0 in epoch 2, mark 1"),
        ],
    );
}

#[test]
fn no_move_is_reported_until_a_correction_has_been_carried_out() {
    let through = Some("wall".to_owned());
    let correction = FromServer::Place { epoch: 2, wire_pose: wire_pose(0.0), via: Via::Correction, through };
    check_joined(
        1,
        [
            (Walk(1.0), "move 1 in epoch 1"),
            (Server(correction), "corrected, teleport"),
            (Walk(2.0), ""),
            (Arrive(0.0), ""),
            (Walk(1.0), "move 1 in epoch 2"),
        ],
    );
}

#[test]
fn missed_moves_are_resent_at_a_walking_pace() {
    let outage = || {
        [
            (Walk(1.0), "move 1 in epoch 1"),
            (BROKEN, "close 1011, lost, crowd"),
            (Walk(2.0), ""),
            (Walk(3.0), ""),
            (Wake, "connect 0"),
            (Open, "hello"),
        ]
    };
    let resend = [
        (Greet(2, 1.0), "resumed, progress, move 1 in epoch 2"),
        (Say, ""),
        (Wake, "move 2 in epoch 2"),
        (Wait(100), ""),
        (Wake, "move 3 in epoch 2"),
        (Wake, "say"),
    ];
    check_joined(1, outage().into_iter().chain(resend));
    check_joined(1, outage().into_iter().chain([(Greet(2, 9.0), "resumed, progress, teleport")]));
}

#[test]
fn commands_wait_for_a_full_runtime() {
    let flags = |name: &str| Server(FromServer::Flags(vec![name.to_owned()]));
    check_joined(
        1,
        [(RuntimeFull(true), ""), (flags("a"), ""), (flags("b"), ""), (RuntimeFull(false), "a true, a false, b true")],
    );
}

/// Checks what a client of so many servers does after each cause, from when it starts to connect to the first.
#[track_caller]
fn check(servers: usize, cases: impl IntoIterator<Item = (Cause, &'static str)>) {
    Harness::new(servers).check(cases);
}

/// Like [`check`], but from when the first server has greeted the client.
#[track_caller]
fn check_joined(servers: usize, cases: impl IntoIterator<Item = (Cause, &'static str)>) {
    Harness::joined(servers).check(cases);
}

/// A driver that writes down what it is asked to do.
struct Harness {
    /// The connection, until it becomes the client's.
    connection: Option<Connection>,
    client: Option<Client>,
    snapshot: Snapshot,
    now: Duration,
    is_runtime_full: bool,
    log: Vec<String>,
    /// Why the first connection failed, if it did.
    refusal: Option<enfilade_messages::Problem>,
}

impl Harness {
    fn new(servers: usize) -> Self {
        let options = ConnectionOptions {
            servers: (0..servers).map(|index| format!("server {index}")).collect(),
            secret: "sixteen bytes or more".to_owned(),
            patience: Some(PATIENCE),
            ..ConnectionOptions::default()
        };
        let mut connection = Connection::new(options, Duration::ZERO).unwrap();
        assert_eq!(connection.poll_action(), Some(Action::Connect { server: 0 }));
        let mut snapshot = Snapshot::default();
        snapshot.visitors.push(VisitorView::new(SELF, SpaceKey { generation: 1, id: "hall".into() }, motion(0.0)));
        Self {
            connection: Some(connection),
            client: None,
            snapshot,
            now: Duration::ZERO,
            is_runtime_full: false,
            log: Vec::new(),
            refusal: None,
        }
    }

    fn joined(servers: usize) -> Self {
        let mut harness = Self::new(servers);
        harness.check([(Open, "hello"), (Greet(1, 0.0), "progress")]);
        harness
    }

    #[track_caller]
    fn check(&mut self, cases: impl IntoIterator<Item = (Cause, &'static str)>) {
        for (row, (cause, expected)) in cases.into_iter().enumerate() {
            assert_eq!(self.apply(cause), expected, "in row {row}");
        }
    }

    /// Applies a cause, and returns all that the client does as a result.
    fn apply(&mut self, cause: Cause) -> String {
        let had_ended = self.ending().is_some();
        let acknowledged_before = self.acknowledged_mark();
        match cause {
            Open => self.handle(Input::Opened),
            Fail(code) => self.handle(Input::Failed(CloseReason::new(code, "it failed"))),
            Raw(input) => self.handle(input),
            Server(message) => self.handle(Input::Received(message.encode())),
            Greet(epoch, x) => {
                for message in greeting(epoch, x) {
                    self.handle(Input::Received(message.encode()));
                }
            }
            Wait(millis) => self.now += Duration::from_millis(millis),
            Wake => self.now = self.wake_at().unwrap(),
            Walk(x) => {
                self.snapshot.tick += 3;
                self.snapshot.visitors[0].move_steps += 3;
                self.publish(x);
            }
            Arrive(x) => {
                self.snapshot.visitors[0].correction.count += 1;
                self.publish(x);
            }
            RuntimeFull(is_full) => self.is_runtime_full = is_full,
            Say => self.client().send(FromClient::Say("hello".to_owned())),
            Mark => _ = self.client().mark(),
            Leave => self.client().leave(),
        }
        self.run_until_idle();
        if self.acknowledged_mark() != acknowledged_before {
            self.log.push(format!("acked {}", self.acknowledged_mark()));
        }
        if let Some(ending) = self.ending().filter(|_| !had_ended) {
            self.log.push(ending);
        }
        std::mem::take(&mut self.log).join(", ")
    }

    fn run_until_idle(&mut self) {
        loop {
            if let Some(client) = &mut self.client {
                let mut send = |command| {
                    if !self.is_runtime_full {
                        self.log.push(describe_command(command));
                    }
                    !self.is_runtime_full
                };
                client.update(&self.snapshot, &mut send, self.now);
            }
            let action = match &mut self.connection {
                Some(connection) => connection.poll_action(),
                None => self.client().poll_action(),
            };
            match action {
                Some(Action::Connect { server }) => self.log.push(format!("connect {server}")),
                Some(Action::Transmit { messages, .. }) => {
                    self.log.extend(messages.iter().map(|bytes| describe_message(bytes)));
                }
                Some(Action::Close(reason)) => {
                    self.log.push(format!("close {}", reason.code));
                    self.handle(Input::Closed);
                }
                Some(Action::Abort) => self.log.push("abort".to_owned()),
                None if self.wake_at().is_some_and(|wake_at| wake_at <= self.now) => self.handle(Input::Timer),
                None => return,
            }
        }
    }

    fn handle(&mut self, input: Input) {
        let Some(mut connection) = self.connection.take() else {
            return self.client.as_mut().unwrap().handle(input, &self.snapshot, self.now);
        };
        match connection.handle(input, self.now) {
            Some(ConnectionEvent::Greeted(greeting)) => {
                let target = Target::new("http://server.test/world.json");
                let client = Client::new(connection, *greeting, target, None, self.now).unwrap();
                self.snapshot.realm = Some(Arc::new(Realm::new(1, (*client.status().atlas).clone())));
                self.client = Some(client);
                return;
            }
            Some(ConnectionEvent::Ended(reason)) => self.refusal = Some(connection.problem(&reason)),
            _ => {}
        }
        self.connection = Some(connection);
    }

    fn publish(&mut self, x: f64) {
        self.snapshot.visitors[0].current = motion(x);
        self.client().on_published();
    }

    fn client(&mut self) -> &mut Client {
        self.client.as_mut().unwrap()
    }

    fn wake_at(&self) -> Option<Duration> {
        self.connection.as_ref().map_or_else(|| self.client.as_ref()?.wake_at(), Connection::wake_at)
    }

    fn acknowledged_mark(&self) -> u32 {
        self.client.as_ref().map_or(0, Client::acknowledged_mark)
    }

    fn ending(&self) -> Option<String> {
        let problem = self.refusal.as_ref().or_else(|| self.client.as_ref()?.status().ended.as_ref())?;
        Some(format!("ended {:?}", problem.code))
    }
}

fn motion(x: f64) -> Motion {
    Motion::at(Pose::new(DVec3::new(x, 0.0, 0.0), 0.0, 0.0), Gait::Walk)
}

fn wire_pose(x: f64) -> WirePose {
    WirePose::of("hall", &motion(x))
}

fn greeting(epoch: u32, x: f64) -> [FromServer; 5] {
    let name = "Ada".to_owned();
    [
        FromServer::Welcome(Welcome { visitor: 1, name, is_guide: false, body: Body::default(), run_factor: 1.0 }),
        FromServer::World(WORLD.to_owned()),
        FromServer::Flags(Vec::new()),
        FromServer::Progress { unlocked: Vec::new(), visited: Vec::new() },
        FromServer::Place { epoch, wire_pose: wire_pose(x), via: Via::Correction, through: None },
    ]
}

fn describe_message(bytes: &[u8]) -> String {
    match FromClient::decode(bytes).unwrap() {
        FromClient::Hello(_) => "hello".to_owned(),
        FromClient::Move { epoch, wire_pose } => format!("move {} in epoch {epoch}", wire_pose.position.x),
        FromClient::Mark(mark) => format!("mark {mark}"),
        FromClient::Say(_) => "say".to_owned(),
        other => format!("{other:?}"),
    }
}

fn describe_command(command: Command) -> String {
    match command {
        Command::MergeProgress(..) => "progress".to_owned(),
        Command::Travel(..) => "teleport".to_owned(),
        Command::SetFlag(name, is_set) => format!("{name} {is_set}"),
        Command::RemoteUpdate(RemoteUpdate::Crowd(_)) => "crowd".to_owned(),
        Command::RemoteUpdate(RemoteUpdate::Event(event)) => match *event {
            Event::SessionLost { .. } => "lost".to_owned(),
            Event::SessionResumed => "resumed".to_owned(),
            Event::VisitorCorrected { .. } => "corrected".to_owned(),
            other => format!("{other:?}"),
        },
        other => format!("{other:?}"),
    }
}
