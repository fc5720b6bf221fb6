//! The built-in room: a gallery in the late afternoon, made of splats by this code.
//!
//! [`gallery`] lays out simple [shapes](shape) and what they are [made of](finish). Their surfaces are covered with
//! flat splats, whose colours have [the light](light) baked in, as a capture's do.

mod finish;
mod gallery;
mod light;
mod shape;

use std::ops::Range;

use enfilade_messages::Result;
use enfilade_messages::definition::{BaseLayer, DEMO, SplatReference};
use enfilade_messages::splat::Splat;
use glam::{DVec3, Quat, Vec3};
use light::Lighting;
use shape::{Dab, Scene};

use crate::format::{Batch, Capture, Header, Rows};

pub(crate) const NAME: &str = "The long gallery";

pub(crate) fn layer() -> BaseLayer {
    BaseLayer {
        splat: Some(SplatReference { url: DEMO.to_owned() }),
        spawn_point: Some(gallery::SPAWN),
        ..BaseLayer::default()
    }
}

pub(crate) fn capture() -> Capture {
    let scene = gallery::build();
    let dabs = scene.dabs();
    let header = Header { usual_up: DVec3::Y, ..Header::new("demo", dabs.len(), 0) };
    Capture::generated(header, Demo { lighting: Lighting::bake(&scene), scene, dabs })
}

struct Demo {
    scene: Scene,
    lighting: Lighting,
    dabs: Vec<Dab>,
}

impl Rows for Demo {
    fn len(&self) -> usize {
        self.dabs.len()
    }

    fn decode(&self, rows: Range<usize>, batch: &mut Batch) -> Result<()> {
        for dab in &self.dabs[rows] {
            batch.push(Splat {
                position: dab.position,
                scale: Vec3::new(dab.radius.x, dab.radius.y, 0.05 * dab.radius.min_element()),
                rotation: Quat::from_mat3(&glam::Mat3::from_cols(dab.along, dab.normal.cross(dab.along), dab.normal)),
                opacity: 1.0,
                dc: Splat::dc_of(self.lighting.colour(&self.scene, dab)),
            });
        }
        Ok(())
    }
}
