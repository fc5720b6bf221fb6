//! Serves `/world.json` and the world's files over HTTP, with range requests and conditional requests.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use enfilade_assets::source::{Blob, ReadAt};
use enfilade_authoring::{FileCopy, Served};
use enfilade_messages::{Code, Problem, Result};
use headers::{
    AcceptRanges, ContentLength, ContentRange, ETag, HeaderMapExt, IfModifiedSince, IfNoneMatch, IfRange, LastModified,
};
use tokio::sync::OnceCell;

use super::api::{Failure, RoomName, not_found};
use super::{Server, off_thread};

const CHUNK_BYTES: u64 = 256 << 10;

/// The files that are not on this machine's disk. Each is generated or hashed on its first request, and then kept.
#[derive(Default)]
pub(super) struct FileCache(Mutex<BTreeMap<String, Arc<OnceCell<ServedFile>>>>);

#[derive(Clone)]
struct ServedFile {
    blob: Blob,
    /// The ETag, without its quotes.
    tag: String,
    modified: Option<SystemTime>,
}

pub(super) async fn world(State(server): State<Server>, room: RoomName, request: Parts) -> Result<Response, Failure> {
    let denied = |why| Failure(StatusCode::UNAUTHORIZED, Problem::new(Code::Denied, why));
    server.options().pass(&request, None).map_err(denied)?;
    server.options().check_origin(&request, false)?;
    server.options().check_host(&request)?;
    let room = server.0.rooms.get(&room.0).ok_or_else(|| not_found("that room is not open".to_owned()))?;
    let text = room.world_revision.load().manifest.world.clone();
    Ok(respond(ServedFile::hashed(Blob::from_vec("world.json", text.into()))?, &request.headers))
}

pub(super) async fn file(State(server): State<Server>, Path(path): Path<String>, request: Parts) -> Response {
    if let Err(failure) = server.options().check_host(&request) {
        return failure.into_response();
    }
    let path = format!("files/{path}");
    let library = server.options().runtime.library.clone();
    let served = server.0.rooms.all().iter().find_map(|room| room.world_revision.load().manifest.get(&path).cloned());
    let file = match served {
        None => return StatusCode::NOT_FOUND.into_response(),
        Some(Served::Text(bytes)) => ServedFile::hashed(Blob::from_vec(&path, bytes.to_vec())),
        Some(Served::BuiltIn(url)) => {
            server
                .0
                .file_cache
                .get(url, move |url| Ok(Blob::from_vec(url, enfilade_authoring::bake(&library, url)?)))
                .await
        }
        Some(Served::Copy(copy)) => Ok(ServedFile::from(&*copy)),
        Some(Served::Trimmed(capture, copies)) => {
            let version = String::from_iter(copies.iter().map(|copy| copy.hash.to_string()));
            server.0.file_cache.get(path + &version, move |_| capture.write(&library)).await
        }
        Some(Served::Object(file)) => match std::fs::metadata(file.name()).and_then(|metadata| metadata.modified()) {
            Ok(modified) => off_thread(move || Ok(ServedFile::dated(file.open()?, modified))).await,
            // The file is not on disk, so it comes from the host's own asset source.
            Err(_) => server.0.file_cache.get(file.name().to_owned(), move |_| file.open()).await,
        },
    };
    file.map(|file| respond(file, &request.headers)).unwrap_or_else(|problem| {
        tracing::warn!("{problem}");
        StatusCode::NOT_FOUND.into_response()
    })
}

impl FileCache {
    /// Concurrent requests for one file share a single call of `open`. A failure is not cached.
    async fn get(&self, url: String, open: impl FnOnce(&str) -> Result<Blob> + Send + 'static) -> Result<ServedFile> {
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(url.clone()).or_default().clone();
        cell.get_or_try_init(|| off_thread(move || ServedFile::hashed(open(&url)?))).await.cloned()
    }
}

impl ServedFile {
    /// Tags a file by its size and time of modification, which saves reading it.
    fn dated(blob: Blob, modified: SystemTime) -> Self {
        let age = modified.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self { tag: format!("{:x}-{:x}", blob.size(), age.as_nanos()), blob, modified: Some(modified) }
    }

    /// Tags a file by a hash of its contents.
    fn hashed(blob: Blob) -> Result<Self> {
        let name = blob.name().to_owned();
        let copy =
            FileCopy::of(blob).map_err(|error| Problem::new(Code::Unreadable, error.to_string()).in_file(name))?;
        Ok(Self::from(&copy))
    }
}

impl From<&FileCopy> for ServedFile {
    fn from(FileCopy { blob, hash, modified, .. }: &FileCopy) -> Self {
        Self { blob: blob.clone(), tag: hash.to_hex()[..32].to_owned(), modified: *modified }
    }
}

fn respond(ServedFile { blob, tag, modified }: ServedFile, request_headers: &HeaderMap) -> Response {
    let etag = format!("\"{tag}\"").parse::<ETag>().expect("it is hexadecimal");
    let size = blob.size();
    let last_modified = modified.map(LastModified::from);
    let mut headers = HeaderMap::new();
    headers.typed_insert(etag.clone());
    headers.typed_insert(AcceptRanges::bytes());
    if let Some(time) = last_modified {
        headers.typed_insert(time);
    }
    let kind = if blob.name().ends_with(".json") { "application/json" } else { "application/octet-stream" };
    let fixed = [
        (header::CONTENT_TYPE, kind),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "private, no-cache"),
    ];

    let is_cached = match request_headers.typed_get::<IfNoneMatch>() {
        Some(tags) => !tags.precondition_passes(&etag),
        None => request_headers
            .typed_get::<IfModifiedSince>()
            .zip(modified)
            .is_some_and(|(since, at)| !since.is_modified(at)),
    };
    if is_cached {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    // If the client's partial copy is of another version, it gets the whole file.
    let is_same =
        request_headers.typed_get::<IfRange>().is_none_or(|had| !had.is_modified(Some(&etag), last_modified.as_ref()));
    let requested_range =
        request_headers.typed_get().filter(|_| is_same).and_then(|ranges| single_range(&ranges, size));
    let (status, range) = match requested_range {
        None => (StatusCode::OK, 0..size),
        Some(range) if range.is_empty() => {
            headers.typed_insert(ContentRange::unsatisfied_bytes(size));
            return (StatusCode::RANGE_NOT_SATISFIABLE, headers).into_response();
        }
        Some(range) => {
            headers.typed_insert(ContentRange::bytes(range.clone(), size).expect("it is within the file"));
            (StatusCode::PARTIAL_CONTENT, range)
        }
    };
    headers.typed_insert(ContentLength(range.end - range.start));
    (status, headers, fixed, body(blob, range)).into_response()
}

/// The requested range, if there is exactly one. Several are answered with the whole file, which HTTP allows.
fn single_range(ranges: &headers::Range, size: u64) -> Option<Range<u64>> {
    match Vec::from_iter(ranges.satisfiable_ranges(size).take(2))[..] {
        [(Bound::Included(first), Bound::Included(last))] => Some(first..last.saturating_add(1).min(size)),
        [(Bound::Included(first), _)] => Some(first..size),
        _ => None,
    }
}

/// Streams a range of a file in chunks, each read on a blocking thread.
fn body(blob: Blob, range: Range<u64>) -> Body {
    let read = move |start: u64| {
        let blob = blob.clone();
        let mut chunk = vec![0; (range.end - start).min(CHUNK_BYTES) as usize];
        async move { tokio::task::spawn_blocking(move || blob.read_at(start, &mut chunk).map(|()| chunk)).await? }
    };
    let starts = futures_util::stream::iter((range.start..range.end).step_by(CHUNK_BYTES as usize));
    Body::from_stream(futures_util::StreamExt::then(starts, read))
}
