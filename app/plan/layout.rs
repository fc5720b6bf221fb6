//! Where each space goes on a plan of a whole world.

use std::collections::BTreeSet;
use std::f64::consts::FRAC_PI_2;

use enfilade_messages::geometry::Bounds;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Standing;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use glam::{DAffine3, DVec2, DVec3, Vec3Swizzles};

use super::{CUT_HEIGHT_METRES, Plot};

/// Between two wings, in metres.
const GAP_METRES: f64 = 1.5;

/// Spaces of one storey that doors join, laid as they meet.
pub(crate) struct Wing(Vec<Plot>);

impl Wing {
    /// Those of the layers with these keys that are ready.
    pub(crate) fn all_of(realm: &Realm, keys: &[SpaceId], body: Body) -> Vec<Self> {
        let mut left = BTreeSet::from_iter(keys);
        let plot = |key: &SpaceId| Plot::of(realm, key, realm.spawn(key)?.position, body);
        let mut wing_from = |first: &SpaceId| {
            let mut plots = vec![(first.clone(), plot(left.take(first)?)?)];
            for reached in 0.. {
                let Some((key, Plot { plan_from_space, level, .. })) = plots.get(reached).cloned() else { break };
                for door in realm.doors(&key, &Standing::default()).flatten() {
                    let Some(next) = left.get(&door.to).and_then(|key| plot(key)) else { continue };
                    let here_from_there = door.there_from_here.inverse();
                    let rise = here_from_there.transform_point3(next.place.spawn.position.with_y(next.level)).y - level;
                    let next = Plot { plan_from_space: plan_from_space * here_from_there, ..next };
                    if rise.abs() < CUT_HEIGHT_METRES
                        && plots.iter().all(|(_, other)| fits_beside(&next, other))
                        && left.remove(&door.to)
                    {
                        plots.push((door.to, next));
                    }
                }
            }
            Some(Self(plots.into_iter().map(|(_, plot)| plot).collect()))
        };
        keys.iter().filter_map(&mut wing_from).map(Self::turned_landscape).collect()
    }

    /// Turned a quarter, if it is much taller on the page than it is wide.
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
        let width =
            1.6 * extents.iter().map(|extent| (extent.size().xz() + GAP_METRES).element_product()).sum::<f64>().sqrt();
        let mut corner = DVec2::ZERO;
        let mut bottom = 0.0_f64;
        let mut plots = Vec::new();
        for (wing, extent) in wings.into_iter().zip(extents) {
            if corner.x > 0.0 && corner.x + extent.size().x > width {
                corner = DVec2::new(0.0, bottom + GAP_METRES);
            }
            plots.extend(wing.moved(DAffine3::from_translation(DVec3::new(corner.x, 0.0, corner.y) - extent.min)).0);
            corner.x = corner.x + extent.size().x + GAP_METRES;
            bottom = bottom.max(corner.y + extent.size().z);
        }
        plots
    }
}

/// Whether two plots share next to no floor. A room that is larger inside than out must be drawn apart.
fn fits_beside(plot: &Plot, other: &Plot) -> bool {
    let points = plot.floor.points();
    let shared = points.iter().filter(|&&point| other.has_floor_at(plot.plan_from_space.transform_point3(point)));
    shared.count() * 10 <= points.len()
}
