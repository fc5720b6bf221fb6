//! A branch as an owner: it passes what gateways say of their guests to its runtime, and tells each what has come of that.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use enfilade_messages::command::Command;
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::{ClientInput, NestedCbor, NodeCommand, Redirect};
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::wire::WirePose;

use super::NodeId;
use super::lease_manager::LeaseManager;
use super::messages::{HybridTime, PeerMessage, ToGatewayGuest, ToLayerOwner};
use super::peers::Peers;
use crate::Link;
use crate::server::room_feed::Notice;

/// For how long a hosted guest may be missing from the snapshots. If they only wait for a load, being lodged again does no harm.
const MISSING: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct LayerOwner {
    hosted_guests: BTreeMap<VisitorId, HostedGuest>,
    /// For the runtime, whose queue may be full.
    commands: VecDeque<Command>,
}

struct HostedGuest {
    gateway: NodeId,
    since: HybridTime,
    attachment: u64,
    /// Whether the runtime has begun this attachment.
    is_in: bool,
    /// Whether their gateway has opened its line anew, and has yet to mention them.
    is_in_doubt: bool,
    told: Option<VisitorView>,
    seen: Instant,
}

impl HostedGuest {
    fn tell(&self, visitor: VisitorId, news: ToGatewayGuest, peers: &mut Peers) {
        peers.tell(self.gateway, PeerMessage::ToGatewayGuest(visitor, self.attachment, news));
    }
}

impl LayerOwner {
    pub(super) fn direct(&mut self, node_command: NodeCommand) {
        self.commands.push_back(Command::FromNode(node_command));
    }

    pub(super) fn flush(&mut self, link: &Link) {
        while self.commands.pop_front_if(|command| link.send(command.clone())).is_some() {}
    }

    pub(super) fn is_behind(&self) -> bool {
        !self.commands.is_empty()
    }

    pub(super) fn hear(
        &mut self,
        gateway: NodeId,
        visitor: VisitorId,
        message: ToLayerOwner,
        now: Instant,
    ) -> Option<()> {
        let hosted_guest = self.hosted_guests.get(&visitor);
        let command = match message {
            ToLayerOwner::Attach(since, guest_handoff)
                if hosted_guest.is_none_or(|hosted_guest| hosted_guest.since <= since) =>
            {
                let guest_handoff = guest_handoff.open()?;
                let attachment = guest_handoff.attachment;
                let (is_in, is_in_doubt, told) = Default::default();
                self.hosted_guests
                    .insert(visitor, HostedGuest { gateway, since, attachment, is_in, is_in_doubt, told, seen: now });
                Command::FromNode(NodeCommand::Attach(visitor, Box::new(guest_handoff)))
            }
            _ if hosted_guest?.gateway != gateway => return None,
            ToLayerOwner::Attach(..) => return None,
            ToLayerOwner::Move(correction, wire_pose) => {
                let space = wire_pose.layer.as_str().into();
                let motion = wire_pose.motion();
                Command::ClientInput(visitor, ClientInput::Move { correction, space, motion })
            }
            ToLayerOwner::ClientInput(client_input) => Command::ClientInput(visitor, client_input.open()?),
            ToLayerOwner::Leave => self.hosted_guests.remove(&visitor).map(|_| Command::Leave(visitor))?,
        };
        self.commands.push_back(command);
        Some(())
    }

    pub(super) fn doubt(&mut self, gateway: NodeId) {
        self.hosted_guests
            .values_mut()
            .for_each(|hosted_guest| hosted_guest.is_in_doubt |= hosted_guest.gateway == gateway);
    }

    pub(super) fn evict_doubted(&mut self) {
        let doubted = self.hosted_guests.extract_if(.., |_, hosted_guest| hosted_guest.is_in_doubt);
        self.commands.extend(doubted.map(|(visitor, _)| Command::Leave(visitor)));
    }

    pub(super) fn note_lodged(&mut self, visitor: VisitorId, attachment: u64) {
        self.hosted_guests
            .entry(visitor)
            .and_modify(|hosted_guest| hosted_guest.is_in |= hosted_guest.attachment == attachment);
    }

    pub(super) fn redirect(&mut self, visitor: VisitorId, redirect: &Redirect, peers: &mut Peers) {
        let referred = self.hosted_guests.extract_if(visitor..=visitor, |_, hosted_guest| {
            hosted_guest.attachment == redirect.guest_handoff.attachment
        });
        referred.for_each(|(_, hosted_guest)| {
            hosted_guest.tell(visitor, ToGatewayGuest::Redirect(NestedCbor::new(redirect)), peers)
        });
    }

    /// Passes on a notice that is for one guest.
    pub(super) fn notify(&self, notice: Notice, peers: &mut Peers) {
        if let Some((&visitor, hosted_guest)) = notice.addressee().and_then(|it| self.hosted_guests.get_key_value(&it))
            && hosted_guest.is_in
        {
            hosted_guest.tell(visitor, ToGatewayGuest::Notice(notice), peers);
        }
    }

    pub(super) fn report(
        &mut self,
        snapshot: &Snapshot,
        lease_manager: &LeaseManager,
        peers: &mut Peers,
        now: Instant,
    ) {
        for (&visitor, hosted_guest) in self.hosted_guests.iter_mut().filter(|(_, hosted_guest)| hosted_guest.is_in) {
            let Some(view) = snapshot.visitor(visitor).filter(|view| lease_manager.owns(&view.space.id)) else {
                continue;
            };
            hosted_guest.seen = now;
            let is_alike = |told: &&mut VisitorView| {
                (told.frames, &told.correction, &told.standing) == (view.frames, &view.correction, &view.standing)
            };
            let news = match hosted_guest.told.as_mut().filter(is_alike) {
                Some(told) if told.current == view.current => continue,
                Some(told) => {
                    told.current = view.current;
                    ToGatewayGuest::Step(WirePose::of("", &view.current), snapshot.tick)
                }
                None => ToGatewayGuest::View(NestedCbor::new(hosted_guest.told.insert(view.clone())), snapshot.tick),
            };
            hosted_guest.tell(visitor, news, peers);
        }
    }

    /// Makes up for whatever a restart in the runtime has undone.
    pub(super) fn sweep(&mut self, snapshot: &Snapshot, peers: &mut Peers, now: Instant) {
        let ghosts = snapshot.company.roster.keys().filter(|guest| !self.hosted_guests.contains_key(guest));
        self.commands.extend(ghosts.map(|&ghost| Command::Leave(ghost)));
        for (&visitor, hosted_guest) in
            self.hosted_guests.iter_mut().filter(|(_, hosted_guest)| now - hosted_guest.seen > MISSING)
        {
            hosted_guest.tell(visitor, ToGatewayGuest::Lost, peers);
            hosted_guest.seen = now;
        }
    }
}
