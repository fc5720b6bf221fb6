//! Keeps a server and a client agreed on where the visitor is: it reports their moves, and has them put where they are
//! told to be.

use enfilade_messages::TICKS_PER_SECOND;
use enfilade_messages::command::Command;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Request, Summons, Via};
use enfilade_messages::snapshot::{Snapshot, VisitorView};
use enfilade_messages::wire::{FromClient, Stance, UPDATES_PER_SECOND};

use super::SELF;
use super::trail::{NEAR_ENOUGH, Trail};

const STRIDES_PER_MOVE: u64 = (TICKS_PER_SECOND / UPDATES_PER_SECOND) as u64;
/// After how many ticks a summons that has come to nothing is made again.
const RETRY_TICKS: u64 = 30;

#[derive(Default)]
pub(super) struct Claims {
    epoch: u32,
    placing: Option<Placing>,
    /// The visitor as the server last heard of them.
    told: Option<VisitorView>,
    pub trail: Trail,
}

struct Placing {
    summons: Summons,
    is_greeting: bool,
    /// The tick at which it was last made, and how often the visitor had been set down before it first was.
    made: Option<(u64, u32)>,
}

impl Claims {
    /// A session begins here. The visitor is put back only if they cannot show the way from there to where they are.
    pub(super) fn begin(&mut self, epoch: u32, stance: &Stance, top_speed: f64) {
        if !self.trail.retrace(epoch, stance, top_speed) {
            let placing = Placing { summons: summons(stance, Via::Correction, None), is_greeting: true, made: None };
            *self = Self { placing: Some(placing), ..Self::default() };
        }
        self.epoch = epoch;
    }

    pub(super) fn place(&mut self, epoch: u32, stance: &Stance, via: Via, through: Option<String>) {
        let placing = Placing { summons: summons(stance, via, through), is_greeting: false, made: None };
        self.epoch = epoch;
        self.placing = Some(placing);
        self.trail.wipe();
    }

    pub(super) fn bound_for(&self) -> Option<&SpaceId> {
        self.placing.as_ref().map(|placing| &placing.summons.space)
    }

    /// What it takes to get the visitor where the server has put them, if anything does just now.
    pub(super) fn obey(&mut self, snapshot: &Snapshot) -> Option<Command> {
        let me = snapshot.visitor(SELF)?;
        let Placing { summons, is_greeting, made } = self.placing.as_mut()?;
        let is_near = *is_greeting && me.current.pose.point().distance(summons.pose.point()) < NEAR_ENOUGH;
        if me.space.id == summons.space && (is_near || made.is_some_and(|(_, count)| count != me.correction.count)) {
            self.placing = None;
            self.told = Some(me.clone());
            self.trail.note(stance_of(me));
            return None;
        }
        let is_awaited = matches!(&me.standing.waiting, Some((Request::Summons(it), _)) if **it == *summons);
        let is_hopeless = snapshot.realm.as_ref()?.problem(&summons.space).is_some();
        if made.is_some_and(|(tick, _)| is_awaited || is_hopeless || snapshot.tick < tick + RETRY_TICKS) {
            return None;
        }
        *made = Some((snapshot.tick, made.map_or(me.correction.count, |(_, count)| count)));
        Some(Command::Travel(SELF, Request::Summons(Box::new(summons.clone()))))
    }

    /// The moves that are due; or all that there are, if it `is_urgent`.
    pub(super) fn moves(&mut self, snapshot: &Snapshot, is_urgent: bool) -> Vec<FromClient> {
        let (Some(me), Some(told), None) = (snapshot.visitor(SELF), &self.told, &self.placing) else {
            return Vec::new();
        };
        let has_left = me.frames != told.frames;
        if !has_left && !is_urgent && me.strides < told.strides + STRIDES_PER_MOVE {
            return Vec::new();
        }
        // The server is shown the very stride that took them through, so that it takes them through too.
        let crossing = me.departure.iter().filter(|_| has_left);
        let crossing = crossing.flat_map(|departure| departure.1.map(|motion| Stance::of(&departure.0.0, &motion)));
        let stances = crossing.chain(Some(stance_of(me)).filter(|stance| *stance != stance_of(told)));
        let stances = stances.inspect(|stance| self.trail.note(stance.clone()));
        let moves = stances.map(|stance| FromClient::Move { epoch: self.epoch, stance }).collect();
        self.told = Some(me.clone());
        moves
    }
}

fn stance_of(view: &VisitorView) -> Stance {
    Stance::of(&view.space.id.0, &view.current)
}

fn summons(stance: &Stance, via: Via, through: Option<String>) -> Summons {
    let motion = stance.motion();
    Summons { space: stance.layer.as_str().into(), pose: motion.pose, gait: motion.gait, via, through }
}
