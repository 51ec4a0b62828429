//! The tree of a JSON or YAML file, with nothing lost that a user typed.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;

/// A value of either format. Unlike `serde_json::Value`, it keeps a key that is given twice.
#[derive(Debug)]
pub enum Node {
    Null,
    Text(String),
    Inferred(Inferred),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// A scalar that the parser took for a number or a switch.
#[derive(Debug)]
pub struct Inferred {
    pub meaning: String,
    is_fraction: bool,
    /// Its bytes in the file, if the parser says.
    place: Option<Range<usize>>,
    pub spelling: Option<String>,
}

impl Node {
    /// Notes where a value stands in a YAML file.
    fn placed(Spanned { value: mut node, defined, .. }: Spanned<Self>) -> Self {
        if let Self::Inferred(scalar) = &mut node {
            let bytes = defined.span().byte_offset().zip(defined.span().byte_len());
            scalar.place = bytes.map(|(start, length)| start as usize..(start + length) as usize);
        }
        node
    }

    pub fn recall_spelling(&mut self, file: &str) {
        match self {
            Self::Inferred(scalar) => {
                scalar.spelling = scalar.place.clone().and_then(|place| file.get(place)).map(str::to_owned);
            }
            Self::Map(keys) => keys.iter_mut().for_each(|(_, value)| value.recall_spelling(file)),
            Self::List(items) => items.iter_mut().for_each(|item| item.recall_spelling(file)),
            Self::Null | Self::Text(_) => {}
        }
    }

    /// The scalars in it, at any depth.
    pub fn words(&self) -> Vec<&str> {
        match self {
            Self::Null => Vec::new(),
            Self::Text(text) | Self::Inferred(Inferred { meaning: text, .. }) => vec![text],
            Self::List(items) => items.iter().flat_map(Self::words).collect(),
            Self::Map(keys) => keys.iter().flat_map(|(_, value)| value.words()).collect(),
        }
    }

    pub fn holds_fraction(&self) -> bool {
        match self {
            Self::Inferred(scalar) => scalar.is_fraction,
            Self::Map(keys) => keys.iter().any(|(_, value)| value.holds_fraction()),
            Self::List(items) => items.iter().any(Self::holds_fraction),
            Self::Null | Self::Text(_) => false,
        }
    }

    pub fn holds_map(&self) -> bool {
        match self {
            Self::List(items) => items.iter().any(Self::holds_map),
            other => matches!(other, Self::Map(_)),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

fn inferred<E>(meaning: impl ToString, is_fraction: bool) -> Result<Node, E> {
    Ok(Node::Inferred(Inferred { meaning: meaning.to_string(), is_fraction, place: None, spelling: None }))
}

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("text, a number, a list or a set of keys")
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_bool<E>(self, switch: bool) -> Result<Node, E> {
        inferred(switch, false)
    }

    fn visit_i64<E>(self, number: i64) -> Result<Node, E> {
        inferred(number, false)
    }

    fn visit_u64<E>(self, number: u64) -> Result<Node, E> {
        inferred(number, false)
    }

    fn visit_i128<E>(self, number: i128) -> Result<Node, E> {
        inferred(number, false)
    }

    fn visit_u128<E>(self, number: u128) -> Result<Node, E> {
        inferred(number, false)
    }

    fn visit_f64<E>(self, number: f64) -> Result<Node, E> {
        inferred(number, true)
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut keys: A) -> Result<Node, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = keys.next_entry()? {
            entries.push((key, Node::placed(value)));
        }
        Ok(Node::Map(entries))
    }
}
