//! `enfilade layer` and `enfilade waypoint`, which are also the slash commands of the explorer's console.

mod edit_target;
mod execute;
mod grammar;
mod listing;

use enfilade_actors::client::{Admin, ServerUrl};
use enfilade_assets::source::{is_remote, relative};
use enfilade_messages::Result;
use enfilade_messages::definition::Target;

pub(crate) use self::edit_target::{EditTarget, FileEditTarget, GuestEditTarget, ServerEditTarget};
pub(crate) use self::execute::{VisitorLocation, execute_command};
pub(crate) use self::grammar::{ConsoleLine, EditCommand, LayerCommand, WaypointCommand};
use super::serve;
use crate::app_context::{AppContext, stable_url};
use crate::output::say;
use crate::server_connection::Credentials;

#[derive(clap::Args)]
pub(crate) struct Args<T: clap::Subcommand> {
    #[command(subcommand)]
    command: T,
    /// A world file or its folder, or the URL of a server
    #[arg(long, short, global = true, env = "ENFILADE_WORLD", hide_env_values = true, default_value = "world.json")]
    world: String,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    credentials: Credentials,
}

pub(crate) fn layer(app_context: &AppContext, args: Args<LayerCommand>) -> Result<()> {
    run(app_context, args, EditCommand::Layer)
}

pub(crate) fn waypoint(app_context: &AppContext, args: Args<WaypointCommand>) -> Result<()> {
    run(app_context, args, EditCommand::Waypoint)
}

fn run<T: clap::Subcommand>(app_context: &AppContext, args: Args<T>, wrap: fn(T) -> EditCommand) -> Result<()> {
    let mut command = wrap(args.command);
    let edit_target: Box<dyn EditTarget> = if is_server(&args.world) {
        let url = admin_url(app_context, &args.credentials, &args.world)?;
        Box::new(ServerEditTarget::new(Admin::new(url, true)?, None)?)
    } else {
        let target = Target::new(stable_url(&args.world));
        // A path that is typed at a shell is relative to the current folder, but the file needs one relative to itself.
        if let EditCommand::Layer(LayerCommand::Create { map, .. }) = &mut command
            && !is_remote(map)
        {
            app_context.library.files.open(map)?;
            *map = relative(map, target.url.as_ref())?;
        }
        Box::new(FileEditTarget {
            library: app_context.library.clone(),
            target,
            state: app_context.state().map(Into::into),
            live: None,
        })
    };
    let output = execute_command(command, &*edit_target, None)?;
    if args.json { say(output.json) } else { say(output.text.trim_end()) }
}

/// A server's URL with its admin token, which need not be typed if the server is this user's own.
pub(crate) fn admin_url(app_context: &AppContext, credentials: &Credentials, typed: &str) -> Result<ServerUrl> {
    let mut url = credentials.url(typed)?;
    url.token = url.token.take().or_else(|| serve::saved_token(app_context.state().filter(|_| url.is_loopback())?));
    Ok(url)
}

/// Whether `world` names a server and not a file. As with `join`, the scheme may be left out.
pub(crate) fn is_server(world: &str) -> bool {
    let port = world.split(['/', '?', '#']).next().and_then(|authority| authority.rsplit_once(':'));
    world.contains("://") || world.contains("token=") || port.is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}
