//! Stands in for `draco.rs` in a build without the feature `compressed-models`.

use enfilade_messages::Result;

pub(super) enum DracoMesh {}

impl DracoMesh {
    pub(super) fn decode(_: &[u8]) -> Result<Self> {
        Err(crate::missing_feature("Draco data", "compressed-models"))
    }

    pub(super) fn attribute(&self, _: u32) -> Option<(Vec<f32>, usize)> {
        match *self {}
    }

    pub(super) fn triangles(&self) -> Vec<[u32; 3]> {
        match *self {}
    }
}
