//! Calls a server's REST API.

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

/// An edit may have a map to fetch, and a room to open first.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_ANSWER_BYTES: usize = 64 << 20;

/// An admin's way into a room, with the token that its URL has.
#[derive(Clone)]
pub struct Admin(pub(super) Arc<Servers>);

impl Admin {
    /// Nothing is sent yet. Loopback addresses never go through a proxy.
    pub fn new(url: ServerUrl, uses_proxy: bool) -> Result<Self> {
        Servers::new(&url, &[], uses_proxy).map(Self)
    }

    /// Reads what is at a path under `/api`, such as `["layers", "hall"]`.
    pub async fn get<T: DeserializeOwned>(&self, path: &[&str]) -> Result<T> {
        let answer = self.call(Method::GET, path, None).await?;
        serde_json::from_slice(&answer)
            .map_err(|error| self.unreachable_problem(format!("its answer made no sense: {error}")))
    }

    /// Makes an edit. Once this has returned, it is stored and live.
    pub async fn edit(&self, Edit { subject, change }: &Edit) -> Result<()> {
        // It is made in its list, where a key that no path could carry is refused with the reason.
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
        fields.iter_mut().for_each(|fields| _ = fields.insert("key".to_owned(), subject.key().into()));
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
        // A URL would take these as steps along its path, and so name something else.
        if let Some(odd) = path.iter().find(|segment| matches!(**segment, "" | "." | "..")) {
            return Err(Problem::new(Code::Dangling, format!("nothing is called {odd:?}")));
        }
        // A server closes an idle connection, and a runtime that runs only during calls would not notice.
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

/// Makes requests of one server. It follows no redirect, since a token goes with them.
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
        Ok(Self {
            http: client(uses_proxy && !url.is_loopback(), |builder| {
                builder.redirect(reqwest::redirect::Policy::none())
            })?,
            url,
        })
    }

    pub(super) fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.url.token.iter().fold(self.http.request(method, self.url.route(path)), RequestBuilder::bearer_auth)
    }
}

/// Why a request was turned down: in the server's own words, if it was a server that did so.
pub(super) async fn problem_from_response(response: Response) -> Problem {
    let advice = match response.status() {
        status if status.is_redirection() => "use the URL that it redirects to",
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "it may need a token",
        _ => "is that the URL that `enfilade serve` printed?",
    };
    let unknown = Problem::new(Code::Denied, format!("it answered {}; {advice}", response.status()));
    body_of(response).await.ok().and_then(|body| serde_json::from_slice(&body).ok()).unwrap_or(unknown)
}

/// As much of it as could make sense.
async fn body_of(mut response: Response) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() < MAX_ANSWER_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    Ok(body)
}
