//! `enfilade replay --dump`: prints a log's records as JSON lines, filtered by tick, type, actor or message.

use enfilade_actors::{Log, is_of_kind};
use enfilade_messages::Result;
use enfilade_messages::id::ActorPath;
use enfilade_messages::log::{Cbor, Delivery, Record, Turn};
use serde_json::{Map, Value, json};
use wildmatch::WildMatch;

use crate::output::say;

#[derive(clap::Args)]
#[command(next_help_heading = "With --dump")]
pub(super) struct Filter {
    /// Start at this tick
    #[arg(long, value_name = "TICK", requires = "dump")]
    since: Option<u64>,
    /// Only these types of record
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', requires = "dump",
          value_parser = ["checkpoint", "started", "turn", "ended", "event", "end"])]
    types: Vec<String>,
    /// Only what concerns the actors that match, such as 'physics/*'
    #[arg(long, value_name = "PATTERN", requires = "dump")]
    actor: Option<String>,
    /// Only the messages from senders that match
    #[arg(long, value_name = "PATTERN", requires = "dump")]
    from: Option<String>,
    /// Only the messages whose kind matches, such as Admit or Command.Steer
    #[arg(long, value_name = "PATTERN", requires = "dump")]
    message: Option<String>,
}

pub(super) fn print(log: &Log, filter: &Filter, until: Option<u64>) -> Result<()> {
    for record in log.records()? {
        let record = record?;
        if until.is_some_and(|until| record.tick() > until) {
            break;
        }
        if let Some(line) = filter.line(&record) {
            say(line)?;
        }
    }
    Ok(())
}

impl Filter {
    /// Formats a record, or returns `None` if the filter leaves it out.
    fn line(&self, record: &Record) -> Option<Value> {
        let filters_messages = self.from.is_some() || self.message.is_some();
        let is_wanted = self.since.is_none_or(|since| record.tick() >= since)
            && (self.actor.is_none() || actor_of(record).is_some_and(|actor| matches(&self.actor, &actor)))
            && (!filters_messages || matches!(record, Record::Turn(_)));
        if !is_wanted {
            return None;
        }
        let (kind, details) = match record {
            Record::Turn(Turn { late, inbox, outcome, .. }) => {
                let inbox = Vec::from_iter(inbox.iter().filter_map(|delivery| self.delivery(delivery)));
                if filters_messages && inbox.is_empty() {
                    return None;
                }
                ("turn", json!({ "late": late, "inbox": inbox, "outcome": outcome }))
            }
            Record::Checkpoint { actors, .. } => {
                let states = actors.iter().map(|(actor, state)| (actor.to_string(), state.to_json()));
                ("checkpoint", json!({ "states": Map::from_iter(states) }))
            }
            Record::Started { state, .. } => ("started", json!({ "state": state.to_json() })),
            Record::Ended { ending, .. } => ("ended", json!({ "ending": ending })),
            Record::Event { event, .. } => ("event", json!({ "event": event.to_json() })),
            Record::End { hash, .. } => ("end", json!({ "hash": hash.to_string() })),
        };
        let mut line = Map::from_iter([("tick".into(), record.tick().into()), ("type".into(), kind.into())]);
        if let Some(ActorPath { name, generation }) = record.actor() {
            line.extend([("actor".into(), json!(name)), ("generation".into(), json!(generation))]);
        }
        line.extend(details.as_object().cloned().unwrap_or_default());
        (self.types.is_empty() || self.types.iter().any(|wanted| wanted == kind)).then_some(line.into())
    }

    /// Formats one message of a turn's inbox, or returns `None` if the filter leaves it out.
    fn delivery(&self, Delivery { from, message }: &Delivery<Cbor>) -> Option<Value> {
        let kind = message.kind();
        let is_wanted =
            matches(&self.from, &from.name) && self.message.as_ref().is_none_or(|pattern| is_of_kind(&kind, pattern));
        is_wanted.then(|| json!({ "from": from.name, "kind": kind, "message": message.to_json() }))
    }
}

/// The actor that a record is of, or that its event names.
fn actor_of(record: &Record) -> Option<String> {
    match record {
        Record::Event { event, .. } => event.to_json()["actor"].as_str().map(str::to_owned),
        _ => record.actor().map(|actor| actor.name.to_string()),
    }
}

fn matches(pattern: &Option<String>, actor: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| WildMatch::new(pattern).matches(actor))
}
