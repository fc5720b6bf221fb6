//! Tests of single parts of the state.

use std::sync::Arc;
use std::time::Duration;

use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::geometry::Pose;
use enfilade_messages::snapshot::Opening;
use enfilade_messages::{Code, Problem};
use glam::{DVec3, DVec4};

use super::TestPlatform;
use crate::camera::Rig;
use crate::history::History;
use crate::input::{Action, Input, KeyCode};
use crate::locale::Locale;
use crate::movement::Movement;
use crate::panels::{Notices, Panels};
use crate::social::console::{Console, ConsoleEntry};
use crate::ui_action::UiAction;
use crate::view_model::{Choice, LoadingView, Prompt, PromptStack, WorldList};
use crate::world::{Origin, WorldView};
use crate::{BackgroundTask, RecentWorld};

fn world() -> WorldView {
    WorldView::new(Target::new("hall.spz"), Locale::new("en", Vec::new(), &[]), Origin::Local)
}

fn titles(notices: &Notices) -> Vec<&str> {
    notices.shown().map(|prompt| prompt.title.as_str()).collect()
}

#[test]
fn a_background_task_gives_its_result_once_and_an_error_if_it_is_lost() {
    let platform = TestPlatform::default();
    let mut task = BackgroundTask::start(&platform, || 7);
    assert_eq!(task.finish(), None);
    assert!(task.is_running());
    platform.run_tasks();
    assert_eq!([task.finish(), task.finish()], [Some(Ok(7)), None]);

    let mut lost = BackgroundTask::start(&platform, || 7);
    drop(platform.take_tasks());
    assert_eq!(lost.finish().unwrap().unwrap_err().code, Code::Crashed);
    assert!(!lost.is_running());
}

#[test]
fn the_latest_three_notices_are_shown_each_once_from_their_first_frame() {
    let mut notices = Notices::default();
    for title in ["a", "b", "c", "d", "c"] {
        notices.push(Prompt::notice(title.to_owned()));
    }
    notices.expire(Duration::from_secs(60));
    notices.expire(Duration::from_secs(63));
    assert_eq!(titles(&notices), ["c", "d", "b"]);
    notices.expire(Duration::from_secs(64));
    assert!(titles(&notices).is_empty());
}

#[test]
fn two_deferred_notices_outlast_the_clearing_of_the_screen() {
    let mut notices = Notices::default();
    for title in ["a", "b", "c"] {
        notices.defer(Prompt::notice(title.to_owned()));
    }
    notices.clear();
    assert!(titles(&notices).is_empty());
    notices.show_deferred();
    assert_eq!(titles(&notices), ["b", "a"]);
}

#[test]
fn the_console_refuses_a_command_when_its_queue_is_full() {
    let mut console = Console::default();
    for _ in 0..1000 {
        console.queue_command(Box::new(|| Ok(String::new())), Duration::ZERO);
    }
    console.line = Some(String::new());
    let entries = console.view(&world(), Duration::ZERO).entries;
    assert_eq!(entries.len(), 200);
    assert!(matches!(entries[199], ConsoleEntry::Failure(text) if text == "64 commands are waiting already"));
}

#[test]
fn the_console_runs_one_command_at_a_time_and_hides_old_answers_while_closed() {
    let platform = TestPlatform::default();
    let mut console = Console::default();
    console.queue_command(Box::new(|| Ok("done\n".to_owned())), Duration::ZERO);
    console.queue_command(Box::new(|| Err(Problem::new(Code::Usage, "wrong").at("key"))), Duration::ZERO);
    for _ in 0..2 {
        console.advance(&platform);
        console.advance(&platform);
        assert_eq!(platform.run_tasks(), 1);
    }
    platform.pass(Duration::from_secs(10));
    console.advance(&platform);
    let entries = console.view(&world(), Duration::ZERO).entries;
    assert!(
        matches!(entries[..], [ConsoleEntry::Answer(done), ConsoleEntry::Failure(wrong)] if done == "done" && wrong == "key: wrong")
    );

    let shown_at = |console: &mut Console, secs| console.view(&world(), Duration::from_secs(secs)).entries.len();
    assert_eq!([10, 20, 30].map(|secs| shown_at(&mut console, secs)), [2, 1, 0]);
    console.line = Some(String::new());
    assert_eq!(shown_at(&mut console, 30), 2);
}

#[test]
fn entering_a_line_closes_the_console_and_only_a_line_with_words_is_recalled() {
    let mut console = Console::default();
    for line in ["hello", "  "] {
        console.line = Some(line.to_owned());
        console.enter_line(&world(), None, None, Duration::ZERO);
    }
    let view = console.view(&world(), Duration::ZERO);
    assert_eq!(view.line, None);
    assert_eq!(view.last_line, "hello");
    assert!(matches!(view.entries[..], [ConsoleEntry::Notice(_)]), "chat that nobody can hear gets a notice");
}

#[test]
fn a_third_click_of_the_ruler_starts_a_new_measurement_even_if_it_hits_nothing() {
    let mut panels = Panels::default();
    panels.ruler = Some(Vec::new());
    for end in [Some(DVec3::X), None, Some(DVec3::Y)] {
        panels.measure(end);
    }
    assert_eq!(panels.ruler, Some(vec![DVec3::X, DVec3::Y]));
    panels.measure(None);
    assert_eq!(panels.ruler, Some(Vec::new()));
}

#[test]
fn the_choices_of_prompts_are_numbered_after_those_of_a_window() {
    let choice = |ui_action| Choice { label: String::new(), note: None, ui_action };
    let prompt = Prompt { choices: vec![choice(None), choice(Some(UiAction::Retry))], ..world().notice("paused") };
    let stack = PromptStack { prompts: vec![prompt], first_number: 1, highlighted: None, has_subtitles: false };
    assert_eq!(stack.choice_count(), 3);
    let actions = [0, 1, 2, 3].map(|number| stack.action_of(number));
    assert_eq!(actions, [Some(UiAction::AnswerWindow(0)), None, Some(UiAction::Retry), None]);
}

#[test]
fn the_loading_screen_shows_until_there_is_a_world_unless_a_failure_does() {
    let mut world = world();
    assert!(matches!(LoadingView::of(&world, &Panels::default()), Some(LoadingView::Screen(_))));
    Arc::make_mut(&mut world.snapshot).opening = Opening::Failed(Problem::new(Code::Unreadable, "it is gone"));
    assert!(LoadingView::of(&world, &Panels::default()).is_none());
}

#[test]
fn a_led_visitor_keeps_to_the_heading_whether_or_not_the_view_turns() {
    let mut rig = Rig::default();
    let right = Pose::default().right();
    assert!(rig.steer_towards(right, false, 10.0).abs_diff_eq(DVec3::X, 1e-6));
    assert!(rig.steer_towards(right, true, 10.0).abs_diff_eq(DVec3::Z, 1e-6));
    assert!(rig.gaze().abs_diff_eq(right, 1e-6));
}

#[test]
fn a_console_command_that_panics_is_answered_with_a_failure() {
    let platform = TestPlatform::default();
    let mut console = Console::default();
    console.queue_command(Box::new(|| panic!("this command is broken")), Duration::ZERO);
    console.advance(&platform);
    assert!(std::thread::spawn(platform.take_tasks().remove(0)).join().is_err());
    console.advance(&platform);
    console.line = Some(String::new());
    assert!(
        matches!(console.view(&world(), Duration::ZERO).entries[0], ConsoleEntry::Failure(text) if text.contains("panicked"))
    );
}

#[test]
fn a_key_that_has_used_an_object_does_not_move_the_visitor_until_it_is_pressed_again() {
    let mut input = Input::default();
    input.keys.set(KeyCode::KeyE, true);
    assert_eq!(input.direction(false, true), DVec4::Y);
    assert_eq!(input.direction(true, true), DVec4::NEG_W);
    input.keys.consume(Action::Interact);
    assert_eq!(input.direction(false, true), DVec4::ZERO);
    input.keys.set(KeyCode::KeyE, false);
    input.keys.set(KeyCode::KeyE, true);
    assert_eq!(input.direction(false, true), DVec4::Y);
}

#[test]
fn a_shoulder_button_moves_along_w_only_for_a_walker_in_a_4d_space() {
    let mut input = Input::default();
    input.pad.buttons = vec![0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    assert_eq!(input.direction(true, true), DVec4::W);
    assert_eq!(input.direction(true, false), DVec4::Y);
    assert_eq!(input.direction(false, true), DVec4::Y);
}

#[test]
fn easing_ends_exactly_at_the_wanted_velocity() {
    let mut movement = Movement::default();
    movement.ease_towards(DVec4::Z, 0.01);
    assert!(0.0 < movement.velocity.z && movement.velocity.z < 0.5);
    for _ in 0..50 {
        movement.ease_towards(DVec4::ZERO, 0.01);
    }
    assert!(!movement.is_moving());
}

#[test]
fn a_dismissed_failure_stays_hidden_until_the_next_request_fails() {
    let mut world = world();
    Arc::make_mut(&mut world.snapshot).opening = Opening::Failed(Problem::new(Code::Unreadable, "it is gone"));
    assert!(world.failure().is_some());
    world.dismiss_failure();
    assert!(world.failure().is_none());
    Arc::make_mut(&mut world.snapshot).requests += 1;
    assert!(world.failure().is_some());
}

#[test]
fn the_menu_lists_each_recent_world_once_and_the_demo_last() {
    let mut history = History { worlds: Vec::new() };
    for url in ["hall.spz", DEMO, "attic.spz", "hall.spz"] {
        history.record(RecentWorld { name: url.to_owned(), target: Target::new(url) });
    }
    let WorldList(choices) = WorldList::of(&world(), &history);
    let actions = Vec::from_iter(choices.into_iter().filter_map(|choice| choice.ui_action));
    assert_eq!(actions, ["hall.spz", "attic.spz", DEMO].map(|url| UiAction::Open(Target::new(url))));
}
