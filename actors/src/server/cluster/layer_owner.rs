//! A node's role as the owner of layers: it feeds its runtime the input of the guests that gateways have attached to
//! it, and reports the results back to those gateways.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use enfilade_core::LedgerInput;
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

/// How long a guest may be missing from the snapshots before their gateway is told to attach them again. That does no
/// harm to a guest who is only waiting for a load.
const MISSING_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct LayerOwner {
    guests: BTreeMap<VisitorId, HostedGuest>,
    /// Commands that wait for room in the runtime's queue.
    commands: VecDeque<LedgerInput>,
}

/// A guest who is attached to this node.
struct HostedGuest {
    gateway: NodeId,
    /// When the guest's session began.
    since: HybridTime,
    attachment: u64,
    /// Whether the runtime has confirmed this attachment. Until then, its snapshots may show an earlier one.
    is_attached: bool,
    /// Whether the guest is to be evicted, unless their gateway attaches them again first.
    is_unconfirmed: bool,
    /// The view that the gateway has, against which the next report is a delta.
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
        self.commands.push_back(LedgerInput::FromNode(node_command));
    }

    /// Sends queued commands to the runtime, in order, until its queue is full.
    pub(super) fn flush(&mut self, link: &Link) {
        while self.commands.pop_front_if(|command| link.send_input(command.clone())).is_some() {}
    }

    pub(super) fn is_behind(&self) -> bool {
        !self.commands.is_empty()
    }

    /// Turns a gateway's message into a command for the runtime. Returns `None` if it is stale or cannot be decoded.
    pub(super) fn receive(
        &mut self,
        gateway: NodeId,
        visitor: VisitorId,
        message: ToLayerOwner,
        now: Instant,
    ) -> Option<()> {
        let guest = self.guests.get(&visitor);
        let command = match message {
            // An attachment replaces the current one, unless that belongs to a later session.
            ToLayerOwner::Attach(since, handoff) if guest.is_none_or(|guest| guest.since <= since) => {
                let handoff = handoff.open()?;
                let guest = HostedGuest {
                    gateway,
                    since,
                    attachment: handoff.attachment,
                    is_attached: false,
                    is_unconfirmed: false,
                    sent_view: None,
                    last_seen: now,
                };
                self.guests.insert(visitor, guest);
                self.enqueue(NodeCommand::Attach(visitor, Box::new(handoff)));
                return Some(());
            }
            // Only the guest's current gateway may speak for them.
            _ if guest?.gateway != gateway => return None,
            ToLayerOwner::Attach(..) => return None,
            ToLayerOwner::Move(correction, wire_pose) => {
                let space = wire_pose.layer.as_str().into();
                let motion = wire_pose.motion();
                Command::ClientInput(visitor, ClientInput::Move { correction, space, motion })
            }
            ToLayerOwner::ClientInput(client_input) => Command::ClientInput(visitor, client_input.open()?),
            ToLayerOwner::Leave => {
                self.guests.remove(&visitor)?;
                Command::Leave(visitor)
            }
        };
        self.commands.push_back(LedgerInput::Command(command));
        Some(())
    }

    /// Marks all of a gateway's guests for [`Self::evict_unconfirmed`]. A new attachment clears the mark.
    pub(super) fn mark_unconfirmed(&mut self, gateway: NodeId) {
        for guest in self.guests.values_mut() {
            guest.is_unconfirmed |= guest.gateway == gateway;
        }
    }

    pub(super) fn evict_unconfirmed(&mut self) {
        let unconfirmed = self.guests.extract_if(.., |_, guest| guest.is_unconfirmed);
        self.commands.extend(unconfirmed.map(|(visitor, _)| LedgerInput::Command(Command::Leave(visitor))));
    }

    /// Records that the runtime has begun an attachment.
    pub(super) fn note_attached(&mut self, visitor: VisitorId, attachment: u64) {
        if let Some(guest) = self.guests.get_mut(&visitor) {
            guest.is_attached |= guest.attachment == attachment;
        }
    }

    /// Returns a guest to their gateway, unless the redirect is from an attachment that has been replaced.
    pub(super) fn redirect(&mut self, visitor: VisitorId, redirect: &Redirect, peers: &mut Peers) {
        let is_current =
            self.guests.get(&visitor).is_some_and(|guest| guest.attachment == redirect.guest_handoff.attachment);
        if is_current && let Some(guest) = self.guests.remove(&visitor) {
            guest.send_to_gateway(visitor, ToGateway::Redirect(NestedCbor::new(redirect)), peers);
        }
    }

    /// Forwards a notice that is for one guest to their gateway. Any other notice is ignored.
    pub(super) fn notify(&self, notice: Notice, peers: &mut Peers) {
        if let Some(visitor) = notice.addressee()
            && let Some(guest) = self.guests.get(&visitor)
            && guest.is_attached
        {
            guest.send_to_gateway(visitor, ToGateway::Notice(notice), peers);
        }
    }

    /// Sends each guest's gateway what a tick has changed for them: nothing, only their motion, or their whole view.
    pub(super) fn report(
        &mut self,
        snapshot: &Snapshot,
        lease_manager: &LeaseManager,
        peers: &mut Peers,
        now: Instant,
    ) {
        for (&visitor, guest) in self.guests.iter_mut().filter(|(_, guest)| guest.is_attached) {
            // Without the layer's lease, this node's snapshot has no authority over the guest.
            let Some(view) = snapshot.visitor(visitor).filter(|view| lease_manager.owns(&view.space.id)) else {
                continue;
            };
            guest.last_seen = now;
            let differs_only_in_motion = |sent: &&mut VisitorView| {
                sent.frames == view.frames && sent.correction == view.correction && sent.standing == view.standing
            };
            let message = match guest.sent_view.as_mut().filter(differs_only_in_motion) {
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

    /// Repairs any difference between the attached guests and the runtime's, which an actor's restart can cause.
    pub(super) fn reconcile(&mut self, snapshot: &Snapshot, peers: &mut Peers, now: Instant) {
        let orphans = snapshot.company.roster.keys().filter(|visitor| !self.guests.contains_key(visitor));
        self.commands.extend(orphans.map(|&visitor| LedgerInput::Command(Command::Leave(visitor))));
        for (&visitor, guest) in &mut self.guests {
            if now - guest.last_seen > MISSING_TIMEOUT {
                guest.send_to_gateway(visitor, ToGateway::Lost, peers);
                guest.last_seen = now;
            }
        }
    }
}
