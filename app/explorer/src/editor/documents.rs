//! The texts of the files being edited: their current and saved versions, and the undo history.

use std::collections::VecDeque;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_authoring::draft::{Drafts, Texts, merged};
use enfilade_messages::{Problem, Result};

use super::parsed_documents::ParsedDocuments;

const MAX_STEPS: usize = 500;

/// The texts of a world's files. Every editable file has a draft, changed or not, so a file that is broken on disk does
/// not break the world.
pub struct Documents {
    drafts: Arc<Drafts>,
    /// A library that reads through `drafts`.
    pub(super) library: Library,
    /// The current texts, parsed.
    pub parsed: ParsedDocuments,
    /// The texts as they were last saved or read. A new file has none.
    pub saved: Texts,
    undo_stack: VecDeque<UndoStep>,
    redo_stack: VecDeque<UndoStep>,
    /// Counts changes to the drafts and to the saved texts.
    pub version: u64,
}

/// One undoable change: the texts of the files that it touched.
struct UndoStep {
    before: Texts,
    after: Texts,
}

impl Documents {
    /// Opens the world whose file is named `world` and holds `text`.
    pub fn new(library: Library, drafts: Arc<Drafts>, world: &str, text: &str, is_served: bool) -> Result<Self> {
        let world = Drafts::name_of(world);
        drafts.put(&world, text);
        let parsed =
            ParsedDocuments::of(&library, &drafts, &world, is_served).inspect_err(|_| drafts.replace(Texts::new()))?;
        let saved = drafts.texts();
        let mut documents = Self {
            drafts,
            library,
            parsed,
            saved,
            undo_stack: VecDeque::new(),
            redo_stack: VecDeque::new(),
            version: 0,
        };
        // Applying no change gives each space file its draft.
        documents.apply_checked(Texts::new())?;
        Ok(documents)
    }

    /// The current texts, by name.
    pub fn texts(&self) -> Texts {
        self.drafts.texts()
    }

    /// The texts that differ from their saved versions.
    pub fn unsaved(&self) -> Texts {
        self.texts().into_iter().filter(|(name, text)| self.saved.get(name) != Some(text)).collect()
    }

    /// Whether any text differs from its saved version.
    pub fn has_unsaved(&self) -> bool {
        !self.unsaved().is_empty()
    }

    pub(crate) fn can_undo_or_redo(&self, is_redo: bool) -> bool {
        let steps = if is_redo { &self.redo_stack } else { &self.undo_stack };
        !steps.is_empty()
    }

    /// Applies the changes from `base` to `changed` as one undoable step, and returns any new warnings. The base of a
    /// new file is the text that it was created with.
    pub fn commit(&mut self, base: &Texts, mut changed: Texts) -> Result<Vec<Problem>> {
        let now = self.texts();
        changed.retain(|name, text| base.get(name) != Some(text) || !now.contains_key(name));
        if changed.is_empty() {
            return Ok(Vec::new());
        }
        for name in changed.keys() {
            self.ensure_draft(name);
        }
        // A background transaction began from older texts, so its changes are merged into the current ones.
        let mut before = base.clone();
        let after = self.rebased(base, &changed)?;
        before.extend(self.texts());
        before.retain(|name, _| after.contains_key(name));
        let warnings = self.apply_checked(after.clone())?;
        self.undo_stack.drain(..(self.undo_stack.len() + 1).saturating_sub(MAX_STEPS));
        self.undo_stack.push_back(UndoStep { before, after });
        self.redo_stack.clear();
        Ok(warnings)
    }

    /// Undoes or redoes a step. What has been changed elsewhere since then stays.
    pub(super) fn undo_or_redo(&mut self, is_redo: bool) -> Result<()> {
        let steps = if is_redo { &self.redo_stack } else { &self.undo_stack };
        let Some(UndoStep { before, after }) = steps.back() else { return Ok(()) };
        let (from, to) = if is_redo { (before, after) } else { (after, before) };
        self.apply_checked(self.rebased(from, to)?)?;
        // A new file that was never saved, and that the world no longer names, is dropped.
        let is_wanted = |name: &String| self.saved.contains_key(name) || self.parsed.trees.contains_key(name);
        self.drafts.replace(self.texts().into_iter().filter(|(name, _)| is_wanted(name)).collect());
        if is_redo {
            self.undo_stack.extend(self.redo_stack.pop_back());
        } else {
            self.redo_stack.extend(self.undo_stack.pop_back());
        }
        Ok(())
    }

    /// Takes in a file that has been changed elsewhere. Unsaved changes to it are merged on top.
    pub fn merge_external(&mut self, name: &str, theirs: &str) -> Result<()> {
        let saved = self.saved.get(name).map_or("{}", |text| text);
        let ours = self.drafts.text(name)?;
        let text = if saved == ours {
            theirs.to_owned()
        } else {
            merged(saved, &ours, theirs).map_err(|it| it.in_file(name))?
        };
        self.apply_checked([(name.to_owned(), text.into())].into())?;
        self.mark_saved([(name.to_owned(), theirs.into())].into());
        Ok(())
    }

    /// Records that the files now hold these texts.
    pub fn mark_saved(&mut self, texts: Texts) {
        self.saved.extend(texts);
        self.version += 1;
    }

    /// Replaces some texts, unless that would give the world a new error. Returns any new warnings.
    pub fn apply_checked(&mut self, changed: Texts) -> Result<Vec<Problem>> {
        let (trial, library) = Drafts::over(&self.library);
        trial.replace(changed.clone());
        let parsed = ParsedDocuments::of(&library, &trial, &self.parsed.world, self.parsed.is_served)?;
        let is_new = |problem: &&Problem| self.parsed.problems.iter().all(|old| old.message != problem.message);
        let problems = Vec::from_iter(parsed.problems.iter().filter(is_new).cloned());
        if let Some(error) = problems.iter().find(|problem| problem.is_error()) {
            return Err(error.clone());
        }
        for (name, text) in changed {
            self.drafts.put(&name, text);
        }
        for name in parsed.trees.keys() {
            self.ensure_draft(name);
        }
        self.parsed = parsed;
        self.version += 1;
        Ok(problems)
    }

    /// Gives a file a draft, if the file exists and has none.
    fn ensure_draft(&mut self, name: &str) {
        if !self.saved.contains_key(name)
            && !self.texts().contains_key(name)
            && let Ok(text) = self.drafts.text(name)
        {
            self.saved.insert(name.to_owned(), text.as_str().into());
            self.drafts.put(name, text);
        }
    }

    /// Applies the changes from `base` to `changed` to the current texts, and returns the merged files.
    fn rebased(&self, base: &Texts, changed: &Texts) -> Result<Texts> {
        let now = self.texts();
        let rebase = |(name, text): (&String, &Arc<str>)| match now.get(name) {
            Some(now) => Ok((name.clone(), merged(base.get(name).map_or("{}", |base| base), text, now)?.into())),
            None => Ok((name.clone(), text.clone())),
        };
        changed.iter().map(rebase).collect()
    }
}

impl Drop for Documents {
    fn drop(&mut self) {
        self.drafts.replace(Texts::new());
    }
}
