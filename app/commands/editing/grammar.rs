//! The arguments of the `layer` and `waypoint` commands, which the command line and the explorer's console share.

use std::path::PathBuf;

use enfilade_messages::definition::Requirement;
use enfilade_messages::geometry::Bounds;
use glam::DVec3;

use crate::cli::{number_in, numbers, vector};

/// A line of the console, without its slash.
#[derive(clap::Parser)]
#[command(name = "/", multicall = true, about = None, long_about = None, term_width = 90)]
pub(crate) struct ConsoleLine {
    #[command(subcommand)]
    pub command: EditCommand,
}

#[derive(clap::Subcommand)]
pub(crate) enum EditCommand {
    /// List and edit the world's layers, waypoints and corridors
    #[command(subcommand)]
    Layer(LayerCommand),
    /// List waypoints, unlock one, or go to one
    #[command(subcommand)]
    Waypoint(WaypointCommand),
}

#[derive(clap::Subcommand)]
pub(crate) enum LayerCommand {
    /// Add a layer
    Create {
        /// Its name in links, events and commands
        key: String,
        /// Its space file or splat file. On a server and in the console, a path starts from the world's file
        map: String,
        #[command(flatten)]
        details: LayerDetails,
    },
    /// List the layers and the corridors
    List,
    /// Remove a layer. Whoever is in it is moved out
    Remove { key: String },
    /// Add or remove a waypoint
    #[command(subcommand)]
    Waypoint(WaypointEdit),
    /// Add or remove a corridor
    #[command(subcommand)]
    Corridor(CorridorEdit),
    /// Print the world's file, with every edit
    Export {
        /// Write it to this file instead. One that is already there is kept, as a numbered backup
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Have a server forget its edits, and read the world's file again
    Revert,
}

#[derive(clap::Args)]
pub(crate) struct LayerDetails {
    /// The name shown to visitors
    #[arg(long)]
    pub name: Option<String>,
    /// A word to find it by. May be repeated
    #[arg(long)]
    pub tag: Vec<String>,
    /// When the menu lists it
    #[arg(long, value_parser = ["listed", "discovered", "hidden"])]
    pub visibility: Option<String>,
    /// Where visitors arrive [default: at the map's spawn point]
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    pub spawn: Option<DVec3>,
    /// The way that they face there
    #[arg(long, requires = "spawn", value_parser = degrees, allow_hyphen_values = true)]
    pub yaw: Option<f64>,
    #[command(flatten)]
    pub requirements: RequirementArgs,
}

#[derive(clap::Args)]
pub(crate) struct RequirementArgs {
    /// What a visitor needs: waypoint:LAYER/KEY or flag:NAME. May be repeated
    #[arg(long, value_name = "NEED", value_parser = |text: &str| Requirement::try_from(text.to_owned()))]
    pub requires: Vec<Requirement>,
}

#[derive(clap::Subcommand)]
pub(crate) enum WaypointEdit {
    /// Add a waypoint
    Add(NewWaypoint),
    /// Remove a waypoint
    Remove {
        /// Its key, or LAYER/KEY
        waypoint: String,
    },
}

#[derive(clap::Args)]
pub(crate) struct NewWaypoint {
    /// Its key, or LAYER/KEY [default layer: yours in the console, and otherwise the main one]
    pub waypoint: String,
    /// Where it is [default in the console: where you stand]
    #[arg(long, value_name = "X,Y,Z", value_parser = vector, allow_hyphen_values = true)]
    pub at: Option<DVec3>,
    /// The way to face on arrival [default in the console: the way that you face]
    #[arg(long, value_parser = degrees, allow_hyphen_values = true)]
    pub yaw: Option<f64>,
    /// The name shown to visitors
    #[arg(long)]
    pub name: Option<String>,
    /// How near a visitor must come, in metres [default: 1.5]
    #[arg(long, value_parser = |text: &str| number_in(text, 0.0, 1e6))]
    pub radius: Option<f64>,
    /// Let it be reached from every layer
    #[arg(long)]
    pub global: bool,
    /// Give it to everybody from the start
    #[arg(long)]
    pub unlocked: bool,
    #[command(flatten)]
    pub requirements: RequirementArgs,
}

#[derive(clap::Subcommand)]
pub(crate) enum CorridorEdit {
    /// Add a corridor
    Add(Box<NewCorridor>),
    /// Remove a corridor
    Remove { key: String },
}

#[derive(clap::Args)]
pub(crate) struct NewCorridor {
    /// Its name in events and commands
    pub key: String,
    /// The layer that it begins in [default: yours in the console, and otherwise the main one]
    #[arg(long, value_name = "LAYER")]
    pub from: Option<String>,
    /// The layer that it ends in [default: the same]
    #[arg(long, value_name = "LAYER")]
    pub to: Option<String>,
    /// A point on the floor of the entry box, or two of its corners [default in the console: where you stand]
    #[arg(long, value_name = "X,Y,Z[,X,Y,Z]", value_parser = end, allow_hyphen_values = true)]
    pub entry: Option<CorridorEnd>,
    /// A point on the floor of the exit box, or two of its corners
    #[arg(long, value_name = "X,Y,Z[,X,Y,Z]", value_parser = end, allow_hyphen_values = true)]
    pub exit: Option<CorridorEnd>,
    /// The size of a box round a point
    #[arg(long, value_name = "X,Y,Z", default_value = "2,3,2", value_parser = |text: &str| numbers::<3>(text, 0.01, 1e6).map(DVec3::from))]
    pub size: DVec3,
    /// Let the exit box lead back
    #[arg(long)]
    pub both_ways: bool,
    /// Show whoever is in one box at the other too
    #[arg(long)]
    pub mirror: bool,
    /// How it looks to pass through
    #[arg(long, value_parser = ["seamless", "fade"])]
    pub style: Option<String>,
    /// How long a visitor must wait to use it again
    #[arg(long, value_name = "MILLIS")]
    pub cooldown: Option<u32>,
    /// The way to face at the exit box
    #[arg(long, value_parser = degrees, allow_hyphen_values = true)]
    pub yaw: Option<f64>,
    #[command(flatten)]
    pub requirements: RequirementArgs,
}

/// One end of a corridor.
#[derive(Clone, Copy)]
pub(crate) enum CorridorEnd {
    /// A box with this point in the middle of its floor. Its size is that of the other end's box, or else `--size`.
    Around(DVec3),
    Exactly(Bounds),
}

#[derive(clap::Subcommand)]
pub(crate) enum WaypointCommand {
    /// List the waypoints, and which of them a visitor has
    List(VisitorArg),
    /// Give a visitor a waypoint
    Unlock(VisitorCommand),
    /// Take a visitor to a waypoint. With a world file, your next visit starts there
    Tp(VisitorCommand),
}

#[derive(clap::Args)]
pub(crate) struct VisitorCommand {
    /// Its key, or LAYER/KEY
    pub waypoint: String,
    #[command(flatten)]
    pub whom: VisitorArg,
}

#[derive(clap::Args)]
pub(crate) struct VisitorArg {
    /// On a server, a visitor's name or id [default: you]
    #[arg(long, value_name = "WHO")]
    pub visitor: Option<String>,
}

fn degrees(text: &str) -> Result<f64, String> {
    number_in(text, -360.0, 360.0)
}

fn end(text: &str) -> Result<CorridorEnd, String> {
    if text.split(',').count() <= 3 {
        return vector(text).map(CorridorEnd::Around);
    }
    let corners = numbers::<6>(text, -5e7, 5e7)?;
    Ok(CorridorEnd::Exactly(Bounds::around(corners.chunks(3).map(DVec3::from_slice))))
}
