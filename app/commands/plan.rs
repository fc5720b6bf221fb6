//! `enfilade plan`: draws a world's floor plan to a PNG.

use std::path::PathBuf;

use enfilade_authoring::WorldSource;
use enfilade_core::agent::check_picture_names;
use enfilade_explorer::plan::{self, Wing};
use enfilade_messages::definition::Target;
use enfilade_messages::id::SpaceId;
use enfilade_messages::realm::{Realm, Residency};
use enfilade_messages::{Code, Problem, Result};
use enfilade_render::Picture;

use crate::app_context::AppContext;
use crate::cli::Corrections;
use crate::headless_renderer::save_picture;
use crate::output::{say, warn};

pub(crate) const DEFAULT_SIDE: u32 = 1600;
/// The most layers on one plan.
const MAX_LAYERS: usize = 64;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, a space file or a world file, by path or URL; or `demo`
    target: String,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png", default_value = "plan.png")]
    output: PathBuf,
    /// Draw this layer alone [default: all of them]
    #[arg(long, value_name = "KEY")]
    layer: Option<String>,
    /// The picture's longer side, in pixels
    #[arg(long, value_name = "PIXELS", default_value_t = DEFAULT_SIDE, value_parser = clap::value_parser!(u32).range(400..=4096))]
    size: u32,
    #[command(flatten)]
    corrections: Corrections,
}

pub(crate) fn run(app_context: &AppContext, args: &Args) -> Result<()> {
    check_picture_names(&args.output, None)?;
    let target = args.corrections.of(&args.target);
    let (picture, pixels_per_metre) = draw(app_context, &target, args.layer.as_deref(), args.size)?;
    save_picture(&args.output, &picture)?;
    say(format_args!("wrote {}, at {pixels_per_metre:.2} pixels to a metre", args.output.display()))
}

/// Draws a world or `only` one layer of it. Returns the picture and its scale, in pixels to a metre.
pub(crate) fn draw(app_context: &AppContext, target: &Target, only: Option<&str>, side: u32) -> Result<(Picture, f64)> {
    let atlas = WorldSource::open(&app_context.library, target)?.atlas;
    let all = || atlas.layers().iter().map(|layer| &layer.key);
    let mut keys = Vec::from_iter(all().filter(|key| only.is_none_or(|only| *key.0 == *only)).cloned());
    keys.sort_by_key(|key| *key != atlas.main);
    if keys.is_empty() {
        let keys = Vec::from_iter(all().map(|key| &*key.0));
        return Err(Problem::new(Code::Usage, format!("--layer must be one of {keys:?}")));
    } else if keys.len() > MAX_LAYERS {
        let message = format!("it has {} layers, and a plan at most {MAX_LAYERS}; choose one with --layer", keys.len());
        return Err(Problem::new(Code::TooLarge, message).in_file(&target.url));
    }
    let mut realm = Realm::new(1, atlas.clone());
    let mut load = |key: &SpaceId| {
        let map = atlas.layer(key).map(|layer| atlas.map_of(layer)).unwrap_or_default();
        let place = app_context.load_shared(&realm, &map, None)?;
        realm.set_residency(key.clone(), Residency::Ready(place));
        Ok(())
    };
    // The first layer must load. Any other that fails is left off the plan, with a warning.
    load(&keys[0])?;
    warn(&Vec::from_iter(keys[1..].iter().filter_map(|key| load(key).err().map(Problem::into_warning))));
    plan::render(Wing::all_of(&realm, &keys, app_context.settings.visitor), side)
}
