//! One guest, as their gateway knows them: enough to have any owner carry on from where the last one got to.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Via;
use enfilade_messages::protocol::{Claim, Dossier, Licence, Referral, Sealed};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::ticks_in;
use enfilade_messages::wire::Stance;

use crate::ledger::guest::MAX_CLAIMS;
use crate::server::cluster::NodeId;
use crate::server::cluster::notes::{Listing, Note, Stamp, ToEscort, ToWarden};
use crate::server::cluster::peers::Peers;
use crate::server::playhouse::Notice;

pub(super) struct Escort {
    visitor: VisitorId,
    pub since: Stamp,
    /// The one that they are in, or are bound for.
    pub layer: Option<SpaceId>,
    /// What the other nodes have been told.
    pub listed: Option<Listing>,
    /// As of the last news, and with no claims.
    dossier: Dossier,
    /// Those that it does not show, each with when it was made.
    claims: VecDeque<(Claim, Instant)>,
    lodging: Option<Lodging>,
}

struct Lodging {
    host: NodeId,
    stint: u64,
    /// How many of the claims that the host was sent are no longer kept.
    settled: u64,
}

impl Escort {
    pub(super) fn new(visitor: VisitorId, licence: Licence, since: Stamp, layer: Option<SpaceId>) -> Self {
        let dossier = Dossier::of_newcomer(licence);
        let claims = VecDeque::new();
        Self { visitor, since, layer, listed: None, dossier, claims, lodging: None }
    }

    /// They have a new client, which starts from the last news.
    pub(super) fn renew(&mut self, licence: Licence, since: Stamp) {
        self.dossier.licence = licence;
        self.since = since;
        self.lodging = None;
        self.claims.retain(|(claim, _)| matches!(claim, Claim::Grant(_)));
    }

    pub(super) fn view(&self) -> Option<&VisitorView> {
        self.dossier.view.as_ref()
    }

    pub(super) fn is_lodged(&self) -> bool {
        self.lodging.is_some()
    }

    /// Does nothing if they are with this host already.
    pub(super) fn lodge(&mut self, host: NodeId, stint: u64, peers: &mut Peers, now: Instant) {
        if self.lodging.as_ref().is_some_and(|lodging| lodging.host == host) {
            return;
        }
        self.leave(peers);
        let waited = self.claims.front().map_or(0, |(_, made)| ticks_in((now - *made).as_secs_f64()));
        let claims = self.claims.iter().map(|(claim, _)| claim.clone()).collect();
        let dossier = Sealed::new(&Dossier { stint, claims, waited, ..self.dossier.clone() });
        self.lodging = Some(Lodging { host, stint, settled: 0 });
        self.tell(ToWarden::Lodge(self.since, dossier), peers);
    }

    pub(super) fn leave(&mut self, peers: &mut Peers) {
        self.tell(ToWarden::Leave, peers);
        self.abandon();
    }

    pub(super) fn doubt(&mut self, node: NodeId) {
        if self.lodging.as_ref().is_some_and(|lodging| lodging.host == node) {
            self.abandon();
        }
    }

    /// Ends a stint with no last word from its host. What may have been done, and would be wrong to do twice, is let go.
    fn abandon(&mut self) {
        if self.lodging.take().is_some() {
            self.claims.retain(|(claim, _)| !matches!(claim, Claim::Act(_)));
        }
    }

    pub(super) fn claim(&mut self, claim: Claim, peers: &mut Peers, now: Instant) {
        let note = match &claim {
            Claim::Move { correction, space, motion } => ToWarden::Move(*correction, Stance::of(&space.0, motion)),
            other => ToWarden::Claim(Sealed::new(other)),
        };
        self.tell(note, peers);
        self.claims.push_back((claim, now));
        self.settle(self.claims.len().saturating_sub(MAX_CLAIMS));
    }

    pub(super) fn dress(&mut self, avatar: Option<Arc<str>>, peers: &mut Peers) {
        self.dossier.licence.member.avatar = avatar;
        self.list(peers);
    }

    pub(super) fn hear(&mut self, stint: u64, news: ToEscort, peers: &mut Peers) -> Option<Notice> {
        self.lodging.as_ref().filter(|lodging| lodging.stint == stint)?;
        match news {
            ToEscort::View(view, tick) => {
                let view = view.open()?;
                let has_travelled = |before: &VisitorView| {
                    before.correction != view.correction && view.correction.via != Via::Correction
                };
                if self.view().is_some_and(has_travelled) {
                    self.settle_through(|claim| matches!(claim, Claim::Travel(_)));
                }
                self.layer = Some(view.space.id.clone());
                self.dossier.view = Some(view);
                self.note_judged(tick);
                self.list(peers);
            }
            ToEscort::Step(stance, tick) => {
                self.dossier.view.as_mut()?.current = stance.motion();
                self.note_judged(tick);
            }
            ToEscort::Notice(notice) => {
                if let Notice::Marked(_, mark) = notice {
                    self.settle_through(|claim| *claim == Claim::Mark(mark));
                }
                return Some(notice);
            }
            ToEscort::Referral(referral) => self.follow(referral.open()?),
            ToEscort::Lost => self.abandon(),
        }
        None
    }

    /// A move that has been judged fair leaves them just where it said.
    fn note_judged(&mut self, tick: u64) {
        self.dossier.passage = None;
        self.dossier.credit = None;
        self.dossier.tick = tick;
        let feet = self.view().map(|view| view.current.pose.position);
        self.settle_through(|claim| matches!(claim, Claim::Move { motion, .. } if Some(motion.pose.position) == feet));
    }

    fn follow(&mut self, Referral { layer, heard, mut dossier }: Referral) {
        let settled = self.lodging.take().map_or(0, |lodging| lodging.settled);
        let made = Instant::now();
        self.settle(heard.saturating_sub(settled) as usize);
        dossier.claims.drain(..).rev().for_each(|claim| self.claims.push_front((claim, made)));
        self.dossier = Dossier { licence: self.dossier.licence.clone(), ..dossier };
        self.layer = Some(layer);
    }

    fn settle_through(&mut self, is_last: impl Fn(&Claim) -> bool) {
        self.settle(self.claims.iter().position(|(claim, _)| is_last(claim)).map_or(0, |index| index + 1));
    }

    fn settle(&mut self, count: usize) {
        let count = self.claims.drain(..count.min(self.claims.len())).len();
        self.lodging.iter_mut().for_each(|lodging| lodging.settled += count as u64);
    }

    fn list(&mut self, peers: &mut Peers) {
        let since = self.since;
        let member = self.dossier.licence.member.clone();
        let listing = self.view().map(|view| Listing { since, member, layer: view.space.id.clone() });
        if listing != self.listed {
            peers.tell_all(&Note::Listing(self.visitor, listing.clone()));
            self.listed = listing;
        }
    }

    fn tell(&self, note: ToWarden, peers: &mut Peers) {
        if let Some(Lodging { host, .. }) = self.lodging {
            peers.tell(host, Note::ToWarden(self.visitor, note));
        }
    }
}
