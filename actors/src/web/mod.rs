//! [`Web`] fetches files over HTTP and HTTPS, through a cache on disk and with timeouts and retries, and reads local
//! paths straight from the disk. The function that builds each of this crate's HTTP clients is here too.

mod entry;
mod hosts;
mod part;
mod transfer;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use derive_setters::Setters;
use enfilade_assets::source::{Blob, Disk, Files, FolderSignatures, Listing, Watcher, is_remote, unsigned};
use enfilade_messages::atlas::REFERRER_FRAGMENT;
use enfilade_messages::settings::Loading;
use enfilade_messages::wire::NATIVE_CLIENT_HEADER;
use enfilade_messages::{Code, Problem, Result, without_secrets};
use entry::{CacheEntry, CacheMeta, Stamp};
use hosts::PublicHosts;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, ClientBuilder, Url};
use transfer::Transfer;

/// How often a watcher is called.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Opens http and https URLs, and leaves the rest to the local disk.
///
/// A download is kept, and is checked with its server once for each world that is opened. One that is cut short is
/// taken up where it stopped, if the server allows. Its calls block, so they must not be made from async code.
#[doc(alias = "HttpSource")]
pub struct Web {
    options: WebOptions,
    downloader: OnceLock<Result<Downloader>>,
    url_states: Mutex<BTreeMap<String, UrlState>>,
    signatures: FolderSignatures,
}

/// What has happened to a URL since the last call of [`Files::renew`].
#[derive(Clone)]
enum UrlState {
    /// An attempt has failed, and the server has said when to make the next.
    Deferred(Instant),
    /// The file has been downloaded or revalidated, and is served without asking the server again.
    Current {
        /// The URL after redirects.
        found_at: String,
        /// Whether the server gave no length, so that the download may have been cut short.
        is_unmeasured: bool,
        /// The file itself, if the server has forbidden storing it.
        unstored: Option<Blob>,
        /// The cached file's stamp when it was last opened.
        stamp: Option<Stamp>,
    },
}

/// How a [`Web`] behaves.
#[derive(Clone, Debug, Default, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct WebOptions {
    /// The folder to keep downloads in; by default, a temporary one.
    pub folder: Option<PathBuf>,
    /// How long [`Files::open`] waits, and how often it tries. A runtime has watchdogs of its own.
    pub patience: Loading,
    /// Whether to go through the proxy that the environment names. Loopback addresses never do.
    pub uses_proxy: bool,
}

/// The runtime, clients and cache folder, which are set up at the first download.
struct Downloader {
    tokio: Option<tokio::runtime::Runtime>,
    /// The client without a proxy, and the one with.
    clients: [OnceLock<Result<Client>>; 2],
    hosts: PublicHosts,
    folder: PathBuf,
    _temporary: Option<tempfile::TempDir>,
}

impl Web {
    /// Nothing is started or made until a URL is opened.
    pub fn new(options: WebOptions) -> Self {
        Self {
            options,
            downloader: OnceLock::new(),
            url_states: Mutex::default(),
            signatures: FolderSignatures::default(),
        }
    }

    fn url_states(&self) -> MutexGuard<'_, BTreeMap<String, UrlState>> {
        self.url_states.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes one attempt at a URL. The entry stays locked throughout, so two callers never download the same file.
    fn download(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        let parsed =
            Url::parse(url).map_err(|error| Problem::new(Code::Unreadable, format!("it is no URL: {error}")))?;
        let downloader = self.downloader.get_or_init(|| Downloader::start(self.options.folder.as_deref()));
        let downloader = downloader.as_ref().map_err(Problem::clone)?;
        // The URL's fragment names the host of the file that linked to it.
        if let Some((_, referrer)) = url.rsplit_once(REFERRER_FRAGMENT) {
            downloader.hosts.check(referrer, &parsed).map_err(|refusal| Problem::new(Code::Refused, refusal))?;
        }
        let mut entry = CacheEntry::lock(&downloader.folder, &unsigned(url), watcher)?;
        let state = self.url_states().get(url).cloned();
        match &state {
            Some(UrlState::Current { unstored: Some(file), .. }) => return Ok(file.clone()),
            Some(UrlState::Current { stamp: Some(stamp), .. }) if entry.is_untouched_since(*stamp) => {}
            _ => entry.verify(watcher)?,
        }
        let found_at = match state {
            Some(UrlState::Current { found_at, .. }) if entry.complete().is_some() => Ok(found_at),
            _ => {
                let mut retry_at = if let Some(UrlState::Deferred(retry_at)) = state { Some(retry_at) } else { None };
                let client = downloader.client(self.options.uses_proxy && !is_loopback(&parsed))?;
                let tokio = downloader.tokio.as_ref().expect("it is there until the engine is dropped");
                let found_at = self.with_folder_signature(&parsed, |url| {
                    tokio.block_on(Transfer { client, url, entry: &mut entry, retry_at: &mut retry_at, watcher }.run())
                });
                if let Some(retry_at) = retry_at {
                    self.url_states().insert(url.to_owned(), UrlState::Deferred(retry_at));
                }
                found_at
            }
        };
        let CacheMeta { is_unmeasured, is_unstorable, .. } = entry.meta;
        let opened = found_at.and_then(|found_at| entry.open(&found_at));
        if is_unstorable {
            entry.discard()?;
        }
        let file = opened?;
        let unstored = is_unstorable.then(|| file.clone());
        let state =
            UrlState::Current { found_at: file.name().to_owned(), is_unmeasured, unstored, stamp: entry.stamp() };
        self.url_states().insert(url.to_owned(), state);
        Ok(file)
    }

    /// The URLs that a file was asked for by. Its `name` may be where it was found, or what an error calls it: that has
    /// no secrets, and may go on to name a file inside an archive.
    fn urls_named(&self, name: &str) -> Vec<String> {
        let states = self.url_states();
        if states.contains_key(name) {
            return vec![name.to_owned()];
        }
        let name = without_secrets(name);
        let is_named = |url: &str| name.starts_with(&without_secrets(url));
        let named = states.iter().filter(
            |(url, state)| matches!(state, UrlState::Current { found_at, .. } if is_named(url) || is_named(found_at)),
        );
        named.map(|(url, _)| url.clone()).collect()
    }

    /// Runs a transfer, which returns where it found the file. One that is denied is run again with the signatures of
    /// its folder, unless the URL was named by another host. Azure denies with 404.
    fn with_folder_signature(&self, url: &Url, mut transfer: impl FnMut(&Url) -> Result<String>) -> Result<String> {
        let mut denial = match transfer(url) {
            Err(problem) if matches!(problem.code, Code::Refused | Code::Unreadable) => problem,
            outcome => return outcome.inspect(|found_at| self.signatures.remember(found_at)),
        };
        if url.as_str().contains(REFERRER_FRAGMENT) {
            return Err(denial);
        }
        for signature in self.signatures.candidates(url) {
            match transfer(&signature.sign(url)) {
                Ok(found_at) => {
                    self.signatures.prove(signature);
                    return Ok(found_at.split('?').next().unwrap_or_default().to_owned());
                }
                // The signature is for another file, so an earlier answer says more.
                Err(problem) if problem.code == Code::Refused => {}
                Err(problem) if problem.code == Code::Unreadable => denial = problem,
                Err(problem) => return Err(problem),
            }
        }
        Err(denial)
    }
}

impl Files for Web {
    fn open(&self, url: &str) -> Result<Blob> {
        self.options.patience.validate()?;
        let Loading { watchdog_seconds, retries, backoff_seconds, .. } = self.options.patience;
        let attempt = || {
            let last_bytes = Cell::new(0);
            let last_progress_at = Cell::new(Instant::now());
            self.fetch(url, &|bytes, _| {
                if last_bytes.replace(bytes) != bytes {
                    last_progress_at.set(Instant::now());
                    Ok(())
                } else if last_progress_at.get().elapsed().as_secs_f64() < watchdog_seconds {
                    Ok(())
                } else {
                    Err(Problem::new(Code::Stalled, format!("loading made no progress for {watchdog_seconds} s")))
                }
            })
        };
        let mut result = attempt();
        for retry in 0..retries {
            if !result.as_ref().is_err_and(|problem| problem.code.may_pass()) {
                break;
            }
            std::thread::sleep(Duration::from_secs_f64(backoff_seconds) * (1 << retry));
            result = attempt();
        }
        result
    }

    fn fetch(&self, url: &str, watcher: Watcher<'_>) -> Result<Blob> {
        if is_remote(url) {
            self.download(url, watcher).map_err(|problem| problem.in_file(url))
        } else {
            Disk.open(url)
        }
    }

    fn list(&self, folder: &str) -> Option<Listing> {
        Disk.list(folder)
    }

    fn doubt(&self, url: &str) -> bool {
        let Some(Ok(downloader)) = self.downloader.get() else { return false };
        let mut may_be_cut_short = false;
        for url in self.urls_named(url) {
            if let Some(mut entry) = CacheEntry::try_lock(&downloader.folder, &unsigned(&url)) {
                _ = entry.doubt();
            }
            // Only a download of unknown length can have been cut short unnoticed.
            let mut states = self.url_states();
            if matches!(states.get(&url), Some(UrlState::Current { is_unmeasured: true, .. })) {
                states.remove(&url);
                may_be_cut_short = true;
            }
        }
        may_be_cut_short
    }

    fn renew(&self) {
        self.url_states().retain(|_, seen| matches!(seen, UrlState::Deferred(_)));
    }

    fn folder_signatures(&self) -> Option<FolderSignatures> {
        Some(self.signatures.clone())
    }
}

impl Downloader {
    fn start(folder: Option<&Path>) -> Result<Self> {
        let failed = |error| Problem::new(Code::Unwritable, format!("nothing can be downloaded: {error}"));
        let tokio =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(failed)?;
        let (folder, temporary) = match folder.filter(|folder| entry::prepare(folder).is_ok()) {
            Some(folder) => (folder.to_owned(), None),
            None => {
                let temporary = tempfile::tempdir().map_err(failed)?;
                entry::prepare(temporary.path()).map_err(failed)?;
                (temporary.path().to_owned(), Some(temporary))
            }
        };
        Ok(Self {
            tokio: Some(tokio),
            clients: Default::default(),
            hosts: PublicHosts::default(),
            folder,
            _temporary: temporary,
        })
    }

    fn client(&self, uses_proxy: bool) -> Result<&Client> {
        let guard =
            |builder: ClientBuilder| builder.redirect(self.hosts.redirect_policy()).dns_resolver(self.hosts.clone());
        let build = || client(uses_proxy, guard);
        self.clients[usize::from(uses_proxy)].get_or_init(build).as_ref().map_err(Problem::clone)
    }
}

impl Drop for Downloader {
    /// Dropping a tokio runtime would panic in async code, which is where an Enfilade runtime drops its library.
    fn drop(&mut self) {
        if let Some(tokio) = self.tokio.take() {
            tokio.shutdown_background();
        }
    }
}

pub(crate) fn client(uses_proxy: bool, configure: impl Fn(ClientBuilder) -> ClientBuilder) -> Result<Client> {
    crate::tls::choose_provider();
    let builder = || {
        // A redirect would otherwise tell the next host the whole of a signed URL.
        let builder = Client::builder().user_agent(concat!("enfilade/", env!("CARGO_PKG_VERSION"))).referer(false);
        let headers = [(HeaderName::from_static(NATIVE_CLIENT_HEADER), HeaderValue::from_static("1"))];
        let builder = builder.default_headers(HeaderMap::from_iter(headers));
        configure(if uses_proxy { builder } else { builder.no_proxy() })
    };
    // A machine with no root certificates can still speak plain HTTP.
    let client = builder().build().or_else(|_| builder().tls_certs_only([]).build());
    client.map_err(|error| transfer::problem(&error))
}

/// The innermost reason for an error, which names no URL.
pub(crate) fn cause_of(error: &reqwest::Error) -> String {
    let innermost = std::iter::successors(Some(error as &dyn Error), |&error| error.source()).last();
    innermost.map(ToString::to_string).unwrap_or_default()
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}
