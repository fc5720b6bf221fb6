//! The steps that deal with objects, and what a run says of those.

use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Act, VisitorUi};
use enfilade_messages::passage::Request;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::visitor::Intent;
use enfilade_messages::{Result, ticks_in};
use serde::Serialize;

use super::script_runner::{Outcome, ScriptRunner};
use crate::app_context::ME;
use crate::hands::read_file;

/// For how long an act is waited for. Unless a server or a fault is in the way, it takes one tick.
const ACT_TIMEOUT_SECS: f64 = 10.0;

/// One object of the visitor's space.
#[derive(Serialize)]
pub(super) struct ObjectReport<'a> {
    id: &'a str,
    state: &'static str,
    position: Vec<f64>,
    visible: bool,
}

pub(super) fn objects(snapshot: &Snapshot) -> Vec<ObjectReport<'_>> {
    let Some((place, scene_state)) = snapshot.visitor(ME).and_then(|me| snapshot.place_and_scene(&me.space.id)) else {
        return Vec::new();
    };
    let objects = place.object_defs().iter().map(|(id, object)| ObjectReport {
        id: &object.object.id,
        state: match (object.form, scene_state.form(object)) {
            (None, _) => "marker",
            (_, None) => "loading",
            (_, Some(Ok(_))) => "ready",
            (_, Some(Err(_))) => "fallback",
        },
        position: place
            .coordinates(scene_state.hyperplacement(id, object, scene_state.now(snapshot.tick as f64)).translation),
        visible: scene_state.object_state(id, object).is_visible,
    });
    objects.collect()
}

impl ScriptRunner<'_> {
    /// Uses the object in focus or, with none, the portal that the visitor is in, if it has only one way.
    pub(super) fn interact(&mut self) -> Result<Outcome> {
        let place = self.motion_and_place().1;
        let verdict = |event: &Event| match event {
            Event::ObjectInteract { visitor: ME, .. } => Some(true),
            Event::ObjectRefused { visitor: ME, .. } => Some(false),
            _ => None,
        };
        match !place.object_defs().is_empty() && self.act_until(Act::Interact, verdict)? {
            false if self.visitor().standing.portals(&place).count() == 1 => self.travel(Request::Portal("#1".into())),
            is_done => Ok(Outcome::of(is_done)),
        }
    }

    /// Does any other act, unless there is nothing to do it to.
    pub(super) fn act(&mut self, act: Act) -> Result<Outcome> {
        let snapshot = self.stepper.snapshot();
        let VisitorUi { focus, window, dialogue, cinematic, .. } = snapshot.visitor_ui(ME).cloned().unwrap_or_default();
        let is_possible = match act {
            Act::Drop => focus.is_some_and(|focus| focus.verb == "throw"),
            Act::Answer(choice) => {
                window.is_some_and(|window| (choice as usize) < window.choices.len().max(window.link.iter().len()))
            }
            Act::Dismiss => window.is_some(),
            Act::Skip => cinematic.or(dialogue).is_some(),
            _ => return self.act_and_step([act]).map(|()| Outcome::Done),
        };
        let is_done = |event: &Event| {
            use Event::{CinematicEnded, DialogueEnded, PropReleased, WindowClosed};
            matches!(
                event,
                PropReleased { visitor: ME, .. }
                    | WindowClosed { visitor: ME, .. }
                    | CinematicEnded { visitor: ME, .. }
                    | DialogueEnded { visitor: ME, .. }
            )
            .then_some(true)
        };
        Ok(Outcome::of(is_possible && self.act_until(act, is_done)?))
    }

    /// Plays a file of tracked hands. They stay as its last line has them.
    pub(super) fn play_hands(&mut self, url: &str) -> Result<()> {
        let mut ticks = 0;
        for (time, reading) in read_file(&self.app_context.library, url)? {
            (ticks..ticks_in(time)).try_for_each(|_| self.steer(Intent::default()))?;
            let acts = self.hands.see(&reading);
            self.act_and_step(acts)?;
            ticks = ticks.max(ticks_in(time)) + 1;
        }
        Ok(())
    }

    fn act_and_step(&mut self, acts: impl IntoIterator<Item = Act>) -> Result<()> {
        acts.into_iter().for_each(|act| _ = self.stepper.send(Command::Act(ME, act)));
        self.steer(Intent::default())
    }

    /// Stands still until an event gives the verdict on an act.
    fn act_until(&mut self, act: Act, verdict: impl Fn(&Event) -> Option<bool>) -> Result<bool> {
        // A server must know where the visitor is first.
        self.stepper.sync()?;
        let events_before = self.stepper.events.len();
        let mut act = Some(act);
        for _ in 0..ticks_in(ACT_TIMEOUT_SECS) {
            self.act_and_step(act.take())?;
            if let Some(verdict) = self.stepper.events[events_before..].iter().find_map(|timed| verdict(&timed.event)) {
                return Ok(verdict);
            }
        }
        Ok(false)
    }
}
