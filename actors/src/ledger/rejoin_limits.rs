//! What is held against guests who have left, so that leaving and coming back gains them nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::id::VisitorId;
use serde::{Deserialize, Serialize};

use super::guest::Guest;
use super::visitor_record::VisitorRecord;

/// Past so many, those who left first are let off.
const MAX_REMEMBERED: usize = 4096;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct RejoinLimits(Arc<BTreeMap<VisitorId, RejoinLimit>>);

#[derive(Clone, Serialize, Deserialize)]
struct RejoinLimit {
    tick: u64,
    /// When it has all lapsed.
    until: u64,
    credit: f64,
    cooldowns: BTreeMap<String, u64>,
}

impl RejoinLimits {
    pub(super) fn note(&mut self, VisitorRecord { id, guest, standing, .. }: &VisitorRecord, tick: u64) {
        let Some(guest) = guest else { return };
        let rejoin_limits = Arc::make_mut(&mut self.0);
        let cooldowns = standing.cooldowns.clone();
        rejoin_limits.retain(|_, rejoin_limit| rejoin_limit.until > tick);
        if rejoin_limits.len() >= MAX_REMEMBERED {
            let first = rejoin_limits.values().map(|rejoin_limit| rejoin_limit.tick).min();
            rejoin_limits.retain(|_, rejoin_limit| Some(rejoin_limit.tick) != first);
        }
        let until = cooldowns.values().copied().fold(tick + Guest::SAVED_TICKS, u64::max);
        rejoin_limits.insert(*id, RejoinLimit { tick, until, credit: guest.credit, cooldowns });
    }

    pub(super) fn collect(&mut self, visitor_record: &mut VisitorRecord, now: u64) {
        let rejoin_limit =
            self.0.contains_key(&visitor_record.id).then(|| Arc::make_mut(&mut self.0).remove(&visitor_record.id));
        if let (Some(RejoinLimit { tick, credit, cooldowns, .. }), Some(guest)) =
            (rejoin_limit.flatten(), &mut visitor_record.guest)
        {
            guest.credit = credit;
            guest.earn(now - tick);
            Arc::make_mut(&mut visitor_record.standing).cooldowns = cooldowns;
        }
    }
}
