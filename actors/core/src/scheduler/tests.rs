//! Faults, deadlines and restarts, as [scenarios](crate::scenario).

use crate::scenario::check;

#[test]
fn an_actor_that_panics_or_is_killed_is_restarted_at_once() {
    check(
        "actor",
        "inject panic actor=transitions; wait 1; steady",
        &[
            "actor:struck transitions panic",
            "actor:failed transitions injected panic",
            "actor:restarted transitions injected panic",
            "steady true",
        ],
    );
    check(
        "actor",
        "inject kill actor=transitions; wait 1; steady",
        &[
            "actor:struck transitions kill",
            "actor:failed transitions injected kill",
            "actor:restarted transitions injected kill",
            "steady true",
        ],
    );
}

#[test]
fn a_delay_costs_exactly_its_ticks() {
    check("actor:failed", "inject delay actor=physics/hall ticks=20; walk 3; where", &["in hall at 0 2"]);
}

#[test]
fn a_hang_is_noticed_after_half_a_second() {
    check(
        "actor:failed",
        "inject hang actor=physics/hall; wait 30; steady; wait 1; steady",
        &["steady false", "actor:failed physics/hall injected hang: it missed its deadline", "steady true"],
    );
}

#[test]
fn a_late_actor_holds_up_nobody_else() {
    check("", "as 2; join; visit garden; inject hang actor=physics/hall; walk 1; where", &["in garden at 0 1"]);
}

#[test]
fn a_dropped_message_fails_its_actor_only_if_nobody_will_repeat_it() {
    check("actor:failed", "inject drop actor=physics/hall message=Step times=1; walk 1", &[]);
    check(
        "actor:failed",
        "inject drop actor=publisher message=Flags times=1; set key",
        &["actor:failed publisher injected drop of Flags, which it needed"],
    );
}

#[test]
fn a_command_that_a_restart_of_the_root_undoes_is_given_again_and_announced_once() {
    check(
        "flag actor:restarted",
        "inject panic actor=runtime message=Command times=1; set key; wait 1",
        &["actor:restarted runtime injected panic", "flag:changed key true"],
    );
}

#[test]
fn a_root_that_keeps_failing_collapses_the_runtime() {
    check("", "inject panic actor=runtime times=6; wait 60", &["collapsed E302"]);
}
