//! Turns a guest's queued inputs into requests, and corrects the moves that are rejected.

use enfilade_messages::event::Event;
use enfilade_messages::passage::{Aperture, MoveRejection, Saved, Via};
use enfilade_messages::protocol::{ClientInput, GuestProfile, MoveCheck};
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::Correction;

use super::{PendingPublish, PendingRequest, VisitorRecord};
use crate::kernel::Outbox;
use crate::ledger::guest::Guest;

impl VisitorRecord {
    /// Hands the visitor to a new client. Any earlier client's credit is kept, so reconnecting does not refill it.
    pub(in crate::ledger) fn make_guest(&mut self, profile: GuestProfile) {
        let mut guest = Guest::new(profile);
        if let Some(before) = &self.guest {
            guest.credit = before.credit;
        }
        self.guest = Some(Box::new(guest));
    }

    /// Has `transitions` check a guest where they stand, after a change to flags, progress or the world. A local
    /// visitor is checked every tick anyway, but a guest who stands still sends no moves.
    pub(in crate::ledger) fn recheck_guest(&mut self) {
        self.pending_work.needs_transition_check |= self.guest.is_some() && self.view.is_some();
    }

    /// Handles a guest's queued inputs in order, up to the first that needs a request, and returns that request.
    /// Call it only when no request is in flight, so that every earlier input has been fully handled.
    pub(in crate::ledger) fn next_client_input(&mut self, realm: &Realm, out: &mut Outbox) -> Option<PendingRequest> {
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
                // The client made this move before it had heard of the latest correction.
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

    pub(in crate::ledger) fn move_check(&self, guest: &Guest, serial: u32, shut: Vec<Aperture>) -> MoveCheck {
        let reach = guest.reach();
        MoveCheck { visitor: self.id, epoch: self.epoch, serial, motion: guest.move_to_check, reach, shut }
    }

    /// Rejects a guest's move. The guest stays where they are, and their client is sent a correction.
    pub(in crate::ledger) fn correct(&mut self, reason: MoveRejection, out: &mut Outbox) {
        let Some(view) = &mut self.view else { return };
        let through = Some(reason.as_str().into());
        view.correction = Correction { count: view.correction.count + 1, via: Via::Correction, through };
        self.pending_work.to_publish = PendingPublish::All;
        out.emit(Event::VisitorCorrected { visitor: self.id, space: view.space.id.clone(), reason });
    }
}
