//! [`Admin`], a client of a server's REST API, which edits the world, and unlocks waypoints for visitors or teleports
//! them. The HTTP client that adds the token, which also opens the WebSocket, is here too.

use std::sync::Arc;
use std::time::Duration;

use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::{Code, Problem, Result};
use reqwest::{Method, RequestBuilder, Response, StatusCode, header};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::ServerUrl;
use super::failover::Servers;
use crate::web::{cause_of, client};

/// The timeout is long because an edit may have to open a room and fetch a map first.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_ANSWER_BYTES: usize = 64 << 20;

/// A client of a room's REST API, which authenticates with the token in its URL.
#[derive(Clone)]
pub struct Admin(pub(super) Arc<Servers>);

impl Admin {
    /// Creates a client without sending anything. Loopback addresses never go through a proxy.
    pub fn new(url: ServerUrl, uses_proxy: bool) -> Result<Self> {
        Servers::new(&url, &[], uses_proxy).map(Self)
    }

    /// Reads what is at a path under `/api`, such as `["layers", "hall"]`.
    pub async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T> {
        let answer = self.call(Method::GET, path, None).await?;
        serde_json::from_slice(&answer)
            .map_err(|error| self.unreachable_problem(format!("its answer made no sense: {error}")))
    }

    /// Makes an edit. Once this has returned, the edit is stored and live.
    pub async fn edit(&self, Edit { subject, change }: &Edit) -> Result<()> {
        // A new item is posted to its collection with its key in the body, so that the server can explain why it
        // refuses a key that no URL path could carry.
        let (method, fields, key) = match change {
            Change::Create(fields) => (Method::POST, Some(fields), None),
            Change::Put(fields) => (Method::PUT, Some(fields), Some(subject.key())),
            Change::Patch(fields) => (Method::PATCH, Some(fields), Some(subject.key())),
            _ => (Method::DELETE, None, Some(subject.key())),
        };
        let mut path = match subject {
            Subject::Layer(_) => vec!["layers"],
            Subject::Waypoint(layer, _) => vec!["layers", layer, "waypoints"],
            _ => vec!["corridors"],
        };
        path.extend(key);
        let mut fields = fields.cloned();
        if let Some(fields) = &mut fields {
            fields.insert("key".to_owned(), subject.key().into());
        }
        self.call(method, &path, fields.map(Value::from)).await.map(drop)
    }

    /// The text of the world's file, with every edit.
    pub async fn export(&self) -> Result<String> {
        enfilade_assets::json::text(&self.call(Method::GET, &["world"], None).await?)
    }

    /// Forgets every edit, and reads the world's file again.
    pub async fn revert(&self) -> Result<()> {
        self.call(Method::DELETE, &["edits"], None).await.map(drop)
    }

    /// Gives a waypoint to the visitor with this id or name.
    pub async fn unlock(&self, visitor: &str, waypoint: &str) -> Result<()> {
        let body = json!({ "waypoint": waypoint });
        self.call(Method::POST, &["visitors", visitor, "unlock"], Some(body)).await.map(drop)
    }

    /// Takes the visitor with this id or name to a waypoint.
    pub async fn teleport(&self, visitor: &str, waypoint: &str) -> Result<()> {
        let body = json!({ "waypoint": waypoint });
        self.call(Method::POST, &["visitors", visitor, "teleport"], Some(body)).await.map(drop)
    }

    async fn call(&self, method: Method, path: &[&str], body: Option<Value>) -> Result<Vec<u8>> {
        // A URL would resolve these segments as path navigation, and so name something else.
        if let Some(odd) = path.iter().find(|segment| matches!(**segment, "" | "." | "..")) {
            return Err(Problem::new(Code::Dangling, format!("nothing is called {odd:?}")));
        }
        // Connections are not reused: a server closes an idle one, and a tokio runtime that runs only during calls
        // would not notice.
        let request = self
            .0
            .current()
            .request(method, &[&["api"], path].concat())
            .header(header::CONNECTION, "close")
            .timeout(REQUEST_TIMEOUT);
        let request = match body {
            Some(body) => request.header(header::CONTENT_TYPE, "application/json").body(body.to_string()),
            None => request,
        };
        let unreachable = |error| self.unreachable_problem(format!("it cannot be reached: {}", cause_of(&error)));
        let response = request.send().await.map_err(unreachable)?;
        match response.status() {
            status if status.is_success() => body_of(response).await.map_err(unreachable),
            StatusCode::UNAUTHORIZED => {
                Err(Problem::new(Code::Denied, "this needs its admin token").in_file(&self.0.current().url))
            }
            _ => Err(problem_from_response(response).await),
        }
    }

    fn unreachable_problem(&self, message: String) -> Problem {
        Problem::new(Code::Unreachable, message).in_file(&self.0.current().url)
    }
}

/// Makes HTTP requests to one server. It follows no redirects, since the requests carry a token.
pub(super) struct HttpClient {
    pub url: ServerUrl,
    http: reqwest::Client,
}

impl HttpClient {
    pub(super) fn new(url: ServerUrl, uses_proxy: bool) -> Result<Self> {
        let is_token = |token: &String| token.len() <= 256 && token.bytes().all(|byte| byte.is_ascii_graphic());
        if !url.token.iter().all(is_token) {
            return Err(Problem::new(Code::Usage, "a token is up to 256 ASCII letters, digits or punctuation marks"));
        }
        let http =
            client(uses_proxy && !url.is_loopback(), |builder| builder.redirect(reqwest::redirect::Policy::none()))?;
        Ok(Self { url, http })
    }

    pub(super) fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let request = self.http.request(method, self.url.route(path));
        match &self.url.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }
}

/// The error for a refused request: the problem in the response's body if an Enfilade server sent one, or else advice
/// based on the status.
pub(super) async fn problem_from_response(response: Response) -> Problem {
    let advice = match response.status() {
        status if status.is_redirection() => "use the URL that it redirects to",
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "it may need a token",
        _ => "is that the URL that `enfilade serve` printed?",
    };
    let fallback = Problem::new(Code::Denied, format!("it answered {}; {advice}", response.status()));
    body_of(response).await.ok().and_then(|body| serde_json::from_slice(&body).ok()).unwrap_or(fallback)
}

/// Reads a response's body, and stops once it has `MAX_ANSWER_BYTES`.
async fn body_of(mut response: Response) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < MAX_ANSWER_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    Ok(body)
}
