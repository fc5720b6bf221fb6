//! The building blocks of actors: their trait, addresses, mailboxes, effects, jobs and supervisors.
//!
//! An actor is a [`Logic`]: it takes a message, and notes in an [`Outbox`] what should happen. It names other actors by
//! their [addresses](address), restarts its children with a [`Supervisor`], and asks for slow work as a [`Job`]. The
//! [scheduler](crate::scheduler) carries all that out.

mod actor_code;
pub(crate) mod address;
mod incarnation;
mod job;
mod logic;
mod mailbox;
mod outbox;
mod runner;
mod supervisor;

pub(crate) use actor_code::ActorCode;
pub(crate) use address::ActorKind;
pub use incarnation::Incarnation;
pub(crate) use job::{Job, LoadJob, StoreJob};
pub(crate) use logic::{DynLogic, Logic, Relink, delivery_checksum};
pub use mailbox::Envelope;
pub(crate) use mailbox::{DynMailbox, Mail, envelope};
pub(crate) use outbox::{Effect, Outbox, TurnContext};
pub(crate) use runner::describe_panic;
pub use runner::{ActorCopy, ActorRunner, TurnReply, TurnRequest};
pub(crate) use supervisor::{RestartDecision, Supervisor};
