//! Verifies a log: runs each actor again on its recorded mail, and compares what it does with what was recorded.

use std::collections::BTreeSet;

use enfilade_messages::event::Event;
use enfilade_messages::id::{ActorPath, ContentHash};
use enfilade_messages::log::{Cbor, Delivery, Outcome, Record, SIMULATION, Turn};
use enfilade_messages::{Code, Problem, Result};
use serde::Serialize;

use super::LogReader;
use super::replay_spaces::ReplaySpaces;
use super::replayer::Replayer;
use crate::host::Handlers;
use crate::kernel::{ActorKind, address, delivery_checksum};
use crate::{Options, state_hash};

/// The result of verifying a log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replay {
    /// The tick that the log begins at: 0, unless it holds only the last minute of a run.
    pub first_tick: u64,
    /// The last tick replayed.
    pub ticks: u64,
    /// How many messages were delivered.
    pub messages: u64,
    /// The hash of the simulated state at that tick.
    pub hash: ContentHash,
    /// Whether the log's end was reached, rather than a cut, a divergence or the tick asked for.
    pub complete: bool,
    /// Where the replay first differed from the log, if it did.
    pub diverged: Option<Divergence>,
    /// The host's actors whose code was not given. What they sent is taken from the log.
    pub unverified: BTreeSet<String>,
}

/// The first difference between a replay and its log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The tick of the difference.
    pub tick: u64,
    /// The address of the actor that behaved differently.
    pub actor: String,
    /// The kind of message that the actor was handling, or had last handled in that turn.
    pub message: Option<String>,
    /// The sender of that message.
    pub from: Option<String>,
    /// What differed.
    pub reason: &'static str,
}

impl std::fmt::Display for Divergence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} diverged at tick {}", self.actor, self.tick)?;
        if let (Some(message), Some(from)) = (&self.message, &self.from) {
            write!(f, ", on {message} from {from}")?;
        }
        write!(f, ": {}", self.reason)
    }
}

impl Divergence {
    fn new(tick: u64, actor: &ActorPath, mail: Option<&Delivery<Cbor>>, reason: &'static str) -> Self {
        let message = mail.map(|mail| mail.message.kind());
        let from = mail.map(|mail| mail.from.name.to_string());
        Self { tick, actor: actor.name.to_string(), message, from, reason }
    }

    /// The divergence for a record that cannot be decoded. A message is named only if it is the turn's only one.
    fn of_undecodable(record: &Record) -> Self {
        let clock = address::clock();
        let (actor, mail) = match record {
            Record::Turn(turn) => (&turn.actor, turn.inbox.first().filter(|_| turn.inbox.len() == 1)),
            Record::Started { actor, .. } => (actor, None),
            _ => (&clock, None),
        };
        Self::new(record.tick(), actor, mail, "what the log has for it is not understood")
    }
}

/// Runs a log again, on this thread, through tick `until` or to its end.
pub fn verify(log: &dyn LogReader, options: &Options, until: Option<u64>) -> Result<Replay> {
    let in_log = |problem: Problem| problem.in_file(log.name());
    let header = log.header();
    if header.simulation != SIMULATION {
        let theirs = header.simulation;
        let remedy = if theirs > SIMULATION { ", or upgrade to verify it" } else { "" };
        let message = format!(
            "it has simulation version {theirs}, and this Enfilade verifies {SIMULATION}; it can still be dumped and viewed{remedy}"
        );
        return Err(in_log(Problem::new(Code::BadLog, message)));
    }
    header.rules.validate().map_err(in_log)?;
    let replayer = Replayer::new(log.decoder(), ReplaySpaces::new(&options.library, header.rules.visitor), options);
    let mut verifier = Verifier { replayer, replay: Replay::default() };
    // Checksums cover the secret parts of URLs, so a missing secret is an error.
    let mut records = log.records_from(None)?.map(|record| {
        let mut record = record?;
        log.restore_secrets(&mut record).map(|()| record)
    });
    if let Some(first) = records.next().transpose()? {
        verifier.begin(&first).map_err(in_log)?;
    }
    for record in records {
        let record = record?;
        if until.is_some_and(|until| record.tick() > until) {
            break;
        }
        verifier.replay.ticks = record.tick();
        verifier.replay.diverged = match verifier.verify_record(&record) {
            Err(problem) if problem.code == Code::BadLog => Some(Divergence::of_undecodable(&record)),
            result => result.map_err(in_log)?,
        };
        if verifier.replay.diverged.is_some() {
            break;
        }
    }
    Ok(Replay { hash: state_hash(&verifier.replayer.snapshot), ..verifier.replay })
}

struct Verifier {
    replayer: Replayer,
    replay: Replay,
}

impl Verifier {
    /// Restores every actor from the checkpoint that the log begins with.
    fn begin(&mut self, first: &Record) -> Result<()> {
        let Record::Checkpoint { tick, actors } = first else {
            return Err(Problem::new(Code::BadLog, "it does not begin with a checkpoint"));
        };
        self.replay.first_tick = *tick;
        self.replay.ticks = *tick;
        for (actor, state) in actors {
            self.replayer.restore_actor(actor, state)?;
        }
        self.replayer.publish(*tick)
    }

    /// Whether an actor can be run. One of the host's actors can only if the options' crew has an actor of its name.
    fn has_code_for(&self, actor: &ActorPath) -> bool {
        let handlers = self.replayer.actor_code.get::<Handlers>();
        !ActorKind::Hosted.includes(actor) || handlers.contains_key(address::name_in_role(actor))
    }

    /// Replays one record, and returns the difference from it, if there is one.
    fn verify_record(&mut self, record: &Record) -> Result<Option<Divergence>> {
        let diverged = |actor: &ActorPath, reason| Ok(Some(Divergence::new(record.tick(), actor, None, reason)));
        match record {
            Record::Turn(turn) => return self.verify_turn(turn),
            Record::Started { actor, state, .. } => self.replayer.restore_actor(actor, state)?,
            Record::Ended { actor, .. } => _ = self.replayer.actors.remove(actor),
            Record::Event { event, .. } => {
                if !self.match_event(event)? {
                    return diverged(&address::clock(), "nobody emitted an event that it announced");
                }
            }
            Record::Checkpoint { actors, .. } => {
                for (actor, state) in actors {
                    let replayed = self.replayer.actors.get(actor).map(|decoded| &decoded.logic);
                    if self.has_code_for(actor) && replayed.is_none_or(|logic| logic.encode() != *state) {
                        return diverged(actor, "its checkpoint differs");
                    }
                }
            }
            Record::End { hash, .. } => {
                if *hash != state_hash(&self.replayer.snapshot) {
                    return diverged(&address::publisher().path, "the final state differs");
                }
                self.replay.complete = true;
            }
        }
        Ok(None)
    }

    /// Matches a logged event with one that the replayed actors have emitted, and returns whether it is accounted for.
    ///
    /// The converse is not checked: an emitted event never reaches the log if its actor or the root ends first.
    fn match_event(&mut self, event: &Cbor) -> Result<bool> {
        let event = (self.replayer.decoder.event)(event)?;
        if let Some(index) = self.replayer.events.iter().position(|emitted| *emitted == event) {
            self.replayer.events.remove(index);
            return Ok(true);
        }
        // Failures are reported by the scheduler, which is not replayed. A host's reports come from code that may not
        // have been given.
        Ok(event.is_supervision() || matches!(event, Event::ActorReported { .. }))
    }

    fn verify_turn(&mut self, turn: &Turn) -> Result<Option<Divergence>> {
        let Turn { tick, actor, inbox, outcome, .. } = turn;
        let diverged = |mail, reason| Ok(Some(Divergence::new(*tick, actor, mail, reason)));
        self.replay.messages += inbox.len() as u64;
        if !self.has_code_for(actor) {
            self.replay.unverified.insert(actor.name.to_string());
            return Ok(None);
        }
        if !self.replayer.actors.contains_key(actor) {
            return diverged(inbox.first(), "it was not running");
        }
        let (logged_checksums, logged_state) = match outcome {
            // A lost turn had no effects, and its actor ended, so there is nothing to compare.
            Outcome::Lost => return Ok(None),
            Outcome::Panicked => {
                return match self.replayer.run_turn(turn)? {
                    None => Ok(None),
                    Some(_) => diverged(inbox.last(), "it panicked then, and does not now"),
                };
            }
            Outcome::Done { seals, state } => (seals, state),
        };
        let Some(checksums) = self.replayer.run_turn(turn)? else {
            return diverged(inbox.last(), "it panics now, and did not then");
        };
        for (index, (mail, checksum)) in inbox.iter().zip(checksums).enumerate() {
            if logged_checksums.get(index) != Some(&delivery_checksum(mail, checksum)) {
                return diverged(Some(mail), "the message, or what it sent in answer, differs");
            }
        }
        if logged_checksums.len() != inbox.len() {
            return diverged(inbox.last(), "a message is missing");
        }
        if logged_state.is_some_and(|state| state != self.replayer.actors[actor].logic.checksum()) {
            return diverged(inbox.last(), "its state differs");
        }
        Ok(None)
    }
}
