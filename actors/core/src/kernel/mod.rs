//! The actor kernel: the code that runs, schedules and supervises every subsystem.
//!
//! A subsystem is a [`Logic`]: it takes a message and notes in an [`Outbox`] what should happen. The [scheduler]
//! delivers mail in rounds: what is sent in one round arrives in the next, sorted by sender. All actors with mail take
//! their turns at once, wherever the [executor](crate::executor) runs them. So the order of messages never depends on
//! thread timing, and no actor ever has more than one turn in flight.

pub(crate) mod address;
mod incarnation;
mod job;
mod job_context;
mod job_pool;
mod logic;
mod mailbox;
mod outbox;
mod roles;
mod runner;
pub(crate) mod scheduler;
mod stopwatch;
mod supervisor;
mod tree;

pub use incarnation::Incarnation;
pub(crate) use job::Job;
pub(crate) use job_context::JobContext;
pub use job_context::{JobRequest, JobSignal};
pub(crate) use logic::{DynLogic, Logic, delivery_checksum};
pub(crate) use outbox::{Effect, Outbox, TurnContext};
pub(crate) use roles::{ActorKind, decode_actor};
pub(crate) use runner::describe_panic;
pub use runner::{ActorCopy, ActorRunner, TurnReply, TurnRequest};
pub(crate) use supervisor::{RestartDecision, Supervisor};
