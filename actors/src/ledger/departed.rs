//! What is held against guests who have left, so that leaving and coming back gains them nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_messages::id::VisitorId;
use serde::{Deserialize, Serialize};

use super::account::Account;
use super::guest::Guest;

/// Past so many, those who left first are let off.
const MAX_REMEMBERED: usize = 4096;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Departed(Arc<BTreeMap<VisitorId, Debt>>);

#[derive(Clone, Serialize, Deserialize)]
struct Debt {
    tick: u64,
    /// When it has all lapsed.
    until: u64,
    credit: f64,
    cooldowns: BTreeMap<String, u64>,
}

impl Departed {
    pub(super) fn note(&mut self, Account { id, guest, standing, .. }: &Account, tick: u64) {
        let Some(guest) = guest else { return };
        let debts = Arc::make_mut(&mut self.0);
        let cooldowns = standing.cooldowns.clone();
        debts.retain(|_, debt| debt.until > tick);
        if debts.len() >= MAX_REMEMBERED {
            let first = debts.values().map(|debt| debt.tick).min();
            debts.retain(|_, debt| Some(debt.tick) != first);
        }
        let until = cooldowns.values().copied().fold(tick + Guest::SAVED_TICKS, u64::max);
        debts.insert(*id, Debt { tick, until, credit: guest.credit, cooldowns });
    }

    pub(super) fn collect(&mut self, account: &mut Account, now: u64) {
        let debt = self.0.contains_key(&account.id).then(|| Arc::make_mut(&mut self.0).remove(&account.id));
        if let (Some(Debt { tick, credit, cooldowns, .. }), Some(guest)) = (debt.flatten(), &mut account.guest) {
            guest.credit = credit;
            guest.earn(now - tick);
            Arc::make_mut(&mut account.standing).cooldowns = cooldowns;
        }
    }
}
