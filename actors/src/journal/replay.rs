//! Feeds each state machine its recorded inbox, and compares what it does with the record.

use std::collections::BTreeSet;

use enfilade_messages::event::Event;
use enfilade_messages::id::{ActorPath, ContentHash};
use enfilade_messages::log::{Cbor, Delivery, Outcome, Record, SIMULATION, Turn};
use enfilade_messages::{Code, Problem, Result};
use serde::Serialize;

use super::Log;
use super::replay_spaces::ReplaySpaces;
use super::replayer::Replayer;
use super::secrets::Secrets;
use crate::kernel::{address, delivery_checksum};
use crate::{Options, state_hash};

/// What came of a replay.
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
    /// Where it first differed from the log.
    pub diverged: Option<Divergence>,
    /// The host's actors whose code was not given. What they sent is taken from the log.
    pub unverified: BTreeSet<String>,
}

/// The first difference between a replay and its log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// When.
    pub tick: u64,
    /// Who.
    pub actor: String,
    /// The kind of message that it was handling, or had last handled in that turn.
    pub message: Option<String>,
    /// Who sent that.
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
    fn new(tick: u64, actor: &ActorPath, mail: Option<&Delivery<Cbor>>, reason: &'static str) -> Option<Self> {
        let (message, from) = mail.map(|mail| (mail.message.kind(), mail.from.name.to_string())).unzip();
        Some(Self { tick, actor: actor.name.to_string(), message, from, reason })
    }

    fn of_undecodable(record: &Record) -> Option<Self> {
        let clock = address::clock();
        let (actor, mail) = match record {
            Record::Turn(turn) => (&turn.actor, turn.inbox.first().filter(|_| turn.inbox.len() == 1)),
            Record::Started { actor, .. } => (actor, None),
            _ => (&clock, None),
        };
        Self::new(record.tick(), actor, mail, "what the log has for it is not understood")
    }
}

impl Log {
    /// Runs it again, on this thread, through tick `until` or to its end. Of the options, only the `library`, the
    /// `crew` and the `repertoire` are used, which should be as they were. A panic in the log happens again.
    ///
    /// Fails if it is damaged, if an asset is missing or has changed, or if it is of another simulation version.
    pub fn verify(&self, options: &Options, until: Option<u64>) -> Result<Replay> {
        let in_log = |problem: Problem| problem.in_file(self.path.display());
        if self.header.simulation != SIMULATION {
            let theirs = self.header.simulation;
            let remedy = if theirs > SIMULATION { ", or upgrade to verify it" } else { "" };
            let message = format!(
                "it has simulation version {theirs}, and this Enfilade verifies {SIMULATION}; it can still be dumped and viewed{remedy}"
            );
            return Err(in_log(Problem::new(Code::BadLog, message)));
        }
        self.header.rules.validate().map_err(in_log)?;
        let replayer = Replayer::new(ReplaySpaces::new(&options.library, self.header.rules.visitor), options);
        let mut verifier = Verifier { replayer, replay: Replay::default() };
        let mut records = self.restored_records()?;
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
                Err(problem) if problem.code == Code::BadLog => Divergence::of_undecodable(&record),
                followed => followed.map_err(in_log)?,
            };
            if verifier.replay.diverged.is_some() {
                break;
            }
        }
        Ok(Replay { hash: state_hash(&verifier.replayer.snapshot), ..verifier.replay })
    }

    fn restored_records(&self) -> Result<impl Iterator<Item = Result<Record>>> {
        Ok(self.records()?.map(|record| {
            let mut record = record?;
            if self.secrets.restore(&mut record) {
                return Ok(record);
            }
            let secrets = Secrets::path_for(&self.path);
            let message =
                format!("the passwords and queries of its URLs are needed, and are not in {}", secrets.display());
            Err(Problem::new(Code::BadLog, message).in_file(self.path.display()))
        }))
    }
}

struct Verifier {
    replayer: Replayer,
    replay: Replay,
}

impl Verifier {
    fn begin(&mut self, first: &Record) -> Result<()> {
        let Record::Checkpoint { tick, actors } = first else {
            return Err(Problem::new(Code::BadLog, "it does not begin with a checkpoint"));
        };
        self.replay.first_tick = *tick;
        self.replay.ticks = *tick;
        actors.iter().try_for_each(|(actor, state)| self.replayer.restore_actor(actor, state))?;
        self.replayer.publish(*tick)
    }

    fn has_code_for(&self, actor: &ActorPath) -> bool {
        address::role(actor) != "host" || self.replayer.handlers.contains_key(address::name_in_role(actor))
    }

    fn verify_record(&mut self, record: &Record) -> Result<Option<Divergence>> {
        match record {
            Record::Turn(turn) => return self.verify_turn(turn),
            Record::Started { actor, state, .. } => self.replayer.restore_actor(actor, state)?,
            Record::Ended { actor, .. } => _ = self.replayer.actors.remove(actor),
            Record::Event { tick, event } if !self.was_emitted(event)? => {
                return Ok(Divergence::new(
                    *tick,
                    &address::clock(),
                    None,
                    "nobody emitted an event that it announced",
                ));
            }
            Record::Event { .. } => {}
            Record::Checkpoint { tick, actors } => {
                let differs = |(actor, state): &&(ActorPath, Cbor)| {
                    self.has_code_for(actor)
                        && self.replayer.actors.get(actor).is_none_or(|logic| logic.encode() != *state)
                };
                let first = actors.iter().find(differs);
                return Ok(first.and_then(|(actor, _)| Divergence::new(*tick, actor, None, "its checkpoint differs")));
            }
            Record::End { hash, .. } if *hash == state_hash(&self.replayer.snapshot) => self.replay.complete = true,
            Record::End { tick, .. } => {
                return Ok(Divergence::new(*tick, &address::publisher().path, None, "the final state differs"));
            }
        }
        Ok(None)
    }

    /// An event may be emitted and never announced, if its actor or the root ends first. Failures come from the clock,
    /// and a host's reports from code that may not have been given.
    fn was_emitted(&mut self, event: &Cbor) -> Result<bool> {
        let event: Event = event.decode()?;
        let is_exempt = event.is_supervision() || matches!(event, Event::ActorReported { .. });
        let emitted = self.replayer.events.iter().position(|other| *other == event);
        Ok(emitted.map(|index| self.replayer.events.remove(index)).is_some() || is_exempt)
    }

    fn verify_turn(&mut self, turn: &Turn) -> Result<Option<Divergence>> {
        let Turn { tick, actor, inbox, outcome, .. } = turn;
        let at = |mail, reason| Ok(Divergence::new(*tick, actor, mail, reason));
        self.replay.messages += inbox.len() as u64;
        if !self.has_code_for(actor) {
            self.replay.unverified.insert(actor.name.to_string());
            return Ok(None);
        }
        if !self.replayer.actors.contains_key(actor) {
            return at(inbox.first(), "it was not running");
        }
        let (seals, state, checksums) = match outcome {
            Outcome::Lost => return Ok(None),
            Outcome::Panicked if self.replayer.run_turn(turn)?.is_none() => return Ok(None),
            Outcome::Panicked => return at(inbox.last(), "it panicked then, and does not now"),
            Outcome::Done { seals, state } => (seals, state, self.replayer.run_turn(turn)?),
        };
        let Some(checksums) = checksums else { return at(inbox.last(), "it panics now, and did not then") };
        let mut now = inbox.iter().zip(checksums).enumerate();
        match now.find(|(index, (mail, checksum))| seals.get(*index) != Some(&delivery_checksum(mail, *checksum))) {
            Some((_, (mail, _))) => at(Some(mail), "the message, or what it sent in answer, differs"),
            None if seals.len() != inbox.len() => at(inbox.last(), "a message is missing"),
            None if state.is_some_and(|state| state != self.replayer.actors[actor].checksum()) => {
                at(inbox.last(), "its state differs")
            }
            None => Ok(None),
        }
    }
}
