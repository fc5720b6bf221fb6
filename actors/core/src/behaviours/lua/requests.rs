//! The Rust side of the Lua API: it carries out a script's calls to read or change objects, flags, sounds and what
//! visitors are shown. Each request is named after the function of `api.lua` that makes it.

use std::collections::BTreeMap;

use enfilade_assets::json;
use enfilade_messages::definition::{Colour, Settings};
use enfilade_messages::furnishing::{ClipPlayback, Spin, Window};
use enfilade_messages::hyper::{Angles, Point, Rotor};
use enfilade_messages::id::VisitorId;
use enfilade_messages::{Code, Problem, Result, TICK_SECS};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::meter::Meter;
use crate::behaviours::object_lookup::unknown_name;
use crate::component::{Hit, Scene};

/// What a ray cast costs for each object in the space, in instructions.
const FUEL_PER_OBJECT: u64 = 10;

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClipOptions {
    speed: Option<f64>,
    #[serde(rename = "loop")]
    is_looping: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WindowOptions {
    title: String,
    text: String,
    link: Option<String>,
    choices: Vec<String>,
}

/// A request as a list: the function's name at index 0, and then its arguments.
struct Arguments(Value);

impl Arguments {
    fn get<T: DeserializeOwned>(&self, index: usize) -> Result<T> {
        // A Lua list with a nil in it arrives as a map, whose keys count from 1.
        let given = self.0.get(index).or(self.0.get((index + 1).to_string())).unwrap_or(&Value::Null);
        json::from_tree(given).map_err(|why| Problem::new(Code::Script, format!("argument {index}: {}", why.message)))
    }

    /// Reads a string argument. A number is converted to a string, as in Lua.
    fn text(&self, index: usize) -> Result<String> {
        self.get::<serde_json::Number>(index).map(|number| number.to_string()).or_else(|_| self.get(index))
    }

    /// Reads an optional table argument. An unknown key is an error.
    fn table<T: DeserializeOwned>(&self, index: usize) -> Result<T> {
        let mut notes = Vec::new();
        let value = json::settings(self.get::<Option<Settings>>(index)?.unwrap_or_default(), &mut notes)?;
        if let Some(note) = notes.pop() {
            let message = note.message.replace("is ignored", "is not known");
            return Err(note.with_message(message));
        }
        Ok(value)
    }
}

/// Returns the answer to a request, or the message of the Lua error to raise.
pub(super) fn serve(
    request: &ciborium::Value,
    sounds: &BTreeMap<String, String>,
    scene: &mut Scene<'_>,
    meter: &Meter,
) -> Result<Value, String> {
    let arguments = Arguments(serde_json::to_value(request).map_err(|error| error.to_string())?);
    let name: String = arguments.get(0).map_err(|problem| problem.message)?;
    let answer = match name.split_once('.').unwrap_or((&name, "")) {
        ("objects", verb) if verb != "find" => serve_object(verb, &arguments, scene),
        ("input" | "ui" | "story", _) => serve_visitor(&name, &arguments, scene),
        _ => serve_world(&name, &arguments, sounds, scene, meter),
    };
    answer.map_err(|Problem { path, message, .. }| {
        let message = message.replace("expected a sequence", "expected a list, such as {1, 2, 3}");
        Vec::from_iter([&*name, &path, &message].into_iter().filter(|part| !part.is_empty())).join(": ")
    })
}

/// Serves `objects.<verb>`, whose first argument names an object.
fn serve_object(verb: &str, arguments: &Arguments, scene: &mut Scene<'_>) -> Result<Value> {
    let id = scene.object_lookup().find(&arguments.get::<String>(1)?);
    let since = scene.tick();
    let place = scene.collision_world.place.get();
    match verb {
        "exists" => return Ok(id.is_ok().into()),
        "get" => {
            let id = id?;
            let scene_state = scene.object_lookup().scene_state;
            let transform = scene.transform(id);
            let prop = scene_state.props.get(&id);
            let position = place.coordinates(transform.point());
            let all_angles = transform.angles().to_array();
            return Ok(json!({
                "rotation": if position.len() > 3 { json!(all_angles) } else { json!(transform.angles()) },
                "scale": transform.scale.with_w().to_array()[..position.len()],
                "position": position,
                "visible": scene.object_state(id).is_visible,
                "velocity": prop.map(|prop| place.coordinates(prop.velocity4().as_dvec4())),
                "holder": prop.and_then(|prop| prop.holder),
            }));
        }
        "spawn" => return Ok(json!(scene.spawn(id?, arguments.table(2)?)?.map(|id| scene.object_name(id)))),
        "rotate" => scene.rotate(id?, Rotor::in_plane(arguments.get(2)?, arguments.get(3)?)),
        "move" => scene.go(id?, arguments.table(2)?),
        "push" => scene.push(id?, arguments.get::<Point>(2)?),
        "show" => arguments.get(2).and_then(|shown| scene.restage(id?, |state| state.is_visible = shown)),
        "tint" => arguments.get::<Colour>(2).and_then(|tint| scene.restage(id?, |state| state.tint = tint)),
        "spin" => {
            let spin = arguments.get::<Option<Angles>>(2)?.map(|degrees| Spin { degrees, since });
            scene.restage(id?, |state| state.spin = spin)
        }
        _ => {
            let ClipOptions { speed, is_looping } = arguments.table(3)?;
            let speed = speed.unwrap_or(1.0);
            let is_looping = is_looping.unwrap_or(true);
            let clip_playback =
                arguments.get::<Option<String>>(2)?.map(|clip| ClipPlayback { clip, since, speed, is_looping });
            scene.restage(id?, |state| state.clip_playback = clip_playback)
        }
    }
    .map(|()| Value::Null)
}

/// Serves `input.*`, `ui.*` and `story.*`, whose first argument is a visitor, or nil for everybody.
fn serve_visitor(name: &str, arguments: &Arguments, scene: &mut Scene<'_>) -> Result<Value> {
    let visitor: Option<VisitorId> = arguments
        .get(1)
        .map_err(|_| Problem::new(Code::Script, "argument 1 must be a visitor, or nil for everybody"))?;
    if name == "input.of" {
        let Some(id) = visitor else { return Ok(Value::Null) };
        let (Some(pose), Some(gaze), Some((steering, grounded))) = (scene.pose(id), scene.gaze(id), scene.steering(id))
        else {
            return Ok(Value::Null);
        };
        let coordinates = |vector| scene.collision_world.place.get().coordinates(vector);
        return Ok(json!({
            "position": coordinates(pose.point()),
            "yaw": pose.yaw,
            "pitch": pose.pitch,
            "eye": coordinates(gaze.from),
            "gaze": coordinates(gaze.way),
            "forward": steering.x,
            "right": steering.y,
            "ana": steering.z,
            "grounded": grounded,
            "hand": scene.hand(id).map(coordinates),
        }));
    }
    for visitor in scene.visitors().filter(|&other| visitor.is_none_or(|one| one == other)) {
        match name {
            "ui.text" => {
                scene.caption(visitor, &arguments.text(2)?, arguments.get::<Option<f64>>(3)?.unwrap_or(4.0))?
            }
            "story.say" => scene.say(visitor, &arguments.get::<String>(2)?)?,
            "story.show" => scene.show(visitor, &arguments.get::<String>(2)?)?,
            _ => {
                let WindowOptions { title, text, link, choices } = arguments.table(2)?;
                scene.open_window(
                    visitor,
                    Window::default().with_title(title).with_text(text).with_link(link).with_choices(choices),
                )?;
            }
        }
    }
    Ok(Value::Null)
}

/// Serves the requests that name neither an object nor a visitor.
fn serve_world(
    name: &str,
    arguments: &Arguments,
    sounds: &BTreeMap<String, String>,
    scene: &mut Scene<'_>,
    meter: &Meter,
) -> Result<Value> {
    let url_of =
        |name: String| sounds.get(&name).map(String::as_str).ok_or_else(|| unknown_name("sound", &name, sounds.keys()));
    match name {
        "flags.get" => return Ok(scene.flag(&arguments.text(1)?).into()),
        "world.visitors" => return Ok(json!(Vec::from_iter(scene.visitors()))),
        "objects.find" => {
            _ = meter.charge(scene.object_defs.objects.len() as u64);
            return Ok(scene.tagged(&arguments.text(1)?).map(|id| scene.object_name(id)).collect());
        }
        "world.time" => return Ok((scene.tick() as f64 * TICK_SECS).into()),
        "world.cast" => {
            // The result can be ignored, since the meter remembers an exceeded limit and stops the script at its next
            // check.
            _ = meter.charge(FUEL_PER_OBJECT * scene.object_defs.objects.len() as u64);
            let hit = scene.cast(
                arguments.get::<Point>(1)?,
                arguments.get::<Point>(2)?,
                arguments.get::<Option<f64>>(3)?.unwrap_or(100.0),
            );
            return Ok(hit.map_or(Value::Null, |Hit { position, distance, object }| {
                let position = scene.collision_world.place.get().coordinates(position);
                json!({ "position": position, "distance": distance, "object": object.map(|id| scene.object_name(id)) })
            }));
        }
        "flags.set" => scene.set_flag(&arguments.text(1)?, arguments.get(2)?)?,
        "prompt" => scene.set_verb(arguments.get::<Option<String>>(1)?.as_deref())?,
        "sound.play" => scene.play(url_of(arguments.get(1)?)?, arguments.table(2)?)?,
        "sound.stop" => scene.stop_sound(arguments.get::<Option<String>>(1)?.map(url_of).transpose()?),
        _ => scene.report(arguments.get(1)?),
    }
    Ok(Value::Null)
}
