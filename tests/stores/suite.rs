//! What every store must do.

use std::collections::BTreeSet;

use enfilade_actors::{EditLogOp, Registry};
use enfilade_messages::definition::WaypointId;
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::geometry::{Pose, Transform};
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Bookmark, BookmarkFrame, Saved};
use glam::dvec4;
use serde_json::json;

/// Text that would mean something else in a query, a path or a key.
const ODD: &str = "$ne. '\"; é\u{1f3db}";

/// Runs each case on a new store, which `open` makes under a name.
pub fn check<S: Registry>(open: impl Fn(&str) -> S) {
    let cases: [fn(&S); 8] = [progress, identities, forgetting, edits, large_edits, trail, races, stampede];
    for (number, case) in cases.iter().enumerate() {
        case(&open(&format!("case{number}")));
    }
}

fn saved(waypoint: &str, x: Option<f64>) -> Saved {
    let pose = |x| Pose::new(dvec4(x, 0.1, 5e6 + 0.001, -2.0), 33.3, -4.0);
    let frame = BookmarkFrame::Capture(Transform::upright([0.1, -1.0, 0.2].into(), 0.37).into());
    Saved::default()
        .with_unlocked([WaypointId { space: ODD.into(), key: waypoint.to_owned() }].into())
        .with_visited([waypoint.into()].into())
        .with_bookmark(x.map(|x| Bookmark::new(ODD.into(), Some(ODD.to_owned()), pose(x)).with_frame(frame)))
}

fn edit(key: &str) -> Edit {
    let fields = json!({ "z": 0.1, ODD: [null, 1e300], "a": { "$set": 1 } });
    Edit { subject: Subject::Layer(key.to_owned()), change: Change::Patch(fields.as_object().unwrap().clone()) }
}

/// Adds to whatever edits a room has, unless another does first.
fn add(store: &impl Registry, room: &str, edits: &[Edit]) -> bool {
    store
        .record(room, &edits[0].audit_action(ODD), EditLogOp::Add { after: &store.edits(room).unwrap(), edits })
        .unwrap()
}

/// A room's edits may come to 16 MB.
fn large_edits(store: &impl Registry) {
    let large = edit(&"a".repeat(7_500_000));
    for _ in 0..2 {
        let edit_log_op = EditLogOp::Add { after: &store.edits(ODD).unwrap(), edits: std::slice::from_ref(&large) };
        assert!(store.record(ODD, &edit("a").audit_action(ODD), edit_log_op).unwrap());
    }
    assert!(add(store, ODD, &[edit("b")]));
    assert_eq!(store.edits(ODD).unwrap().len(), 3);
}

fn progress(store: &impl Registry) {
    let ann = VisitorId(1);
    let bob = VisitorId(u32::MAX);
    store
        .keep_all(&[
            (ODD, ann, &saved("a", Some(1.0))),
            (ODD, bob, &saved("b", None)),
            (ODD, ann, &saved("c", Some(0.3))),
        ])
        .unwrap();
    store.keep(ODD, ann, &saved("a", None)).unwrap();
    let a = saved("a", None);
    let c = saved("c", Some(0.3));
    assert_eq!(
        store.recall(ODD, ann).unwrap(),
        c.clone().with_unlocked(&a.unlocked | &c.unlocked).with_visited(&a.visited | &c.visited)
    );
    assert_eq!(store.recall(ODD, bob).unwrap(), saved("b", None));
    assert_eq!(store.recall("other", ann).unwrap(), Saved::default());
}

fn identities(store: &impl Registry) {
    let ids =
        [(1, "Ann"), (2, ODD), (3, ODD), (1, "3")].map(|(secret, name)| store.identify(&[secret; 32], name).unwrap().0);
    assert_eq!(ids, [1, 2, 3, 1]);
    let found = ["Ann", ODD, "3", "0"].map(|name| Vec::from_iter(store.find(name).unwrap().iter().map(|(id, _)| id.0)));
    assert_eq!(found, [&[][..], &[2, 3], &[1, 3], &[]]);
}

fn forgetting(store: &impl Registry) {
    let [idle, unlocker, traveller, last] = [1, 2, 3, 4].map(|it| store.identify(&[it; 32], "Ann").unwrap());
    let stood = saved("a", Some(1.0)).with_unlocked(BTreeSet::new());
    store.keep_all(&[(ODD, idle, &stood), (ODD, unlocker, &saved("a", None)), ("other", traveller, &stood)]).unwrap();
    for visitor in [idle, unlocker, traveller, last] {
        store.forget_idle(ODD, visitor).unwrap();
    }
    let kept = Vec::from_iter(store.find("Ann").unwrap().into_iter().map(|(visitor, _)| visitor));
    assert!(kept.starts_with(&[unlocker, traveller]), "{kept:?}");
    assert_eq!(store.recall(ODD, idle).unwrap(), Saved::default());
    assert_eq!(store.identify(&[1; 32], "Ann").unwrap(), VisitorId(5));
}

fn edits(store: &impl Registry) {
    let all = ["a", ODD, "c"].map(edit);
    let audit_action = edit("a").audit_action("me");
    assert!(add(store, ODD, &all[..2]) && add(store, ODD, &all[2..]) && add(store, "other", &all[..1]));
    assert!(!store.record(ODD, &audit_action, EditLogOp::Add { after: &all[..2], edits: &all[..1] }).unwrap());
    assert!(store.record(ODD, &audit_action, EditLogOp::Keep).unwrap());
    assert_eq!(json!(store.edits(ODD).unwrap()).to_string(), json!(all).to_string());
    assert!(store.record(ODD, &audit_action, EditLogOp::Clear).unwrap());
    assert_eq!([ODD, "other"].map(|room| store.edits(room).unwrap().len()), [0, 1]);
    assert_eq!(store.audit(ODD, u64::MAX, usize::MAX).unwrap().len(), 4);
}

fn trail(store: &impl Registry) {
    let ann = store.identify(&[1; 32], "Ann").unwrap();
    for (visitor, waypoint) in [(ann, "a"), (ann, "a"), (VisitorId(9), "b"), (ann, "c")] {
        store.keep("main", visitor, &saved(waypoint, None)).unwrap();
    }
    assert!(add(store, "other", &[edit("x")]) && add(store, "main", &[edit("d")]));
    let all = store.audit("main", u64::MAX, 10).unwrap();
    let told = Vec::from_iter(
        all.iter().map(|entry| (&*entry.audit_action.by, entry.audit_action.subject.chars().last().unwrap())),
    );
    assert_eq!(told, [(ODD, 'd'), ("Ann (#1)", 'c'), ("Ann (#1)", 'a')]);
    assert_eq!(store.audit("main", all[0].id, 1).unwrap(), all[1..2]);
    assert_eq!(store.audit("main", u64::MAX, 0).unwrap(), []);
}

fn races(store: &impl Registry) {
    const RACERS: u8 = 6;
    let race = |racer: u8| {
        let shared = store.identify(&[99; 32], "All").unwrap();
        let own = store.identify(&[racer; 32], "One").unwrap();
        for key in [racer, RACERS] {
            store.keep("main", shared, &saved(&key.to_string(), None)).unwrap();
        }
        while !add(store, "main", &[edit(&racer.to_string())]) {}
        [shared.0, own.0]
    };
    let ids = std::thread::scope(|scope| {
        let racers = Vec::from_iter((0..RACERS).map(|racer| scope.spawn(move || race(racer))));
        BTreeSet::from_iter(racers.into_iter().flat_map(|racer| racer.join().unwrap()))
    });
    assert_eq!(ids.len(), usize::from(RACERS) + 1);
    let shared = store.identify(&[99; 32], "All").unwrap();
    assert_eq!((store.recall("main", shared).unwrap().unlocked.len(), store.edits("main").unwrap().len()), (7, 6));
    assert_eq!(store.audit("main", u64::MAX, 99).unwrap().len(), 7 + 6);
}

/// A coach party arrives at once, and each unlocks something.
fn stampede(store: &impl Registry) {
    let arrive = |secret| {
        let visitor = store.identify(&[secret; 32], "Guest").unwrap();
        store.keep("main", visitor, &saved("gate", None)).map(|()| visitor).unwrap()
    };
    let ids = std::thread::scope(|scope| {
        let party = Vec::from_iter((0..=u8::MAX).map(|secret| scope.spawn(move || arrive(secret))));
        BTreeSet::from_iter(party.into_iter().map(|guest| guest.join().unwrap()))
    });
    assert_eq!((ids.len(), store.audit("main", u64::MAX, 999).unwrap().len()), (256, 256));
}

/// Gives a store something of every sort.
pub fn fill(store: &impl Registry) {
    let [ann, bob] = [(1, "Ann"), (2, ODD)].map(|(secret, name)| store.identify(&[secret; 32], name).unwrap());
    store
        .keep_all(&[
            ("main", ann, &saved("a", Some(1.0))),
            (ODD, bob, &saved("b", None)),
            ("main", VisitorId(77), &saved("c", None)),
        ])
        .unwrap();
    assert!(add(store, "main", &["a", "b"].map(edit)) && add(store, ODD, &[edit("c")]));
}

/// A copy of one that was [filled](fill) knows its visitors, and gives no id twice.
pub fn goes_on_from_a_copy(store: &impl Registry) {
    assert_eq!([2, 3].map(|secret| store.identify(&[secret; 32], "Cy").unwrap().0), [2, 3]);
    assert!(add(store, "main", &[edit("d")]));
    assert_eq!(Vec::from_iter(store.audit("main", u64::MAX, 9).unwrap().iter().map(|entry| entry.id)), [5, 3, 1]);
}

/// For a store that a cluster can have.
#[cfg(all(unix, feature = "cluster"))]
pub fn fences<S: Registry>(open: impl Fn(&str) -> S) {
    let [store, same, other] = ["one", "one", "two"].map(open);
    let [own, same_name, other_name] = [&store, &same, &other].map(|it| it.fence().unwrap().identity().unwrap());
    assert!(own == same_name && own != other_name);

    let writes = [
        ("hall", 1, 7, true),
        ("hall", 1, 9, true),
        ("hall", 1, 7, false),
        ("hall", 1, 9, true),
        (ODD, 1, 7, true),
        ("hall", 2, 1, true),
        ("hall", 1, 9, false),
    ];
    for (x, (layer, era, revision, is_kept)) in (0..).map(f64::from).zip(writes) {
        let term = enfilade_actors::Term { era, revision };
        let record = saved(&x.to_string(), Some(x));
        assert_eq!(
            store.fence().unwrap().keep_under(ODD, &layer.into(), term, &[(VisitorId(1), &record)]),
            Ok(is_kept)
        );
        let found = same.recall(ODD, VisitorId(1)).unwrap();
        assert_eq!([found.bookmark == record.bookmark, found.unlocked.is_superset(&record.unlocked)], [is_kept; 2]);
    }
}
