//! The promises that must hold after every tick, whatever has failed.

use std::collections::{BTreeMap, BTreeSet};

use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::id::{ActorPath, SpaceKey, VisitorId};
use enfilade_messages::realm::{Progress, Residency};
use enfilade_messages::snapshot::{Opening, Snapshot, VisitorView};
use enfilade_messages::vitals::Vitals;
use enfilade_messages::{Code, Problem, Result, TICKS_PER_SECOND};

use crate::kernel::address;

/// How many messages may wait for one actor, and how many more for each visitor.
const QUEUE_BOUND: (usize, usize) = (4096 + 256, 64);
/// For how long restarts may keep a visitor out of their physics world.
const MAX_TICKS_WITHOUT_BODY: u64 = 10 * TICKS_PER_SECOND as u64;

/// A runtime as it is when a snapshot has just been published.
pub(crate) struct AuditInput<'a> {
    pub snapshot: &'a Snapshot,
    /// Since the last time.
    pub events: &'a [TimedEvent],
    /// Whose bodies each physics actor has, unless it is behind.
    pub bodies: Vec<(ActorPath, Vec<VisitorId>)>,
    pub vitals: Vec<Vitals>,
    /// Whether no actor is behind or awaits a restart, and no job is running.
    pub is_settled: bool,
}

pub(crate) struct Auditor {
    chaos: Option<u64>,
    /// Everybody who has spawned and not left, and the last tick at which physics had them.
    visitors: BTreeMap<VisitorId, u64>,
    /// Of each space, and of each request for a world.
    progress: BTreeMap<SpaceKey, Progress>,
    opening: (u32, Progress),
}

/// What is wrong.
type CheckResult = Result<(), String>;

impl Auditor {
    pub(crate) fn new(chaos: Option<u64>) -> Self {
        Self { chaos, visitors: BTreeMap::new(), progress: BTreeMap::new(), opening: Default::default() }
    }

    pub(crate) fn check(&mut self, input: &AuditInput<'_>) -> Result<()> {
        let checked = self.visitors(input).and_then(|()| self.progress(input)).and_then(|()| queues(input));
        checked.map_err(|violation| {
            let repeat = self.chaos.map(|seed| format!("; chaos {seed} repeats this")).unwrap_or_default();
            Problem::new(Code::Broken, format!("at tick {}, {violation}{repeat}", input.snapshot.tick))
        })
    }

    fn visitors(&mut self, input: &AuditInput<'_>) -> CheckResult {
        let AuditInput { snapshot, events, bodies, .. } = input;
        for timed in *events {
            if let Event::VisitorLeft { visitor, .. } = &timed.event {
                self.visitors.remove(visitor);
            }
        }
        let mut holders = BTreeMap::<VisitorId, Vec<&ActorPath>>::new();
        for (physics, visitors) in bodies {
            visitors.iter().for_each(|&visitor| holders.entry(visitor).or_default().push(physics));
        }
        if let Some((VisitorId(id), all)) = holders.iter().find(|(_, all)| all.len() > 1) {
            return Err(format!("visitor {id} is in both {} and {}", all[0], all[1]));
        }
        let shown = BTreeSet::from_iter(snapshot.visitors.iter().map(|view| view.id));
        let expected = self.visitors.keys().chain(holders.keys().filter(|_| input.is_settled));
        if let Some(VisitorId(id)) = expected.into_iter().find(|id| !shown.contains(id)) {
            return Err(format!("visitor {id} is in no space"));
        }
        let holder = |view: &VisitorView| holders.get(&view.id).map(|all| all[0]);
        snapshot.visitors.iter().try_for_each(|view| self.visitor(view, holder(view), input))
    }

    fn visitor(&mut self, view: &VisitorView, holder: Option<&ActorPath>, input: &AuditInput<'_>) -> CheckResult {
        let VisitorView { id: VisitorId(id), space, .. } = view;
        let snapshot = input.snapshot;
        let realm = snapshot.realm.as_ref().filter(|realm| realm.generation == space.generation);
        let is_quarantined = match realm.and_then(|realm| realm.spaces.get(&space.id)) {
            Some(Residency::Ready(_)) => false,
            Some(Residency::Quarantined(..)) => true,
            _ => return Err(format!("visitor {id} is in {}, which has no colliders", space.id)),
        };
        let last_held = self.visitors.entry(view.id).or_insert(snapshot.tick);
        if is_quarantined || holder == Some(&address::physics(space).path) {
            *last_held = snapshot.tick;
        } else if input.is_settled || snapshot.tick - *last_held > MAX_TICKS_WITHOUT_BODY {
            return Err(format!("visitor {id} is shown in {}, whose physics does not have them", space.id));
        }
        Ok(())
    }

    fn progress(&mut self, AuditInput { snapshot, events, .. }: &AuditInput<'_>) -> CheckResult {
        if let Opening::Loading { name, progress } = &snapshot.opening {
            let (request, before) = std::mem::replace(&mut self.opening, (snapshot.requests, *progress));
            if request == snapshot.requests && *progress < before {
                return Err(format!("the progress of opening {name} fell from {before:?} to {progress:?}"));
            }
        }
        // A space that has been retired, or has failed, begins again if it is loaded again.
        let mut before = std::mem::take(&mut self.progress);
        for timed in *events {
            if let Event::SpaceRetired { space } | Event::SpaceError { space, will_retry: false, .. } = &timed.event {
                before.retain(|key, _| key.id != *space);
            }
        }
        for (realm, (id, residency)) in
            snapshot.realm.iter().flat_map(|realm| realm.spaces.iter().map(move |space| (realm, space)))
        {
            let (key, Some(now)) = (realm.key(id), residency.progress()) else { continue };
            if let Some(before) = before.get(&key).filter(|&before| now < *before) {
                return Err(format!("the progress of {id} fell from {before:?} to {now:?}"));
            }
            self.progress.insert(key, now);
        }
        Ok(())
    }
}

fn queues(AuditInput { snapshot, vitals, .. }: &AuditInput<'_>) -> CheckResult {
    let bound = QUEUE_BOUND.0 + QUEUE_BOUND.1 * snapshot.visitors.len();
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
    use crate::{Options, Runtime};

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
            auditor.check(&AuditInput { snapshot: &self.snapshot, events: &[], bodies, vitals, is_settled: true })
        }

        fn settle(&mut self, id: &str, residency: Residency) {
            Arc::make_mut(self.snapshot.realm.as_mut().unwrap()).spaces.insert(id.into(), residency);
        }

        /// A neighbour and the next world are both so far on.
        fn load(&mut self, neighbour: f32, world: f32) {
            self.settle(
                "shed",
                Residency::Loading { progress: Progress::at(Stage::Decode, neighbour), is_retrying: false },
            );
            self.snapshot.opening =
                Opening::Loading { name: "barn".into(), progress: Progress::at(Stage::Decode, world) };
        }
    }

    #[tokio::test]
    async fn each_broken_promise_is_caught() {
        let folder = tempfile::tempdir().unwrap();
        let runtime = Runtime::start(Options::default()).await.unwrap();
        let yard = folder.path().join("yard.json");
        std::fs::write(&yard, r#"{"baseLayer": {"colliders": [{"type": "box"}]}}"#).unwrap();
        runtime.link().send(Command::Join(ADA));
        let snapshot = runtime.open(Target::new(yard.to_string_lossy())).await.unwrap();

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
