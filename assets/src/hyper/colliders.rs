//! A file's colliders in four dimensions, and the boxes that they make in three.

use enfilade_messages::definition::{BaseLayer, Collider, ColliderKind};
use enfilade_messages::geometry::{FARTHEST, Scale, Transform};
use enfilade_messages::hyper::{Affine4, Hyperspace, Solid, SolidShape};
use enfilade_messages::place::SolidBox;
use glam::{DMat4, DVec3, DVec4};

const USUAL_GRAVITY: DVec4 = DVec4::new(0.0, -9.81, 0.0, 0.0);
const USUAL_FRICTION: f64 = 0.6;
/// The size of the box that stands for a plane.
const SLAB: DVec3 = DVec3::new(100.0, 1.0, 100.0);

/// A layer's 4D solids and gravity, or `None` for a 3D layer. The `walls` of its boundaries, measured from `origin`,
/// reach through all of W.
pub(crate) fn hyperspace_of(layer: &BaseLayer, walls: &[SolidBox], origin: DVec3) -> Option<Hyperspace> {
    let walls = walls.iter().map(|wall| Solid {
        contour: SolidShape::Box(wall.half_size.as_dvec3().extend(FARTHEST)),
        space_from_own: Affine4 {
            matrix: DMat4::from_quat(wall.rotation.as_dquat().normalize()),
            translation: (origin + wall.centre.as_dvec3()).extend(0.0),
        },
        friction: USUAL_FRICTION,
        bounce: 0.0,
    });
    (layer.dimensions == Some(4)).then(|| Hyperspace {
        gravity: layer.gravity.map_or(USUAL_GRAVITY, |gravity| gravity.0),
        solids: layer.colliders.iter().flatten().filter_map(solid).chain(walls).collect(),
    })
}

/// Slices each plain collider at the spawn's W, and returns the transform of a unit cube for each. The slice is exact
/// for a box that is not turned through W, and so for every box of a 3D space. Any other box is left out, and a ball
/// becomes its bounding box.
pub(crate) fn boxes_of(layer: &BaseLayer) -> Vec<Transform> {
    let w = layer.spawn_point.map_or(0.0, |spawn| spawn.slice4.w);
    let cut = |collider @ &Collider { transform, .. }: &Collider| {
        let offset = (w - transform.w).abs();
        let is_square = transform.w_rotation == DVec3::ZERO;
        match solid(collider)?.contour {
            SolidShape::Box(half) => (is_square && offset <= half.w).then_some(transform),
            SolidShape::Ball(radius) => (offset < radius).then(|| Transform {
                scale: Scale::Uniform(2.0 * (radius * radius - offset * offset).sqrt()),
                ..transform
            }),
            SolidShape::Plane => is_square.then(|| Transform {
                position: transform.position - transform.turn() * DVec3::Y * SLAB.y / 2.0,
                scale: Scale::PerAxis(SLAB),
                ..transform
            }),
        }
    };
    layer.colliders.iter().flatten().filter_map(cut).collect()
}

fn solid(&Collider { kind, transform, friction, bounce, .. }: &Collider) -> Option<Solid> {
    let half_size = transform.scale.with_w().abs() / 2.0;
    let contour = match kind {
        ColliderKind::Box => SolidShape::Box(half_size),
        ColliderKind::Ball => SolidShape::Ball(half_size.truncate().max_element()),
        ColliderKind::Plane => SolidShape::Plane,
        ColliderKind::Splat | ColliderKind::Clear | ColliderKind::Model => return None,
    };
    let space_from_own = Transform { scale: Scale::default(), ..transform }.to_affine4();
    Some(Solid { contour, space_from_own, friction: friction.unwrap_or(USUAL_FRICTION), bounce: bounce.unwrap_or(0.0) })
}
