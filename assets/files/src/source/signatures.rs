//! Lets a signature that covers a whole folder, such as Azure's for a container or a CloudFront policy, open the other
//! files in that folder.
//!
//! A signature does not say reliably what it covers, so it is tried only on a file that has been refused without it. It
//! never becomes part of that file's name, and so reaches no packed site and no guest of a server.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use url::Url;

/// The most signatures that are tried on one file.
const MAX_TRIES: usize = 8;

/// The signatures that may open the files in a folder. Clones share them.
#[derive(Clone, Default)]
pub struct FolderSignatures(Arc<Mutex<Signatures>>);

#[derive(Default)]
struct Signatures {
    /// The query that a file was last fetched with, by the URL of that file's folder.
    latest: BTreeMap<String, String>,
    /// The signatures that have opened a file which was refused without them, oldest first.
    proven: Vec<FolderSignature>,
}

/// A query that may sign every file under a folder.
#[doc(hidden)]
#[derive(Clone, PartialEq)]
pub struct FolderSignature {
    folder: String,
    query: String,
}

impl FolderSignature {
    /// The signature of a URL, if it has one, for that URL's folder. S3's own are for one file, and are ignored.
    fn of(url: &Url) -> Option<Self> {
        url.query_pairs().find(|(name, _)| ["sig", "signature"].contains(&&*name.to_ascii_lowercase()))?;
        Some(Self { folder: url.join(".").ok()?.into(), query: url.query()?.to_owned() })
    }

    /// Gives a URL this signature.
    pub fn sign(&self, url: &Url) -> Url {
        let mut signed = url.clone();
        signed.set_query(Some(&self.query));
        signed
    }
}

#[doc(hidden)]
impl FolderSignatures {
    /// Keeps the signature of a URL that has been fetched, if it has one.
    pub fn remember(&self, url: &str) {
        if let Some(FolderSignature { folder, query }) = Url::parse(url).ok().as_ref().and_then(FolderSignature::of) {
            self.lock().latest.insert(folder, query);
        }
    }

    /// The signatures to try on a URL that has no query, in order: the latest of the nearest folder above it on the
    /// same origin, and then those that have been proven for any such folder.
    pub fn candidates(&self, url: &Url) -> Vec<FolderSignature> {
        // A server may decode an escaped slash, and then follow a `..` out of the folder.
        let path = url.path().to_ascii_lowercase();
        if url.query().is_some() || path.contains("%2f") || path.contains("%5c") {
            return Vec::new();
        }
        let signatures = self.lock();
        let covers = |folder: &str| url.as_str().starts_with(folder);
        let latest = signatures.latest.iter().rfind(|(folder, _)| covers(folder));
        let latest = latest.map(|(folder, query)| FolderSignature { folder: folder.clone(), query: query.clone() });
        let proven = signatures.proven.iter().rev().filter(|it| covers(&it.folder) && Some(*it) != latest.as_ref());
        latest.iter().chain(proven).take(MAX_TRIES).cloned().collect()
    }

    /// Records that a signature has opened a file which was refused without it.
    pub fn prove(&self, signature: FolderSignature) {
        let mut signatures = self.lock();
        signatures.proven.retain(|other| *other != signature);
        signatures.proven.push(signature);
    }

    /// The proven signatures, oldest first, each as the signed URL of its folder. A replay needs them.
    pub fn signed_folders(&self) -> Vec<String> {
        self.lock().proven.iter().map(|FolderSignature { folder, query }| format!("{folder}?{query}")).collect()
    }

    /// Takes back one of the [`signed_folders`](Self::signed_folders). Any other kind of URL is ignored.
    pub fn restore(&self, url: &str) {
        let folder = Url::parse(url).ok().filter(|url| url.path().ends_with('/'));
        if let Some(signature) = folder.as_ref().and_then(FolderSignature::of) {
            self.prove(signature);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Signatures> {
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
            assert_eq!(queries_for(&signatures, url), Vec::from_iter(query), "{url}");
        }
    }

    #[test]
    fn a_proven_signature_outlasts_one_files_own_and_can_be_restored() {
        let signatures = FolderSignatures::default();
        let url = "https://a.example/tour/crypt/a.spz";
        signatures.remember("https://a.example/tour/world.json?sig=folder");
        signatures.prove(signatures.candidates(&Url::parse(url).unwrap()).remove(0));
        signatures.remember("https://a.example/tour/b.spz?sig=file");
        assert_eq!(queries_for(&signatures, url), ["sig=file", "sig=folder"]);

        let restored = FolderSignatures::default();
        restored.restore(&signatures.signed_folders()[0]);
        restored.restore("https://a.example/tour/b.spz?sig=file");
        assert_eq!(queries_for(&restored, url), ["sig=folder"]);
    }

    fn queries_for(signatures: &FolderSignatures, url: &str) -> Vec<String> {
        signatures.candidates(&Url::parse(url).unwrap()).into_iter().map(|signature| signature.query).collect()
    }
}
