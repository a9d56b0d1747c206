//! Tools' arguments. A field's name and type give both its JSON schema and its decoding.
//!
//! Decoding is lenient, since models quote numbers, booleans and even whole objects.

use std::collections::HashMap;

use serde_json::json;
use serde_json::value::RawValue;

use crate::error::{Code, Error, Result, fail};
use crate::printing::shorten;

/// The type of one argument.
pub trait Argument: Sized {
    fn schema() -> serde_json::Value;

    /// Completes "It must be ...".
    fn expected() -> String;

    /// `None` if it is not as expected.
    fn read(json: Box<RawValue>) -> Option<Self>;
}

/// A field of `arguments!`: a required `Argument`, an `Option` of one, or a group that brings its own fields.
pub trait Field: Sized {
    fn describe(field: &str, help: &'static str, parameters: &mut Vec<Parameter>);

    fn take(field: &str, given: &mut Given) -> Result<Self>;
}

pub struct Parameter {
    name: String,
    help: &'static str,
    schema: fn() -> serde_json::Value,
    required: bool,
}

/// Declares a group of arguments. A field's doc comment is what a model reads about it. Keep that
/// short, since the model pays for it once for each tool that takes the argument.
macro_rules! arguments {
    (
        $(#[doc = $about:literal])*
        pub struct $name:ident {
            $($(#[doc = $help:literal])? $visibility:vis $field:ident: $type:ty),* $(,)?
        }
    ) => {
        $(#[doc = $about])*
        pub struct $name { $($(#[doc = $help])? $visibility $field: $type),* }

        #[allow(unused_variables, reason = "there may be no fields")]
        const _: () = {
            use $crate::tools::common::arguments::{Field, Given, Parameter};

            impl Field for $name {
                fn describe(_: &str, _: &'static str, parameters: &mut Vec<Parameter>) {
                    $(<$type as Field>::describe(stringify!($field), concat!($($help)?), parameters);)*
                }

                fn take(_: &str, given: &mut Given) -> $crate::error::Result<$name> {
                    Ok($name { $($field: Field::take(stringify!($field), given)?),* })
                }
            }
        };
    };
}
pub(crate) use arguments;

/// Declares an argument that is one of a few words, in any letter case.
macro_rules! choice {
    (pub enum $name:ident { $($variant:ident = $word:literal),* $(,)? }) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum $name { $($variant),* }

        impl $crate::tools::common::arguments::Argument for $name {
            fn schema() -> serde_json::Value {
                serde_json::json!({ "type": "string", "enum": [$($word),*] })
            }

            fn expected() -> String {
                format!("one of {}", [$($word),*].join(", "))
            }

            fn read(json: Box<serde_json::value::RawValue>) -> Option<$name> {
                match $crate::tools::common::arguments::unquoted(&json).to_lowercase().as_str() {
                    $($word => Some($name::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use choice;

/// The name in JSON of a field: `dryRun` for `dry_run`.
pub fn json_name(field: &str) -> String {
    let mut parts = field.split('_');
    let mut name = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let mut letters = part.chars();
        name.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        name.extend(letters);
    }
    name
}

pub fn schema(parameters: &[Parameter]) -> serde_json::Value {
    let mut properties = serde_json::Map::new();
    let mut required = Vec::new();
    for parameter in parameters {
        let mut property = (parameter.schema)();
        if !parameter.help.is_empty() {
            property["description"] = parameter.help.trim().into();
        }
        properties.insert(parameter.name.clone(), property);
        if parameter.required {
            required.push(&parameter.name);
        }
    }
    let mut schema = json!({ "type": "object", "properties": properties });
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

/// A request's arguments that have not been taken yet. Null counts as absent.
pub struct Given(HashMap<String, Option<Box<RawValue>>>);

impl Given {
    /// Refuses any argument that is not among `parameters`.
    pub fn read(json: Option<&RawValue>, parameters: &[Parameter]) -> Result<Given> {
        let json = json.map_or("{}", RawValue::get);
        let quoted: Option<String> = serde_json::from_str(json).ok();
        let Ok(given) = serde_json::from_str(quoted.as_deref().unwrap_or(json)).map(Given) else {
            fail!(BadRequest, "The arguments must be an object, not {}", shorten(json, 80));
        };
        let known: Vec<_> = parameters.iter().map(|parameter| parameter.name.as_str()).collect();
        if let Some(name) = given.0.keys().filter(|name| !known.contains(&name.as_str())).min() {
            fail!(
                BadRequest,
                "Unknown argument `{}`. This tool takes: {}",
                shorten(name, 80),
                known.join(", ")
            );
        }
        Ok(given)
    }
}

/// For an argument that only some calls need.
pub fn need<T: Argument>(value: Option<T>, name: &str) -> Result<T> {
    value.ok_or_else(|| missing::<T>(name))
}

fn missing<T: Argument>(name: &str) -> Error {
    Code::BadRequest.because(format!("Missing argument `{name}`: {}", T::expected()))
}

impl<T: Argument> Field for Option<T> {
    fn describe(field: &str, help: &'static str, parameters: &mut Vec<Parameter>) {
        parameters.push(Parameter { name: json_name(field), help, schema: T::schema, required: false });
    }

    fn take(field: &str, given: &mut Given) -> Result<Option<T>> {
        let name = json_name(field);
        let Some(json) = given.0.remove(&name).flatten() else { return Ok(None) };
        let shown = shorten(json.get(), 80).into_owned();
        match T::read(json) {
            Some(value) => Ok(Some(value)),
            None => fail!(BadRequest, "`{name}` must be {}, not {shown}", T::expected()),
        }
    }
}

impl<T: Argument> Field for T {
    fn describe(field: &str, help: &'static str, parameters: &mut Vec<Parameter>) {
        parameters.push(Parameter { name: json_name(field), help, schema: T::schema, required: true });
    }

    fn take(field: &str, given: &mut Given) -> Result<T> {
        <Option<T> as Field>::take(field, given)?.ok_or_else(|| missing::<T>(&json_name(field)))
    }
}

/// What a JSON string holds, or any other value as it is written.
pub fn unquoted(json: &RawValue) -> String {
    match serde_json::from_str::<String>(json.get()) {
        Ok(text) => text.trim().to_owned(),
        Err(_) => json.get().to_owned(),
    }
}

impl Argument for String {
    fn schema() -> serde_json::Value {
        json!({ "type": "string" })
    }

    fn expected() -> String {
        "a string".into()
    }

    fn read(json: Box<RawValue>) -> Option<String> {
        serde_json::from_str(json.get()).ok()
    }
}

impl Argument for usize {
    fn schema() -> serde_json::Value {
        json!({ "type": "integer" })
    }

    fn expected() -> String {
        "a whole number, 0 or more".into()
    }

    fn read(json: Box<RawValue>) -> Option<usize> {
        let number: f64 = unquoted(&json).parse().ok()?;
        if number >= 0.0 && number.fract() == 0.0 { Some(number as usize) } else { None }
    }
}

impl Argument for bool {
    fn schema() -> serde_json::Value {
        json!({ "type": "boolean" })
    }

    fn expected() -> String {
        "true or false".into()
    }

    fn read(json: Box<RawValue>) -> Option<bool> {
        unquoted(&json).to_lowercase().parse().ok()
    }
}

/// One string is taken for a list of one.
impl Argument for Vec<String> {
    fn schema() -> serde_json::Value {
        json!({ "type": "array", "items": { "type": "string" } })
    }

    fn expected() -> String {
        "a list of strings".into()
    }

    fn read(json: Box<RawValue>) -> Option<Vec<String>> {
        serde_json::from_str(&unquoted(&json)).ok().or_else(|| Some(vec![String::read(json)?]))
    }
}

/// An object that stays JSON text, since as a tree it could take many times the memory.
pub struct Object(pub Box<RawValue>);

impl Argument for Object {
    fn schema() -> serde_json::Value {
        json!({ "type": "object" })
    }

    fn expected() -> String {
        "an object".into()
    }

    fn read(json: Box<RawValue>) -> Option<Object> {
        let json =
            if json.get().starts_with('"') { RawValue::from_string(unquoted(&json)).ok()? } else { json };
        if json.get().starts_with('{') { Some(Object(json)) } else { None }
    }
}
