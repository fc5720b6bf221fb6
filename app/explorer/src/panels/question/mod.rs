//! What the explorer asks when detection is in doubt about a bare capture.

mod floor;
mod scale;
mod up;

use std::sync::Arc;

use enfilade_assets::{Answer, Library};
use enfilade_messages::detection::Doubt;
use enfilade_messages::geometry::Pose;
use enfilade_messages::place::Place;
use enfilade_messages::settings::Body;
pub(crate) use scale::ScaleQuestion;
pub(crate) use up::{THUMBNAIL_SIZE, UpOption, UpQuestion};

use crate::Platform;
use crate::input::Action;
use crate::state_report::QuestionSubject;

/// One open question about the place that the visitor is in.
pub(crate) enum Question {
    Up(UpQuestion),
    Scale(ScaleQuestion),
}

impl Question {
    /// The question to ask a visitor who has arrived at `arrival`, if any. Up comes first, since scale depends on it.
    pub(crate) fn about(
        platform: &dyn Platform,
        place: &Arc<Place>,
        arrival: Pose,
        library: &Library,
        body: Body,
    ) -> Option<Self> {
        let doubt = place.doubts.iter().find(|doubt| matches!(doubt, Doubt::Up(_))).or(place.doubts.first())?;
        Some(match doubt {
            Doubt::Up(alternatives) => {
                Self::Up(UpQuestion::new(platform, &place.space_def, alternatives, library, body))
            }
            Doubt::Scale(interval) => Self::Scale(ScaleQuestion::new(place, *interval, arrival)),
        })
    }

    /// The answer that a key gives, if it gives one.
    pub(crate) fn answer_by(&self, action: Action) -> Option<Answer> {
        match (self, action) {
            (Self::Up(question), Action::Digit(digit @ 1..)) => {
                Some(Answer { up: Some(question.options.get(usize::from(digit) - 1)?.up), scale: None })
            }
            (Self::Scale(question), Action::Confirm) => Some(Answer { up: None, scale: Some(question.scale) }),
            _ => None,
        }
    }

    /// The indices of the options whose thumbnails have been rendered.
    pub(crate) fn rendered_thumbnails(&self) -> Vec<usize> {
        let Self::Up(question) = self else { return Vec::new() };
        let is_rendered = |&index: &usize| question.options[index].thumbnail.get().is_some_and(Result::is_ok);
        (0..question.options.len()).filter(is_rendered).collect()
    }

    pub(crate) fn subject(&self) -> QuestionSubject {
        match self {
            Self::Up(_) => QuestionSubject::Up,
            Self::Scale(_) => QuestionSubject::Scale,
        }
    }
}
