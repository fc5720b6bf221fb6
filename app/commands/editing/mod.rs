//! `enfilade layer` and `enfilade waypoint`, which are also the slash commands of the explorer's console.

mod desk;
mod grammar;
mod listing;
mod orders;

use enfilade_actors::client::{Admin, ServerUrl};
use enfilade_assets::source::{is_remote, relative};
use enfilade_messages::Result;
use enfilade_messages::definition::Target;

pub(crate) use self::desk::{Desk, FileDesk, GuestDesk, ServerDesk};
pub(crate) use self::grammar::{LayerOrder, Line, Order, WaypointOrder};
pub(crate) use self::orders::{Here, carry_out};
use super::serve;
use crate::output::say;
use crate::seat::Ticket;
use crate::session::{Session, lasting_name};

#[derive(clap::Args)]
pub(crate) struct Args<T: clap::Subcommand> {
    #[command(subcommand)]
    order: T,
    /// A world file or its folder, or the URL of a server
    #[arg(long, short, global = true, env = "ENFILADE_WORLD", hide_env_values = true, default_value = "world.json")]
    world: String,
    /// Print one JSON object
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    ticket: Ticket,
}

pub(crate) fn layer(session: &Session, args: Args<LayerOrder>) -> Result<()> {
    run(session, args, Order::Layer)
}

pub(crate) fn waypoint(session: &Session, args: Args<WaypointOrder>) -> Result<()> {
    run(session, args, Order::Waypoint)
}

fn run<T: clap::Subcommand>(session: &Session, args: Args<T>, order: fn(T) -> Order) -> Result<()> {
    let mut order = order(args.order);
    let desk: Box<dyn Desk> = if is_server(&args.world) {
        Box::new(ServerDesk::new(Admin::new(admin_url(session, &args.ticket, &args.world)?, true)?, None)?)
    } else {
        let target = Target::new(lasting_name(&args.world));
        // A path that is typed at a shell starts from where the shell is.
        if let Order::Layer(LayerOrder::Create { map, .. }) = &mut order
            && !is_remote(map)
        {
            session.library.files.open(map)?;
            *map = relative(map, target.url.as_ref())?;
        }
        Box::new(FileDesk {
            library: session.library.clone(),
            target,
            state: session.state().map(Into::into),
            live: None,
        })
    };
    let answer = carry_out(order, &*desk, None)?;
    if args.json { say(answer.json) } else { say(answer.text.trim_end()) }
}

/// A server's URL with its admin token, which need not be typed if the server is this user's own.
pub(crate) fn admin_url(session: &Session, ticket: &Ticket, typed: &str) -> Result<ServerUrl> {
    let mut url = ticket.url(typed)?;
    url.token = url.token.take().or_else(|| serve::kept_token(session.state().filter(|_| url.is_loopback())?));
    Ok(url)
}

/// With or without its scheme, as `join` takes it.
pub(crate) fn is_server(world: &str) -> bool {
    let port = world.split(['/', '?', '#']).next().and_then(|authority| authority.rsplit_once(':'));
    world.contains("://") || world.contains("token=") || port.is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}
