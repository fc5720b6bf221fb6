//! The REST route for a layer's floor plan, which is drawn from its colliders: the floors and walls at the level of its
//! spawn.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use enfilade_messages::definition::Connector;
use enfilade_messages::geometry::{Bounds, Pose};
use enfilade_messages::place::{Place, SolidBox};
use enfilade_messages::realm::Realm;
use enfilade_messages::{Code, Problem};
use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{AdminRoom, Failure, not_found};
use crate::server::off_thread;

/// A collider that ends below this height over the spawn is floor.
const KNEE_METRES: f64 = 0.45;
/// A collider that begins above this height over the spawn is ceiling, and is not drawn.
const HEAD_METRES: f64 = 1.6;
/// How thick a wall of triangles is drawn.
const WALL_METRES: f64 = 0.06;
/// The limit on floors, and on walls.
const MAX_POLYGONS: usize = 50_000;

type Polygon = Vec<DVec2>;

#[derive(Deserialize)]
pub(super) struct LayerParam {
    layer: String,
}

pub(super) async fn plan(
    admin_room: AdminRoom,
    Path(LayerParam { layer }): Path<LayerParam>,
) -> Result<Json<Value>, Failure> {
    if admin_room.room.world_revision.load().world_source.layer(&layer).is_none() {
        return Err(not_found(format!("no layer has the key {layer:?}")));
    }
    let realm = admin_room.room.link.snapshot().realm.clone();
    let key = layer.as_str().into();
    let drawn =
        off_thread(move || Ok(realm.and_then(|realm| Some(draw(&realm, realm.place(&key)?, realm.spawn(&key)?)))));
    let unloaded = || Failure(StatusCode::SERVICE_UNAVAILABLE, Problem::new(Code::Stalled, "that layer is not loaded"));
    drawn.await?.map(Json).ok_or_else(unloaded)
}

fn draw(realm: &Realm, place: &Place, spawn: Pose) -> Value {
    let origin = place.colliders.origin;
    let level = spawn.position.y;
    let mut floors = Vec::new();
    let mut walls = Vec::new();
    for solid in place.colliders.boxes.iter().filter(|solid| !solid.is_fence) {
        let Bounds { min, max } = Bounds::around(solid.corners().map(|corner| origin + corner.as_dvec3()));
        let outline = || normalise(footprint(solid).map(|corner| (origin + corner.as_dvec3()).xz()));
        if max.y < level + KNEE_METRES {
            floors.push(outline());
        } else if min.y < level + HEAD_METRES {
            walls.push(outline());
        }
    }
    for triangle in place.colliders.triangles() {
        let corners = triangle.map(|corner| origin + corner.as_dvec3());
        if corners.iter().all(|corner| corner.y < level + KNEE_METRES) {
            floors.push(normalise(corners.map(DVec3::xz)));
        }
    }
    let sections = place.colliders.mesh_sections(level + (KNEE_METRES + HEAD_METRES) / 2.0);
    walls.extend(sections.filter_map(|[from, to]| strip(from.xz(), to.xz())));
    floors.truncate(MAX_POLYGONS);
    walls.truncate(MAX_POLYGONS);

    let corners = floors.iter().chain(&walls).flatten().map(|point| point.extend(0.0));
    let Bounds { min, max } = Bounds::around(corners.chain([spawn.position.xz().extend(0.0)]));
    let describe = |connector: &Connector| {
        let aperture = connector.aperture();
        let to = connector.connector_info.to.iter().map(|link| realm.atlas.key_of(link));
        let corner =
            |[x, z]: [f64; 2]| aperture.space_from_own.transform_point3(aperture.half_size * DVec3::new(x, 0.0, z));
        let outline = normalise([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(|signs| corner(signs).xz()));
        json!({ "id": connector.id, "outline": outline, "to": Vec::from_iter(to) })
    };
    let connectors = Vec::from_iter(place.connectors().iter().map(describe));
    json!({ "min": min.truncate(), "max": max.truncate(), "floors": floors, "walls": walls, "connectors": connectors, "spawn": spawn })
}

/// The corners of the most level rectangle through a box's middle.
fn footprint(&SolidBox { centre, half_size, rotation, .. }: &SolidBox) -> [Vec3; 4] {
    let upright = (rotation.inverse() * Vec3::Y).abs().max_position();
    let half_edge = |step: usize| rotation * (Vec3::AXES[(upright + step) % 3] * half_size);
    let u = half_edge(1);
    let v = half_edge(2);
    [centre - u - v, centre + u - v, centre + u + v, centre - u + v]
}

/// Thickens a line into a wall. Returns `None` if the line has no length.
fn strip(from: DVec2, to: DVec2) -> Option<Polygon> {
    let side = (to - from).try_normalize()?.perp() * WALL_METRES / 2.0;
    Some(normalise([from - side, to - side, to + side, from + side]))
}

/// Rounds a polygon to the centimetre, and winds it like all the others, so that overlaps leave no holes.
fn normalise<const N: usize>(corners: [DVec2; N]) -> Polygon {
    let mut polygon = corners.map(|corner| (corner * 100.0).round() / 100.0).to_vec();
    if (corners[1] - corners[0]).perp_dot(corners[2] - corners[1]) < 0.0 {
        polygon.reverse();
    }
    polygon
}
