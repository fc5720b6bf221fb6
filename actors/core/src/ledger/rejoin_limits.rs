//! Remembers the movement credit and corridor cooldowns of guests who have left, so that rejoining resets neither.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::id::VisitorId;
use serde::{Deserialize, Serialize};

use super::guest::Guest;
use super::visitor_record::VisitorRecord;

/// How many guests' cooldowns are remembered. Beyond this, the guest whose cooldowns end first is forgotten. Credit
/// needs no such limit, since it refills in a second.
const MAX_WITH_COOLDOWNS: usize = 4096;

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
        let cooldowns = standing.cooldowns.clone();
        let until = cooldowns.values().copied().fold(tick + Guest::MAX_CREDIT_TICKS, u64::max);
        self.insert(*id, RejoinLimit { tick, until, credit: guest.credit, cooldowns });
    }

    /// Adds the limit of a guest who is leaving now, and drops those that have expired or are too many.
    fn insert(&mut self, visitor: VisitorId, limit: RejoinLimit) {
        let now = limit.tick;
        let limits = Arc::make_mut(&mut self.0);
        limits.retain(|_, limit| limit.until > now);
        let has_cooldown = |limit: &RejoinLimit| limit.until > now + Guest::MAX_CREDIT_TICKS;
        let adds_cooldown = has_cooldown(&limit);
        limits.insert(visitor, limit);
        let with_cooldowns = limits.iter().filter(|(_, limit)| has_cooldown(limit));
        if adds_cooldown
            && with_cooldowns.clone().count() > MAX_WITH_COOLDOWNS
            && let Some((&first_to_end, _)) = with_cooldowns.min_by_key(|(_, limit)| limit.until)
        {
            limits.remove(&first_to_end);
        }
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

#[cfg(test)]
mod tests {
    use super::*;

    const CROWD: u32 = MAX_WITH_COOLDOWNS as u32 + 100;

    /// The limit of a guest who left at tick 0.
    fn until(until: u64) -> RejoinLimit {
        RejoinLimit { tick: 0, until, credit: 0.0, cooldowns: BTreeMap::new() }
    }

    #[test]
    fn a_crowd_that_leaves_at_once_renews_nobodys_credit_or_cooldown() {
        let mut limits = RejoinLimits::default();
        limits.insert(VisitorId(0), until(600));
        for id in 1..=CROWD {
            limits.insert(VisitorId(id), until(Guest::MAX_CREDIT_TICKS));
        }
        assert!(limits.0.keys().map(|id| id.0).eq(0..=CROWD));

        limits.insert(VisitorId(1), RejoinLimit { tick: 100, ..until(160) });
        assert!(limits.0.keys().map(|id| id.0).eq([0, 1]));
    }

    #[test]
    fn of_too_many_cooldowns_only_those_that_end_first_are_forgotten() {
        let mut limits = RejoinLimits::default();
        for id in 0..CROWD {
            limits.insert(VisitorId(id), until(600 + u64::from(id)));
        }
        assert!(limits.0.keys().map(|id| id.0).eq(100..CROWD));
    }
}
