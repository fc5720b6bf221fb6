//! The manual and the architecture's rules, where they can be checked.

use enfilade_messages::Code;

#[test]
fn every_code_is_explained() {
    let page = include_str!("../docs/errors.md");
    let listed: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("| `")?.get(..4)).collect();
    assert_eq!(listed, Vec::from_iter(Code::ALL.iter().map(|code| code.as_str())));
}

#[test]
fn no_crate_knows_what_it_must_not() {
    for (manifest, strangers) in [
        (include_str!("../messages/Cargo.toml"), &["tokio", "rayon", "enfilade"][..]),
        (include_str!("../assets/files/Cargo.toml"), &["tokio", "wgpu", "image", "enfilade-assets"]),
        (include_str!("../assets/Cargo.toml"), &["tokio", "wgpu", "rapier", "enfilade-actors", "enfilade-render"]),
        (include_str!("../assets/authoring/Cargo.toml"), &["tokio", "wgpu", "enfilade-actors", "enfilade-core"]),
        (include_str!("../actors/core/Cargo.toml"), &["tokio", "ractor", "tempfile", "wgpu", "enfilade-authoring"]),
        (include_str!("../actors/Cargo.toml"), &["wgpu", "winit", "egui", "enfilade-render"]),
        (include_str!("../app/explorer/Cargo.toml"), &["tokio", "clap", "winit", "enfilade-actors"]),
        (include_str!("../render/Cargo.toml"), &["tokio", "rapier", "enfilade-actors", "enfilade-assets"]),
    ] {
        let known = manifest.lines().find(|line| strangers.iter().any(|stranger| line.starts_with(stranger)));
        assert_eq!(known, None);
    }
}
