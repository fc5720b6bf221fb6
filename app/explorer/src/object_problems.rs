//! Turns the events about objects that have gone wrong into warnings.

use enfilade_messages::Problem;
use enfilade_messages::event::Event;

/// Finds the problems with objects in a stream of events. It leaves out repeats, since a thousand objects may lack one
/// file.
#[derive(Default)]
pub struct ObjectProblems {
    /// The message of the last problem.
    last: Option<String>,
}

impl ObjectProblems {
    /// Returns the event's problem with an object, if it has one that is not a repeat.
    pub fn on_event(&mut self, event: &Event) -> Option<Problem> {
        let (space, object, code, message) = match event {
            Event::ObjectFallback { space, object, code, message } => {
                (space, Some(object), *code, format!("{message}; a marked cube stands in"))
            }
            Event::ObjectProblem { space, object, code, message, .. } => {
                (space, object.as_ref(), *code, message.clone())
            }
            Event::ObjectReloaded { .. } => {
                self.last = None;
                return None;
            }
            _ => return None,
        };
        let is_new = self.last.as_ref() != Some(&message);
        self.last = Some(message.clone());
        let problem = Problem::new(code, message).in_file(space).at(object.map_or("", String::as_str)).into_warning();
        is_new.then_some(problem)
    }
}
