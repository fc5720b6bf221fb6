//! `enfilade link`: aligns two overlapping spaces, and writes a door between them into their space files.

use std::path::Path;

use enfilade_assets::source::{relative, resolve};
use enfilade_authoring::draft::{move_layer_to_space_file, reorient_layer};
use enfilade_authoring::join::{End, Joiner, Joint, trusted};
use enfilade_explorer::joiner;
use enfilade_messages::Result;
use enfilade_messages::definition::Target;
use glam::{DAffine3, DVec3};

use crate::app_context::AppContext;
use crate::output::{relative_to_cwd, say, write_texts};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A space file, or a splat file, which is given one
    a: String,
    /// Another, which overlaps it
    b: String,
    /// Say what would be done, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(app_context: &AppContext, Args { a, b, dry_run }: &Args) -> Result<()> {
    let joiner = joiner(&app_context.library, app_context.settings.visitor);
    let urls = [space_for(&joiner, a)?, space_for(&joiner, b)?];
    let fit = trusted(joiner.align([&urls[0], &urls[1]])?, [a, b])?;
    let Joint { doors, follower, new_from_old, gain } =
        joiner.link(urls.clone().map(|url| End { url, key: None }), fit.into())?;

    for (side, typed) in [a, b].into_iter().enumerate() {
        update_world_file(&joiner, typed, &urls[side], new_from_old.filter(|_| follower == Some(side)))?;
    }
    let share = 100.0 * fit.overlap[0].max(fit.overlap[1]);
    let mut lines = vec![format!("they overlap by {share:.0}% (confidence {:.2})", fit.confidence)];
    if let Some((url, change)) = follower.map(|side| &urls[side]).zip(new_from_old) {
        let up = change.matrix3.y_axis;
        lines.push(format!(
            "{url}: scaled by {:.3} and tipped by {:.1}°",
            up.length(),
            up.angle_between(DVec3::Y).to_degrees()
        ));
    }
    if let Some((side, gain)) = follower.zip(gain) {
        lines.push(format!("{}: a gain of {gain:.2} evens out the exposure", urls[side]));
    }
    for (url, door) in urls.iter().zip(doors) {
        let size = door.scale.per_axis();
        lines.push(format!("{url}: a door {:.1} m wide and {:.1} m high at {:.2}", size.x, size.y, door.position));
    }
    let texts = joiner.drafts.texts();
    if !dry_run {
        write_texts(&texts, |_| false)?;
    }
    let names = Vec::from_iter(texts.keys().map(|url| relative_to_cwd(Path::new(url)).to_string_lossy()));
    lines.push(format!("{} {}", if *dry_run { "would write" } else { "wrote" }, names.join(", ")));
    lines.iter().try_for_each(say)
}

/// Returns the space file for what was `typed`, and drafts one for a capture. A capture keeps any transform that the
/// `world.json` beside it has pinned.
fn space_for(joiner: &Joiner, typed: &str) -> Result<String> {
    let url = resolve(typed, "world.json").ok().filter(|url| Path::new(url).is_file());
    let world = url.and_then(|url| joiner.library.atlas(&Target::new(url)).ok());
    let pin = world.and_then(|atlas| atlas.layers().iter().find(|layer| atlas.is_map(layer, typed))?.capture_transform);
    joiner.space_for_pinned(typed, pin)
}

/// Updates the `world.json` beside a space, if there is one. A layer that named the `typed` capture now names the space
/// file, and what is placed in the layer follows any change of its frame.
fn update_world_file(joiner: &Joiner, typed: &str, space: &str, new_from_old: Option<DAffine3>) -> Result<()> {
    let url = resolve(space, "world.json")?;
    let is_world = joiner.drafts.tree(&url).is_ok_and(|tree| tree["layers"].is_array());
    let atlas = joiner.library.atlas(&Target::new(&url));
    let Some(atlas) = atlas.ok().filter(|_| is_world) else { return Ok(()) };
    let transform = joiner.library.space_def(&Target::new(space))?.layer.transform;
    let before_linking = new_from_old.map_or(transform, |change| transform.then(change.inverse()));
    for layer in atlas.layers() {
        let is_space = atlas.is_map(layer, space);
        let relative_space = relative(space, Path::new(&url))?;
        if is_space || atlas.is_map(layer, typed) {
            joiner.drafts.change(&url, |world| {
                if !is_space {
                    move_layer_to_space_file(world, &layer.key.0, &relative_space, before_linking);
                }
                if let Some(change) = new_from_old {
                    reorient_layer(world, &layer.key.0, change);
                }
            })?;
        }
    }
    Ok(())
}
