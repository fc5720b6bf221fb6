//! A branch as an owner: it passes what gateways say of their guests to its runtime, and tells each what has come of that.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use enfilade_messages::command::Command;
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::{Claim, Directive, Referral, Sealed};
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::wire::Stance;

use super::NodeId;
use super::notes::{Note, Stamp, ToEscort, ToWarden};
use super::peers::Peers;
use super::tenure::Tenure;
use crate::Link;
use crate::server::playhouse::Notice;

/// For how long a lodger may be missing from the snapshots. If they only wait for a load, being lodged again does no harm.
const MISSING: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Warden {
    lodgers: BTreeMap<VisitorId, Lodger>,
    /// For the runtime, whose queue may be full.
    commands: VecDeque<Command>,
}

struct Lodger {
    gateway: NodeId,
    since: Stamp,
    stint: u64,
    /// Whether the runtime has begun this stint.
    is_in: bool,
    /// Whether their gateway has opened its line anew, and has yet to mention them.
    is_in_doubt: bool,
    told: Option<VisitorView>,
    seen: Instant,
}

impl Lodger {
    fn tell(&self, visitor: VisitorId, news: ToEscort, peers: &mut Peers) {
        peers.tell(self.gateway, Note::ToEscort(visitor, self.stint, news));
    }
}

impl Warden {
    pub(super) fn direct(&mut self, directive: Directive) {
        self.commands.push_back(Command::Direct(directive));
    }

    pub(super) fn flush(&mut self, link: &Link) {
        while self.commands.pop_front_if(|command| link.send(command.clone())).is_some() {}
    }

    pub(super) fn is_behind(&self) -> bool {
        !self.commands.is_empty()
    }

    pub(super) fn hear(&mut self, gateway: NodeId, visitor: VisitorId, note: ToWarden, now: Instant) -> Option<()> {
        let lodger = self.lodgers.get(&visitor);
        let command = match note {
            ToWarden::Lodge(since, dossier) if lodger.is_none_or(|lodger| lodger.since <= since) => {
                let dossier = dossier.open()?;
                let stint = dossier.stint;
                let (is_in, is_in_doubt, told) = Default::default();
                self.lodgers.insert(visitor, Lodger { gateway, since, stint, is_in, is_in_doubt, told, seen: now });
                Command::Direct(Directive::Lodge(visitor, Box::new(dossier)))
            }
            _ if lodger?.gateway != gateway => return None,
            ToWarden::Lodge(..) => return None,
            ToWarden::Move(correction, stance) => {
                let space = stance.layer.as_str().into();
                let motion = stance.motion();
                Command::Claim(visitor, Claim::Move { correction, space, motion })
            }
            ToWarden::Claim(claim) => Command::Claim(visitor, claim.open()?),
            ToWarden::Leave => self.lodgers.remove(&visitor).map(|_| Command::Leave(visitor))?,
        };
        self.commands.push_back(command);
        Some(())
    }

    pub(super) fn doubt(&mut self, gateway: NodeId) {
        self.lodgers.values_mut().for_each(|lodger| lodger.is_in_doubt |= lodger.gateway == gateway);
    }

    pub(super) fn evict_doubted(&mut self) {
        let doubted = self.lodgers.extract_if(.., |_, lodger| lodger.is_in_doubt);
        self.commands.extend(doubted.map(|(visitor, _)| Command::Leave(visitor)));
    }

    pub(super) fn note_lodged(&mut self, visitor: VisitorId, stint: u64) {
        self.lodgers.entry(visitor).and_modify(|lodger| lodger.is_in |= lodger.stint == stint);
    }

    pub(super) fn refer(&mut self, visitor: VisitorId, referral: &Referral, peers: &mut Peers) {
        let referred = self.lodgers.extract_if(visitor..=visitor, |_, lodger| lodger.stint == referral.dossier.stint);
        referred.for_each(|(_, lodger)| lodger.tell(visitor, ToEscort::Referral(Sealed::new(referral)), peers));
    }

    /// Passes on a notice that is for one guest.
    pub(super) fn notify(&self, notice: Notice, peers: &mut Peers) {
        if let Some((&visitor, lodger)) = notice.addressee().and_then(|it| self.lodgers.get_key_value(&it))
            && lodger.is_in
        {
            lodger.tell(visitor, ToEscort::Notice(notice), peers);
        }
    }

    pub(super) fn report(&mut self, snapshot: &Snapshot, tenure: &Tenure, peers: &mut Peers, now: Instant) {
        for (&visitor, lodger) in self.lodgers.iter_mut().filter(|(_, lodger)| lodger.is_in) {
            let Some(view) = snapshot.visitor(visitor).filter(|view| tenure.owns(&view.space.id)) else { continue };
            lodger.seen = now;
            let is_alike = |told: &&mut VisitorView| {
                (told.frames, &told.correction, &told.standing) == (view.frames, &view.correction, &view.standing)
            };
            let news = match lodger.told.as_mut().filter(is_alike) {
                Some(told) if told.current == view.current => continue,
                Some(told) => {
                    told.current = view.current;
                    ToEscort::Step(Stance::of("", &view.current), snapshot.tick)
                }
                None => ToEscort::View(Sealed::new(lodger.told.insert(view.clone())), snapshot.tick),
            };
            lodger.tell(visitor, news, peers);
        }
    }

    /// Makes up for whatever a restart in the runtime has undone.
    pub(super) fn sweep(&mut self, snapshot: &Snapshot, peers: &mut Peers, now: Instant) {
        let ghosts = snapshot.company.roster.keys().filter(|guest| !self.lodgers.contains_key(guest));
        self.commands.extend(ghosts.map(|&ghost| Command::Leave(ghost)));
        for (&visitor, lodger) in self.lodgers.iter_mut().filter(|(_, lodger)| now - lodger.seen > MISSING) {
            lodger.tell(visitor, ToEscort::Lost, peers);
            lodger.seen = now;
        }
    }
}
