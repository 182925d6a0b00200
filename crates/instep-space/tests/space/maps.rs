//! Map files, and the exact shortest path.

use instep_core::{Fx, Text, fx};
use instep_space::{Cell, Terrain};

const MAP: &str = "type octile\nheight 3\nwidth 4\nmap\n.G@.\n.T@.\nS.O.\n";

fn parse(text: &str) -> Result<Terrain, String> {
    Text::new("a.map", text)
        .and_then(|text| Terrain::parse(&text))
        .map_err(|error| error.to_string())
}

#[test]
fn a_map_reads_the_same_however_it_was_typed() {
    let clean = parse(MAP).unwrap();
    assert_eq!(clean.to_string(), "type octile\nheight 3\nwidth 4\nmap\n..@.\n.@@.\n..@.\n");
    assert_eq!(parse("Type  octile \nWIDTH\t4\nheight 3\n\nmap\n.G@.  \n.T@.\nS.O."), Ok(clean));
}

#[test]
fn a_damaged_map_names_the_place_and_the_cause() {
    for (from, to, place, cause) in [
        ("height 3", "hieght 3", "a.map:2:1", "did you mean `height`?"),
        ("width 4", "width 99999999999", "a.map:3:1", "from 1 to 4096"),
        ("octile", "hex", "a.map:1:1", "`octile`"),
        (".T@.", ".Té.", "a.map:6:3", "'é' is not a cell"),
        (".T@.", ".T@", "a.map:6:4", "this row has 3 cells"),
        ("S.O.\n", "", "a.map:6:5", "ends after 2 rows"),
        ("S.O.\n", "S.O.\n....", "a.map:8:1", "more rows"),
        ("map\n", "", "a.map:4:1", "not part of a map's header"),
    ] {
        let message = parse(&MAP.replace(from, to)).unwrap_err();
        assert!(message.contains(place) && message.contains(cause), "{message}");
    }
}

#[test]
fn the_shortest_path_cuts_no_corner() {
    let terrain = parse(MAP).unwrap();
    assert_eq!(terrain.shortest_path(Cell::new(1, 0), Cell::new(1, 2)), Some(fx!(4)));
    assert_eq!(terrain.shortest_path(Cell::new(0, 0), Cell::new(3, 0)), None);
    assert_eq!(terrain.shortest_path(Cell::new(2, 0), Cell::new(2, 0)), None);
    let open =
        Terrain::from_fn(9, 9, |_| true).shortest_path(Cell::new(0, 0), Cell::new(5, 3)).unwrap();
    assert!((open - fx!(6.2426407)).abs() < Fx::ONE / 1_000_000);
}
