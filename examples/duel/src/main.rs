//! The game's program: every command of instep's command line.

fn main() -> std::process::ExitCode {
    instep::cli::main::<duel::app::Duel>()
}
