//! Decodes and packs a capture of any format, and reads its sidecars.

#![no_main]

use enfilade_fuzz::{abort_on_own_panics, mutate, unbundle};

libfuzzer_sys::fuzz_target!(init: abort_on_own_panics(), |input: &[u8]| {
    let Some((library, url)) = unbundle(input) else { return };
    if let Ok(capture) = library.capture(&url) {
        let hints = library.with_sidecars(&url, capture.header.hints, &mut Vec::new());
        assert!(hints.up.is_normalized());
        for camera in hints.cameras.iter().chain(&hints.first_view) {
            assert!(camera.position.is_finite() && camera.forward.is_finite() && camera.up.is_finite());
        }
    }
    if let Ok(lod_tree) = library.lod_tree(&url, false, &|_, _| Ok(())) {
        assert!(lod_tree.origin.is_finite());
        for piece_ref in lod_tree.piece_refs() {
            _ = library.piece(piece_ref);
        }
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { mutate(data, size, most, seed) });
