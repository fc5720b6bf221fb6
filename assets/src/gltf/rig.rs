//! Converts a glTF file's nodes, skins and animations into a rig.

use std::collections::BTreeMap;

use enfilade_messages::Result;
use enfilade_messages::model::{self, Channel, Clip, Interpolation, Node, Property, Rig};
use glam::{Affine3A, DMat4, DVec4};
use serde::Deserialize;

use super::{Gltf, item};
use crate::format::corrupt;
use crate::model::ModelLoader;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Skin {
    joints: Vec<usize>,
    inverse_bind_matrices: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Animation {
    name: Option<String>,
    channels: Vec<AnimationChannel>,
    samplers: Vec<AnimationSampler>,
}

#[derive(Deserialize)]
struct AnimationChannel {
    sampler: usize,
    target: ChannelTarget,
}

#[derive(Deserialize)]
struct ChannelTarget {
    node: Option<usize>,
    path: String,
}

#[derive(Deserialize)]
struct AnimationSampler {
    input: usize,
    output: usize,
    interpolation: Option<String>,
}

/// Each node's place in a rig, by its index in the file.
type RigIndices = BTreeMap<usize, usize>;

impl Gltf {
    /// Builds the rig of these [nodes](Self::nodes). One extra node comes last, for meshes that are in no scene.
    pub(super) fn rig(&self, nodes: &[(usize, Option<usize>)], loader: &mut ModelLoader<'_>) -> Result<Rig> {
        let rig_indices = RigIndices::from_iter(nodes.iter().map(|&(index, _)| index).zip(0..));
        let node = |&(index, parent): &(usize, Option<usize>)| {
            let node = &self.document.nodes[index];
            let (scale, rotation, translation) = match node.matrix {
                Some(matrix) if matrix.determinant() != 0.0 => matrix.to_scale_rotation_translation(),
                Some(_) => Default::default(),
                None => (node.scale.unwrap_or(glam::DVec3::ONE), node.rotation, node.translation),
            };
            Node {
                parent,
                translation: translation.as_vec3(),
                rotation: rotation.normalize().as_quat(),
                scale: scale.as_vec3(),
            }
        };
        let skins =
            self.document.skins.iter().map(|skin| self.skin(skin, &rig_indices, loader)).collect::<Result<_>>()?;
        let clips = self
            .document
            .animations
            .iter()
            .enumerate()
            .map(|(index, clip)| self.clip(index, clip, &rig_indices, loader));
        Ok(Rig {
            nodes: nodes.iter().map(node).chain([Node::default()]).collect(),
            skins,
            clips: clips.collect::<Result<_>>()?,
        })
    }

    fn skin(&self, skin: &Skin, rig_indices: &RigIndices, loader: &mut ModelLoader<'_>) -> Result<model::Skin> {
        loader.count_memory::<Affine3A>(skin.joints.len())?;
        let binds =
            skin.inverse_bind_matrices.map(|index| self.accessor(index)?.read(0..skin.joints.len())).transpose()?;
        let bind = |index: usize| binds.as_ref().map_or(DMat4::IDENTITY, |binds| DMat4::from_cols_array(&binds[index]));
        let joint = |(index, node)| {
            (rig_indices.get(node).copied().unwrap_or(rig_indices.len()), Affine3A::from_mat4(bind(index).as_mat4()))
        };
        Ok(model::Skin { joints: skin.joints.iter().enumerate().map(joint).collect() })
    }

    fn clip(
        &self,
        index: usize,
        animation: &Animation,
        rig_indices: &RigIndices,
        loader: &mut ModelLoader<'_>,
    ) -> Result<Clip> {
        let mut channels = Vec::new();
        for AnimationChannel { sampler, target } in &animation.channels {
            let property = match target.path.as_str() {
                "translation" => Property::Translation,
                "rotation" => Property::Rotation,
                "scale" => Property::Scale,
                _ => continue,
            };
            let Some(&node) = target.node.and_then(|node| rig_indices.get(&node)) else { continue };
            let keys = item(&animation.samplers, *sampler, "animation sampler")?;
            let interpolation = match keys.interpolation.as_deref() {
                None | Some("LINEAR") => Interpolation::Linear,
                Some("STEP") => Interpolation::Step,
                Some("CUBICSPLINE") => Interpolation::Cubic,
                Some(other) => return Err(corrupt(format!("an animation has the unknown interpolation {other:?}"))),
            };
            let times = self.accessor(keys.input)?;
            let values = self.accessor(keys.output)?;
            loader.count_memory::<DVec4>(times.len() + values.len())?;
            let times = times.all()?.into_iter().map(|[time]| time as f32).collect();
            let values = values.all()?.into_iter().map(|value| DVec4::from(value).as_vec4()).collect();
            channels.push(Channel { node, property, interpolation, times, values });
        }
        channels.sort_by_key(|channel| channel.node);
        Ok(Clip { name: animation.name.clone().unwrap_or_else(|| index.to_string()), channels })
    }
}
