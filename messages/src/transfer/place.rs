//! Transfers a loaded space.

use super::{Reader, Transfer, Writer};
use crate::Result;
use crate::definition::SpaceDef;
use crate::place::{Colliders, Place, SolidMesh};

impl Transfer for Place {
    fn write(&self, out: &mut Writer<'_>) {
        let Self {
            space_def,
            splats,
            transform,
            colliders,
            hyperspace,
            spawn,
            walkable,
            bulk,
            door_plug_depths,
            walls,
            notes,
            doubts,
            scale_source,
            file_hashes,
            hash,
        } = self;
        out.value(&(transform, hyperspace, spawn, walkable, bulk, door_plug_depths, walls));
        out.value(&(notes, doubts, scale_source, file_hashes, hash));
        space_def.write(out);
        splats.write(out);
        colliders.write(out);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let (transform, hyperspace, spawn, walkable, bulk, door_plug_depths, walls) = from.value()?;
        let (notes, doubts, scale_source, file_hashes, hash) = from.value()?;
        Ok(Self {
            space_def: Transfer::read(from)?,
            splats: Transfer::read(from)?,
            colliders: Transfer::read(from)?,
            transform,
            hyperspace,
            spawn,
            walkable,
            bulk,
            door_plug_depths,
            walls,
            notes,
            doubts,
            scale_source,
            file_hashes,
            hash,
        })
    }
}

impl Transfer for SpaceDef {
    fn write(&self, out: &mut Writer<'_>) {
        out.value(self);
        out.value(&self.object_defs.contents);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let mut space_def: Self = from.value()?;
        space_def.object_defs.contents = from.value()?;
        Ok(space_def)
    }
}

impl Transfer for Colliders {
    fn write(&self, out: &mut Writer<'_>) {
        let Self { origin, boxes, meshes } = self;
        out.value(origin);
        // There may be a hundred thousand boxes, and CBOR would name the fields of each.
        out.array(&postcard::to_stdvec(boxes).expect("it is plain data"));
        out.list(meshes);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let origin = from.value()?;
        let boxes = postcard::from_bytes(&from.array()?).map_err(|_| super::mismatch())?;
        Ok(Self { origin, boxes, meshes: from.list()? })
    }
}

impl Transfer for SolidMesh {
    fn write(&self, out: &mut Writer<'_>) {
        out.array(&self.vertices);
        out.array(&self.triangles);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { vertices: from.array()?, triangles: from.array()? })
    }
}
