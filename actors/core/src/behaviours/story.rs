//! Plays cinematics and dialogue. Each visitor has their own playback and their own queue of dialogues.

use std::collections::BTreeSet;

use enfilade_assets::object::missing_cue;
use enfilade_messages::definition::Dialogue;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{AssetInfo, ObjectDefs, StoryPlayback};
use enfilade_messages::id::VisitorId;
use enfilade_messages::{Result, ticks_in};

use super::Scene;
use super::asset_loads::problem_event;

/// The most dialogues that may be queued for one visitor. Further ones are dropped.
const MAX_QUEUE: usize = 32;
/// The indices of the two sets in `OccupantState::timed`.
const TIMED_CINEMATICS: usize = 0;
const TIMED_DIALOGUES: usize = 1;

impl Scene<'_> {
    /// Queues a dialogue for a visitor, unless it is already queued or playing.
    pub fn say(&mut self, visitor: VisitorId, dialogue: &str) -> Result<()> {
        self.object_lookup().dialogue(dialogue).map(|index| self.queue_dialogue(visitor, index))
    }

    /// Starts a cinematic, which takes over a visitor's camera, unless it is already playing for them.
    pub fn show(&mut self, visitor: VisitorId, cinematic: &str) -> Result<()> {
        self.object_lookup().cinematic(cinematic).map(|index| self.begin_cinematic(visitor, index))
    }

    /// Advances a visitor's cinematic and dialogue by one tick.
    pub(super) fn advance_story(&mut self, visitor: VisitorId) {
        if self.object_defs.cinematics.is_empty() && self.object_defs.dialogues.is_empty() {
            return;
        }
        self.start_timed_story(visitor);
        self.advance_cinematic(visitor);
        self.advance_dialogue(visitor);
    }

    /// Starts the cinematics and queues the dialogues whose timecodes have come. A timecode counts from when the
    /// visitor entered the space, and fires once for them.
    fn start_timed_story(&mut self, visitor: VisitorId) {
        let ObjectDefs { cinematics, dialogues, .. } = self.object_defs;
        let tick = self.tick();
        let visit = self.checkpoint.visits[&visitor].clone();
        let is_due = |fired: &BTreeSet<usize>, index: usize, timecode: Option<f64>| {
            timecode.zip(visit.since).is_some_and(|(time, since)| tick - since >= ticks_in(time))
                && !fired.contains(&index)
        };
        // A timed cinematic waits for the current one to end.
        let due_cinematic = (0..cinematics.len())
            .find(|&index| is_due(&visit.timed[TIMED_CINEMATICS], index, cinematics[index].timecode));
        if let Some(index) = due_cinematic
            && self.playing_cinematic(visitor).is_none()
        {
            self.visit_mut(visitor).timed[TIMED_CINEMATICS].insert(index);
            self.begin_cinematic(visitor, index);
        }
        for (index, dialogue) in dialogues.iter().enumerate() {
            if is_due(&visit.timed[TIMED_DIALOGUES], index, dialogue.timecode) {
                self.visit_mut(visitor).timed[TIMED_DIALOGUES].insert(index);
                self.queue_dialogue(visitor, index);
            }
        }
    }

    /// Queues the dialogues whose cues the visitor's cinematic has reached, and ends the cinematic when it is over.
    fn advance_cinematic(&mut self, visitor: VisitorId) {
        let Some(playback) = self.playing_cinematic(visitor) else { return };
        let object_defs = self.object_defs;
        let cinematic = &object_defs.cinematics[playback.index];
        let seconds = playback.seconds(self.now());
        let cues = cinematic.dialogue_cues.iter().skip(self.checkpoint.visits[&visitor].cues);
        for cue in cues.take_while(|cue| cue.time <= seconds) {
            self.visit_mut(visitor).cues += 1;
            if let Some(index) = object_defs.dialogue_named(&cue.dialogue_id) {
                self.queue_dialogue(visitor, index);
            }
        }
        if seconds >= cinematic.seconds() {
            self.end_cinematic(visitor, false);
        }
    }

    /// Ends the visitor's dialogue when it is over, and starts the next in the queue once its files have loaded.
    fn advance_dialogue(&mut self, visitor: VisitorId) {
        let object_defs = self.object_defs;
        if let Some(playback) = self.playing_dialogue(visitor) {
            let length_secs = self.dialogue_secs(&object_defs.dialogues[playback.index]);
            if length_secs.is_none_or(|length_secs| playback.seconds(self.now()) >= length_secs) {
                self.end_dialogue(visitor, false);
            }
        }
        if let Some(&index) = self.checkpoint.visits[&visitor].queue.front()
            && self.playing_dialogue(visitor).is_none()
            && self.dialogue_secs(&object_defs.dialogues[index]).is_some()
        {
            self.visit_mut(visitor).queue.pop_front();
            self.visitor_ui_mut(visitor).dialogue = Some(StoryPlayback { index, since: self.tick() });
            if let Some(problem) = missing_cue(object_defs, &self.checkpoint.scene_state, &object_defs.dialogues[index])
            {
                self.out.emit(problem_event(self.space, None, &problem));
            }
            let space = self.space.clone();
            let dialogue = object_defs.dialogues[index].id.clone();
            self.out.emit(Event::DialogueStarted { visitor, space, dialogue });
        }
    }

    /// Skips the visitor's cinematic together with all their dialogue. If no cinematic is playing, skips only the
    /// current dialogue.
    pub(super) fn skip(&mut self, visitor: VisitorId) {
        if self.playing_cinematic(visitor).is_some() {
            self.end_story(visitor);
        } else {
            self.end_dialogue(visitor, true);
        }
    }

    pub(super) fn end_story(&mut self, visitor: VisitorId) {
        self.end_cinematic(visitor, true);
        self.end_dialogue(visitor, true);
        self.visit_mut(visitor).queue.clear();
    }

    fn playing_cinematic(&self, visitor: VisitorId) -> Option<StoryPlayback> {
        self.checkpoint.scene_state.visitor_uis.get(&visitor)?.cinematic
    }

    fn playing_dialogue(&self, visitor: VisitorId) -> Option<StoryPlayback> {
        self.checkpoint.scene_state.visitor_uis.get(&visitor)?.dialogue
    }

    fn queue_dialogue(&mut self, visitor: VisitorId, index: usize) {
        if self.occupant(visitor).is_some()
            && self.playing_dialogue(visitor).is_none_or(|playing| playing.index != index)
        {
            let queue = &mut self.visit_mut(visitor).queue;
            if queue.len() < MAX_QUEUE && !queue.contains(&index) {
                queue.push_back(index);
            }
        }
    }

    fn begin_cinematic(&mut self, visitor: VisitorId, index: usize) {
        if self.occupant(visitor).is_some()
            && self.playing_cinematic(visitor).is_none_or(|playing| playing.index != index)
        {
            self.end_cinematic(visitor, true);
            self.visit_mut(visitor).cues = 0;
            self.visitor_ui_mut(visitor).cinematic = Some(StoryPlayback { index, since: self.tick() });
            let space = self.space.clone();
            let cinematic = self.object_defs.cinematics[index].id.clone();
            self.out.emit(Event::CinematicStarted { visitor, space, cinematic });
        }
    }

    fn end_cinematic(&mut self, visitor: VisitorId, skipped: bool) {
        if let Some(StoryPlayback { index, .. }) = self.visitor_ui_mut(visitor).cinematic.take() {
            let space = self.space.clone();
            let cinematic = self.object_defs.cinematics[index].id.clone();
            self.out.emit(Event::CinematicEnded { visitor, space, cinematic, skipped });
        }
    }

    fn end_dialogue(&mut self, visitor: VisitorId, skipped: bool) {
        if let Some(StoryPlayback { index, .. }) = self.visitor_ui_mut(visitor).dialogue.take() {
            let space = self.space.clone();
            let dialogue = self.object_defs.dialogues[index].id.clone();
            self.out.emit(Event::DialogueEnded { visitor, space, dialogue, skipped });
        }
    }

    /// How long a dialogue lasts, which is the longer of its recording and its longest subtitles. Returns `None` until
    /// each of those files has loaded or failed.
    fn dialogue_secs(&self, dialogue: &Dialogue) -> Option<f64> {
        let object_defs = self.object_defs;
        let scene_state = &self.checkpoint.scene_state;
        let subtitles = object_defs.voice_of(dialogue).into_iter().flat_map(|voice| voice.subtitles.values());
        subtitles.chain(&dialogue.audio).filter_map(|url| object_defs.files.get(url)).try_fold(
            0.0,
            |length: f64, id| {
                Some(match scene_state.assets.get(id)?.as_ref().as_ref().map(|asset| &asset.info) {
                    Ok(AssetInfo::Sound(seconds)) => length.max(*seconds),
                    Ok(AssetInfo::Subtitles(cues)) => cues
                        .iter()
                        .filter(|cue| dialogue.has_cue(cue.number))
                        .map(|cue| cue.until)
                        .fold(length, f64::max),
                    _ => length,
                })
            },
        )
    }
}
