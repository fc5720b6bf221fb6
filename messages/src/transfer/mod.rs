//! Passes a [`LoadOutput`] between two WebAssembly instances of the same release, which share no memory.
//!
//! An output becomes a sequence of byte arrays. A large array, such as a cloud's splats, is one of them just as it lies
//! in memory, so that it is copied only once on each side. Everything else is CBOR. This is not a file format.

mod form;
mod place;
mod splats;

use std::sync::Arc;

use bytemuck::Pod;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::furnishing::{Asset, AssetId, VideoSource};
use crate::log::Cbor;
use crate::place::{Place, PlaceHandle};
use crate::protocol::{LoadOutput, PieceHandle};
use crate::splat::SplatCloud;
use crate::{Code, Problem, Result};

/// Takes each array of an output in turn.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8]);

/// Gives back the arrays that a [`Sink`] took, in the same order.
pub trait Source {
    /// The length of the next array, in bytes.
    fn next_length(&self) -> Option<usize>;

    /// Copies the next array into a buffer of that length, and moves on.
    fn take(&mut self, buffer: &mut [u8]);

    /// Something that plays the video at a URL, since a decoder cannot be passed.
    fn video(&mut self, url: String) -> Arc<dyn VideoSource>;
}

/// Hands an output to a sink.
pub fn write(output: &LoadOutput, sink: Sink<'_>) {
    let out = &mut Writer(sink);
    match output {
        LoadOutput::World(atlas) => {
            out.value(&OutputKind::World);
            out.value(atlas);
        }
        LoadOutput::Place(handle) => {
            out.value(&OutputKind::Place);
            handle.get().write(out);
        }
        LoadOutput::Piece(piece) => {
            out.value(&OutputKind::Piece);
            out.value(&piece.key);
            piece.cloud.as_ref().expect("a piece that was just loaded has its splats").write(out);
        }
        LoadOutput::Asset(id, asset) => {
            out.value(&OutputKind::Asset(*id));
            asset.write(out);
        }
    }
}

/// Rebuilds the output that [`write`] was given. Fails if there is too little memory for it.
pub fn read(source: &mut dyn Source) -> Result<LoadOutput> {
    let from = &mut Reader(source);
    Ok(match from.value()? {
        OutputKind::World => LoadOutput::World(from.value()?),
        OutputKind::Place => LoadOutput::Place(PlaceHandle::new(Arc::new(Place::read(from)?))),
        OutputKind::Piece => LoadOutput::Piece(PieceHandle::new(from.value()?, SplatCloud::read(from)?)),
        OutputKind::Asset(id) => LoadOutput::Asset(id, Box::new(Asset::read(from)?)),
    })
}

#[derive(Serialize, Deserialize)]
enum OutputKind {
    World,
    Place,
    Piece,
    Asset(AssetId),
}

/// A value with parts that serde would skip, duplicate, or copy slowly.
trait Transfer: Sized {
    fn write(&self, out: &mut Writer<'_>);

    fn read(from: &mut Reader<'_>) -> Result<Self>;
}

impl<T: Transfer> Transfer for Arc<T> {
    fn write(&self, out: &mut Writer<'_>) {
        T::write(self, out);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        T::read(from).map(Arc::new)
    }
}

impl<T: Transfer> Transfer for Option<T> {
    fn write(&self, out: &mut Writer<'_>) {
        out.list(self.as_slice());
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Ok(from.list()?.pop())
    }
}

struct Writer<'a>(Sink<'a>);

impl Writer<'_> {
    fn value(&mut self, value: &impl Serialize) {
        self.array(&Cbor::of(value).0);
    }

    fn array<T: Pod>(&mut self, items: &[T]) {
        (self.0)(bytemuck::cast_slice(items));
    }

    fn list<T: Transfer>(&mut self, items: &[T]) {
        self.value(&items.len());
        for item in items {
            item.write(self);
        }
    }
}

struct Reader<'a>(&'a mut dyn Source);

impl Reader<'_> {
    fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        Cbor(self.array()?).decode_by_tree()
    }

    fn array<T: Pod>(&mut self) -> Result<Vec<T>> {
        let bytes = self.0.next_length().filter(|bytes| bytes % size_of::<T>() == 0).ok_or_else(mismatch)?;
        let too_large = |()| Problem::new(Code::TooLarge, "there is too little memory for it");
        let mut items = bytemuck::allocation::try_zeroed_vec(bytes / size_of::<T>()).map_err(too_large)?;
        self.0.take(bytemuck::cast_slice_mut(&mut items));
        Ok(items)
    }

    fn list<T: Transfer>(&mut self) -> Result<Vec<T>> {
        let count: usize = self.value()?;
        (0..count).map(|_| T::read(self)).collect()
    }
}

fn mismatch() -> Problem {
    Problem::new(Code::Corrupt, "it was loaded by another release of Enfilade; reload the page")
}
