//! The steps of an agent's script that act on objects, including the playing of recorded hand movements. This also
//! lists the objects for a run's result.

use enfilade_messages::command::Command;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Act, VisitorUi};
use enfilade_messages::passage::Request;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::visitor::Intent;
use enfilade_messages::{Result, ticks_in};
use serde::Serialize;

use super::{Agent, Driver, Outcome, TimedActs};
use crate::client::SELF;

/// How long the result of an act is waited for. Unless a server or a fault delays it, an act takes one tick.
const ACT_TIMEOUT_SECS: f64 = 10.0;

/// One object of the visitor's space, to be serialised.
#[derive(Debug, Serialize)]
pub struct ObjectReport<'a> {
    id: &'a str,
    state: &'static str,
    position: Vec<f64>,
    visible: bool,
}

/// Lists the objects of the space that the agent's visitor is in.
pub fn object_reports(snapshot: &Snapshot) -> Vec<ObjectReport<'_>> {
    let Some((place, scene_state)) = snapshot.visitor(SELF).and_then(|me| snapshot.place_and_scene(&me.space.id))
    else {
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

impl<D: Driver> Agent<D> {
    /// Uses the object in focus. If that does nothing and the visitor is in a portal with one destination, takes the
    /// portal.
    pub(super) async fn interact(&mut self) -> Result<Outcome> {
        let (_, place) = self.motion_and_place();
        let verdict = |event: &Event| match event {
            Event::ObjectInteract { visitor: SELF, .. } => Some(true),
            Event::ObjectRefused { visitor: SELF, .. } => Some(false),
            _ => None,
        };
        let is_done = !place.object_defs().is_empty() && self.act_until(Act::Interact, verdict).await?;
        if !is_done && self.visitor().standing.portals(&place).count() == 1 {
            return self.travel(Request::Portal("#1".into())).await;
        }
        Ok(Outcome::of(is_done))
    }

    /// Does an act other than interacting. The step is refused if there is nothing to drop, answer, dismiss or skip.
    pub(super) async fn act(&mut self, act: Act) -> Result<Outcome> {
        let snapshot = self.stepper.snapshot();
        let VisitorUi { focus, window, dialogue, cinematic, .. } =
            snapshot.visitor_ui(SELF).cloned().unwrap_or_default();
        let is_possible = match act {
            Act::Drop => focus.is_some_and(|focus| focus.is_held()),
            Act::Answer(choice) => {
                window.is_some_and(|window| (choice as usize) < window.choices.len().max(window.link.iter().len()))
            }
            Act::Dismiss => window.is_some(),
            Act::Skip => cinematic.or(dialogue).is_some(),
            _ => return self.act_and_step([act]).await.map(|()| Outcome::Done),
        };
        let is_done = |event: &Event| {
            use Event::{CinematicEnded, DialogueEnded, PropReleased, WindowClosed};
            matches!(
                event,
                PropReleased { visitor: SELF, .. }
                    | WindowClosed { visitor: SELF, .. }
                    | CinematicEnded { visitor: SELF, .. }
                    | DialogueEnded { visitor: SELF, .. }
            )
            .then_some(true)
        };
        Ok(Outcome::of(is_possible && self.act_until(act, is_done).await?))
    }

    /// Plays a file of tracked hands.
    pub(super) async fn play_hands(&mut self, url: &str) -> Result<Outcome> {
        let Some(timed_acts) = self.stepper.driver.read_hands(url).await? else { return Ok(Outcome::Refused) };
        let mut ticks = 0;
        for TimedActs { secs, acts } in timed_acts {
            for _ in ticks..ticks_in(secs) {
                self.steer(Intent::default()).await?;
            }
            self.act_and_step(acts).await?;
            ticks = ticks.max(ticks_in(secs)) + 1;
        }
        Ok(Outcome::Done)
    }

    /// Sends some acts, and stands still for one move step.
    async fn act_and_step(&mut self, acts: impl IntoIterator<Item = Act>) -> Result<()> {
        for act in acts {
            self.stepper.send(Command::Act(SELF, act));
        }
        self.steer(Intent::default()).await
    }

    /// Sends an act, and stands still until `verdict` says from an event whether it succeeded. Returns false on a
    /// timeout.
    async fn act_until(&mut self, act: Act, verdict: impl Fn(&Event) -> Option<bool>) -> Result<bool> {
        // A server must know where the visitor is first.
        self.stepper.sync().await?;
        let events_before = self.stepper.events.len();
        let mut act = Some(act);
        for _ in 0..ticks_in(ACT_TIMEOUT_SECS) {
            self.act_and_step(act.take()).await?;
            if let Some(verdict) = self.stepper.events[events_before..].iter().find_map(|timed| verdict(&timed.event)) {
                return Ok(verdict);
            }
        }
        Ok(false)
    }
}
