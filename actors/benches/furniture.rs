//! Objects, through the whole actor system. The map and the models are found through `ENFILADE_SAMPLES`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use divan::Bencher;
use enfilade_actors::{Options, Runtime};
use enfilade_assets::Library;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::id::VisitorId;
use serde_json::{Value, json};

const VISITOR: VisitorId = VisitorId(0);
const STAND_INS: [&str; 6] =
    ["chest.glb", "chest-meshopt.glb", "stairs.fbx", "balloon-ktx2.glb", "knight.glb", "carbon-draco.glb"];

fn main() {
    divan::main();
}

fn tokio() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_multi_thread().enable_time().build().unwrap()
}

async fn ready(file: &Path) -> Runtime {
    let runtime = Runtime::start(Options::default()).await.unwrap();
    runtime.link().send(Command::Open(Target::new(file.to_string_lossy())));
    runtime.link().send(Command::Join(VISITOR));
    runtime.settle().await.unwrap();
    assert!(runtime.link().snapshot().visitor(VISITOR).is_some());
    runtime
}

/// La-Fabrik's 2,483 placements: as cubes, or with the sample models in turn under their 22 names.
#[divan::bench(args = [false, true], sample_count = 10)]
fn map_to_ready(bencher: Bencher, has_stand_ins: bool) {
    let Some(samples) = std::env::var_os("ENFILADE_SAMPLES").map(PathBuf::from) else {
        return eprintln!("skipped: ENFILADE_SAMPLES is not set");
    };
    let folder = tempfile::tempdir().unwrap();
    let tokio = tokio();
    let map = folder.path().join("map.json");
    std::fs::copy(samples.join("la-fabrik/2026-06/map.json"), &map).unwrap();
    let space_def = Library::default().space_def(&Target::new(map.to_string_lossy())).unwrap();
    let files =
        BTreeSet::from_iter(space_def.object_defs.requests.iter().filter_map(|order| order.url()).map(Path::new));
    for (file, stand_in) in files.into_iter().zip(STAND_INS.iter().cycle()).filter(|_| has_stand_ins) {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::copy(samples.join("models").join(stand_in), file).unwrap();
    }
    bencher.bench_local(|| tokio.block_on(ready(&map)));
}

/// One whole tick with so many props, each of which has a script that keeps it hopping.
#[divan::bench(args = [1, 32, 256], sample_count = 2000, sample_size = 1)]
fn tick(bencher: Bencher, props: u32) {
    let hop = "function tick() if math.random() < 0.03 then objects.push(id, { 0, 1.5, 0 }) end end";
    let prop = |index: u32| -> Value {
        let transform = json!({ "position": [index % 16, 0.5, 2 + index / 16], "scale": 0.5 });
        json!({ "type": "shape", "transform": transform, "components": [{ "name": "body" }, { "name": "script", "source": hop }] })
    };
    let floor = json!({ "type": "box", "transform": { "position": [0, -0.5, 0], "scale": [100, 1, 100] } });
    let layer = json!({ "awaited": true, "objects": Vec::from_iter((0..props).map(prop)) });
    let folder = tempfile::tempdir().unwrap();
    let tokio = tokio();
    let yard = folder.path().join("yard.json");
    std::fs::write(&yard, json!({ "baseLayer": { "colliders": [floor] }, "customLayers": [layer] }).to_string())
        .unwrap();
    let runtime = tokio.block_on(ready(&yard));
    bencher.bench_local(|| tokio.block_on(runtime.step()).unwrap());
    assert_eq!(runtime.link().snapshot().scene_states.values().map(|it| it.props.len()).sum::<usize>(), props as usize);
}
