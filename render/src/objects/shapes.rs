//! The renderer's built-in models.

use std::sync::{Arc, LazyLock};

use enfilade_messages::definition::Colour;
use enfilade_messages::furnishing::Form;
use enfilade_messages::model::{Material, Mesh, Model};
use glam::{Affine3A, Quat, Vec3};

/// The ball and the rod are both 1 across, and matt white.
pub(crate) static BALL: LazyLock<Arc<Model>> = LazyLock::new(|| plain(Mesh::ball(12), Material::default()));
pub(super) static ROD: LazyLock<Arc<Model>> = LazyLock::new(|| plain(Mesh::cylinder(12), Material::default()));

/// The placeholder for an object that could not be loaded: the edges of a unit cube, with a cross on each side.
pub(super) static MARKED_CUBE: LazyLock<Form> = LazyLock::new(|| {
    const THICKNESS: f32 = 0.035;
    let corners = (0..8).map(|bits: u8| Vec3::from([1, 2, 4].map(|bit| f32::from(bits & bit != 0))) - 0.5);
    let pairs =
        corners.clone().enumerate().flat_map(|(index, from)| corners.clone().take(index).map(move |to| (from, to)));
    let struts =
        pairs.filter(|(from, to)| from.y != to.y && *from != -*to || from.distance(*to) == 1.0).map(|(from, to)| {
            let turn = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize());
            let thickness = if from.distance(to) == 1.0 { THICKNESS } else { THICKNESS / 2.0 };
            let strut = Mesh::cuboid(Vec3::new(thickness, from.distance(to) + thickness, thickness));
            (strut, Affine3A::from_rotation_translation(turn, from.midpoint(to)))
        });
    let slate = Colour::hex(0x64748b).linear();
    Form::Model(plain(
        Mesh::join(struts),
        Material::default().with_colour(slate.extend(1.0)).with_emission(slate / 2.0),
    ))
});

fn plain(mesh: Mesh, material: Material) -> Arc<Model> {
    Model::plain(mesh, material).expect("it has triangles").into()
}
