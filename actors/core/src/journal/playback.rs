//! Plays a log back for viewing, by rebuilding the snapshot at any tick. Only the publisher is run, so nothing is
//! simulated and nothing is verified.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::event::TimedEvent;
use enfilade_messages::id::ContentHash;
use enfilade_messages::log::{Outcome, Record};
use enfilade_messages::protocol::PieceHandle;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Code, Problem, Result};

use super::playback_assets::PlaybackAssets;
use super::replay_spaces::ReplaySpaces;
use super::replayer::Replayer;
use super::{LogReader, StoredBlock};
use crate::kernel::address;
use crate::streamer::PiecePool;

type Records = Box<dyn Iterator<Item = Result<Record>> + Send>;

/// Where a checkpoint is in the log.
#[derive(Clone, Copy)]
struct SeekPoint {
    tick: u64,
    /// The offset of the block that begins with the checkpoint.
    offset: u64,
}

/// How far a playback has got.
struct PlayPosition {
    /// The last tick that has been played.
    tick: u64,
    /// The records after that tick.
    records: Peekable<Records>,
}

/// A log that is being watched.
pub struct Playback {
    log: Box<dyn LogReader>,
    /// The checkpoints, in order. There is at least one.
    checkpoints: Vec<SeekPoint>,
    ticks: RangeInclusive<u64>,
    events: Vec<TimedEvent>,
    replayer: Replayer,
    position: Option<PlayPosition>,
    library: Library,
    /// The streamed pieces that are loaded. The viewer may look anywhere, so these are fetched afresh, whichever pieces
    /// the recorded run held.
    pool: PiecePool,
    /// The streamed pieces that the viewer has asked for.
    wanted: Vec<ContentHash>,
    playback_assets: PlaybackAssets,
}

impl Playback {
    /// Reads a log through once, to find its checkpoints and events.
    #[doc(hidden)]
    pub fn new(log: Box<dyn LogReader>, library: &Library) -> Result<Self> {
        let rules = log.header().rules;
        rules.validate().map_err(|problem| problem.in_file(log.name()))?;
        let mut checkpoints = Vec::new();
        let mut events = Vec::new();
        let mut warnings = Vec::new();
        let mut last_tick = 0;
        for block in log.blocks(None)? {
            let StoredBlock { offset, records } = match block {
                Ok(block) => block,
                Err(problem) => {
                    warnings.push(problem);
                    continue;
                }
            };
            if let Some(Record::Checkpoint { tick, .. }) = records.first() {
                checkpoints.push(SeekPoint { tick: *tick, offset });
            }
            for record in records {
                last_tick = last_tick.max(record.tick());
                if let Record::Event { tick, event } = record {
                    // An event that this release cannot decode is skipped.
                    events.extend((log.decoder().event)(&event).map(|event| TimedEvent { tick, event }));
                }
            }
        }
        let Some(&SeekPoint { tick: first_tick, .. }) = checkpoints.first() else {
            let empty = Problem::new(Code::BadLog, "it was cut short before its first tick");
            return Err(warnings.pop().unwrap_or(empty.in_file(log.name())));
        };
        let mut replay_spaces = ReplaySpaces::new(library, rules.visitor);
        replay_spaces.warnings = Some(warnings.into_iter().map(Problem::into_warning).collect());
        let replayer = Replayer::new(log.decoder(), replay_spaces, &Default::default());
        let library = library.clone();
        let pool = PiecePool::new(rules.loading.stream_pool_mb);
        Ok(Self {
            log,
            checkpoints,
            ticks: first_tick..=last_tick,
            events,
            replayer,
            position: None,
            library,
            pool,
            wanted: Vec::new(),
            playback_assets: PlaybackAssets::default(),
        })
    }

    /// The ticks that the log has.
    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.ticks.clone()
    }

    /// The log's events, except for any that this release does not know.
    pub fn events(&self) -> &[TimedEvent] {
        &self.events
    }

    /// Takes the warnings so far, which are about damage to the log and assets that have changed.
    pub fn take_warnings(&mut self) -> Vec<Problem> {
        self.replayer.replay_spaces.warnings.replace(Vec::new()).unwrap_or_default()
    }

    /// Returns the snapshot that was current at the end of a tick, or of the nearest tick that the log has. This plays
    /// on from the current position or from a checkpoint, and blocks while places load.
    pub fn seek(&mut self, tick: u64) -> Result<Arc<Snapshot>> {
        self.play_to(tick.clamp(*self.ticks.start(), *self.ticks.end()))
            .map_err(|problem| problem.in_file(self.log.name()))?;
        let shown = self.replayer.snapshot.clone();
        let lod_trees = shown.spaces.iter().flat_map(|space| &space.place.splats);
        let find = |key: &ContentHash| {
            lod_trees.clone().flat_map(|tree| tree.piece_refs()).find(|piece_ref| piece_ref.key == *key)
        };
        while let Some(piece_ref) = self.pool.plan(self.wanted.iter().filter_map(find)) {
            match self.library.piece(piece_ref) {
                Ok(cloud) => self.pool.add(PieceHandle::new(piece_ref.key, cloud)),
                Err(problem) => {
                    self.pool.failed.insert(piece_ref.key);
                    self.replayer.replay_spaces.warnings.get_or_insert_default().push(problem.into_warning());
                }
            }
        }
        let mut snapshot = Snapshot::clone(&shown);
        snapshot.scene_states = self.playback_assets.load_assets(&shown, &self.library);
        snapshot.streamed = PieceHandle::gather(self.pool.held());
        Ok(Arc::new(snapshot))
    }

    /// Names the streamed pieces that later seeks are to load, as a frame report does.
    pub fn want(&mut self, wanted: Vec<ContentHash>) {
        self.wanted = wanted;
    }

    /// Brings the publisher, and so the replayer's snapshot, to the end of `tick`.
    fn play_to(&mut self, tick: u64) -> Result<()> {
        let earlier_checkpoints = self.checkpoints.partition_point(|checkpoint| checkpoint.tick <= tick);
        let checkpoint = self.checkpoints[earlier_checkpoints.max(1) - 1];
        // Playing on from the current position is quickest, unless that is past `tick` or short of the checkpoint.
        let resumable_ticks = checkpoint.tick.saturating_sub(1)..=tick;
        let mut records = match self.position.take() {
            Some(position) if resumable_ticks.contains(&position.tick) => position.records,
            _ => self.log.records_from(Some(checkpoint.offset))?.peekable(),
        };
        let publisher = address::publisher().path;
        while let Some(record) = records.next_if(|record| record.as_ref().is_ok_and(|record| record.tick() <= tick)) {
            let mut record = record?;
            // A file can often be fetched without its URL's query, so a missing secret is not an error here.
            _ = self.log.restore_secrets(&mut record);
            match record {
                Record::Checkpoint { tick, actors } => match actors.iter().find(|(actor, _)| *actor == publisher) {
                    Some((_, state)) => {
                        self.replayer.restore_actor(&publisher, state)?;
                        self.replayer.publish(tick)?;
                    }
                    None => self.replayer.snapshot = Arc::default(),
                },
                Record::Started { actor, state, .. } if actor == publisher => {
                    self.replayer.restore_actor(&actor, &state)?
                }
                Record::Turn(turn) if turn.actor == publisher && matches!(turn.outcome, Outcome::Done { .. }) => {
                    self.replayer.run_turn(&turn)?;
                }
                _ => {}
            }
        }
        self.position = Some(PlayPosition { tick, records });
        Ok(())
    }
}
