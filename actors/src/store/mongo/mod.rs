//! A store in a MongoDB database, which several servers may share.
//!
//! Each call is atomic, and a majority of the replica set has it in its journal before it returns.

mod bell;
mod documents;
mod fence;
mod portable;
mod registry;

use std::fmt;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use documents::{Progress, Shelves, VERSION, Whose};
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::Saved;
use enfilade_messages::{Code, Problem, Result};
use mongodb::bson::doc;
use mongodb::error::{Error, ErrorKind};
use mongodb::options::{ClientOptions, ReadConcern, ReadPreference, WriteConcern};
use mongodb::sync::{Client, ClientSession};
use tokio::sync::watch;

use super::{Store, unlocking};

/// For how long a call waits for a primary, unless the URL says, and then for how long it tries again.
const PATIENCE: Duration = Duration::from_secs(5);
const USUAL_DATABASE: &str = "enfilade";
/// A long transaction would keep clashing with the short ones of the visitors in it.
const MOST_AT_ONCE: usize = 32;

/// Keeps everything in a MongoDB database. Its calls block, and must not be made from a task of tokio's. It is displayed
/// without its credentials or its options.
pub struct MongoStore {
    client: Client,
    shelves: Shelves,
    name: String,
    bell: OnceLock<watch::Receiver<()>>,
}

impl MongoStore {
    /// Connects to a replica set or a sharded cluster, by a URL such as `mongodb://user:password@host/database?tls=true`, and
    /// makes the database ready. One that is from a later release is left as it is.
    pub fn open(url: &str) -> Result<Self> {
        let mut options = ClientOptions::parse(url.trim()).run().map_err(|error| {
            // What is quoted of a URL that has not been understood may be a part of its password.
            let cause = if url.contains('@') {
                "any of :/?#@% in its password must be escaped".to_owned()
            } else {
                error.kind.to_string()
            };
            Problem::new(Code::Usage, format!("the store's URL cannot be used: {cause}"))
        })?;
        let database = options.default_database.clone().unwrap_or(USUAL_DATABASE.to_owned());
        let name =
            format!("mongodb://{}/{database}", Vec::from_iter(options.hosts.iter().map(ToString::to_string)).join(","));
        options.server_selection_timeout.get_or_insert(PATIENCE);
        options.app_name.get_or_insert("Enfilade".to_owned());
        options.selection_criteria = Some(ReadPreference::Primary.into());
        (options.read_concern, options.write_concern) = (Some(ReadConcern::majority()), Some(durable()));
        let client = Client::with_options(options).map_err(|error| failure(&name, &error))?;
        let store = Self { shelves: Shelves::of(client.database(&database)), client, name, bell: OnceLock::new() };

        let hello = store.checked(store.shelves.database.run_command(doc! { "hello": 1 }).run())?;
        if !hello.contains_key("setName") && hello.get_str("msg").ok() != Some("isdbgrid") {
            let message =
                "it is a lone server, which has no transactions; start it with --replSet, and run rs.initiate()";
            return Err(Problem::new(Code::Store, message).in_file(&store));
        }
        match store.checked(store.shelves.prepare())? {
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
            Err(error) if began.elapsed() >= PATIENCE => Err(Error::custom(cause_of(&error))),
            outcome => outcome,
        };
        let mut session = self.checked(self.client.start_session().run())?;
        let transaction = session.start_transaction().read_concern(ReadConcern::snapshot()).write_concern(durable());
        self.checked(transaction.and_run(attempt))
    }

    fn checked<T>(&self, outcome: mongodb::error::Result<T>) -> Result<T> {
        outcome.map_err(|error| failure(&self.name, &error))
    }

    fn keep_in(
        &self,
        session: &mut ClientSession,
        world: &str,
        visitor: VisitorId,
        saved: &Saved,
    ) -> mongodb::error::Result<()> {
        let (Shelves { progress, visitors, .. }, whose) = (&self.shelves, Whose::new(world, visitor));
        let before =
            progress.find_one(whose.filter()).session(&mut *session).run()?.map(Saved::from).unwrap_or_default();
        let after = Saved {
            unlocked: &before.unlocked | &saved.unlocked,
            visited: &before.visited | &saved.visited,
            bookmark: saved.bookmark.clone().or(before.bookmark.clone()),
        };
        if after != before {
            progress
                .replace_one(whose.filter(), Progress::new(whose, &after))
                .upsert(true)
                .session(&mut *session)
                .run()?;
        }
        for waypoint in saved.unlocked.difference(&before.unlocked) {
            if let Some(known) = visitors.find_one(doc! { "_id": i64::from(visitor.0) }).session(&mut *session).run()? {
                self.shelves.note(session, world, &unlocking(visitor, &known.name, waypoint))?;
            }
        }
        Ok(())
    }
}

impl Store for MongoStore {
    fn recall(&self, world: &str, visitor: VisitorId) -> Result<Saved> {
        let found = self.checked(self.shelves.progress.find_one(Whose::new(world, visitor).filter()).run())?;
        Ok(found.map(Saved::from).unwrap_or_default())
    }

    fn keep(&self, world: &str, visitor: VisitorId, saved: &Saved) -> Result<()> {
        self.keep_all(&[(world, visitor, saved)])
    }

    fn keep_all(&self, records: &[(&str, VisitorId, &Saved)]) -> Result<()> {
        records.chunks(MOST_AT_ONCE).try_for_each(|records| {
            self.transact(|session| {
                records.iter().try_for_each(|&(world, visitor, saved)| self.keep_in(session, world, visitor, saved))
            })
        })
    }
}

impl fmt::Display for MongoStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn durable() -> WriteConcern {
    let mut concern = WriteConcern::majority();
    (concern.journal, concern.w_timeout) = (Some(true), Some(PATIENCE));
    concern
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
