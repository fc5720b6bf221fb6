//! What an object looks like. Every type of object, a host's included, is loaded into one of these.

use std::fmt;
use std::sync::Arc;

use derive_setters::Setters;
use glam::Vec3;
use serde::Deserialize;

use super::AssetInfo;
use crate::definition::Colour;
use crate::geometry::Bounds;
use crate::hyper::Hypermesh;
use crate::model::{Material, Model, Texture};
use crate::splat::LodTree;

/// An object's looks, in its own frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Form {
    /// Triangles.
    Model(Arc<Model>),
    /// The same, turned so that their +Z faces the camera.
    Sprite(Arc<Model>),
    /// The same, with a moving picture in place of each colour map.
    Screen(Arc<Model>, Arc<dyn VideoSource>),
    /// A capture.
    #[doc(hidden)]
    Splats(Arc<LodTree>),
    /// A 4D solid, in the colour and the finish of a material.
    #[doc(hidden)]
    Hypersolid(Arc<Hypermesh>, Arc<Material>),
    /// A light.
    Light(Light),
    /// Many sprites of one model.
    Particles(Arc<Model>, Particles),
}

#[doc(hidden)]
impl Form {
    /// Its triangles, if it has any.
    pub fn model(&self) -> Option<&Arc<Model>> {
        match self {
            Self::Model(model) | Self::Sprite(model) | Self::Screen(model, _) | Self::Particles(model, _) => {
                Some(model)
            }
            Self::Splats(_) | Self::Hypersolid(..) | Self::Light(_) => None,
        }
    }

    /// What the simulation may know of it.
    pub fn info(&self) -> AssetInfo {
        let bounds = match self {
            Self::Model(model) | Self::Sprite(model) | Self::Screen(model, _) => Some(model.bounds()),
            Self::Splats(lod_tree) => {
                let corners = lod_tree
                    .nodes
                    .iter()
                    .take(lod_tree.roots as usize)
                    .flat_map(|root| [root.extent.min, root.extent.max]);
                Some(Bounds::around(corners.map(|corner| lod_tree.origin + corner.as_dvec3())))
            }
            Self::Hypersolid(mesh, _) => {
                Some(Bounds { min: -mesh.half_size().truncate(), max: mesh.half_size().truncate() })
            }
            Self::Light(_) | Self::Particles(..) => None,
        };
        let half_depth = if let Self::Hypersolid(mesh, _) = self { mesh.half_size().w } else { 0.0 };
        let clips = self.model().into_iter().flat_map(|model| &model.rig().clips).map(|clip| clip.name.clone());
        AssetInfo::Form { bounds, half_depth, clips: clips.collect() }
    }
}

/// A moving picture that plays over and over.
pub trait VideoSource: fmt::Debug + Send + Sync {
    /// The picture so many seconds in. Unless it `may_wait`, an earlier one will do, or none.
    fn at(&self, seconds: f64, may_wait: bool) -> Option<Arc<Texture>>;
}

/// A light at an object's origin. It lights models, and casts no shadow.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Setters)]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Light {
    /// Its colour.
    #[serde(rename = "color", alias = "colour")]
    pub colour: Colour,
    /// Its strength a metre away.
    pub intensity: f32,
    /// How far it reaches, in metres.
    pub range: f32,
    /// How many degrees wide its beam is, along the object's +Z. With none, it shines all round.
    pub cone: Option<f32>,
}

impl Default for Light {
    fn default() -> Self {
        Self { colour: Colour::WHITE, intensity: 2.0, range: 10.0, cone: None }
    }
}

/// A steady stream of particles. Where each is follows from the time alone, so nothing about them is kept.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Setters)]
#[serde(default, rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Particles {
    /// How many there are at once.
    pub count: u32,
    /// How many seconds each lasts.
    pub life: f32,
    /// The size of the box that they are born in.
    pub area: Vec3,
    /// Metres a second, at birth.
    pub velocity: Vec3,
    /// How much that may differ, along each axis.
    pub spread: f32,
    /// Metres a second that they gain downward, each second.
    pub gravity: f32,
    /// Their width at birth.
    pub size: f32,
    /// Their width at death; by default, the same.
    pub end_size: Option<f32>,
    /// Their colour at birth.
    #[serde(rename = "color", alias = "colour")]
    pub colour: Colour,
    /// Their colour at death; by default, the same.
    #[serde(rename = "endColor", alias = "endColour")]
    pub end_colour: Option<Colour>,
    /// How opaque they are in the middle of their lives.
    pub opacity: f32,
}

impl Default for Particles {
    fn default() -> Self {
        Self {
            count: 100,
            life: 3.0,
            area: Vec3::ZERO,
            velocity: Vec3::Y * 0.5,
            spread: 0.2,
            gravity: 0.0,
            size: 0.08,
            end_size: None,
            colour: Colour::WHITE,
            end_colour: None,
            opacity: 1.0,
        }
    }
}
