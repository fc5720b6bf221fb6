//! The three-dimensional object types: `model`, `shape`, `splat` and `light`.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::definition::{Colour, Starter};
use enfilade_messages::furnishing::{Form, Light, Shape};
use enfilade_messages::model::{Alpha, Material, Mesh, Model, Part};
use glam::Vec3;
use serde::Deserialize;

use super::{Kit, ObjectType, within};

const SLICES: u32 = 40;

/// Changes to a material.
#[derive(Clone, Copy, Default, Deserialize)]
pub(crate) struct MaterialOverride {
    #[serde(rename = "color", alias = "colour")]
    colour: Option<Colour>,
    opacity: Option<f32>,
    metallic: Option<f32>,
    roughness: Option<f32>,
    emissive: Option<Colour>,
}

impl MaterialOverride {
    /// Returns the editor's defaults for a type that has a `material` key.
    pub(crate) fn starter() -> Starter {
        Starter::default().offering(
            "material",
            serde_json::json!({ "color": "#ffffff", "opacity": 1.0, "metallic": 0.0, "roughness": 0.6 }),
        )
    }

    pub(crate) fn over(self, base: &Material) -> Result<Material> {
        let Self { colour, opacity, metallic, roughness, emissive } = self;
        for (key, share) in [("opacity", opacity), ("metallic", metallic), ("roughness", roughness)] {
            within(&format!("material.{key}"), share.unwrap_or_default(), 0.0..=1.0)?;
        }
        Ok(base
            .clone()
            .with_colour(colour.map_or(base.colour.truncate(), Colour::linear).extend(opacity.unwrap_or(base.colour.w)))
            .with_metallic(metallic.unwrap_or(base.metallic))
            .with_roughness(roughness.unwrap_or(base.roughness))
            .with_emission(emissive.map_or(base.emission, Colour::linear))
            .with_alpha(if opacity.is_some_and(|opacity| opacity < 1.0) { Alpha::Blend } else { base.alpha }))
    }
}

#[derive(Deserialize)]
pub(super) struct ModelFile {
    material: Option<MaterialOverride>,
}

impl ObjectType for ModelFile {
    fn starter() -> Starter {
        MaterialOverride::starter()
    }

    fn load(self, kit: &mut Kit<'_>) -> Result<Form> {
        let model = kit.model(&kit.open()?)?;
        let Some(material_override) = self.material else { return Ok(Form::Model(model.into())) };
        let overridden =
            |part: &Part| Ok(Part { material: material_override.over(&part.material)?.into(), ..part.clone() });
        let parts = model.parts().iter().map(overridden).collect::<Result<_>>()?;
        Ok(Form::Model(Model::new(parts, model.rig().clone())?.into()))
    }
}

/// A box, a ball or a cylinder that fills the unit cube, with any picture wrapped round it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ShapeObject {
    shape: Shape,
    material: MaterialOverride,
}

impl ObjectType for ShapeObject {
    fn starter() -> Starter {
        MaterialOverride::starter().with("shape", "box")
    }

    fn load(self, kit: &mut Kit<'_>) -> Result<Form> {
        let mesh = match self.shape {
            Shape::Ball => Mesh::ball(SLICES),
            Shape::Cylinder => Mesh::cylinder(SLICES),
            _ => Mesh::cuboid(Vec3::ONE),
        };
        let colour_map = kit.url().map(|_| kit.picture(&kit.open()?)).transpose()?;
        let material = self.material.over(&Material::default().with_colour_map(colour_map))?;
        Ok(Form::Model(Model::plain(mesh, material)?.into()))
    }
}

#[derive(Deserialize)]
pub(super) struct SplatObject {
    antialiased: Option<bool>,
}

impl ObjectType for SplatObject {
    fn load(self, kit: &mut Kit<'_>) -> Result<Form> {
        let capture = kit.library().capture(kit.open()?.name())?.antialiased(self.antialiased);
        let cloud = crate::quantise::packed(&capture, &|_, _| Ok(()))?.cloud;
        Ok(Form::Splats(Arc::new(Arc::new(cloud).into())))
    }
}

impl ObjectType for Light {
    fn starter() -> Starter {
        Starter::default()
            .offering("color", "#ffffff")
            .offering("intensity", 2.0)
            .offering("range", 10.0)
            .offering("cone", 45.0)
    }

    fn load(self, _: &mut Kit<'_>) -> Result<Form> {
        within("intensity", self.intensity, 0.0..=1e6)?;
        within("range", self.range, 0.01..=1e4)?;
        within("cone", self.cone.unwrap_or(1.0), 1.0..=180.0)?;
        Ok(Form::Light(self))
    }
}
