//! [`RequestError`], which tells a request for something that does not exist from any other failure.

use enfilade_messages::Problem;

/// Why an edit of a world, or a lookup in it, has failed.
#[derive(Debug)]
pub enum RequestError {
    /// The request names a layer, a waypoint or a corridor, and the world has no single one of that name.
    NotFound(Problem),
    /// Anything else has gone wrong. This includes an edit that would leave a dangling name in the world.
    Other(Problem),
}

impl From<Problem> for RequestError {
    fn from(problem: Problem) -> Self {
        Self::Other(problem)
    }
}

impl From<RequestError> for Problem {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::NotFound(problem) | RequestError::Other(problem) => problem,
        }
    }
}
