//! Asks about a bare capture that detection is in doubt about, and opens it again with the answer.

use std::sync::Arc;

use enfilade_assets::Answer;
use enfilade_messages::definition::{Overrides, Target};
use enfilade_messages::place::Place;
use enfilade_messages::snapshot::VisitorView;

use super::Explorer;
use crate::SavedFile;
use crate::input::Action;
use crate::panels::question::Question;
use crate::view_model::Prompt;

impl Explorer {
    /// Asks about a place that the visitor has entered, unless an answer could move something that is placed in it.
    pub(super) fn ask_about(&mut self, visitor: &VisitorView, place: &Arc<Place>) {
        let is_empty = self.world.realm().is_some_and(|realm| realm.atlas.positions_in(&visitor.space.id).is_empty());
        if is_empty && self.offers(Action::Adjust) && !self.launch.wants_editor && !self.world.is_watching_log() {
            self.panels.question =
                Question::about(&*self.platform, place, visitor.arrival, &self.library, self.settings.visitor);
        }
        if let Some(question) = &self.panels.question {
            if let Some(report) = &mut self.next_report {
                report.questions.push(question.subject());
            }
            self.panels.adjustment = None;
        }
        if let Some(question) = self.panels.scale_question() {
            // The camera is at the person's eye level, and looks at their chest.
            let drop = 0.25 * self.settings.visitor.eye_height * question.likeliest_metre();
            self.camera.rig.look_along((question.feet - visitor.arrival.position).with_y(-drop));
        }
    }

    /// Answers the question by a key, unless a prompt is offering choices. Returns whether the key was an answer.
    pub(super) fn act_on_question(&mut self, action: Action) -> bool {
        let answer = self.panels.question().and_then(|question| question.answer_by(action));
        let answer = answer.filter(|_| self.panels.menu.is_none() && self.prompt_stack().choice_count() == 0);
        if let Some(answer) = answer {
            self.give_answer(answer);
        }
        answer.is_some()
    }

    /// Adds to what is remembered about the visitor's capture, and opens the world again with that.
    pub(super) fn give_answer(&mut self, answer: Answer) {
        let Some(mut target) = self.world.realm().map(|realm| realm.atlas.target.clone()) else { return };
        self.update_answer(&|old| *old = Answer { up: answer.up.or(old.up), scale: answer.scale.or(old.scale) });
        self.panels.question = None;
        // A spawn that was given is in the frame that is about to change.
        target.overrides.spawn = None;
        self.open(target);
    }

    /// Opens the visitor's capture again with other corrections. Corrections are made to a world's main layer, so any
    /// other layer is opened by itself.
    pub(super) fn reopen_with(&mut self, overrides: Overrides) {
        let Some((visitor, place)) = self.world.snapshot.whereabouts(self.world.me) else { return };
        let atlas = self.world.realm().map(|realm| &realm.atlas).filter(|atlas| visitor.space.id == atlas.main);
        let url = atlas.map_or(&place.space_def.target.url, |atlas| &atlas.target.url);
        self.open(Target::new(url).with_overrides(overrides));
    }

    /// Writes a bare capture's space file, and says where it is.
    pub(super) fn save_space_file(&mut self) {
        let (Some(edit_backend), Some(place)) = (&self.edit_backend, self.world.place()) else { return };
        let notice = match edit_backend.save_space_file(place) {
            Ok(SavedFile { name, backup }) => Prompt {
                detail: backup.map(|backup| self.world.locale.fill("adjust-kept", [("file", backup.into())])),
                ..Prompt::notice(self.world.locale.fill("adjust-saved", [("file", name.into())]))
            },
            Err(problem) => self.world.problem_prompt(&problem),
        };
        self.panels.notices.push(notice);
    }

    /// Changes what is remembered about the visitor's capture.
    pub(super) fn update_answer(&mut self, change: &dyn Fn(&mut Answer)) {
        let Some(place) = self.world.place().filter(|place| place.space_def.bare) else { return };
        if let Err(problem) = self.platform.update_answer(&place.space_def.target.url, change) {
            tracing::warn!("{problem}");
            self.panels.notices.defer(self.world.problem_prompt_titled("not-saved", &problem));
        }
    }
}
