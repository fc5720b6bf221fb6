//! The task that keeps a client's session going, over as many connections as it takes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use enfilade_assets::{Library, suggest};
use enfilade_messages::atlas::Atlas;
use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::passage::Via;
use enfilade_messages::wire::{Farewell, FromClient, FromServer};
use enfilade_messages::{Code, Problem, Result};
use futures_util::{SinkExt, StreamExt};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;

use super::claims::Claims;
use super::dial::{Dialler, Greeting, Socket};
use super::remote::Order;
use super::tidings::Tidings;
use super::{Admin, Remote, SELF, ServerUrl, Status};
use crate::Link;
use crate::socket::{broken, hang_up, payload};

const MAX_ORDERS: usize = 64;
/// The first wait before dialling again, and the longest that it doubles to.
const BACKOFF: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(3));
/// A mark is sent again after this long, since a server that is behind may have passed it over.
const MARK_AGAIN: Duration = Duration::from_secs(1);

struct Envoy {
    link: Link,
    orders: flume::Receiver<Order>,
    status: Arc<ArcSwap<Status>>,
    claims: Claims,
    tidings: Tidings,
    world: String,
    avatar: Option<String>,
    marks: u32,
    /// Each with the mark that it waits for.
    syncs: Vec<(u32, oneshot::Sender<()>)>,
    /// Whoever has asked to leave, and is told by its being dropped.
    leaver: Option<oneshot::Sender<()>>,
}

pub(super) fn start(
    link: Link,
    dialler: Dialler,
    socket: Socket,
    greeting: Greeting,
    patience: Option<Duration>,
    avatar: Option<String>,
) -> Result<Remote> {
    let welcome = greeting.welcome.clone();
    let atlas = read_world(dialler.url(), &greeting.world)?;
    if let Some(name) = avatar.as_ref().filter(|name| !atlas.avatars.contains_key(*name)) {
        let advice = suggest(name, atlas.avatars.keys().map(String::as_str));
        return Err(Problem::new(Code::Dangling, format!("this world has no avatar {name:?}; {advice}")));
    }
    let status = Status { welcome, atlas: atlas.into(), is_connected: true, bound_for: None, ended: None };
    let (sender, orders) = flume::bounded(MAX_ORDERS);
    let status = Arc::new(ArcSwap::from_pointee(status));
    let remote =
        Remote { link: link.clone(), orders: sender, status: status.clone(), admin: Admin(dialler.servers.clone()) };
    let claims = Claims::default();
    let world = greeting.world.clone();
    let (tidings, marks, syncs, leaver) = Default::default();
    let envoy = Envoy { link, orders, status, claims, tidings, world, avatar, marks, syncs, leaver };
    tokio::spawn(envoy.run(dialler, socket, greeting, patience));
    Ok(remote)
}

fn read_world(url: &ServerUrl, text: &str) -> Result<Atlas> {
    let target = url.world();
    Library::atlas_in(&target.url, text, &target)
}

impl Envoy {
    async fn run(mut self, dialler: Dialler, mut socket: Socket, mut greeting: Greeting, patience: Option<Duration>) {
        let last = loop {
            let Err(farewell) = self.converse(&mut socket, greeting, &dialler).await;
            self.amend(|status| status.is_connected = false);
            hang_up(&mut socket, farewell.clone()).await;
            if !farewell.may_pass() {
                break farewell;
            }
            self.tidings.announce(Event::SessionLost { reason: farewell.reason });
            self.tidings.lose_sight();
            (socket, greeting) = match self.wait_for(redial(&dialler, patience)).await {
                Ok(seat) => seat,
                Err(farewell) => break farewell,
            };
            self.tidings.announce(Event::SessionResumed);
        };
        let problem = match last.code {
            Farewell::DONE => Problem::new(Code::Cancelled, "the session is over"),
            _ => dialler.problem(&last),
        };
        self.amend(|status| status.ended = Some(problem));
    }

    async fn converse(
        &mut self,
        socket: &mut Socket,
        greeting: Greeting,
        dialler: &Dialler,
    ) -> Result<Infallible, Farewell> {
        let url = dialler.url();
        let patience = dialler.patience();
        let Greeting { welcome, world, flags, progress, epoch, stance } = greeting;
        self.claims.begin(epoch, &stance, welcome.body.speed * welcome.run_factor);
        self.amend(|status| (status.welcome, status.is_connected) = (welcome, true));
        [FromServer::World(world), FromServer::Flags(flags)].into_iter().try_for_each(|it| self.hear(it, url))?;
        self.tidings.push(Command::Credit(SELF, progress.into()));
        if let Some(name) = self.avatar.clone() {
            socket.send(Message::binary(FromClient::Wear(name).encode())).await.map_err(broken)?;
        }
        let link = self.link.clone();
        let mut heard = Instant::now();
        let mut marked = Instant::now() - MARK_AGAIN;
        let mut published = Box::pin(link.published());
        loop {
            let mut word = None;
            let due = self.claims.trail.due();
            tokio::select! {
                biased;
                outcome = &mut published => {
                    outcome.map_err(|_| done())?;
                    published.set(link.published());
                    self.tidings.make_room();
                }
                order = self.orders.recv_async() => word = self.take(order)?,
                message = socket.next() => {
                    heard = Instant::now();
                    payload(message)?.map_or(Ok(()), |bytes| self.hear(FromServer::decode(&bytes)?, url))?;
                }
                () = sleep_until(marked + MARK_AGAIN), if !self.syncs.is_empty() => word = Some(FromClient::Mark(self.marks)),
                () = sleep_until(due.unwrap_or(heard)), if due.is_some() => {}
                () = sleep_until(heard + patience) => return Err(silence()),
            }
            self.pass_on();
            marked = if matches!(word, Some(FromClient::Mark(_))) { Instant::now() } else { marked };
            let messages = self.claims.moves(&link.snapshot(), word.is_some()).into_iter().chain(word);
            let messages = self.claims.trail.pace(messages).into_iter();
            let mut messages = futures_util::stream::iter(messages.map(|it| Ok(Message::binary(it.encode()))));
            timeout(patience, socket.send_all(&mut messages)).await.map_err(|_| silence())?.map_err(broken)?;
        }
    }

    /// Goes on with all that needs no server until something is done.
    async fn wait_for<T>(&mut self, work: impl Future<Output = Result<T, Farewell>>) -> Result<T, Farewell> {
        let link = self.link.clone();
        let mut work = std::pin::pin!(work);
        loop {
            self.pass_on();
            // They stay on the trail.
            self.claims.moves(&link.snapshot(), false);
            tokio::select! {
                biased;
                outcome = &mut work => return outcome,
                order = self.orders.recv_async() => drop(self.take(order)?),
                outcome = link.published() => outcome.map(|()| self.tidings.make_room()).map_err(|_| done())?,
            }
        }
    }

    /// What the server is to be told of an order.
    fn take(&mut self, order: Result<Order, flume::RecvError>) -> Result<Option<FromClient>, Farewell> {
        match order.map_err(|_| done())? {
            Order::Say(message) => Ok(Some(message)),
            Order::Sync(reply) => {
                self.marks += 1;
                self.syncs.push((self.marks, reply));
                Ok(Some(FromClient::Mark(self.marks)))
            }
            Order::Leave(reply) => {
                self.leaver = Some(reply);
                Err(done())
            }
        }
    }

    fn hear(&mut self, message: FromServer, url: &ServerUrl) -> Result<(), Farewell> {
        match message {
            FromServer::World(text) if text != self.world => {
                let atlas =
                    read_world(url, &text).map_err(|problem| Farewell::new(Farewell::MALFORMED, problem.message))?;
                self.tidings.push(Command::Revise(Box::new(atlas.clone())));
                self.amend(|status| status.atlas = atlas.into());
                self.world = text;
            }
            FromServer::Place { epoch, stance, via, mut through } => {
                let foul = through
                    .take_if(|_| via == Via::Correction)
                    .and_then(|foul| serde_json::from_value(foul.into()).ok());
                if let Some(reason) = foul {
                    let space = stance.layer.as_str().into();
                    self.tidings.announce(Event::VisitorCorrected { visitor: SELF, space, reason });
                }
                if let (Via::Portal, Some(connector), Some(me)) =
                    (via, through.clone(), self.link.snapshot().visitor(SELF))
                {
                    let space = me.space.id.clone();
                    let to = stance.layer.as_str().into();
                    self.tidings.announce(Event::PortalSelect { visitor: SELF, space, connector, to });
                }
                self.claims.place(epoch, &stance, via, through);
            }
            FromServer::Marked(mark) => {
                self.tidings.make_room();
                self.pass_on();
                self.syncs.extract_if(.., |(awaited, _)| *awaited <= mark).for_each(|(_, reply)| _ = reply.send(()));
            }
            message => self.tidings.hear(message, &self.status.load().welcome)?,
        }
        Ok(())
    }

    /// Gives the runtime what is waiting for it, once it has a world and a visitor to apply that to.
    fn pass_on(&mut self) {
        let snapshot = self.link.snapshot();
        if snapshot.visitor(SELF).is_some() {
            self.claims.obey(&snapshot).into_iter().for_each(|command| self.tidings.push(command));
            self.tidings.deliver(&self.link);
        }
        if self.status.load().bound_for.as_ref() != self.claims.bound_for() {
            self.amend(|status| status.bound_for = self.claims.bound_for().cloned());
        }
    }

    /// Nobody else writes it.
    fn amend(&self, change: impl FnOnce(&mut Status)) {
        let mut status = Status::clone(&self.status.load());
        change(&mut status);
        self.status.store(status.into());
    }
}

async fn redial(dialler: &Dialler, patience: Option<Duration>) -> Result<(Socket, Greeting), Farewell> {
    let began = Instant::now();
    let mut wait = BACKOFF.0;
    // A whole room is lost at once, and should not come back at once.
    let mut random = fastrand::Rng::with_seed(std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()));
    loop {
        sleep(wait.mul_f64(0.5 + random.f64() / 2.0)).await;
        dialler.servers.move_on();
        match dialler.dial().await {
            Err(farewell) if farewell.may_pass() && patience.is_none_or(|patience| began.elapsed() < patience) => {
                wait = (2 * wait).min(BACKOFF.1);
            }
            outcome => return outcome,
        }
    }
}

fn done() -> Farewell {
    Farewell::new(Farewell::DONE, "")
}

fn silence() -> Farewell {
    Farewell::new(Farewell::SILENT, "the server has said nothing for too long")
}
