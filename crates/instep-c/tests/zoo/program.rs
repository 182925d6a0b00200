//! The zoo's command line, which writes its types in C#.

mod game;

fn main() -> std::process::ExitCode {
    instep::cli::main::<game::Zoo>()
}
