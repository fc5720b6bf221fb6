//! Loading, retiring, quarantining and switching, as [scenarios](crate::scenario).

use crate::Options;
use crate::scenario::{check, check_with};

fn no_spare_memory(options: &mut Options) {
    options.rules.loading.memory_budget_mb = 0.0;
}

#[test]
fn the_spaces_that_a_visitor_can_soon_enter_are_preloaded() {
    check("", "ready", &["ready: garden hall tower vault"]);
    check("", "walk 7; ready", &["ready: garden hall loft tower vault"]);
}

#[test]
fn with_no_spare_memory_a_space_is_loaded_at_its_door_and_retired_behind() {
    check_with(
        no_spare_memory,
        "space:changed",
        "ready; walk 12; ready",
        &["ready: hall", "space:changed 1 hall garden seamless north", "ready: garden"],
    );
}

#[test]
fn a_new_world_takes_everybody_and_leaves_the_flags_behind() {
    check(
        "world visitor:spawned flag",
        "as 2; join; set key; open barn.json; ready; set key",
        &[
            "visitor:spawned 2 hall",
            "flag:changed key true",
            "world:changed 2",
            "visitor:spawned 1 barn",
            "visitor:spawned 2 barn",
            "ready: barn",
            "flag:changed key true",
        ],
    );
}

#[test]
fn a_world_that_cannot_be_read_leaves_the_old_one_live() {
    check("world", "open nothing.json; walk 7; where", &["in garden at 0 -3"]);
}

#[test]
fn one_world_is_opened_at_a_time() {
    check(
        "world",
        "inject stall url=barn.ply; open barn.json; open cellar.json; cancel; open cellar.json; where",
        &["world:refused cellar.json", "world:changed 3", "in cellar at 0 0"],
    );
}

#[test]
fn a_failed_fetch_is_retried_until_the_retries_run_out() {
    check(
        "space:error space:changed",
        "inject fail url=cellar.ply times=4; visit cellar; wait 500; where; retry; visit cellar",
        &[
            "space:error cellar E304 1 true",
            "space:error cellar E304 2 true",
            "space:error cellar E304 3 true",
            "space:error cellar E304 4 false",
            "in hall at 0 0",
            "space:changed 1 hall cellar layer",
        ],
    );
}

#[test]
fn a_space_that_keeps_crashing_is_quarantined_and_its_visitor_goes_back() {
    check(
        "space:quarantined space:changed",
        "walk 7; inject panic actor=physics/garden times=12; wait 120; walk 0.1; ready",
        &[
            "space:changed 1 hall garden seamless north",
            "space:quarantined garden",
            "space:changed 1 garden hall quarantine",
            "ready: hall loft tower vault",
        ],
    );
}
