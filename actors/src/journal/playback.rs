//! The snapshot at any tick of a log. Only the publisher is run, so nothing is simulated and nothing verified.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::sync::Arc;

use enfilade_assets::Library;
use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::id::ContentHash;
use enfilade_messages::log::{Outcome, Record};
use enfilade_messages::protocol::PieceHandle;
use enfilade_messages::snapshot::Snapshot;
use enfilade_messages::{Code, Problem, Result};

use super::Log;
use super::file::Blocks;
use super::playback_assets::PlaybackAssets;
use super::replay_spaces::ReplaySpaces;
use super::replayer::Replayer;
use crate::kernel::address;
use crate::streamer::Pool;

type Records = Peekable<Box<dyn Iterator<Item = Result<Record>> + Send>>;

/// A log that is being watched.
pub struct Playback {
    log: Log,
    /// The tick of each checkpoint, and the offset of its block.
    checkpoints: Vec<(u64, u64)>,
    ticks: RangeInclusive<u64>,
    events: Vec<TimedEvent>,
    replayer: Replayer,
    /// The tick that has been played through, and what comes after it.
    cursor: Option<(u64, Records)>,
    /// Its viewer may look anywhere, so streamed pieces are fetched afresh.
    library: Library,
    pool: Pool,
    wanted: Vec<ContentHash>,
    playback_assets: PlaybackAssets,
}

impl Log {
    /// Reads it through once, to find its checkpoints and events. Places are loaded from `library` as they are needed.
    /// This works whatever its simulation version, and up to any damage in it.
    pub fn play(&self, library: &Library) -> Result<Playback> {
        self.header.rules.validate().map_err(|problem| problem.in_file(self.path.display()))?;
        let mut checkpoints = Vec::new();
        let mut events = Vec::new();
        let mut warnings = Vec::new();
        let mut last_tick = 0;
        for block in Blocks::open(&self.path, self.start)? {
            let (offset, records) = block.map_err(|problem| warnings.push(problem)).unwrap_or_default();
            if let Some(Record::Checkpoint { tick, .. }) = records.first() {
                checkpoints.push((*tick, offset));
            }
            for record in records {
                last_tick = last_tick.max(record.tick());
                if let Record::Event { tick, event } = record {
                    events.extend(event.decode::<Event>().map(|event| TimedEvent { tick, event }));
                }
            }
        }
        let Some(&(first_tick, _)) = checkpoints.first() else {
            let empty = Problem::new(Code::BadLog, "it was cut short before its first tick");
            return Err(warnings.pop().unwrap_or(empty.in_file(self.path.display())));
        };
        let mut replay_spaces = ReplaySpaces::new(library, self.header.rules.visitor);
        replay_spaces.warnings = Some(warnings.into_iter().map(Problem::into_warning).collect());
        let replayer = Replayer::new(replay_spaces, &Default::default());
        let log = self.clone();
        let library = library.clone();
        let pool = Pool::new(self.header.rules.loading.stream_pool_mb);
        Ok(Playback {
            log,
            checkpoints,
            ticks: first_tick..=last_tick,
            events,
            replayer,
            cursor: None,
            library,
            pool,
            wanted: Vec::new(),
            playback_assets: PlaybackAssets::default(),
        })
    }
}

impl Playback {
    /// The ticks that the log has.
    pub fn ticks(&self) -> RangeInclusive<u64> {
        self.ticks.clone()
    }

    /// Its events, as far as this release knows them.
    pub fn events(&self) -> &[TimedEvent] {
        &self.events
    }

    /// Takes the warnings so far: of damage, and of assets that have changed.
    pub fn take_warnings(&mut self) -> Vec<Problem> {
        self.replayer.replay_spaces.warnings.replace(Vec::new()).unwrap_or_default()
    }

    /// The snapshot that was up at the end of a tick, or of the nearest one that the log has. It plays on from where
    /// it is or from a checkpoint, and blocks while places load.
    pub fn seek(&mut self, tick: u64) -> Result<Arc<Snapshot>> {
        self.play_to(tick.clamp(*self.ticks.start(), *self.ticks.end()))
            .map_err(|problem| problem.in_file(self.log.path.display()))?;
        let shown = self.replayer.snapshot.clone();
        let lod_trees = shown.spaces.iter().flat_map(|space| &space.place.splats);
        let find = |key: &ContentHash| {
            lod_trees.clone().flat_map(|one| one.piece_refs()).find(|piece_ref| piece_ref.key == *key)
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

    fn play_to(&mut self, tick: u64) -> Result<()> {
        let (from, offset) = self.checkpoints[self.checkpoints.partition_point(|(at, _)| *at <= tick).max(1) - 1];
        let mut records = match self.cursor.take().filter(|(at, _)| (from.saturating_sub(1)..=tick).contains(at)) {
            Some((_, records)) => records,
            None => (Box::new(Blocks::open(&self.log.path, offset)?.records()) as Box<dyn Iterator<Item = _> + Send>)
                .peekable(),
        };
        let publisher = address::publisher().path;
        while let Some(record) = records.next_if(|record| record.as_ref().is_ok_and(|record| record.tick() <= tick)) {
            let mut record = record?;
            // A file may well be fetched without its query, so a URL that is not known is no error yet.
            self.log.secrets.restore(&mut record);
            match record {
                Record::Checkpoint { tick, actors } => match actors.iter().find(|(actor, _)| *actor == publisher) {
                    Some((_, state)) => {
                        self.replayer.restore_actor(&publisher, state).and_then(|()| self.replayer.publish(tick))?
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
        self.cursor = Some((tick, records));
        Ok(())
    }
}
