//! The one way that the explorer tells the visitor something or asks them to choose.
//!
//! Prompts are worked out afresh for each frame from the snapshot, so none can go stale. Their choices are numbered in
//! order and taken by the digit keys. A prompt takes no focus, so whoever is walking goes on walking.

use enfilade_messages::Problem;
use enfilade_messages::definition::{Link, Requirement};
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Reason, Refusal, Request};
use enfilade_messages::realm::Residency;
use glam::DVec3;

use super::state::{Explorer, UiAction};

/// How near a shut door has to be for the visitor to be told why it is shut.
const SHUT_DOOR_METRES: f64 = 2.5;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Prompt {
    pub place: Placement,
    /// A small heading over the title.
    pub rubric: Option<String>,
    pub title: String,
    pub detail: Option<String>,
    pub choices: Vec<Choice>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Placement {
    /// A bubble at a point of the visitor's space.
    At(DVec3),
    /// In the stack at the foot of the screen.
    Foot,
    /// In the middle of the screen, for a failure.
    Centre,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Choice {
    pub label: String,
    /// Why the choice is disabled, or what it is waiting for.
    pub note: Option<String>,
    pub ui_action: Option<UiAction>,
}

impl Prompt {
    pub(crate) fn notice(title: String) -> Self {
        Self { place: Placement::Foot, rubric: None, title, detail: None, choices: Vec::new() }
    }
}

impl Explorer {
    /// The prompts to show in this frame, the most pressing first.
    pub(crate) fn prompts(&self) -> Vec<Prompt> {
        let mut prompts =
            Vec::from_iter(self.session_over().or_else(|| self.failure().map(|problem| self.failure_prompt(problem))));
        if prompts.is_empty() && self.panels.menu.is_none() && !self.is_watching_log() && !self.is_editing() {
            prompts.extend(
                self.quarantine_prompt()
                    .into_iter()
                    .chain(self.portal_prompt())
                    .chain(self.loading_prompt())
                    .chain(self.shut_door_prompt()),
            );
            prompts.extend(self.session_prompt());
            prompts.extend(self.snapshot_source.is_paused().then(|| Prompt::notice(self.locale.get("paused"))));
        }
        prompts.extend(self.panels.notices().cloned());
        prompts
    }

    /// How many choices are on offer: those of an object's window, and then those of the prompts.
    pub(crate) fn choices(&self) -> usize {
        self.answers().len() + self.prompts().iter().map(|prompt| prompt.choices.len()).sum::<usize>()
    }

    /// Takes the choice with this number, counted from 0.
    pub(crate) fn choose(&mut self, number: usize) {
        self.panels.cursor = self.panels.cursor.and(Some(0));
        let Some(number) = number.checked_sub(self.answers().len()) else { return self.answer(number) };
        let choice = self.prompts().into_iter().flat_map(|prompt| prompt.choices).nth(number);
        if let Some(ui_action) = choice.and_then(|choice| choice.ui_action) {
            self.perform(ui_action);
        }
    }

    /// A notice of a problem. Its title is in the visitor's language, and its detail is the exact cause, in English.
    pub(crate) fn problem_prompt(&self, problem: &Problem) -> Prompt {
        let file = std::path::Path::new(&problem.file).file_name().unwrap_or_default().to_string_lossy();
        let parts = [&*file, &problem.path, &problem.message].into_iter().filter(|part| !part.is_empty());
        let title = self.locale.get(&format!("problem-{}", problem.code));
        Prompt { detail: Some(Vec::from_iter(parts).join(": ")), ..Prompt::notice(title) }
    }

    /// Says why a shared world's session is over, if it is.
    fn session_over(&self) -> Option<Prompt> {
        let detail = Some(self.snapshot_source.remote()?.status().ended.as_ref()?.message.clone());
        Some(Prompt { place: Placement::Centre, detail, ..Prompt::notice(self.locale.get("session-over")) })
    }

    /// In a shared world, says that the connection is lost, or else who is being followed.
    fn session_prompt(&self) -> Option<Prompt> {
        let (title, detail) = if self.snapshot_source.remote()?.status().is_connected {
            let (name, _) = self.name_and_colour(self.snapshot_source.followed_guide()?);
            (self.locale.fill("following", [("name", name.into())]), "following-hint")
        } else {
            (self.locale.get("session-lost"), "session-lost-hint")
        };
        Some(Prompt { detail: Some(self.locale.get(detail)), ..Prompt::notice(title) })
    }

    fn failure_prompt(&self, problem: &Problem) -> Prompt {
        let rubric = Some(self.locale.fill("could-not-open", [("code", problem.code.as_str().into())]));
        let mut choices = vec![self.choice("try-again", UiAction::Retry)];
        if self.snapshot_source.remote().is_none() {
            choices.push(if self.place().is_some() {
                self.choice("stay-here", UiAction::Dismiss)
            } else {
                self.choice("open-another", UiAction::ShowWorlds)
            });
        }
        Prompt { place: Placement::Centre, rubric, choices, ..self.problem_prompt(problem) }
    }

    fn choice(&self, id: &str, ui_action: UiAction) -> Choice {
        Choice { label: self.locale.get(id), note: None, ui_action: Some(ui_action) }
    }

    /// Says that the visitor's own space has been quarantined, if it has.
    fn quarantine_prompt(&self) -> Option<Prompt> {
        let problem = self.realm()?.problem(&self.visitor()?.space.id)?;
        let choices =
            vec![self.choice("try-again", UiAction::Retry), self.choice("open-another", UiAction::ShowWorlds)];
        Some(Prompt { choices, ..self.problem_prompt(problem) })
    }

    /// Offers the destinations of the portal that the visitor is standing in.
    fn portal_prompt(&self) -> Option<Prompt> {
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

    fn loading_prompt(&self) -> Option<Prompt> {
        let (_, to) = self.visitor()?.standing.waiting.as_ref()?;
        Some(self.refused(&Reason::Loading.into(), to))
    }

    fn shut_door_prompt(&self) -> Option<Prompt> {
        let visitor = self.visitor()?;
        let eye = visitor.current.eye(self.settings.visitor.eye_height);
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
