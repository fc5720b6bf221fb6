//! The `enfilade` command.

fn main() -> std::process::ExitCode {
    enfilade::main()
}
