//! Finds where the flags of a node's runtime differ from the cluster's, because a restart or a full queue has lost a
//! change.
//!
//! A change takes a few ticks to pass between the two, and repairing it meanwhile would undo it. So a difference counts
//! as a loss only when two checks in a row find it, and the cluster has had no change of that flag between them.

use std::collections::BTreeMap;

use enfilade_messages::snapshot::Flags;

use super::messages::HybridTime;
use super::shared_state::SharedState;

#[derive(Default)]
pub(super) struct FlagReconciler {
    /// The flags that differed at the last check, each with the time of its latest change in the cluster.
    differences: BTreeMap<String, Option<HybridTime>>,
}

#[derive(Debug, PartialEq)]
pub(super) enum FlagRepair {
    /// The runtime is to be given the cluster's value.
    Apply { name: String, is_set: bool },
    /// The runtime has set a flag that the cluster has never heard of, and the cluster is to be told.
    Announce { name: String },
}

impl FlagReconciler {
    pub(super) fn check(&mut self, shared_state: &SharedState, runtime_flags: &Flags) -> Vec<FlagRepair> {
        let before = std::mem::take(&mut self.differences);
        let mut repairs = Vec::new();
        for name in shared_state.flags().symmetric_difference(runtime_flags).cloned() {
            let changed_at = shared_state.flag_time(&name);
            if before.get(&name) != Some(&changed_at) {
                self.differences.insert(name, changed_at);
            } else if changed_at.is_some() {
                let is_set = shared_state.flags().contains(&name);
                repairs.push(FlagRepair::Apply { name, is_set });
            } else {
                repairs.push(FlagRepair::Announce { name });
            }
        }
        repairs
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::server::cluster::NodeId;

    fn flags(is_set: bool) -> Flags {
        Arc::new(is_set.then(|| "gate".to_owned()).into_iter().collect())
    }

    fn change(shared_state: &mut SharedState, is_set: bool) {
        let time = shared_state.hybrid_time(NodeId(1));
        shared_state.set_flag("gate", time, is_set);
    }

    #[test]
    fn a_lost_setting_or_clearing_is_repaired() {
        for is_set in [true, false] {
            let mut shared_state = SharedState::default();
            let mut reconciler = FlagReconciler::default();
            change(&mut shared_state, is_set);
            assert_eq!(reconciler.check(&shared_state, &flags(!is_set)), []);
            let repair = FlagRepair::Apply { name: "gate".to_owned(), is_set };
            assert_eq!(reconciler.check(&shared_state, &flags(!is_set)), [repair]);
        }
    }

    #[test]
    fn a_flag_that_only_the_runtime_has_heard_of_is_announced() {
        let shared_state = SharedState::default();
        let mut reconciler = FlagReconciler::default();
        assert_eq!(reconciler.check(&shared_state, &flags(true)), []);
        assert_eq!(reconciler.check(&shared_state, &flags(true)), [FlagRepair::Announce { name: "gate".to_owned() }]);
    }

    #[test]
    fn a_change_that_is_on_its_way_is_not_undone() {
        let mut shared_state = SharedState::default();
        let mut reconciler = FlagReconciler::default();
        for is_set in [true, false, true, false] {
            assert_eq!(reconciler.check(&shared_state, &flags(is_set)), []);
            change(&mut shared_state, is_set);
        }
    }
}
