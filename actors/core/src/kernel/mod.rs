//! The actor kernel: the code that runs, schedules and supervises every subsystem.
//!
//! A subsystem is a [`Logic`]: it takes a message and notes in an [`Outbox`] what should happen. The [shell](shell)
//! wraps each `Logic` in a ractor actor. The [scheduler](scheduler) delivers mail in rounds: what is sent in one round
//! arrives in the next, sorted by sender, and all actors with mail take their turns in parallel. So the order of
//! messages never depends on thread timing, and no actor ever has more than one turn in flight. The [clock](clock) says
//! when a tick begins.

pub(crate) mod address;
pub(crate) mod clock;
mod deadline_timer;
mod incarnation;
mod job;
mod job_pool;
mod logic;
mod mailbox;
mod outbox;
mod roles;
pub(crate) mod scheduler;
mod shell;
mod stopwatch;
mod supervisor;
mod tree;

pub(crate) use incarnation::describe_panic;
pub(crate) use job::Job;
pub(crate) use logic::{DynLogic, Logic, delivery_checksum};
pub(crate) use outbox::{Effect, Outbox, TurnContext};
pub(crate) use roles::{ActorKind, decode_actor};
pub(crate) use supervisor::{RestartDecision, Supervisor};
