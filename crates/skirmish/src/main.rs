//! The `instep` program: instep's command line, linked with the sample game.

fn main() -> std::process::ExitCode {
    instep::cli::main::<skirmish::Skirmish>()
}
