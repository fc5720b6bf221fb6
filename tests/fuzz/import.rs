//! Checks a world, a space, a La-Fabrik map or a Rust4D scene, with all that it names, and walks in one that passes.

#![no_main]

use enfilade_actors::component::Repertoire;
use enfilade_actors::{Options, Runtime};
use enfilade_authoring::Checker;
use enfilade_fuzz::{abort_on_own_panics, mutate, unbundle};
use enfilade_messages::Result;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::id::VisitorId;
use enfilade_messages::settings::Body;
use enfilade_messages::visitor::Intent;

libfuzzer_sys::fuzz_target!(init: abort_on_own_panics(), |input: &[u8]| {
    let Some((library, url)) = unbundle(input) else { return };
    let checker = Checker {
        fits: &|_, points| vec![true; points.len()],
        cut_off: &|_, _, goals| vec![false; goals.len()],
        validate_components: &|object_defs, scene_state| Repertoire::default().check(object_defs, scene_state),
    };
    let target = Target::new(url);
    let problems = enfilade_authoring::check(&library, &target, &Body::default(), checker, &|_, _| Ok(()));
    if !problems.iter().any(|problem| problem.is_error()) {
        let tokio = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        tokio.block_on(walk(Options::default().with_library(library), target)).expect("it passed its check");
    }
});

async fn walk(options: Options, target: Target) -> Result<()> {
    let runtime = Runtime::start(options).await?;
    let me = VisitorId(0);
    let mut events = runtime.link().subscribe();
    runtime.link().send(Command::Join(me));
    runtime.open(target).await?;
    runtime.link().send(Command::Steer(me, Intent::default().with_forward(50.0)));
    for _ in 0..8 {
        runtime.step().await?;
        for timed in events.take() {
            assert_eq!(timed.event.unprovoked_failure(), None);
        }
    }
    runtime.shut_down().await
}

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| { mutate(data, size, most, seed) });
