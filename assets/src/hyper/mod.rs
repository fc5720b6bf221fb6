//! Spaces of four dimensions: their colliders, and the type `hypersolid`.

mod colliders;

pub(crate) use colliders::{boxes_of, hyperspace_of};
use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::Form;
use enfilade_messages::hyper::Hypershape;
use enfilade_messages::model::Material;
use serde::Deserialize;

use crate::object::{Kit, MaterialOverride, ObjectType, within};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Hypersolid {
    shape: Hypershape,
    detail: Option<u32>,
    material: MaterialOverride,
}

impl ObjectType for Hypersolid {
    fn starter() -> Starter {
        MaterialOverride::starter().with("shape", "hypersphere").offering("detail", 3)
    }

    fn load(self, _: &mut Kit<'_>) -> Result<Form> {
        let (usual, allowed) = self.shape.details();
        let detail = self.detail.unwrap_or(usual);
        within("detail", detail, allowed)?;
        Ok(Form::Hypersolid(self.shape.mesh(detail).into(), self.material.over(&Material::default())?.into()))
    }
}
