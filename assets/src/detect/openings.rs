//! Finds the openings in walls that reach the floor: doorways, and the gaps that furniture leaves by hiding the wall.
//!
//! Each large wall is rasterised into upright strips. Everything is judged against that wall's own density, so floaters
//! in a doorway do not close it.

use std::ops::Range;

use super::layout::{LAYERS, Placed};

/// How many parallel walls are searched.
const MAX_WALLS: usize = 10;
const MAX_STRIPS: usize = 512;
/// The lowest layers hold the floor itself, and the highest the ceiling.
const BETWEEN_ENDS: Range<usize> = 3..LAYERS as usize - 2;
/// An opening is at least as high as these layers.
const LOWEST_OPENING: Range<usize> = 3..8;
/// A part of a wall is open under the first share of the wall's density, and closed over the second.
const OPEN: f32 = 0.22;
const CLOSED: f32 = 0.4;

/// An opening that starts at one end of the vertical, measured in layers.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    pub height: f32,
    pub width: f32,
    /// How empty the opening is and how solid its frame, from 0 to 1. A chance gap in a thin wall has little of either.
    pub clarity: f32,
}

impl Opening {
    pub(super) fn is_doorway(&self) -> bool {
        (0.25..0.75).contains(&(self.width / self.height))
    }
}

/// The openings that start at the bottom, and those that start at the top. The points are measured in layers.
pub(super) fn find(points: &[Placed]) -> [Vec<Opening>; 2] {
    let mut openings = [Vec::new(), Vec::new()];
    for (across, along) in [(0, 2), (2, 0)] {
        for mut wall in Wall::all_facing(points, across, along) {
            openings[0].extend(wall.openings());
            for strip in &mut wall.strips {
                strip.reverse();
            }
            openings[1].extend(wall.openings());
        }
    }
    openings
}

/// How many points a wall has in each layer of each strip. A strip is as wide as a layer is high.
struct Wall {
    strips: Vec<[u16; LAYERS as usize]>,
}

impl Wall {
    fn all_facing(points: &[Placed], across: usize, along: usize) -> Vec<Self> {
        let index = |coordinate: f32| usize::try_from((coordinate + MAX_STRIPS as f32 / 2.0).floor() as i32).ok();
        let mut areas = [0_u32; MAX_STRIPS];
        for Placed { position, .. } in points.iter().filter(|point| point.facing == Some(across)) {
            if let Some(area) = index(position[across]).and_then(|slab| areas.get_mut(slab)) {
                *area += 1;
            }
        }

        // A wall takes in the slabs on either side of it, and so both faces of a partition.
        let mut wall_of_slab = [None; MAX_STRIPS];
        let mut walls = Vec::new();
        while walls.len() < MAX_WALLS {
            let Some(peak) = (2..MAX_STRIPS - 2).filter(|&slab| areas[slab] >= 60).max_by_key(|&slab| areas[slab])
            else {
                break;
            };
            wall_of_slab[peak - 1..=peak + 1].fill(Some(walls.len()));
            areas[peak - 2..=peak + 2].fill(0);
            walls.push(Self { strips: vec![[0; LAYERS as usize]; MAX_STRIPS] });
        }
        // What only crosses a wall's plane, as a bed or another wall does, makes no lintel and no jamb.
        let may_be_wall = |point: &&Placed| {
            point.facing.is_none_or(|axis| axis == across) && (0.0..LAYERS as f32).contains(&point.position.y)
        };
        for Placed { position, .. } in points.iter().filter(may_be_wall) {
            let wall = index(position[across]).and_then(|slab| *wall_of_slab.get(slab)?);
            if let Some((wall, strip)) = wall.zip(index(position[along]).filter(|&strip| strip < MAX_STRIPS)) {
                walls[wall].strips[strip][position.y as usize] += 1;
            }
        }
        walls
    }

    /// The mean number of points in the cells of a rectangle.
    fn density(&self, strips: Range<usize>, layers: Range<usize>) -> f32 {
        let cells = strips.len() * layers.len();
        let counts = self.strips[strips].iter().flat_map(|strip| &strip[layers.clone()]);
        counts.map(|&count| f32::from(count)).sum::<f32>() / cells.max(1) as f32
    }

    fn openings(&self) -> Vec<Opening> {
        // The median strip that has much in it stands for the wall, and not one where another wall meets it.
        let mut densities = Vec::from_iter((0..MAX_STRIPS).map(|strip| self.density(strip..strip + 1, BETWEEN_ENDS)));
        densities.retain(|&density| density > 0.25);
        let usual = crate::stats::quantile(&mut densities, 0.55);
        if usual < 0.4 {
            return Vec::new();
        }
        let is_open = |strip: usize| self.density(strip..strip + 1, LOWEST_OPENING) <= OPEN * usual;
        let mut openings = Vec::new();
        let mut start = 0;
        for end in (0..MAX_STRIPS - 4).filter(|&strip| !is_open(strip)) {
            if end - start >= 3 {
                openings.extend(self.opening_at(start..end, usual));
            }
            start = end + 1;
        }
        openings
    }

    /// The opening in some strips that are empty near the floor, if it has a lintel and two jambs.
    fn opening_at(&self, strips: Range<usize>, usual: f32) -> Option<Opening> {
        let is_closed = |strips: Range<usize>, layers: Range<usize>| self.density(strips, layers) > CLOSED * usual;
        let is_lintel = |&layer: &usize| {
            is_closed(strips.clone(), layer..layer + 1)
                && is_closed(strips.clone(), layer + 1..(layer + 4).min(BETWEEN_ENDS.end))
        };
        let lintel = (LOWEST_OPENING.end..BETWEEN_ENDS.end - 1).find(is_lintel)?;
        let middle = BETWEEN_ENDS.start.midpoint(lintel);
        let mut frame = self.density(strips.clone(), lintel..BETWEEN_ENDS.end);
        for jamb in [strips.start.saturating_sub(4)..strips.start, strips.end..strips.end + 4] {
            for layers in [BETWEEN_ENDS.start..middle, middle..lintel, lintel..BETWEEN_ENDS.end] {
                frame = frame.min(self.density(jamb.clone(), layers));
            }
        }
        let inside = self.density(strips.clone(), BETWEEN_ENDS.start..lintel);
        let clarity = ((frame - 4.0 * inside) / usual / 0.6).clamp(0.0, 1.0) * (usual / 1.5).min(1.0);
        let opening = Opening { height: lintel as f32, width: strips.len() as f32, clarity };
        (frame > CLOSED * usual && inside <= OPEN * usual).then_some(opening)
    }
}
