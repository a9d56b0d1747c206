//! One server's entry in a config file, in any of the spellings that we accept.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::marker::{Marker, glob};
use crate::error::{Code, Error, Result};
use crate::workspace::text::Text;
use crate::workspace::words::mentions;

/// A key in a config file, for messages.
#[derive(Clone)]
pub struct Place<'a> {
    pub file: &'a Path,
    pub text: &'a Text,
    pub keys: Vec<&'a str>,
}

impl<'a> Place<'a> {
    pub fn at(&self, key: &'a str) -> Place<'a> {
        Place { keys: [&self.keys[..], &[key]].concat(), ..*self }
    }

    /// Neither parser keeps positions, so each key is looked for after the one before it.
    pub fn line(&self) -> usize {
        let source = self.text.as_str();
        let offset = self.keys.iter().fold(0, |from, key| {
            let is_key = |at: &usize| {
                let commented = ["#", "//"]
                    .iter()
                    .any(|mark| self.text.line(self.text.position(*at).line).trim_start().starts_with(mark));
                !commented && source[at + key.len()..].trim_start_matches(['"', '\'', ' ']).starts_with(':')
            };
            mentions(&source[from..], key).map(|at| from + at).find(is_key).map_or(from, |at| at + key.len())
        });
        self.text.position(offset).line
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Code::ConfigError.because(format!("{self}: {cause}"))
    }

    fn decode<T: DeserializeOwned>(&self, value: &Value) -> Result<T> {
        T::deserialize(value)
            .map_err(|cause| self.error(cause.to_string().replace("expected f64", "expected a number")))
    }

    /// A list of strings, or one string.
    fn strings(&self, value: &Value) -> Result<Vec<String>> {
        match value {
            Value::Array(items) => items.iter().map(|item| self.scalar(item)).collect(),
            Value::String(one) => Ok(vec![one.clone()]),
            _ => Err(self.error(format!("expected a list of strings, not {value}"))),
        }
    }

    /// YAML reads `args: [--jobs, 4]` and `DEBUG: true` as a number and a boolean.
    fn scalar(&self, value: &Value) -> Result<String> {
        if value.is_number() || value.is_boolean() { Ok(value.to_string()) } else { self.decode(value) }
    }

    fn markers(&self, value: &Value) -> Result<Vec<Marker>> {
        let checked =
            |pattern: String| glob(&pattern).map(|_| Marker(pattern)).map_err(|cause| self.error(cause));
        self.strings(value)?.into_iter().map(checked).collect()
    }

    fn map(&self, value: &Value) -> Result<Value> {
        self.decode(value).map(Value::Object)
    }
}

impl Display for Place<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file.display(), self.line())?;
        if self.keys.is_empty() { Ok(()) } else { write!(formatter, ": {}", self.keys.join(".")) }
    }
}

#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub file: PathBuf,
    /// File, line and name, for messages.
    pub place: String,
    pub trusted: bool,
    pub command: Option<Vec<String>>,
    pub args: Option<Vec<String>>,
    pub file_types: Option<Vec<String>>,
    pub roots: Option<Vec<Marker>>,
    pub start_markers: Option<Vec<Marker>>,
    pub settings: Value,
    pub init_options: Value,
    pub env: BTreeMap<String, String>,
    pub priority: Option<f64>,
    pub disabled: Option<bool>,
    pub timeout: Option<Duration>,
}

impl Entry {
    pub fn read(place: &Place, fields: &Value, trusted: bool, warnings: &mut Vec<String>) -> Result<Entry> {
        let name = place.keys.last().copied().unwrap_or_default().to_lowercase();
        let mut entry = Entry {
            name,
            file: place.file.to_owned(),
            place: place.to_string(),
            trusted,
            ..Entry::default()
        };
        if !fields.is_object() && !fields.is_null() {
            return Err(place.error(format!("expected a map of fields such as `command`, not {fields}")));
        }
        for (key, value) in fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let field = place.at(key);
            match key.as_str() {
                "command" => {
                    let words = field.strings(value)?;
                    if words.first().is_none_or(String::is_empty) {
                        return Err(field.error("expected a program"));
                    }
                    entry.command = Some(words);
                }
                "args" => entry.args = Some(field.strings(value)?),
                "extensions" | "file_types" => {
                    entry.file_types.get_or_insert_default().extend(field.strings(value)?)
                }
                "rootPatterns" => entry.roots = Some(field.markers(value)?),
                "root_markers" => entry.start_markers = Some(field.markers(value)?),
                "settings" => entry.settings = field.map(value)?,
                "init_options" | "initialization" => {
                    super::options::merge(&mut entry.init_options, &field.map(value)?)
                }
                "env" => {
                    for (variable, value) in field.decode::<serde_json::Map<_, _>>(value)? {
                        entry.env.insert(variable, field.scalar(&value)?);
                    }
                }
                "priority" => entry.priority = Some(field.decode(value)?),
                "disabled" => entry.disabled = Some(field.decode(value)?),
                "timeout" => {
                    // As in Aura, a value that is not positive means the default.
                    let seconds: f64 = field.decode(value)?;
                    entry.timeout = (seconds > 0.0).then(|| crate::wait::seconds(seconds));
                }
                _ => warnings.push(format!("{field}: unknown field, ignored")),
            }
        }
        Ok(entry)
    }
}
