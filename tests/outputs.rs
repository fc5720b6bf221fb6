//! No command destroys a file, or leaves half of one.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use glam::DVec3;
use serde_json::json;

use crate::support::house::House;
use crate::support::server::{Answer, Server};
use crate::support::shared::{Guest, Host, eventually};
use crate::support::{Product, Ran, Running, ply};

fn yard() -> Product {
    let product = Product::new();
    product.write_yard("yard.json", &[]);
    product.write("walk.json", r#"[{"walk": 0.2}]"#);
    product
}

fn hidden_files(product: &Product, folder: &str) -> Vec<String> {
    let names = fs::read_dir(product.path(folder)).into_iter().flatten().map(|entry| entry.unwrap().file_name());
    names.map(|name| name.into_string().unwrap()).filter(|name| name.starts_with('.')).collect()
}

/// A run that has taken one step, and waits for more.
fn waiting_run(product: &Product, flags: &[&str]) -> Running {
    let mut command = product.command(&[&["run", "yard.json", "--script", "-"], flags].concat());
    let mut run = Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    writeln!(run.0.stdin.as_mut().unwrap(), r#"{{"walk": 0.1}}"#).unwrap();
    BufReader::new(run.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    run
}

#[test]
fn an_output_that_is_an_input_leaves_a_backup() {
    let product = yard();
    let space = product.read("yard.json");
    let run = product.run(&["run", "yard.json", "--script", "walk.json", "--trace", "./yard.json"]);
    run.failed(0, &["yard.json.1.bak"]);
    assert_eq!(product.read("yard.json.1.bak"), space);

    let capture = ply::text("", &[vec![]]);
    product.write("a.ply", &capture);
    symlink("a.ply", product.path("link.ply")).unwrap();
    product.run(&["convert", "a.ply", "link.ply"]).succeeded();
    assert_eq!(product.read("link.ply.1.bak"), capture.as_bytes());
    assert!(product.path("link.ply").is_symlink() && product.read("a.ply") != capture.as_bytes());
}

#[test]
fn a_mistyped_target_costs_no_older_output() {
    let product = yard();
    let flags = ["--script=walk.json", "--trace=a.jsonl", "--audio=a.wav", "--record=a.log"];
    let outputs = || ["a.jsonl", "a.wav", "a.log"].map(|name| product.read(name));
    product.run(&[&["run", "yard.json"], &flags[..]].concat()).succeeded();
    let before = outputs();
    for flags in [&flags[..], &flags[..3]] {
        product.run(&[&["run", "yrad.json"], flags].concat()).failed(1, &["E100"]);
        assert!(outputs() == before && hidden_files(&product, "").is_empty());
    }
}

#[test]
fn a_second_writer_is_refused_and_an_interrupted_one_leaves_nothing() {
    let product = yard();
    product.write("a.jsonl", "older");
    let mut first = waiting_run(&product, &["--trace=a.jsonl", "--record=a.log"]);
    for flag in ["--record=a.log", "--trace=a.jsonl"] {
        product.run(&["run", "yard.json", "--script=walk.json", flag]).failed(1, &["E108", &flag[flag.len() - 5..]]);
    }
    let _input = first.0.stdin.take();
    Ran::of(Command::new("kill").args(["-INT", &first.0.id().to_string()])).succeeded();
    assert_eq!(first.0.wait().unwrap().code(), Some(130));
    assert!(product.read("a.jsonl") == b"older" && hidden_files(&product, "").is_empty());

    // What a killed process leaves behind keeps nobody out.
    drop(waiting_run(&product, &["--trace=a.jsonl"]));
    product.run(&["run", "yard.json", "--script=walk.json", "--trace=a.jsonl"]).succeeded();
    assert!(product.read("a.jsonl") != b"older" && hidden_files(&product, "").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn an_interrupted_conversion_leaves_only_the_older_file() {
    let product = Product::new();
    product.write("a.ply", ply::splats(&House::random(0).splats(), DVec3::ZERO));
    product.write("b.ply", "older");
    // The signal comes with the second write, and the delay keeps the conversion from ending first.
    let interrupt = ["-f", "-e", "inject=write:signal=INT:when=2", "-e", "inject=/sync:delay_enter=3s"];
    let convert = ["-o", "/dev/null", &Product::binary(), "convert", "a.ply", "b.ply"];
    let ran = Ran::of(product.program("strace").args(interrupt).args(convert));
    assert_eq!(hidden_files(&product, ""), [""; 0]);
    assert!(ran.status == Some(130) && product.read("b.ply") == b"older", "{ran:?}");
}

#[test]
fn two_packs_cannot_share_a_folder() {
    let product = yard();
    product.write("slow.ply", ply::splats(&House::random(0).splats()[..2000], DVec3::ZERO));
    let server = Server::of(product.path(""));
    server.answer("slow.ply", [Answer::Stall(9)]);
    product.write("slow.json", json!({ "baseLayer": { "splat": { "url": server.at("slow.ply") } } }).to_string());
    let _first = Running(product.command(&["pack", "slow.json", "-o", "site"]).spawn().unwrap());
    eventually("the first pack's request", || server.requests().pop());
    product.run(&["pack", "yard.json", "-o", "site"]).failed(1, &["E108", "site", "being written already"]);
}

/// Writes a world file with this mode, and then tries to add a layer to it.
fn edit_with_mode(product: &Product, mode: u32) -> Ran {
    product.write("world.json", json!({ "layers": [{ "key": "yard", "map": "yard.json" }] }).to_string());
    fs::set_permissions(product.path("world.json"), Permissions::from_mode(mode)).unwrap();
    product.run(&["layer", "create", "second", "yard.json", "--world", "world.json"])
}

#[test]
fn an_edit_keeps_a_files_mode() {
    let product = yard();
    edit_with_mode(&product, 0o600).succeeded();
    assert_eq!(fs::metadata(product.path("world.json")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn an_edit_leaves_a_read_only_file() {
    let product = yard();
    let edit = edit_with_mode(&product, 0o444);
    assert_eq!(product.tree("world.json")["layers"].as_array().unwrap().len(), 1);
    edit.failed(1, &["E108", "read-only"]);
}

#[test]
fn another_programs_database_is_left_as_it_is() {
    let product = yard();
    for (name, table, version) in [("own.db", "recipes", 0), ("new.db", "bookmarks", 0), ("old.db", "bookmarks", 2)] {
        let tables = format!("CREATE TABLE {table} (url); PRAGMA user_version = {version};");
        rusqlite::Connection::open(product.path(name)).unwrap().execute_batch(&tables).unwrap();
        let before = product.read(name);
        let copied = product.run(&["copy-store", name, "copy.db"]);
        assert!(product.read(name) == before, "copy-store changed {name}");
        copied.failed(1, &["E305", "another program's"]);
        Host::refusal(&product, &["yard.json", "--store", name]).failed(1, &["E305", "another program's"]);
        assert!(product.read(name) == before, "{name}");
    }
}

#[test]
fn a_link_to_a_store_shares_its_lock() {
    let product = yard();
    let _host = Host::start(&product, &["yard.json", "--store", "own.db"]);
    symlink("own.db", product.path("link.db")).unwrap();
    Host::refusal(&product, &["yard.json", "--store=link.db"]).failed(1, &["E305", "another server"]);
}

#[test]
fn a_video_names_its_colours() {
    let product = yard();
    let keyframe = |time: f64| json!({ "time": time, "position": [0, 1, 0], "target": [0, 1, 1] });
    product.write("path.json", json!({ "cameraKeyframes": [keyframe(0.0), keyframe(0.1)] }).to_string());
    let flags = ["--path=path.json", "--size=64x64", "--background=0.157,0.706,0.235", "-o", "a.mp4"];
    product.run(&[&["render", "yard.json"], &flags[..]].concat()).succeeded();

    let probed = Ran::of(product.program("ffprobe").args(["-show_entries", "stream=color_space", "a.mp4"])).stdout;
    assert!(probed.contains("color_space=bt709"), "{probed}");
    let as_hd = ["-i", "a.mp4", "-vf", "scale=in_color_matrix=bt709", "-pix_fmt", "rgb24", "-f", "rawvideo", "-"];
    let pixels = product.program("ffmpeg").args(as_hd).output().unwrap().stdout;
    assert!(
        pixels.iter().zip([40, 180, 60]).all(|(found, expected)| found.abs_diff(expected) < 5),
        "{:?}",
        &pixels[..3]
    );
}

/// Past this many bytes a write to a file fails, as it does on a full disk, if the process ignores `SIGXFSZ`.
#[cfg(target_os = "linux")]
fn limit_file_size(process: &Running, bytes: &str) {
    Ran::of(Command::new("prlimit").args([format!("--fsize={bytes}:"), format!("--pid={}", process.0.id())]))
        .succeeded();
}

#[cfg(target_os = "linux")]
#[test]
fn a_servers_recording_outlasts_a_full_disk() {
    let product = yard();
    let serve = r#"trap '' XFSZ; exec "$0" serve yard.json --listen=0 --record server.log"#;
    let host = Host::of(product.program("sh").args(["-c", serve, &Product::binary()]).stderr(Stdio::null()));
    let host = host.ok().expect("the server did not start");
    let _ann = Guest::join(&product, &host.url, "Ann", &[]);
    limit_file_size(&host.process, "600");
    // The server tries to write its log several times meanwhile.
    std::thread::sleep(std::time::Duration::from_secs(6));
    limit_file_size(&host.process, "unlimited");
    Guest::join(&Product::new(), &host.url, "Latecomer", &[]).finish().succeeded();
    host.signal("TERM");
    let mut server = host.process;
    let status = server.0.wait().unwrap();
    let dump = product.run(&["replay", "server.log", "--dump"]).stdout;
    assert!(dump.contains("Latecomer"), "the log has stopped after {} lines", dump.lines().count());
    assert!(status.success() && product.json(&["replay", "server.log"])["complete"] == true);
}

#[cfg(target_os = "linux")]
#[test]
fn a_recording_outlasts_a_full_disk() {
    let product = yard();
    let run = r#"trap '' XFSZ; exec "$0" run yard.json --script - --record walk.log"#;
    let mut visitor = Guest::of(product.program("sh").args(["-c", run, &Product::binary()]));
    for limit in ["1000", "unlimited"] {
        limit_file_size(&visitor.process, limit);
        visitor.step(json!({ "walk": 30 }));
    }
    visitor.finish().failed(0, &["waits in memory", "lacks nothing"]);
    let replay = product.json(&["replay", "walk.log"]);
    assert!(replay["complete"] == true && replay["ticks"].as_u64().unwrap() > 3600, "{replay}");
}

#[test]
fn a_device_is_written_to_directly_and_a_log_shares_its_name_with_nothing() {
    let product = yard();
    let run = |flags: &[&str]| product.run(&[&["run", "yard.json", "--script=walk.json"], flags].concat());
    assert!(run(&["--trace=/dev/stdout"]).succeeded().stdout.contains(r#"{"tick":"#));
    run(&["--trace=./a", "--record=a"]).failed(1, &["E108", "the log"]);

    product.write("b.secrets", "mine");
    run(&["--record=b"]).succeeded();
    assert_eq!(product.read("b.secrets"), b"mine");
}

#[test]
fn a_depth_that_a_png_cannot_hold_is_no_depth() {
    let product = Product::new();
    product.write("far.ply", ply::text("", &[vec![("z", 70.0), ("scale_0", 5.0), ("scale_1", 5.0)]]));
    let flags = ["--raw", "--eye=0,0,0", "--target=0,0,1", "--size=8x8", "-o", "a.png", "--depth=depth.png"];
    let rendered = product.run(&[&["render", "far.ply"], &flags[..]].concat());
    assert_eq!(image::open(product.path("depth.png")).unwrap().into_luma16()[(4, 4)].0, [0]);
    rendered.failed(0, &["W101", ".npy"]);
}

#[test]
fn a_read_only_log_is_not_replaced() {
    let product = yard();
    let record = || product.run(&["run", "yard.json", "--script=walk.json", "--record=a.log"]);
    record().succeeded();
    fs::set_permissions(product.path("a.log"), Permissions::from_mode(0o444)).unwrap();
    record().failed(1, &["E108", "read-only"]);
}
