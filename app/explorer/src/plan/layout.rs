//! Lays out a world's spaces on one floor plan: spaces that doors join are drawn as they meet, and such groups are put
//! in rows.

use std::collections::BTreeSet;
use std::f64::consts::FRAC_PI_2;

use enfilade_messages::geometry::Bounds;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Door, Standing};
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};

use super::{CUT_HEIGHT_METRES, Plot};

/// The gap between two wings.
const GAP_METRES: f64 = 1.5;

/// A group of spaces on one storey that doors join, placed as they meet.
pub struct Wing(Vec<Plot>);

impl Wing {
    /// Groups into wings those layers with these keys that have loaded.
    pub fn all_of(realm: &Realm, keys: &[SpaceId], body: Body) -> Vec<Self> {
        let mut unplaced = BTreeSet::from_iter(keys);
        let plot = |key: &SpaceId| Plot::of(realm, key, realm.spawn(key)?.position, body);
        let mut wing_from = |first: &SpaceId| {
            let mut plots = vec![(first.clone(), plot(unplaced.take(first)?)?)];
            // This is a breadth-first search through doors, with `plots` as its queue.
            for reached in 0.. {
                let Some((key, Plot { plan_from_space, level, .. })) = plots.get(reached).cloned() else { break };
                for door in realm.doors(&key, &Standing::default()).flatten() {
                    let Some(next) = unplaced.get(&door.to).and_then(|key| plot(key)) else { continue };
                    let max_overlap = max_overlap(&door, &plots[reached].1.place, &next.place);
                    let here_from_there = door.there_from_here.inverse();
                    let rise = here_from_there.transform_point3(next.place.spawn.position.with_y(next.level)).y - level;
                    let next = Plot { plan_from_space: plan_from_space * here_from_there, ..next };
                    // A space on another storey, or one that would overlap this wing, is left for a later wing.
                    if rise.abs() < CUT_HEIGHT_METRES
                        && plots.iter().all(|(_, other)| overlap(&next, other) <= max_overlap)
                        && unplaced.remove(&door.to)
                    {
                        plots.push((door.to, next));
                    }
                }
            }
            Some(Self(plots.into_iter().map(|(_, plot)| plot).collect()))
        };
        keys.iter().filter_map(&mut wing_from).map(Self::turned_landscape).collect()
    }

    /// Turns the wing by a right angle, if it is much taller on the page than it is wide.
    fn turned_landscape(self) -> Self {
        let size = self.extent().size();
        if size.z > 1.2 * size.x { self.moved(DAffine3::from_rotation_y(FRAC_PI_2)) } else { self }
    }

    fn moved(self, change: DAffine3) -> Self {
        Self(self.0.into_iter().map(|plot| Plot { plan_from_space: change * plot.plan_from_space, ..plot }).collect())
    }

    fn extent(&self) -> Bounds {
        Bounds::around(self.0.iter().flat_map(|plot| plot.extent().corners()))
    }

    /// Moves wings apart, into rows that make a page somewhat wider than it is high.
    pub(super) fn arrange(wings: Vec<Self>) -> Vec<Plot> {
        let extents = Vec::from_iter(wings.iter().map(Self::extent));
        let total_area: f64 = extents.iter().map(|extent| (extent.size().xz() + GAP_METRES).element_product()).sum();
        let row_width = 1.6 * total_area.sqrt();
        let mut corner = DVec2::ZERO;
        let mut bottom = 0.0_f64;
        let mut plots = Vec::new();
        for (wing, extent) in wings.into_iter().zip(extents) {
            if corner.x > 0.0 && corner.x + extent.size().x > row_width {
                corner = DVec2::new(0.0, bottom + GAP_METRES);
            }
            let shift = DVec3::new(corner.x, 0.0, corner.y) - extent.min;
            plots.extend(wing.moved(DAffine3::from_translation(shift)).0);
            corner.x = corner.x + extent.size().x + GAP_METRES;
            bottom = bottom.max(corner.y + extent.size().z);
        }
        plots
    }
}

/// The share of a space's floor that may lie on another's, when it is drawn beyond this door. A room that is larger
/// inside than out must be drawn apart, but scans that were joined overlap because they show the same floor.
fn max_overlap(door: &Door, here: &Place, there: &Place) -> f64 {
    let joins_scans = |place: &Place, connector: Option<usize>| {
        connector.is_some_and(|index| place.connectors()[index].connector_info.to.iter().any(|it| it.scans.is_some()))
    };
    if joins_scans(here, door.connector) || joins_scans(there, door.far_connector) { 0.75 } else { 0.1 }
}

/// The share of one plot's floor that is on the other's.
fn overlap(plot: &Plot, other: &Plot) -> f64 {
    let points = plot.floor.points();
    let shared = points.iter().filter(|&&point| other.has_floor_at(plot.plan_from_space.transform_point3(point)));
    shared.count() as f64 / points.len().max(1) as f64
}
