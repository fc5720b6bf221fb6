//! Cinematics and dialogue, which each visitor has to themselves.

use std::collections::BTreeSet;

use enfilade_assets::object::missing_cue;
use enfilade_messages::definition::Dialogue;
use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{AssetInfo, StoryPlayback};
use enfilade_messages::id::VisitorId;
use enfilade_messages::{Result, ticks_in};

use super::Scene;
use super::asset_loads::problem_event;

/// How many dialogues may wait for one visitor. Further ones are not said.
const MAX_QUEUE: usize = 32;

impl Scene<'_> {
    /// Queues a dialogue for a visitor, unless it is waiting or being said already.
    pub fn say(&mut self, visitor: VisitorId, dialogue: &str) -> Result<()> {
        self.object_lookup().dialogue(dialogue).map(|index| self.queue(visitor, index))
    }

    /// Gives a visitor's camera to a cinematic, unless that one has it already.
    pub fn show(&mut self, visitor: VisitorId, cinematic: &str) -> Result<()> {
        self.object_lookup().cinematic(cinematic).map(|index| self.begin_cinematic(visitor, index))
    }

    pub(super) fn advance_story(&mut self, visitor: VisitorId) {
        let object_defs = self.object_defs;
        let now = self.now();
        let tick = self.tick();
        if object_defs.cinematics.is_empty() && object_defs.dialogues.is_empty() {
            return;
        }
        let visit = self.checkpoint.visits[&visitor].clone();
        let is_due = |timed: &BTreeSet<usize>, index: usize, timecode: Option<f64>| {
            timecode.zip(visit.since).is_some_and(|(time, since)| tick - since >= ticks_in(time))
                && !timed.contains(&index)
        };
        let cinematic = (0..object_defs.cinematics.len())
            .find(|&at| is_due(&visit.timed[0], at, object_defs.cinematics[at].timecode));
        if let (Some(index), (None, _)) = (cinematic, self.showings(visitor)) {
            self.visit_mut(visitor).timed[0].insert(index);
            self.begin_cinematic(visitor, index);
        }
        for index in (0..object_defs.dialogues.len())
            .filter(|&at| is_due(&visit.timed[1], at, object_defs.dialogues[at].timecode))
        {
            self.visit_mut(visitor).timed[1].insert(index);
            self.queue(visitor, index);
        }
        if let (Some(showing), _) = self.showings(visitor) {
            let cinematic = &object_defs.cinematics[showing.index];
            let seconds = showing.seconds(now);
            let cues = cinematic.dialogue_cues.iter().skip(self.checkpoint.visits[&visitor].cues);
            for cue in cues.take_while(|cue| cue.time <= seconds) {
                self.visit_mut(visitor).cues += 1;
                object_defs.dialogue_named(&cue.dialogue_id).into_iter().for_each(|index| self.queue(visitor, index));
            }
            if seconds >= cinematic.seconds() {
                self.end_cinematic(visitor, false);
            }
        }
        let is_over = |said: StoryPlayback| {
            self.dialogue_secs(&object_defs.dialogues[said.index]).is_none_or(|length| said.seconds(now) >= length)
        };
        if self.showings(visitor).1.is_some_and(is_over) {
            self.end_dialogue(visitor, false);
        }
        let next =
            self.checkpoint.visits[&visitor].queue.front().copied().filter(|_| self.showings(visitor).1.is_none());
        if let Some(index) = next.filter(|&index| self.dialogue_secs(&object_defs.dialogues[index]).is_some()) {
            self.visit_mut(visitor).queue.pop_front();
            self.visitor_ui_mut(visitor).dialogue = Some(StoryPlayback { index, since: tick });
            if let Some(problem) = missing_cue(object_defs, &self.checkpoint.scene_state, &object_defs.dialogues[index])
            {
                self.out.emit(problem_event(self.space, None, &problem));
            }
            let space = self.space.clone();
            let dialogue = object_defs.dialogues[index].id.clone();
            self.out.emit(Event::DialogueStarted { visitor, space, dialogue });
        }
    }

    /// Ends the cinematic with all that it has cued or, if there is none, the dialogue.
    pub(super) fn skip(&mut self, visitor: VisitorId) {
        match self.showings(visitor) {
            (Some(_), _) => self.end_story(visitor),
            (None, _) => self.end_dialogue(visitor, true),
        }
    }

    pub(super) fn end_story(&mut self, visitor: VisitorId) {
        self.end_cinematic(visitor, true);
        self.end_dialogue(visitor, true);
        self.visit_mut(visitor).queue.clear();
    }

    /// A visitor's cinematic, and their dialogue.
    fn showings(&self, visitor: VisitorId) -> (Option<StoryPlayback>, Option<StoryPlayback>) {
        self.checkpoint
            .scene_state
            .visitor_uis
            .get(&visitor)
            .map(|shown| (shown.cinematic, shown.dialogue))
            .unwrap_or_default()
    }

    fn queue(&mut self, visitor: VisitorId, index: usize) {
        if self.occupant(visitor).is_some() && self.showings(visitor).1.is_none_or(|said| said.index != index) {
            let queue = &mut self.visit_mut(visitor).queue;
            queue.extend((queue.len() < MAX_QUEUE && !queue.contains(&index)).then_some(index));
        }
    }

    fn begin_cinematic(&mut self, visitor: VisitorId, index: usize) {
        if self.occupant(visitor).is_some() && self.showings(visitor).0.is_none_or(|shown| shown.index != index) {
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

    /// How many seconds its recording or its longest subtitles last; none until each has loaded or failed.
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
