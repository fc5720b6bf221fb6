//! The object types that are pictures: `image`, `sprite` and `particles`.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::{Form, Particles};
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::model::{Alpha, Material, Mesh, Model, Texture};
use glam::{UVec2, Vec2};
use serde::Deserialize;

use super::{Kit, ObjectType, within};

const MAX_PARTICLES: u32 = 5000;

/// A rectangle that faces +Z. A side that is not given keeps the picture's proportions, and with neither it is 1 m high.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Image {
    pub width: Option<f32>,
    pub height: Option<f32>,
}

impl Image {
    pub(super) fn showing(self, picture: Arc<Texture>) -> Result<Arc<Model>> {
        let aspect = picture.size().x as f32 / picture.size().y as f32;
        within("width", self.width.unwrap_or(1.0), 1e-4..=1e5)?;
        within("height", self.height.unwrap_or(1.0), 1e-4..=1e5)?;
        let height = self.height.or(self.width.map(|width| width / aspect)).unwrap_or(1.0);
        let size = Vec2::new(self.width.unwrap_or(height * aspect), height);
        Ok(Model::plain(Mesh::rectangle(size), Material::showing(picture))?.into())
    }
}

impl ObjectType for Image {
    fn starter() -> Starter {
        Starter::default().offering("width", 1.0).offering("height", 1.0)
    }

    fn load(self, kit: &mut Kit<'_>) -> Result<Form> {
        Ok(Form::Model(self.showing(kit.picture(&kit.open()?)?)?))
    }
}

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Sprite(Image);

impl ObjectType for Sprite {
    fn starter() -> Starter {
        Image::starter()
    }

    fn load(self, kit: &mut Kit<'_>) -> Result<Form> {
        Ok(Form::Sprite(self.0.showing(kit.picture(&kit.open()?)?)?))
    }
}

impl ObjectType for Particles {
    fn starter() -> Starter {
        Starter::default()
            .offering("count", 100)
            .offering("life", 3.0)
            .offering("velocity", [0.0, 0.5, 0.0])
            .offering("size", 0.08)
            .offering("color", "#ffffff")
    }

    fn load(self, kit: &mut Kit<'_>) -> Result<Form> {
        within("count", self.count, 1..=MAX_PARTICLES)?;
        within("life", self.life, 0.05..=3600.0)?;
        within("opacity", self.opacity, 0.0..=1.0)?;
        let lengths = [
            self.area.length(),
            self.velocity.length(),
            self.spread,
            self.gravity.abs(),
            self.size,
            self.end_size.unwrap_or(0.0),
        ];
        for (key, length) in ["area", "velocity", "spread", "gravity", "size", "endSize"].into_iter().zip(lengths) {
            within(key, length, 0.0..=1e4)?;
        }
        let picture = kit.url().map_or_else(|| Ok(soft_dot()), |_| kit.picture(&kit.open()?))?;
        let material = Material::showing(picture).with_alpha(Alpha::Blend);
        Ok(Form::Particles(Model::plain(Mesh::rectangle(Vec2::ONE), material)?.into(), self))
    }
}

/// A soft white spot.
fn soft_dot() -> Arc<Texture> {
    const SIDE: u32 = 32;
    let texel = |index: u32| {
        let from_middle = (UVec2::new(index % SIDE, index / SIDE).as_vec2() + 0.5) * 2.0 / SIDE as f32 - 1.0;
        [255, 255, 255, (255.0 * (1.0 - from_middle.length_squared()).max(0.0).portable_powi(2)) as u8]
    };
    Texture::new(UVec2::splat(SIDE), (0..SIDE * SIDE).map(texel).collect()).with_levels().into()
}
