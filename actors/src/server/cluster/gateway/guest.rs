//! The gateway's record of one guest: their last confirmed state, and the input that it does not reflect yet. This
//! attaches the guest to an owner, forwards their input, and applies the owner's replies.
//!
//! The record lets any owner carry on from where the last one got to, even if that one has died.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::passage::Via;
use enfilade_messages::protocol::{ClientInput, GuestHandoff, GuestProfile, NestedCbor, Redirect};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::ticks_in;
use enfilade_messages::wire::WirePose;

use crate::server::cluster::NodeId;
use crate::server::cluster::messages::{GuestPresence, HybridTime, PeerMessage, ToGateway, ToLayerOwner};
use crate::server::cluster::peers::Peers;
use crate::server::room_feed::Notice;
use enfilade_core::MAX_CLIENT_INPUTS;

pub(super) struct GatewayGuest {
    visitor: VisitorId,
    /// When the guest's session began.
    pub since: HybridTime,
    /// The layer that the guest is in, or is bound for. It is `None` for a newcomer who has not spawned.
    pub layer: Option<SpaceId>,
    /// The presence that was last broadcast for the guest.
    pub published_presence: Option<GuestPresence>,
    /// The guest's state as an owner last reported it. Its list of client inputs is always empty.
    handoff: GuestHandoff,
    /// The inputs that `handoff` does not reflect yet, oldest first.
    unacknowledged: VecDeque<BufferedInput>,
    attached: Option<Attachment>,
}

struct BufferedInput {
    input: ClientInput,
    received_at: Instant,
}

/// One stay of a guest with one owner.
struct Attachment {
    owner: NodeId,
    /// The owner quotes this id in every message, so that messages about an earlier stay can be ignored.
    id: u64,
    /// How many of the inputs that were sent during this stay have left the buffer.
    acknowledged: u64,
}

impl GatewayGuest {
    pub(super) fn new(
        visitor: VisitorId,
        guest_profile: GuestProfile,
        since: HybridTime,
        layer: Option<SpaceId>,
    ) -> Self {
        let handoff = GuestHandoff::of_newcomer(guest_profile);
        Self {
            visitor,
            since,
            layer,
            published_presence: None,
            handoff,
            unacknowledged: VecDeque::new(),
            attached: None,
        }
    }

    /// Starts a new session for the guest, from their last confirmed state.
    pub(super) fn replace_session(&mut self, guest_profile: GuestProfile, since: HybridTime) {
        self.handoff.guest_profile = guest_profile;
        self.since = since;
        self.attached = None;
        // The old client's input is void, but a grant came from an admin and still applies.
        self.unacknowledged.retain(|buffered| matches!(buffered.input, ClientInput::Grant(_)));
    }

    pub(super) fn view(&self) -> Option<&VisitorView> {
        self.handoff.view.as_ref()
    }

    pub(super) fn is_attached(&self) -> bool {
        self.attached.is_some()
    }

    /// Hands the guest's state and buffered input to `owner`. Does nothing if they are attached to it already.
    pub(super) fn attach(&mut self, owner: NodeId, attachment: u64, peers: &mut Peers, now: Instant) {
        if self.is_attached_to(owner) {
            return;
        }
        self.leave(peers);
        // The owner is told how long the input has waited, so that it does not take the backlog for speeding.
        let waited = self.unacknowledged.front().map_or(0, |oldest| ticks_in((now - oldest.received_at).as_secs_f64()));
        let client_inputs = self.unacknowledged.iter().map(|buffered| buffered.input.clone()).collect();
        let handoff = NestedCbor::new(&GuestHandoff { attachment, client_inputs, waited, ..self.handoff.clone() });
        self.attached = Some(Attachment { owner, id: attachment, acknowledged: 0 });
        self.send_to_owner(ToLayerOwner::Attach(self.since, handoff), peers);
    }

    /// Tells the current owner, if there is one, to drop the guest.
    pub(super) fn leave(&mut self, peers: &mut Peers) {
        self.send_to_owner(ToLayerOwner::Leave, peers);
        self.abandon();
    }

    /// Ends the attachment if it is to `node`, without telling that node.
    pub(super) fn detach_from(&mut self, node: NodeId) {
        if self.is_attached_to(node) {
            self.abandon();
        }
    }

    fn is_attached_to(&self, node: NodeId) -> bool {
        self.attached.as_ref().is_some_and(|attached| attached.owner == node)
    }

    /// Ends an attachment without learning how much of the input its owner applied.
    fn abandon(&mut self) {
        if self.attached.take().is_some() {
            // Other input is safe to replay, but an action on an object must not happen twice.
            self.unacknowledged.retain(|buffered| !matches!(buffered.input, ClientInput::Act(_)));
        }
    }

    /// Sends an input to the owner, if the guest is attached, and buffers it until it is acknowledged.
    pub(super) fn send_input(&mut self, input: ClientInput, peers: &mut Peers, now: Instant) {
        let message = match &input {
            ClientInput::Move { correction, space, motion } => {
                ToLayerOwner::Move(*correction, WirePose::of(&space.0, motion))
            }
            other => ToLayerOwner::ClientInput(NestedCbor::new(other)),
        };
        self.send_to_owner(message, peers);
        self.unacknowledged.push_back(BufferedInput { input, received_at: now });
        // When the buffer is full, the oldest input is dropped as if it had been acknowledged.
        self.acknowledge(self.unacknowledged.len().saturating_sub(MAX_CLIENT_INPUTS));
    }

    pub(super) fn set_avatar(&mut self, avatar: Option<Arc<str>>, peers: &mut Peers) {
        self.handoff.guest_profile.member.avatar = avatar;
        self.publish_presence(peers);
    }

    /// Applies a message from the owner, and returns any notice in it for the guest's session.
    ///
    /// Owners send no acknowledgements as such. They apply input in order, so the visible effect of one input
    /// acknowledges it and all before it.
    pub(super) fn receive(&mut self, attachment: u64, message: ToGateway, peers: &mut Peers) -> Option<Notice> {
        if self.attached.as_ref().is_none_or(|attached| attached.id != attachment) {
            return None;
        }
        match message {
            ToGateway::View(view, tick) => {
                let view = view.open()?;
                // A forced change of position that is not a rejected move is taken for the oldest request to travel.
                let has_travelled = |before: &VisitorView| {
                    before.correction != view.correction && view.correction.via != Via::Correction
                };
                if self.view().is_some_and(has_travelled) {
                    self.acknowledge_through(|client_input| matches!(client_input, ClientInput::Travel(_)));
                }
                self.layer = Some(view.space.id.clone());
                self.handoff.view = Some(view);
                self.record_validated(tick);
                self.publish_presence(peers);
            }
            ToGateway::Step(wire_pose, tick) => {
                self.handoff.view.as_mut()?.current = wire_pose.motion();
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

    /// Records that the view is as of the owner's `tick`, and acknowledges the move that led to it.
    fn record_validated(&mut self, tick: u64) {
        // The passage and the credit came with the last redirect, and the view has now overtaken them.
        self.handoff.passage = None;
        self.handoff.credit = None;
        self.handoff.tick = tick;
        // An accepted move leaves the guest exactly where it said, so the position identifies the move.
        let feet = self.view().map(|view| view.current.pose.position);
        self.acknowledge_through(|input| match input {
            ClientInput::Move { motion, .. } => Some(motion.pose.position) == feet,
            _ => false,
        });
    }

    /// Takes back a guest who is bound for a layer that their owner does not own, which leaves them unattached.
    fn follow_redirect(&mut self, redirect: Redirect) {
        let Redirect { layer, heard, guest_handoff: mut handoff } = redirect;
        let acknowledged = self.attached.take().map_or(0, |attached| attached.acknowledged);
        let received_at = Instant::now();
        // The owner received the first `heard` inputs of the attachment. It has either applied each or returned it in
        // the handoff, so the copies here are dropped. The returned inputs go before those that it never received.
        self.acknowledge(heard.saturating_sub(acknowledged) as usize);
        for input in handoff.client_inputs.drain(..).rev() {
            self.unacknowledged.push_front(BufferedInput { input, received_at });
        }
        // The gateway's profile is the newer one, since a change of avatar is not sent to the owner.
        self.handoff = GuestHandoff { guest_profile: self.handoff.guest_profile.clone(), ..handoff };
        self.layer = Some(layer);
    }

    /// Drops buffered inputs up to and including the first that matches, if any does.
    fn acknowledge_through(&mut self, is_last: impl Fn(&ClientInput) -> bool) {
        if let Some(index) = self.unacknowledged.iter().position(|buffered| is_last(&buffered.input)) {
            self.acknowledge(index + 1);
        }
    }

    /// Drops the oldest `count` buffered inputs.
    fn acknowledge(&mut self, count: usize) {
        let count = count.min(self.unacknowledged.len());
        self.unacknowledged.drain(..count);
        if let Some(attached) = &mut self.attached {
            attached.acknowledged += count as u64;
        }
    }

    /// Broadcasts who the guest is and which layer they are in, if that has changed.
    fn publish_presence(&mut self, peers: &mut Peers) {
        let since = self.since;
        let member = self.handoff.guest_profile.member.clone();
        let presence = self.view().map(|view| GuestPresence { since, member, layer: view.space.id.clone() });
        if presence != self.published_presence {
            peers.broadcast(&PeerMessage::GuestPresence(self.visitor, presence.clone()));
            self.published_presence = presence;
        }
    }

    fn send_to_owner(&self, message: ToLayerOwner, peers: &mut Peers) {
        if let Some(Attachment { owner, .. }) = self.attached {
            peers.send(owner, PeerMessage::ToLayerOwner(self.visitor, message));
        }
    }
}
