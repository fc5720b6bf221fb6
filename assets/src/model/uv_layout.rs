//! Decides which of a file's texture coordinates a mesh carries, and how each map of its material is found from them.

use enfilade_messages::model::{MapCoordinates, Wrap};
use glam::{Affine2, Vec2};

/// Where a file says that a map lies. `S` names a set of texture coordinates.
#[derive(Clone, PartialEq)]
pub(crate) struct MapSource<S> {
    pub set: S,
    /// Takes that set, as the file has it, to coordinates that start from the picture's top left.
    pub map_from_file: Affine2,
    pub wrap: [Wrap; 2],
}

impl<S> MapSource<S> {
    /// A map of an OBJ or FBX file, whose V runs up the picture.
    pub(super) fn with_v_up(set: S, transform: Affine2) -> Self {
        let flip = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
        Self { set, map_from_file: flip * transform, wrap: [Wrap::Repeat; 2] }
    }
}

/// The texture coordinates that the meshes in one material have.
#[derive(Clone, PartialEq)]
pub(crate) struct UvLayout<S> {
    /// A vertex's `uv` is where this map lies.
    pub first: MapSource<S>,
    /// A vertex's `second_uv` is this set, as the file has it.
    pub second_set: Option<S>,
}

impl<S: Clone + PartialEq> UvLayout<S> {
    /// The layout for a material's first map, which is its colour map if it has one.
    pub(crate) fn new(first: MapSource<S>) -> Self {
        Self { first, second_set: None }
    }

    /// Adds another map, and returns how its coordinates are found from a vertex. Returns `None` if it needs a third UV
    /// set.
    pub(crate) fn add(&mut self, map: &MapSource<S>) -> Option<MapCoordinates> {
        if *map == self.first {
            return Some(MapCoordinates::default());
        }
        let wrap = Some(map.wrap);
        let map_from_uv = map.map_from_file * self.first.map_from_file.inverse();
        if map.set == self.first.set && map_from_uv.is_finite() {
            return Some(MapCoordinates { uses_second_uv: false, map_from_uv, wrap });
        }
        let second_set = self.second_set.get_or_insert_with(|| map.set.clone());
        (*second_set == map.set).then_some(MapCoordinates {
            uses_second_uv: true,
            map_from_uv: map.map_from_file,
            wrap,
        })
    }
}
