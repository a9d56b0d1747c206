//! Trees of server options.

use serde_json::{Map, Value};

/// Lays `over` on `base`: objects merge, null changes nothing, anything else replaces.
pub fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (_, Value::Null) => {}
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, _) => *base = over.clone(),
    }
}

pub fn merged<'a>(layers: impl IntoIterator<Item = &'a Value>) -> Value {
    let mut all = Value::Null;
    for layer in layers {
        merge(&mut all, layer);
    }
    all
}

/// Turns `{"a.b": 1}`, as editors write settings, into `{"a": {"b": 1}}`. Deeper keys may be file names.
pub fn nest(options: &Value) -> Value {
    let Value::Object(flat) = options else { return options.clone() };
    let wrap = |inner, key: &str| Value::Object(Map::from_iter([(key.to_owned(), inner)]));
    let trees: Vec<_> =
        flat.iter().map(|(key, value)| key.rsplitn(16, '.').fold(value.clone(), wrap)).collect();
    merged(&trees)
}

pub fn section<'a>(options: &'a Value, dotted: &str) -> Option<&'a Value> {
    let nested =
        || dotted.split('.').filter(|key| !key.is_empty()).try_fold(options, |inner, key| inner.get(key));
    options.get(dotted).or_else(nested).filter(|found| !found.is_null())
}

/// Whether every value in `options` lies at or below one of the dotted `paths`, within `section` or bare.
pub fn only_sets(options: &Value, paths: &[String], section: Option<&str>) -> bool {
    fn check(value: &Value, path: &str, allowed: &dyn Fn(&str) -> bool) -> bool {
        match value {
            Value::Object(inner) => {
                inner.iter().all(|(key, value)| check(value, &format!("{path}{key}."), allowed))
            }
            leaf => leaf.is_null() || allowed(path),
        }
    }
    let within = |path: &'_ str, outer: &str| {
        path.strip_prefix(outer).and_then(|rest| rest.strip_prefix('.')).map(str::to_owned)
    };
    check(options, "", &|path| {
        let bare = section.and_then(|section| within(path, section)).unwrap_or_else(|| path.to_owned());
        paths.iter().any(|harmless| within(&bare, harmless).is_some())
    })
}

pub fn map_strings(options: &mut Value, change: &impl Fn(&str) -> String) {
    match options {
        Value::String(text) => *text = change(text),
        Value::Array(items) => {
            for item in items {
                map_strings(item, change);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                map_strings(field, change);
            }
        }
        _ => {}
    }
}
