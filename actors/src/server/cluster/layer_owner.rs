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
use super::messages::{HybridTime, PeerMessage, ToGateway, ToLayerOwner};
use super::peers::Peers;
use crate::Link;
use crate::server::room_feed::Notice;

/// For how long a hosted guest may be missing from the snapshots. If they only wait for a load, being lodged again does no harm.
const MISSING_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct LayerOwner {
    guests: BTreeMap<VisitorId, HostedGuest>,
    /// For the runtime, whose queue may be full.
    commands: VecDeque<Command>,
}

struct HostedGuest {
    gateway: NodeId,
    since: HybridTime,
    attachment: u64,
    /// Whether the runtime has begun this attachment.
    is_attached: bool,
    /// Whether their gateway has opened its line anew, and has yet to mention them.
    is_unconfirmed: bool,
    sent_view: Option<VisitorView>,
    last_seen: Instant,
}

impl HostedGuest {
    fn send_to_gateway(&self, visitor: VisitorId, message: ToGateway, peers: &mut Peers) {
        peers.send(self.gateway, PeerMessage::ToGateway(visitor, self.attachment, message));
    }
}

impl LayerOwner {
    pub(super) fn enqueue(&mut self, node_command: NodeCommand) {
        self.commands.push_back(Command::FromNode(node_command));
    }

    pub(super) fn flush(&mut self, link: &Link) {
        while self.commands.pop_front_if(|command| link.send(command.clone())).is_some() {}
    }

    pub(super) fn is_behind(&self) -> bool {
        !self.commands.is_empty()
    }

    pub(super) fn receive(
        &mut self,
        gateway: NodeId,
        visitor: VisitorId,
        message: ToLayerOwner,
        now: Instant,
    ) -> Option<()> {
        let guest = self.guests.get(&visitor);
        let command = match message {
            ToLayerOwner::Attach(since, guest_handoff) if guest.is_none_or(|guest| guest.since <= since) => {
                let guest_handoff = guest_handoff.open()?;
                let attachment = guest_handoff.attachment;
                let (is_attached, is_unconfirmed, sent_view) = Default::default();
                self.guests.insert(
                    visitor,
                    HostedGuest { gateway, since, attachment, is_attached, is_unconfirmed, sent_view, last_seen: now },
                );
                Command::FromNode(NodeCommand::Attach(visitor, Box::new(guest_handoff)))
            }
            _ if guest?.gateway != gateway => return None,
            ToLayerOwner::Attach(..) => return None,
            ToLayerOwner::Move(correction, wire_pose) => {
                let space = wire_pose.layer.as_str().into();
                let motion = wire_pose.motion();
                Command::ClientInput(visitor, ClientInput::Move { correction, space, motion })
            }
            ToLayerOwner::ClientInput(client_input) => Command::ClientInput(visitor, client_input.open()?),
            ToLayerOwner::Leave => self.guests.remove(&visitor).map(|_| Command::Leave(visitor))?,
        };
        self.commands.push_back(command);
        Some(())
    }

    pub(super) fn mark_unconfirmed(&mut self, gateway: NodeId) {
        self.guests.values_mut().for_each(|guest| guest.is_unconfirmed |= guest.gateway == gateway);
    }

    pub(super) fn evict_unconfirmed(&mut self) {
        let doubted = self.guests.extract_if(.., |_, guest| guest.is_unconfirmed);
        self.commands.extend(doubted.map(|(visitor, _)| Command::Leave(visitor)));
    }

    pub(super) fn note_attached(&mut self, visitor: VisitorId, attachment: u64) {
        self.guests.entry(visitor).and_modify(|guest| guest.is_attached |= guest.attachment == attachment);
    }

    pub(super) fn redirect(&mut self, visitor: VisitorId, redirect: &Redirect, peers: &mut Peers) {
        let referred =
            self.guests.extract_if(visitor..=visitor, |_, guest| guest.attachment == redirect.guest_handoff.attachment);
        referred.for_each(|(_, guest)| {
            guest.send_to_gateway(visitor, ToGateway::Redirect(NestedCbor::new(redirect)), peers)
        });
    }

    /// Passes on a notice that is for one guest.
    pub(super) fn notify(&self, notice: Notice, peers: &mut Peers) {
        if let Some((&visitor, guest)) = notice.addressee().and_then(|it| self.guests.get_key_value(&it))
            && guest.is_attached
        {
            guest.send_to_gateway(visitor, ToGateway::Notice(notice), peers);
        }
    }

    pub(super) fn report(
        &mut self,
        snapshot: &Snapshot,
        lease_manager: &LeaseManager,
        peers: &mut Peers,
        now: Instant,
    ) {
        for (&visitor, guest) in self.guests.iter_mut().filter(|(_, guest)| guest.is_attached) {
            let Some(view) = snapshot.visitor(visitor).filter(|view| lease_manager.owns(&view.space.id)) else {
                continue;
            };
            guest.last_seen = now;
            let is_alike = |sent_view: &&mut VisitorView| {
                (sent_view.frames, &sent_view.correction, &sent_view.standing)
                    == (view.frames, &view.correction, &view.standing)
            };
            let message = match guest.sent_view.as_mut().filter(is_alike) {
                Some(sent_view) if sent_view.current == view.current => continue,
                Some(sent_view) => {
                    sent_view.current = view.current;
                    ToGateway::Step(WirePose::of("", &view.current), snapshot.tick)
                }
                None => ToGateway::View(NestedCbor::new(guest.sent_view.insert(view.clone())), snapshot.tick),
            };
            guest.send_to_gateway(visitor, message, peers);
        }
    }

    /// Makes up for whatever a restart in the runtime has undone.
    pub(super) fn reconcile(&mut self, snapshot: &Snapshot, peers: &mut Peers, now: Instant) {
        let ghosts = snapshot.company.roster.keys().filter(|guest| !self.guests.contains_key(guest));
        self.commands.extend(ghosts.map(|&ghost| Command::Leave(ghost)));
        for (&visitor, guest) in self.guests.iter_mut().filter(|(_, guest)| now - guest.last_seen > MISSING_TIMEOUT) {
            guest.send_to_gateway(visitor, ToGateway::Lost, peers);
            guest.last_seen = now;
        }
    }
}
