//! Outlines, pictures, sketches and the palette.

use instep_behavior::{In, InOut, Leaf, Nodes, Out, Outline, Sketch, Status, ports};
use roxmltree::Document;

use crate::check;

const MARKUP: &str = "</text><script>\"a\" & 'b'</script>";

#[test]
fn an_outline_shows_a_tree_as_it_was_written() {
    let body = "<Sequence name='a&#10;b\u{9b}'><Inverter><Action ID='Sleep' msec='5'/></Inverter>
        <SubTree ID='T'/></Sequence>";
    let expected = "Main
└── Sequence name=\"a b \"
    ├── Inverter
    │   └── Sleep msec=\"5\"
    └── SubTree T
";
    assert_eq!(check(body).outlines[0].to_string(), expected);
}

#[test]
fn a_picture_keeps_text_as_text() {
    let file = Sketch::new("AlwaysSuccess").with("name", MARKUP).to_file(MARKUP);
    let svg = Outline::svg(&check(&file).outlines);
    let picture = Document::parse(&svg).unwrap();
    assert!(!picture.descendants().any(|node| node.has_tag_name("script")));
    let texts = picture.descendants().filter(|node| node.has_tag_name("text"));
    let texts: Vec<_> = texts.filter_map(|node| node.text()).collect();
    assert_eq!(texts, [MARKUP, "AlwaysSuccess", &format!("name=\"{MARKUP}\"")]);
}

#[test]
fn a_sketch_is_well_formed_whatever_its_values() {
    let file = Sketch::new("AlwaysSuccess").with("name", "a\n\t<\u{1}").to_file("Main");
    let document = Document::parse(&file).unwrap();
    assert_eq!(
        document.descendants().find_map(|node| node.attribute("name")),
        Some("a\n\t<\u{fffd}")
    );
}

ports! {
    struct Say {
        /// <b>Loud</b> & clear.
        words: In<String> = "\"<hi>\"",
        heard: Out<bool>,
        count: InOut<u32>,
    }
}

#[test]
fn the_palette_has_what_the_editor_lacks() {
    let nodes =
        Nodes::<(), ()>::default().action("Say", |_, _, _: &mut Leaf<'_, (), Say>| Status::Success);
    let palette = nodes.catalog().palette();
    let document = Document::parse(&palette).unwrap();
    let entry = |id| document.descendants().find(|node| node.attribute("ID") == Some(id));
    assert!(entry("Interrupter").unwrap().has_tag_name("Control"));
    assert!(entry("Sequence").is_none() && entry("SequenceStar").is_none());
    let ports = entry("Say").unwrap().children().filter(|node| node.is_element());
    let ports: Vec<_> = ports
        .map(|port| {
            (
                port.tag_name().name(),
                port.attribute("type").unwrap(),
                port.attribute("default"),
                port.text(),
            )
        })
        .collect();
    assert_eq!(
        ports,
        [
            ("input_port", "std::string", Some("\"<hi>\""), Some("<b>Loud</b> & clear.")),
            ("output_port", "bool", None, None),
            ("inout_port", "unsigned int", None, None),
        ]
    );
}
