//! The admin's REST API: its routes, the check of the admin token that guards them all, the lookup of a request's room,
//! and its error responses.

mod edits;
mod overview;
mod plan;
mod visitors;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequestParts, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post, put};
use axum::{Json, Router};
use enfilade_assets::json;
use enfilade_assets::source::is_remote;
use enfilade_authoring::RequestError;
use enfilade_messages::{Code, Problem};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::room::Room;
use super::{Pass, Server};

const MAX_BODY_BYTES: usize = 64 << 10;

pub(super) fn routes(server: &Server) -> Router<Server> {
    let unknown = async || Failure(StatusCode::NOT_FOUND, Problem::new(Code::Usage, "the API has no such route"));
    edits::routes()
        .route("/layers/{layer}/plan", get(plan::plan))
        .route("/overview", get(overview::overview))
        .route("/actors", get(overview::actors))
        .route("/audit", get(overview::audit))
        .route("/draining", put(async |server| drain(server, true)).delete(async |server| drain(server, false)))
        .route("/visitors", get(visitors::list))
        .route("/visitors/{who}", delete(visitors::dismiss).get(visitors::one))
        .route("/visitors/{who}/unlock", post(visitors::unlock))
        .route("/visitors/{who}/teleport", post(visitors::teleport))
        .fallback(unknown)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(server.clone(), guard))
}

fn drain(State(server): State<Server>, is_draining: bool) -> Result<StatusCode, Failure> {
    Ok(server.set_draining(is_draining).map(|()| StatusCode::NO_CONTENT)?)
}

/// Lets only admins through, and adds their [`Pass`] to the request.
async fn guard(State(server): State<Server>, request: Request, next: Next) -> Result<Response, Failure> {
    let (mut parts, body) = request.into_parts();
    let pass = server.options().pass(&parts, None).ok().filter(|pass| pass.is_admin).ok_or_else(|| {
        let message = "this needs the admin token, as \"Authorization: Bearer TOKEN\"";
        Failure(StatusCode::UNAUTHORIZED, Problem::new(Code::Denied, message))
    })?;
    server.options().check_origin(&parts, true)?;
    parts.extensions.insert(pass);
    let mut response = next.run(Request::from_parts(parts, body)).await;
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    Ok(response)
}

/// The value of `?room=`, which is empty for the main room.
pub(super) struct RoomName(pub String);

impl FromRequestParts<Server> for RoomName {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Server) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Fields {
            room: Option<String>,
        }
        let Query(Fields { room }) = Query::try_from_uri(&parts.uri).map_err(bad_request)?;
        Ok(Self(room.unwrap_or_default()))
    }
}

/// The room that a request is for, opened if need be, and the admin who made the request.
struct AdminRoom {
    room: Arc<Room>,
    /// The admin's name in the audit trail.
    admin: String,
}

impl FromRequestParts<Server> for AdminRoom {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, server: &Server) -> Result<Self, Failure> {
        let room =
            server.0.rooms.open(&RoomName::from_request_parts(parts, server).await?.0).await.map_err(Problem::from)?;
        Ok(Self { room, admin: admin_of(parts) })
    }
}

fn admin_of(request: &Parts) -> String {
    request.extensions.get::<Pass>().and_then(|pass| pass.name.clone()).unwrap_or_else(|| "admin".to_owned())
}

/// Parses a body as a JSON file would be parsed, whatever its content type.
fn read<T: DeserializeOwned>(body: &Bytes) -> Result<T, Failure> {
    json::text(body).and_then(|text| json::parse(&text)).map_err(|problem| Failure(StatusCode::BAD_REQUEST, problem))
}

/// An error response, whose body is the problem as JSON.
pub(super) struct Failure(pub StatusCode, pub Problem);

fn bad_request(why: impl ToString) -> Failure {
    Failure(StatusCode::BAD_REQUEST, Problem::new(Code::Syntax, why.to_string()))
}

pub(super) fn not_found(message: String) -> Failure {
    Failure(StatusCode::NOT_FOUND, Problem::new(Code::Dangling, message))
}

impl From<RequestError> for Failure {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::NotFound(problem) => Self(StatusCode::NOT_FOUND, problem),
            RequestError::Other(problem) => problem.into(),
        }
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        let status = match problem.code {
            Code::Taken => StatusCode::CONFLICT,
            Code::Store | Code::Crashed | Code::Cancelled => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::UNPROCESSABLE_ENTITY,
        };
        Self(status, without_fetched_text(problem))
    }
}

/// Hides the details of a problem in a remote file. They can quote the file, and the server may be able to fetch files
/// that a remote admin cannot.
fn without_fetched_text(problem: Problem) -> Problem {
    let is_about_fetching = matches!(problem.code, Code::Unreadable | Code::Refused) || problem.code.may_pass();
    if !is_remote(&problem.file) || (is_about_fetching && problem.path.is_empty()) {
        return problem;
    }
    Problem::new(problem.code, "it was fetched but cannot be used; `enfilade check` on its URL says why")
        .in_file(problem.file)
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let challenge = (self.0 == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (self.0, challenge, Json(self.1)).into_response()
    }
}
