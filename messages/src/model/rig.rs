//! A skeleton, and the clips that move it.

use glam::{Affine3A, Quat, Vec3, Vec4};

/// A model's nodes, and all that moves them.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub struct Rig {
    /// The nodes, each after its parent.
    pub nodes: Vec<Node>,
    /// The skins.
    pub skins: Vec<Skin>,
    /// The animations.
    pub clips: Vec<Clip>,
}

/// A frame within a model.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub struct Node {
    /// The index of the parent node.
    pub parent: Option<usize>,
    /// The node's position in its parent's frame.
    pub translation: Vec3,
    /// The node's rotation in its parent's frame.
    pub rotation: Quat,
    /// The node's scale along its own axes.
    pub scale: Vec3,
}

impl Default for Node {
    fn default() -> Self {
        Self { parent: None, translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE }
    }
}

/// The nodes that move a mesh's vertices.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub struct Skin {
    /// For each joint, its node's index and its inverse bind matrix (joint from mesh).
    pub joints: Vec<(usize, Affine3A)>,
}

impl Skin {
    /// Returns each joint's model-from-mesh transform in a pose.
    pub fn palette<'a>(&'a self, pose: &'a [Affine3A]) -> impl Iterator<Item = Affine3A> + 'a {
        self.joints.iter().map(|&(node, joint_from_mesh)| pose[node] * joint_from_mesh)
    }
}

/// One animation.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub struct Clip {
    /// The name that the clip is played by.
    pub name: String,
    /// The clip's channels, in order of node.
    pub channels: Vec<Channel>,
}

impl Clip {
    /// Returns the clip's duration.
    pub fn seconds(&self) -> f32 {
        self.channels.iter().filter_map(|channel| channel.times.last().copied()).fold(0.0, f32::max)
    }
}

/// One property of one node, over time.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub struct Channel {
    /// The node's index.
    pub node: usize,
    /// The property that is animated.
    pub property: Property,
    /// How values are interpolated between keys.
    pub interpolation: Interpolation,
    /// The time of each key in seconds, in rising order.
    pub times: Vec<f32>,
    /// The value of each key. A cubic channel has three for each: the tangent in, the value, and the tangent out.
    pub values: Vec<Vec4>,
}

/// What a [`Channel`] changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
#[expect(missing_docs, reason = "they are the fields of a node")]
pub enum Property {
    Translation,
    Rotation,
    Scale,
}

/// How a [`Channel`] goes between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "transfer", derive(serde::Serialize, serde::Deserialize))]
pub enum Interpolation {
    /// Each key's value holds until the next key.
    Step,
    /// Values move linearly, and rotations along the shorter arc.
    Linear,
    /// Values follow a Hermite spline.
    Cubic,
}

impl Rig {
    /// The index of the clip with this name, whatever its capitals.
    pub fn clip_named(&self, name: &str) -> Option<usize> {
        let find = |matches: fn(&str, &str) -> bool| self.clips.iter().position(|clip| matches(&clip.name, name));
        find(|a, b| a == b).or_else(|| find(str::eq_ignore_ascii_case))
    }

    /// Fills `pose` with each node's model-from-node transform. `moment` is a clip's index and a time in seconds, or
    /// `None` for the rest pose.
    pub fn pose(&self, moment: Option<(usize, f32)>, pose: &mut Vec<Affine3A>) {
        let clip = moment.and_then(|(clip, _)| self.clips.get(clip));
        let mut channels = clip.iter().flat_map(|clip| &clip.channels).peekable();
        pose.clear();
        for (index, &Node { parent, mut translation, mut rotation, mut scale }) in self.nodes.iter().enumerate() {
            while let Some(channel) = channels.next_if(|channel| channel.node == index) {
                let value = channel.at(moment.map_or(0.0, |(_, seconds)| seconds));
                match channel.property {
                    Property::Translation => translation = value.truncate(),
                    Property::Rotation => rotation = Quat::from_vec4(value.normalize_or(Vec4::W)),
                    Property::Scale => scale = value.truncate(),
                }
            }
            let parent_from_node = Affine3A::from_scale_rotation_translation(scale, rotation, translation);
            pose.push(parent.map_or(parent_from_node, |parent| pose[parent] * parent_from_node));
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        let is_node = |(index, node): (usize, &Node)| {
            let size = node.translation.length() + node.rotation.length() + node.scale.length();
            node.parent.is_none_or(|parent| parent < index) && size.is_finite()
        };
        let is_joint =
            |&(node, joint_from_mesh): &(usize, Affine3A)| node < self.nodes.len() && joint_from_mesh.is_finite();
        let is_channel = |Channel { interpolation, times, values, .. }: &Channel| {
            let each = if *interpolation == Interpolation::Cubic { 3 } else { 1 };
            let is_finite = times.iter().all(|time| time.is_finite()) && values.iter().all(|value| value.is_finite());
            !times.is_empty() && times.is_sorted() && values.len() == each * times.len() && is_finite
        };
        let is_clip =
            |Clip { channels, .. }: &Clip| channels.is_sorted_by_key(|it| it.node) && channels.iter().all(is_channel);
        self.nodes.iter().enumerate().all(is_node)
            && self.skins.iter().flat_map(|skin| &skin.joints).all(is_joint)
            && self.clips.iter().all(is_clip)
    }
}

impl Channel {
    fn at(&self, seconds: f32) -> Vec4 {
        let passed = self.times.partition_point(|&time| time <= seconds);
        let from = passed.saturating_sub(1);
        let to = passed.min(self.times.len() - 1);
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (seconds - self.times[from]) / span } else { 0.0 };
        match (self.interpolation, self.property) {
            (Interpolation::Step, _) => self.values[from],
            (Interpolation::Linear, Property::Rotation) => {
                let turn = |key: usize| Quat::from_vec4(self.values[key].normalize_or(Vec4::W));
                turn(from).slerp(turn(to), t).into()
            }
            (Interpolation::Linear, _) => self.values[from].lerp(self.values[to], t),
            (Interpolation::Cubic, _) => {
                let [start, leaving, arriving, end] =
                    [3 * from + 1, 3 * from + 2, 3 * to, 3 * to + 1].map(|at| self.values[at]);
                start.lerp(end, t * t * (3.0 - 2.0 * t)) + (leaving * (1.0 - t) - arriving * t) * span * t * (1.0 - t)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_follows_its_parent_through_each_kind_of_key() {
        let x_at = |interpolation, xs: &[f32], seconds| {
            let values = xs.iter().map(|&x| Vec4::X * x).collect();
            let channel =
                Channel { node: 0, property: Property::Translation, interpolation, times: vec![1.0, 3.0], values };
            let nodes = vec![Node::default(), Node { parent: Some(0), translation: Vec3::X * 10.0, ..Node::default() }];
            let rig = Rig { nodes, skins: vec![], clips: vec![Clip { name: "go".into(), channels: vec![channel] }] };
            let mut pose = vec![];
            rig.pose(Some((0, seconds)), &mut pose);
            pose[1].translation.x
        };
        assert_eq!([0.0, 2.0, 9.0].map(|at| x_at(Interpolation::Linear, &[0.0, 4.0], at)), [10.0, 12.0, 14.0]);
        assert_eq!([2.9, 3.0].map(|at| x_at(Interpolation::Step, &[0.0, 4.0], at)), [10.0, 14.0]);
        // With tangents of the same slope as the chord, the spline is the chord.
        assert_eq!(x_at(Interpolation::Cubic, &[2.0, 0.0, 2.0, 2.0, 4.0, 2.0], 1.5), 11.0);
    }
}
