//! The prompts that follow from the world alone: failures, portals, and ways that are shut.

use enfilade_messages::Problem;
use enfilade_messages::definition::{Link, Requirement};
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Reason, Refusal, Request};
use enfilade_messages::realm::Residency;

use super::{Choice, Placement, Prompt};
use crate::ui_action::UiAction;
use crate::world::WorldView;

/// How near a shut door has to be for the visitor to be told why it is shut.
const SHUT_DOOR_METRES: f64 = 2.5;

impl WorldView {
    /// A notice of a problem. Its title is in the visitor's language, and its detail is the exact cause, in English.
    pub(crate) fn problem_prompt(&self, problem: &Problem) -> Prompt {
        let file = std::path::Path::new(&problem.file).file_name().unwrap_or_default().to_string_lossy();
        let parts = [&*file, &problem.path, &problem.message].into_iter().filter(|part| !part.is_empty());
        let title = self.locale.get(&format!("problem-{}", problem.code));
        Prompt { detail: Some(Vec::from_iter(parts).join(": ")), ..Prompt::notice(title) }
    }

    /// A notice of a problem, under the title that has this message `id`.
    pub(crate) fn problem_prompt_titled(&self, id: &str, problem: &Problem) -> Prompt {
        Prompt { title: self.locale.get(id), ..self.problem_prompt(problem) }
    }

    /// A notice that has only the message with this `id`.
    pub(crate) fn notice(&self, id: &str) -> Prompt {
        Prompt::notice(self.locale.get(id))
    }

    pub(super) fn failure_prompt(&self, problem: &Problem) -> Prompt {
        let rubric = Some(self.locale.fill("could-not-open", [("code", problem.code.as_str().into())]));
        let mut choices = vec![self.choice("try-again", UiAction::Retry)];
        if !self.is_shared() {
            choices.push(if self.place().is_some() {
                self.choice("stay-here", UiAction::Dismiss)
            } else {
                self.choice("open-another", UiAction::ShowWorlds)
            });
        }
        Prompt { place: Placement::Centre, rubric, choices, ..self.problem_prompt(problem) }
    }

    pub(super) fn choice(&self, id: &str, ui_action: UiAction) -> Choice {
        Choice { label: self.locale.get(id), note: None, ui_action: Some(ui_action) }
    }

    /// Says that the visitor's own space has been quarantined, if it has.
    pub(super) fn quarantine_prompt(&self) -> Option<Prompt> {
        let problem = self.realm()?.problem(&self.visitor()?.space.id)?;
        let choices =
            vec![self.choice("try-again", UiAction::Retry), self.choice("open-another", UiAction::ShowWorlds)];
        Some(Prompt { choices, ..self.problem_prompt(problem) })
    }

    /// Offers the destinations of the portal that the visitor is standing in.
    pub(super) fn portal_prompt(&self) -> Option<Prompt> {
        let (visitor, place) = self.snapshot.whereabouts(self.me)?;
        let travel_choice = |((_, link), number): ((_, &Link), u32)| {
            let request = Request::Portal(format!("#{number}").as_str().into());
            self.travel_choice(self.label_of(link), self.key_of(link), request)
        };
        let choices: Vec<Choice> = visitor.standing.portals(place).zip(1..).map(travel_choice).collect();
        (!choices.is_empty()).then(|| Prompt { choices, ..Prompt::notice(self.locale.get("where-to")) })
    }

    /// A choice that travels to a layer. It retries if the layer has failed, and is disabled if the layer is refused
    /// for any other reason.
    fn travel_choice(&self, label: String, to: &SpaceId, request: Request) -> Choice {
        let refusal = self.refusal_at(to);
        let ui_action = match refusal.as_ref().map(|refusal| refusal.reason) {
            None => Some(UiAction::Travel(request)),
            Some(Reason::Failed) => Some(UiAction::Retry),
            Some(_) => None,
        };
        Choice { label, note: refusal.map(|refusal| self.why(&refusal, to)), ui_action }
    }

    /// Why the visitor cannot go to a layer now.
    pub(crate) fn refusal_at(&self, to: &SpaceId) -> Option<Refusal> {
        self.realm()?.way_into(to, &self.visitor()?.standing).err()
    }

    pub(crate) fn key_of<'a>(&'a self, link: &'a Link) -> &'a SpaceId {
        self.realm().map_or(&link.space_id, |realm| realm.atlas.key_of(link))
    }

    pub(crate) fn label_of(&self, link: &Link) -> String {
        link.label.as_deref().map_or_else(|| self.name_of(self.key_of(link)), |label| self.translated(label))
    }

    pub(super) fn loading_prompt(&self) -> Option<Prompt> {
        let (_, to) = self.visitor()?.standing.waiting.as_ref()?;
        Some(self.refused(&Reason::Loading.into(), to))
    }

    pub(super) fn shut_door_prompt(&self, eye_height: f64) -> Option<Prompt> {
        let visitor = self.visitor()?;
        let eye = visitor.current.eye(eye_height);
        let shut = self.realm()?.doors_around(&visitor.space.id, &visitor.standing).filter_map(Result::err);
        let near =
            shut.filter(|door| door.aperture.local(eye).z > 0.0).map(|door| (door.aperture.distance_to(eye), door));
        let (_, door) =
            near.filter(|(metres, _)| *metres < SHUT_DOOR_METRES).min_by(|(a, _), (b, _)| a.total_cmp(b))?;
        Some(Prompt {
            place: Placement::At(door.aperture.centre().with_y(eye.y - 0.1)),
            ..self.refused(&door.refusal, &door.to)
        })
    }

    /// Says that the way to a layer is shut, and why.
    pub(crate) fn refused(&self, refusal: &Refusal, to: &SpaceId) -> Prompt {
        let place = || [("place", self.name_of(to).into())];
        match refusal.reason {
            Reason::Failed => Prompt {
                detail: self
                    .realm()
                    .and_then(|realm| realm.problem(to))
                    .and_then(|problem| Some(format!("{} · {}", problem.code, self.problem_prompt(problem).detail?))),
                choices: vec![self.choice("try-again", UiAction::Retry)],
                ..Prompt::notice(self.locale.fill("door-failed", place()))
            },
            Reason::Loading => Prompt {
                detail: Some(self.why(refusal, to)),
                ..Prompt::notice(self.locale.fill("door-loading", place()))
            },
            _ => Prompt { detail: Some(self.why(refusal, to)), ..Prompt::notice(self.locale.get("door-shut")) },
        }
    }

    pub(crate) fn why(&self, refusal: &Refusal, to: &SpaceId) -> String {
        let realm = self.realm();
        match (refusal.reason, &refusal.needs) {
            (_, Some(Requirement::Waypoint(id))) => {
                let name = realm.and_then(|realm| realm.atlas.waypoint(id)?.name.as_deref()).unwrap_or(&id.key);
                let values = [("waypoint", self.translated(name).into()), ("place", self.name_of(&id.space).into())];
                self.locale.fill("why-waypoint", values)
            }
            (_, Some(Requirement::Flag(name))) => {
                self.locale.fill("why-flag", [("flag", self.translated(name).into())])
            }
            (Reason::Loading, _) => {
                let space = realm.and_then(|realm| realm.spaces.get(to));
                let fraction = space.and_then(Residency::progress).map_or(0.0, |progress| progress.fraction);
                self.locale.fill("why-loading", [("percent", (100.0 * fraction).round().into())])
            }
            (Reason::Failed, _) => self.locale.get("why-failed"),
            (Reason::Cooldown, _) => self.locale.get("why-cooldown"),
            (Reason::Locked, _) => self.locale.get("why-locked"),
            _ => self.locale.get("why-unknown"),
        }
    }
}
