//! The protocol's decoders, on sound messages and on any bytes.

use enfilade_messages::furnishing::Act;
use enfilade_messages::geometry::Pose;
use enfilade_messages::hyper::Slice4;
use enfilade_messages::id::VisitorId;
use enfilade_messages::passage::{Reason, Via};
use enfilade_messages::settings::Body;
use enfilade_messages::wire::{
    Destination, Footing, FromClient, FromServer, Hello, QuantisedPose, Tag, VERSION, View, Welcome, WirePose, tidy,
};
use glam::DVec3;
use proptest::array::uniform3;
use proptest::collection::{btree_map, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn point() -> impl Strategy<Value = DVec3> {
    prop_oneof![uniform3(-30.0..30.0), uniform3(-5e7..5e7)].prop_map(DVec3::from)
}

fn wire_pose() -> impl Strategy<Value = WirePose> {
    let footing = select(&[Footing::Standing, Footing::Airborne, Footing::Flying]);
    let slice4 = option::of(
        (-30.0..30.0, -90.0..90.0).prop_map(|(w, zw)| Box::new(Slice4::at(w).turned(0.0, [zw, 10.0].into()))),
    );
    (".*", point(), -720.0..720.0_f32, -90.0..90.0_f32, footing, slice4).prop_map(
        |(layer, position, yaw, pitch, footing, slice4)| WirePose { layer, position, yaw, pitch, footing, slice4 },
    )
}

fn from_client() -> impl Strategy<Value = FromClient> {
    let way = prop_oneof![
        ".*".prop_map(Destination::Portal),
        ".*".prop_map(Destination::Waypoint),
        ".*".prop_map(Destination::Layer),
        any::<u32>().prop_map(Destination::Guide)
    ];
    prop_oneof![
        ("[ -~]{16,128}", ".*", ".*", ".*").prop_map(|(secret, name, room, token)| FromClient::Hello(Hello {
            version: VERSION,
            secret,
            name,
            room,
            token
        })),
        (any::<u32>(), wire_pose()).prop_map(|(epoch, wire_pose)| FromClient::Move { epoch, wire_pose }),
        way.prop_map(FromClient::Travel),
        ".*".prop_map(FromClient::Say),
        (".*", point()).prop_map(|(layer, at)| FromClient::Point { layer, at }),
        any::<u32>().prop_map(FromClient::Mark),
        option::of(uniform3(-2.0..2.0_f32)).prop_map(|hand| FromClient::Act(Act::Reach(hand.map(Into::into)))),
        ".*".prop_map(FromClient::Wear),
    ]
}

fn spots() -> impl Strategy<Value = Vec<QuantisedPose>> {
    let figures = btree_map(
        (1..12_u32, any::<bool>()),
        (select(&["hall", "loft"]), point(), select(&[0.0, 0.0, -1.5, 40.0]), -720.0..720.0, -90.0..90.0),
        0..12,
    );
    figures.prop_map(|figures| {
        let spot = |((id, is_mirror), (layer, position, w, yaw, pitch)): (_, (&str, DVec3, _, _, _))| {
            QuantisedPose::new(
                Tag::new(VisitorId(id), is_mirror),
                layer.into(),
                Pose::new(position.extend(w), yaw, pitch),
            )
        };
        figures.into_iter().map(spot).collect()
    })
}

fn from_server() -> impl Strategy<Value = FromServer> {
    let crowd = |(before, after): (Vec<QuantisedPose>, Vec<QuantisedPose>)| {
        let mut view = View::default();
        view.update(&before);
        FromServer::Crowd(view.update(&after).unwrap_or_default())
    };
    let welcome =
        |(visitor, name, is_guide)| Welcome { visitor, name, is_guide, body: Body::default(), run_factor: 2.0 };
    prop_oneof![
        (1..u32::MAX, ".*", any::<bool>()).prop_map(welcome).prop_map(FromServer::Welcome),
        ".*".prop_map(FromServer::World),
        (vec((".*", ".*"), 0..3), vec(".*", 0..3))
            .prop_map(|(unlocked, visited)| FromServer::Progress { unlocked, visited }),
        (any::<u32>(), wire_pose(), option::of(".*")).prop_map(|(epoch, wire_pose, through)| FromServer::Place {
            epoch,
            wire_pose,
            via: Via::Portal,
            through
        }),
        (spots(), spots()).prop_map(crowd),
        (any::<u32>(), ".*", point()).prop_map(|(visitor, layer, at)| FromServer::Pointed { visitor, layer, at }),
        (option::of(".*"), option::of(".*")).prop_map(|(to, needs)| FromServer::Refused {
            reason: Reason::Locked,
            to,
            needs
        }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_message_comes_back_whole_and_no_more_or_less_of_it_will_do(client in from_client(), server in from_server(), cut: Index) {
        let said = client.encode();
let told = server.encode();
        prop_assert_eq!((FromClient::decode(&said), FromServer::decode(&told)), (Ok(client), Ok(server)));
        prop_assert!(FromClient::decode(&said[..cut.index(said.len())]).is_err() && FromClient::decode(&[&said[..], &[0]].concat()).is_err());
        prop_assert!(FromServer::decode(&told[..cut.index(told.len())]).is_err() && FromServer::decode(&[&told[..], &[0]].concat()).is_err());
    }

    #[test]
    fn a_damaged_message_is_refused_or_is_sound(client in from_client(), server in from_server(), damage in vec(any::<(Index, u8)>(), 1..6)) {
        let [said, told] = [client.encode(), server.encode()].map(|mut bytes| {
            for (at, byte) in damage.iter() { *at.get_mut(&mut bytes) = *byte; }
            bytes
        });
        if let Ok(FromClient::Move { wire_pose, .. }) = FromClient::decode(&said) {
            prop_assert!(wire_pose.motion().pose.is_plausible());
        }
        match FromServer::decode(&told) {
            Ok(FromServer::Place { wire_pose, .. }) => prop_assert!(wire_pose.motion().pose.is_plausible()),
            Ok(FromServer::Crowd(crowd)) => {
                let mut view = View::default();
                prop_assert!(view.apply(crowd).is_err() || view.spots().iter().all(|spot| spot.position().length() < 1e9));
            }
            _ => {}
        }
    }

    #[test]
    fn a_client_that_applies_each_change_has_the_servers_view(crowds in vec(spots(), 1..8)) {
        let mut server = View::default();
let mut client = View::default();
        for spots in crowds {
            server.update(&spots).into_iter().try_for_each(|crowd| client.apply(crowd))?;
            prop_assert_eq!((client.spots(), server.update(&spots)), (&spots[..], None));
        }
    }

    #[test]
    fn a_figure_is_within_half_a_step_of_its_pose(position in point(), yaw in -720.0..720.0, pitch in -90.0..90.0) {
        let found = QuantisedPose::new(Tag(2), "hall".into(), Pose::new(position, yaw, pitch)).figure().pose;
        prop_assert!(found.position.abs_diff_eq(position, 0.00501) && (found.pitch - pitch).abs() <= 0.5);
        prop_assert!(((found.yaw - yaw + 180.0).rem_euclid(360.0) - 180.0).abs() <= 180.0 / 256.0 + 1e-9);
    }

    #[test]
    fn tidy_text_is_one_short_inert_line(text in vec(any::<char>(), 0..60)) {
        let line = tidy(&String::from_iter(text), 32);
        prop_assert!(line.chars().count() <= 32 && !line.contains(|c: char| c.is_control() || c == '\u{202e}'), "{:?}", line);
        prop_assert_eq!(tidy(&line, 32), line);
    }
}

/// These are the protocol: none may change without a new version.
#[test]
fn the_bytes_are_as_the_manual_says() {
    let hex = |bytes: Vec<u8>| Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(" ");
    let secret = "0123456789abcdef".to_owned();
    let name = "Ann".to_owned();
    let hello = FromClient::Hello(Hello { version: VERSION, secret, name, room: String::new(), token: String::new() });
    assert!(include_str!("../../docs/protocol.md").contains(&format!("\n{}\n", hex(hello.encode()))));
    assert!(!format!("{hello:?}").contains("0123"));

    let wire_pose = WirePose {
        layer: "a".into(),
        position: DVec3::new(1.0, 0.0, -2.0),
        yaw: 90.0,
        pitch: 0.0,
        footing: Footing::Airborne,
        slice4: None,
    };
    let bytes =
        "01 61 00 00 00 00 00 00 f0 3f 00 00 00 00 00 00 00 00 00 00 00 00 00 00 00 c0 00 00 b4 42 00 00 00 00 01 00";
    assert_eq!(
        hex(FromClient::Move { epoch: 300, wire_pose: wire_pose.clone() }.encode()),
        format!("01 ac 02 {bytes}")
    );
    assert_eq!(
        hex(FromServer::Place { epoch: 1, wire_pose, via: Via::Correction, through: None }.encode()),
        format!("04 01 {bytes} 08 00")
    );
    let mut view = View::default();
    let at = |x: f64| [QuantisedPose::new(Tag(3), "a".into(), Pose::new((DVec3::X * x).extend(1.0 - x), -90.0, -1.0))];
    let crowds = [view.update(&at(1.0)), view.update(&at(0.99)), view.update(&[])]
        .map(|it| hex(FromServer::Crowd(it.unwrap()).encode()));
    assert_eq!(
        crowds,
        ["07 00 01 03 01 61 c8 01 00 00 c0 ff 00 00", "07 00 00 01 03 01 00 00 c0 ff 01 03 02", "07 01 03 00 00 00"]
    );
    assert_eq!(hex(FromServer::Refused { reason: Reason::Unknown, to: None, needs: None }.encode()), "0a 05 00 00");
    assert_eq!(
        [FromServer::Throttled.encode(), FromClient::Travel(Destination::Guide(7)).encode()].map(hex),
        ["0c", "02 03 07"]
    );
    let is_unknown = |bytes: &[u8]| FromServer::decode(bytes) == Ok(FromServer::Unknown);
    let acts = [Act::Interact, Act::Drop, Act::Answer(3), Act::Dismiss, Act::Skip, Act::Press(9), Act::Reach(None)];
    assert_eq!(
        acts.map(|act| hex(FromClient::Act(act).encode())).join(", "),
        "06 00, 06 01, 06 02 03, 06 03, 06 04, 06 05 09, 06 06 00"
    );
    assert_eq!(hex(FromServer::Wears { visitor: 2, avatar: "a".into() }.encode()), "0f 02 01 61");
    let layer = || "a".to_owned();
    let name = "b".to_owned();
    let at = DVec3::new(1.0, 0.0, -2.0);
    let point = &bytes[..77];
    for (found, expected) in [
        (FromClient::Point { layer: layer(), at }.encode(), format!("04 {point}")),
        (FromClient::Wear(layer()).encode(), "07 01 61".into()),
        (
            FromServer::Joined { visitor: 2, name, is_guide: true, layer: layer() }.encode(),
            "05 02 01 62 01 01 61".into(),
        ),
        (FromServer::Left { visitor: 2, layer: layer() }.encode(), "06 02 01 61".into()),
        (FromServer::Pointed { visitor: 2, layer: layer(), at }.encode(), format!("09 02 {point}")),
        (
            FromServer::SceneChanges { layer: layer(), tick: 7, is_whole: true, changes: "[]".into() }.encode(),
            "0d 01 61 07 01 02 5b 5d".into(),
        ),
        (FromServer::Happened("{}".into()).encode(), "0e 02 7b 7d".into()),
    ] {
        assert_eq!(hex(found), expected);
    }
    assert!(!is_unknown(&[12]) && is_unknown(&[16]) && is_unknown(&[200, 1, 7]));
}
