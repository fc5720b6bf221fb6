//! A place's static colliders in rapier, and the queries that move a visitor's body among them.
//!
//! The body is a cylinder from step height to the head, moved by rapier's character controller, and held above the
//! ground by a ring of rays. Captured floors are rough: a shape that touched them would catch on every seam, and pay
//! for a contact with every box. Positions here are relative to the colliders' origin.

use std::f32::consts::TAU;

use enfilade_messages::TICK_SECS;
use enfilade_messages::geometry::Pose;
use enfilade_messages::place::{Place, SolidBox};
use enfilade_messages::settings::Body;
use glam::{DVec3, Vec2, Vec3};
use rapier3d::control::{CharacterLength, KinematicCharacterController};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::ShapeCastOptions;
use rapier3d::prelude::{
    Capsule, Collider, ColliderBuilder, ColliderHandle, Cylinder, PhysicsWorld, Pose as Placement, QueryFilter, Ray,
};

use crate::physics::props::Doors;

/// The gap kept between the body and whatever it touches.
pub(super) const SKIN: f32 = 0.01;
/// A smaller change of height than this, in metres, is the roughness of a captured floor and not a step.
pub(super) const ROUGHNESS: f32 = 0.06;
/// The smallest share of a move that sliding along a wall must achieve. Below it the visitor stops instead of creeping,
/// which happens within about 15° of the wall's normal.
const MIN_SLIDE_PROGRESS: f32 = 0.07;
/// The `user_data` of a fence: a collider that stops bodies, but cannot be stood on and is ignored by `first_hit`.
const FENCE: u128 = 1;

pub(in crate::physics) struct Terrain {
    world: PhysicsWorld,
    controller: KinematicCharacterController,
    shape: Cylinder,
    /// The horizontal offsets of the ground rays from the body's axis: one on the axis, and six in a ring.
    ray_offsets: [Vec3; 7],
    pub body: Body,
    pub origin: DVec3,
    pub spawn: Pose,
    pub is_walkable: bool,
    /// Anything below this height has fallen out of the world.
    pub kill_y: f32,
    pub doors: Doors,
}

/// The ground under a visitor.
#[derive(Clone, Copy)]
pub(super) struct Support {
    /// The ground's height.
    pub level: f32,
    pub is_flat: bool,
    /// Whether the ground is too steep to climb.
    pub is_steep: bool,
    pub is_fence: bool,
}

impl Terrain {
    pub(in crate::physics) fn new(place: &Place, spawn: Pose, body: Body) -> Self {
        let mut world = PhysicsWorld::new();
        for &SolidBox { centre, half_size, rotation, is_fence } in &place.colliders.boxes {
            let cuboid = ColliderBuilder::cuboid(half_size.x, half_size.y, half_size.z)
                .position(Placement::from_parts(centre, rotation));
            world.colliders.insert(cuboid.user_data(if is_fence { FENCE } else { 0 }));
        }
        for mesh in &place.colliders.meshes {
            match ColliderBuilder::trimesh(mesh.vertices.clone(), mesh.triangles.clone()) {
                Ok(mesh) => _ = world.colliders.insert(mesh),
                Err(error) => tracing::warn!(%error, "a collider mesh was left out"),
            }
        }
        // Queries need only the broad phase. A whole step would put the solver in a browser's first download.
        let added = world.colliders.take_modified();
        let parameters = &world.integration_parameters;
        world.broad_phase.update(parameters, &world.colliders, &world.bodies, &added, &[], &mut Vec::new());
        let lowest =
            world.colliders.iter().map(|(_, collider)| collider.compute_aabb().mins.y).fold(f32::INFINITY, f32::min);
        let ray_offset = |index: usize| {
            Vec2::from_angle(TAU * index as f32 / 6.0 + 0.1) * if index == 0 { 0.0 } else { body.radius as f32 / 2.0 }
        };
        Self {
            world,
            controller: KinematicCharacterController {
                offset: CharacterLength::Absolute(SKIN),
                // The ground rays do the climbing, so whatever the cylinder meets is a wall.
                max_slope_climb_angle: 0.0,
                snap_to_ground: None,
                ..Default::default()
            },
            shape: Cylinder::new((body.height - body.step_height) as f32 / 2.0, body.radius as f32),
            ray_offsets: std::array::from_fn(|index| Vec3::new(ray_offset(index).x, 0.0, ray_offset(index).y)),
            body,
            origin: place.colliders.origin,
            spawn,
            is_walkable: place.walkable,
            kill_y: lowest.min((spawn.position.y - place.colliders.origin.y) as f32) - 10.0,
            doors: Doors::of(place, body),
        }
    }

    pub(super) fn step_height(&self) -> f32 {
        self.body.step_height as f32
    }

    /// How deep the body may be in a wall and still slide out of it.
    pub(super) fn max_penetration(&self) -> f32 {
        0.4 * self.body.radius as f32
    }

    /// The pose of the body's cylinder when the feet are at `feet`.
    fn placement(&self, feet: Vec3) -> Placement {
        Placement::from_translation(feet + Vec3::Y * (self.step_height() + SKIN + self.shape.half_height))
    }

    /// Whether the body fits with its feet here, and `margin` to spare all round.
    pub(super) fn is_free(&self, feet: Vec3, margin: f32) -> bool {
        let shape = Cylinder { radius: self.shape.radius + margin, ..self.shape };
        self.world.query_pipeline().intersect_shape(self.placement(feet), &shape).next().is_none()
    }

    /// Moves the body by the horizontal displacement `wish`, sliding along what it hits. Returns the actual
    /// displacement, and whether the body hit anything.
    pub(super) fn slide(&self, feet: Vec3, wish: Vec3) -> (Vec3, bool) {
        let queries = self.world.query_pipeline();
        let placement = self.placement(feet);
        let heading = wish.normalize();
        // The controller costs ten casts or more, so one cast first settles the cases that have no sliding in them.
        let options = ShapeCastOptions {
            max_time_of_impact: wish.length(),
            target_distance: SKIN,
            stop_at_penetration: false,
            ..Default::default()
        };
        let Some((_, hit)) = queries.cast_shape(&placement, heading, &self.shape, options) else {
            return (wish, false);
        };
        let is_glancing = heading.reject_from_normalized(hit.normal1).length_squared() >= MIN_SLIDE_PROGRESS;
        if is_glancing {
            let moved = self
                .controller
                .move_shape(TICK_SECS as f32, &queries, &self.shape, &placement, wish, |_| {})
                .translation;
            if moved.dot(heading) >= MIN_SLIDE_PROGRESS * wish.length() {
                return (moved, true);
            }
        }
        (heading * hit.time_of_impact, true)
    }

    /// Whether a capsule much thinner than the body hits anything between two positions of the feet.
    pub(super) fn blocks_thin_capsule(&self, from: Vec3, to: Vec3) -> bool {
        let capsule = Capsule::new_y(0.7 * self.shape.half_height, 0.15 * self.shape.radius);
        let options = ShapeCastOptions { max_time_of_impact: 1.0, stop_at_penetration: false, ..Default::default() };
        from != to
            && self.world.query_pipeline().cast_shape(&self.placement(from), to - from, &capsule, options).is_some()
    }

    /// Sweeps the body up by `rise`, or down if that is negative. If something is in the way, returns the signed
    /// distance that is free, and the point of contact.
    pub(super) fn sweep_vertically(&self, feet: Vec3, rise: f32) -> Option<(f32, Vec3)> {
        if rise.abs() < SKIN / 10.0 {
            return None;
        }
        let options = ShapeCastOptions {
            max_time_of_impact: rise.abs() + 2.0 * SKIN,
            stop_at_penetration: false,
            ..Default::default()
        };
        let hit = self.world.query_pipeline().cast_shape(
            &self.placement(feet),
            Vec3::Y * rise.signum(),
            &self.shape,
            options,
        );
        hit.map(|(_, hit)| ((hit.time_of_impact - 2.0 * SKIN).max(0.0).copysign(rise), hit.witness1))
    }

    /// The colliders that may overlap a box.
    pub(super) fn near(&self, region: Aabb) -> impl Iterator<Item = (ColliderHandle, &Collider)> {
        self.world.intersect_aabb_conservative(region, QueryFilter::default())
    }

    /// The distance to the first collider along a ray, ignoring fences.
    pub(super) fn first_hit(&self, from: Vec3, direction: Vec3, reach: f32) -> Option<f32> {
        let is_not_fence = |_, collider: &Collider| collider.user_data != FENCE;
        let queries = self.world.query_pipeline_with_filter(QueryFilter::default().predicate(&is_not_fence));
        queries.cast_ray(&Ray::new(from, direction), reach, true).map(|(_, distance)| distance)
    }

    /// The highest ground from a step above the feet to `depth` below them.
    pub(super) fn support(&self, feet: Vec3, depth: f32) -> Option<Support> {
        let queries = self.world.query_pipeline();
        let ray_height = self.step_height() + SKIN;
        let min_normal_y = Vec2::from_angle((self.body.max_slope as f32 + 0.01).to_radians()).x;
        let probe = |ray_offset: &Vec3| {
            let (collider, hit) = queries.cast_ray_and_get_normal(
                &Ray::new(feet + ray_offset + Vec3::Y * ray_height, Vec3::NEG_Y),
                ray_height + depth,
                true,
            )?;
            Some(Support {
                level: feet.y + ray_height - hit.time_of_impact,
                is_flat: hit.normal.y.abs() > 0.9999,
                is_steep: hit.normal.y.abs() < min_normal_y,
                is_fence: self.world.colliders[collider].user_data == FENCE,
            })
        };
        self.ray_offsets.iter().filter_map(probe).max_by(|a, b| a.level.total_cmp(&b.level))
    }
}
