//! Keeps the passwords and signatures of URLs out of a log, which people attach to bug reports.
//!
//! The log has a placeholder for each URL that has a password or a query. The URLs themselves are in a secrets file
//! beside the log, which only its owner can read. That file also has the signed URL of each folder whose signature has
//! opened other files, since a replay must fetch those again.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use ciborium_ll::{Decoder, Encoder, Header};
use enfilade_assets::source::{FolderSignatures, is_remote};
use enfilade_messages::log::{Cbor, Record};
use enfilade_messages::without_secrets;
use memchr::memmem::Finder;

const PLACEHOLDER_MARK: &str = "#withheld-";

/// The URLs that are withheld from one log.
#[derive(Clone, Default)]
pub struct Secrets {
    /// The placeholder of each URL.
    placeholders: BTreeMap<String, String>,
}

impl Secrets {
    /// The path of a log's secrets file.
    pub fn path_for(log: &Path) -> PathBuf {
        log.with_added_extension("secrets")
    }

    /// Reads a log's secrets file. The result is empty if that file is missing or damaged.
    pub(super) fn read(log: &Path) -> Self {
        let placeholders = fs::read(Self::path_for(log)).ok().and_then(|text| serde_json::from_slice(&text).ok());
        Self { placeholders: placeholders.unwrap_or_default() }
    }

    /// Replaces a log's secrets file, or only removes it if there are no secrets. Another program's file of that name
    /// is never overwritten.
    pub fn write(&self, log: &Path) -> io::Result<()> {
        let path = Self::path_for(log);
        let is_own =
            |text: Vec<u8>| text.is_empty() || memchr::memmem::find(&text, PLACEHOLDER_MARK.as_bytes()).is_some();
        let has_old = fs::read(&path).is_ok_and(is_own);
        if self.placeholders.is_empty() {
            return if has_old { fs::remove_file(&path) } else { Ok(()) };
        }
        // The old file stays until the new one is whole. Only its owner can read a temporary file.
        let replace = || {
            let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            draft.write_all(&serde_json::to_vec(&self.placeholders)?)?;
            if has_old { draft.persist(&path) } else { draft.persist_noclobber(&path) }?;
            Ok(())
        };
        replace()
            .map_err(|error: io::Error| io::Error::other(format!("{} is needed beside it: {error}", path.display())))
    }

    /// How many URLs are withheld.
    pub fn count(&self) -> usize {
        self.placeholders.len()
    }

    /// Replaces each URL in a record that has a secret with a placeholder. The same URL always gets the same one.
    pub fn withhold(&mut self, record: &mut Record) {
        replace_urls(record, |url| self.placeholder_for(url));
    }

    /// Adds the signatures of folders that files have been opened with.
    pub fn keep_signatures(&mut self, signatures: &FolderSignatures) {
        for folder in signatures.signed_folders() {
            self.placeholder_for(&folder);
        }
    }

    /// Gives the signatures of folders back to a source of files.
    pub(super) fn restore_signatures(&self, signatures: &FolderSignatures) {
        // Placeholders are numbered in order, and the newest signature must be restored last to be tried first.
        let mut urls = Vec::from_iter(&self.placeholders);
        urls.sort_by_key(|(_, placeholder)| placeholder.rsplit('-').next().and_then(|it| it.parse::<usize>().ok()));
        for (url, _) in urls {
            signatures.restore(url);
        }
    }

    /// Withholds a URL and returns its placeholder, if the URL has a secret.
    fn placeholder_for(&mut self, url: &str) -> Option<String> {
        let plain = url.replace([' ', '"', '\n'], "_");
        let public = without_secrets(&plain);
        let number = self.count();
        let placeholder = || format!("{public}{PLACEHOLDER_MARK}{number}");
        // A fragment is no secret, but one with an `@` may be the rest of a password that has a `#`.
        let (address, fragment) = plain.split_once('#').unwrap_or((&plain, ""));
        if public == address && !fragment.contains('@') {
            return None;
        }
        Some(self.placeholders.entry(url.to_owned()).or_insert_with(placeholder).clone())
    }

    /// Puts the URLs back in a record. Returns false if any of them is not known.
    pub(super) fn restore(&self, record: &mut Record) -> bool {
        let mut are_all_known = true;
        replace_urls(record, |text| {
            let url =
                self.placeholders.iter().find(|(_, placeholder)| *placeholder == text).map(|(url, _)| url.clone());
            are_all_known &= url.is_some() || !text.contains(PLACEHOLDER_MARK);
            url
        });
        are_all_known
    }
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} secrets", self.count())
    }
}

/// Calls `replacement` on each remote URL in a record's values, and substitutes what it returns, if anything.
fn replace_urls(record: &mut Record, mut replacement: impl FnMut(&str) -> Option<String>) {
    // Most values have no URL, and a byte search is much cheaper than parsing them.
    static URL_FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("://"));
    for Cbor(bytes) in record.values_mut().into_iter().filter(|Cbor(bytes)| URL_FINDER.find(bytes).is_some()) {
        let replace_if_remote = |text: &str| if is_remote(text) { replacement(text) } else { None };
        if let Some(replaced) = with_texts_replaced(bytes, replace_if_remote) {
            *bytes = replaced;
        }
    }
}

/// Copies some CBOR with its text strings replaced, or returns `None` if it is damaged. Every other byte is kept as it
/// is, since a replay's checksums cover them all.
fn with_texts_replaced(mut cbor: &[u8], mut replacement: impl FnMut(&str) -> Option<String>) -> Option<Vec<u8>> {
    let mut replaced = Vec::with_capacity(cbor.len());
    // Arrays and maps count items, not bytes, so the data can be walked as a flat run of headers. Only a string has a
    // body after its header.
    while !cbor.is_empty() {
        let mut decoder = Decoder::from(cbor);
        let header = decoder.pull().ok()?;
        let body_length =
            if let Header::Text(Some(length)) | Header::Bytes(Some(length)) = header { length } else { 0 };
        let item = cbor.split_off(..decoder.offset().checked_add(body_length)?)?;
        let text = match header {
            Header::Text(_) => str::from_utf8(&item[decoder.offset()..]).ok(),
            _ => None,
        };
        match text.and_then(&mut replacement) {
            Some(text) => Encoder::from(&mut replaced).text(&text, None).ok()?,
            None => replaced.extend(item),
        }
    }
    Some(replaced)
}
