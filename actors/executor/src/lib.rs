//! The native executor. Each actor takes its turns in a ractor task, and each job has a thread of its own. Deadlines
//! pass in real time.
//!
//! ractor supplies only the tasks, their channels and the means to kill them. Mailboxes, ordering and supervision are
//! the core's, because an ordinary actor library cannot give them a repeatable order.
//!
//! Every turn passes through this crate. It is apart from `enfilade-actors`, through which it is used, so that it can be
//! optimised for speed, and that crate for size.

mod deadline_timer;
mod job_thread;
mod shell;

use std::io;
use std::thread::Thread;
use std::time::{Duration, Instant};

use deadline_timer::DeadlineTimer;
use enfilade_core::executor::{ActorHandle, ActorRunner, BoxFuture, Executor, JobHandle, JobRequest, Precision};
use enfilade_messages::{Code, Problem, Result};
use job_thread::JobThread;
use ractor::{Actor, ActorProcessingErr, ActorRef, SupervisionEvent};
use shell::{ShellHandle, ShellTask};
use tokio::task::JoinHandle;

/// The [`Executor`] that runs on tokio's current runtime.
pub struct RactorExecutor {
    shell_parent: ActorRef<()>,
    shell_parent_task: JoinHandle<()>,
    /// The tasks of the shells that may not have exited yet.
    shell_tasks: Vec<ShellTask>,
    deadline_timer: DeadlineTimer,
    started: Instant,
}

impl RactorExecutor {
    /// Starts an executor that has no actors yet.
    pub async fn start() -> Result<Self> {
        let no_thread = |error| Problem::new(Code::Crashed, format!("a thread cannot be started: {error}"));
        let deadline_timer = DeadlineTimer::start().map_err(no_thread)?;
        let (shell_parent, shell_parent_task) =
            Actor::spawn(None, ShellParent, ()).await.expect("the shells' parent cannot fail to start");
        Ok(Self { shell_parent, shell_parent_task, shell_tasks: Vec::new(), deadline_timer, started: Instant::now() })
    }
}

impl Executor for RactorExecutor {
    fn start_actor(&mut self, runner: ActorRunner) -> BoxFuture<'_, Box<dyn ActorHandle>> {
        Box::pin(async {
            let (handle, task) = ShellHandle::spawn(runner, self.shell_parent.get_cell()).await;
            self.shell_tasks.retain(ShellTask::needs_joining);
            self.shell_tasks.push(task);
            Box::new(handle) as _
        })
    }

    fn start_job(&mut self, request: JobRequest) -> io::Result<Box<dyn JobHandle>> {
        Ok(Box::new(JobThread::spawn(request)?))
    }

    fn deadline(&self, secs: f64, precision: Precision) -> BoxFuture<'static, ()> {
        // tokio's timer is precise. The deadline timer is coarse, but it fires even if a blocked handler has stalled
        // tokio's timers, and it does not jump ahead when tokio's clock is paused.
        let coarse = self.deadline_timer.after(secs);
        Box::pin(async move {
            tokio::select! {
                biased;
                () = async { tokio::time::sleep(Duration::from_secs_f64(secs)).await }, if precision == Precision::Fine => {}
                () = coarse => {}
            }
            // If the whole process was held up, the actors have not run either. They may run before they are checked.
            tokio::task::yield_now().await;
        })
    }

    fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    fn join_actors(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            self.shell_parent.kill();
            while let Some(task) = self.shell_tasks.pop() {
                task.join().await;
            }
            _ = (&mut self.shell_parent_task).await;
        })
    }
}

impl Drop for RactorExecutor {
    /// A ractor actor keeps running after its last reference is dropped, so it must be killed.
    fn drop(&mut self) {
        self.shell_parent.kill();
    }
}

/// The name by which the host is told of a thread that has been abandoned.
fn describe_thread(thread: &Thread) -> String {
    format!("{} ({:?})", thread.name().unwrap_or("unnamed"), thread.id())
}

/// The ractor parent of every shell. It ignores their deaths, where ractor's default would stop it too. The core's
/// own supervisors decide what follows a death.
struct ShellParent;

impl Actor for ShellParent {
    type Msg = ();
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<()>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        _: ActorRef<()>,
        _: SupervisionEvent,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        Ok(())
    }
}
