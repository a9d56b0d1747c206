//! Tools' parameters. Each is declared once, and both its schema and its decoding follow from that.

use std::collections::HashMap;
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::error::{Code, Result, fail};
use crate::printing::shorten;

#[derive(Clone, Copy)]
pub struct Spec {
    pub name: &'static str,
    help: &'static str,
    kind: Kind,
    required: bool,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Count,
    Flag,
    Choice(&'static [&'static str]),
    Texts,
    Object,
    Any,
}

/// A parameter whose value is read as a `T`.
pub struct Param<T>(pub Spec, PhantomData<T>);

const fn param<T>(name: &'static str, kind: Kind, help: &'static str) -> Param<T> {
    Param(Spec { name, help, kind, required: false }, PhantomData)
}

pub const fn text(name: &'static str, help: &'static str) -> Param<String> {
    param(name, Kind::Text, help)
}

pub const fn count(name: &'static str, help: &'static str) -> Param<usize> {
    param(name, Kind::Count, help)
}

pub const fn flag(name: &'static str, help: &'static str) -> Param<bool> {
    param(name, Kind::Flag, help)
}

/// Read as one of `options`, in lower case.
pub const fn choice(
    name: &'static str,
    options: &'static [&'static str],
    help: &'static str,
) -> Param<String> {
    param(name, Kind::Choice(options), help)
}

pub const fn texts(name: &'static str, help: &'static str) -> Param<Vec<String>> {
    param(name, Kind::Texts, help)
}

/// Left as JSON, for its owner to decode.
pub const fn object(name: &'static str, help: &'static str) -> Param<Box<RawValue>> {
    param(name, Kind::Object, help)
}

pub const fn any(name: &'static str, help: &'static str) -> Param<Box<RawValue>> {
    param(name, Kind::Any, help)
}

impl<T> Param<T> {
    pub const fn required(&self) -> Spec {
        Spec { required: true, ..self.0 }
    }
}

impl Spec {
    /// The value in its proper JSON type. Models quote numbers, booleans and even whole objects.
    fn normalise(&self, raw: Box<RawValue>) -> Option<Box<RawValue>> {
        let quoted: Option<String> = serde_json::from_str(raw.get()).ok();
        let bare = quoted.as_deref().map_or(raw.get(), str::trim);
        let value = match self.kind {
            Kind::Any => return Some(raw),
            Kind::Object => {
                return RawValue::from_string(bare.starts_with('{').then_some(bare)?.to_owned()).ok();
            }
            Kind::Text => return quoted.is_some().then_some(raw),
            Kind::Count => {
                json!(bare.parse::<f64>().ok().filter(|number| *number >= 0.0 && number.fract() == 0.0)?
                    as usize)
            }
            Kind::Flag => json!(bare.to_lowercase().parse::<bool>().ok()?),
            Kind::Choice(options) => json!(options.iter().find(|option| option.eq_ignore_ascii_case(bare))?),
            Kind::Texts => {
                json!(serde_json::from_str::<Vec<String>>(bare).ok().or_else(|| Some(vec![quoted.clone()?]))?)
            }
        };
        serde_json::value::to_raw_value(&value).ok()
    }

    fn expected(&self) -> String {
        match self.kind {
            Kind::Text => "a string".into(),
            Kind::Count => "a whole number, 0 or more".into(),
            Kind::Flag => "true or false".into(),
            Kind::Choice(options) => format!("one of {}", options.join(", ")),
            Kind::Texts => "a list of strings".into(),
            Kind::Object | Kind::Any => "an object".into(),
        }
    }

    fn schema(&self) -> Value {
        let mut schema = match self.kind {
            Kind::Text => json!({ "type": "string" }),
            Kind::Count => json!({ "type": "integer" }),
            Kind::Flag => json!({ "type": "boolean" }),
            Kind::Choice(options) => json!({ "type": "string", "enum": options }),
            Kind::Texts => json!({ "type": "array", "items": { "type": "string" } }),
            Kind::Object => json!({ "type": "object" }),
            Kind::Any => json!({ "type": ["string", "number"] }),
        };
        if !self.help.is_empty() {
            schema["description"] = self.help.into();
        }
        schema
    }
}

pub fn schema<'a>(specs: impl Iterator<Item = &'a Spec> + Clone) -> Value {
    let properties: serde_json::Map<_, _> =
        specs.clone().map(|spec| (spec.name.to_owned(), spec.schema())).collect();
    let required: Vec<_> = specs.filter(|spec| spec.required).map(|spec| spec.name).collect();
    let mut schema = json!({ "type": "object", "properties": properties });
    if !required.is_empty() {
        schema["required"] = json!(required);
    }
    schema
}

/// A request's arguments, checked against its tool's parameters.
#[derive(Default)]
pub struct Arguments(HashMap<&'static str, Box<RawValue>>);

impl Arguments {
    pub fn read<'a>(
        json: Option<&RawValue>,
        specs: impl Iterator<Item = &'a Spec> + Clone,
    ) -> Result<Arguments> {
        let json = json.map_or("{}", RawValue::get);
        let quoted: Option<String> = serde_json::from_str(json).ok();
        let mut given: HashMap<String, Option<Box<RawValue>>> =
            serde_json::from_str(quoted.as_deref().unwrap_or(json)).map_err(|_| {
                Code::BadRequest
                    .because(format!("The arguments must be an object, not {}", shorten(json, 80)))
            })?;
        if let Some(name) = given.keys().filter(|name| specs.clone().all(|spec| spec.name != *name)).min() {
            let known: Vec<_> = specs.map(|spec| spec.name).collect();
            fail!(
                BadRequest,
                "Unknown argument `{}`. This tool takes: {}",
                shorten(name, 80),
                known.join(", ")
            );
        }
        let mut checked = HashMap::new();
        for spec in specs.clone() {
            let name = spec.name;
            if let Some(value) = given.remove(name).flatten() {
                let shown = shorten(value.get(), 80).into_owned();
                let wrong =
                    || Code::BadRequest.because(format!("`{name}` must be {}, not {shown}", spec.expected()));
                let value = spec.normalise(value).ok_or_else(wrong)?;
                checked.insert(name, value);
            }
        }
        match specs.into_iter().find(|spec| spec.required && !checked.contains_key(spec.name)) {
            Some(spec) => Err(missing(spec)),
            None => Ok(Arguments(checked)),
        }
    }

    pub fn get<T: DeserializeOwned>(&self, param: &Param<T>) -> Option<T> {
        serde_json::from_str(self.0.get(param.0.name)?.get()).ok()
    }

    pub fn need<T: DeserializeOwned>(&self, param: &Param<T>) -> Result<T> {
        self.get(param).ok_or_else(|| missing(&param.0))
    }
}

fn missing(spec: &Spec) -> crate::error::Error {
    Code::BadRequest.because(format!("Missing argument `{}`: {}", spec.name, spec.expected()))
}
