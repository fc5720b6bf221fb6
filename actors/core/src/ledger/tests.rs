//! Visitors, flags and progress, as [scenarios](crate::scenario).

use crate::scenario::check;

#[test]
fn a_visitor_spawns_once_however_often_they_join() {
    check(
        "visitor",
        "as 2; where; join; join; wait 1; where",
        &["nowhere", "visitor:spawned 2 hall", "in hall at 0 0"],
    );
    check("visitor", "walk 2; join; wait 1; where", &["in hall at 0 2"]);
}

#[test]
fn commands_for_a_stranger_do_nothing() {
    check(
        "visitor space:changed travel",
        "as 2; walk 1; visit cellar; leave; where; as 1; where",
        &["nowhere", "in hall at 0 0"],
    );
}

#[test]
fn a_visitor_comes_back_where_they_left_with_their_unlocks() {
    check(
        "visitor waypoint travel",
        "place -5 0; place 0 0; walk 7; leave; where; join; wait 1; where; warp well",
        &[
            "waypoint:unlocked 1 hall well",
            "visitor:left 1 garden",
            "nowhere",
            "visitor:spawned 1 garden",
            "in garden at 0 -3",
            "waypoint:warped 1 hall well",
        ],
    );
}

#[test]
fn one_visitors_unlock_is_not_anothers() {
    check("travel", "place -5 0; as 2; join; wait 1; warp well", &["travel:refused 2 locked"]);
}

#[test]
fn only_a_change_of_a_flag_is_an_event() {
    check("flag", "clear key; set key; set key; clear key", &["flag:changed key true", "flag:changed key false"]);
}

#[test]
fn a_visitor_who_falls_out_of_the_world_respawns() {
    check("visitor", "place 20 99; walk 2; wait 300; where", &["visitor:respawned 1 hall", "in hall at 0 0"]);
}

#[test]
fn a_step_that_a_crash_loses_is_taken_once() {
    check(
        "space:changed",
        "inject panic actor=physics/hall message=Step skip=99 times=1; walk 7; where",
        &["space:changed 1 hall garden seamless north", "in garden at 0 -3"],
    );
}

#[test]
fn a_passage_that_a_crash_interrupts_is_made_once() {
    check(
        "space:changed",
        "inject panic actor=physics/garden message=Admit times=1; visit garden; where",
        &["space:changed 1 hall garden layer", "in garden at 0 0"],
    );
    check(
        "space:changed",
        "inject panic actor=transitions message=Asked times=1; visit garden; where",
        &["space:changed 1 hall garden layer", "in garden at 0 0"],
    );
    check(
        "space:changed",
        "inject panic actor=runtime message=Ruled times=1; visit garden; where",
        &["space:changed 1 hall garden layer", "in garden at 0 0"],
    );
}
