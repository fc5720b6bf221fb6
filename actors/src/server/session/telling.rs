//! What a session tells its client: how the latest scene differs from the last that it was told of, and any notices.

use std::sync::Arc;
use std::time::Instant;

use enfilade_messages::company::{Member, Roster};
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Bookmark, Saved, Standing};
use enfilade_messages::snapshot::{Correction, VisitorView};
use enfilade_messages::wire::{Farewell, FromServer, Stance, View, Welcome};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;

use super::allowance::Allowance;
use super::showing::Shown;
use crate::server::off_thread;
use crate::server::scene::{Choice, Notice, Playhouse, Scene};

/// Each mark that is answered is a synced write, which the whole server waits its turn behind.
const MARKS_PER_SECOND: f64 = 4.0;
const MARK_BURST: f64 = 40.0;

pub(super) struct Tongue<'a> {
    playhouse: &'a Playhouse,
    session: u32,
    visitor: VisitorId,
    member: &'a Member,
    notices: Receiver<Arc<Notice>>,
    told: Option<Arc<Scene>>,
    view: View,
    /// The last that has been reached, until it is answered.
    mark: Option<u32>,
    writes: Allowance,
    choice: Choice,
    shown: Shown,
}

impl<'a> Tongue<'a> {
    pub(super) fn new(playhouse: &'a Playhouse, session: u32, visitor: VisitorId, member: &'a Member) -> Self {
        let (notices, view) = (playhouse.notices.subscribe(), View::default());
        Self {
            playhouse,
            session,
            visitor,
            member,
            notices,
            told: None,
            view,
            mark: None,
            writes: Allowance::new(MARKS_PER_SECOND, MARK_BURST),
            choice: Choice::default(),
            shown: Shown::default(),
        }
    }

    /// Adds what is new to `news`. It is nothing until the visitor has spawned.
    pub(super) async fn tell(&mut self, news: &mut Vec<FromServer>) -> Result<(), Farewell> {
        // A scene is raised before its notices, so it is read after them.
        let notices = self.take_notices();
        let scene = self.playhouse.scene.load_full();
        if self.told.is_none() {
            news.clear();
        }
        let Some(now) = scene.snapshot.visitor(self.visitor) else { return Ok(()) };
        let mark = self.mark.take_if(|_| self.writes.spend(Instant::now()));
        let told = self.told.replace(scene.clone());
        let (told, before) = (told.as_deref(), told.as_ref().and_then(|told| told.snapshot.visitor(self.visitor)));
        let options = &self.playhouse.house.options;

        if told.is_none() {
            let (VisitorId(visitor), body) = (self.visitor, options.runtime.rules.visitor);
            let (name, is_guide) = (self.member.name.to_string(), self.member.is_guide);
            let welcome = Welcome { visitor, name, is_guide, body, run_factor: options.run_factor };
            news.push(FromServer::Welcome(welcome));
        }
        if told.is_none_or(|told| told.printing.revision != scene.printing.revision) {
            news.push(FromServer::World(scene.printing.manifest.world.clone()));
        }
        if told.is_none_or(|told| told.snapshot.flags != scene.snapshot.flags) {
            news.push(FromServer::Flags(scene.snapshot.flags.iter().cloned().collect()));
        }
        let has_unlocked = before.map_or(0, |before| before.standing.unlocked.len()) != now.standing.unlocked.len();
        if has_unlocked || mark.is_some() {
            self.store(now).await?;
        }
        if has_unlocked || before.is_none() {
            news.push(progress(&now.standing));
        }
        if before.is_none_or(|before| before.correction != now.correction) {
            let Correction { count: epoch, via, ref through } = now.correction;
            let (via, through) = before.map(|_| (via, through.as_deref().map(str::to_owned))).unwrap_or_default();
            news.push(FromServer::Place { epoch, stance: Stance::of(&now.space.id.0, &now.current), via, through });
        }
        self.call_roll(told, &scene, news);
        self.shown.update(&scene, now, news);
        news.extend(
            self.view.update(scene.nearest(now, options.limits.nearest, &mut self.choice)).map(FromServer::Crowd),
        );
        news.extend(notices.into_iter().chain(mark.map(FromServer::Marked)));
        Ok(())
    }

    /// Those for this client.
    fn take_notices(&mut self) -> Vec<FromServer> {
        let mut messages = Vec::new();
        loop {
            match self.notices.try_recv().as_deref() {
                Ok(Notice::ToAll(message)) => messages.push(message.clone()),
                Ok(Notice::To(visitor, message)) if *visitor == self.visitor => messages.push(message.clone()),
                Ok(Notice::Marked(mark)) if mark >> 32 == u64::from(self.session) => self.mark = Some(*mark as u32),
                Ok(_) | Err(TryRecvError::Lagged(_)) => {}
                Err(TryRecvError::Empty | TryRecvError::Closed) => return messages,
            }
        }
    }

    /// The runtime has progress stored in its own time, but a client is told only of what is safe already.
    async fn store(&self, VisitorView { id, space, current, standing, .. }: &VisitorView) -> Result<(), Farewell> {
        let bookmark = current.grounded.then(|| Bookmark { space: space.id.clone(), map: None, pose: current.pose });
        let saved = Saved { unlocked: standing.unlocked.clone(), visited: standing.visited.clone(), bookmark };
        let (store, room, visitor) = (self.playhouse.house.options.store.clone(), self.playhouse.room.clone(), *id);
        off_thread(move || store.keep(&room, visitor, &saved)).await.map_err(|problem| {
            tracing::warn!("{problem}");
            Farewell::new(Farewell::BROKEN, "the server cannot store your progress")
        })
    }

    fn call_roll(&self, told: Option<&Scene>, scene: &Scene, news: &mut Vec<FromServer>) {
        let now = &scene.snapshot.company.roster;
        if told.is_some_and(|told| Arc::ptr_eq(&told.snapshot.company.roster, now)) {
            return;
        }
        let layer =
            |scene: &Scene, id| scene.snapshot.visitor(id).map(|it| it.space.id.to_string()).unwrap_or_default();
        let before = told.map_or_else(Roster::default, |told| told.snapshot.company.roster.clone());
        let mut before = before.iter().filter(|(id, _)| **id != self.visitor).peekable();
        let left = |(&id, _): (&VisitorId, _)| Some(FromServer::Left { visitor: id.0, layer: layer(told?, id) });
        for (&id, member) in now.iter().filter(|(id, _)| **id != self.visitor) {
            news.extend(std::iter::from_fn(|| before.next_if(|(old, _)| **old < id)).filter_map(left));
            let old = before.next_if(|(old, _)| **old == id).map(|(_, old)| old);
            if old.is_none_or(|old| !old.is_same_as(member)) {
                let (name, is_guide) = (member.name.to_string(), member.is_guide);
                news.push(FromServer::Joined { visitor: id.0, name, is_guide, layer: layer(scene, id) });
            }
            if old.and_then(|old| old.avatar.as_ref()) != member.avatar.as_ref() {
                news.push(FromServer::Wears {
                    visitor: id.0,
                    avatar: member.avatar.as_deref().unwrap_or_default().to_owned(),
                });
            }
        }
        news.extend(before.filter_map(left));
    }
}

fn progress(Standing { unlocked, visited, .. }: &Standing) -> FromServer {
    FromServer::Progress {
        unlocked: unlocked.iter().map(|waypoint| (waypoint.space.to_string(), waypoint.key.clone())).collect(),
        visited: visited.iter().map(ToString::to_string).collect(),
    }
}
