//! The ractor actor that wraps one of the core's actors. It takes turns when the scheduler asks, and replies with their
//! effects. The scheduler's handle to it is here too.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, ready};
use std::thread::Thread;
use std::time::Instant;

use enfilade_core::executor::{ActorCopy, ActorHandle, ActorRunner, BoxFuture, TurnReply, TurnRequest};
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use super::describe_thread;

/// What the scheduler asks of a shell.
enum ShellCall {
    /// Handle all of the actor's mail for one round.
    Turn(TurnRequest, oneshot::Sender<Result<TurnReply, String>>),
    /// Reply with a copy of the actor's state.
    Copy(oneshot::Sender<ActorCopy>),
}

/// What a shell shares with its handle and its task's record.
#[derive(Default)]
struct ShellStatus {
    /// The thread that a handler is running on, while one is running.
    thread: Mutex<Option<Thread>>,
    /// Whether the shell was killed while stuck in a handler. Its task may then never end.
    is_abandoned: AtomicBool,
}

impl ShellStatus {
    fn swap_thread(&self, thread: Option<Thread>) -> Option<Thread> {
        std::mem::replace(&mut self.thread.lock().unwrap_or_else(PoisonError::into_inner), thread)
    }
}

/// The scheduler's handle to a running shell.
pub(super) struct ShellHandle {
    actor: ActorRef<ShellCall>,
    status: Arc<ShellStatus>,
    /// Where the result of the turn in flight will arrive.
    reply: Option<oneshot::Receiver<Result<TurnReply, String>>>,
}

impl ShellHandle {
    /// Spawns a shell as a ractor child of `parent`.
    pub(super) async fn spawn(runner: ActorRunner, parent: ActorCell) -> (Self, ShellTask) {
        let status = Arc::<ShellStatus>::default();
        // The actor has no ractor name, since those are global to the process.
        let spawned = Actor::spawn_linked(None, Shell(status.clone()), runner, parent).await;
        let (actor, task) = spawned.expect("a shell cannot fail to start while its parent lives");
        (Self { actor, status: status.clone(), reply: None }, ShellTask { task, status })
    }
}

impl ActorHandle for ShellHandle {
    fn begin_turn(&mut self, request: TurnRequest) {
        let (sender, reply) = oneshot::channel();
        _ = self.actor.cast(ShellCall::Turn(request, sender));
        self.reply = Some(reply);
    }

    fn poll_turn(&mut self, context: &mut Context<'_>) -> Poll<Result<TurnReply, String>> {
        let reply = self.reply.as_mut().expect("a turn has been begun");
        // Once a task has used up its budget, tokio reports even a reply that has come as pending. That must not count
        // as a missed deadline, so the reply is first looked for without a poll.
        let result = match reply.try_recv() {
            Ok(result) => Some(result),
            Err(oneshot::error::TryRecvError::Closed) => None,
            Err(oneshot::error::TryRecvError::Empty) => ready!(Pin::new(reply).poll(context)).ok(),
        };
        self.reply = None;
        Poll::Ready(result.unwrap_or_else(|| Err("it panicked".to_owned())))
    }

    fn copy(&self) -> BoxFuture<'_, Option<ActorCopy>> {
        let (sender, copy) = oneshot::channel();
        _ = self.actor.cast(ShellCall::Copy(sender));
        Box::pin(async { copy.await.ok() })
    }

    fn kill(self: Box<Self>) -> Option<String> {
        self.actor.kill();
        let stuck_thread = self.status.swap_thread(None)?;
        self.status.is_abandoned.store(true, Ordering::Relaxed);
        Some(describe_thread(&stuck_thread))
    }
}

impl Drop for ShellHandle {
    /// A ractor actor keeps running after its last reference is dropped, so it must be killed.
    fn drop(&mut self) {
        self.actor.kill();
    }
}

/// The tokio task of a shell.
pub(super) struct ShellTask {
    task: JoinHandle<()>,
    status: Arc<ShellStatus>,
}

impl ShellTask {
    /// Whether a shutdown has to wait for this task.
    pub(super) fn needs_joining(&self) -> bool {
        !self.task.is_finished() && !self.status.is_abandoned.load(Ordering::Relaxed)
    }

    /// Waits for the task of a shell that has been killed, unless it has been abandoned.
    pub(super) async fn join(self) {
        if self.needs_joining() {
            _ = self.task.await;
        }
    }
}

struct Shell(Arc<ShellStatus>);

impl Actor for Shell {
    type Msg = ShellCall;
    type State = ActorRunner;
    type Arguments = ActorRunner;

    async fn pre_start(&self, _: ActorRef<ShellCall>, runner: ActorRunner) -> Result<ActorRunner, ActorProcessingErr> {
        Ok(runner)
    }

    async fn handle(
        &self,
        _: ActorRef<ShellCall>,
        call: ShellCall,
        runner: &mut ActorRunner,
    ) -> Result<(), ActorProcessingErr> {
        // Nobody is listening for a reply if the actor has been replaced in the meantime.
        match call {
            ShellCall::Copy(reply) => _ = reply.send(runner.copy()),
            ShellCall::Turn(request, reply) => {
                let began = Instant::now();
                self.0.swap_thread(Some(std::thread::current()));
                let mut result = runner.take_turn(request);
                self.0.swap_thread(None);
                if let Ok(turn_reply) = &mut result {
                    turn_reply.duration = began.elapsed();
                }
                _ = reply.send(result);
            }
        }
        Ok(())
    }
}
