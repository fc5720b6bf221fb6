//! `enfilade serve`: opens a store, finds an admin token, and runs a server until a signal stops it.

use std::io::Write;
use std::path::{Path, PathBuf};

use enfilade_actors::Options;
use enfilade_actors::server::{MAIN_ROOM, Server, ServerOptions};
use enfilade_assets::json;
use enfilade_authoring::WorldSource;
use enfilade_messages::definition::Target;
use enfilade_messages::{Code, Problem, Result};
use tokio::net::TcpListener;

use super::init;
use crate::app_context::{AppContext, stable_url};
use crate::cli::{AllowedFolders, Corrections};
use crate::identity::{new_token, owner_only_options};
use crate::known_worlds::{StoreOwner, identify};
use crate::output::{Warnings, folder_of, say, stop_signal, unwritable, warn};
use crate::page;
use crate::reloading::Watcher;
use crate::stores::{self, OpenStore, as_url};

const DEFAULT_PORT: u16 = 7420;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A splat file, a space file or a world file, by path or URL; or `demo`
    target: String,
    /// Where to listen. 0.0.0.0 is every IPv4 address of this machine, and port 0 is any that is free
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420")]
    listen: String,
    /// The SQLite file, or the MongoDB URL, for visitors, edits and the audit trail [default: one for this TARGET, in the state folder]
    #[arg(long, value_name = "PATH|URL", env = "ENFILADE_STORE", hide_env_values = true)]
    store: Option<PathBuf>,
    /// Use the store although it belongs to another world, and make it this one's from now on
    #[arg(long, requires = "store")]
    adopt_store: bool,
    /// Share the world with the other servers that have the same MongoDB store, through the NATS server at this URL
    #[arg(long, value_name = "URL", env = "ENFILADE_CLUSTER", hide_env_values = true, requires = "store")]
    cluster: Option<String>,
    /// What the dashboard calls this server in a cluster
    #[arg(long, value_name = "NAME", requires = "cluster")]
    node: Option<String>,
    /// What opens the API and the dashboard, and makes a visitor a guide [default: one that is kept in the state folder]
    #[arg(long, value_name = "TOKEN", env = "ENFILADE_ADMIN_TOKEN", hide_env_values = true)]
    admin_token: Option<String>,
    /// Let in only those who have this token
    #[arg(long, value_name = "TOKEN", env = "ENFILADE_INVITE", hide_env_values = true)]
    invite: Option<String>,
    /// Let the pages of this origin use the server, such as https://tours.example. May be repeated
    #[arg(long, value_name = "URL")]
    origin: Vec<String>,
    #[command(flatten)]
    allowed: AllowedFolders,
    /// Start from the world's file alone, and forget the edits that the store has for the main room
    #[arg(long)]
    forget_edits: bool,
    /// Record every message, for `replay`
    #[arg(long, value_name = "LOG")]
    record: Option<PathBuf>,
    #[command(flatten)]
    corrections: Corrections,
}

pub(crate) fn run(app_context: &AppContext, args: Args) -> Result<()> {
    #[cfg(unix)]
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let tokio = app_context.tokio()?;
    let typed = args.corrections.of(&stable_url(&args.target));
    let listener = tokio.block_on(bind(&args.listen))?;
    app_context.library.atlas(&typed)?;
    // The default store is chosen by the world's identity, so only one that the user names can be another world's.
    let needs_check = args.store.is_some() && !args.adopt_store;
    let store_path = args.store.map_or_else(|| default_store(app_context, &typed), Ok)?;
    let open_store = OpenStore::open_exclusive(&store_path)?;
    let store_owner = StoreOwner::new(&app_context.library, &typed, &open_store)?;
    if needs_check {
        store_owner.check(&app_context.library, &typed, &open_store)?;
    }
    let mut allowed_folders = args.allowed.folders()?;
    let has_overrides = typed.overrides != Default::default();
    if has_overrides {
        // The space file that holds the corrections is not in the capture's folder, so that folder must be allowed.
        let capture = WorldSource::open(&app_context.library, &typed)?.url;
        allowed_folders.push(folder_of(Path::new(&capture)).to_owned());
    }
    let target = if has_overrides { save_corrections(app_context, &typed, &store_path)? } else { typed };
    let (admin_token, token_file) = match args.admin_token {
        Some(token) => (token, None),
        None => default_token(app_context).map(|(token, file)| (token, Some(file)))?,
    };
    let has_https_origin = args.origin.iter().any(|origin| origin.starts_with("https:"));
    let options = ServerOptions::default()
        .with_runtime(app_context.options(Options::default().with_record(args.record)))
        .with_store(open_store.store.clone())
        .with_forgets_edits(args.forget_edits)
        .with_admin_token(Some(admin_token.trim().to_owned()))
        .with_invitation(args.invite.map(|token| token.trim().to_owned()))
        .with_allowed_folders(allowed_folders)
        .with_origins(args.origin)
        .with_run_factor(app_context.settings.controls.run_factor)
        .with_cluster(args.cluster)
        .with_node_name(args.node.unwrap_or_default())
        .with_page(page::served_page(&app_context.library, app_context.settings.visitor))
        .with_limits(app_context.settings.server);
    tokio.block_on(async {
        let mut stop = std::pin::pin!(stop_signal()?);
        let server = tokio::select! {
            server = Server::start(target, options) => server?,
            _ = &mut stop => return Ok(()),
        };
        // A store's calls block, and MongoDB's must not be made from a task of tokio's.
        let store = open_store.store.clone();
        tokio::task::spawn_blocking(move || store_owner.record(&*store)).await.expect("a store does not panic")?;
        app_context.warn_of_folder_signatures(|_| true);
        let address = listener.local_addr().map_err(|error| Problem::new(Code::Listen, error.to_string()))?;
        say(format_args!("listening on http://{address}"))?;
        // Errors are ignored from here on, since a reader may close the pipe after the first line.
        let mut out = std::io::stdout();
        _ = writeln!(out, "the store is {}", open_store.name);
        if let Some(file) = token_file {
            _ = writeln!(out, "the admin token is in {}", file.display());
        }
        _ = writeln!(out, "the dashboard is at http://{address}/admin");
        if !page::has_client() {
            _ = writeln!(out, "{}", page::NO_CLIENT);
        } else if !address.ip().is_loopback() && !has_https_origin {
            _ = writeln!(out, "{}", page::NO_WEBGPU);
        }
        let outcome = tokio::select! {
            never = server.listen(listener) => match never {},
            problem = watch_main_room(&server) => Err(problem),
            _ = stop => Ok(()),
        };
        outcome.and(server.shut_down().await)
    })
}

/// Prints the main room's warnings and reloads its changed files. Returns the problem that ends its runtime.
async fn watch_main_room(server: &Server) -> Problem {
    let link = server.link(MAIN_ROOM).expect("the main room is open until the end");
    let mut events = link.subscribe();
    let snapshot = link.snapshot();
    let mut warnings = Warnings::default();
    let _watcher = Watcher::start(link.clone());
    warn(snapshot.realm.iter().flat_map(|realm| &realm.atlas.notes));
    warn(snapshot.spaces.iter().flat_map(|space| &space.place.notes));
    let assets = snapshot.scene_states.values().flat_map(|scene_state| scene_state.assets.values());
    for asset in assets {
        if let Err(problem) = &**asset {
            warn([&problem.clone().into_warning()]);
        }
    }
    drop(snapshot);
    loop {
        if let Err(problem) = link.published().await {
            return problem;
        }
        use enfilade_messages::event::Event::{StoreError, VisitorSpawned};
        for timed in events.take() {
            match timed.event {
                VisitorSpawned { .. } => {}
                StoreError { message, .. } => warn([&Problem::new(Code::Store, message).into_warning()]),
                event => warnings.on_event(&event, &link.snapshot()),
            }
        }
    }
}

/// Listens on `HOST:PORT`, on a host with the default port, or on a port of loopback.
async fn bind(typed: &str) -> Result<TcpListener> {
    let port = typed.trim_start_matches(':').parse::<u16>();
    let address = typed.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    let bound = match (port, address) {
        (_, Ok(address)) => TcpListener::bind((address, DEFAULT_PORT)).await,
        (Ok(port), _) => TcpListener::bind(("127.0.0.1", port)).await,
        _ if typed.contains(':') => TcpListener::bind(typed).await,
        _ => TcpListener::bind((typed, DEFAULT_PORT)).await,
    };
    let message = |error| format!("it cannot be listened on: {error}; choose another, such as --listen 127.0.0.1:0");
    bound.map_err(|error| Problem::new(Code::Listen, message(error)).in_file(typed))
}

fn state_folder(app_context: &AppContext) -> Result<&Path> {
    let no_home =
        || Problem::new(Code::Setting, "there is no home folder; set ENFILADE_HOME, or give --store and --admin-token");
    app_context.state().ok_or_else(no_home)
}

/// The path of a world's own SQLite store in the state folder, which is named after the world's identity.
fn default_store(app_context: &AppContext, target: &Target) -> Result<PathBuf> {
    let state = state_folder(app_context)?;
    let id = identify(state, &target.url)?;
    let file_for = |key: &str| stores::default_path(state, key);
    let own = file_for(&id.key);
    std::fs::create_dir_all(folder_of(&own)).map_err(|error| unwritable(folder_of(&own), error))?;
    // Release 0.1 named the store of a world on the network after its signed URL.
    let signed = Some(file_for(&target.url)).filter(|store| id.path.is_none() && store.exists());
    Ok(signed.unwrap_or(own))
}

/// Writes a capture's corrections into a space file beside the store, and returns that file as the target. Guests read
/// it, and so orient the capture as the server does.
fn save_corrections(app_context: &AppContext, target: &Target, store: &Path) -> Result<Target> {
    let store = if as_url(store).is_some() { &default_store(app_context, target)? } else { store };
    let place = app_context.load(target, None)?;
    let path = store.with_added_extension("space.json");
    if !place.space_def.bare {
        return Err(Problem::new(
            Code::Usage,
            "only a splat file can be served with corrections; write them into this one",
        )
        .in_file(&target.url));
    }
    init::save(&place, &path)?;
    Ok(Target::new(stable_url(&path.to_string_lossy())))
}

/// The admin token that this user's servers have unless they are given another, if one has been made.
pub(super) fn saved_token(state_folder: &Path) -> Option<String> {
    let text = json::text(&std::fs::read(state_folder.join("admin-token")).ok()?).ok()?;
    Some(text.trim().to_owned()).filter(|token| !token.is_empty())
}

/// Returns the saved admin token and its file's path, and makes the token if there is none yet.
fn default_token(app_context: &AppContext) -> Result<(String, PathBuf)> {
    let folder = state_folder(app_context)?;
    let fresh = new_token()?;
    let path = folder.join("admin-token");
    let make = || {
        let mut file = std::fs::create_dir_all(folder).and_then(|()| owner_only_options().open(&path))?;
        // The lock makes two servers that start at once agree on one token.
        file.lock()?;
        if file.metadata()?.len() == 0 { writeln!(file, "{fresh}") } else { Ok(()) }
    };
    make().map_err(|error| unwritable(&path, error))?;
    let unusable =
        || Problem::new(Code::Setting, "it holds no token; delete it, and one will be made").in_file(path.display());
    Ok((saved_token(folder).ok_or_else(unusable)?, path))
}
