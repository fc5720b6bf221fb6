//! [`Status`], the state of a client's session as its host sees it: whether it is connected, as whom, and to what
//! world.

use std::sync::Arc;

use enfilade_messages::Problem;
use enfilade_messages::atlas::Atlas;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::wire::Welcome;

/// The state of a session.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// The server's description of the visitor.
    #[doc(hidden)]
    pub welcome: Welcome,
    /// The server's world, as last edited.
    pub atlas: Arc<Atlas>,
    /// Whether the server is connected. If not, the client is reconnecting, unless the session has `ended`.
    pub is_connected: bool,
    /// The layer that the server has put the visitor in, until the client's runtime has got them there.
    pub bound_for: Option<SpaceId>,
    /// Why the session ended, if it has.
    pub ended: Option<Problem>,
}

impl Status {
    /// The id that the server, and everybody else, has for the visitor.
    pub fn visitor(&self) -> VisitorId {
        VisitorId(self.welcome.visitor)
    }

    /// Whether the visitor is a guide, who may edit, fly and be followed.
    pub fn is_guide(&self) -> bool {
        self.welcome.is_guide
    }
}
