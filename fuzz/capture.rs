//! Decodes and packs a capture of any format.

#![no_main]

use enfilade_fuzz::{mutate, unbundle};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((library, url)) = unbundle(input) else { return };
    if let Ok(scenery) = library.scenery(&url, false, &|_, _| Ok(())) {
        assert!(scenery.origin.is_finite());
        scenery.supplies().for_each(|supply| _ = library.piece(supply));
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { mutate(data, size, most, seed) });
