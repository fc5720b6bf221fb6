//! Papers that are files on this machine: saving them, watching them, and keeping what is not saved through a crash.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use enfilade_assets::draft::{Drafts, Texts, unused};
use enfilade_assets::source::{self, Files, resolve, stem};
use enfilade_assets::{Library, WorldSource, json};
use enfilade_messages::definition::Target;
use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};

use super::{Documents, EditorNotice, file_name};
use crate::output::{back_up, unwritable, write_in_folder, write_texts};
use crate::reloading::POLL;

pub(in crate::explorer) struct Disk {
    /// When each file was changed and how long it was, as last seen.
    stamps: BTreeMap<String, Option<(SystemTime, u64)>>,
    polled: Instant,
    /// Files that have something on disk which saving would lose.
    conflicts: BTreeSet<String>,
    /// Where unsaved work is kept, and the papers' version when it last was.
    recovery_path: Option<PathBuf>,
    recovery_version: u64,
}

/// Files that have not been saved, and the same as they were before.
#[derive(Serialize, Deserialize)]
struct RecoveryFile {
    base: Texts,
    drafts: Texts,
}

/// Fails unless a target can be edited.
pub(in crate::explorer) fn check_editable(library: &Library, target: &Target) -> Result<WorldSource> {
    let world_source = library.world_source(target)?;
    let message = match Path::new(&world_source.url).is_file() {
        false => "only files on this machine, or a server's world, can be edited; `enfilade pack` makes a copy",
        true if target.is_corrected() => {
            "it has corrections that no file has; save them first, as `enfilade init` does"
        }
        true => return Ok(world_source),
    };
    Err(Problem::new(Code::Unwritable, message).in_file(&target.url))
}

/// What to edit in place of a lone space or a capture: the world beside it that has it, or else the capture's own space file.
pub(in crate::explorer) fn owning_world(library: &Library, target: &Target) -> Option<Target> {
    let WorldSource { url, atlas, is_file: false, .. } = library.world_source(target).ok()? else { return None };
    let has_it = |name: &str| {
        let other = library.world_source(&Target::new(resolve(&url, &format!("{name}.json")).ok()?)).ok()?;
        let is_it = |file: &str| Drafts::name_of(file) == Drafts::name_of(&url);
        let shows_it = |layer| {
            other.space_def(layer).is_ok_and(|it| it.layer.splat.as_ref().is_some_and(|splat| is_it(&splat.url)))
        };
        let is_owner =
            !is_it(&other.url) && other.atlas.layers().iter().any(|layer| is_it(&layer.map) || shows_it(layer));
        is_owner.then(|| Target::new(&other.url))
    };
    ["world", &format!("{}-world", stem(&url)), &atlas.main.0]
        .into_iter()
        .find_map(has_it)
        .filter(|_| !target.is_corrected())
}

impl Disk {
    /// A lone space is given a world, whose file is written only if something is put in it.
    pub(in crate::explorer) fn open(
        library: &Library,
        drafts: Arc<Drafts>,
        target: &Target,
        state: Option<&Path>,
    ) -> Result<(Documents, Self)> {
        let WorldSource { url, text, is_file, .. } = check_editable(library, target)?;
        let beside = |name: &str| resolve(&url, &format!("{name}.json")).unwrap_or_default();
        let is_taken = |name: &str| Path::new(&beside(name)).exists();
        let wanted = if is_taken("world") { format!("{}-world", stem(&url)) } else { "world".to_owned() };
        let world = if is_file { url.clone() } else { beside(&unused(&wanted, is_taken)) };
        let documents = Documents::new(library.clone(), drafts, (&world, &text), false)?;
        let name = format!("{}.json", &blake3::hash(Drafts::name_of(&url).as_bytes()).to_hex()[..32]);
        let recovery_path = state.map(|state| state.join("drafts").join(name));
        let (stamps, conflicts) = Default::default();
        let mut disk =
            Self { stamps, polled: Instant::now(), conflicts, recovery_path, recovery_version: documents.version };
        disk.changed(&documents);
        Ok((documents, disk))
    }

    /// Brings back what was not saved last time, as a step that can be undone.
    pub(super) fn recover(&mut self, documents: &mut Documents, notices: &mut Vec<EditorNotice>) {
        let Some(path) = self.recovery_path.as_ref().filter(|path| path.is_file()) else { return };
        let recovery_path = source::Disk.open(&path.to_string_lossy()).and_then(|file| json::read(&file));
        let commit = |RecoveryFile { base, drafts }| {
            let stale = drafts.keys().filter(|name| base.get(*name) != documents.saved.get(*name));
            self.conflicts.extend(stale.cloned());
            documents.commit(&base, drafts)
        };
        let outcome = match recovery_path.and_then(commit) {
            Ok(warnings) => {
                notices.extend(warnings.into_iter().map(|warning| EditorNotice::Failure("edit-warning", warning)));
                EditorNotice::Info("edit-recovered", String::new())
            }
            Err(problem) => {
                let saved = back_up(path).unwrap_or(path.clone());
                EditorNotice::Failure(
                    "edit-not-recovered",
                    Problem::new(problem.code, format!("{}; it is in {}", problem.message, saved.display())),
                )
            }
        };
        notices.push(outcome);
    }

    /// Says whether a capture has changed.
    pub(super) fn advance(&mut self, documents: &mut Documents, notices: &mut Vec<EditorNotice>) -> bool {
        let has_new_capture = self.polled.elapsed() >= POLL && self.poll(documents, notices);
        if std::mem::replace(&mut self.recovery_version, documents.version) != documents.version {
            notices.extend(
                self.write_recovery_file(documents).err().map(|problem| EditorNotice::Failure("not-saved", problem)),
            );
        }
        has_new_capture
    }

    pub(super) fn save(&mut self, documents: &mut Documents, notices: &mut Vec<EditorNotice>) {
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
                self.advance(documents, notices);
            }
            Err(problem) => notices.push(EditorNotice::Failure("edit-not-saved", problem)),
        }
    }

    fn poll(&mut self, documents: &mut Documents, notices: &mut Vec<EditorNotice>) -> bool {
        let changed = self.changed(documents);
        let mut has_new_capture = false;
        for name in changed {
            let outcome = match documents.parsed.trees.contains_key(&name) {
                _ if !Path::new(&name).exists() => Err(Problem::new(Code::Unreadable, "it is gone").in_file(&name)),
                true => self.reread(documents, &name),
                false => documents.apply_checked(Texts::new()).map(|_| true).inspect(|_| has_new_capture = true),
            };
            match outcome {
                Ok(is_changed) => {
                    notices.extend(is_changed.then(|| EditorNotice::Info("edit-reloaded", file_name(&name))))
                }
                Err(problem) => notices.push(EditorNotice::Failure("edit-broken", problem)),
            }
        }
        has_new_capture
    }

    /// Says whether the file is other than it was known to be.
    fn reread(&mut self, documents: &mut Documents, name: &str) -> Result<bool> {
        let is_unsaved = documents.unsaved().contains_key(name);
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

    /// The files that are not as they were at the last look.
    fn changed(&mut self, documents: &Documents) -> Vec<String> {
        let stamp = |name: &String| std::fs::metadata(name).and_then(|file| Ok((file.modified()?, file.len()))).ok();
        let names = documents.parsed.trees.keys().chain(&documents.parsed.captures);
        let before = std::mem::replace(&mut self.stamps, names.map(|name| (name.clone(), stamp(name))).collect());
        self.polled = Instant::now();
        let changed = self.stamps.iter().filter(|(name, now)| before.get(*name).is_some_and(|old| old != *now));
        changed.map(|(name, _)| name.clone()).collect()
    }

    fn write_recovery_file(&self, documents: &Documents) -> Result<()> {
        let (Some(path), drafts) = (&self.recovery_path, documents.unsaved()) else { return Ok(()) };
        if drafts.is_empty() {
            return Ok(_ = std::fs::remove_file(path));
        }
        let base = documents.saved.clone().into_iter().filter(|(name, _)| drafts.contains_key(name)).collect();
        write_in_folder(path, |out| {
            serde_json::to_writer(out, &RecoveryFile { base, drafts }).map_err(|error| unwritable(path, error))
        })
    }
}
