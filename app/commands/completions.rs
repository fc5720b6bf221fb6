//! `enfilade completions`: prints a shell's completion script.

use clap::CommandFactory;
use clap_complete::Shell;
use enfilade_messages::Result;

use crate::cli::Cli;
use crate::output::say;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Which shell
    shell: Shell,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "enfilade", &mut script);
    say(String::from_utf8_lossy(&script).trim_end())
}
