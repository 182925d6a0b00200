//! The map: which cells can be walked on. It is read from the Moving AI format.

use std::fmt;
use std::ops::Range;

use instep_core::{Error, Problem, Text};

use crate::Cell;

/// The most cells along a side of a map.
pub const MAX_MAP_SIDE: u16 = 4096;

const OPEN: &str = ".GS";
const BLOCKED: &str = "@OTW";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Surface {
    Open,
    Wall,
    Water,
}

impl Surface {
    fn of(letter: u8) -> Surface {
        match letter {
            b'W' => Surface::Water,
            _ if OPEN.as_bytes().contains(&letter) => Surface::Open,
            _ => Surface::Wall,
        }
    }

    fn letter(self) -> char {
        match self {
            Surface::Open => '.',
            Surface::Wall => '@',
            Surface::Water => 'W',
        }
    }
}

/// The map. It is an asset, so nothing changes it during a match. `Display` writes it as a map file.
#[doc(alias("map", "TileMap"))]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terrain {
    width: u16,
    height: u16,
    surfaces: Vec<Surface>,
}

impl Terrain {
    /// A map whose cells are open where `is_open` says so.
    ///
    /// # Panics
    /// If a side is not from 1 to [`MAX_MAP_SIDE`].
    pub fn from_fn(width: u16, height: u16, is_open: impl FnMut(Cell) -> bool) -> Terrain {
        assert!(
            [width, height].iter().all(|side| (1..=MAX_MAP_SIDE).contains(side)),
            "a map's sides are from 1 to {MAX_MAP_SIDE}"
        );
        let surface = |is_open| if is_open { Surface::Open } else { Surface::Wall };
        Terrain {
            width,
            height,
            surfaces: cells(width, height).map(is_open).map(surface).collect(),
        }
    }

    /// The same map, with water where `is_water` says so. Water stops walking, but not sight or shots.
    #[doc(alias("river", "chasm", "pit"))]
    #[must_use]
    pub fn with_water(mut self, mut is_water: impl FnMut(Cell) -> bool) -> Terrain {
        let flooded = self.cells().zip(&mut self.surfaces).filter(|&(cell, _)| is_water(cell));
        flooded.for_each(|(_, surface)| *surface = Surface::Water);
        self
    }

    /// Reads a Moving AI map: `type octile`, `height H`, `width W`, `map`, and then H rows of W
    /// cells. `.`, `G` and `S` are open; `@`, `O` and `T` are walls; `W` is water.
    ///
    /// # Errors
    /// The first mistake, with its place.
    pub fn parse(text: &Text) -> Result<Terrain, Error> {
        let mut lines = text.lines();
        let (width, height) = read_header(text, &mut lines)?;
        let mut surfaces = Vec::new();
        for row in 0..usize::from(height) {
            let end = text.as_str().len() - 1;
            let short = || {
                text.problem(
                    end..end,
                    format!("the map ends after {row} rows, but its `height` is {height}"),
                )
            };
            let (span, line) = lines.next().ok_or_else(short)?;
            if let Some((at, cell)) = line
                .char_indices()
                .find(|(_, cell)| !OPEN.contains(*cell) && !BLOCKED.contains(*cell))
            {
                let problem = text.problem(
                    span.start + at..span.start + at + 1,
                    format!("{cell:?} is not a cell"),
                );
                return Err(problem
                    .with_help(
                        "`.`, `G` and `S` are open ground; `@`, `O`, `T` and `W` are blocked",
                    )
                    .into());
            }
            if line.len() != usize::from(width) {
                let at = span.start + line.len().min(width.into());
                return Err(text
                    .problem(
                        at..span.end,
                        format!(
                            "this row has {} cells, but the map's `width` is {width}",
                            line.len()
                        ),
                    )
                    .into());
            }
            surfaces.extend(line.bytes().map(Surface::of));
        }
        match lines.next() {
            Some((span, _)) => Err(text
                .problem(span, format!("the map has more rows than its `height` of {height}"))
                .into()),
            None => Ok(Terrain { width, height, surfaces }),
        }
    }

    /// The number of columns.
    pub fn width(&self) -> u16 {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> u16 {
        self.height
    }

    /// Whether the cell is on the map.
    pub fn contains(&self, cell: Cell) -> bool {
        self.index(cell).is_some()
    }

    /// Whether the cell is on the map and can be walked on.
    pub fn is_open(&self, cell: Cell) -> bool {
        self.index(cell).is_some_and(|index| self.surfaces[index] == Surface::Open)
    }

    /// Whether the cell is water: it cannot be walked on, but sight and shots pass over it.
    pub fn is_water(&self, cell: Cell) -> bool {
        self.index(cell).is_some_and(|index| self.surfaces[index] == Surface::Water)
    }

    /// Every cell, row by row.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        cells(self.width, self.height)
    }

    /// A cell's index in [`Terrain::cells`], if it is on the map.
    #[inline]
    pub fn index(&self, cell: Cell) -> Option<usize> {
        let (x, y) = (cell.x as u16, cell.y as u16);
        (x < self.width && y < self.height)
            .then(|| usize::from(y) * usize::from(self.width) + usize::from(x))
    }
}

fn cells(width: u16, height: u16) -> impl Iterator<Item = Cell> {
    (0..height).flat_map(move |y| (0..width).map(move |x| Cell::new(x.into(), y.into())))
}

fn read_header<'t>(
    text: &Text,
    lines: &mut impl Iterator<Item = (Range<usize>, &'t str)>,
) -> Result<(u16, u16), Problem> {
    const FORM: &str = "a map starts with the lines `type octile`, `height H`, `width W` and `map`";
    let (mut width, mut height) = (None, None);
    for (span, line) in lines {
        let (key, value) = line
            .split_once(char::is_whitespace)
            .map_or((line, ""), |(key, value)| (key, value.trim()));
        let side = || {
            let refusal = || {
                text.problem(
                    span.clone(),
                    format!("`{key}` is a whole number from 1 to {MAX_MAP_SIDE}, not `{value}`"),
                )
            };
            value
                .parse()
                .ok()
                .filter(|side| (1..=MAX_MAP_SIDE).contains(side))
                .map(Some)
                .ok_or_else(refusal)
        };
        match key.to_ascii_lowercase().as_str() {
            "type" if value.eq_ignore_ascii_case("octile") => {}
            "type" => {
                return Err(
                    text.problem(span, format!("the only type of map is `octile`, not `{value}`"))
                );
            }
            "width" if width.is_none() => width = side()?,
            "height" if height.is_none() => height = side()?,
            "width" | "height" => return Err(text.problem(span, format!("`{key}` is given twice"))),
            "map" => {
                return width.zip(height).ok_or_else(|| {
                    text.problem(span, "the map has no `width` or no `height`").with_help(FORM)
                });
            }
            _ if key.len() <= 12 && key.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                return Err(text
                    .problem(span, format!("unknown key `{key}`"))
                    .suggesting(key, ["type", "height", "width", "map"]));
            }
            _ => {
                return Err(text
                    .problem(span, "this line is not part of a map's header")
                    .with_help(FORM));
            }
        }
    }
    Err(text.problem(0..0, "the file has no line `map`").with_help(FORM))
}

impl fmt::Display for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "type octile\nheight {}\nwidth {}\nmap", self.height, self.width)?;
        let row = |cells: &[Surface]| cells.iter().map(|cell| cell.letter()).collect::<String>();
        let mut rows = self.surfaces.chunks(self.width.into());
        rows.try_for_each(|cells| writeln!(f, "{}", row(cells)))
    }
}
