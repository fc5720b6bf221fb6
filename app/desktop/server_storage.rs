//! Storage for a world that a server owns. Each change is sent as soon as it is made, so there is never anything to
//! save.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_actors::client::{Admin, ServerUrl};
use enfilade_assets::{Library, json};
use enfilade_authoring::draft::Drafts;
use enfilade_explorer::{BackgroundTask, Documents, EditorNotice, OpenedWorld, Platform, Storage};
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::{Problem, Result};
use serde_json::{Map, Value, json};

use crate::commands::editing::{EditTarget, ServerEditTarget};

pub(super) struct ServerStorage {
    platform: Arc<dyn Platform>,
    target: Arc<ServerEditTarget>,
    /// The live world's revision at the last exchange with the server.
    known_revision: u32,
    /// The documents' version at the last exchange with the server.
    known_version: u64,
    exchange: BackgroundTask<Exchange>,
}

/// The outcome of sending changes and fetching the world again.
struct Exchange {
    /// The world's text that the edits were made from.
    sent: Arc<str>,
    /// Why an edit was refused. Those after it were not sent.
    refusal: Option<Problem>,
    /// The world's text as the server has it now.
    theirs: Result<String>,
}

/// Fails unless a server takes edits from whoever has this URL.
pub(super) fn check_server_editable(url: &ServerUrl) -> Result<()> {
    ServerEditTarget::new(Admin::new(url.clone(), true)?, None)?.atlas().map(drop)
}

impl ServerStorage {
    pub(super) fn open(
        platform: Arc<dyn Platform>,
        library: &Library,
        admin: Admin,
        revision: u32,
    ) -> Result<OpenedWorld> {
        let target = Arc::new(ServerEditTarget::new(admin, None)?);
        let (drafts, library) = Drafts::over(library);
        let documents = Documents::new(library, drafts, "world.json", &fetch(&target)?, true)?;
        let server = Self {
            platform,
            target,
            known_revision: revision,
            known_version: documents.version,
            exchange: BackgroundTask::default(),
        };
        Ok(OpenedWorld { documents, storage: Box::new(server) })
    }
}

impl Storage for ServerStorage {
    fn is_local(&self) -> bool {
        false
    }

    /// Takes in a finished exchange, and starts another if either side has changed since the last.
    fn advance(&mut self, documents: &mut Documents, revision: u32, notices: &mut Vec<EditorNotice>) -> bool {
        let world = documents.parsed.world.clone();
        let finished = self.exchange.finish();
        if let Some(Err(problem)) = finished {
            notices.push(EditorNotice::Problem("edit-refused", problem));
        } else if let Some(Ok(Exchange { sent, refusal, theirs })) = finished {
            // The sent text becomes the merge's base, so an edit that the server refused looks like one that it undid.
            documents.mark_saved(theirs.is_ok().then(|| (world.clone(), sent)).into_iter().collect());
            let outcome = theirs.and_then(|theirs| documents.merge_external(&world, &theirs));
            // Edits that were made during the exchange leave the version unknown, which starts another.
            if outcome.is_err() || !documents.has_unsaved() {
                self.known_version = documents.version;
            }
            notices.extend(refusal.or(outcome.err()).map(|problem| EditorNotice::Problem("edit-refused", problem)));
        }
        let has_changed = self.known_revision != revision || self.known_version != documents.version;
        if !self.exchange.is_running() && has_changed {
            self.known_revision = revision;
            self.known_version = documents.version;
            let target = self.target.clone();
            let saved = documents.saved[&world].clone();
            let sent = documents.texts()[&world].clone();
            self.exchange = BackgroundTask::start(&*self.platform, move || {
                let send = || {
                    let before = json::tree(&saved)?;
                    let after = json::tree(&sent)?;
                    edits(&before, &after).iter().try_for_each(|edit| target.edit(edit))
                };
                Exchange { refusal: send().err(), theirs: fetch(&target), sent }
            });
        }
        false
    }
}

fn fetch(target: &ServerEditTarget) -> Result<String> {
    target.atlas().map(|atlas| {
        format!("{:#}", json!({ "main": atlas.main, "layers": atlas.layers(), "corridors": atlas.corridors }))
    })
}

/// The edits that turn one world file into another. Additions and changes go from layers to corridors, and removals
/// follow in the opposite order, so that no edit names something that is missing.
fn edits(before: &Value, after: &Value) -> Vec<Edit> {
    let before = subjects(before);
    let after = subjects(after);
    let upserts = after.iter().filter_map(|(name, (subject, fields))| {
        let change = match before.get(name) {
            None => Change::Create(fields.clone()),
            Some((_, old)) => {
                let changed = old.keys().chain(fields.keys()).filter(|key| old.get(*key) != fields.get(*key));
                let patch =
                    Map::from_iter(changed.map(|key| (key.clone(), fields.get(key).cloned().unwrap_or_default())));
                (!patch.is_empty()).then_some(Change::Patch(patch))?
            }
        };
        Some(Edit { subject: subject.clone(), change })
    });
    let gone = before.iter().rev().filter(|(name, _)| !after.contains_key(*name));
    upserts.chain(gone.map(|(_, (subject, _))| Edit { subject: subject.clone(), change: Change::Remove })).collect()
}

/// A world's layers, waypoints and corridors with their fields. The map's key sorts them in that order.
fn subjects(world: &Value) -> BTreeMap<(u8, String), (Subject, Map<String, Value>)> {
    let keyed = |list: &Value| {
        let items = list.as_array().into_iter().flatten().filter_map(Value::as_object).cloned();
        Vec::from_iter(items.filter_map(|mut fields| Some((fields.shift_remove("key")?.as_str()?.to_owned(), fields))))
    };
    let mut all =
        Vec::from_iter(keyed(&world["corridors"]).into_iter().map(|(key, it)| (2, Subject::Corridor(key), it)));
    for (layer, mut fields) in keyed(&world["layers"]) {
        let waypoints = keyed(&fields.shift_remove("waypoints").unwrap_or_default());
        all.extend(waypoints.into_iter().map(|(key, it)| (1, Subject::Waypoint(layer.clone(), key), it)));
        all.push((0, Subject::Layer(layer), fields));
    }
    all.into_iter().map(|(rank, subject, fields)| ((rank, subject.to_string()), (subject, fields))).collect()
}
