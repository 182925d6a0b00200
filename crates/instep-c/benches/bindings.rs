//! What taking a frame of 100,000 agents costs from Rust, and from another language.
//!
//! The arguments are a program that does the same through a binding: `front-ends/csharp/bench` gives
//! one. It gets the match's options on its first line of input. For each further line it steps, takes
//! that many frames, and prints their nanoseconds and the bytes of garbage that they made. The two
//! sides take turns, so that noise falls on both alike.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use instep::cli::percentile;
use instep::embed::EmbeddedGame;
use instep::front::Frame;

const OPTIONS: &str = r#"{"arguments": ["--agents=100000"], "stepped": true, "fixed_salt": true, "copies_state": false}"#;
const WARM_TICKS: usize = 10;
const TICKS: usize = 100;
/// The first has a new tick, and the others only interpolate.
const FRAMES_IN_A_TICK: u32 = 3;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let Some((program, arguments)) = words.split_first() else {
        println!("To compare C# with Rust, run front-ends/csharp/bench.");
        return Ok(());
    };
    let mut other = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut ask, answers) = other.stdin.take().zip(other.stdout.take()).ok_or("no pipes")?;
    let mut answers = BufReader::new(answers).lines();
    writeln!(ask, "{OPTIONS}")?;

    let running = EmbeddedGame::of::<skirmish::Skirmish>().start(OPTIONS)?;
    let (mut frame, mut own, mut theirs, mut garbage) = (Frame::default(), vec![], vec![], 0);
    for tick in 0..WARM_TICKS + TICKS {
        running.step()?;
        let began = Instant::now();
        for _ in 0..FRAMES_IN_A_TICK {
            running.take_frame(&mut frame);
            std::hint::black_box(frame.places());
        }
        let taken = began.elapsed().as_nanos();
        writeln!(ask, "{FRAMES_IN_A_TICK}")?;
        let answer = answers.next().ok_or("the other program has stopped")??;
        let (nanoseconds, bytes) = answer.split_once(' ').ok_or("that is no answer")?;
        if tick >= WARM_TICKS {
            own.push(taken as f64);
            theirs.push(nanoseconds.parse::<f64>()?);
            garbage += bytes.parse::<u64>()?;
        }
    }
    drop(ask);
    other.wait()?;

    let median = |times: Vec<f64>| percentile(&times, 50) / f64::from(FRAMES_IN_A_TICK) / 1e3;
    let (own, theirs) = (median(own), median(theirs));
    let verdict = |is_met| if is_met { "met" } else { "MISSED" };
    println!(
        "a frame of {} things: {own:.1} µs from Rust, {theirs:.1} µs by the binding",
        frame.len()
    );
    println!("ratio: {:.2} (at most 1.2: {})", theirs / own, verdict(theirs / own <= 1.2));
    println!("garbage: {garbage} bytes (none: {})", verdict(garbage == 0));
    Ok(())
}
