//! A visitor whose body is moved by a client. Each of their client inputs takes the place of a stride: physics tries it with
//! one sweep, and `transitions` rules on it as on anybody's.
//!
//! A client foresees what its own strides lead to. Anything else that moves a guest is a correction, and what their
//! client client inputs before it has heard of that is void.

use std::collections::VecDeque;

use enfilade_messages::event::Event;
use enfilade_messages::passage::{Aperture, MoveRejection, Reason, Saved, Standing, Via};
use enfilade_messages::protocol::{ClientInput, GuestHandoff, GuestProfile, MoveCheck};
use enfilade_messages::realm::{Realm, ShutDoor};
use enfilade_messages::snapshot::{Correction, VisitorView};
use enfilade_messages::visitor::Motion;
use enfilade_messages::{TICK_SECS, ticks_in};
use serde::{Deserialize, Serialize};

use super::visitor_record::{PendingPublish, PendingRequest, VisitorRecord};
use crate::kernel::Outbox;
use crate::physics::effort;

/// How many client inputs may wait, and how many are judged in one tick.
pub(crate) const MAX_CLIENT_INPUTS: usize = 1024;
const MOVES_PER_TICK: u8 = 8;
/// For how long a guest can save up their speed, since moves come in bursts, and how much of that one move may spend.
const MAX_CREDIT_SECS: f64 = 1.0;
const LONGEST_MOVE_SECS: f64 = 0.4;
/// For how long client inputs are kept waiting for a layer to load.
const LONGEST_WAIT_SECS: f64 = 30.0;
/// What slopes, jumps and a clock that is a little fast may add to it.
const SPEED_TOLERANCE: f64 = 1.25;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Guest {
    #[serde(rename = "licence")]
    pub profile: GuestProfile,
    #[serde(rename = "claims")]
    client_inputs: VecDeque<ClientInput>,
    #[serde(rename = "claims_left")]
    moves_left: u8,
    /// It is not answered while a passage waits for its far side.
    mark: Option<u64>,
    /// The move that is being tried.
    #[serde(rename = "tried")]
    move_to_check: Motion,
    /// How many metres they may go.
    pub credit: f64,
    /// The tick from which their client inputs have been kept waiting, until the last of them has been judged.
    #[serde(rename = "behind_since")]
    waiting_since: Option<u64>,
    /// In a cluster: their stay in this runtime, and how many client inputs have come in it.
    #[serde(rename = "stint")]
    attachment: u64,
    heard: u64,
}

impl Guest {
    pub(super) const MAX_CREDIT_TICKS: u64 = (MAX_CREDIT_SECS / TICK_SECS) as u64;

    fn new(guest_profile: GuestProfile) -> Self {
        let credit = SPEED_TOLERANCE * guest_profile.top_speed() * MAX_CREDIT_SECS;
        let (client_inputs, moves_left, mark, move_to_check, waiting_since) = Default::default();
        Self {
            profile: guest_profile,
            client_inputs,
            moves_left,
            mark,
            move_to_check,
            credit,
            waiting_since,
            attachment: 0,
            heard: 0,
        }
    }

    /// The time that their client inputs have waited is made good, as it is when a layer is slow to load.
    pub(super) fn begin_attachment(
        &mut self,
        GuestHandoff { attachment, credit, client_inputs, waited, .. }: GuestHandoff,
        tick: u64,
    ) {
        self.attachment = attachment;
        self.credit = credit.unwrap_or(self.credit);
        self.waiting_since = Some(tick);
        self.add_credit(waited);
        client_inputs.into_iter().for_each(|input| self.enqueue(input));
    }

    /// Their part of a guest handoff, and how many client inputs have come.
    pub(super) fn end_attachment(&self, tick: u64) -> (GuestHandoff, u64) {
        let client_inputs =
            self.mark.map(ClientInput::Mark).into_iter().chain(self.client_inputs.iter().cloned()).collect();
        let attachment = self.attachment;
        let credit = Some(self.credit);
        (
            GuestHandoff { attachment, tick, credit, client_inputs, ..GuestHandoff::of_newcomer(self.profile.clone()) },
            self.heard,
        )
    }

    pub(super) fn enqueue(&mut self, input: ClientInput) {
        self.client_inputs.drain(..(self.client_inputs.len() + 1).saturating_sub(MAX_CLIENT_INPUTS));
        self.client_inputs.push_back(input);
        self.heard += 1;
    }

    pub(super) fn begin_tick(&mut self) {
        self.moves_left = MOVES_PER_TICK;
        self.add_credit(1);
    }

    pub(super) fn add_credit(&mut self, ticks: u64) {
        let most = self.metres_in(MAX_CREDIT_SECS + if self.waiting_since.is_some() { LONGEST_WAIT_SECS } else { 0.0 });
        self.credit = most.min(self.credit + self.metres_in(ticks as f64 * TICK_SECS));
    }

    /// Whether their next move is into a layer that their client has loaded before the server. It is no fault of theirs.
    fn is_waiting_for_load(&mut self, view: &VisitorView, standing: &Standing, realm: &Realm, tick: u64) -> bool {
        self.waiting_since.take_if(|_| self.client_inputs.is_empty());
        let Some(ClientInput::Move { space, motion, .. }) = self.client_inputs.front() else { return false };
        let from = view.current.pose.position;
        let to = motion.pose.position;
        let is_crossed = |door: Box<ShutDoor>| {
            door.refusal.reason == Reason::Loading && door.aperture.crossing(from, to, &self.profile.body).is_some()
        };
        let is_ahead = match *space == view.space.id {
            true => realm
                .doors_near(space, standing, to, from.distance(to) + self.profile.body.bulk())
                .filter_map(Result::err)
                .any(is_crossed),
            false => standing.waiting.as_ref().is_some_and(|(_, awaited)| awaited == space),
        };
        is_ahead && tick < *self.waiting_since.get_or_insert(tick) + ticks_in(LONGEST_WAIT_SECS)
    }

    pub(super) fn spend_credit(&mut self, from: &Motion, to: &Motion) {
        self.credit = (self.credit - effort(from, to)).max(0.0);
    }

    fn metres_in(&self, secs: f64) -> f64 {
        SPEED_TOLERANCE * self.profile.top_speed() * secs
    }
}

impl VisitorRecord {
    /// Lets a client move them. It has no more speed saved up than any before it.
    pub(super) fn make_guest(&mut self, guest_profile: GuestProfile) {
        let guest = Guest::new(guest_profile);
        let credit = self.guest.as_ref().map_or(guest.credit, |before| before.credit);
        self.guest = Some(Box::new(Guest { credit, ..guest }));
    }

    /// Has a guest judged again where they stand, since they take no strides there. The rules have changed.
    pub(super) fn recheck_guest(&mut self) {
        self.pending_work.needs_transition_check |= self.guest.is_some() && self.view.is_some();
    }

    /// The question that a guest's next client input raises, if any does.
    pub(super) fn next_client_input(&mut self, realm: &Realm, out: &mut Outbox) -> Option<PendingRequest> {
        loop {
            let guest = self.guest.as_mut().filter(|guest| guest.moves_left > 0)?;
            let view = self.view.as_ref()?;
            if let Some(mark) = guest.mark.take_if(|_| self.standing.waiting.is_none()) {
                out.emit(Event::VisitorMarked { visitor: self.id, mark });
            }
            if guest.is_waiting_for_load(view, &self.standing, realm, out.tick()) {
                return None;
            }
            match guest.client_inputs.pop_front()? {
                ClientInput::Mark(mark) => guest.mark = Some(mark),
                ClientInput::Act(act) => self.act(act, realm, out),
                ClientInput::Grant(waypoint) => {
                    self.grant_progress(Saved::default().with_unlocked([waypoint].into()), realm, out)
                }
                ClientInput::Travel(request) => return Some(PendingRequest::Travel(request)),
                ClientInput::Move { correction, .. } if correction != view.correction.count => {}
                ClientInput::Move { space, .. } if space != view.space.id => self.correct(MoveRejection::Layer, out),
                ClientInput::Move { motion, .. } => {
                    guest.move_to_check = motion;
                    guest.moves_left -= 1;
                    return Some(PendingRequest::MoveStep);
                }
            }
        }
    }

    pub(super) fn move_check(&self, guest: &Guest, serial: u32, shut: Vec<Aperture>) -> MoveCheck {
        let reach = (!guest.profile.member.is_guide).then(|| guest.credit.min(guest.metres_in(LONGEST_MOVE_SECS)));
        MoveCheck { visitor: self.id, epoch: self.epoch, serial, motion: guest.move_to_check, reach, shut }
    }

    /// Leaves a guest where they are, and has their client told so.
    pub(super) fn correct(&mut self, reason: MoveRejection, out: &mut Outbox) {
        let Some(view) = &mut self.view else { return };
        let through = Some(format!("{reason:?}").to_lowercase().into());
        view.correction = Correction { count: view.correction.count + 1, via: Via::Correction, through };
        self.pending_work.to_publish = PendingPublish::All;
        out.emit(Event::VisitorCorrected { visitor: self.id, space: view.space.id.clone(), reason });
    }
}
