//! The command line's subcommands, and the arguments and value parsers that several commands share.

use std::path::PathBuf;

use enfilade_messages::definition::{Overrides, Target};
use enfilade_messages::geometry::Axis;
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;

use crate::commands::{
    align, bench, check, completions, convert, copy_store, editing, info, init, link, pack, plan, render, replay, run,
    schema, serve,
};
use crate::desktop;

/// Walk through connected worlds made of Gaussian-splat captures.
///
/// With no command, opens the explorer on TARGET: a splat file (PLY, SPZ, SOG, .splat, .ksplat, glTF, LAS, LAZ,
/// E57, or a zip of one), a space file, a world file or its folder, a URL of one of those, or `demo`.
#[derive(clap::Parser)]
#[command(name = "enfilade", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Option<Subcommand>,
    #[command(flatten)]
    pub explore: desktop::Args,
    /// Override a setting, such as visitor.speed=4
    #[arg(long, global = true, value_name = "KEY=VALUE", value_parser = assignment, help_heading = "Everywhere")]
    pub set: Vec<(String, String)>,
    /// Write diagnostics as JSON lines. ENFILADE_LOG says which, such as enfilade=info
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub log_json: bool,
    /// How many threads to work on [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256), help_heading = "Everywhere")]
    pub threads: Option<u16>,
}

#[derive(clap::Subcommand)]
pub(crate) enum Subcommand {
    /// Describe a splat file
    Info(info::Args),
    /// Make a world of a folder of scans, or a space file of one
    Init(init::Args),
    /// Find how two overlapping captures fit together
    Align(align::Args),
    /// Join two overlapping spaces by a seamless door
    Link(link::Args),
    /// Open the editor
    Edit(desktop::EditArgs),
    /// Draw a plan of a world, to scale
    Plan(plan::Args),
    /// Write a world as a folder for any static web host
    Pack(pack::Args),
    /// List every problem with a capture, a space or a world
    Check(check::Args),
    /// Print the JSON Schema of a space file or a world file
    Schema(schema::Args),
    /// Convert a splat file to PLY, SPZ or .splat
    Convert(convert::Args),
    /// Draw a picture, with no window
    Render(render::Args),
    /// Time loading and drawing
    Bench(bench::Args),
    /// Walk by a script, with no window
    Run(run::Args),
    /// Verify a recorded log by running it again, print it, or watch it
    Replay(replay::Args),
    /// Host a world for others to join
    Serve(serve::Args),
    /// Copy a server's store, between SQLite and MongoDB
    CopyStore(copy_store::Args),
    /// Open the explorer in a world that is being served
    Join(desktop::JoinArgs),
    /// List and edit a world's layers, waypoints and corridors, in its file or on a server
    Layer(editing::Args<editing::LayerCommand>),
    /// List waypoints, unlock one, or go to one
    Waypoint(editing::Args<editing::WaypointCommand>),
    /// Print a script that completes this command line in a shell
    Completions(completions::Args),
}

/// Corrections to how a capture stands.
#[derive(clap::Args)]
#[command(next_help_heading = "Corrections")]
pub(crate) struct Corrections {
    /// Which way is up in the file: x, y, z, -x, -y, -z, or a vector X,Y,Z [default: detected]
    #[arg(long, value_name = "AXIS", value_parser = direction, allow_hyphen_values = true)]
    up: Option<DVec3>,
    /// Metres for each unit of the file [default: 1, or estimated if that is implausible]
    #[arg(long, value_name = "N", value_parser = |text: &str| number_in(text, 1e-6, 1e6), allow_hyphen_values = true)]
    scale: Option<f64>,
    /// Where to arrive, in the upright frame [default: chosen]
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    spawn: Option<DVec3>,
    /// It was trained with antialiasing, as by nerfstudio's `--rasterize-mode antialiased`, though its file does not say so
    #[arg(long)]
    antialiased: bool,
}

impl Corrections {
    /// The target at `url`, with these corrections as its overrides.
    pub(crate) fn of(&self, url: &str) -> Target {
        Target::default().with_url(url.to_owned()).with_overrides(
            Overrides::default()
                .with_up(self.up)
                .with_scale(self.scale)
                .with_spawn(self.spawn)
                .with_antialiased(self.antialiased),
        )
    }
}

/// Parses an axis, or a vector of any length but zero, as a unit vector.
fn direction(text: &str) -> Result<DVec3, String> {
    if text.contains(',') {
        vector(text)?.try_normalize().ok_or_else(|| "expected a direction, which 0,0,0 is not".to_owned())
    } else {
        Ok(text.parse::<Axis>()?.0)
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE, such as visitor.speed=4")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

pub(crate) fn number_in(text: &str, least: f64, most: f64) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
    number.ok_or_else(|| format!("expected a number from {least} to {most}, not {text:?}"))
}

/// Parses `N` numbers with commas between them.
pub(crate) fn numbers<const N: usize>(text: &str, least: f64, most: f64) -> Result<[f64; N], String> {
    let numbers: Vec<f64> = text.split(',').map(|part| number_in(part, least, most)).collect::<Result<_, _>>()?;
    numbers.try_into().map_err(|_| format!("expected {N} numbers with commas between them"))
}

pub(crate) fn vector(text: &str) -> Result<DVec3, String> {
    numbers(text, -5e7, 5e7).map(DVec3::from)
}

/// The folders, besides a world's own, from which its files may be published.
#[derive(clap::Args)]
pub(crate) struct AllowedFolders {
    /// Also publish the files that the world names in this folder. May be repeated
    #[arg(long, value_name = "FOLDER")]
    allow: Vec<PathBuf>,
}

impl AllowedFolders {
    pub(crate) fn folders(&self) -> Result<Vec<PathBuf>> {
        match self.allow.iter().find(|folder| !folder.is_dir()) {
            Some(missing) => {
                Err(Problem::new(Code::Usage, "--allow takes a folder that exists").in_file(missing.display()))
            }
            None => Ok(self.allow.clone()),
        }
    }
}
