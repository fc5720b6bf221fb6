//! Remembers the movement credit and corridor cooldowns of guests who have left, so that rejoining resets neither.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::id::VisitorId;
use serde::{Deserialize, Serialize};

use super::guest::Guest;
use super::visitor_record::VisitorRecord;

/// Beyond this many guests, those who left first are forgotten.
const MAX_REMEMBERED: usize = 4096;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct RejoinLimits(Arc<BTreeMap<VisitorId, RejoinLimit>>);

#[derive(Clone, Serialize, Deserialize)]
struct RejoinLimit {
    /// The tick at which the guest left.
    tick: u64,
    /// The tick by which the credit has refilled and every cooldown has ended, so that the entry can be dropped.
    until: u64,
    credit: f64,
    cooldowns: BTreeMap<String, u64>,
}

impl RejoinLimits {
    /// Records the limits of a guest who is leaving.
    pub(super) fn remember(&mut self, VisitorRecord { id, guest, standing, .. }: &VisitorRecord, tick: u64) {
        let Some(guest) = guest else { return };
        let limits = Arc::make_mut(&mut self.0);
        let cooldowns = standing.cooldowns.clone();
        limits.retain(|_, limit| limit.until > tick);
        if limits.len() >= MAX_REMEMBERED {
            let earliest = limits.values().map(|limit| limit.tick).min();
            limits.retain(|_, limit| Some(limit.tick) != earliest);
        }
        let until = cooldowns.values().copied().fold(tick + Guest::MAX_CREDIT_TICKS, u64::max);
        limits.insert(*id, RejoinLimit { tick, until, credit: guest.credit, cooldowns });
    }

    /// Puts a returning guest back under their old limits, with credit for the time that they were away.
    pub(super) fn reapply(&mut self, record: &mut VisitorRecord, now: u64) {
        // Looking first avoids copying a map that a checkpoint shares.
        if !self.0.contains_key(&record.id) {
            return;
        }
        let limit = Arc::make_mut(&mut self.0).remove(&record.id);
        if let (Some(RejoinLimit { tick, credit, cooldowns, .. }), Some(guest)) = (limit, &mut record.guest) {
            guest.credit = credit;
            guest.add_credit(now - tick);
            Arc::make_mut(&mut record.standing).cooldowns = cooldowns;
        }
    }
}
