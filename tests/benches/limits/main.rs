//! Each stated limit on files, reached and then passed by one, as the rows of a table: `cargo bench --bench limits -- [WORD]`.
//!
//! Every command has 4 GiB of address space and two minutes. It needs GNU `time`, `timeout` and ffmpeg.

mod cases;

use std::path::Path;
use std::process::{Command, ExitCode};

use cases::{CASES, Case};

const CAPS: &str = r#"ulimit -v 4194304 && exec env time --quiet --output=cost --format='%e %M' timeout 120 "$@""#;
const WALK: &str = r#"[{"walk": 1}, {"screenshot": "view.png", "size": [320, 180]}]"#;

struct Outcome {
    status: Option<i32>,
    /// The first error's.
    code: String,
    seconds: f64,
    megabytes: f64,
}

fn capped(folder: &Path, args: &[&str]) -> Outcome {
    let binary = std::env::var("ENFILADE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_enfilade").to_owned());
    let mut shell = Command::new("sh");
    shell.args(["-c", CAPS, "sh", &binary]).args(args).current_dir(folder).env("ENFILADE_HOME", folder.join("home"));
    let output = shell.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    for line in errors.lines().take(2) {
        eprintln!("    {line:.200}");
    }
    let cost = std::fs::read_to_string(folder.join("cost")).expect("GNU time is installed");
    let (seconds, kilobytes) = cost.trim().split_once(' ').unwrap();
    Outcome {
        status: output.status.code(),
        code: errors.split_once("error[").map_or("", |(_, rest)| &rest[..4]).to_owned(),
        seconds: seconds.parse().unwrap(),
        megabytes: kilobytes.parse::<f64>().unwrap() / 1000.0,
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.status {
            Some(0) => {}
            Some(1) => write!(f, "{} in ", self.code)?,
            status => write!(f, "ended with {status:?} after ")?,
        }
        write!(f, "{:.1} s, {:.0} MB", self.seconds, self.megabytes)
    }
}

fn main() -> ExitCode {
    let word = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let mut all_hold = true;
    println!("| Limit | `check` | A walk and a picture | `check`, with one more |\n| --- | --- | --- | --- |");
    for Case { what, limit, write } in CASES.iter().filter(|case| case.what.contains(&word)) {
        let with = |count, args: &[&str]| {
            let folder = tempfile::tempdir().unwrap();
            std::fs::write(folder.path().join("walk.json"), WALK).unwrap();
            capped(folder.path(), &[args, &[write(folder.path(), count)]].concat())
        };
        let at = with(*limit, &["check"]);
        let past = with(limit + 1, &["check"]);
        let walked = with(*limit, &["run", "--strict", "--script", "walk.json"]);
        println!("| {limit} {what} | {at} | {walked} | {past} |");
        // What needs more memory than there is may say so.
        let is_sound = |it: &Outcome| it.status == Some(0) || (it.status == Some(1) && it.code == "E105");
        all_hold &= is_sound(&at) && is_sound(&walked) && past.status == Some(1);
    }
    if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
