//! How an object is drawn. Every object type, including a host's, is loaded into a [`Form`].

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

/// An object's appearance, in the object's own frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias = "Renderable")]
pub enum Form {
    /// A triangle model.
    Model(Arc<Model>),
    /// A model that is turned so that its +Z faces the camera.
    Sprite(Arc<Model>),
    /// A model with a video in place of each colour map.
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
    /// The form's triangle model, if it has one.
    pub fn model(&self) -> Option<&Arc<Model>> {
        match self {
            Self::Model(model) | Self::Sprite(model) | Self::Screen(model, _) | Self::Particles(model, _) => {
                Some(model)
            }
            Self::Splats(_) | Self::Hypersolid(..) | Self::Light(_) => None,
        }
    }

    /// The metadata that the simulation may read.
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

/// A video that plays in a loop.
pub trait VideoSource: fmt::Debug + Send + Sync {
    /// The video's frame at a time. Unless `may_wait` is set, the source may return an earlier frame, or `None`, rather
    /// than block.
    fn at(&self, seconds: f64, may_wait: bool) -> Option<Arc<Texture>>;

    /// The URL that another WebAssembly instance can play the video from.
    #[doc(hidden)]
    fn url(&self) -> Option<&str> {
        None
    }
}

/// A point light or a spotlight at an object's origin. The light falls on models, and casts no shadow.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Setters)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize))]
#[serde(default)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Light {
    /// The light's colour.
    #[serde(rename = "color", alias = "colour")]
    pub colour: Colour,
    /// The light's strength at a distance of one metre.
    pub intensity: f32,
    /// How far the light reaches, in metres.
    pub range: f32,
    /// The width of a spotlight's beam in degrees, along the object's +Z. With `None`, the light shines all round.
    pub cone: Option<f32>,
}

impl Default for Light {
    fn default() -> Self {
        Self { colour: Colour::WHITE, intensity: 2.0, range: 10.0, cone: None }
    }
}

/// A steady stream of particles. Each particle's position is a function of time alone, so no state is kept.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Setters)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize))]
#[serde(default, rename_all = "camelCase")]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Particles {
    /// How many particles exist at once.
    pub count: u32,
    /// How many seconds each particle lasts.
    pub life: f32,
    /// The size of the box that particles are born in.
    pub area: Vec3,
    /// A particle's velocity at birth, in metres a second.
    pub velocity: Vec3,
    /// How much that velocity may vary along each axis.
    pub spread: f32,
    /// The downward acceleration, in metres a second squared.
    pub gravity: f32,
    /// A particle's width at birth.
    pub size: f32,
    /// A particle's width at death; by default, `size`.
    pub end_size: Option<f32>,
    /// A particle's colour at birth.
    #[serde(rename = "color", alias = "colour")]
    pub colour: Colour,
    /// A particle's colour at death; by default, `colour`.
    #[serde(rename = "endColor", alias = "endColour")]
    pub end_colour: Option<Colour>,
    /// A particle's opacity in the middle of its life.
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
