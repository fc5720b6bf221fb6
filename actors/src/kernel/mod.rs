//! What runs the actors, written once for all of them.
//!
//! A subsystem is a [`Logic`]: it takes a message and notes in an [`Outbox`] what should happen. The [shell](shell)
//! makes a ractor actor of it. The [conductor](conductor) delivers mail in rounds: what is sent in one round arrives
//! in the next, sorted by sender, and all actors with mail take their turns in parallel. So order never comes from
//! the scheduler, and no mailbox ever holds more than one turn. The [clock](clock) says when a tick begins.

pub(crate) mod address;
mod announcer;
mod book;
pub(crate) mod clock;
pub(crate) mod conductor;
mod faults;
mod job;
mod logic;
mod shell;
mod supervisor;
mod tree;

pub(crate) use announcer::Announcer;
pub(crate) use job::Job;
pub(crate) use logic::{Effect, Logic, Outbox, Replayed, Seed};
pub(crate) use supervisor::Supervisor;
