//! Formats the tables and the JSON that `layer list` and `waypoint list` print.

use std::collections::BTreeSet;

use enfilade_messages::atlas::Atlas;
use enfilade_messages::definition::{Requirement, WaypointId};
use enfilade_messages::wire::tidy;
use serde_json::json;

use super::execute::CommandOutput;

pub(super) fn layers(atlas: &Atlas) -> CommandOutput {
    let layers = atlas.layers().iter().map(|layer| {
        let main = (layer.key == atlas.main).then(|| "main".to_owned());
        let notes =
            main.into_iter().chain(layer.tags.iter().map(|tag| format!("#{tag}"))).chain(needs(&layer.requirements));
        [layer.key.to_string(), layer.display_name.clone().unwrap_or_default(), layer.map.clone(), join_notes(notes)]
    });
    let mut text = table(["LAYER", "NAME", "MAP", "NOTES"], layers);
    if !atlas.corridors.is_empty() {
        let corridors = atlas.corridors.iter().map(|it| {
            let traits = [(it.bidirectional, "both ways"), (it.mirror_players, "mirrors")];
            let notes = traits.into_iter().filter(|(is_so, _)| *is_so).map(|(_, word)| word.to_owned());
            [
                it.key.clone(),
                it.from_layer.to_string(),
                it.to_layer.to_string(),
                join_notes(notes.chain(needs(&it.requirements))),
            ]
        });
        text = text + "\n" + &table(["CORRIDOR", "FROM", "TO", "NOTES"], corridors);
    }
    CommandOutput { text, json: json!({ "main": atlas.main, "layers": atlas.layers(), "corridors": atlas.corridors }) }
}

/// Lists the waypoints. Given what a visitor has `unlocked`, the list says which of them are locked.
pub(super) fn waypoints(atlas: &Atlas, unlocked: Option<&BTreeSet<WaypointId>>) -> CommandOutput {
    let mut rows = Vec::new();
    let mut all = Vec::new();
    for layer in atlas.layers() {
        for waypoint in &layer.waypoints {
            let id = WaypointId { space: layer.key.clone(), key: waypoint.key.clone() };
            let is_unlocked = unlocked.map(|unlocked| waypoint.unlocked_by_default || unlocked.contains(&id));
            let lock_state = is_unlocked.map(|is_unlocked| if is_unlocked { "unlocked" } else { "locked" });
            let words = lock_state.into_iter().chain(waypoint.global.then_some("global"));
            let notes = words.map(str::to_owned).chain(needs(&waypoint.requirements));
            let position = waypoint.position.0;
            let dimensions = if position.w == 0.0 { 3 } else { 4 };
            rows.push([
                id.to_string(),
                waypoint.name.clone().unwrap_or_default(),
                format!("{:.2?}", &position.to_array()[..dimensions]),
                join_notes(notes),
            ]);
            let mut entry = json!(waypoint);
            entry["layer"] = json!(id.space);
            entry["unlocked"] = json!(is_unlocked);
            all.push(entry);
        }
    }
    CommandOutput { text: table(["WAYPOINT", "NAME", "POSITION", "NOTES"], rows), json: json!({ "waypoints": all }) }
}

fn needs(requirements: &[Requirement]) -> impl Iterator<Item = String> + '_ {
    requirements.iter().map(|requirement| format!("needs {requirement}"))
}

fn join_notes(notes: impl Iterator<Item = String>) -> String {
    Vec::from_iter(notes).join(", ")
}

fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = [heading.map(str::to_owned)].into_iter().chain(rows);
    let rows = Vec::from_iter(rows.map(|row| row.map(|cell| tidy(&cell, 200))));
    let widths: [usize; N] = std::array::from_fn(|i| rows.iter().map(|row| row[i].chars().count()).max().unwrap_or(0));
    let padded =
        |row: &[String; N]| String::from_iter(row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")));
    rows.iter().map(|row| padded(row).trim_end().to_owned() + "\n").collect()
}
