//! One space's objects: it has them loaded, and runs their components, their props and the story.
//!
//! It works on a copy of the ledger's [`Record`], and ends each turn by sending what has changed. Nobody waits for
//! that, so however slow a script is, the walk goes on.

mod attending;
mod components;
mod handling;
#[cfg(feature = "lua")]
mod lua;
mod premises;
mod repertoire;
mod roll;
mod scene;
mod sensor;
mod spares;
mod staging;
mod stock;
mod story;

use std::sync::Arc;

use enfilade_messages::id::SpaceKey;
use enfilade_messages::place::PlaceHandle;
use enfilade_messages::protocol::{BehavioursMsg, Record, Roll, RuntimeMsg, Sheet};
use enfilade_messages::settings::Rules;
pub use handling::{Heft, Hit};
pub use premises::Premises;
pub use repertoire::Repertoire;
use repertoire::Troupe;
pub use scene::Scene;
pub use sensor::Volume;
use serde::{Deserialize, Serialize};
pub use staging::{Motion, Sound};
use stock::Stock;

use crate::Role;
use crate::kernel::{Logic, Outbox, address};
use crate::physics::Ground;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Behaviours {
    key: SpaceKey,
    role: Role,
    ground: Ground,
    stock: Stock,
    /// None until the ledger has sent it.
    record: Option<Record>,
    /// The latest of this turn.
    roll: Option<Roll>,
    #[serde(skip)]
    troupe: Option<Arc<Troupe>>,
}

impl Behaviours {
    /// One for a space that somebody `is_expected` in loads everything at once.
    pub(crate) fn new(key: SpaceKey, rules: Rules, role: Role, ground: Ground, is_expected: bool) -> Self {
        let stock = Stock::new(key.clone(), rules, role, is_expected);
        Self { key, role, ground, stock, record: None, roll: None, troupe: None }
    }
}

impl Logic for Behaviours {
    type Message = BehavioursMsg;

    fn handle(&mut self, message: BehavioursMsg, out: &mut Outbox) {
        let place = self.ground.place.get();
        match message {
            BehavioursMsg::Start => {
                let hash = place.blueprint.inventory.hash.unwrap_or_default();
                out.send(address::runtime(), RuntimeMsg::BehavioursUp(self.key.clone(), hash));
            }
            // A second one was meant for its predecessor, and lacks whatever has been done since the first.
            BehavioursMsg::Restore(..) if self.record.is_some() => {}
            BehavioursMsg::Restore(record, roll) => {
                self.record = Some(*record);
                self.roll = self.roll.take().or(roll);
            }
            BehavioursMsg::Inherit(other) => {
                self.record.iter_mut().zip([*other]).for_each(|(own, it)| own.inherit(it));
                // A script that ran here before would go on from its own state.
                self.troupe = None;
            }
            BehavioursMsg::Roll(roll) => self.roll = Some(roll),
            BehavioursMsg::Fetched(id, ware) => self.stock.receive(id, *ware, out),
            BehavioursMsg::Reload(url) => self.stock.doubt(place.furnishings(), url.as_deref()),
            BehavioursMsg::Child(news) => self.stock.hear_of_child(news, place.furnishings(), out),
        }
    }

    fn end_turn(&mut self, out: &mut Outbox) {
        if let Some(roll) = &self.roll {
            self.stock.is_active = !roll.attendees.is_empty();
        }
        let roll = self.roll.take().filter(|_| self.role != Role::Client);
        let Some(record) = &mut self.record else { return };
        let before = record.clone();
        let furnishings = self.ground.place.get().furnishings();
        self.stock.take_stock(furnishings, record, out);
        let flags = roll.map(|Roll { attendees, flags }| {
            let troupe = self.troupe.get_or_insert_with(|| out.terms.repertoire.cast(furnishings).into());
            Scene::new(&self.key.id, &self.ground, troupe, record, &attendees, flags, out).perform()
        });
        let sheet = Sheet { flags: flags.unwrap_or_default(), ..record.since(&before) };
        // The ledger repeats a roll that it has no answer to, which must not repeat any event.
        if !sheet.is_empty() || out.has_emitted() {
            out.send(address::runtime(), RuntimeMsg::Behaved(self.key.clone(), Box::new(sheet)));
        }
    }

    fn handles(&mut self) -> Vec<&mut PlaceHandle> {
        vec![&mut self.ground.place]
    }
}
