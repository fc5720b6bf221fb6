//! Makes a client's visitor follow a guide: they walk along the guide's footprints, and teleport to the guide if they
//! get stuck.

use enfilade_messages::company::Figure;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::ticks_in;
use glam::DVec3;

use super::SELF;
use crate::RouteFollower;

/// The distance between recorded footprints, in metres.
const FOOTPRINT_SPACING: f64 = 0.3;
/// How near a footprint the follower must come to have reached it, in metres.
const REACHED_DISTANCE: f64 = 0.35;
/// How near the guide the follower stops, in metres.
const FOLLOW_DISTANCE: f64 = 1.8;
const MAX_FOOTPRINTS: usize = 200;
/// How long a follower may make no progress before they are teleported to the guide.
const STUCK_SECS: f64 = 1.5;

/// Leads a client's visitor after a guide.
#[derive(Clone, Debug)]
pub struct Follower {
    guide: VisitorId,
    /// The guide's positions that the follower has yet to reach, oldest first.
    route: RouteFollower<Footprint>,
    heading: DVec3,
}

#[derive(Clone, Debug)]
struct Footprint {
    space: SpaceId,
    position: DVec3,
}

/// What a [`Follower`] is to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FollowAction {
    /// Stay: the guide is near.
    Stay,
    /// Walk towards the guide's next footprint.
    Walk {
        /// The direction to walk in, in the visitor's space.
        heading: DVec3,
        /// Whether the guide is so far ahead that it is worth running.
        is_urgent: bool,
    },
    /// Ask the server for a teleport to the guide.
    Teleport,
    /// Give up: the guide has left.
    Lost,
}

impl Follower {
    /// A follower of the first guide in the room whose id is greater than `other`, if there is one.
    pub fn of_next_guide(snapshot: &Snapshot, other: Option<VisitorId>) -> Option<Self> {
        let mut guides = snapshot.company.roster.iter().filter(|&(&id, member)| member.is_guide && Some(id) > other);
        let (&guide, _) = guides.next()?;
        Some(Self { guide, route: RouteFollower::new(Vec::new(), REACHED_DISTANCE), heading: DVec3::ZERO })
    }

    /// The guide who is followed.
    pub fn guide(&self) -> VisitorId {
        self.guide
    }

    /// Records the guide's position in the latest snapshot, and returns what the follower should do.
    pub fn lead(&mut self, snapshot: &Snapshot) -> FollowAction {
        if !snapshot.company.roster.contains_key(&self.guide) {
            return FollowAction::Lost;
        }
        let Some(me) = snapshot.visitor(SELF).filter(|me| me.standing.waiting.is_none()) else {
            return FollowAction::Stay;
        };
        let here = &me.space.id;
        let feet = me.current.pose.position;
        let guide = snapshot.company.figures.iter().find(|figure| figure.visitor == self.guide && !figure.is_mirror);
        if let Some(guide) = guide {
            self.track(guide);
        }

        // Footprints are dropped up to the last one that has been reached, or else up to the first one in this space.
        let is_here = |footprint: &Footprint| footprint.space == *here;
        let is_reached =
            |footprint: &Footprint| is_here(footprint) && footprint.position.distance(feet) < REACHED_DISTANCE;
        let last_reached = self.route.corners().iter().rposition(is_reached);
        let first_here = self.route.corners().iter().position(is_here);
        self.route.pass(last_reached.map(|index| index + 1).or(first_here).unwrap_or(0));
        let is_near = guide.is_some_and(|guide| {
            guide.space == *here && guide.pose.point().distance(me.current.pose.point()) < FOLLOW_DISTANCE
        });
        if is_near {
            self.route.reset_progress();
            return FollowAction::Stay;
        }
        // Where the footprints end at a door or a corridor, the last heading is kept, which leads through it.
        if let Some(next) = self.route.corners().front().filter(|next| is_here(next)) {
            let offset = next.position - feet;
            self.heading = offset.with_y(0.0).normalize_or_zero();
            self.route.record_distance(offset.length());
        }
        if self.route.stalled_ticks(snapshot.tick) > ticks_in(STUCK_SECS) {
            self.route = RouteFollower::new(Vec::new(), REACHED_DISTANCE);
            self.heading = DVec3::ZERO;
            return FollowAction::Teleport;
        }
        match self.heading {
            DVec3::ZERO => FollowAction::Stay,
            heading => FollowAction::Walk {
                heading,
                is_urgent: self.route.corners().len() as f64 * FOOTPRINT_SPACING > 3.0 * FOLLOW_DISTANCE,
            },
        }
    }

    /// Adds a footprint if the guide has moved far enough from the last, or into another space.
    fn track(&mut self, Figure { space, pose, .. }: &Figure) {
        let last = self.route.corners().back();
        if last.is_none_or(|last| last.space != *space || last.position.distance(pose.position) > FOOTPRINT_SPACING) {
            self.route.push(Footprint { space: space.clone(), position: pose.position }, MAX_FOOTPRINTS);
        }
    }
}
