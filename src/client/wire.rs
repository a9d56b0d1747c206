//! Building requests with `lsp-types`, and the lenient shapes in which replies are read.

use std::path::{Path, PathBuf};

use lsp_types::request::Request;
use lsp_types::{Position, Range, TextDocumentIdentifier, Uri};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::config::notebook::is_notebook;
use crate::workspace::paths::to_uri;
use crate::workspace::text::{Point, Span};

/// A request, and our own type for its reply. Those of `lsp-types` reject what real servers send.
pub trait Question: Request {
    type Reply<'a>: Deserialize<'a>;
}

/// Ties a request of `lsp-types` to our type for its reply, which may borrow for `'a`.
/// With a method and parameters, it also declares a request that `lsp-types` lacks.
macro_rules! question {
    ($request:ty => $reply:ty) => {
        impl $crate::client::wire::Question for $request {
            type Reply<'a> = $reply;
        }
    };
    ($request:ident, $method:expr, $params:ty => $reply:ty) => {
        enum $request {}

        impl lsp_types::request::Request for $request {
            type Params = $params;
            type Result = ();
            const METHOD: &'static str = $method;
        }

        $crate::client::wire::question!($request => $reply);
    };
}
pub(crate) use question;

/// A list, one item, or null.
pub struct List<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<List<T>, D::Error> {
        struct Visitor<T>(std::marker::PhantomData<T>);

        impl<'de, T: Deserialize<'de>> serde::de::Visitor<'de> for Visitor<T> {
            type Value = Vec<T>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a list, one item or null")
            }

            fn visit_unit<E>(self) -> Result<Vec<T>, E> {
                Ok(Vec::new())
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Vec<T>, E> {
                T::deserialize(serde::de::value::StrDeserializer::new(text)).map(|item| vec![item])
            }

            fn visit_seq<A: serde::de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(items))
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, fields: A) -> Result<Vec<T>, A::Error> {
                T::deserialize(serde::de::value::MapAccessDeserializer::new(fields)).map(|item| vec![item])
            }
        }

        deserializer.deserialize_any(Visitor(std::marker::PhantomData)).map(List)
    }
}

/// An item that is read, and also kept as it came, to be handed back in a later request.
pub struct WithOriginal<T> {
    pub item: T,
    pub original: Box<RawValue>,
}

impl<'de, T: serde::de::DeserializeOwned> Deserialize<'de> for WithOriginal<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<WithOriginal<T>, D::Error> {
        let original = Box::<RawValue>::deserialize(deserializer)?;
        let item = serde_json::from_str(original.get()).map_err(D::Error::custom)?;
        Ok(WithOriginal { item, original })
    }
}

/// Servers know a notebook's code as a module, whose name is the notebook's and this.
const CODE_SUFFIX: &str = ".lspipe.py";

pub fn uri(path: &Path) -> Uri {
    let suffix = if is_notebook(path) { CODE_SUFFIX } else { "" };
    (to_uri(path) + suffix).parse().expect("every byte that a URI may not hold is escaped")
}

/// The file that a server means by a path. `None` for a notebook that it has read by itself, since it
/// counts places in that in its own way.
pub fn file_meant(named: PathBuf) -> Option<PathBuf> {
    match named.to_str().and_then(|name| name.strip_suffix(CODE_SUFFIX)).map(Path::new) {
        Some(notebook) if is_notebook(notebook) => Some(notebook.to_owned()),
        _ if is_notebook(&named) => None,
        _ => Some(named),
    }
}

pub fn identifier(path: &Path) -> TextDocumentIdentifier {
    TextDocumentIdentifier { uri: uri(path) }
}

pub fn position(point: Point) -> Position {
    Position { line: point.line, character: point.character }
}

pub fn range(span: Span) -> Range {
    Range { start: position(span.start), end: position(span.end) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_makes_a_uri() {
        for character in (1..0x3000).filter_map(char::from_u32) {
            let path = std::path::PathBuf::from(format!("//{character}/%a{character}"));
            assert_eq!(uri(&path).as_str(), to_uri(&path));
        }
    }

    #[test]
    fn a_list_may_be_one_item_or_null() {
        let read = |json| serde_json::from_str::<List<serde_json::Value>>(json).map(|list| list.0.len()).ok();
        assert_eq!(
            ["null", "[]", "{}", "\"a\"", "[{},{}]", "7"].map(read),
            [Some(0), Some(0), Some(1), Some(1), Some(2), None]
        );
    }
}
