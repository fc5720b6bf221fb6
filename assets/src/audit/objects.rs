//! Loads all that a world is furnished with, and lays each problem at the first field that names the file.

use std::collections::BTreeSet;

use enfilade_messages::definition::{Blueprint, CorridorStyle};
use enfilade_messages::furnishing::{Form, Gist, Order, Ware};
use enfilade_messages::hyper::Hypermesh;
use enfilade_messages::{Code, Problem};

use super::{Audit, Vet, named_at};
use crate::Library;
use crate::chart::{Checked, suggest};
use crate::object::{missing_clip, missing_cue};

pub(super) fn check_space(library: &Library, vet: Vet<'_>, text: &mut Checked<Blueprint>) {
    let furnishings = text.value.inventory.contents.clone();
    let tableau = library.furnish(&furnishings);
    let mut seen = BTreeSet::new();
    let mut problems = Vec::new();
    let of_objects =
        furnishings.objects.iter().flat_map(|object| object.wares().map(|ware| (ware, object.path.clone())));
    let of_story = furnishings.files.values().map(|&ware| (ware, "dialogues".to_owned()));
    for (ware, path) in of_objects.chain(of_story).filter(|(ware, _)| seen.insert(*ware)) {
        let found = tableau.wares[&ware].as_ref().as_ref().map_or_else(std::slice::from_ref, |ware| &ware.notes);
        // An empty URL has been complained of already.
        problems.extend(found.iter().filter(|_| furnishings.orders[ware.0 as usize].url() != Some("")).map(
            |problem| match problem.file.is_empty() {
                true => problem.clone().with_path(format!("{path}.{}", problem.path).trim_end_matches('.').to_owned()),
                false => named_at(path.clone(), problem),
            },
        ));
    }
    for object in &furnishings.objects {
        let gist = object.form.and_then(|ware| tableau.ware(ware)).map(|ware| &ware.gist);
        let fault = gist.zip(object.object.animation.as_ref()).and_then(|(gist, clip)| missing_clip(gist, clip));
        problems.extend(fault.map(|problem| problem.at(format!("{}.animation", object.path))));
    }
    let cells = furnishings.objects.iter().map(|object| match tableau.form(object) {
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
    for (index, dialogue) in furnishings.dialogues.iter().enumerate() {
        let fault = missing_cue(&furnishings, &tableau, dialogue);
        problems.extend(fault.map(|problem| problem.at(format!("dialogues[{index}]"))));
    }
    let file = text.file.clone();
    text.problems.extend(problems.into_iter().chain(vet(&furnishings, &tableau)).map(|problem| problem.in_file(&file)));
}

pub(super) fn check_world(audit: &mut Audit<'_>) {
    let atlas = audit.world.value.clone();
    for (name, url) in atlas.avatars.iter().filter(|(_, url)| !url.is_empty()) {
        audit
            .library
            .model_at(url)
            .err()
            .iter()
            .for_each(|problem| audit.world.note(named_at(format!("avatars.{name}"), problem)));
    }
    for (index, corridor) in atlas.corridors.iter().enumerate() {
        let path = |key: &str| format!("corridors[{index}].{key}");
        match corridor.sound.clone().filter(|url| !url.is_empty()).map(|url| audit.library.ware(&Order::File(url))) {
            None | Some(Ok(Ware { gist: Gist::Sound(_), .. })) => {}
            Some(Ok(_)) => audit.world.note(Problem::new(Code::Invalid, "it is not a sound").at(path("sound"))),
            Some(Err(problem)) => audit.world.note(named_at(path("sound"), &problem)),
        }
        let map = atlas.layer(&corridor.to_layer).and_then(|layer| audit.layers.get(&layer.key)?.as_ref().ok());
        let Some(there) = map
            .filter(|_| corridor.style == CorridorStyle::Cinematic)
            .map(|&map| &audit.maps[map].text.value.inventory)
        else {
            continue;
        };
        let id = corridor.cinematic.as_deref().unwrap_or_default();
        if there.cinematic_named(id).is_none() {
            let advice = suggest(id, there.cinematics.iter().map(|cinematic| &*cinematic.id));
            let message =
                format!("layer \"{}\" has no cinematic {id:?}, so this is only a fade; {advice}", corridor.to_layer);
            audit.world.note(Problem::new(Code::Dangling, message).at(path("cinematic")).excused());
        }
    }
}
