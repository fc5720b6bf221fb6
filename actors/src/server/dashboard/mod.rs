//! Serves the dashboard's static files, which are built into the program. The page gets all its data from the API.

use axum::Router;
use axum::extract::{Path, RawQuery};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;

use super::Server;

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
                      img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! page {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = page![
    "actors.js",
    "api.js",
    "audit.js",
    "cluster.js",
    "dom.js",
    "editor.js",
    "forms.js",
    "graph.js",
    "header.js",
    "layout.js",
    "main.js",
    "plan.js",
    "session.js",
    "style.css",
    "viewport.js",
    "visitors.js",
];

pub(super) fn routes() -> Router<Server> {
    // The page's URLs are relative, so its address must not end with a slash.
    let without_slash = |RawQuery(query): RawQuery| async move {
        Redirect::temporary(&format!("../admin{}", query.map(|query| format!("?{query}")).unwrap_or_default()))
    };
    Router::new().route("/admin", get(index)).route("/admin/", get(without_slash)).route("/dashboard/{name}", get(file))
}

async fn index() -> Response {
    respond("text/html; charset=utf-8", include_str!("page/index.html"))
}

async fn file(Path(name): Path<String>) -> Response {
    let kind = if name.ends_with(".css") { "text/css; charset=utf-8" } else { "text/javascript; charset=utf-8" };
    let found = FILES.iter().find(|(other, _)| *other == name);
    found.map_or(StatusCode::NOT_FOUND.into_response(), |(_, text)| respond(kind, text))
}

fn respond(kind: &'static str, text: &'static str) -> Response {
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, text).into_response()
}
