//! Reads a glTF, OBJ or FBX model, and poses it.

#![no_main]

use enfilade_fuzz::{abort_on_own_panics, mutate, unbundle};

libfuzzer_sys::fuzz_target!(init: abort_on_own_panics(), |input: &[u8]| {
    let Some(Ok(model)) = unbundle(input).map(|(library, url)| library.model_at(&url)) else { return };
    let rig = model.rig();
    for clip in 0..rig.clips.len() {
        rig.pose(Some((clip, 0.1)), &mut Vec::new());
    }
    for mesh in model.parts().iter().map(|part| &part.mesh) {
        assert!(mesh.triangles().as_flattened().iter().all(|&corner| (corner as usize) < mesh.vertices().len()));
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { mutate(data, size, most, seed) });
