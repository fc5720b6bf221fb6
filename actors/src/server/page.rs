//! Serves the page that browsers join through, with its code and its poster.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{OriginalUri, Path, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use enfilade_messages::snapshot::Snapshot;

use super::api::Failure;
use super::{MAIN_ROOM, Server, off_thread};

/// A world may name files on any host, and so may `?open=`.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src 'self'; \
    style-src 'self'; img-src 'self' data:; media-src blob:; connect-src *; base-uri 'none'; form-action 'none'";
const WITHOUT_PAGE: &str = "This server has no web page. Join it with `enfilade join` and this address.\n\
    Its dashboard is at /admin.\n";

/// The browser client, which the `enfilade` command has built into it.
#[doc(hidden)]
pub trait Page: Send + Sync {
    /// The page's HTML. It is given the world's name, and has a poster, only if anybody may see the world.
    fn html(&self, public_name: Option<&str>) -> String;

    /// One of the client's files, by its path from the page.
    fn file(&self, path: &str) -> Option<&'static [u8]>;

    /// A JPEG of the first view of a snapshot's world, if its first space has loaded.
    fn poster(&self, snapshot: &Snapshot) -> Option<Vec<u8>>;
}

pub(super) fn routes() -> Router<Server> {
    Router::new()
        .route("/", get(index))
        .route("/enfilade.js", get(|State(server)| async move { client_file(&server, "enfilade.js") }))
        .route("/enfilade/poster.jpg", get(poster))
        .route("/enfilade/{name}", get(hashed_file))
}

async fn index(
    State(server): State<Server>,
    OriginalUri(uri): OriginalUri,
    request: Parts,
) -> Result<Response, Failure> {
    // The page's URLs are relative, so under a prefix its address must end with a slash.
    if let Some(last) = uri.path().rsplit('/').next().filter(|last| !last.is_empty()) {
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        return Ok(Redirect::temporary(&format!("./{last}/{query}")).into_response());
    }
    let Some(page) = &server.options().page else { return Ok(WITHOUT_PAGE.into_response()) };
    server.options().check_host(&request)?;
    let snapshot = public_snapshot(&server);
    let name = snapshot.as_ref().and_then(|snapshot| Some(snapshot.realm.as_ref()?.atlas.name.as_str()));
    Ok(respond("index.html", page.html(name).into()))
}

async fn hashed_file(State(server): State<Server>, Path(name): Path<String>) -> Response {
    client_file(&server, &format!("enfilade/{name}"))
}

fn client_file(server: &Server, path: &str) -> Response {
    match server.options().page.as_ref().and_then(|page| page.file(path)) {
        Some(contents) => respond(path, contents.into()),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

/// Draws the poster when it is first asked for, and again after each edit of the world.
async fn poster(State(server): State<Server>, request: Parts) -> Result<Response, Failure> {
    server.options().check_host(&request)?;
    let mut drawn = server.0.poster.lock().await;
    let Some((page, snapshot)) = server.options().page.clone().zip(public_snapshot(&server)) else {
        return Ok(StatusCode::NOT_FOUND.into_response());
    };
    let revision = snapshot.realm.as_ref().map(|realm| (realm.generation, realm.revision));
    if drawn.as_ref().is_none_or(|drawn| drawn.revision != revision) {
        let jpeg = off_thread(move || Ok(page.poster(&snapshot))).await.ok().flatten();
        *drawn = jpeg.map(|jpeg| Poster { revision, jpeg: jpeg.into() });
    }
    Ok(drawn.as_ref().map_or(StatusCode::NOT_FOUND.into_response(), |drawn| respond("poster.jpg", drawn.jpeg.clone())))
}

/// The poster that was last drawn.
pub(super) struct Poster {
    /// The generation and the revision of the world that it shows.
    revision: Option<(u32, u32)>,
    jpeg: Bytes,
}

/// The main room's snapshot, unless guests need an invitation.
fn public_snapshot(server: &Server) -> Option<Arc<Snapshot>> {
    server.link(MAIN_ROOM).filter(|_| server.options().invitation.is_none()).map(|link| link.snapshot())
}

fn respond(path: &str, contents: Bytes) -> Response {
    let kind = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("jpg") => "image/jpeg",
        _ => "application/octet-stream",
    };
    let is_hashed = path.starts_with("enfilade/");
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, if is_hashed { "max-age=31536000, immutable" } else { "no-cache" }),
    ];
    (headers, contents).into_response()
}
