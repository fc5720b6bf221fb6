//! Draws a plan's walkable floor, and its walls as a horizontal cross-section of the colliders.

use egui::{Color32, Pos2};
use enfilade_messages::walkable::Walkable;
use enfilade_render::Picture;
use glam::DVec3;

use super::raster::{blend, fill_triangle};
use super::{CUT_HEIGHT_METRES, Page, Plot};
use crate::skin::Palette;

/// How far under the cut the colliders are sectioned, to find the walls.
const WALL_DEPTH_METRES: f64 = 0.15;

impl Plot {
    /// For each box or triangle that the section passes through, the points where its edges cross, in the space's
    /// frame.
    pub(super) fn walls(&self) -> impl Iterator<Item = Vec<DVec3>> {
        let colliders = &self.place.colliders;
        let height = self.level + CUT_HEIGHT_METRES - WALL_DEPTH_METRES;
        let of_boxes = self.place.visible_boxes().map(move |solid| colliders.box_section(solid, height));
        of_boxes.filter(|points| !points.is_empty()).chain(colliders.mesh_sections(height).map(Vec::from))
    }
}

/// Tints the floors of some plots, and then fills their walls.
pub(super) fn draw(picture: &mut Picture, plots: &[Plot], page: &Page) {
    let Palette { lamp, paper, .. } = Palette::LAMPLIGHT;
    let half = Walkable::SPACING * 0.51;
    let tile = |point: &DVec3| {
        [(-half, -half), (half, -half), (half, half), (-half, half)].map(|(x, z)| point + DVec3::new(x, 0.0, z))
    };
    let floors = plots.iter().flat_map(|plot| {
        let points = plot.floor.points().iter().filter(|point| point.y < plot.level + CUT_HEIGHT_METRES);
        points.map(move |point| Vec::from(tile(point).map(|corner| page.at(plot, corner))))
    });
    fill_polygons(picture, floors, lamp.gamma_multiply(0.2));
    let walls = plots.iter().flat_map(|plot| {
        let extent = plot.extent();
        // A wall that stands on a floor is not drawn, since a scan's ragged end beyond a door lies in the next room.
        let is_shown = move |point: &DVec3| {
            let point = plot.plan_from_space.transform_point3(*point).with_y(extent.min.y);
            extent.contains(point) && !plots.iter().any(|other| other.has_floor_at(point))
        };
        let shown = plot.walls().filter(move |points| points.iter().any(is_shown));
        shown.map(move |points| outline(points.iter().map(|&point| page.at(plot, point)).collect()))
    });
    fill_polygons(picture, walls, paper.gamma_multiply(0.85));
}

/// Sorts the corners of a convex polygon into order round it. Two points become a thin rectangle.
fn outline(mut points: Vec<Pos2>) -> Vec<Pos2> {
    if let [from, to] = points[..] {
        let aside = (to - from).normalized().rot90();
        return vec![from - aside, to - aside, to + aside, from + aside];
    }
    let middle = points.iter().fold(Pos2::ZERO, |sum, point| sum + point.to_vec2() / points.len() as f32);
    points.sort_by(|a, b| (*a - middle).angle().total_cmp(&(*b - middle).angle()));
    points
}

/// Colours each pixel once, however many of some convex polygons cover it.
fn fill_polygons(picture: &mut Picture, polygons: impl Iterator<Item = Vec<Pos2>>, colour: Color32) {
    let mut is_covered = vec![false; picture.pixels.len()];
    for corners in polygons {
        for pair in corners[1..].windows(2) {
            fill_triangle(picture.size, [corners[0], pair[0], pair[1]], |pixel, _| is_covered[pixel] = true);
        }
    }
    for (pixel, is_covered) in picture.pixels.iter_mut().zip(is_covered) {
        if is_covered {
            blend(pixel, colour);
        }
    }
}
