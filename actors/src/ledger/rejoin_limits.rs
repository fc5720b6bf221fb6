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
    pub(super) fn remember(&mut self, VisitorRecord { id, guest, standing, .. }: &VisitorRecord, tick: u64) {
        let Some(guest) = guest else { return };
        let limits = Arc::make_mut(&mut self.0);
        let cooldowns = standing.cooldowns.clone();
        limits.retain(|_, limit| limit.until > tick);
        if limits.len() >= MAX_REMEMBERED {
            let first = limits.values().map(|limit| limit.tick).min();
            limits.retain(|_, limit| Some(limit.tick) != first);
        }
        let until = cooldowns.values().copied().fold(tick + Guest::MAX_CREDIT_TICKS, u64::max);
        limits.insert(*id, RejoinLimit { tick, until, credit: guest.credit, cooldowns });
    }

    pub(super) fn reapply(&mut self, record: &mut VisitorRecord, now: u64) {
        let limit = self.0.contains_key(&record.id).then(|| Arc::make_mut(&mut self.0).remove(&record.id));
        if let (Some(RejoinLimit { tick, credit, cooldowns, .. }), Some(guest)) = (limit.flatten(), &mut record.guest) {
            guest.credit = credit;
            guest.add_credit(now - tick);
            Arc::make_mut(&mut record.standing).cooldowns = cooldowns;
        }
    }
}
