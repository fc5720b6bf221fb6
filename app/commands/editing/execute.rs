//! Runs a parsed `layer` or `waypoint` command against an [`EditTarget`].

use enfilade_authoring::find_waypoint;
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::geometry::{Bounds, Pose};
use enfilade_messages::hyper::Point;
use enfilade_messages::id::SpaceId;
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;
use serde_json::{Value, json};

use super::edit_target::EditTarget;
use super::grammar::{
    CorridorEdit, CorridorEnd, EditCommand, LayerCommand, LayerDetails, NewCorridor, NewWaypoint, VisitorArg,
    VisitorCommand, WaypointCommand, WaypointEdit,
};
use super::listing;
use crate::output::replace_keeping_backup;

/// Where the visitor who typed a command in the console is. Positions that they leave out default to this.
#[derive(Clone)]
pub(crate) struct VisitorLocation {
    pub layer: SpaceId,
    pub pose: Pose,
}

/// The result of a command, as text for a person and as JSON for a program.
pub(crate) struct CommandOutput {
    pub text: String,
    pub json: Value,
}

pub(crate) fn execute_command(
    command: EditCommand,
    edit_target: &dyn EditTarget,
    here: Option<&VisitorLocation>,
) -> Result<CommandOutput> {
    let done = |text: String| CommandOutput { json: json!({ "done": text }), text };
    // Commands that are not edits of the world return from inside this match.
    let (subject, change) = match command {
        EditCommand::Layer(LayerCommand::List) => return Ok(listing::layers(&edit_target.atlas()?)),
        EditCommand::Layer(LayerCommand::Create { key, map, details }) => (Subject::Layer(key), layer(map, details)),
        EditCommand::Layer(LayerCommand::Remove { key }) => (Subject::Layer(key), Change::Remove),
        EditCommand::Layer(LayerCommand::Waypoint(WaypointEdit::Add(new))) => waypoint(new, edit_target, here)?,
        EditCommand::Layer(LayerCommand::Waypoint(WaypointEdit::Remove { waypoint })) => {
            let (id, _) = find_waypoint(&edit_target.atlas()?, &waypoint)?;
            (Subject::Waypoint(id.space.to_string(), id.key), Change::Remove)
        }
        EditCommand::Layer(LayerCommand::Corridor(CorridorEdit::Add(new))) => corridor(*new, edit_target, here)?,
        EditCommand::Layer(LayerCommand::Corridor(CorridorEdit::Remove { key })) => {
            (Subject::Corridor(key), Change::Remove)
        }
        EditCommand::Layer(LayerCommand::Export { output: None }) => {
            return edit_target.export().map(|text| CommandOutput { json: json!({ "text": text }), text });
        }
        EditCommand::Layer(LayerCommand::Export { output: Some(path) }) => {
            let backup = replace_keeping_backup(&path, &edit_target.export()?)?;
            let kept = backup.map(|backup| format!("; kept the old file as {}", backup.display()));
            return Ok(done(format!("wrote {}{}", path.display(), kept.unwrap_or_default())));
        }
        EditCommand::Layer(LayerCommand::Revert) => {
            return edit_target.revert().map(|()| done("the world is as its file says".into()));
        }
        EditCommand::Waypoint(WaypointCommand::List(VisitorArg { visitor })) => {
            return Ok(listing::waypoints(&edit_target.atlas()?, edit_target.unlocked(visitor.as_deref())?.as_ref()));
        }
        EditCommand::Waypoint(WaypointCommand::Unlock(VisitorCommand { waypoint, whom })) => {
            let (id, _) = find_waypoint(&edit_target.atlas()?, &waypoint)?;
            return edit_target
                .unlock(whom.visitor.as_deref(), &id)
                .map(|()| done(format!("unlocked {:?}", id.to_string())));
        }
        EditCommand::Waypoint(WaypointCommand::Tp(VisitorCommand { waypoint, whom })) => {
            let (id, pose) = find_waypoint(&edit_target.atlas()?, &waypoint)?;
            return edit_target
                .teleport(whom.visitor.as_deref(), &id, pose)
                .map(|()| done(format!("going to {:?}", id.to_string())));
        }
    };
    let verb = if change == Change::Remove { "removed" } else { "added" };
    let text = format!("{verb} {} {:?}", subject.kind(), subject.to_string());
    edit_target.edit(&Edit { subject, change }).map(|()| done(text))
}

fn layer(map: String, LayerDetails { name, tag, visibility, spawn, yaw, requirements }: LayerDetails) -> Change {
    let spawn = spawn.map(|position| json!({ "position": position, "yaw": yaw.unwrap_or(0.0) }));
    create(json!({
        "map": map, "displayName": name, "tags": tag, "visibilityMode": visibility, "spawn": spawn, "requirements": requirements.requires,
    }))
}

fn waypoint(
    new: NewWaypoint,
    edit_target: &dyn EditTarget,
    here: Option<&VisitorLocation>,
) -> Result<(Subject, Change)> {
    let (layer, key) = new.waypoint.rsplit_once('/').map_or((None, &*new.waypoint), |(layer, key)| (Some(layer), key));
    let layer = layer_or_default(layer, edit_target, here)?;
    let own_pose = own_pose_in(&layer, here).filter(|_| new.at.is_none());
    let own_point = own_pose.map(|pose| pose.point().into());
    let position = new.at.map(Point::from).or(own_point).ok_or_else(|| missing_position("--at"))?;
    let fields = json!({
        "name": new.name, "position": position, "yaw": new.yaw.or(own_pose.map(|pose| pose.yaw)), "radius": new.radius,
        "global": new.global, "unlockedByDefault": new.unlocked, "requirements": new.requirements.requires,
    });
    Ok((Subject::Waypoint(layer, key.to_owned()), create(fields)))
}

fn corridor(
    new: NewCorridor,
    edit_target: &dyn EditTarget,
    here: Option<&VisitorLocation>,
) -> Result<(Subject, Change)> {
    let from = layer_or_default(new.from.as_deref(), edit_target, here)?;
    let to = layer_or_default(new.to.as_deref(), edit_target, here)?;
    // If one end is given as a box, the box round the other end's point has the same size.
    let size = match (new.entry, new.exit) {
        (Some(CorridorEnd::Exactly(bounds)), _) | (_, Some(CorridorEnd::Exactly(bounds))) => bounds.size(),
        _ => new.size,
    };
    let own_end = |layer| own_pose_in(layer, here).map(|pose| CorridorEnd::Around(pose.position));
    let bounds = |end| match end {
        CorridorEnd::Exactly(bounds) => bounds,
        CorridorEnd::Around(feet) => {
            let min = feet - size.with_y(0.0) / 2.0;
            Bounds { min: to_the_millimetre(min), max: to_the_millimetre(min + size) }
        }
    };
    let entry = new.entry.or(own_end(&from)).ok_or_else(|| missing_position("--entry"))?;
    // The visitor's position can stand for only one of the two ends.
    let exit = new.exit.or(own_end(&to).filter(|_| new.entry.is_some())).ok_or_else(|| missing_position("--exit"))?;
    let fields = json!({
        "fromLayer": from, "toLayer": to, "entryBox": bounds(entry), "exitBox": bounds(exit), "bidirectional": new.both_ways,
        "style": new.style, "mirrorPlayers": new.mirror, "cooldownMillis": new.cooldown, "yaw": new.yaw,
        "requirements": new.requirements.requires,
    });
    Ok((Subject::Corridor(new.key), create(fields)))
}

/// The layer that was typed, or else the visitor's own, or else the main one.
fn layer_or_default(
    typed: Option<&str>,
    edit_target: &dyn EditTarget,
    here: Option<&VisitorLocation>,
) -> Result<String> {
    let known = typed.map(str::to_owned).or(here.map(|here| here.layer.to_string()));
    known.map_or_else(|| edit_target.atlas().map(|atlas| atlas.main.to_string()), Ok)
}

/// The visitor's pose, rounded for writing in a file, if they are in this layer.
fn own_pose_in(layer: &str, here: Option<&VisitorLocation>) -> Option<Pose> {
    let pose = here.filter(|here| *here.layer.0 == *layer)?.pose;
    let w = to_the_millimetre(DVec3::splat(pose.slice4.w)).x;
    Some(Pose::new(to_the_millimetre(pose.position).extend(w), pose.yaw.round().rem_euclid(360.0), 0.0))
}

fn to_the_millimetre(point: DVec3) -> DVec3 {
    // Adding zero turns −0 into 0.
    (point * 1000.0).round() / 1000.0 + 0.0
}

/// Makes a change that creates an item. Fields that are null, false or empty are left out of the file.
fn create(fields: Value) -> Change {
    let Value::Object(mut fields) = fields else { unreachable!("each caller writes an object") };
    fields.retain(|_, value| ![Value::Null, false.into(), json!([])].contains(value));
    Change::Create(fields)
}

fn missing_position(flag: &str) -> Problem {
    Problem::new(Code::Usage, format!("say where, with {flag} X,Y,Z"))
}
