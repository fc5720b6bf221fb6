//! The auditor, which checks the invariants that must hold after every tick, whatever has failed: each visitor is in
//! exactly one space, no load's percentage falls, and no mailbox grows long.

use std::collections::{BTreeMap, BTreeSet};

use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::id::{ActorPath, SpaceKey, VisitorId};
use enfilade_messages::realm::{Progress, Residency};
use enfilade_messages::snapshot::{Opening, Snapshot, VisitorView};
use enfilade_messages::vitals::Vitals;
use enfilade_messages::{Code, Problem, Result, TICKS_PER_SECOND};

use crate::kernel::address;

/// How many messages may wait for one actor, when there are no visitors.
const BASE_QUEUE_BOUND: usize = 4096 + 256;
/// How many more messages may wait for each visitor.
const QUEUE_BOUND_PER_VISITOR: usize = 64;
/// For how long restarts may keep a visitor out of their physics world.
const MAX_TICKS_WITHOUT_BODY: u64 = 10 * TICKS_PER_SECOND as u64;

/// The state of a runtime just after a snapshot has been published.
pub(crate) struct AuditInput<'a> {
    pub snapshot: &'a Snapshot,
    /// The events that have not yet been released to the host.
    pub events: Vec<&'a TimedEvent>,
    /// The visitors whose bodies each physics actor has. An actor that is late with a turn is left out.
    pub bodies: Vec<(ActorPath, Vec<VisitorId>)>,
    pub vitals: Vec<Vitals>,
    /// Whether no actor is late with a turn or awaits a restart, and no job is running.
    pub is_settled: bool,
}

pub(crate) struct Auditor {
    /// The chaos seed, which an error names so that the run can be repeated.
    chaos: Option<u64>,
    /// Each visitor who has spawned and not left, with the last tick at which a physics actor had their body.
    visitors: BTreeMap<VisitorId, u64>,
    /// The progress of each space's load at the last check.
    progress: BTreeMap<SpaceKey, Progress>,
    opening: OpeningProgress,
}

/// How far the opening of a world had got when it was last checked.
#[derive(Default)]
struct OpeningProgress {
    /// The number of the request for that world.
    request: u32,
    progress: Progress,
}

/// The error describes the invariant that is violated.
type CheckResult = Result<(), String>;

impl Auditor {
    pub(crate) fn new(chaos: Option<u64>) -> Self {
        Self { chaos, visitors: BTreeMap::new(), progress: BTreeMap::new(), opening: Default::default() }
    }

    pub(crate) fn check(&mut self, input: &AuditInput<'_>) -> Result<()> {
        let checked =
            self.check_visitors(input).and_then(|()| self.check_progress(input)).and_then(|()| check_queues(input));
        checked.map_err(|violation| {
            let repeat = self.chaos.map(|seed| format!("; chaos {seed} repeats this")).unwrap_or_default();
            Problem::new(Code::Broken, format!("at tick {}, {violation}{repeat}", input.snapshot.tick))
        })
    }

    /// Checks that no visitor has two bodies or has vanished from the snapshot, and then checks each visitor.
    fn check_visitors(&mut self, input: &AuditInput<'_>) -> CheckResult {
        let AuditInput { snapshot, events, bodies, .. } = input;
        for timed in events {
            if let Event::VisitorLeft { visitor, .. } = &timed.event {
                self.visitors.remove(visitor);
            }
        }
        let mut holders = BTreeMap::<VisitorId, Vec<&ActorPath>>::new();
        for (physics, visitors) in bodies {
            for &visitor in visitors {
                holders.entry(visitor).or_default().push(physics);
            }
        }
        if let Some((VisitorId(id), all)) = holders.iter().find(|(_, all)| all.len() > 1) {
            return Err(format!("visitor {id} is in both {} and {}", all[0], all[1]));
        }
        let shown = BTreeSet::from_iter(snapshot.visitors.iter().map(|view| view.id));
        // While restarts or loads are under way, physics may have a body that the snapshot does not show.
        let expected = self.visitors.keys().chain(holders.keys().filter(|_| input.is_settled));
        if let Some(VisitorId(id)) = expected.into_iter().find(|id| !shown.contains(id)) {
            return Err(format!("visitor {id} is in no space"));
        }
        for view in &snapshot.visitors {
            let holder = holders.get(&view.id).map(|all| all[0]);
            self.check_visitor(view, holder, input)?;
        }
        Ok(())
    }

    /// Checks that a visitor's space has colliders, and that its physics actor is the `holder` of their body.
    fn check_visitor(&mut self, view: &VisitorView, holder: Option<&ActorPath>, input: &AuditInput<'_>) -> CheckResult {
        let VisitorView { id: VisitorId(id), space, .. } = view;
        let snapshot = input.snapshot;
        let realm = snapshot.realm.as_ref().filter(|realm| realm.generation == space.generation);
        let is_quarantined = match realm.and_then(|realm| realm.spaces.get(&space.id)) {
            Some(Residency::Ready(_)) => false,
            Some(Residency::Quarantined(..)) => true,
            _ => return Err(format!("visitor {id} is in {}, which has no colliders", space.id)),
        };
        let last_held = self.visitors.entry(view.id).or_insert(snapshot.tick);
        // A quarantined space has no physics actor. Elsewhere a body may be missing for a while during restarts.
        if is_quarantined || holder == Some(&address::physics(space).path) {
            *last_held = snapshot.tick;
        } else if input.is_settled || snapshot.tick - *last_held > MAX_TICKS_WITHOUT_BODY {
            return Err(format!("visitor {id} is shown in {}, whose physics does not have them", space.id));
        }
        Ok(())
    }

    /// Checks that the progress of a world that is opening, and of each space that is loading, has not fallen.
    fn check_progress(&mut self, input: &AuditInput<'_>) -> CheckResult {
        let AuditInput { snapshot, events, .. } = input;
        if let Opening::Loading { name, progress } = &snapshot.opening {
            let now = OpeningProgress { request: snapshot.requests, progress: *progress };
            let OpeningProgress { request, progress: before } = std::mem::replace(&mut self.opening, now);
            if request == snapshot.requests && *progress < before {
                return Err(format!("the progress of opening {name} fell from {before:?} to {progress:?}"));
            }
        }
        // A space that has been retired, or has failed, begins again if it is loaded again.
        let mut before = std::mem::take(&mut self.progress);
        for timed in events {
            if let Event::SpaceRetired { space } | Event::SpaceError { space, will_retry: false, .. } = &timed.event {
                before.retain(|key, _| key.id != *space);
            }
        }
        let Some(realm) = &snapshot.realm else { return Ok(()) };
        for (id, residency) in &realm.spaces {
            let Some(now) = residency.progress() else { continue };
            let key = realm.key(id);
            if let Some(before) = before.get(&key).filter(|&before| now < *before) {
                return Err(format!("the progress of {id} fell from {before:?} to {now:?}"));
            }
            self.progress.insert(key, now);
        }
        Ok(())
    }
}

/// Checks that no actor's mailbox is, or has lately been, longer than the bound.
fn check_queues(input: &AuditInput<'_>) -> CheckResult {
    let AuditInput { snapshot, vitals, .. } = input;
    let bound = BASE_QUEUE_BOUND + QUEUE_BOUND_PER_VISITOR * snapshot.visitors.len();
    match vitals.iter().find(|vitals| vitals.queued.max(vitals.deepest) > bound) {
        Some(Vitals { actor, .. }) => Err(format!("over {bound} messages were waiting for {actor}")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use enfilade_messages::command::Command;
    use enfilade_messages::definition::Target;
    use enfilade_messages::event::Stage;

    use super::*;
    use crate::{InlineRuntime, Options};

    const ADA: VisitorId = VisitorId(0);

    type Breakage = fn(&mut Case);

    struct Case {
        snapshot: Snapshot,
        bodies: Vec<(ActorPath, Vec<VisitorId>)>,
        vitals: Vec<Vitals>,
    }

    impl Case {
        fn check_with(&self, auditor: &mut Auditor) -> Result<()> {
            let bodies = self.bodies.clone();
            let vitals = self.vitals.clone();
            auditor.check(&AuditInput {
                snapshot: &self.snapshot,
                events: Vec::new(),
                bodies,
                vitals,
                is_settled: true,
            })
        }

        fn settle(&mut self, id: &str, residency: Residency) {
            Arc::make_mut(self.snapshot.realm.as_mut().unwrap()).spaces.insert(id.into(), residency);
        }

        /// Sets the progress of a neighbouring space's load, and of the opening of the next world.
        fn load(&mut self, neighbour: f32, world: f32) {
            self.settle(
                "shed",
                Residency::Loading { progress: Progress::at(Stage::Decode, neighbour), is_retrying: false },
            );
            self.snapshot.opening =
                Opening::Loading { name: "barn".into(), progress: Progress::at(Stage::Decode, world) };
        }
    }

    #[test]
    fn each_broken_promise_is_caught() {
        let mut runtime = InlineRuntime::start(Options::default()).unwrap();
        runtime.link().send(Command::Join(ADA));
        let snapshot = runtime.open(Target::new("demo")).unwrap();

        let breakages: [(Breakage, &str); 7] = [
            (|case| case.bodies.push((address::world().path, vec![ADA])), "is in both"),
            (|case| case.bodies.clear(), "whose physics does not have them"),
            (|case| case.snapshot.visitors.clear(), "is in no space"),
            (|case| case.snapshot.realm = None, "which has no colliders"),
            (|case| case.load(0.1, 0.5), "the progress of shed fell"),
            (|case| case.load(0.5, 0.1), "the progress of opening barn fell"),
            (|case| case.vitals[0].deepest = 5000, "were waiting for runtime"),
        ];
        for (breakage, words) in breakages {
            let bodies = vec![(address::physics(&snapshot.visitors[0].space).path, vec![ADA])];
            let mut case = Case { snapshot: (*snapshot).clone(), bodies, vitals: runtime.link().vitals().to_vec() };
            let mut auditor = Auditor::new(Some(7));
            case.load(0.5, 0.5);
            case.check_with(&mut auditor).unwrap();
            breakage(&mut case);
            let Problem { code, message, .. } = case.check_with(&mut auditor).unwrap_err();
            assert!(code == Code::Broken && message.contains(words) && message.contains("chaos 7"), "{message}");
        }
    }
}
