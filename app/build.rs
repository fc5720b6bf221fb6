//! Builds the browser client into the program, if `app/web/build` has made it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const CLIENT: &str = "app/web/dist";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={CLIENT}");
    let site = env::current_dir()?.join(CLIENT).join("site");
    // Cargo leaves this file in its own checkouts, where nobody can have run the script.
    let is_install_from_git = Path::new(".cargo-ok").exists() && Path::new("app/web/build").exists();
    if !site.exists() && is_install_from_git && has_wasm_target() && !build_client() {
        println!("cargo::warning=the browser client could not be built, so `pack` and `serve` will have no web page");
    }
    let mut entries = Vec::new();
    for folder in ["", "enfilade/"] {
        for entry in fs::read_dir(site.join(folder)).into_iter().flatten() {
            let entry = entry?;
            if entry.file_type()?.is_file() {
                let name = format!("{folder}{}", entry.file_name().display());
                entries.push(format!("({name:?}, include_bytes!({:?})),", entry.path()));
            }
        }
    }
    entries.sort();
    let list = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join("client_files.rs");
    fs::write(list, format!("&[{}]", entries.concat()))
}

fn has_wasm_target() -> bool {
    let mut rustc = Command::new(env::var_os("RUSTC").expect("cargo sets it"));
    let output = rustc.args(["--print", "target-libdir", "--target", "wasm32-unknown-unknown"]).output();
    output.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir())
}

fn build_client() -> bool {
    let mut script = Command::new("bash");
    // The flags of this build are for another target, and would replace the script's own.
    script.arg("app/web/build").env("ENFILADE_NO_SYSTEM_PACKAGES", "1").env_remove("CARGO_ENCODED_RUSTFLAGS");
    script.stdout(io::stderr()).status().is_ok_and(|status| status.success())
}
