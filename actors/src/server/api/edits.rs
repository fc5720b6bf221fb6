//! The REST routes that read and edit layers, waypoints and corridors, fetch the world's text, and revert its edits.

use std::path::Path as FilePath;

use axum::body::Bytes;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, delete, get};
use axum::{Json, Router};
use enfilade_assets::source::{is_remote, resolve};
use enfilade_authoring::WorldSource;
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

/// Makes an edit's subject from the key of the layer in a path, and the subject's own key.
type SubjectOf = fn(String, String) -> Subject;

/// The key of the layer in a path, and the path's last key. Either is empty if the path has none.
struct PathKeys {
    layer: String,
    key: String,
}

impl FromRequestParts<Server> for PathKeys {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, server: &Server) -> Result<Self, Failure> {
        let Path(all) = Path::<Vec<(String, String)>>::from_request_parts(parts, server).await.map_err(bad_request)?;
        // A host's prefix may have parameters too, so the last one of each name is taken.
        let named = |wanted: &str| all.iter().rfind(|(name, _)| name == wanted).map(|(_, key)| key.clone());
        let last = named("waypoint").or(named("corridor")).or(named("layer"));
        Ok(Self { layer: named("layer").unwrap_or_default(), key: last.unwrap_or_default() })
    }
}

/// The routes that list the subjects of one kind, and create one.
fn collection(name: SubjectOf) -> MethodRouter<Server> {
    let list = async move |admin_room: AdminRoom, PathKeys { layer, .. }: PathKeys| {
        siblings(&admin_room.room.world_revision.load().world_source, &name(layer, String::new())).map(Json)
    };
    let create = async move |admin_room: AdminRoom, PathKeys { layer, .. }: PathKeys, body: Bytes| {
        let fields: Map<String, Value> = read(&body)?;
        let key = fields.get("key").and_then(Value::as_str).ok_or_else(|| bad_request("it needs a \"key\""))?;
        apply(admin_room, Edit { subject: name(layer, key.to_owned()), change: Change::Create(fields) }).await
    };
    get(list).post(create)
}

/// The routes that show, create, replace, patch and remove one subject.
fn item(name: SubjectOf) -> MethodRouter<Server> {
    let show = async move |admin_room: AdminRoom, PathKeys { layer, key }: PathKeys| {
        find(&admin_room.room.world_revision.load().world_source, &name(layer, key))
    };
    let change = async move |method: Method, admin_room: AdminRoom, PathKeys { layer, key }: PathKeys, body: Bytes| {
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

/// Makes an edit, and responds with its subject as that now is.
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

/// Checks the map that an edit gives a layer. A layer's files are served, so a remote admin must not be able to name
/// just any file on this machine.
fn check_map(world_source: &WorldSource, Edit { subject, change }: &Edit) -> Result<(), Problem> {
    let (Subject::Layer(_), Change::Create(fields) | Change::Put(fields) | Change::Patch(fields)) = (subject, change)
    else {
        return Ok(());
    };
    let Some(map) = fields.get("map").and_then(Value::as_str) else { return Ok(()) };
    let map = resolve(&world_source.url, map)?;
    let folder = plain_path(&world_source.url).parent().map(FilePath::to_owned).unwrap_or_default();
    let is_in_folder =
        plain_path(&map).strip_prefix(&folder).is_ok_and(|rest| rest.is_relative() && !rest.starts_with(".."));
    let atlas = &world_source.atlas;
    if is_in_folder || is_remote(&map) || atlas.layers().iter().any(|layer| atlas.is_map(layer, &map)) {
        return Ok(());
    }
    let message = "it must be in the folder of the world's file, or be a URL or another layer's map";
    Err(Problem::new(Code::Invalid, message).at("map"))
}

/// A layer as the world's file would have it, with a relative path to its map.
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
            let missing = || not_found(format!("no layer has the key {layer:?}"));
            json!(world_source.layer(layer).ok_or_else(missing)?.waypoints)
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
