//! The ledger's input queue and speed limit for each guest, a visitor who is moved by a remote client.
//!
//! A guest's inputs are queued and handled in order. Each move takes the place of a simulated step: physics validates
//! it with one sweep, and `transitions` checks it as it does anybody's. Speed is limited by a token bucket of metres,
//! the guest's *credit*.
//!
//! A client predicts where its own steps lead. Anything else that moves a guest is a correction. Corrections are
//! numbered, and a move that the client made before it had heard of the latest one is dropped.

use std::collections::VecDeque;

use enfilade_messages::passage::{Reason, Standing};
use enfilade_messages::protocol::{ClientInput, GuestHandoff, GuestProfile};
use enfilade_messages::realm::{Realm, ShutDoor};
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::Motion;
use enfilade_messages::{TICK_SECS, ticks_in};
use serde::{Deserialize, Serialize};

use crate::physics::limited_distance;

/// How many inputs may be queued for one guest.
pub const MAX_CLIENT_INPUTS: usize = 1024;
/// How many of a guest's moves are validated in one tick.
const MOVES_PER_TICK: u8 = 8;
/// How many seconds' worth of credit a guest can save up, since moves arrive in bursts.
const MAX_CREDIT_SECS: f64 = 1.0;
/// How many seconds' worth of credit one move may spend.
const LONGEST_MOVE_SECS: f64 = 0.4;
/// For how long a guest's inputs are held back while a layer loads.
const LONGEST_WAIT_SECS: f64 = 30.0;
/// The factor on a guest's top speed that allows for slopes, jumps and a clock that is a little fast.
const SPEED_TOLERANCE: f64 = 1.25;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Guest {
    #[serde(rename = "licence")]
    pub profile: GuestProfile,
    #[serde(rename = "claims")]
    pub client_inputs: VecDeque<ClientInput>,
    /// How many more moves may be validated in this tick.
    #[serde(rename = "claims_left")]
    pub moves_left: u8,
    /// A marker from the input queue that is yet to be acknowledged. It is held while a passage waits for its far side.
    pub mark: Option<u64>,
    /// The move that physics is validating.
    #[serde(rename = "tried")]
    pub move_to_check: Motion,
    /// How many metres the guest may still move.
    pub credit: f64,
    /// The tick since which inputs have been held back. It is cleared once the queue has drained.
    #[serde(rename = "behind_since")]
    waiting_since: Option<u64>,
    /// In a cluster, the number of the guest's current stay in this runtime.
    #[serde(rename = "stint")]
    attachment: u64,
    /// How many inputs have arrived during this attachment.
    heard: u64,
}

impl Guest {
    pub(super) const MAX_CREDIT_TICKS: u64 = (MAX_CREDIT_SECS / TICK_SECS) as u64;

    pub(super) fn new(profile: GuestProfile) -> Self {
        let credit = SPEED_TOLERANCE * profile.top_speed() * MAX_CREDIT_SECS;
        Self {
            profile,
            client_inputs: VecDeque::new(),
            moves_left: 0,
            mark: None,
            move_to_check: Motion::default(),
            credit,
            waiting_since: None,
            attachment: 0,
            heard: 0,
        }
    }

    /// Takes over a guest's credit and queued inputs from another runtime. The guest earns credit for the time that
    /// the inputs have waited, as they do when a layer is slow to load.
    pub(super) fn begin_attachment(&mut self, handoff: GuestHandoff, tick: u64) {
        let GuestHandoff { attachment, credit, client_inputs, waited, .. } = handoff;
        self.attachment = attachment;
        self.credit = credit.unwrap_or(self.credit);
        // This raises the cap on credit, so it must come before the credit is added.
        self.waiting_since = Some(tick);
        self.add_credit(waited);
        for input in client_inputs {
            self.enqueue(input);
        }
    }

    /// Returns the guest's credit and queued inputs as a handoff, and how many inputs arrived during the attachment.
    pub(super) fn end_attachment(&self, tick: u64) -> (GuestHandoff, u64) {
        // An unacknowledged marker goes back to the front of the queue.
        let mark = self.mark.map(ClientInput::Mark);
        let handoff = GuestHandoff {
            attachment: self.attachment,
            tick,
            credit: Some(self.credit),
            client_inputs: mark.into_iter().chain(self.client_inputs.iter().cloned()).collect(),
            ..GuestHandoff::of_newcomer(self.profile.clone())
        };
        (handoff, self.heard)
    }

    /// Queues an input. If the queue is full, the oldest is dropped.
    pub(super) fn enqueue(&mut self, input: ClientInput) {
        let excess = (self.client_inputs.len() + 1).saturating_sub(MAX_CLIENT_INPUTS);
        self.client_inputs.drain(..excess);
        self.client_inputs.push_back(input);
        self.heard += 1;
    }

    pub(super) fn begin_tick(&mut self) {
        self.moves_left = MOVES_PER_TICK;
        self.add_credit(1);
    }

    pub(super) fn add_credit(&mut self, ticks: u64) {
        // While inputs are held back the cap is higher, so that the guest can pay for the whole backlog afterwards.
        let wait_secs = if self.waiting_since.is_some() { LONGEST_WAIT_SECS } else { 0.0 };
        let max_credit = self.metres_in(MAX_CREDIT_SECS + wait_secs);
        self.credit = max_credit.min(self.credit + self.metres_in(ticks as f64 * TICK_SECS));
    }

    /// Whether the next move must be held back, because it enters a layer that the client has loaded and the server has
    /// not. Rejecting the move would punish the guest for the server's delay. This also starts and ends the wait's
    /// timer.
    pub(super) fn is_waiting_for_load(
        &mut self,
        view: &VisitorView,
        standing: &Standing,
        realm: &Realm,
        tick: u64,
    ) -> bool {
        if self.client_inputs.is_empty() {
            self.waiting_since = None;
        }
        let Some(ClientInput::Move { space, motion, .. }) = self.client_inputs.front() else { return false };
        let from = view.current.pose.position;
        let to = motion.pose.position;
        let is_crossed = |door: Box<ShutDoor>| {
            door.refusal.reason == Reason::Loading && door.aperture.crossing(from, to, &self.profile.body).is_some()
        };
        let is_ahead = if *space == view.space.id {
            // The move may cross a door that is shut only because its far side is loading.
            let reach = from.distance(to) + self.profile.body.contact_radius();
            realm.doors_near(space, standing, to, reach).filter_map(Result::err).any(is_crossed)
        } else {
            // The client may have taken a passage that is still waiting here.
            standing.waiting.as_ref().is_some_and(|(_, awaited)| awaited == space)
        };
        is_ahead && tick < *self.waiting_since.get_or_insert(tick) + ticks_in(LONGEST_WAIT_SECS)
    }

    pub(super) fn spend_credit(&mut self, from: &Motion, to: &Motion) {
        self.credit = (self.credit - limited_distance(from, to)).max(0.0);
    }

    /// How far the next move may go. A guide has no speed limit.
    pub(super) fn reach(&self) -> Option<f64> {
        (!self.profile.member.is_guide).then(|| self.credit.min(self.metres_in(LONGEST_MOVE_SECS)))
    }

    fn metres_in(&self, secs: f64) -> f64 {
        SPEED_TOLERANCE * self.profile.top_speed() * secs
    }
}
