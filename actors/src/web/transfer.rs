//! One attempt at bringing a cache entry up to date.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant, SystemTime};

use enfilade_assets::limits::MAX_DOWNLOAD_BYTES;
use enfilade_assets::source::Watcher;
use enfilade_messages::{Code, Problem, Result};
use reqwest::header::{self, HeaderName};
use reqwest::{Client, Response, StatusCode, Url};

use super::POLL_INTERVAL;
use super::entry::{CacheEntry, CacheMeta, unwritable};

pub(super) struct Transfer<'a> {
    pub client: &'a Client,
    pub url: &'a Url,
    pub entry: &'a mut CacheEntry,
    /// This is set if the server says when to ask again.
    pub retry_at: &'a mut Option<Instant>,
    pub watcher: Watcher<'a>,
}

/// How many bytes have come, and how many there are.
type Tally = Cell<(u64, Option<u64>)>;

impl Transfer<'_> {
    /// Goes on until the entry is whole, the attempt fails, or the watcher has had enough. Gives the URL that the
    /// file was found at.
    pub(super) async fn run(mut self) -> Result<String> {
        let tally = Tally::default();
        let watcher = self.watcher;
        let watching = async {
            loop {
                tokio::time::sleep(POLL_INTERVAL).await;
                let (bytes, total) = tally.get();
                watcher(bytes, total)?;
            }
        };
        tokio::select! {
            biased;
            stopped = watching => stopped,
            done = self.update(&tally) => done,
        }
    }

    async fn update(&mut self, tally: &Tally) -> Result<String> {
        if let Some(retry_at) = *self.retry_at {
            tokio::time::sleep_until(retry_at.into()).await;
        }
        let mut from = self.entry.partial_bytes();
        loop {
            let response = self.send_request(from).await?;
            let status = response.status();
            let meta = meta_of(&response)?;
            let found_at = with_credentials_of(self.url, response.url().clone()).into();
            let part = match status {
                StatusCode::NOT_MODIFIED if self.entry.complete().is_some() => {
                    return Ok(found_at);
                }
                StatusCode::PARTIAL_CONTENT if from > 0 && self.continues(&response, &meta, from) => {
                    self.entry.resume()?
                }
                StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE if from > 0 => {
                    from = 0;
                    continue;
                }
                StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION => {
                    from = 0;
                    self.entry.begin(meta)?
                }
                _ => {
                    *self.retry_at = retry_after(&response).map(|delay| Instant::now() + delay);
                    return Err(status_problem(status));
                }
            };
            tally.set((from, self.entry.meta.length));
            receive(response, part, tally).await?;
            return self.entry.finish().map(|()| found_at);
        }
    }

    /// Asks for the bytes `from` on, or for the file only if it has changed.
    async fn send_request(&self, from: u64) -> Result<Response> {
        // Compression on the fly would cost the length, the ranges and the strong validator.
        let mut request = self.client.get(self.url.clone()).header(header::ACCEPT_ENCODING, "identity");
        let CacheMeta { etag, last_modified, .. } = &self.entry.meta;
        let strong = self.entry.meta.strong_validator();
        let mut headers = Vec::new();
        if self.entry.complete().is_some_and(|meta| !meta.is_unmeasured) {
            headers.extend([(header::IF_NONE_MATCH, etag.clone()), (header::IF_MODIFIED_SINCE, last_modified.clone())]);
        } else if from > 0 && strong.is_some() {
            headers.extend([(header::RANGE, Some(format!("bytes={from}-"))), (header::IF_RANGE, strong.cloned())]);
        }
        for (name, value) in headers.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            request = request.header(name, value);
        }
        request.send().await.map_err(|error| problem(&error))
    }

    /// Whether a part is the rest of what is here. Not every server heeds `If-Range`.
    fn continues(&self, response: &Response, meta: &CacheMeta, from: u64) -> bool {
        let range = header_text(response, header::CONTENT_RANGE).and_then(|range| {
            let (first, rest) = range.strip_prefix("bytes ")?.split_once('-')?;
            let (last, total) = rest.split_once('/')?;
            Some([first.parse::<u64>().ok()?, last.parse().ok()?, total.parse().ok()?])
        });
        let old = &self.entry.meta;
        range.is_some_and(|[first, last, total]| {
            first == from && last.checked_add(1) == Some(total) && old.length.is_none_or(|length| length == total)
        }) && meta.is_gzipped == old.is_gzipped
            && meta.strong_validator().is_some()
            && meta.strong_validator() == old.strong_validator()
    }
}

async fn receive(mut response: Response, mut part: File, tally: &Tally) -> Result<()> {
    loop {
        let (had, total) = tally.get();
        if had.max(total.unwrap_or(0)) > MAX_DOWNLOAD_BYTES {
            _ = part.set_len(0);
            let message = format!("it is over the limit for a download, which is {} GiB", MAX_DOWNLOAD_BYTES >> 30);
            return Err(Problem::new(Code::TooLarge, message));
        }
        match response.chunk().await.map_err(|error| problem(&error))? {
            Some(bytes) => {
                part.write_all(&bytes).map(|()| tally.set((had + bytes.len() as u64, total))).map_err(unwritable)?
            }
            None if total.is_some_and(|total| had < total) => {
                return Err(Problem::new(Code::Interrupted, "the server stopped before the end of it"));
            }
            None => return Ok(()),
        }
    }
}

/// Gives a URL the name and password of the one that was asked for, if both have one origin. The files beside it are then
/// asked for with them too.
fn with_credentials_of(asked: &Url, mut found: Url) -> Url {
    if asked.origin() == found.origin() {
        _ = found.set_username(asked.username());
        _ = found.set_password(asked.password());
    }
    found
}

/// How long the server asks to be left alone, up to a limit.
fn retry_after(response: &Response) -> Option<Duration> {
    const LONGEST: Duration = Duration::from_secs(600);
    let value = header_text(response, header::RETRY_AFTER)?;
    let until_date = || httpdate::parse_http_date(&value).ok()?.duration_since(SystemTime::now()).ok();
    Some(value.parse().ok().map(Duration::from_secs).or_else(until_date)?.min(LONGEST))
}

fn header_text(response: &Response, name: HeaderName) -> Option<String> {
    response.headers().get(name)?.to_str().ok().map(str::to_owned)
}

fn meta_of(response: &Response) -> Result<CacheMeta> {
    let encoding = header_text(response, header::CONTENT_ENCODING).filter(|_| response.status().is_success());
    let is_gzipped = match encoding.unwrap_or_default().to_lowercase().trim() {
        "" | "identity" => false,
        "gzip" | "x-gzip" => true,
        other => {
            let message = format!("the server sends it encoded as {other:?}; have it send gzip, or the plain file");
            return Err(Problem::new(Code::Unsupported, message));
        }
    };
    let directives = response.headers().get_all(header::CACHE_CONTROL).iter().flat_map(|value| value.to_str());
    Ok(CacheMeta {
        is_unstorable: directives
            .flat_map(|value| value.split(','))
            .any(|it| it.trim().eq_ignore_ascii_case("no-store")),
        etag: header_text(response, header::ETAG),
        last_modified: header_text(response, header::LAST_MODIFIED),
        length: response.content_length(),
        is_gzipped,
        is_unmeasured: response.content_length().is_none()
            && !is_gzipped
            && !response.headers().contains_key(header::TRANSFER_ENCODING),
        hash: None,
    })
}

fn status_problem(status: StatusCode) -> Problem {
    let (code, advice) = match status.as_u16() {
        404 | 410 => (Code::Unreadable, "; check the URL"),
        408 | 425 | 429 | 500.. => (Code::Interrupted, ""),
        401 | 403 => (Code::Refused, "; the file must be public, or its URL signed"),
        _ => (Code::Refused, ""),
    };
    Problem::new(code, format!("the server answered {status}{advice}"))
}

pub(super) fn problem(error: &reqwest::Error) -> Problem {
    let cause = super::cause_of(error);
    // Waiting mends neither a loop of redirects nor a certificate.
    let is_final = error.is_redirect() || error.is_builder() || cause.contains("certificate");
    Problem::new(if is_final { Code::Refused } else { Code::Interrupted }, format!("it could not be fetched: {cause}"))
}
