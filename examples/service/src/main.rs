//! Two worlds inside an axum service, on its own tokio runtime, with a guest book in SQLite.
//!
//! ```sh
//! cargo run &
//! curl -X PUT localhost:3000/hall/7 -H 'content-type: application/json' -d 1.5   # join, and walk at 1.5 m/s
//! curl localhost:3000/hall/7                                                     # where they are
//! curl localhost:3000/guests
//! ```

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use enfilade_actors::{Events, Link, Options, Pace, Runtime};
use enfilade_assets::Library;
use enfilade_assets::source::{Blob, Files};
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::geometry::Pose;
use enfilade_messages::id::VisitorId;
use enfilade_messages::visitor::Intent;
use enfilade_messages::{Code, Problem};
use sqlx::SqlitePool;
use sqlx::sqlite::SqlitePoolOptions;
use tokio::net::TcpListener;

const WORLDS: [(&str, &str); 2] =
    [("hall", include_str!("../worlds/hall.json")), ("yard", include_str!("../worlds/yard.json"))];

/// An asset source of our own. It could as well be a bucket or a database.
struct BuiltIn;

impl Files for BuiltIn {
    fn open(&self, url: &str) -> Result<Blob, Problem> {
        let found =
            WORLDS.iter().find(|(name, _)| *name == url).map(|(_, text)| Blob::from_vec(url, text.as_bytes().into()));
        found.ok_or_else(|| Problem::new(Code::Unreadable, "there is no such file").in_file(url))
    }
}

struct Service {
    worlds: BTreeMap<String, Link>,
    database: SqlitePool,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    serve(TcpListener::bind("127.0.0.1:3000").await?, async { _ = tokio::signal::ctrl_c().await }).await
}

async fn serve(listener: TcpListener, until: impl Future<Output = ()> + Send + 'static) -> Result<(), Box<dyn Error>> {
    let database = SqlitePoolOptions::new().max_connections(1).connect("sqlite::memory:").await?;
    sqlx::query("CREATE TABLE guests (space TEXT, visitor INTEGER)").execute(&database).await?;

    let mut runtimes = Vec::new();
    let mut worlds = BTreeMap::new();
    for (name, _) in WORLDS {
        let library = Library::default().with_files(Arc::new(BuiltIn));
        let runtime = Runtime::start(Options::default().with_pace(Pace::RealTime).with_library(library)).await?;
        runtime.open(Target::new(name)).await?;
        tokio::spawn(keep_guest_book(runtime.link().subscribe(), database.clone()));
        worlds.insert(name.to_owned(), runtime.link().clone());
        runtimes.push(runtime);
    }

    let routes =
        Router::new().route("/guests", get(guests)).route("/{world}/{visitor}", get(pose).put(walk).delete(leave));
    axum::serve(listener, routes.with_state(Arc::new(Service { worlds, database })))
        .with_graceful_shutdown(until)
        .await?;
    for runtime in runtimes {
        runtime.shut_down().await?;
    }
    Ok(())
}

async fn keep_guest_book(mut events: Events, database: SqlitePool) -> sqlx::Result<()> {
    while let Some(timed) = events.next().await {
        if let Event::VisitorSpawned { visitor, space } = timed.event {
            sqlx::query("INSERT INTO guests VALUES (?, ?)").bind(&*space.0).bind(visitor.0).execute(&database).await?;
        }
    }
    Ok(())
}

type Shared = State<Arc<Service>>;
type Who = Path<(String, VisitorId)>;

async fn guests(State(service): Shared) -> Result<Json<Vec<(String, u32)>>, StatusCode> {
    let rows = sqlx::query_as("SELECT space, visitor FROM guests ORDER BY space").fetch_all(&service.database).await;
    rows.map(Json).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

async fn pose(State(service): Shared, Path((world, visitor)): Who) -> Result<Json<Pose>, StatusCode> {
    let snapshot = service.worlds.get(&world).ok_or(StatusCode::NOT_FOUND)?.snapshot();
    Ok(Json(snapshot.visitor(visitor).ok_or(StatusCode::NOT_FOUND)?.current.pose))
}

async fn walk(State(service): Shared, Path((world, visitor)): Who, Json(forward): Json<f64>) -> StatusCode {
    service.send(&world, [Command::Join(visitor), Command::Steer(visitor, Intent::default().with_forward(forward))])
}

async fn leave(State(service): Shared, Path((world, visitor)): Who) -> StatusCode {
    service.send(&world, [Command::Leave(visitor)])
}

impl Service {
    fn send(&self, world: &str, commands: impl IntoIterator<Item = Command>) -> StatusCode {
        match self.worlds.get(world).map(|link| commands.into_iter().all(|command| link.send(command))) {
            Some(true) => StatusCode::ACCEPTED,
            Some(false) => StatusCode::SERVICE_UNAVAILABLE,
            None => StatusCode::NOT_FOUND,
        }
    }
}

#[cfg(test)]
mod tests;
