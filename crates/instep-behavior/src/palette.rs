//! Describes node types to the Groot2 editor.

use std::collections::BTreeMap;

use crate::builtin::{BUILTINS, Origin};
use crate::port::{Direction, PortInfo};
use crate::{Catalog, Sketch};

impl Catalog {
    /// The palette for Groot2: the game's node types, and instep's that Groot2 does not know.
    #[doc(alias = "writeTreeNodesModelXML")]
    pub fn palette(&self) -> String {
        let port = |port: &PortInfo| {
            let tag = match port.direction {
                Direction::In => "input_port",
                Direction::Out => "output_port",
                Direction::InOut => "inout_port",
            };
            let sketch = Sketch::new(tag)
                .with("name", port.name)
                .with("type", port.type_name)
                .text(port.doc.trim());
            port.default
                .into_iter()
                .filter(|text| !text.is_empty())
                .fold(sketch, |sketch, text| sketch.with("default", text))
        };
        let ours = BUILTINS
            .iter()
            .filter(|found| found.origin == Origin::Instep)
            .map(|found| (found.name, found.class, found.ports));
        let games = BTreeMap::from_iter(self.kinds().flat_map(|kind| &kind.types));
        let types =
            ours.chain(games.into_iter().map(|(name, own)| (name.as_str(), own.class, own.ports)));
        let entries = types.map(|(name, class, ports)| {
            Sketch::new(class.tag()).with("ID", name).children(ports.iter().map(port))
        });
        Sketch::root().child(Sketch::new("TreeNodesModel").children(entries)).to_string()
    }
}
