//! The user's identity on servers: a random secret that never leaves this machine, from which a separate secret is
//! derived for each server.
//!
//! Each running client locks one of the numbered files in `identities/`, so two on one machine are two visitors.

use std::collections::BTreeMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use crate::output::unwritable;

const MAX_IDENTITIES: u32 = 4096;

/// One identity, which no other process can use while this value lasts.
pub(crate) struct Identity {
    card: Card,
    /// The [site](enfilade_actors::client::ServerUrl::site) from which the secret for this connection is derived.
    home: String,
    /// The identity's file, which is locked for as long as it is open.
    _file: Option<File>,
}

/// The contents of an identity's file.
#[derive(Default, Serialize, Deserialize)]
struct Card {
    secret: String,
    /// The name that the visitor last used.
    name: String,
    /// For each site that has been visited, its home: the site from which its secret is derived. The nodes of one
    /// cluster have the same home.
    #[serde(default)]
    homes: BTreeMap<String, String>,
    /// The keys that a later version has added, which are written back unchanged.
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

impl Card {
    /// Records that some sites are one cluster, and returns their home. A site that has a home already keeps it, for
    /// when it is named alone.
    fn register_sites(&mut self, sites: &[String]) -> String {
        let home = sites.iter().find_map(|site| self.homes.get(site)).unwrap_or(&sites[0]).clone();
        for site in sites {
            self.homes.entry(site.clone()).or_insert_with(|| home.clone());
        }
        home
    }
}

impl Identity {
    /// Locks the identity that last used this name, or else the first that is not in use. With no `state` folder, the
    /// identity lasts for one run. The `sites` are those of a server and of its spares.
    pub(crate) fn acquire(state: Option<&Path>, name: Option<&str>, sites: &[String]) -> Result<Self> {
        let fresh = || new_token().map(|secret| Card { secret, name: "Guest".to_owned(), ..Card::default() });
        let named = |card: Card| Card { name: name.map_or(card.name, str::to_owned), ..card };
        let Some(folder) = state.map(|state| state.join("identities")) else {
            return Ok(Self { card: named(fresh()?), home: sites[0].clone(), _file: None });
        };
        let failed = |error: io::Error| unwritable(&folder, error);
        std::fs::create_dir_all(&folder).map_err(failed)?;
        let paths = (1..=MAX_IDENTITIES).map(|number| folder.join(format!("{number}.json")));
        let read = |path: &Path| serde_json::from_slice::<Card>(&std::fs::read(path).ok()?).ok();
        let existing = paths.clone().take_while(|path| path.exists());
        let same_name = existing.filter(|path| read(path).is_some_and(|card| Some(&*card.name) == name));
        // The first file that can be locked is taken. If every existing file is in use, the next number is created.
        for path in same_name.chain(paths) {
            let mut file = owner_only_options().read(true).open(&path).map_err(failed)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => continue,
                locked => locked.map_err(|error| failed(error.into()))?,
            }
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map_err(failed)?;
            let damaged = |error| {
                let message = format!("it is damaged ({error}); delete it, and you will be a new visitor");
                Problem::new(Code::Syntax, message).in_file(path.display())
            };
            let card = if bytes.is_empty() { fresh()? } else { serde_json::from_slice(&bytes).map_err(damaged)? };
            let mut card = named(card);
            let home = card.register_sites(sites);
            // The file is rewritten in place, since a rename would lose the lock. Spaces cover the end of a longer old
            // text.
            let mut text = serde_json::to_vec(&card).expect("it is plain data");
            text.resize(text.len().max(bytes.len()), b' ');
            if text != bytes {
                file.rewind().and_then(|()| file.write_all(&text)).and_then(|()| file.sync_all()).map_err(failed)?;
            }
            return Ok(Self { card, home, _file: Some(file) });
        }
        Err(Problem::new(Code::TooLarge, format!("all {MAX_IDENTITIES} are in use")).in_file(folder.display()))
    }

    pub(crate) fn name(&self) -> &str {
        &self.card.name
    }

    /// The secret to show to the server. Each server is given its own, so that none can pass for this visitor at
    /// another.
    pub(crate) fn secret(&self) -> String {
        let key = blake3::derive_key("Enfilade: a visitor's secret for one server", self.card.secret.as_bytes());
        blake3::keyed_hash(&key, self.home.as_bytes()).to_hex().to_string()
    }
}

/// Makes a token of 128 random bits, in hexadecimal.
pub(crate) fn new_token() -> Result<String> {
    let mut bytes = [0; 16];
    let no_entropy = |error| Problem::new(Code::Unreadable, format!("the system gives no random numbers: {error}"));
    getrandom::fill(&mut bytes).map_err(no_entropy)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// Options that open a file for writing without truncating it. A new file can be read only by its owner.
pub(crate) fn owner_only_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_that_were_once_named_together_know_one_visitor_and_no_other_site_does() {
        let state = tempfile::tempdir().unwrap();
        let secret = |sites: &str| {
            Identity::acquire(Some(state.path()), None, &Vec::from_iter(sites.chars().map(String::from)))
                .unwrap()
                .secret()
        };
        let own = secret("b");
        let other = secret("x");
        assert_ne!(own, other);
        assert_eq!(["abc", "a", "ca", "dc", "d", "bx"].map(secret), [&*own; 6]);
        assert_eq!(secret("x"), other);
    }

    #[test]
    fn what_a_later_version_has_added_is_kept() {
        let state = tempfile::tempdir().unwrap();
        let sites = ["a".to_owned()];
        let file = state.path().join("identities/1.json");
        std::fs::create_dir(file.parent().unwrap()).unwrap();
        std::fs::write(&file, r#"{"secret":"s","name":"Ann","badge":[7]}"#).unwrap();
        Identity::acquire(Some(state.path()), Some("Bea"), &sites).unwrap();
        assert_eq!(
            std::fs::read_to_string(file).unwrap(),
            r#"{"secret":"s","name":"Bea","homes":{"a":"a"},"badge":[7]}"#
        );
    }
}
