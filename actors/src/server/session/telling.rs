//! What a session tells its client: how the latest scene differs from the last that it was told of, and any notices.

use std::sync::Arc;

use enfilade_messages::company::{Member, Roster};
use enfilade_messages::id::VisitorId;
use enfilade_messages::snapshot::Correction;
use enfilade_messages::wire::{Farewell, FromServer, Stance, View, Welcome};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::TryRecvError;

use super::keeping::{Receipt, Safe};
use super::showing::Shown;
use crate::server::playhouse::{Notice, Playhouse};
use crate::server::scene::{Choice, Scene};

pub(super) struct Tongue<'a> {
    playhouse: &'a Playhouse,
    session: u32,
    visitor: VisitorId,
    member: &'a Member,
    notices: Receiver<Arc<Notice>>,
    told: Option<Arc<Scene>>,
    view: View,
    safe: Safe,
    choice: Choice,
    shown: Shown,
}

impl<'a> Tongue<'a> {
    pub(super) fn new(playhouse: &'a Playhouse, session: u32, visitor: VisitorId, member: &'a Member) -> Self {
        let notices = playhouse.notices.subscribe();
        let view = View::default();
        Self {
            playhouse,
            session,
            visitor,
            member,
            notices,
            told: None,
            view,
            safe: Safe::new(),
            choice: Choice::default(),
            shown: Shown::default(),
        }
    }

    /// Adds what is new to `news`. It is nothing until the visitor has spawned.
    pub(super) async fn tell(&mut self, news: &mut Vec<FromServer>) -> Result<(), Farewell> {
        // A scene is raised before its notices, so it is read after them.
        let notices = self.take_notices()?;
        let scene = self.playhouse.scene.load_full();
        if self.told.is_none() {
            news.clear();
        }
        let Some(now) = scene.snapshot.visitor(self.visitor) else { return Ok(()) };
        let Receipt { progress, mark } = self.safe.settle(self.playhouse, &scene, now).await?;
        if self.told.is_none() && progress.is_none() {
            return Ok(());
        }
        let told = self.told.replace(scene.clone());
        let (told, before) = (told.as_deref(), told.as_ref().and_then(|told| told.snapshot.visitor(self.visitor)));
        let options = &self.playhouse.house.options;

        if told.is_none() {
            let VisitorId(visitor) = self.visitor;
            let body = options.runtime.rules.visitor;
            let name = self.member.name.to_string();
            let is_guide = self.member.is_guide;
            let welcome = Welcome { visitor, name, is_guide, body, run_factor: options.run_factor };
            news.push(FromServer::Welcome(welcome));
        }
        if told.is_none_or(|told| told.printing.revision != scene.printing.revision) {
            news.push(FromServer::World(scene.printing.manifest.world.clone()));
        }
        if told.is_none_or(|told| told.snapshot.flags != scene.snapshot.flags) {
            news.push(FromServer::Flags(scene.snapshot.flags.iter().cloned().collect()));
        }
        news.extend(progress);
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
    fn take_notices(&mut self) -> Result<Vec<FromServer>, Farewell> {
        let mut messages = Vec::new();
        loop {
            match self.notices.try_recv().as_deref() {
                Ok(Notice::ToAll(message)) => messages.push(message.clone()),
                Ok(notice) if notice.addressee() != Some(self.visitor) => {}
                Ok(Notice::To(_, message)) => messages.push(message.clone()),
                Ok(Notice::Marked(_, mark)) if mark >> 32 == u64::from(self.session) => {
                    self.safe.mark = Some(*mark as u32)
                }
                Ok(Notice::End(_, farewell)) => return Err(farewell.clone()),
                Ok(_) | Err(TryRecvError::Lagged(_)) => {}
                Err(TryRecvError::Empty | TryRecvError::Closed) => return Ok(messages),
            }
        }
    }

    fn call_roll(&self, told: Option<&Scene>, scene: &Scene, news: &mut Vec<FromServer>) {
        let now = &scene.snapshot.company.roster;
        if told.is_some_and(|told| Arc::ptr_eq(&told.snapshot.company.roster, now)) {
            return;
        }
        let layer = |scene: &Scene, id| scene.layer_of(id).map(ToString::to_string).unwrap_or_default();
        let before = told.map_or_else(Roster::default, |told| told.snapshot.company.roster.clone());
        let mut before = before.iter().filter(|(id, _)| **id != self.visitor).peekable();
        let left = |(&id, _): (&VisitorId, _)| Some(FromServer::Left { visitor: id.0, layer: layer(told?, id) });
        for (&id, member) in now.iter().filter(|(id, _)| **id != self.visitor) {
            news.extend(std::iter::from_fn(|| before.next_if(|(old, _)| **old < id)).filter_map(left));
            let old = before.next_if(|(old, _)| **old == id).map(|(_, old)| old);
            if old.is_none_or(|old| !old.is_same_as(member)) {
                let name = member.name.to_string();
                let is_guide = member.is_guide;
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
