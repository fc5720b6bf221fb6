//! Storage for a world whose files are on this machine: saves edits, reloads files that change outside the editor, and
//! keeps unsaved work in a recovery file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use enfilade_assets::source::{self, Files, resolve, stem};
use enfilade_assets::{Library, json};
use enfilade_authoring::WorldSource;
use enfilade_authoring::draft::{Drafts, Texts, unused};
use enfilade_explorer::{Documents, EditorNotice, OpenedWorld, Storage};
use enfilade_messages::definition::Target;
use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use crate::known_worlds::give_id;
use crate::output::{back_up, unwritable, write_in_folder, write_texts};
use crate::reloading::POLL_INTERVAL;

pub(super) struct DiskStorage {
    /// Each file's modification time and length at the last poll.
    stamps: BTreeMap<String, Option<(SystemTime, u64)>>,
    polled: Instant,
    /// The files with content on disk that saving would overwrite. Saving backs them up first.
    conflicts: BTreeSet<String>,
    /// The file that unsaved work is written to.
    recovery_path: Option<PathBuf>,
    /// The documents' version when the recovery file was last brought up to date.
    recovery_version: u64,
}

/// The unsaved texts, and the saved texts that they were made from.
#[derive(Serialize, Deserialize)]
struct RecoveryFile {
    base: Texts,
    drafts: Texts,
}

/// Fails unless a target can be edited.
pub(super) fn check_editable(library: &Library, target: &Target) -> Result<WorldSource> {
    let world_source = WorldSource::open(library, target)?;
    let message = if !Path::new(&world_source.url).is_file() {
        "only files on this machine, or a server's world, can be edited; `enfilade pack` makes a copy"
    } else if target.is_corrected() {
        "it has corrections that no file has; save them first, as `enfilade init` does"
    } else {
        return Ok(world_source);
    };
    Err(Problem::new(Code::Unwritable, message).in_file(&target.url))
}

impl DiskStorage {
    /// Opens a target for editing. A lone space is given a world, whose file is written only if the world is changed.
    pub(super) fn open(
        library: &Library,
        drafts: Arc<Drafts>,
        target: &Target,
        state: Option<&Path>,
    ) -> Result<OpenedWorld> {
        let WorldSource { url, text, is_file, .. } = check_editable(library, target)?;
        let beside = |name: &str| resolve(&url, &format!("{name}.json")).unwrap_or_default();
        let is_taken = |name: &str| Path::new(&beside(name)).exists();
        let wanted = if is_taken("world") { format!("{}-world", stem(&url)) } else { "world".to_owned() };
        let world = if is_file { url.clone() } else { beside(&unused(&wanted, is_taken)) };
        let text = if is_file { text } else { with_id(library, &world, &text)? };
        let documents = Documents::new(library.clone(), drafts, &world, &text, false)?;
        let name = format!("{}.json", &blake3::hash(Drafts::name_of(&url).as_bytes()).to_hex()[..32]);
        let recovery_path = state.map(|state| state.join("drafts").join(name));
        let mut disk = Self {
            stamps: BTreeMap::new(),
            polled: Instant::now(),
            conflicts: BTreeSet::new(),
            recovery_path,
            recovery_version: documents.version,
        };
        // This first poll only records the stamps.
        disk.changed(&documents);
        Ok(OpenedWorld { documents, storage: Box::new(disk) })
    }

    /// Polls the files if that is due, and updates the recovery file. Returns whether a capture has changed.
    fn keep_up(&mut self, documents: &mut Documents, notices: &mut Vec<EditorNotice>) -> bool {
        let has_new_capture = self.polled.elapsed() >= POLL_INTERVAL && self.poll(documents, notices);
        if self.recovery_version != documents.version {
            self.recovery_version = documents.version;
            if let Err(problem) = self.write_recovery_file(documents) {
                notices.push(EditorNotice::Problem("not-saved", problem));
            }
        }
        has_new_capture
    }

    /// Takes in the files that have changed on disk, and returns whether one of them is a capture.
    fn poll(&mut self, documents: &mut Documents, notices: &mut Vec<EditorNotice>) -> bool {
        let changed = self.changed(documents);
        let mut has_new_capture = false;
        for name in changed {
            let outcome = if !Path::new(&name).exists() {
                Err(Problem::new(Code::Unreadable, "it is gone").in_file(&name))
            } else if documents.parsed.trees.contains_key(&name) {
                self.reread(documents, &name)
            } else {
                // The file is a capture. No text has changed, but the world is checked again.
                documents.apply_checked(Texts::new()).map(|_| true).inspect(|_| has_new_capture = true)
            };
            match outcome {
                Ok(true) => notices.push(EditorNotice::Info("edit-reloaded", file_name(&name))),
                Ok(false) => {}
                Err(problem) => notices.push(EditorNotice::Problem("edit-broken", problem)),
            }
        }
        has_new_capture
    }

    /// Merges a file's text on disk into the documents, and returns whether it differed from the saved text.
    fn reread(&mut self, documents: &mut Documents, name: &str) -> Result<bool> {
        let is_unsaved = documents.unsaved().contains_key(name);
        // The file counts as a conflict until it has been merged, so that an error below leaves it one.
        self.conflicts.insert(name.to_owned());
        let text = Drafts::over(&Library::default()).0.text(name)?;
        let is_changed = documents.saved.get(name).is_none_or(|saved| **saved != text);
        if is_changed {
            documents.merge_external(name, &text)?;
        }
        if !(is_changed && is_unsaved) {
            self.conflicts.remove(name);
        }
        Ok(is_changed)
    }

    /// Updates the stamps, and returns the files that have changed since the last poll.
    fn changed(&mut self, documents: &Documents) -> Vec<String> {
        let stamp = |name: &String| std::fs::metadata(name).and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let names = documents.parsed.trees.keys().chain(&documents.parsed.captures);
        let before = std::mem::replace(&mut self.stamps, names.map(|name| (name.clone(), stamp(name))).collect());
        self.polled = Instant::now();
        let changed = self.stamps.iter().filter(|(name, now)| before.get(*name).is_some_and(|old| old != *now));
        changed.map(|(name, _)| name.clone()).collect()
    }

    fn write_recovery_file(&self, documents: &Documents) -> Result<()> {
        let Some(path) = &self.recovery_path else { return Ok(()) };
        let drafts = documents.unsaved();
        if drafts.is_empty() {
            _ = std::fs::remove_file(path);
            return Ok(());
        }
        let base = documents.saved.clone().into_iter().filter(|(name, _)| drafts.contains_key(name)).collect();
        write_in_folder(path, |out| {
            serde_json::to_writer(out, &RecoveryFile { base, drafts }).map_err(|error| unwritable(path, error))
        })
    }
}

impl Storage for DiskStorage {
    fn is_local(&self) -> bool {
        true
    }

    fn recover(&mut self, documents: &mut Documents, notices: &mut Vec<EditorNotice>) {
        let Some(path) = self.recovery_path.as_ref().filter(|path| path.is_file()) else { return };
        let recovery = source::Disk.open(&path.to_string_lossy()).and_then(|file| json::read(&file));
        let commit = |RecoveryFile { base, drafts }| {
            let stale = drafts.keys().filter(|name| base.get(*name) != documents.saved.get(*name));
            self.conflicts.extend(stale.cloned());
            documents.commit(&base, drafts)
        };
        let outcome = match recovery.and_then(commit) {
            Ok(warnings) => {
                notices.extend(warnings.into_iter().map(|warning| EditorNotice::Problem("edit-warning", warning)));
                EditorNotice::Info("edit-recovered", String::new())
            }
            Err(problem) => {
                let backup = back_up(path).unwrap_or(path.clone());
                EditorNotice::Problem(
                    "edit-not-recovered",
                    Problem::new(problem.code, format!("{}; it is in {}", problem.message, backup.display())),
                )
            }
        };
        notices.push(outcome);
    }

    fn advance(&mut self, documents: &mut Documents, _revision: u32, notices: &mut Vec<EditorNotice>) -> bool {
        self.keep_up(documents, notices)
    }

    fn save(&mut self, documents: &mut Documents, notices: &mut Vec<EditorNotice>) {
        self.poll(documents, notices);
        let unsaved = documents.unsaved();
        match write_texts(&unsaved, |path| self.conflicts.contains(&*path.to_string_lossy())) {
            Ok(_) if unsaved.is_empty() => notices.push(EditorNotice::Info("edit-nothing-to-save", String::new())),
            Ok(backups) => {
                notices.push(EditorNotice::Info(
                    "edit-saved",
                    Vec::from_iter(unsaved.keys().map(|it| file_name(it))).join(", "),
                ));
                notices
                    .extend(backups.iter().map(|it| EditorNotice::Info("edit-kept", file_name(&it.to_string_lossy()))));
                self.conflicts.retain(|name| !unsaved.contains_key(name));
                documents.mark_saved(unsaved);
                self.keep_up(documents, notices);
            }
            Err(problem) => notices.push(EditorNotice::Problem("edit-not-saved", problem)),
        }
    }
}

/// Adds a `worldId` to the generated text of a world file that is to be at `url`.
fn with_id(library: &Library, url: &str, text: &str) -> Result<String> {
    let (drafts, library) = Drafts::over(library);
    drafts.put(url, text);
    give_id(&library, &drafts, url)?;
    drafts.text(url)
}

fn file_name(url: &str) -> String {
    Path::new(url).file_name().unwrap_or_default().to_string_lossy().into_owned()
}
