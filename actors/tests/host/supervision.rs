//! Restart rules, strategies, allowances and deadlines, tried on actors of the host's own.

use enfilade_actors::host::{Address, Crew, Policy, Restart, RestartLimit, Strategy};
use enfilade_actors::{Events, Options, Pace, Runtime};
use enfilade_messages::Code;
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::{Event, TimedEvent};
use enfilade_messages::fault::Fault;

use crate::support::probe::{Probe, ProbeMsg};
use crate::support::{ADA, estate, story, walk};

/// Probes called `a`, `b`, `c` and so on, under one supervisor.
struct Bench {
    runtime: Runtime,
    events: Events,
    probes: Vec<Address<Probe>>,
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    Quit,
    Panic,
    InjectedPanic,
    Kill,
    Hang,
    DelayPastTheDeadline,
    Overflow,
}

impl Bench {
    async fn start(policy: Policy, rules: &[Restart]) -> Self {
        Self::with(policy, rules.iter().map(|&rule| (rule, Probe::default())), estate::options()).await
    }

    async fn with(policy: Policy, probes: impl IntoIterator<Item = (Restart, Probe)>, options: Options) -> Self {
        let mut crew = Crew::new(policy);
        let add = |(name, (rule, probe)): (char, _)| crew.add(&name.to_string(), rule, probe);
        let probes = ('a'..).zip(probes).map(add).collect();
        let runtime = Runtime::start(options.with_crew(crew)).await.unwrap();
        Self { events: runtime.link().subscribe(), runtime, probes }
    }

    fn tell(&self, probe: usize, order: ProbeMsg) {
        assert!(self.runtime.link().tell(&self.probes[probe], order));
    }

    fn end(&self, probe: usize, ending: Ending) {
        let name = self.probes[probe].to_string();
        let inject = |fault| _ = self.runtime.link().inject(fault).unwrap();
        match ending {
            Ending::Quit => self.tell(probe, ProbeMsg::Quit),
            Ending::Panic => self.tell(probe, ProbeMsg::Panic),
            Ending::Overflow => self.tell(probe, ProbeMsg::Breed),
            Ending::InjectedPanic => inject(Fault::panic(name)),
            Ending::Kill => inject(Fault::kill(name)),
            Ending::Hang => inject(Fault::hang(name)),
            Ending::DelayPastTheDeadline => inject(Fault::delay(name, 31)),
        }
    }

    async fn events_of(&mut self, ticks: u64) -> Vec<TimedEvent> {
        for _ in 0..ticks {
            self.runtime.step().await.unwrap();
        }
        self.events.take().collect()
    }

    /// What the supervisors and the probes have to say in so many ticks.
    async fn run(&mut self, ticks: u64) -> Vec<String> {
        tale(&self.events_of(ticks).await)
    }

    /// Steps until there is an event that is wanted.
    async fn until(&mut self, is_wanted: impl Fn(&Event) -> bool) -> Vec<TimedEvent> {
        let mut events = Vec::new();
        while !events.iter().any(|timed: &TimedEvent| is_wanted(&timed.event)) {
            assert!(self.runtime.link().snapshot().tick < 36_000, "{events:?}");
            events.extend(self.events_of(1).await);
        }
        events
    }

    fn running(&self) -> String {
        self.runtime.link().vitals().iter().filter_map(|vitals| vitals.actor.name.strip_prefix("host/")).collect()
    }
}

fn tale(events: &[TimedEvent]) -> Vec<String> {
    let lines = story(events, &["actor:f", "actor:re", "actor:e", "actor:a"], &["actor", "report"]);
    lines.iter().map(|line| line.replace("actor:reported ", "").replace("actor:", "").replace("host/", "")).collect()
}

#[tokio::test]
async fn each_restart_rule_meets_each_way_of_ending() {
    use Ending::*;
    for rule in [Restart::Always, Restart::AfterFailure, Restart::Never] {
        for ending in [Quit, Panic, InjectedPanic, Kill, Hang, DelayPastTheDeadline, Overflow] {
            let mut bench = Bench::start(Policy::default(), &[rule, Restart::Always]).await;
            bench.tell(0, ProbeMsg::Count);
            assert_eq!(bench.run(1).await, ["a up with 0", "b up with 0", "a at 1"]);
            bench.end(0, ending);
            let (expected, running): (&[&str], _) = match (rule, ending) {
                (Restart::Always, Quit) => (&["a up with 1", "restarted a"], "ab"),
                (_, Quit) => (&[], "b"),
                (Restart::Never, _) => (&["failed a"], "b"),
                _ => (&["failed a", "a up with 1", "restarted a"], "ab"),
            };
            assert_eq!(bench.run(40).await, expected, "{rule:?} after {ending:?}");
            assert_eq!(bench.running(), running, "{rule:?} after {ending:?}");
        }
    }
}

#[tokio::test]
async fn rest_for_one_stops_the_later_ones_in_reverse_and_starts_them_in_order() {
    let policy = Policy::default().with_strategy(Strategy::RestForOne);
    let rules = [Restart::Always, Restart::Always, Restart::AfterFailure, Restart::Never, Restart::Always];
    let mut bench = Bench::start(policy, &rules).await;
    bench.tell(4, ProbeMsg::Count);
    bench.run(1).await;
    bench.end(1, Ending::Panic);
    let down = ["failed b", "e down", "d down", "c down"];
    let up = ["b up with 0", "c up with 0", "e up with 1"];
    let tale = Vec::from_iter(bench.run(1).await.into_iter().filter(|line| !line.starts_with("restarted")));
    assert_eq!(
        (tale, bench.running()),
        ([&down[..], &up].concat().iter().map(|s| s.to_string()).collect(), "abce".into())
    );

    bench.runtime.shut_down().await.unwrap();
    assert_eq!(self::tale(&Vec::from_iter(bench.events.take())), ["e down", "c down", "b down", "a down"]);
    assert_eq!(bench.events.next().await, None);
}

#[tokio::test]
async fn a_sibling_comes_back_with_what_it_did_in_the_very_round_of_the_failure() {
    let policy = Policy::default().with_strategy(Strategy::RestForOne);
    let mut bench = Bench::start(policy, &[Restart::Always; 2]).await;
    bench.tell(0, ProbeMsg::Panic);
    bench.tell(1, ProbeMsg::Count);
    assert!(bench.run(1).await.contains(&"b up with 1".to_owned()));
}

#[tokio::test]
async fn what_a_restart_of_the_root_undoes_is_told_again() {
    let mut bench = Bench::start(Policy::default(), &[Restart::Always]).await;
    bench.run(1).await;
    bench.tell(0, ProbeMsg::Count);
    bench.runtime.link().inject(Fault::kill("runtime")).unwrap();
    let tale = bench.run(3).await;
    assert_eq!(Vec::from_iter(tale.iter().filter(|line| line.starts_with("a at"))), ["a at 1"], "{tale:?}");
}

#[tokio::test]
async fn a_kill_reaches_an_actor_in_the_middle_of_its_turn() {
    let mut bench = Bench::start(Policy::default(), &[Restart::Always]).await;
    bench.end(0, Ending::Hang);
    bench.run(5).await;
    bench.end(0, Ending::Kill);
    assert_eq!(bench.run(1).await, ["failed a", "a up with 0", "restarted a"]);
}

#[tokio::test]
async fn under_each_strategy_restarts_back_off_and_then_escalate_level_by_level() {
    for (strategy, bystander_starts) in [(Strategy::OneForOne, 0), (Strategy::RestForOne, 4)] {
        let restart_limit = RestartLimit { restarts: 4, ticks: 300 };
        let policy = Policy::default().with_strategy(strategy).with_restart_limit(restart_limit).with_backoff_ticks(3);
        let mut bench = Bench::start(policy, &[Restart::Always; 2]).await;
        bench.tell(1, ProbeMsg::Count);
        bench.run(1).await;

        bench.runtime.link().inject(Fault::kill("host/a").times(5)).unwrap();
        let events = bench.events_of(40).await;
        let of_a = story(&events, &["actor:failed host/a", "actor:restarted host/a"], &["actor", "tick"]);
        let ticks = Vec::from_iter(of_a.iter().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()));
        let waits = Vec::from_iter(ticks.chunks_exact(2).map(|pair| pair[1] - pair[0]));
        assert_eq!(waits, [0, 3, 6, 12], "{strategy:?}");
        let tale = tale(&events);
        assert_eq!(tale.iter().filter(|line| *line == "b up with 1").count(), bystander_starts);
        // Their supervisor is replaced, and starts them afresh.
        let last = ["failed a", "escalated a", "failed crew", "b down", "restarted crew", "a up with 0", "b up with 0"];
        assert_eq!(tale[tale.len() - last.len()..], last, "{strategy:?}");

        bench.runtime.link().inject(Fault::kill("host/a").times(5)).unwrap();
        while bench.runtime.step().await.is_ok() {
            assert!(bench.runtime.link().snapshot().tick < 100);
        }
        let problem = bench.runtime.link().collapse().unwrap();
        assert!(
            problem.code == Code::Crashed && problem.message.contains("kill in host/a, too often in crew, too often")
        );
        assert!(bench.runtime.link().vitals().is_empty());
        bench.runtime.shut_down().await.unwrap();
    }
}

#[tokio::test]
async fn an_allowance_is_for_a_period() {
    let mut bench =
        Bench::start(Policy::default().with_restart_limit(RestartLimit { restarts: 1, ticks: 20 }), &[Restart::Always])
            .await;
    bench.run(1).await;
    for _ in 0..10 {
        bench.end(0, Ending::Kill);
        assert_eq!(bench.run(20).await, ["failed a", "a up with 0", "restarted a"]);
    }
    assert_eq!(bench.runtime.link().vitals().last().unwrap().restarts, 10);
}

#[tokio::test]
async fn an_actor_that_cannot_start_is_escalated() {
    let probe = Probe { panics_on_start: true, ..Probe::default() };
    let mut bench = Bench::with(Policy::default(), [(Restart::Always, probe)], estate::options()).await;
    let tale = tale(&bench.until(|event| matches!(event, Event::ActorEscalated { .. })).await);
    assert_eq!(tale.iter().take_while(|line| *line != "escalated a").filter(|line| *line == "failed a").count(), 6);
}

#[tokio::test]
async fn state_outlives_its_supervisor_and_the_root() {
    let mut bench = Bench::start(Policy::default(), &[Restart::Always]).await;
    for (count, actor) in (1..).zip(["crew", "runtime", "*"]) {
        bench.tell(0, ProbeMsg::Count);
        bench.run(1).await;
        bench.runtime.link().inject(Fault::panic(actor)).unwrap();
        assert_eq!(
            bench.run(5).await.iter().rfind(|line| line.starts_with("a up")),
            Some(&format!("a up with {count}"))
        );
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn an_actor_stuck_in_blocking_code_is_fenced_off_and_its_thread_abandoned() {
    for pace in [Pace::Stepped, Pace::RealTime] {
        let folder = tempfile::tempdir().unwrap();
        let mut options = estate::options().with_pace(pace);
        options.rules.supervision.hang_seconds = if pace == Pace::Stepped { 0.1 } else { 1.0 };
        let mut bench = Bench::with(Policy::default(), [(Restart::Always, Probe::default())], options).await;
        bench.runtime.link().send(Command::Join(ADA));
        bench.runtime.open(Target::new("barn.json")).await.unwrap();
        bench.runtime.link().send(walk::steer(ADA, 1.0));
        bench.run(2).await;

        bench.tell(0, ProbeMsg::Block(folder.path().display().to_string()));
        let events = bench.until(|event| matches!(event, Event::ActorRestarted { .. })).await;
        assert_eq!(tale(&events), ["failed a", "abandoned a", "a up with 0", "restarted a"], "{pace:?}");
        assert!(story(&events, &["actor:abandoned"], &["thread"])[0].contains("tokio"));
        if pace == Pace::RealTime {
            assert!(bench.runtime.link().snapshot().visitor(ADA).unwrap().move_steps > 5, "it held everybody up");
        }

        // When it wakes, what it does is ignored.
        drop(folder);
        bench.tell(0, ProbeMsg::Count);
        let mut said = tale(&bench.until(|event| matches!(event, Event::ActorReported { .. })).await);
        said.extend(bench.run(10).await);
        assert_eq!(said, ["a at 1"]);
        bench.runtime.shut_down().await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn one_that_will_not_stop_is_given_until_its_deadline_and_the_rest_stop_after_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut options = estate::options();
    options.rules.supervision.hang_seconds = 0.1;
    let stubborn = Probe { blocks_on_stop: Some(folder.path().display().to_string()), ..Probe::default() };
    let probes = [Probe::default(), stubborn, Probe::default()].map(|probe| (Restart::Always, probe));
    let mut bench = Bench::with(Policy::default(), probes, options).await;
    bench.run(1).await;
    bench.runtime.shut_down().await.unwrap();
    assert_eq!(tale(&Vec::from_iter(bench.events.take())), ["c down", "failed b", "abandoned b", "a down"]);
}
