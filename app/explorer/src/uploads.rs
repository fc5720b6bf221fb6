//! Uploads the loaded spaces to the graphics device, a little in each frame.

use enfilade_messages::furnishing::{Form, ObjectDef, Payload};
use enfilade_messages::id::ContentHash;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::splat::LodTree;
use enfilade_render::{Frame, Renderer};

/// The most splat data sent to the GPU in one frame, and the most of meshes and textures.
const UPLOAD_BYTES: usize = 32 << 20;

/// Uploads one frame's share. Returns the hashes of what is now resident ("warm") in the spaces that are not ready yet.
pub(crate) fn warm_up(renderer: &mut Renderer, snapshot: &Snapshot, scene: &Frame) -> Vec<ContentHash> {
    let assets = snapshot
        .scene_states
        .values()
        .flat_map(|scene_state| scene_state.assets.values())
        .flat_map(|asset| asset.as_ref().as_ref());
    let forms =
        assets.filter_map(|asset| if let Some(Payload::Form(form)) = &asset.payload { Some(form) } else { None });
    let placed = forms.clone().filter_map(|form| if let Form::Splats(lod_tree) = form { Some(lod_tree) } else { None });
    let lod_trees = snapshot.spaces.iter().flat_map(|space| &space.place.splats).chain(placed);
    // The frame's own clouds go first, and include those of avatars.
    renderer.hold(
        scene.clouds().chain(lod_trees.flat_map(|one| one.clouds())).chain(snapshot.streamed.values()),
        UPLOAD_BYTES,
    );
    let has_models = renderer.upload_models(forms.filter_map(Form::model).map(|model| &**model), UPLOAD_BYTES);

    let mut warm = Vec::new();
    for space in snapshot.spaces.iter().filter(|space| !space.ready) {
        let has_settled = |object: &ObjectDef| {
            let form = snapshot.scene_states.get(&space.key).and_then(|state| state.form(object));
            match form {
                Some(Ok(Form::Splats(lod_tree))) => is_warm(renderer, lod_tree),
                // An object whose form failed to load has settled too.
                form => form.is_some() || object.form.is_none(),
            }
        };
        let has_objects =
            has_models && space.place.object_defs().objects.iter().filter(|object| object.is_awaited).all(has_settled);
        warm.extend(
            space.place.splats.iter().filter(|lod_tree| is_warm(renderer, lod_tree)).map(|lod_tree| lod_tree.hash),
        );
        if has_objects {
            warm.extend(space.place.space_def.object_defs.hash);
        }
    }
    warm
}

pub(crate) fn is_warm(renderer: &Renderer, lod_tree: &LodTree) -> bool {
    lod_tree.clouds().all(|cloud| renderer.is_resident(cloud))
}
