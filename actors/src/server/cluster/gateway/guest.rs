//! One guest, as their gateway knows them: enough to have any owner carry on from where the last one got to.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Via;
use enfilade_messages::protocol::{ClientInput, GuestHandoff, GuestProfile, NestedCbor, Redirect};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::ticks_in;
use enfilade_messages::wire::WirePose;

use crate::ledger::guest::MAX_CLIENT_INPUTS;
use crate::server::cluster::NodeId;
use crate::server::cluster::messages::{GuestPresence, HybridTime, PeerMessage, ToGateway, ToLayerOwner};
use crate::server::cluster::peers::Peers;
use crate::server::room_feed::Notice;

pub(super) struct GatewayGuest {
    visitor: VisitorId,
    pub since: HybridTime,
    /// The one that they are in, or are bound for.
    pub layer: Option<SpaceId>,
    /// What the other nodes have been told.
    pub published_presence: Option<GuestPresence>,
    /// As of the last news, and with no client inputs.
    guest_handoff: GuestHandoff,
    /// Those that it does not show, each with when it was made.
    client_inputs: VecDeque<(ClientInput, Instant)>,
    attached: Option<Attachment>,
}

struct Attachment {
    owner: NodeId,
    attachment: u64,
    /// How many of the client inputs that the host was sent are no longer kept.
    acknowledged: u64,
}

impl GatewayGuest {
    pub(super) fn new(
        visitor: VisitorId,
        guest_profile: GuestProfile,
        since: HybridTime,
        layer: Option<SpaceId>,
    ) -> Self {
        let guest_handoff = GuestHandoff::of_newcomer(guest_profile);
        let client_inputs = VecDeque::new();
        Self { visitor, since, layer, published_presence: None, guest_handoff, client_inputs, attached: None }
    }

    /// They have a new client, which starts from the last news.
    pub(super) fn replace_session(&mut self, guest_profile: GuestProfile, since: HybridTime) {
        self.guest_handoff.guest_profile = guest_profile;
        self.since = since;
        self.attached = None;
        self.client_inputs.retain(|(client_input, _)| matches!(client_input, ClientInput::Grant(_)));
    }

    pub(super) fn view(&self) -> Option<&VisitorView> {
        self.guest_handoff.view.as_ref()
    }

    pub(super) fn is_attached(&self) -> bool {
        self.attached.is_some()
    }

    /// Does nothing if they are with this host already.
    pub(super) fn attach(&mut self, owner: NodeId, attachment: u64, peers: &mut Peers, now: Instant) {
        if self.attached.as_ref().is_some_and(|attached| attached.owner == owner) {
            return;
        }
        self.leave(peers);
        let waited =
            self.client_inputs.front().map_or(0, |(_, received_at)| ticks_in((now - *received_at).as_secs_f64()));
        let client_inputs = self.client_inputs.iter().map(|(client_input, _)| client_input.clone()).collect();
        let guest_handoff =
            NestedCbor::new(&GuestHandoff { attachment, client_inputs, waited, ..self.guest_handoff.clone() });
        self.attached = Some(Attachment { owner, attachment, acknowledged: 0 });
        self.send_to_owner(ToLayerOwner::Attach(self.since, guest_handoff), peers);
    }

    pub(super) fn leave(&mut self, peers: &mut Peers) {
        self.send_to_owner(ToLayerOwner::Leave, peers);
        self.abandon();
    }

    pub(super) fn detach_from(&mut self, node: NodeId) {
        if self.attached.as_ref().is_some_and(|attached| attached.owner == node) {
            self.abandon();
        }
    }

    /// Ends an attachment with no last word from its host. What may have been done, and would be wrong to do twice, is let go.
    fn abandon(&mut self) {
        if self.attached.take().is_some() {
            self.client_inputs.retain(|(client_input, _)| !matches!(client_input, ClientInput::Act(_)));
        }
    }

    pub(super) fn client_input(&mut self, client_input: ClientInput, peers: &mut Peers, now: Instant) {
        let message = match &client_input {
            ClientInput::Move { correction, space, motion } => {
                ToLayerOwner::Move(*correction, WirePose::of(&space.0, motion))
            }
            other => ToLayerOwner::ClientInput(NestedCbor::new(other)),
        };
        self.send_to_owner(message, peers);
        self.client_inputs.push_back((client_input, now));
        self.acknowledge(self.client_inputs.len().saturating_sub(MAX_CLIENT_INPUTS));
    }

    pub(super) fn set_avatar(&mut self, avatar: Option<Arc<str>>, peers: &mut Peers) {
        self.guest_handoff.guest_profile.member.avatar = avatar;
        self.publish_presence(peers);
    }

    pub(super) fn receive(&mut self, attachment: u64, message: ToGateway, peers: &mut Peers) -> Option<Notice> {
        self.attached.as_ref().filter(|attached| attached.attachment == attachment)?;
        match message {
            ToGateway::View(view, tick) => {
                let view = view.open()?;
                let has_travelled = |before: &VisitorView| {
                    before.correction != view.correction && view.correction.via != Via::Correction
                };
                if self.view().is_some_and(has_travelled) {
                    self.acknowledge_through(|client_input| matches!(client_input, ClientInput::Travel(_)));
                }
                self.layer = Some(view.space.id.clone());
                self.guest_handoff.view = Some(view);
                self.record_validated(tick);
                self.publish_presence(peers);
            }
            ToGateway::Step(wire_pose, tick) => {
                self.guest_handoff.view.as_mut()?.current = wire_pose.motion();
                self.record_validated(tick);
            }
            ToGateway::Notice(notice) => {
                if let Notice::Marked(_, mark) = notice {
                    self.acknowledge_through(|client_input| *client_input == ClientInput::Mark(mark));
                }
                return Some(notice);
            }
            ToGateway::Redirect(redirect) => self.follow_redirect(redirect.open()?),
            ToGateway::Lost => self.abandon(),
        }
        None
    }

    /// A move that has been judged fair leaves them just where it said.
    fn record_validated(&mut self, tick: u64) {
        self.guest_handoff.passage = None;
        self.guest_handoff.credit = None;
        self.guest_handoff.tick = tick;
        let feet = self.view().map(|view| view.current.pose.position);
        self.acknowledge_through(|client_input| matches!(client_input, ClientInput::Move { motion, .. } if Some(motion.pose.position) == feet));
    }

    fn follow_redirect(&mut self, Redirect { layer, heard, mut guest_handoff }: Redirect) {
        let acknowledged = self.attached.take().map_or(0, |attached| attached.acknowledged);
        let received_at = Instant::now();
        self.acknowledge(heard.saturating_sub(acknowledged) as usize);
        guest_handoff
            .client_inputs
            .drain(..)
            .rev()
            .for_each(|client_input| self.client_inputs.push_front((client_input, received_at)));
        self.guest_handoff = GuestHandoff { guest_profile: self.guest_handoff.guest_profile.clone(), ..guest_handoff };
        self.layer = Some(layer);
    }

    fn acknowledge_through(&mut self, is_last: impl Fn(&ClientInput) -> bool) {
        self.acknowledge(
            self.client_inputs.iter().position(|(client_input, _)| is_last(client_input)).map_or(0, |index| index + 1),
        );
    }

    fn acknowledge(&mut self, count: usize) {
        let count = self.client_inputs.drain(..count.min(self.client_inputs.len())).len();
        self.attached.iter_mut().for_each(|attached| attached.acknowledged += count as u64);
    }

    fn publish_presence(&mut self, peers: &mut Peers) {
        let since = self.since;
        let member = self.guest_handoff.guest_profile.member.clone();
        let guest_presence = self.view().map(|view| GuestPresence { since, member, layer: view.space.id.clone() });
        if guest_presence != self.published_presence {
            peers.broadcast(&PeerMessage::GuestPresence(self.visitor, guest_presence.clone()));
            self.published_presence = guest_presence;
        }
    }

    fn send_to_owner(&self, message: ToLayerOwner, peers: &mut Peers) {
        if let Some(Attachment { owner, .. }) = self.attached {
            peers.send(owner, PeerMessage::ToLayerOwner(self.visitor, message));
        }
    }
}
