//! Decodes a glTF primitive that Draco has compressed.

use draco_core::{DecodeLimits, DecoderBuffer, MeshDecoder};
use enfilade_messages::Result;

use crate::format::corrupt;
use crate::limits::{MAX_DECODED_BYTES, MAX_TRIANGLES};

pub(super) struct DracoMesh(draco_core::Mesh);

impl DracoMesh {
    pub(super) fn decode(bytes: &[u8]) -> Result<Self> {
        let mut mesh = draco_core::Mesh::new();
        let limits = DecodeLimits::default()
            .with_max_points(MAX_TRIANGLES)
            .with_max_faces(MAX_TRIANGLES)
            .with_max_decoded_bytes(MAX_DECODED_BYTES);
        let decoded = MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes).with_limits(limits), &mut mesh);
        decoded.map(|()| Self(mesh)).map_err(|error| corrupt(format!("its Draco data is damaged: {error}")))
    }

    /// The values of the attribute with this id, and how many of them each vertex has.
    pub(super) fn attribute(&self, id: u32) -> Option<(Vec<f32>, usize)> {
        let attribute = self.0.attribute_by_unique_id(id)?;
        let components = usize::from(attribute.num_components()).max(1);
        Some((attribute.read_f32s(self.0.num_points(), components), components))
    }

    pub(super) fn triangles(&self) -> Vec<[u32; 3]> {
        self.0.faces().iter().map(|face| face.map(|point| point.0)).collect()
    }
}
