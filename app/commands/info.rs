//! `enfilade info`: prints a splat file's format and statistics, and any splats that are asked for.

use std::collections::BTreeMap;

use enfilade_messages::splat::{Filter, Splat};
use enfilade_messages::{Code, Problem, Result};
use enfilade_processing::summary::Summary;
use glam::DVec3;
use serde_json::{Value, json};

use crate::app_context::AppContext;
use crate::output::say;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file
    file: String,
    /// Also show the splat with this index, counting from 0 in file order
    #[arg(long = "splat", value_name = "N")]
    splats: Vec<usize>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(app_context: &AppContext, args: &Args) -> Result<()> {
    let capture = app_context.library.capture(&args.file)?;
    let header = &capture.header;
    let mut picked: BTreeMap<usize, Option<Splat>> = args.splats.iter().map(|&index| (index, None)).collect();
    let summary = Summary::of(&capture, |index, splat| {
        if let Some(slot) = picked.get_mut(&index) {
            *slot = Some(*splat);
        }
    })?;
    let describe = |&index: &usize| match picked[&index] {
        Some(splat) => Ok(describe_splat(index, &splat, header.origin)),
        None => Err(Problem::new(Code::Invalid, format!("it has no splat {index}; the last is {}", summary.count - 1))
            .in_file(&args.file)),
    };
    let splats: Vec<Value> = args.splats.iter().map(describe).collect::<Result<_>>()?;
    let is_antialiased = header.filter == Filter::Antialiased;
    if args.json {
        return say(json!({
            "format": header.format,
            "count": summary.count,
            "shDegree": header.sh_degree,
            "antialiased": is_antialiased,
            "bounds": summary.bounds,
            "mean": { "position": summary.position, "opacity": summary.opacity, "scale": summary.scale, "color": summary.colour },
            "dropped": summary.dropped,
            "splats": splats,
        }));
    }
    say(format_args!("format         {}{}", header.format, if is_antialiased { ", antialiased" } else { "" }))?;
    say(format_args!("splats         {} ({} dropped)", summary.count, summary.dropped))?;
    say(format_args!("harmonics      degree {}", header.sh_degree))?;
    say(format_args!("bounds         {:.3} to {:.3}", summary.bounds.min, summary.bounds.max))?;
    say(format_args!("mean position  {:.3}", summary.position))?;
    say(format_args!("mean scale     {:.5}", summary.scale))?;
    say(format_args!("mean colour    {:.3}", summary.colour))?;
    say(format_args!("mean opacity   {:.3}", summary.opacity))?;
    splats.iter().try_for_each(say)
}

fn describe_splat(index: usize, splat: &Splat, origin: DVec3) -> Value {
    let [x, y, z, w] = splat.rotation.to_array();
    // A rotation has two quaternions. The one whose largest component is positive is printed.
    let rotation = glam::Vec4::new(w, x, y, z);
    json!({
        "index": index,
        "position": origin + splat.position.as_dvec3(),
        "scale": splat.scale,
        "rotation": rotation * rotation[rotation.abs().max_position()].signum(),
        "opacity": splat.opacity,
        "color": splat.colour(),
    })
}
