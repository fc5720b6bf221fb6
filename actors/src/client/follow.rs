//! Follow-the-guide: a visitor walks where the guide has walked, and is taken to them if that will not do.

use std::collections::VecDeque;

use enfilade_messages::company::Figure;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::ticks_in;
use glam::DVec3;

use super::SELF;

/// In metres: how far apart the guide's footprints are, how near one counts as trodden, and how far behind to stay.
const FOOTPRINT_SPACING: f64 = 0.3;
const REACHED_DISTANCE: f64 = 0.35;
const FOLLOW_DISTANCE: f64 = 1.8;
const MAX_FOOTPRINTS: usize = 200;
/// For how long a follower may come no nearer before they are taken to the guide.
const STUCK_SECS: f64 = 1.5;

/// Leads a client's visitor after a guide.
#[derive(Clone, Debug)]
pub struct Follower {
    guide: VisitorId,
    footprints: VecDeque<(SpaceId, DVec3)>,
    heading: DVec3,
    /// The least that the next footprint has been away, and the tick at which that last fell.
    nearest_distance: f64,
    stuck_since: Option<u64>,
}

/// What a [`Follower`] is to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lead {
    /// Stay: the guide is near.
    Stay,
    /// Go on foot.
    Walk {
        /// Which way, in the visitor's space.
        heading: DVec3,
        /// Whether the guide is so far ahead that it is worth running.
        is_urgent: bool,
    },
    /// Ask to be [taken](super::Remote::go_to) to them.
    Leap,
    /// Give up: they have left.
    Lost,
}

impl Follower {
    /// One for the first guide in the room after `other`, if there is one.
    pub fn of_next_guide(snapshot: &Snapshot, other: Option<VisitorId>) -> Option<Self> {
        let mut guides = snapshot.company.roster.iter().filter(|&(&id, member)| member.is_guide && Some(id) > other);
        let (footprints, heading, stuck_since) = Default::default();
        Some(Self { guide: *guides.next()?.0, footprints, heading, nearest_distance: f64::INFINITY, stuck_since })
    }

    /// Who is followed.
    pub fn guide(&self) -> VisitorId {
        self.guide
    }

    /// Takes in the latest snapshot.
    pub fn lead(&mut self, snapshot: &Snapshot) -> Lead {
        if !snapshot.company.roster.contains_key(&self.guide) {
            return Lead::Lost;
        }
        let Some(me) = snapshot.visitor(SELF).filter(|me| me.standing.waiting.is_none()) else { return Lead::Stay };
        let here = &me.space.id;
        let feet = me.current.pose.position;
        let guide = snapshot.company.figures.iter().find(|figure| figure.visitor == self.guide && !figure.is_mirror);
        guide.into_iter().for_each(|guide| self.track(guide));

        // Nothing before the last footprint that is underfoot matters, and nothing before the first in this space.
        let last_reached =
            self.footprints.iter().rposition(|(space, at)| space == here && at.distance(feet) < REACHED_DISTANCE);
        let first = self.footprints.iter().position(|(space, _)| space == here);
        let is_near = guide.is_some_and(|guide| {
            guide.space == *here && guide.pose.point().distance(me.current.pose.point()) < FOLLOW_DISTANCE
        });
        if self.footprints.drain(..last_reached.map(|index| index + 1).or(first).unwrap_or(0)).count() > 0 || is_near {
            self.nearest_distance = f64::INFINITY;
            self.stuck_since = None;
        }
        if is_near {
            return Lead::Stay;
        }
        // Where the footprints end at a door or a corridor, it is straight on.
        if let Some(way) = self.footprints.front().filter(|(space, _)| space == here).map(|(_, at)| *at - feet) {
            self.heading = way.with_y(0.0).normalize_or_zero();
            if way.length() < self.nearest_distance - REACHED_DISTANCE {
                self.nearest_distance = way.length();
                self.stuck_since = None;
            }
        }
        if snapshot.tick > *self.stuck_since.get_or_insert(snapshot.tick) + ticks_in(STUCK_SECS) {
            self.footprints = VecDeque::new();
            self.heading = DVec3::ZERO;
            self.nearest_distance = f64::INFINITY;
            self.stuck_since = None;
            return Lead::Leap;
        }
        match self.heading {
            DVec3::ZERO => Lead::Stay,
            heading => Lead::Walk {
                heading,
                is_urgent: self.footprints.len() as f64 * FOOTPRINT_SPACING > 3.0 * FOLLOW_DISTANCE,
            },
        }
    }

    fn track(&mut self, Figure { space, pose, .. }: &Figure) {
        if self
            .footprints
            .back()
            .is_none_or(|(last, at)| last != space || at.distance(pose.position) > FOOTPRINT_SPACING)
        {
            self.footprints.drain(..(self.footprints.len() + 1).saturating_sub(MAX_FOOTPRINTS));
            self.footprints.push_back((space.clone(), pose.position));
        }
    }
}
