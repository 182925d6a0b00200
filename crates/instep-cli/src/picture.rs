//! A scene as SVG.

use std::fmt::Write;

use instep::{Form, Fx, Scene, Tone};

/// From Okabe and Ito's palette, which colour-blind eyes can tell apart.
const TEAMS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const PIXELS: f64 = 1200.0;

fn colour(tone: Tone) -> String {
    match tone {
        Tone::Team(team) => TEAMS[usize::from(team) % TEAMS.len()].to_owned(),
        Tone::Structure(damage) => {
            format!("#{0:02x}{0:02x}{0:02x}", 30 + u32::from(damage) * 190 / 255)
        }
        Tone::Obstacle => "#a39b8b".to_owned(),
        _ => "#f6f2e8".to_owned(),
    }
}

pub(crate) fn svg(scene: &Scene) -> String {
    let (mut shapes, mut size) = (String::new(), (1.0f64, 1.0f64));
    let number = |number: Fx| (number.to_f64() * 100.0).round() / 100.0;
    for grid in scene.grids() {
        for (y, row) in grid.cells.chunks(grid.width.max(1) as usize).enumerate() {
            let mut x = 0;
            for run in row.chunk_by(Tone::eq) {
                if run[0] != Tone::Ground {
                    let _ = writeln!(
                        shapes,
                        r#"<rect x="{x}" y="{y}" width="{}" height="1" fill="{}"/>"#,
                        run.len(),
                        colour(run[0])
                    );
                }
                x += run.len();
            }
            size = (size.0.max(x as f64), size.1.max(y as f64 + 1.0));
        }
    }
    for figure in scene.figures() {
        let colour = colour(figure.tone);
        let _ = match &figure.form {
            Form::Disc(at, radius) => {
                writeln!(
                    shapes,
                    r#"<circle cx="{}" cy="{}" r="{}" fill="{colour}"/>"#,
                    number(at.x),
                    number(at.y),
                    number(*radius)
                )
            }
            Form::Block(low, high) => {
                let [x, y, width, height] =
                    [low.x, low.y, high.x - low.x, high.y - low.y].map(number);
                writeln!(
                    shapes,
                    r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"/>"#
                )
            }
            Form::Outline(points) => {
                let points: Vec<String> = points
                    .iter()
                    .map(|point| format!("{},{}", number(point.x), number(point.y)))
                    .collect();
                writeln!(
                    shapes,
                    r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="0.2"/>"#,
                    points.join(" ")
                )
            }
            _ => Ok(()),
        };
    }
    let ((width, height), ground) = (size, colour(Tone::Ground));
    let scale = PIXELS / width.max(height);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{:.0}\" height=\"{:.0}\">\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"{ground}\"/>\n{shapes}</svg>\n",
        width * scale,
        height * scale,
    )
}
