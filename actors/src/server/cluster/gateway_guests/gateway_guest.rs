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
use crate::server::cluster::messages::{GuestPresence, HybridTime, PeerMessage, ToGatewayGuest, ToLayerOwner};
use crate::server::cluster::peers::Peers;
use crate::server::room_feed::Notice;

pub(super) struct GatewayGuest {
    visitor: VisitorId,
    pub since: HybridTime,
    /// The one that they are in, or are bound for.
    pub layer: Option<SpaceId>,
    /// What the other nodes have been told.
    pub listed: Option<GuestPresence>,
    /// As of the last news, and with no client inputs.
    guest_handoff: GuestHandoff,
    /// Those that it does not show, each with when it was made.
    client_inputs: VecDeque<(ClientInput, Instant)>,
    attach_state: Option<AttachState>,
}

struct AttachState {
    host: NodeId,
    attachment: u64,
    /// How many of the client inputs that the host was sent are no longer kept.
    settled: u64,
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
        Self { visitor, since, layer, listed: None, guest_handoff, client_inputs, attach_state: None }
    }

    /// They have a new client, which starts from the last news.
    pub(super) fn renew(&mut self, guest_profile: GuestProfile, since: HybridTime) {
        self.guest_handoff.guest_profile = guest_profile;
        self.since = since;
        self.attach_state = None;
        self.client_inputs.retain(|(client_input, _)| matches!(client_input, ClientInput::Grant(_)));
    }

    pub(super) fn view(&self) -> Option<&VisitorView> {
        self.guest_handoff.view.as_ref()
    }

    pub(super) fn is_lodged(&self) -> bool {
        self.attach_state.is_some()
    }

    /// Does nothing if they are with this host already.
    pub(super) fn attach(&mut self, host: NodeId, attachment: u64, peers: &mut Peers, now: Instant) {
        if self.attach_state.as_ref().is_some_and(|attach_state| attach_state.host == host) {
            return;
        }
        self.leave(peers);
        let waited = self.client_inputs.front().map_or(0, |(_, made)| ticks_in((now - *made).as_secs_f64()));
        let client_inputs = self.client_inputs.iter().map(|(client_input, _)| client_input.clone()).collect();
        let guest_handoff =
            NestedCbor::new(&GuestHandoff { attachment, client_inputs, waited, ..self.guest_handoff.clone() });
        self.attach_state = Some(AttachState { host, attachment, settled: 0 });
        self.tell(ToLayerOwner::Attach(self.since, guest_handoff), peers);
    }

    pub(super) fn leave(&mut self, peers: &mut Peers) {
        self.tell(ToLayerOwner::Leave, peers);
        self.abandon();
    }

    pub(super) fn doubt(&mut self, node: NodeId) {
        if self.attach_state.as_ref().is_some_and(|attach_state| attach_state.host == node) {
            self.abandon();
        }
    }

    /// Ends an attachment with no last word from its host. What may have been done, and would be wrong to do twice, is let go.
    fn abandon(&mut self) {
        if self.attach_state.take().is_some() {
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
        self.tell(message, peers);
        self.client_inputs.push_back((client_input, now));
        self.settle(self.client_inputs.len().saturating_sub(MAX_CLIENT_INPUTS));
    }

    pub(super) fn dress(&mut self, avatar: Option<Arc<str>>, peers: &mut Peers) {
        self.guest_handoff.guest_profile.member.avatar = avatar;
        self.list(peers);
    }

    pub(super) fn hear(&mut self, attachment: u64, news: ToGatewayGuest, peers: &mut Peers) -> Option<Notice> {
        self.attach_state.as_ref().filter(|attach_state| attach_state.attachment == attachment)?;
        match news {
            ToGatewayGuest::View(view, tick) => {
                let view = view.open()?;
                let has_travelled = |before: &VisitorView| {
                    before.correction != view.correction && view.correction.via != Via::Correction
                };
                if self.view().is_some_and(has_travelled) {
                    self.settle_through(|client_input| matches!(client_input, ClientInput::Travel(_)));
                }
                self.layer = Some(view.space.id.clone());
                self.guest_handoff.view = Some(view);
                self.note_judged(tick);
                self.list(peers);
            }
            ToGatewayGuest::Step(wire_pose, tick) => {
                self.guest_handoff.view.as_mut()?.current = wire_pose.motion();
                self.note_judged(tick);
            }
            ToGatewayGuest::Notice(notice) => {
                if let Notice::Marked(_, mark) = notice {
                    self.settle_through(|client_input| *client_input == ClientInput::Mark(mark));
                }
                return Some(notice);
            }
            ToGatewayGuest::Redirect(redirect) => self.follow(redirect.open()?),
            ToGatewayGuest::Lost => self.abandon(),
        }
        None
    }

    /// A move that has been judged fair leaves them just where it said.
    fn note_judged(&mut self, tick: u64) {
        self.guest_handoff.passage = None;
        self.guest_handoff.credit = None;
        self.guest_handoff.tick = tick;
        let feet = self.view().map(|view| view.current.pose.position);
        self.settle_through(|client_input| matches!(client_input, ClientInput::Move { motion, .. } if Some(motion.pose.position) == feet));
    }

    fn follow(&mut self, Redirect { layer, heard, mut guest_handoff }: Redirect) {
        let settled = self.attach_state.take().map_or(0, |attach_state| attach_state.settled);
        let made = Instant::now();
        self.settle(heard.saturating_sub(settled) as usize);
        guest_handoff
            .client_inputs
            .drain(..)
            .rev()
            .for_each(|client_input| self.client_inputs.push_front((client_input, made)));
        self.guest_handoff = GuestHandoff { guest_profile: self.guest_handoff.guest_profile.clone(), ..guest_handoff };
        self.layer = Some(layer);
    }

    fn settle_through(&mut self, is_last: impl Fn(&ClientInput) -> bool) {
        self.settle(
            self.client_inputs.iter().position(|(client_input, _)| is_last(client_input)).map_or(0, |index| index + 1),
        );
    }

    fn settle(&mut self, count: usize) {
        let count = self.client_inputs.drain(..count.min(self.client_inputs.len())).len();
        self.attach_state.iter_mut().for_each(|attach_state| attach_state.settled += count as u64);
    }

    fn list(&mut self, peers: &mut Peers) {
        let since = self.since;
        let member = self.guest_handoff.guest_profile.member.clone();
        let guest_presence = self.view().map(|view| GuestPresence { since, member, layer: view.space.id.clone() });
        if guest_presence != self.listed {
            peers.tell_all(&PeerMessage::GuestPresence(self.visitor, guest_presence.clone()));
            self.listed = guest_presence;
        }
    }

    fn tell(&self, message: ToLayerOwner, peers: &mut Peers) {
        if let Some(AttachState { host, .. }) = self.attach_state {
            peers.tell(host, PeerMessage::ToLayerOwner(self.visitor, message));
        }
    }
}
