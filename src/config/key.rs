//! A key in a config file, and the reading of its value.
//!
//! No message shows a value: a config file may be a link to another file, or filled from the environment.

use std::fmt::Display;
use std::path::Path;

use serde_json::{Map, Value};

use super::marker::{Marker, glob};
use crate::error::{Code, Error, Result};
use crate::workspace::text::Text;
use crate::workspace::words::mentions;

#[derive(Clone)]
pub struct Key<'a> {
    pub file: &'a Path,
    pub text: &'a Text,
    pub keys: Vec<&'a str>,
}

impl<'a> Key<'a> {
    pub fn at(&self, key: &'a str) -> Key<'a> {
        Key { keys: [&self.keys[..], &[key]].concat(), ..*self }
    }

    /// Neither parser keeps positions, so each key is looked for after the one before it.
    pub fn line(&self) -> usize {
        let source = self.text.as_str();
        let mut offset = 0;
        for key in &self.keys {
            let mut ends = mentions(&source[offset..], key).map(|at| offset + at + key.len());
            offset = ends.find(|end| self.is_end_of_key(*end)).unwrap_or(offset);
        }
        self.text.position(offset).line
    }

    fn is_end_of_key(&self, offset: usize) -> bool {
        let line = self.text.line(self.text.position(offset).line).trim_start();
        let is_comment = line.starts_with('#') || line.starts_with("//");
        !is_comment && self.text.as_str()[offset..].trim_start_matches(['"', '\'', ' ']).starts_with(':')
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Code::ConfigError.because(format!("{self}: {cause}"))
    }

    pub fn expected(&self, wanted: &str, found: &Value) -> Error {
        let kind = match found {
            Value::Null => "null",
            Value::Bool(_) => "true or false",
            Value::Number(_) => "a number",
            Value::String(_) => "a string",
            Value::Array(_) => "a list",
            Value::Object(_) => "a map",
        };
        self.error(format!("expected {wanted}, not {kind}"))
    }

    pub fn number(&self, value: &Value) -> Result<f64> {
        value.as_f64().ok_or_else(|| self.expected("a number", value))
    }

    pub fn boolean(&self, value: &Value) -> Result<bool> {
        value.as_bool().ok_or_else(|| self.expected("true or false", value))
    }

    pub fn map<'v>(&self, value: &'v Value) -> Result<&'v Map<String, Value>> {
        value.as_object().ok_or_else(|| self.expected("a map", value))
    }

    /// YAML reads `args: [--jobs, 4]` and `DEBUG: true` as a number and a boolean.
    pub fn string(&self, value: &Value) -> Result<String> {
        match value {
            Value::String(text) => Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
            _ => Err(self.expected("a string", value)),
        }
    }

    /// A list of strings, or one string.
    pub fn strings(&self, value: &Value) -> Result<Vec<String>> {
        match value {
            Value::Array(items) => items.iter().map(|item| self.string(item)).collect(),
            Value::String(one) => Ok(vec![one.clone()]),
            _ => Err(self.expected("a list of strings", value)),
        }
    }

    pub fn markers(&self, value: &Value) -> Result<Vec<Marker>> {
        let mut markers = Vec::new();
        for (index, pattern) in self.strings(value)?.into_iter().enumerate() {
            glob(&pattern).map_err(|cause| self.error(format!("pattern {}: {}", index + 1, cause.kind())))?;
            markers.push(Marker(pattern));
        }
        Ok(markers)
    }
}

impl Display for Key<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.file.display(), self.line())?;
        if self.keys.is_empty() { Ok(()) } else { write!(formatter, ": {}", self.keys.join(".")) }
    }
}
