//! Loads every asset of a world's objects, avatars and corridors. Each problem is reported at the first field that
//! names the file.

use std::collections::BTreeSet;

use enfilade_assets::object::{missing_clip, missing_cue};
use enfilade_assets::parse::Checked;
use enfilade_assets::{Library, suggest};
use enfilade_messages::definition::{CorridorStyle, SpaceDef};
use enfilade_messages::furnishing::{Asset, AssetInfo, AssetRequest, Form};
use enfilade_messages::hyper::Hypermesh;
use enfilade_messages::{Code, Problem};

use super::{ValidateComponents, WorldCheck, named_at};

pub(super) fn check_space(
    library: &Library,
    validate_components: ValidateComponents<'_>,
    parsed: &mut Checked<SpaceDef>,
) {
    let object_defs = parsed.value.object_defs.contents.clone();
    let scene_state = library.furnish(&object_defs);
    let mut seen = BTreeSet::new();
    let mut problems = Vec::new();
    let of_objects =
        object_defs.objects.iter().flat_map(|object| object.assets().map(|asset| (asset, object.path.clone())));
    let of_story = object_defs.files.values().map(|&asset| (asset, "dialogues".to_owned()));
    for (asset, path) in of_objects.chain(of_story).filter(|(asset, _)| seen.insert(*asset)) {
        let found =
            scene_state.assets[&asset].as_ref().as_ref().map_or_else(std::slice::from_ref, |asset| &asset.notes);
        // An empty URL has been reported already.
        for problem in found.iter().filter(|_| object_defs.requests[asset.0 as usize].url() != Some("")) {
            problems.push(if problem.file.is_empty() {
                problem.clone().with_path(format!("{path}.{}", problem.path).trim_end_matches('.').to_owned())
            } else {
                named_at(path.clone(), problem)
            });
        }
    }
    for object in &object_defs.objects {
        let info = object.form.and_then(|asset| scene_state.asset(asset)).map(|asset| &asset.info);
        let fault = info.zip(object.object.animation.as_ref()).and_then(|(info, clip)| missing_clip(info, clip));
        problems.extend(fault.map(|problem| problem.at(format!("{}.animation", object.path))));
    }
    let cells = object_defs.objects.iter().map(|object| match scene_state.form(object) {
        Some(Ok(Form::Hypersolid(mesh, _))) => mesh.cells().len(),
        _ => 0,
    });
    let cells: usize = cells.sum();
    if cells > Hypermesh::MOST {
        let message = format!(
            "its solids have {cells} cells, and a frame cuts {}, so some may not be drawn; give them less \"detail\"",
            Hypermesh::MOST
        );
        problems.push(Problem::new(Code::Degraded, message).at("customLayers"));
    }
    for (index, dialogue) in object_defs.dialogues.iter().enumerate() {
        let fault = missing_cue(&object_defs, &scene_state, dialogue);
        problems.extend(fault.map(|problem| problem.at(format!("dialogues[{index}]"))));
    }
    let file = parsed.file.clone();
    parsed.problems.extend(
        problems
            .into_iter()
            .chain(validate_components(&object_defs, &scene_state))
            .map(|problem| problem.in_file(&file)),
    );
}

pub(super) fn check_world(check: &mut WorldCheck<'_>) {
    let atlas = check.world.value.clone();
    for (name, url) in atlas.avatars.iter().filter(|(_, url)| !url.is_empty()) {
        if let Err(problem) = check.library.model_at(url) {
            check.world.note(named_at(format!("avatars.{name}"), &problem));
        }
    }
    for (index, corridor) in atlas.corridors.iter().enumerate() {
        let path = |key: &str| format!("corridors[{index}].{key}");
        let sound_url = corridor.sound.clone().filter(|url| !url.is_empty());
        match sound_url.map(|url| check.library.asset(&AssetRequest::File(url))) {
            None | Some(Ok(Asset { info: AssetInfo::Sound(_), .. })) => {}
            Some(Ok(_)) => check.world.note(Problem::new(Code::Invalid, "it is not a sound").at(path("sound"))),
            Some(Err(problem)) => check.world.note(named_at(path("sound"), &problem)),
        }
        let map = atlas.layer(&corridor.to_layer).and_then(|layer| check.layers.get(&layer.key)?.as_ref().ok());
        let Some(there) = map
            .filter(|_| corridor.style == CorridorStyle::Cinematic)
            .map(|&map| &check.maps[map].parsed.value.object_defs)
        else {
            continue;
        };
        let id = corridor.cinematic.as_deref().unwrap_or_default();
        if there.cinematic_named(id).is_none() {
            let advice = suggest(id, there.cinematics.iter().map(|cinematic| &*cinematic.id));
            let message =
                format!("layer \"{}\" has no cinematic {id:?}, so this is only a fade; {advice}", corridor.to_layer);
            check.world.note(Problem::new(Code::Dangling, message).at(path("cinematic")).into_warning());
        }
    }
}
