//! The formats, on files made here: round trips, the layouts that no public sample has, and damage.

mod damage;
mod layouts;
mod point_clouds;
mod round_trip;
mod sog;

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_assets::format::{Capture, Header};
use enfilade_assets::source::{Blob, Files};
use enfilade_messages::splat::Splat;
use enfilade_messages::{Code, Problem, Result};
use glam::Vec3;

/// Files in memory. The first is the one that is opened.
#[derive(Clone)]
struct Folder(Vec<(&'static str, Vec<u8>)>);

struct Shelf(BTreeMap<&'static str, Vec<u8>>);

impl Files for Shelf {
    fn open(&self, url: &str) -> Result<Blob> {
        let bytes = self.0.get(url).ok_or_else(|| Problem::new(Code::Unreadable, "missing").in_file(url))?;
        Ok(Blob::from_vec(url, bytes.clone()))
    }
}

struct Decoded {
    header: Header,
    splats: Vec<Splat>,
    harmonics: Vec<Vec<Vec3>>,
}

impl Folder {
    fn of(name: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        Self(vec![(name, bytes.into())])
    }

    fn open(&self) -> Result<Capture> {
        Capture::open(Arc::new(Shelf(self.0.iter().cloned().collect())), self.0[0].0)
    }

    fn decode(&self) -> Result<Decoded> {
        let capture = self.open()?;
        let mut splats = Vec::new();
        let mut harmonics = Vec::new();
        capture.decode(|batch| {
            splats.extend_from_slice(batch.splats());
            harmonics.extend(batch.iter().map(|(_, sh)| sh.to_vec()));
            Ok(())
        })?;
        Ok(Decoded { header: capture.header, splats, harmonics })
    }
}

fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}
