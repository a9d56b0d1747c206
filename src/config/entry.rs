//! One server's entry in a config file, in any of the spellings that we accept.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::key::Key;
use super::marker::Marker;
use super::options;
use crate::error::Result;

#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub file: PathBuf,
    /// File, line and name, for messages.
    pub place: String,
    pub trusted: bool,
    /// Its fields as written, if placeholders were filled in. Messages may show only these.
    pub with_placeholders: Option<Value>,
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
    pub fn read(place: &Key, fields: &Value, trusted: bool, warnings: &mut Vec<String>) -> Result<Entry> {
        let name = place.keys.last().copied().unwrap_or_default().to_lowercase();
        let mut entry = Entry {
            name,
            file: place.file.to_owned(),
            place: place.to_string(),
            trusted,
            ..Entry::default()
        };
        match fields {
            Value::Null => {}
            Value::Object(fields) => {
                for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                    entry.read_field(key, &place.at(key), value, warnings)?;
                }
            }
            _ => return Err(place.expected("a map of fields such as `command`", fields)),
        }
        Ok(entry)
    }

    fn read_field(
        &mut self,
        key: &str,
        field: &Key,
        value: &Value,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        match key {
            "command" => {
                let words = field.strings(value)?;
                if words.first().is_none_or(String::is_empty) {
                    return Err(field.error("expected a program"));
                }
                self.command = Some(words);
            }
            "args" => self.args = Some(field.strings(value)?),
            "extensions" | "file_types" => {
                self.file_types.get_or_insert_default().extend(field.strings(value)?)
            }
            "rootPatterns" => self.roots = Some(field.markers(value)?),
            "root_markers" => self.start_markers = Some(field.markers(value)?),
            "settings" => self.settings = field.map(value)?.clone().into(),
            "init_options" | "initialization" => {
                options::merge(&mut self.init_options, &field.map(value)?.clone().into());
            }
            "env" => {
                for (variable, value) in field.map(value)? {
                    self.env.insert(variable.clone(), field.string(value)?);
                }
            }
            "priority" => self.priority = Some(field.number(value)?),
            "disabled" => self.disabled = Some(field.boolean(value)?),
            "timeout" => {
                // As in Aura, a value that is not positive means the default.
                let seconds = field.number(value)?;
                if seconds > 0.0 {
                    self.timeout = Some(crate::wait::seconds(seconds));
                }
            }
            _ => warnings.push(format!("{field}: unknown field, ignored")),
        }
        Ok(())
    }

    /// Its command with its arguments, if it has a command.
    pub fn whole_command(&self) -> Option<Vec<String>> {
        Some([self.command.as_deref()?, self.args.as_deref().unwrap_or_default()].concat())
    }

    /// The program of its command, as a message may show it.
    pub fn written_program(&self) -> Option<String> {
        let program = self.command.as_ref()?.first()?;
        let Some(written) = &self.with_placeholders else { return Some(program.clone()) };
        let command = written.get("command").unwrap_or(written);
        Some(command.get(0).unwrap_or(command).as_str().unwrap_or_default().to_owned())
    }
}
