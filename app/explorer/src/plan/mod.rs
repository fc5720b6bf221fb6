//! Floor plans: spaces seen from above with their ceilings cut away, to scale. The minimap and `enfilade plan` both
//! draw them.

mod layout;
pub(crate) mod legend;
mod raster;
mod section;

use std::sync::Arc;

use egui::{Pos2, Rect, Vec2};
use enfilade_core::Navigator;
use enfilade_messages::Result;
use enfilade_messages::definition::Waypoint;
use enfilade_messages::geometry::Bounds;
use enfilade_messages::id::SpaceId;
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::walkable::Walkable;
use enfilade_render::{Camera, CpuRenderer, Frame, Instance, Picture};
use glam::{DAffine3, DVec2, DVec3, UVec2, Vec3, Vec3Swizzles};
pub use layout::Wing;

use crate::skin::Palette;

/// How far above the floor a space is cut: over the furniture, and under the lintels.
const CUT_HEIGHT_METRES: f64 = 1.7;
/// How much of a capture is shown beyond the walkable floor.
const SURROUND_METRES: f64 = 2.5;

/// One space on a plan. The plan's frame is a space's, with X to the right and Z down the page.
#[derive(Clone)]
pub(crate) struct Plot {
    pub place: Arc<Place>,
    pub plan_from_space: DAffine3,
    /// The floor that can be walked to.
    pub floor: Arc<Walkable>,
    /// The height of the storey that is shown, in the space's frame.
    pub level: f64,
    pub name: String,
    pub waypoints: Vec<Waypoint>,
    /// The boxes that corridors are entered by.
    pub corridors: Vec<Bounds>,
}

impl Plot {
    /// Plots a loaded layer, at the storey of someone who stands at `feet`, with its walls square to the page.
    pub(crate) fn of(realm: &Realm, key: &SpaceId, feet: DVec3, body: Body) -> Option<Self> {
        let place = realm.place(key)?.clone();
        let layer = realm.atlas.layer(key)?;
        let floor = if place.walkable { Navigator::new(&place, body).walkable(feet) } else { Walkable::default() };
        let ends = realm.atlas.corridors.iter().flat_map(|corridor| corridor.ends().map(|end| corridor.way(end)));
        let skew_degrees = (place.heading() + 45.0).rem_euclid(90.0) - 45.0;
        Some(Self {
            plan_from_space: DAffine3::from_rotation_y(-skew_degrees.to_radians()) * DAffine3::from_translation(-feet),
            level: floor.points().first().map_or(place.bulk.max.y, |start| start.y),
            floor: floor.into(),
            name: realm.name_of(key).to_owned(),
            waypoints: layer.waypoints.clone(),
            corridors: ends.filter(|(from, ..)| *from == key).map(|(_, entry, _)| entry).collect(),
            place,
        })
    }

    /// The plot's bounds in the plan's frame: its floor, its waypoints, and the walls near that floor. With no floor,
    /// they are the bounds of the space's main part.
    fn extent(&self) -> Bounds {
        let on_plan = |point: DVec3| self.plan_from_space.transform_point3(point);
        let bulk = Bounds::around(self.place.bulk.corners().map(on_plan));
        let floor = Bounds::around(self.floor.points().iter().copied().map(on_plan));
        let walls = self
            .walls()
            .flatten()
            .map(on_plan)
            .filter(|&point| floor.distance_to(point.with_y(floor.min.y)) < SURROUND_METRES);
        let waypoints = self.waypoints.iter().map(|waypoint| on_plan(waypoint.position.xyz()));
        let seen = walls.chain(waypoints).fold(floor, Bounds::including);
        if self.floor.points().is_empty() { bulk } else { Bounds { min: seen.min - 0.4, max: seen.max + 0.4 } }
    }

    /// Whether a point in the plan's frame is on this plot's floor.
    fn has_floor_at(&self, point: DVec3) -> bool {
        self.floor.is_near(self.plan_from_space.inverse().transform_point3(point).with_y(self.level), 0.0)
    }

    /// The space's splats, placed on the plan and clipped to the plot's extent below the cut.
    fn instance(&self) -> Option<Instance> {
        let Bounds { min, max } = self.extent();
        let top = self.plan_from_space.transform_point3(DVec3::Y * self.level).y + CUT_HEIGHT_METRES;
        let shown = Bounds { min: min.with_y(min.y - 1.0), max: max.with_y(top) };
        let own = Instance::of(&self.place)?;
        Some(Instance {
            scene_from_file: self.plan_from_space * own.scene_from_file,
            scene_from_clip: Some(
                DAffine3::from_translation(shown.centre()) * DAffine3::from_scale(shown.size() / 2.0),
            ),
            ..own
        })
    }
}

/// The mapping from the plan's frame to a rectangle of a picture or of the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Page {
    pub rect: Rect,
    /// The point of the plan that is in the middle of `rect`.
    centre: DVec3,
    /// How many of the page's units make a metre.
    pub scale: f64,
}

impl Page {
    /// Makes a page that just holds some plots, with a `margin` all round. Its longer side has `side` pixels.
    pub(crate) fn around(plots: &[Plot], side: u32, margin: f64) -> Self {
        let extent = Bounds::around(plots.iter().flat_map(|plot| plot.extent().corners()));
        let metres = extent.size().xz().max(DVec2::splat(0.01));
        let scale = (f64::from(side) - 2.0 * margin) / metres.max_element();
        let size = (metres * scale + 2.0 * margin).max(DVec2::splat(f64::from(side) / 3.0)).round().as_vec2();
        Self { rect: Rect::from_min_size(Pos2::ZERO, Vec2::new(size.x, size.y)), centre: extent.centre(), scale }
    }

    /// Moves and scales the page to another rectangle of the same shape.
    pub(crate) fn shown_in(self, rect: Rect) -> Self {
        Self { rect, scale: self.scale * f64::from(rect.width() / self.rect.width()), ..self }
    }

    /// Where a point in the frame of a plot's space is on the page.
    pub(crate) fn at(&self, plot: &Plot, point: DVec3) -> Pos2 {
        let offset = ((plot.plan_from_space.transform_point3(point) - self.centre).xz() * self.scale).as_vec2();
        self.rect.center() + Vec2::new(offset.x, offset.y)
    }

    /// A camera that looks straight down. It is so high that it is nearly orthographic, and walls do not lean.
    fn camera(&self) -> Camera {
        let size = UVec2::new(self.rect.width() as u32, self.rect.height() as u32);
        let height = 60.0 * f64::from(size.max_element()) / self.scale;
        let camera = Camera::looking(self.centre + DVec3::Y * height, DVec3::NEG_Y, DVec3::NEG_Z, 1.0, size);
        Camera { focal: glam::Vec2::splat((height * self.scale) as f32), ..camera }
    }
}

/// Draws the captures, floors and walls of some plots, with no [legend].
pub(crate) fn ground(plots: &[Plot], page: &Page) -> Result<Picture> {
    let [r, g, b, _] = Palette::LAMPLIGHT.ink.to_array().map(|channel| f32::from(channel) / 255.0);
    let frame = Frame::new(page.camera(), plots.iter().filter_map(Plot::instance));
    let mut picture = CpuRenderer::new()?.picture(&Frame { background: Vec3::new(r, g, b), ..frame });
    section::draw(&mut picture, plots, page);
    Ok(picture)
}

/// Draws a finished plan of some wings side by side. Returns it with its scale, in pixels to a metre.
pub fn render(wings: Vec<Wing>, side: u32) -> Result<(Picture, f64)> {
    let plots = Wing::arrange(wings);
    let zoom = (side as f32 / 1100.0).max(1.0);
    let page = Page::around(&plots, side, 48.0 * f64::from(zoom));
    let mut picture = ground(&plots, &page)?;
    let in_points = page.shown_in(page.rect / zoom);
    raster::paint(&mut picture, zoom, |painter| {
        for plot in &plots {
            legend::draw_passages(painter, &in_points, plot);
        }
        // Names are drawn last, so that no other plot's marks cover them.
        for plot in &plots {
            legend::draw_names(painter, &in_points, plot);
        }
        legend::scale_bar(painter, &in_points);
    });
    Ok((picture, page.scale))
}
