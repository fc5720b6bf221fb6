//! One HTTP attempt at bringing a cache entry up to date: by revalidating it, resuming it, or downloading it afresh.

use std::cell::Cell;
use std::error::Error;
use std::io;
use std::time::{Duration, Instant, SystemTime};

use enfilade_assets::limits::MAX_DOWNLOAD_BYTES;
use enfilade_assets::source::{Watcher, unsigned};
use enfilade_messages::{Code, Problem, Result};
use reqwest::header::{self, HeaderName};
use reqwest::{Client, Response, StatusCode, Url};

use super::POLL_INTERVAL;
use super::entry::{CacheEntry, CacheMeta};

pub(super) struct Transfer<'a> {
    pub client: &'a Client,
    pub url: &'a Url,
    pub entry: &'a mut CacheEntry,
    /// The request waits until this time. It is set if the server answers with `Retry-After`.
    pub retry_at: &'a mut Option<Instant>,
    pub watcher: Watcher<'a>,
}

/// How far a download has got.
#[derive(Clone, Copy, Default)]
struct ByteCount {
    received: u64,
    total: Option<u64>,
}

impl Transfer<'_> {
    /// Runs until the entry is complete, the attempt fails, or the watcher cancels it. Returns the URL that the file
    /// was found at, after redirects.
    pub(super) async fn run(mut self) -> Result<String> {
        let count = Cell::new(ByteCount::default());
        let watcher = self.watcher;
        let watching = async {
            loop {
                tokio::time::sleep(POLL_INTERVAL).await;
                let ByteCount { received, total } = count.get();
                watcher(received, total)?;
            }
        };
        let outcome = tokio::select! {
            biased;
            stopped = watching => stopped,
            done = self.update(&count) => done,
        };
        // If this fails, the download is resumed from an earlier prefix.
        _ = self.entry.suspend();
        outcome
    }

    async fn update(&mut self, count: &Cell<ByteCount>) -> Result<String> {
        if let Some(retry_at) = *self.retry_at {
            tokio::time::sleep_until(retry_at.into()).await;
        }
        let mut from = self.entry.partial_bytes();
        let mut unmeasured_lengths = Vec::new();
        loop {
            let response = self.send_request(from).await?;
            let status = response.status();
            let meta = meta_of(&response)?;
            let found_at = with_credentials_of(self.url, response.url().clone()).into();
            match status {
                StatusCode::NOT_MODIFIED if self.entry.complete().is_some() => {
                    if !self.entry.meta.has_moved(&meta) && !self.entry.meta.is_other_version(&meta) {
                        return Ok(found_at);
                    }
                    self.entry.discard()?;
                    continue;
                }
                StatusCode::PARTIAL_CONTENT if from > 0 && self.continues(&response, &meta, from) => {}
                // The server's range does not continue the part, so the whole file is requested instead.
                StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE if from > 0 => {
                    from = 0;
                    continue;
                }
                StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION => {
                    from = 0;
                    self.entry.begin(meta)?;
                }
                _ => {
                    *self.retry_at = retry_after(&response).map(|delay| Instant::now() + delay);
                    return Err(status_problem(status));
                }
            }
            count.set(ByteCount { received: from, total: self.entry.meta.length });
            receive(response, self.entry, count).await?;
            self.entry.finish(self.watcher)?;
            if !self.entry.meta.is_unmeasured || confirm_length(&mut unmeasured_lengths, count.get().received)? {
                return Ok(found_at);
            }
            from = 0;
        }
    }

    /// Requests the file: only if it has changed when the entry is complete, and from byte `from` when it can be
    /// resumed.
    async fn send_request(&self, from: u64) -> Result<Response> {
        // Compression on the fly would cost the length, the ranges and the strong validator.
        let mut request = self.client.get(self.url.clone()).header(header::ACCEPT_ENCODING, "identity");
        let CacheMeta { etag, last_modified, .. } = &self.entry.meta;
        let strong = self.entry.meta.strong_validator();
        if self.entry.complete().is_some_and(|meta| !meta.is_unmeasured) {
            if let Some(etag) = etag {
                request = request.header(header::IF_NONE_MATCH, etag);
            }
            if let Some(last_modified) = last_modified {
                request = request.header(header::IF_MODIFIED_SINCE, last_modified);
            }
        } else if from > 0
            && let Some(validator) = strong
        {
            request = request.header(header::RANGE, format!("bytes={from}-")).header(header::IF_RANGE, validator);
        }
        request.send().await.map_err(|error| problem(&error))
    }

    /// Whether a partial response is the rest of the same version of the file. Not every server heeds `If-Range`.
    fn continues(&self, response: &Response, meta: &CacheMeta, from: u64) -> bool {
        let range = header_text(response, header::CONTENT_RANGE).and_then(|range| {
            let (first, rest) = range.strip_prefix("bytes ")?.split_once('-')?;
            let (last, total) = rest.split_once('/')?;
            Some([first.parse::<u64>().ok()?, last.parse().ok()?, total.parse().ok()?])
        });
        let old = &self.entry.meta;
        let is_the_rest = range.is_some_and(|[first, last, total]| {
            first == from && last.checked_add(1) == Some(total) && old.length.is_none_or(|length| length == total)
        });
        is_the_rest
            && !old.has_moved(meta)
            && meta.is_gzipped == old.is_gzipped
            && meta.strong_validator().is_some()
            && meta.strong_validator() == old.strong_validator()
    }
}

/// Appends a response's body to an entry's part, and keeps `count` up to date.
async fn receive(mut response: Response, entry: &mut CacheEntry, count: &Cell<ByteCount>) -> Result<()> {
    loop {
        let ByteCount { received, total } = count.get();
        if received.max(total.unwrap_or(0)) > MAX_DOWNLOAD_BYTES {
            _ = entry.discard();
            let message = format!("it is over the limit for a download, which is {} GiB", MAX_DOWNLOAD_BYTES >> 30);
            return Err(Problem::new(Code::TooLarge, message));
        }
        match response.chunk().await.map_err(|error| problem(&error))? {
            Some(bytes) => {
                entry.append(&bytes)?;
                count.set(ByteCount { received: received + bytes.len() as u64, total });
            }
            None if total.is_some_and(|total| received < total) => {
                return Err(Problem::new(Code::Interrupted, "the server stopped before the end of it"));
            }
            None => return Ok(()),
        }
    }
}

/// Adds the length of a body that had no stated length to those of the earlier attempts, and returns whether it can be
/// trusted. A lost connection looks like such a body's end, and some formats cannot tell either, so the longest body
/// must arrive twice.
fn confirm_length(earlier: &mut Vec<u64>, length: u64) -> Result<bool> {
    const MAX_ATTEMPTS: usize = 4;
    let is_confirmed = earlier.iter().max() == Some(&length);
    earlier.push(length);
    if !is_confirmed && earlier.len() == MAX_ATTEMPTS {
        return Err(Problem::new(Code::Interrupted, "the server states no length, and sends another amount each time"));
    }
    Ok(is_confirmed)
}

/// Gives a URL the name and password of the one that was asked for, if both have one origin. The files beside it are
/// then asked for with them too.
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
    let cache_control = response.headers().get_all(header::CACHE_CONTROL).iter().flat_map(|value| value.to_str());
    let mut directives = cache_control.flat_map(|value| value.split(','));
    Ok(CacheMeta {
        is_unstorable: directives.any(|directive| directive.trim().eq_ignore_ascii_case("no-store")),
        etag: header_text(response, header::ETAG),
        last_modified: reliable_last_modified(response),
        length: response.content_length(),
        is_gzipped,
        is_unmeasured: response.content_length().is_none()
            && !is_gzipped
            && !response.headers().contains_key(header::TRANSFER_ENCODING),
        path_hash: Some(path_hash_of(response.url())),
        ..CacheMeta::default()
    })
}

/// A response's `Last-Modified`, unless that is the second in which it was sent. The file could then change again under
/// the same date (RFC 9110, section 8.8.2.2).
fn reliable_last_modified(response: &Response) -> Option<String> {
    let time_of = |name| httpdate::parse_http_date(&header_text(response, name)?).ok();
    // With no date from the server, this machine's clock stands in, and may be a little ahead of the server's.
    let sent = time_of(header::DATE).unwrap_or_else(|| SystemTime::now() - Duration::from_secs(60));
    header_text(response, header::LAST_MODIFIED).filter(|_| time_of(header::LAST_MODIFIED).is_none_or(|it| it < sent))
}

/// Hashes a URL's path, and what is left of its query without any signature.
fn path_hash_of(url: &Url) -> String {
    let query = unsigned(url.as_str()).split_once('?').map(|(_, query)| format!("?{query}")).unwrap_or_default();
    blake3::hash(format!("{}{query}", url.path()).as_bytes()).to_string()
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
    // Retrying fixes neither a redirect loop nor a bad certificate.
    let is_final = error.is_redirect() || error.is_builder() || is_bad_certificate(error);
    Problem::new(if is_final { Code::Refused } else { Code::Interrupted }, format!("it could not be fetched: {cause}"))
}

fn is_bad_certificate(error: &(dyn Error + 'static)) -> bool {
    if let Some(tls_error) = error.downcast_ref::<rustls::Error>() {
        return matches!(tls_error, rustls::Error::InvalidCertificate(_) | rustls::Error::NoCertificatesPresented);
    }
    // The `source` of an I/O error skips the error that it wraps.
    match error.downcast_ref::<io::Error>() {
        Some(io_error) => io_error.get_ref().is_some_and(|wrapped| is_bad_certificate(wrapped)),
        None => error.source().is_some_and(is_bad_certificate),
    }
}
