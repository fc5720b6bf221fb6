//! Recording, verifying and playing back.

use std::path::Path;

use enfilade_actors::host::{Actor, Context, Crew, Input, Restart};
use enfilade_actors::{Log, Options, Pace, Replay, Runtime, Simulation, state_hash};
use enfilade_messages::command::Command;
use enfilade_messages::definition::Target;
use enfilade_messages::event::Event;
use enfilade_messages::fault::Fault;
use enfilade_messages::log::{Cbor, Record};
use enfilade_messages::passage::Request;

use crate::support::probe::{Probe, ProbeMsg};
use crate::support::walk::{arrive, steer};
use crate::support::{ADA, estate};

fn verify(path: &Path, crew: &Crew) -> Replay {
    Log::open(path)
        .unwrap()
        .verify(&Options::default().with_library(estate::library()).with_crew(crew.clone()), None)
        .unwrap()
}

/// Writes a log again, as one block.
fn rewrite(path: &Path, log: &Log, records: &[Record]) {
    let block = |plain: Cbor| {
        let frame = zstd::encode_all(plain.0.as_slice(), 1).unwrap();
        [&(frame.len() as u32).to_le_bytes(), frame.as_slice()].concat()
    };
    std::fs::write(path, [b"ENFLOG\r\n".to_vec(), block(Cbor::of(&log.header)), block(Cbor::of(&records))].concat())
        .unwrap();
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_real_time_run_on_several_threads_with_faults_replays_to_the_same_hash() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let faults =
        vec![Fault::delay("physics/hall", 5).at(3), Fault::kill("runtime").at(20), Fault::hang("publisher").at(30)];
    let options = estate::options()
        .with_pace(Pace::RealTime)
        .with_chaos(Some(7))
        .with_faults(faults)
        .with_record(Some(file.path().into()));
    let runtime = Runtime::start(options).await.unwrap();
    let link = runtime.link().clone();
    let mut events = runtime.link().subscribe();
    link.send(Command::Join(ADA));
    runtime.open(Target::new("estate.json")).await.unwrap();
    while !matches!(events.next().await.unwrap().event, Event::VisitorSpawned { .. }) {}
    link.send(steer(ADA, 4.0));
    while !matches!(events.next().await.unwrap().event, Event::SpaceChanged { .. }) {}
    runtime.shut_down().await.unwrap();

    let replay = verify(file.path(), &Crew::default());
    assert_eq!((replay.diverged, replay.complete, replay.hash), (None, true, state_hash(&link.snapshot())));
    let mut records = Log::open(file.path()).unwrap().records().unwrap().map(Result::unwrap);
    assert!(records.any(|record| matches!(record, Record::Turn(turn) if turn.late == 5)));
}

#[test]
fn any_message_that_is_altered_or_left_out_is_named_with_its_tick_and_actor() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut simulation = arrive(estate::options().with_record(Some(file.path().into())), "estate.json");
    simulation.send(steer(ADA, 2.5));
    simulation.run(320);
    simulation.finish();
    let log = Log::open(file.path()).unwrap();
    let mut random = fastrand::Rng::with_seed(0);
    let records: Vec<Record> = log.records().unwrap().map(Result::unwrap).collect();

    let mut kinds = std::collections::BTreeSet::new();
    for _ in 0..150 {
        let mut altered = records.clone();
        let at = random.usize(..records.len());
        let Record::Turn(turn) = &mut altered[at] else { continue };
        let tick = turn.tick;
        let actor = turn.actor.name.to_string();
        let which = random.usize(..turn.inbox.len());
        let kind = turn.inbox[which].message.kind();
        let bytes = &mut turn.inbox[which].message.0;
        // The last bit of the first number that needs all of a double, or else the whole message.
        match bytes.iter().position(|&byte| byte == 0xfb).filter(|_| ["Moved", "Sighted", "Stepped"].contains(&&*kind))
        {
            Some(number) if bytes[number - 1] != 0x18 => bytes[number + 8] ^= 1,
            _ if turn.inbox.len() == 1 => turn.inbox.clear(),
            _ => continue,
        }
        let kind = Some(kind).filter(|_| !turn.inbox.is_empty());
        rewrite(file.path(), &log, &altered);
        let divergence = verify(file.path(), &Crew::default()).diverged.unwrap();
        assert_eq!((divergence.tick, divergence.actor, &divergence.message), (tick, actor, &kind));
        kinds.insert(kind);
    }
    assert_eq!(kinds.len(), 4);

    for _ in 0..60 {
        let mut altered = records.clone();
        let at = random.usize(1..records.len());
        let event = altered.iter().skip(at).position(|record| matches!(record, Record::Event { .. }));
        let record = &mut altered[at + event.filter(|_| random.bool()).unwrap_or(0)];
        match record {
            Record::Turn(turn) => turn.inbox[0].message = Cbor::of(&"Nonsense"),
            Record::Started { state, .. } => *state = Cbor::of(&"Nonsense"),
            Record::Event { event, .. } => *event = Cbor::of(&Event::WorldRefused { url: "forged".into() }),
            _ => continue,
        }
        let tick = record.tick();
        rewrite(file.path(), &log, &altered);
        assert_eq!(verify(file.path(), &Crew::default()).diverged.unwrap().tick, tick);
    }
}

#[test]
fn the_last_minute_is_written_when_a_failure_escalates_and_replays_by_itself() {
    let folder = tempfile::tempdir().unwrap();
    let mut simulation = arrive(estate::options().with_reports(Some(folder.path().join("reports"))), "estate.json");
    simulation.send(steer(ADA, 0.1));
    simulation.run(5000);
    assert_eq!(simulation.link().report(), None);
    simulation.link().inject(Fault::panic("physics/garden").times(12)).unwrap();
    let tick = simulation.run_until(|event| matches!(event, Event::SpaceQuarantined { .. }), 100).tick;

    let replay = verify(&simulation.link().report().unwrap(), &Crew::default());
    assert_eq!((replay.diverged, replay.complete, replay.hash), (None, true, state_hash(&simulation.snapshot())));
    assert_eq!((replay.first_tick, replay.ticks), (1200, tick));
    assert_eq!(folder.path().join("reports").read_dir().unwrap().count(), 1, "two escalations make one report");
}

#[test]
fn only_the_latest_reports_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let old = |second: u32| folder.path().join(format!("enfilade-{second}-0.log"));
    for path in (1..=30).map(old).chain([folder.path().join("mine.log")]) {
        std::fs::write(path, "").unwrap();
    }
    let mut simulation = arrive(estate::options().with_reports(Some(folder.path().to_owned())), "estate.json");
    simulation.run(60);
    simulation.link().inject(Fault::panic("physics/garden").times(12)).unwrap();
    simulation.run_until(|event| matches!(event, Event::SpaceQuarantined { .. }), 100);

    assert!(simulation.link().report().unwrap().exists() && folder.path().join("mine.log").exists());
    assert_eq!(Vec::from_iter((1..=30).filter(|&second| old(second).exists())), Vec::from_iter(12..=30));
}

/// Another build of a probe, which counts for nothing and never panics.
#[derive(serde::Serialize, serde::Deserialize)]
struct Impostor(Probe);

impl Actor for Impostor {
    type Message = ProbeMsg;
    type Report = String;

    fn handle(&mut self, input: Input<ProbeMsg>, context: &mut Context<'_, Self>) {
        match input {
            Input::Started => context.report("up with 0".to_owned()),
            Input::Message(ProbeMsg::Count) => context.report("at 0".to_owned()),
            _ => {}
        }
    }
}

#[tokio::test]
async fn a_hosts_actor_is_verified_by_its_own_code_and_a_real_panic_happens_again() {
    for (first, reason) in
        [(ProbeMsg::Count, "what it sent in answer, differs"), (ProbeMsg::Panic, "it panicked then, and does not now")]
    {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut crew = Crew::default();
        let mut other = Crew::default();
        let probe = crew.add("probe", Restart::Always, Probe::default());
        other.add("probe", Restart::Always, Impostor(Probe::default()));
        let runtime = Runtime::start(estate::options().with_crew(crew.clone())).await.unwrap();
        for order in [first, ProbeMsg::Count, ProbeMsg::Panic] {
            runtime.step().await.unwrap();
            runtime.link().tell(&probe, order);
        }
        runtime.step().await.unwrap();
        runtime.save_last_minute(file.path()).await.unwrap();

        let with = verify(file.path(), &crew);
        let without = verify(file.path(), &Crew::default());
        assert!(with.complete && with.unverified.is_empty() && without.complete, "{with:?} {without:?}");
        assert_eq!(Vec::from_iter(without.unverified), ["host/probe"]);
        let divergence = verify(file.path(), &other).diverged.unwrap();
        assert!(
            (divergence.tick, &*divergence.actor) == (1, "host/probe") && divergence.reason.ends_with(reason),
            "{divergence}"
        );
    }
}

#[test]
fn playback_shows_any_tick_as_it_was_whatever_the_simulation_version() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut simulation = Simulation::start(estate::options().with_record(Some(file.path().into())).with_chaos(Some(3)));
    let commands = [
        (0, Command::Join(ADA)),
        (0, Command::Open(Target::new("estate.json"))),
        (200, steer(ADA, 2.0)),
        (700, Command::Travel(ADA, Request::Layer("crypt".into()))),
        (900, Command::Open(Target::new("barn.json"))),
    ];
    let shown = Vec::from_iter((0..1300).map(|tick| {
        for (_, command) in commands.iter().filter(|(at, _)| *at == tick) {
            _ = simulation.link().send(command.clone());
        }
        simulation.run(1);
        simulation.snapshot()
    }));
    let events = simulation.finish();

    let mut log = Log::open(file.path()).unwrap();
    log.header.simulation += 1;
    let refusal = log.verify(&Options::default(), None).unwrap_err().message;
    assert!(refusal.contains("can still be") && refusal.contains("upgrade"), "{refusal}");
    let mut playback = log.play(&estate::library()).unwrap();
    let mut random = fastrand::Rng::with_seed(0);
    assert_eq!((playback.ticks(), playback.events().len()), (0..=1300, events.len()));
    for tick in (1..=1300).chain((0..200).map(|_| random.u64(1..=1300))) {
        let now = playback.seek(tick).unwrap();
        let then = &shown[tick as usize - 1];
        assert_eq!(
            (now.tick, &now.visitors, now.spaces.len()),
            (then.tick, &then.visitors, then.spaces.len()),
            "tick {tick}"
        );
    }
}
