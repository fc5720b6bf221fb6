//! Verifies, plays and dumps the sample log, after changing bytes of its records and giving it a checksum that fits.

#![no_main]

use std::sync::LazyLock;

use enfilade_actors::{Log, Options};
use enfilade_assets::Library;
use enfilade_messages::log::{Cbor, Record};

/// Enough for the world to be opened, and walked in.
const TICKS: u64 = 12;

/// The header, and then each record.
static SAMPLE: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let log = Log::open("walk.log").unwrap();
    let records = log.records().unwrap().map(Result::unwrap).take_while(|record| record.tick() <= TICKS);
    [Cbor::of(&log.header).0].into_iter().chain(records.map(|record| Cbor::of(&record).0)).collect()
});

fn prepare() {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../kept/first")).unwrap();
    // A replay catches an actor's panic, and tells of it as a divergence. Only one that gets out is a fault.
    std::panic::set_hook(Box::new(|panic| eprintln!("{panic}")));
}

fn block(plain: &[u8]) -> Vec<u8> {
    let frame = zstd::encode_all(plain, 1).unwrap();
    [&(frame.len() as u32).to_le_bytes(), frame.as_slice()].concat()
}

libfuzzer_sys::fuzz_target!(init: prepare(), |input: (Vec<(u8, u16, u8)>, &[u8])| {
    let (changes, tail) = input;
let mut parts = SAMPLE.clone();
    for (part, offset, byte) in changes {
        let part = &mut parts[usize::from(part) % SAMPLE.len()];
        let offset = usize::from(offset) % part.len();
        part[offset] = byte;
    }
    // These two bytes begin and end a CBOR array.
    let records = [&[0x9f], &*parts[1..].concat(), &[0xff]].concat();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [b"ENFLOG\r\n", &*block(&parts[0]), &block(&records), tail].concat()).unwrap();

    let Ok(log) = Log::open(&file) else { return };
    for record in log.records().unwrap().flatten() {
        if let Record::Turn(turn) = record {
            for mail in &turn.inbox {
                _ = (mail.message.kind(), mail.message.to_json());
            }
        }
    }
    _ = log.verify(&Options::default(), None);
    if let Ok(mut playback) = log.play(&Library::default()) {
        let (first, last) = playback.ticks().into_inner();
        for tick in [last, first] {
            _ = playback.seek(tick);
        }
    }
});
