//! Feeds any bytes to both of the protocol's decoders, and does with what they accept what a session would.

#![no_main]

use enfilade_messages::wire::{FromClient, FromServer, MAX_CHAT_CHARS, View, tidy};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(message) = FromClient::decode(bytes) {
        assert_eq!(FromClient::decode(&message.encode()).as_ref(), Ok(&message));
        match message {
            FromClient::Move { wire_pose, .. } => assert!(wire_pose.motion().pose.is_plausible()),
            FromClient::Say(text) => assert!(!tidy(&text, MAX_CHAT_CHARS).contains(char::is_control)),
            _ => {}
        }
    }
    if let Ok(message) = FromServer::decode(bytes) {
        assert_eq!(FromServer::decode(&message.encode()).as_ref(), Ok(&message));
        if let FromServer::Crowd(crowd) = message {
            // Twice, so that it meets a view that is not empty.
            let mut view = View::default();
            if view.apply(crowd.clone()).and_then(|()| view.apply(crowd)).is_ok() {
                assert!(view.spots().is_sorted_by(|a, b| a.tag < b.tag));
                assert!(view.spots().iter().all(|spot| spot.figure().pose.position.length() < 1e9));
            }
        }
    }
});
