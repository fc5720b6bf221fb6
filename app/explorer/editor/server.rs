//! Papers that are a server's. Each change is sent as soon as it is made, so there is never anything to save.

use std::collections::BTreeMap;
use std::sync::Arc;

use enfilade_actors::client::{Admin, ServerUrl};
use enfilade_assets::draft::Drafts;
use enfilade_assets::{Library, json};
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::{Problem, Result};
use serde_json::{Map, Value, json};

use super::{Documents, EditorNotice};
use crate::commands::editing::{EditTarget, ServerEditTarget};
use crate::explorer::background_task::BackgroundTask;

pub(in crate::explorer) struct Server {
    target: Arc<ServerEditTarget>,
    /// The live world's revision, and the papers' version, when the server was last spoken to.
    known: (u32, u64),
    exchange: BackgroundTask<Exchange>,
}

/// The text that was sent, why it was not all taken, and what the server has now.
struct Exchange {
    sent: Arc<str>,
    refusal: Option<Problem>,
    theirs: Result<String>,
}

/// Fails unless a server takes edits from whoever has this URL.
pub(in crate::explorer) fn check_server_editable(url: &ServerUrl) -> Result<()> {
    ServerEditTarget::new(Admin::new(url.clone(), true)?, None)?.atlas().map(drop)
}

impl Server {
    pub(in crate::explorer) fn open(library: &Library, admin: Admin, revision: u32) -> Result<(Documents, Self)> {
        let target = Arc::new(ServerEditTarget::new(admin, None)?);
        let (drafts, library) = Drafts::over(library);
        let documents = Documents::new(library, drafts, ("world.json", &fetch(&target)?), true)?;
        let known = (revision, documents.version);
        Ok((documents, Self { target, known, exchange: BackgroundTask::default() }))
    }

    pub(super) fn advance(&mut self, documents: &mut Documents, revision: u32, notices: &mut Vec<EditorNotice>) {
        let world = documents.parsed.world.clone();
        if let Some(Exchange { sent, refusal, theirs }) = self.exchange.finish() {
            // What the server has not taken then counts as something that it has undone.
            documents.mark_saved(theirs.is_ok().then(|| (world.clone(), sent)).into_iter().collect());
            let outcome = theirs.and_then(|theirs| documents.merge_external(&world, &theirs));
            if outcome.is_err() || !documents.has_unsaved() {
                self.known.1 = documents.version;
            }
            notices.extend(refusal.or(outcome.err()).map(|problem| EditorNotice::Failure("edit-refused", problem)));
        }
        if !self.exchange.is_running()
            && std::mem::replace(&mut self.known, (revision, documents.version)) != self.known
        {
            let target = self.target.clone();
            let saved = documents.saved[&world].clone();
            let sent = documents.texts()[&world].clone();
            self.exchange = BackgroundTask::start(move || {
                let send = || {
                    edits([json::parse(&saved, |_| {})?, json::parse(&sent, |_| {})?])
                        .iter()
                        .try_for_each(|it| target.edit(it))
                };
                Exchange { refusal: send().err(), theirs: fetch(&target), sent }
            });
        }
    }
}

fn fetch(target: &ServerEditTarget) -> Result<String> {
    target.atlas().map(|atlas| {
        format!("{:#}", json!({ "main": atlas.main, "layers": atlas.layers(), "corridors": atlas.corridors }))
    })
}

/// What takes one world file to another: additions and changes, from layers to corridors, and then removals the other way.
fn edits(worlds: [Value; 2]) -> Vec<Edit> {
    let [before, after] = worlds.each_ref().map(subjects);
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

/// Everything that has a key, with its fields, in the order in which one may name another.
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
