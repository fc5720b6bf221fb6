//! Transfers clouds of splats, and the LOD trees that hold them.

use super::{Reader, Transfer, Writer};
use crate::Result;
use crate::splat::{LodTree, Piece, PieceRef, SplatCloud};

impl Transfer for SplatCloud {
    fn write(&self, out: &mut Writer<'_>) {
        let Self { origin, filter, is_merged, sh_degree, chunks, parts, splats, sh, hash } = self;
        out.value(&(origin, filter, is_merged, sh_degree, hash));
        out.array(chunks);
        out.array(parts);
        out.array(splats);
        out.array(sh);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let (origin, filter, is_merged, sh_degree, hash) = from.value()?;
        let chunks = from.array()?;
        let parts = from.array()?;
        let splats = from.array()?;
        let sh = from.array()?;
        Ok(Self { origin, filter, is_merged, sh_degree, chunks, parts, splats, sh, hash })
    }
}

impl Transfer for LodTree {
    fn write(&self, out: &mut Writer<'_>) {
        let Self { hash, splats, origin, roots, nodes, pieces } = self;
        out.value(&(hash, splats, origin, roots, nodes));
        out.list(pieces);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let (hash, splats, origin, roots, nodes) = from.value()?;
        Ok(Self { hash, splats, origin, roots, nodes, pieces: from.list()? })
    }
}

impl Transfer for Piece {
    fn write(&self, out: &mut Writer<'_>) {
        match self {
            Self::Streamed(piece_ref) => out.value(&Some(piece_ref)),
            Self::Held(cloud) => {
                out.value(&None::<PieceRef>);
                cloud.write(out);
            }
        }
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        match from.value()? {
            Some(piece_ref) => Ok(Self::Streamed(piece_ref)),
            None => Transfer::read(from).map(Self::Held),
        }
    }
}
