//! A visitor whose body is moved by a client. Each of their claims takes the place of a stride: physics tries it with
//! one sweep, and `transitions` rules on it as on anybody's.
//!
//! A client foresees what its own strides lead to. Anything else that moves a guest is a correction, and what their
//! client claims before it has heard of that is void.

use std::collections::VecDeque;

use enfilade_messages::event::Event;
use enfilade_messages::passage::{Aperture, Foul, Reason, Saved, Standing, Via};
use enfilade_messages::protocol::{Claim, Dossier, Licence, Trial};
use enfilade_messages::realm::{Realm, ShutDoor};
use enfilade_messages::snapshot::{Correction, VisitorView};
use enfilade_messages::visitor::Motion;
use enfilade_messages::{TICK_SECS, ticks_in};
use serde::{Deserialize, Serialize};

use super::account::{Account, News, Question};
use crate::kernel::Outbox;
use crate::physics::effort;

/// How many claims may wait, and how many are judged in one tick.
pub(crate) const MAX_CLAIMS: usize = 1024;
const CLAIMS_PER_TICK: u8 = 8;
/// For how long a guest can save up their speed, since moves come in bursts, and how much of that one move may spend.
const SAVED_SECS: f64 = 1.0;
const LONGEST_MOVE_SECS: f64 = 0.4;
/// For how long claims are kept waiting for a layer to load.
const LONGEST_WAIT_SECS: f64 = 30.0;
/// What slopes, jumps and a clock that is a little fast may add to it.
const LEEWAY: f64 = 1.25;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Guest {
    pub licence: Licence,
    claims: VecDeque<Claim>,
    claims_left: u8,
    /// It is not answered while a passage waits for its far side.
    mark: Option<u64>,
    /// The move that is being tried.
    tried: Motion,
    /// How many metres they may go.
    pub credit: f64,
    /// The tick from which their claims have been kept waiting, until the last of them has been judged.
    behind_since: Option<u64>,
    /// In a cluster: their stay in this runtime, and how many claims have come in it.
    stint: u64,
    heard: u64,
}

impl Guest {
    pub(super) const SAVED_TICKS: u64 = (SAVED_SECS / TICK_SECS) as u64;

    fn new(licence: Licence) -> Self {
        let credit = LEEWAY * licence.top_speed() * SAVED_SECS;
        let (claims, claims_left, mark, tried, behind_since) = Default::default();
        Self { licence, claims, claims_left, mark, tried, credit, behind_since, stint: 0, heard: 0 }
    }

    /// The time that their claims have waited is made good, as it is when a layer is slow to load.
    pub(super) fn begin_stint(&mut self, Dossier { stint, credit, claims, waited, .. }: Dossier, tick: u64) {
        self.stint = stint;
        self.credit = credit.unwrap_or(self.credit);
        self.behind_since = Some(tick);
        self.earn(waited);
        claims.into_iter().for_each(|claim| self.hear(claim));
    }

    /// Their part of a dossier, and how many claims have come.
    pub(super) fn end_stint(&self, tick: u64) -> (Dossier, u64) {
        let claims = self.mark.map(Claim::Mark).into_iter().chain(self.claims.iter().cloned()).collect();
        let stint = self.stint;
        let credit = Some(self.credit);
        (Dossier { stint, tick, credit, claims, ..Dossier::of_newcomer(self.licence.clone()) }, self.heard)
    }

    pub(super) fn hear(&mut self, claim: Claim) {
        self.claims.drain(..(self.claims.len() + 1).saturating_sub(MAX_CLAIMS));
        self.claims.push_back(claim);
        self.heard += 1;
    }

    pub(super) fn begin_tick(&mut self) {
        self.claims_left = CLAIMS_PER_TICK;
        self.earn(1);
    }

    pub(super) fn earn(&mut self, ticks: u64) {
        let most = self.metres_in(SAVED_SECS + if self.behind_since.is_some() { LONGEST_WAIT_SECS } else { 0.0 });
        self.credit = most.min(self.credit + self.metres_in(ticks as f64 * TICK_SECS));
    }

    /// Whether their next move is into a layer that their client has loaded before the server. It is no fault of theirs.
    fn is_kept_waiting(&mut self, view: &VisitorView, standing: &Standing, realm: &Realm, tick: u64) -> bool {
        self.behind_since.take_if(|_| self.claims.is_empty());
        let Some(Claim::Move { space, motion, .. }) = self.claims.front() else { return false };
        let from = view.current.pose.position;
        let to = motion.pose.position;
        let is_crossed = |door: Box<ShutDoor>| {
            door.refusal.reason == Reason::Loading && door.aperture.crossing(from, to, &self.licence.body).is_some()
        };
        let is_ahead = match *space == view.space.id {
            true => realm
                .doors_near(space, standing, to, from.distance(to) + self.licence.body.bulk())
                .filter_map(Result::err)
                .any(is_crossed),
            false => standing.waiting.as_ref().is_some_and(|(_, awaited)| awaited == space),
        };
        is_ahead && tick < *self.behind_since.get_or_insert(tick) + ticks_in(LONGEST_WAIT_SECS)
    }

    pub(super) fn spend(&mut self, from: &Motion, to: &Motion) {
        self.credit = (self.credit - effort(from, to)).max(0.0);
    }

    fn metres_in(&self, secs: f64) -> f64 {
        LEEWAY * self.licence.top_speed() * secs
    }
}

impl Account {
    /// Lets a client move them. It has no more speed saved up than any before it.
    pub(super) fn license(&mut self, licence: Licence) {
        let guest = Guest::new(licence);
        let credit = self.guest.as_ref().map_or(guest.credit, |before| before.credit);
        self.guest = Some(Box::new(Guest { credit, ..guest }));
    }

    /// Has a guest judged again where they stand, since they take no strides there. The rules have changed.
    pub(super) fn reconsider(&mut self) {
        self.agenda.is_unseen |= self.guest.is_some() && self.view.is_some();
    }

    /// The question that a guest's next claim raises, if any does.
    pub(super) fn next_claim(&mut self, realm: &Realm, out: &mut Outbox) -> Option<Question> {
        loop {
            let guest = self.guest.as_mut().filter(|guest| guest.claims_left > 0)?;
            let view = self.view.as_ref()?;
            if let Some(mark) = guest.mark.take_if(|_| self.standing.waiting.is_none()) {
                out.emit(Event::VisitorMarked { visitor: self.id, mark });
            }
            if guest.is_kept_waiting(view, &self.standing, realm, out.tick()) {
                return None;
            }
            match guest.claims.pop_front()? {
                Claim::Mark(mark) => guest.mark = Some(mark),
                Claim::Act(act) => self.act(act, realm, out),
                Claim::Grant(waypoint) => self.credit(Saved::default().with_unlocked([waypoint].into()), realm, out),
                Claim::Travel(request) => return Some(Question::Request(request)),
                Claim::Move { correction, .. } if correction != view.correction.count => {}
                Claim::Move { space, .. } if space != view.space.id => self.correct(Foul::Layer, out),
                Claim::Move { motion, .. } => {
                    guest.tried = motion;
                    guest.claims_left -= 1;
                    return Some(Question::Stride);
                }
            }
        }
    }

    pub(super) fn trial(&self, guest: &Guest, serial: u32, shut: Vec<Aperture>) -> Trial {
        let reach = (!guest.licence.member.is_guide).then(|| guest.credit.min(guest.metres_in(LONGEST_MOVE_SECS)));
        Trial { visitor: self.id, epoch: self.epoch, serial, motion: guest.tried, reach, shut }
    }

    /// Leaves a guest where they are, and has their client told so.
    pub(super) fn correct(&mut self, reason: Foul, out: &mut Outbox) {
        let Some(view) = &mut self.view else { return };
        let through = Some(format!("{reason:?}").to_lowercase().into());
        view.correction = Correction { count: view.correction.count + 1, via: Via::Correction, through };
        self.agenda.news = News::All;
        out.emit(Event::VisitorCorrected { visitor: self.id, space: view.space.id.clone(), reason });
    }
}
