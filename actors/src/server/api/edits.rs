//! Layers, waypoints and corridors as resources, and the world's file.

use std::path::Path as FilePath;

use axum::body::Bytes;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, delete, get};
use axum::{Json, Router};
use enfilade_assets::WorldSource;
use enfilade_assets::source::{is_remote, resolve};
use enfilade_messages::atlas::plain_path;
use enfilade_messages::definition::Layer;
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::{Code, Problem};
use serde_json::{Map, Value, json};

use super::{AdminRoom, Failure, RoomName, admin_of, bad_request, not_found, read};
use crate::server::Server;

pub(super) fn routes() -> Router<Server> {
    Router::new()
        .route("/layers", collection(|_, key| Subject::Layer(key)))
        .route("/layers/{layer}", item(|_, key| Subject::Layer(key)))
        .route("/layers/{layer}/waypoints", collection(Subject::Waypoint))
        .route("/layers/{layer}/waypoints/{waypoint}", item(Subject::Waypoint))
        .route("/corridors", collection(|_, key| Subject::Corridor(key)))
        .route("/corridors/{corridor}", item(|_, key| Subject::Corridor(key)))
        .route("/world", get(text))
        .route("/edits", delete(revert))
}

/// Names something by the first key in a path, and its own.
type SubjectOf = fn(String, String) -> Subject;

/// The first and the last key in a path; empty if it has none.
struct PathKeys(String, String);

impl FromRequestParts<Server> for PathKeys {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, server: &Server) -> Result<Self, Failure> {
        let Path(all) = Path::<Vec<(String, String)>>::from_request_parts(parts, server).await.map_err(bad_request)?;
        // A host's prefix may have parameters too.
        let named = |wanted: &str| all.iter().rfind(|(name, _)| name == wanted).map(|(_, key)| key.clone());
        let last = named("waypoint").or(named("corridor")).or(named("layer"));
        Ok(Self(named("layer").unwrap_or_default(), last.unwrap_or_default()))
    }
}

fn collection(name: SubjectOf) -> MethodRouter<Server> {
    let list = async move |admin_room: AdminRoom, PathKeys(layer, _): PathKeys| {
        siblings(&admin_room.room.world_revision.load().world_source, &name(layer, String::new())).map(Json)
    };
    let create = async move |admin_room: AdminRoom, PathKeys(layer, _): PathKeys, body: Bytes| {
        let fields: Map<String, Value> = read(&body)?;
        let key = fields.get("key").and_then(Value::as_str).ok_or_else(|| bad_request("it needs a \"key\""))?;
        apply(admin_room, Edit { subject: name(layer, key.to_owned()), change: Change::Create(fields) }).await
    };
    get(list).post(create)
}

fn item(name: SubjectOf) -> MethodRouter<Server> {
    let show = async move |admin_room: AdminRoom, PathKeys(layer, key): PathKeys| {
        find(&admin_room.room.world_revision.load().world_source, &name(layer, key))
    };
    let change = async move |method: Method, admin_room: AdminRoom, PathKeys(layer, key): PathKeys, body: Bytes| {
        let change = match method {
            Method::POST => Change::Create(read(&body)?),
            Method::PUT => Change::Put(read(&body)?),
            Method::PATCH => Change::Patch(read(&body)?),
            _ => Change::Remove,
        };
        apply(admin_room, Edit { subject: name(layer, key), change }).await
    };
    get(show).post(change).put(change).patch(change).delete(change)
}

async fn apply(AdminRoom { room, admin }: AdminRoom, edit: Edit) -> Result<Response, Failure> {
    let before = room.world_revision.load_full();
    let subject = edit.subject.clone();
    check_map(&before.world_source, &edit)?;
    Ok(match find(&room.edit(edit, admin).await?.world_source, &subject) {
        Ok(found) if before.world_source.has(&subject) => found.into_response(),
        Ok(found) => (StatusCode::CREATED, found).into_response(),
        Err(_) => StatusCode::NO_CONTENT.into_response(),
    })
}

/// A layer's files are served, so an admin who is elsewhere may not name just any on this machine.
fn check_map(world_source: &WorldSource, Edit { subject, change }: &Edit) -> Result<(), Problem> {
    let (Subject::Layer(_), Change::Create(fields) | Change::Put(fields) | Change::Patch(fields)) = (subject, change)
    else {
        return Ok(());
    };
    let Some(map) = fields.get("map").and_then(Value::as_str).map(|map| resolve(&world_source.url, map)).transpose()?
    else {
        return Ok(());
    };
    let folder = plain_path(&world_source.url).parent().map(FilePath::to_owned).unwrap_or_default();
    let inside = plain_path(&map).strip_prefix(&folder).map(|rest| rest.is_relative() && !rest.starts_with(".."));
    if inside == Ok(true)
        || is_remote(&map)
        || world_source.atlas.layers().iter().any(|it| world_source.atlas.is_map(it, &map))
    {
        return Ok(());
    }
    let message = "it must be in the folder of the world's file, or be a URL or another layer's map";
    Err(Problem::new(Code::Invalid, message).at("map"))
}

/// A layer as its file would have it.
pub(super) fn as_written(world_source: &WorldSource, layer: &Layer) -> Layer {
    layer.clone().with_map(world_source.relative(&layer.map).to_owned())
}

/// The list that a subject is in, or would be.
fn siblings(world_source: &WorldSource, subject: &Subject) -> Result<Value, Failure> {
    Ok(match subject {
        Subject::Layer(_) => {
            world_source.atlas.layers().iter().map(|layer| json!(as_written(world_source, layer))).collect()
        }
        Subject::Waypoint(layer, _) => {
            json!(
                world_source
                    .layer(layer)
                    .ok_or_else(|| not_found(format!("no layer has the key {layer:?}")))?
                    .waypoints
            )
        }
        _ => json!(world_source.atlas.corridors),
    })
}

fn find(world_source: &WorldSource, subject: &Subject) -> Result<Json<Value>, Failure> {
    let all = siblings(world_source, subject)?;
    let key = subject.key();
    let found = all.as_array().into_iter().flatten().find(|item| item["key"] == key);
    found.cloned().map(Json).ok_or_else(|| not_found(format!("no {} has the key {key:?}", subject.kind())))
}

async fn text(admin_room: AdminRoom) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], admin_room.room.world_revision.load().world_source.text.clone())
}

async fn revert(State(server): State<Server>, RoomName(room): RoomName, request: Parts) -> Result<StatusCode, Failure> {
    server.0.rooms.revert(room, admin_of(&request)).await?;
    Ok(StatusCode::NO_CONTENT)
}
