//! Lets a signature that covers a whole folder, such as Azure's for a container or a CloudFront policy, open the other
//! files in that folder.
//!
//! A signature does not say reliably what it covers, so it is tried only on a file that has been refused without it. It
//! never becomes part of that file's name, and so reaches no packed site and no guest of a server.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use url::Url;

/// The query that a file was last fetched with, by the URL of that file's folder.
#[derive(Default)]
pub struct FolderSignatures(Mutex<BTreeMap<String, String>>);

impl FolderSignatures {
    /// Keeps the signature of a URL that has been fetched, if it has one. S3's own are for one file, and are ignored.
    pub fn remember(&self, url: &str) {
        let Ok(url) = Url::parse(url) else { return };
        let is_signed = url.query_pairs().any(|(name, _)| ["sig", "signature"].contains(&&*name.to_ascii_lowercase()));
        if is_signed && let (Ok(folder), Some(query)) = (url.join("."), url.query()) {
            self.queries().insert(folder.into(), query.to_owned());
        }
    }

    /// Gives a URL that has no query the signature of the nearest folder above it, on the same origin.
    pub fn sign(&self, url: &Url) -> Option<Url> {
        // A server may decode an escaped slash, and then follow a `..` out of the folder.
        let path = url.path().to_ascii_lowercase();
        if url.query().is_some() || path.contains("%2f") || path.contains("%5c") {
            return None;
        }
        let queries = self.queries();
        let (_, query) = queries.iter().rfind(|(folder, _)| url.as_str().starts_with(*folder))?;
        let mut signed = url.clone();
        signed.set_query(Some(query));
        Some(signed)
    }

    fn queries(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_stays_within_its_folder() {
        let signatures = FolderSignatures::default();
        signatures.remember("https://a.example/tour/world.json?sr=c&sig=outer");
        signatures.remember("https://a.example/tour/crypt/world.json?Signature=inner");
        signatures.remember("https://a.example/get?id=7");
        for (url, query) in [
            ("https://a.example/tour/files/a.spz", Some("sr=c&sig=outer")),
            ("https://a.example/tour/crypt/a.spz", Some("Signature=inner")),
            ("https://a.example/tour/a.spz?v=2", None),
            ("https://a.example/tour/../a.spz", None),
            ("https://a.example/tour/..%2fother/a.spz", None),
            ("https://a.example/tour/..%5Cother/a.spz", None),
            ("https://a.example/tourist/a.spz", None),
            ("http://a.example/tour/a.spz", None),
            ("https://a.example:8443/tour/a.spz", None),
            ("https://b.example/tour/a.spz", None),
        ] {
            let signed = signatures.sign(&Url::parse(url).unwrap());
            assert_eq!(signed.as_ref().and_then(Url::query), query, "{url}");
        }
    }
}
