//! Whatever happens to the files of the download cache, a later run gets the bytes that the server has.

use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use glam::DVec3;
use serde_json::{Value, json};

use crate::support::house::House;
use crate::support::server::{Answer, Server};
use crate::support::{Product, Running, ply};

/// A capture on a server, and a home that caches it.
struct Site {
    product: Product,
    server: Server,
    url: String,
}

impl Site {
    fn new() -> Self {
        let product = Product::new();
        product.write("yard.ply", ply::splats(&House::random(0).splats()[..2000], DVec3::ZERO));
        let server = Server::of(product.path(""));
        let url = server.at("yard.ply");
        Self { product, server, url }
    }

    /// The file in the cache that has this extension, if there is one.
    fn cached(&self, extension: &str) -> Option<PathBuf> {
        let entries = fs::read_dir(self.product.path("home/cache/downloads")).ok()?;
        entries.map(|entry| entry.unwrap().path()).find(|path| path.extension().is_some_and(|it| it == extension))
    }

    fn damage(&self, extension: &str, damage: impl FnOnce(&mut Vec<u8>)) {
        let path = self.cached(extension).unwrap();
        let mut bytes = fs::read(&path).unwrap();
        damage(&mut bytes);
        fs::write(path, bytes).unwrap();
    }

    /// Starts a download, and returns once this many bytes of it are on the disk.
    fn start_download(&self, bytes: u64) -> Running {
        let mut command = self.product.command(&["info", &self.url]);
        let running = Running(command.stdout(Stdio::null()).spawn().unwrap());
        let start = Instant::now();
        while self.cached("part").and_then(|part| part.metadata().ok()).is_none_or(|part| part.len() < bytes) {
            assert!(start.elapsed() < Duration::from_secs(60), "the download never got that far");
            std::thread::sleep(Duration::from_millis(10));
        }
        running
    }

    /// Checks that the capture opens as it is on the server, and returns the requests that this took.
    #[track_caller]
    fn fetch(&self) -> Vec<String> {
        self.server.requests();
        assert_eq!(self.product.json(&["info", &self.url]), self.product.json(&["info", "yard.ply"]));
        assert!(fs::read(self.cached("body").unwrap()).unwrap() == self.product.read("yard.ply"));
        self.server.requests()
    }
}

#[test]
fn a_partial_download_is_resumed_from_before_any_damage() {
    struct Case {
        extension: &'static str,
        damage: fn(&mut Vec<u8>),
        request: &'static str,
    }
    // Prefixes are recorded every 8,192 bytes at first.
    for Case { extension, damage, request } in [
        Case { extension: "part", damage: |_| {}, request: "from 50000 206" },
        Case { extension: "part", damage: |part| part[30_000] ^= 1, request: "from 24576 206" },
        Case { extension: "part", damage: |part| part[9] ^= 1, request: "200" },
        Case { extension: "part", damage: |part| part.truncate(20_000), request: "from 16384 206" },
        Case { extension: "part", damage: |part| part[45_000..].fill(0), request: "from 40960 206" },
        Case { extension: "part", damage: |part| part.resize(60_000, 0), request: "from 50000 206" },
        Case { extension: "json", damage: |meta| meta.fill(0), request: "200" },
        Case { extension: "json", damage: |meta| meta.truncate(99), request: "200" },
    ] {
        let site = Site::new();
        site.server.answer("yard.ply", [Answer::Cut(50_000), Answer::Well]);
        site.product.run(&["info", &site.url, "--set", "loading.retries=0"]).failed(1, &["E304"]);
        site.damage(extension, damage);
        assert_eq!(site.fetch(), [format!("yard.ply {request}")]);
    }
}

#[test]
fn a_process_that_is_killed_loses_little_of_its_download() {
    let site = Site::new();
    site.server.answer("yard.ply", [Answer::Stall(50_000), Answer::Well]);
    drop(site.start_download(50_000));
    assert_eq!(site.fetch(), ["yard.ply from 49152 206"]);
}

#[test]
fn a_killed_download_that_may_not_be_stored_is_deleted_by_the_next_run() {
    let site = Site::new();
    site.server.answer("yard.ply", [Answer::ConfidentiallyStall(50_000)]);
    drop(site.start_download(50_000));
    site.product.run(&["info", &site.server.at("other.ply")]).failed(1, &["E100"]);
    assert_eq!(site.cached("part"), None);
}

#[test]
fn damaged_headers_are_not_believed() {
    let site = Site::new();
    site.server.answer("yard.ply", [Answer::Dated(1, usize::MAX)]);
    site.fetch();
    // With this date in its headers, the old file would pass for the new one.
    site.damage("json", |meta| *meta = String::from_utf8_lossy(meta).replace("01 Jan", "08 Jan").into());
    site.product.write("yard.ply", ply::splats(&House::random(1).splats()[..90], DVec3::ZERO));
    site.server.answer("yard.ply", [Answer::Dated(8, usize::MAX)]);
    assert_eq!(site.fetch(), ["yard.ply 200"]);
}

#[test]
fn a_file_that_is_rolled_back_to_an_earlier_date_is_fetched_again() {
    let site = Site::new();
    site.server.answer("yard.ply", [Answer::Dated(8, usize::MAX)]);
    site.fetch();
    site.product.write("yard.ply", ply::splats(&House::random(1).splats()[..90], DVec3::ZERO));
    site.server.answer("yard.ply", [Answer::Dated(1, usize::MAX)]);
    assert_eq!(site.fetch(), ["yard.ply 304", "yard.ply 200"]);
}

#[test]
fn a_file_that_was_sent_in_the_second_of_its_last_change_is_neither_resumed_nor_taken_for_unchanged() {
    let site = Site::new();
    site.server.answer("yard.ply", [Answer::Dated(15, 50_000), Answer::Dated(15, usize::MAX)]);
    assert_eq!(site.fetch(), ["yard.ply 200", "yard.ply 200"]);
    site.product.write("yard.ply", ply::splats(&House::random(1).splats()[..2000], DVec3::ZERO));
    site.server.answer("yard.ply", [Answer::Dated(15, usize::MAX)]);
    assert_eq!(site.fetch(), ["yard.ply 200"]);
}

#[test]
fn a_download_that_does_not_decode_is_fetched_once_more() {
    for command in [&["info"][..], &["check"], &["run", "--script", "script.json"]] {
        // The file is damaged on its way, and comes with the date of the sound one.
        let site = Site::new();
        let sound = site.product.read("yard.ply");
        let fail = || site.product.run(&[command, &[&site.url]].concat()).failed(1, &["E103"]);
        site.product.write("script.json", "[]");
        site.product.write("yard.ply", &sound[..50_000]);
        site.server.answer("yard.ply", [Answer::Dated(1, usize::MAX)]);
        fail();
        site.product.write("yard.ply", &sound);
        assert_eq!(site.fetch(), ["yard.ply 200"]);

        // A file that is damaged on the server itself is not downloaded for ever.
        site.product.write("yard.ply", &sound[..50_000]);
        site.server.answer("yard.ply", [Answer::Well]);
        fail();
        fail();
        site.server.requests();
        fail();
        let requests = site.server.requests();
        assert!(requests.iter().all(|request| request == "yard.ply 304"), "{requests:?}");
    }
}

#[test]
fn a_download_that_is_damaged_while_it_is_in_use_is_fetched_again() {
    use enfilade_actors::{Web, WebOptions};
    use enfilade_assets::source::Files;

    let site = Site::new();
    let web = Web::new(WebOptions::default().with_folder(Some(site.product.path("home/cache/downloads"))));
    let is_sound = || web.open(&site.url).unwrap().read_all().unwrap() == site.product.read("yard.ply");
    assert!(is_sound() && is_sound());
    site.damage("body", |body| body[5000] ^= 1);
    assert!(is_sound());
    assert_eq!(site.server.requests(), ["yard.ply 200"; 2]);
}

#[test]
fn a_cache_that_a_power_cut_has_zeroed_changes_no_result() {
    let site = Site::new();
    site.product.write("yard.ply", ply::splats(&House::random(0).splats(), DVec3::ZERO));
    let hash = || -> Value { site.product.walk(&site.url, json!([{ "walk": 1 }]), &[])["hash"].clone() };
    let expected = hash();
    for kept_quarters in [3, 0] {
        for folder in ["downloads", "colliders"] {
            for entry in fs::read_dir(site.product.path("home/cache").join(folder)).unwrap() {
                let path = entry.unwrap().path();
                let mut bytes = fs::read(&path).unwrap();
                let kept = bytes.len() * kept_quarters / 4;
                bytes[kept..].fill(0);
                fs::write(path, bytes).unwrap();
            }
        }
        assert_eq!(hash(), expected);
    }
}

#[test]
#[cfg(unix)]
fn downloads_are_private_even_if_the_cache_cannot_be_used() {
    use std::os::unix::fs::MetadataExt;

    let site = Site::new();
    site.product.write("home/cache", "This is no folder.");
    site.product.write("temporary/empty", "");
    site.server.answer("yard.ply", [Answer::Silence]);
    let mut command = site.product.command(&["info", &site.url]);
    let _running = Running(command.env("TMPDIR", site.product.path("temporary")).spawn().unwrap());
    crate::support::shared::eventually("a request", || site.server.requests().pop());
    let entries = fs::read_dir(site.product.path("temporary")).unwrap().map(|entry| entry.unwrap().metadata().unwrap());
    assert_eq!(Vec::from_iter(entries.filter(fs::Metadata::is_dir).map(|folder| folder.mode() & 0o77)), [0]);
}
