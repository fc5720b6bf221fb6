//! Gets the loaded spaces onto the device, a little in each frame.

use enfilade_messages::furnishing::{Form, ObjectDef, Payload};
use enfilade_messages::id::ContentHash;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::splat::LodTree;
use enfilade_render::{Frame, Renderer};

/// The most splat data sent to the GPU in one frame, and the most of meshes and textures.
const UPLOAD_BYTES: usize = 32 << 20;

/// Uploads, and lists what is warm of the spaces that are not ready yet.
pub(super) fn warm_up(renderer: &mut Renderer, snapshot: &Snapshot, scene: &Frame) -> Vec<ContentHash> {
    let assets = snapshot
        .scene_states
        .values()
        .flat_map(|scene_state| scene_state.assets.values())
        .flat_map(|asset| asset.as_ref().as_ref());
    let forms =
        assets.filter_map(|asset| if let Some(Payload::Form(form)) = &asset.payload { Some(form) } else { None });
    let placed = forms.clone().filter_map(|form| if let Form::Splats(lod_tree) = form { Some(lod_tree) } else { None });
    let lod_trees = snapshot.spaces.iter().flat_map(|space| &space.place.splats).chain(placed);
    // The scene's own come first, and include the avatars'.
    renderer.hold(
        scene.clouds().chain(lod_trees.flat_map(|one| one.clouds())).chain(snapshot.streamed.values()),
        UPLOAD_BYTES,
    );
    let is_stocked = renderer.stock(forms.filter_map(Form::model).map(|model| &**model), UPLOAD_BYTES);

    let mut warm = Vec::new();
    for space in snapshot.spaces.iter().filter(|space| !space.ready) {
        let has_settled = |object: &ObjectDef| match snapshot
            .scene_states
            .get(&space.key)
            .and_then(|scene_state| scene_state.form(object))
        {
            Some(Ok(Form::Splats(lod_tree))) => is_warm(renderer, lod_tree),
            form => form.is_some() || object.form.is_none(),
        };
        let is_furnished =
            is_stocked && space.place.object_defs().objects.iter().filter(|object| object.is_awaited).all(has_settled);
        warm.extend(
            space.place.splats.iter().filter(|lod_tree| is_warm(renderer, lod_tree)).map(|lod_tree| lod_tree.hash),
        );
        warm.extend(space.place.space_def.object_defs.hash.filter(|_| is_furnished));
    }
    warm
}

pub(super) fn is_warm(renderer: &Renderer, lod_tree: &LodTree) -> bool {
    lod_tree.clouds().all(|cloud| renderer.is_resident(cloud))
}
