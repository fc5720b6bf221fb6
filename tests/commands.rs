//! What each command promises, besides its main job.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use glam::{DVec3, Quat, Vec3};
use serde_json::{Value, json};

use crate::support::house::{House, moved};
use crate::support::{Product, ply, read_picture};

fn with_house() -> Product {
    let product = Product::new();
    let house = House { spacing: 0.08, ..House::random(9) };
    product.write(
        "scans/house.ply",
        ply::splats(&moved(&house.splats(), Quat::from_rotation_x(2.0), 1.0, Vec3::ONE), DVec3::ZERO),
    );
    product
}

#[test]
fn wrong_usage_exits_with_two() {
    let product = Product::new();
    for args in [
        &["info"][..],
        &["--up", "w"],
        &["render", "demo", "-o", "a.png", "--size", "0x9"],
        &["render", "demo", "-o", "a.jpg"],
        &["render", "demo", "-o", "a.png", "--eye=1,NaN,3"],
        &["convert", "demo", "a.ksplat"],
        &["--scale=0"],
    ] {
        assert_eq!(product.run(args).failed(2, &["error[E001]"]).stdout, "");
    }
}

#[test]
fn init_writes_a_space_that_walks_and_looks_as_the_bare_capture_does() {
    let product = with_house();
    product.write("spaces/house.json", "my edits");
    product.run(&["init", "scans/house.ply", "-o", "spaces/house.json"]).succeeded();
    assert_eq!(product.read("spaces/house.json.1.bak"), b"my edits");
    let space: Value = serde_json::from_slice(&product.read("spaces/house.json")).unwrap();
    assert_eq!(space["baseLayer"]["splat"]["url"], "../scans/house.ply");

    let steps = json!([{ "screenshot": "seen.png", "size": [160, 100] }, { "walk": 4 }]);
    let [in_space, bare] = ["spaces/house.json", "scans/house.ply"]
        .map(|target| (product.walk(target, steps.clone(), &[])["hash"].take(), product.read("seen.png")));
    assert!(in_space == bare);
    let draw = |target: &[&str]| {
        product.run(&[&["render", "-o", "drawn.png", "--size", "160x100"], target].concat()).succeeded();
        read_picture(product.path("drawn.png"))
    };
    let bare = draw(&["scans/house.ply"]);
    for target in [&["spaces/house.json"][..], &["spaces/house.json", "--raw"]] {
        assert!(draw(target).psnr(&bare) > 45.0, "{target:?}");
    }
    product.run(&["init", "scans/house.ply", "-o", "scans/house.ply"]).failed(2, &["the capture itself"]);
}

#[test]
fn convert_may_overwrite_its_input_and_warns_of_losses() {
    let product = with_house();
    let before = product.json(&["info", "scans/house.ply"]);
    product.run(&["convert", "scans/house.ply", "scans/house.ply"]).succeeded();
    assert_eq!(product.json(&["info", "scans/house.ply"])["bounds"], before["bounds"]);

    let classic = product.read("scans/house.ply");
    product.write("mip.ply", [b"ply\ncomment SplatRenderMode: mip\n", &classic[4..]].concat());
    assert!(product.run(&["convert", "mip.ply", "a.splat"]).succeeded().stderr.contains("W101"));
    product.run(&["convert", "mip.ply", "a.spz"]).succeeded();
    assert_eq!(product.json(&["info", "a.spz"])["antialiased"], true);
    product.run(&["convert", "mip.ply", "no/such/folder.ply"]).failed(1, &["E108", "folder.ply"]);
}

#[test]
fn bench_reports_its_figures() {
    let product = with_house();
    let bench = product.json(&["bench", "scans/house.ply", "--frames", "3", "--size", "64x40", "--backend", "gpu"]);
    assert_eq!(bench["splats"], product.json(&["info", "scans/house.ply"])["count"]);
    let number = |value: &Value| value.as_f64().unwrap();
    assert!((20.0..=24.0).contains(&(number(&bench["gpuBytes"]) / number(&bench["splats"]))));
    assert!(
        number(&bench["frameMs"]["median"]) <= number(&bench["frameMs"]["p99"])
            && bench["loadMs"].is_number()
            && bench["adapter"].is_string()
    );
}

#[test]
fn a_script_on_standard_input_is_answered_a_line_at_a_time() {
    let product = Product::new();
    product.write_yard("yard.json", &[]);
    let mut child = product
        .command(&["run", "yard.json", "--script", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for (step, expected) in [
        (json!({ "walkTo": [0, 1] }), json!(["arrived", 24, "visitor:spawned"])),
        (json!({ "interact": true }), json!(["refused", 24, null])),
        (json!({ "warp": "well" }), json!(["refused", 24, "travel:refused"])),
    ] {
        writeln!(input, "{step}").unwrap();
        let answer: Value = serde_json::from_str(&answers.next().unwrap().unwrap()).unwrap();
        let last_event = answer["events"].as_array().unwrap().last().map(|event| &event["type"]);
        assert_eq!(json!([answer["outcome"], answer["tick"], last_event]), expected);
    }
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_wrong_script_is_refused_before_anything_runs_and_strict_is_strict() {
    let product = Product::new();
    product.write_yard("yard.json", &[]);
    product.write("faults.json", json!([{ "actor": "physics/attic", "at": 1, "fault": "panic" }]).to_string());
    for (script, flags, words) in [
        (json!([{ "walk": 1 }, { "wlak": 1 }]), &[][..], ["E200", "[1]", "wlak"]),
        (json!([{ "walk": 1, "jump": true }]), &[], ["E200", "[0]", "one action"]),
        (json!([{ "wait": -1 }]), &[], ["E200", "[0]", "duration"]),
        (json!([{ "walkTo": [1] }]), &[], ["E200", "walkTo", "[x, z]"]),
        (json!([{ "walkTo": [9, 9], "timeout": 1 }]), &["--strict"], ["E303", "step 1", "timed out"]),
        (json!([{ "walk": 1 }]), &["--strict", "--faults", "faults.json"], ["E303", "physics/attic", "never fired"]),
    ] {
        product.write("script.json", script.to_string());
        product.run(&[&["run", "yard.json", "--script", "script.json"], flags].concat()).failed(1, &words);
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_a_command_and_its_options() {
    let product = Product::new();
    product.write("enfilade.bash", product.run(&["completions", "bash"]).succeeded().stdout);
    let press_tab = r#"source enfilade.bash; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _enfilade "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [("enfilade ren", "render"), ("enfilade serve --lis", "--listen")] {
        let mut bash = product.program("bash");
        let ran = crate::support::Ran::of(bash.args(["-c", press_tab, "bash"]).args(typed.split(' ')));
        assert_eq!(ran.succeeded().stdout.trim(), offered);
    }
}
