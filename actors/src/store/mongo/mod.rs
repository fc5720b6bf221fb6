//! A store in a MongoDB database, which several servers may share. This file connects to the database, checks its
//! version, and has the helpers for transactions and errors.
//!
//! Each write is on disk on a majority of MongoDB's servers before the call returns. Only the import of a whole store
//! uses a transaction. An Enfilade server uses none, since one that died in the middle of a transaction would keep all
//! the others from those documents for a minute. It compares and swaps single documents instead, and adds to the audit
//! trail afterwards.

mod change_stream;
mod documents;
mod fence;
mod portable;
mod progress;
mod registry;

use std::fmt;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use documents::{Collections, VERSION};
use enfilade_messages::{Code, Problem, Result};
use mongodb::bson::doc;
use mongodb::error::{Error, ErrorKind, WriteFailure};
use mongodb::options::{ClientOptions, ReadConcern, ReadPreference, Tls, WriteConcern};
use mongodb::sync::{Client, ClientSession};
use tokio::sync::watch;

/// For how long a call waits for a primary, unless the URL says, and then for how long it tries again.
const TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_DATABASE: &str = "enfilade";
const DUPLICATE_KEY: i32 = 11000;

/// Keeps everything in a MongoDB database. Its calls block, and must not be made from a task of tokio's. It is
/// displayed without its credentials or its options.
pub struct MongoStore {
    client: Client,
    collections: Collections,
    name: String,
    bell: OnceLock<watch::Receiver<()>>,
}

impl MongoStore {
    /// Connects to a replica set or a sharded cluster, by a URL such as
    /// `mongodb://user:password@host/database?tls=true`, and makes the database ready. One that is from a later release
    /// is left as it is.
    pub fn open(url: &str) -> Result<Self> {
        let mut options = ClientOptions::parse(url.trim()).run().map_err(|error| {
            // What is quoted of a URL that has not been understood may be a part of its password.
            let cause = if !url.trim().starts_with("mongodb") {
                "it must begin with mongodb:// or mongodb+srv://".to_owned()
            } else if url.contains('@') {
                "any of :/?#@% in its password must be escaped".to_owned()
            } else {
                error.kind.to_string()
            };
            Problem::new(Code::Usage, format!("the store's URL cannot be used: {cause}"))
        })?;
        let database = options.default_database.clone().unwrap_or(DEFAULT_DATABASE.to_owned());
        let hosts = Vec::from_iter(options.hosts.iter().map(ToString::to_string)).join(",");
        let name = format!("mongodb://{hosts}/{database}");
        options.server_selection_timeout.get_or_insert(TIMEOUT);
        options.app_name.get_or_insert("Enfilade".to_owned());
        options.selection_criteria = Some(ReadPreference::Primary.into());
        options.read_concern = Some(ReadConcern::majority());
        options.write_concern = Some(durable());
        // The driver would trust only roots of its own, where HTTPS and NATS trust the system's. Those of macOS and
        // Windows are in no file, and the driver takes nothing else.
        if cfg!(target_os = "linux")
            && let Some(Tls::Enabled(tls)) = &mut options.tls
            && tls.ca_file_path.is_none()
        {
            tls.ca_file_path = openssl_probe::probe().cert_file;
        }
        let client = Client::with_options(options).map_err(|error| failure(&name, &error))?;
        let store =
            Self { collections: Collections::of(client.database(&database)), client, name, bell: OnceLock::new() };

        let hello = store.checked(store.collections.database.run_command(doc! { "hello": 1 }).run())?;
        // A member of a replica set has a `setName`, and a sharded cluster's router says `isdbgrid`.
        if !hello.contains_key("setName") && hello.get_str("msg").ok() != Some("isdbgrid") {
            let message =
                "it is a lone server, which has no transactions; start it with --replSet, and run rs.initiate()";
            return Err(Problem::new(Code::Store, message).in_file(&store));
        }
        match store.checked(store.collections.prepare())? {
            ..=VERSION => Ok(store),
            version => {
                let message = format!("it has version {version}, and this Enfilade reads {VERSION}; upgrade Enfilade");
                Err(Problem::new(Code::Store, message).in_file(&store))
            }
        }
    }

    fn transact<T>(&self, mut work: impl FnMut(&mut ClientSession) -> mongodb::error::Result<T>) -> Result<T> {
        let began = Instant::now();
        // The driver would try again for two minutes.
        let attempt = |session: &mut ClientSession| match work(session) {
            Err(error) if began.elapsed() >= TIMEOUT => Err(Error::custom(cause_of(&error))),
            outcome => outcome,
        };
        let mut session = self.checked(self.client.start_session().run())?;
        let transaction = session.start_transaction().read_concern(ReadConcern::snapshot()).write_concern(durable());
        self.checked(transaction.and_run(attempt))
    }

    /// Turns the driver's error into a problem that names this store.
    fn checked<T>(&self, outcome: mongodb::error::Result<T>) -> Result<T> {
        outcome.map_err(|error| failure(&self.name, &error))
    }
}

impl fmt::Display for MongoStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn durable() -> WriteConcern {
    let mut concern = WriteConcern::majority();
    concern.journal = Some(true);
    concern.w_timeout = Some(TIMEOUT);
    concern
}

/// Turns a duplicate-key error into `None`. That is how an upsert loses a compare-and-swap: its filter misses the
/// document that has its id, so it tries to insert a second one.
fn none_if_duplicate<T>(outcome: mongodb::error::Result<T>) -> mongodb::error::Result<Option<T>> {
    match outcome.as_ref().map_err(|error| &*error.kind) {
        Err(ErrorKind::Write(WriteFailure::WriteError(error))) if error.code == DUPLICATE_KEY => Ok(None),
        _ => outcome.map(Some),
    }
}

fn failure(name: &str, error: &Error) -> Problem {
    Problem::new(Code::Store, format!("it cannot be used: {}", cause_of(error))).in_file(name)
}

fn cause_of(error: &Error) -> String {
    match &*error.kind {
        ErrorKind::Custom(_) => error.get_custom::<String>().cloned().unwrap_or_default(),
        // The rest is a dump of all that the driver knows of each server.
        ErrorKind::ServerSelection { message, .. } => match message.split_once("Error: Kind: ") {
            Some((_, cause)) => {
                format!("no primary can be reached: {}", cause.split(", labels:").next().unwrap_or(cause))
            }
            None => "no primary can be reached".to_owned(),
        },
        kind => kind.to_string(),
    }
}
