//! Trees built in Rust. They are loaded as files are, so the same checks apply.

use std::fmt::{self, Display};

/// Builds a behaviour tree in Rust. A `Sketch` is one node and all the nodes below it.
///
/// ```
/// # mod instep { pub use instep_behavior as trees; pub use instep_core::*; }
/// use instep::trees::Sketch;
///
/// let nap = Sketch::new("Sleep").with("msec", 500);
/// let tree = Sketch::new("Repeat").with("num_cycles", 3).child(nap);
/// assert_eq!(tree.to_string(), "<Repeat num_cycles=\"3\">\n  <Sleep msec=\"500\"/>\n</Repeat>\n");
/// ```
#[doc(alias("TreeBuilder", "NodeBuilder"))]
#[derive(Clone, Debug)]
pub struct Sketch {
    tag: String,
    attributes: Vec<(String, String)>,
    text: String,
    children: Vec<Sketch>,
}

impl Sketch {
    /// A node of the given type, such as `Sequence`.
    pub fn new(node_type: &str) -> Sketch {
        Sketch {
            tag: node_type.to_owned(),
            attributes: Vec::new(),
            text: String::new(),
            children: Vec::new(),
        }
    }

    /// Sets a port, `name`, or a script such as `_skipIf`, as it would be written in a file.
    #[must_use]
    pub fn with(mut self, attribute: &str, value: impl Display) -> Sketch {
        self.attributes.push((attribute.to_owned(), value.to_string()));
        self
    }

    /// Adds a child.
    #[must_use]
    pub fn child(self, child: Sketch) -> Sketch {
        self.children([child])
    }

    /// Adds children.
    #[must_use]
    pub fn children(mut self, children: impl IntoIterator<Item = Sketch>) -> Sketch {
        self.children.extend(children);
        self
    }

    /// A whole file, with this as the tree `id`.
    pub fn to_file(&self, id: &str) -> String {
        Sketch::root()
            .child(Sketch::new("BehaviorTree").with("ID", id).child(self.clone()))
            .to_string()
    }

    pub(crate) fn root() -> Sketch {
        Sketch::new("root").with("BTCPP_format", 4)
    }

    pub(crate) fn text(self, text: &str) -> Sketch {
        Sketch { text: text.to_owned(), ..self }
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, indent: usize) -> fmt::Result {
        write!(f, "{:indent$}<{}", "", self.tag)?;
        self.attributes
            .iter()
            .try_for_each(|(name, value)| write!(f, " {name}=\"{}\"", Escaped(value)))?;
        if self.children.is_empty() {
            return if self.text.is_empty() {
                writeln!(f, "/>")
            } else {
                writeln!(f, ">{}</{}>", Escaped(&self.text), self.tag)
            };
        }
        writeln!(f, ">")?;
        self.children.iter().try_for_each(|child| child.write(f, indent + 2))?;
        writeln!(f, "{:indent$}</{}>", "", self.tag)
    }
}

/// As XML.
impl Display for Sketch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

/// Text that stays text in XML.
pub(crate) struct Escaped<'a>(pub(crate) &'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' | '\n' | '\t' | '\r' => write!(f, "&#{};", u32::from(c)),
            // XML has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => write!(f, "{}", char::REPLACEMENT_CHARACTER),
            _ => write!(f, "{c}"),
        })
    }
}
