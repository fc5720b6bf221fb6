//! Gets the loaded spaces onto the device, a little in each frame.

use enfilade_messages::furnishing::{Form, Furnishing, Payload};
use enfilade_messages::id::ContentHash;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::splat::Scenery;
use enfilade_render::{Frame, Renderer};

/// The most splat data sent to the GPU in one frame, and the most of meshes and textures.
const UPLOAD_BYTES: usize = 32 << 20;

/// Uploads, and lists what is warm of the spaces that are not ready yet.
pub(super) fn warm_up(renderer: &mut Renderer, snapshot: &Snapshot, scene: &Frame) -> Vec<ContentHash> {
    let wares =
        snapshot.tableaux.values().flat_map(|tableau| tableau.wares.values()).flat_map(|ware| ware.as_ref().as_ref());
    let forms = wares.filter_map(|ware| if let Some(Payload::Form(form)) = &ware.payload { Some(form) } else { None });
    let placed = forms.clone().filter_map(|form| if let Form::Splats(scenery) = form { Some(scenery) } else { None });
    let sceneries = snapshot.spaces.iter().flat_map(|space| &space.place.splats).chain(placed);
    // The scene's own come first, and include the avatars'.
    renderer.hold(
        scene.clouds().chain(sceneries.flat_map(|one| one.clouds())).chain(snapshot.streamed.values()),
        UPLOAD_BYTES,
    );
    let is_stocked = renderer.stock(forms.filter_map(Form::model).map(|model| &**model), UPLOAD_BYTES);

    let mut warm = Vec::new();
    for space in snapshot.spaces.iter().filter(|space| !space.ready) {
        let has_settled =
            |object: &Furnishing| match snapshot.tableaux.get(&space.key).and_then(|tableau| tableau.form(object)) {
                Some(Ok(Form::Splats(scenery))) => is_warm(renderer, scenery),
                form => form.is_some() || object.form.is_none(),
            };
        let is_furnished =
            is_stocked && space.place.furnishings().objects.iter().filter(|object| object.is_awaited).all(has_settled);
        warm.extend(space.place.splats.iter().filter(|scenery| is_warm(renderer, scenery)).map(|scenery| scenery.hash));
        warm.extend(space.place.blueprint.inventory.hash.filter(|_| is_furnished));
    }
    warm
}

pub(super) fn is_warm(renderer: &Renderer, scenery: &Scenery) -> bool {
    scenery.clouds().all(|cloud| renderer.is_resident(cloud))
}
