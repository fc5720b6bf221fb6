//! Checks a world, a space, a La-Fabrik map or a Rust4D scene, with all that it names.

#![no_main]

use enfilade_actors::component::Repertoire;
use enfilade_assets::Examiner;
use enfilade_fuzz::{abort_on_own_panics, unbundle};
use enfilade_messages::definition::Target;
use enfilade_messages::settings::Body;

libfuzzer_sys::fuzz_target!(init: abort_on_own_panics(), |input: &[u8]| {
    let Some((library, url)) = unbundle(input) else { return };
    let examiner = Examiner {
        fits: &|_, points| vec![true; points.len()],
        cut_off: &|_, _, goals| vec![false; goals.len()],
        vet: &|furnishings, tableau| Repertoire::default().vet(furnishings, tableau),
    };
    let target = Target::new(url);
    let is_sound = !library.check(&target, &Body::default(), examiner, &|_, _| Ok(())).iter().any(|it| it.is_error());
    assert!(!is_sound || library.atlas(&target).is_ok(), "it passed its check, and cannot be opened");
});
