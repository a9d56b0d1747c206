//! What a harness is built from: the tools' schemas, and the clients in the manual.

use serde_json::{Value, json};

use super::lab::{GREETING, GREETS, Lab, assert_has, link, parse};
use crate::support::{Finished, LSPIPE, with};

/// Values that fit a parameter's schema, and one that does not.
fn samples(schema: &Value) -> (Vec<Value>, Value) {
    if schema["anyOf"].is_array() {
        return (vec![json!("keep"), json!(["change"])], json!({}));
    }
    match (schema["enum"].as_array(), schema["type"].as_str().unwrap()) {
        (Some(choices), _) => (choices.clone(), json!("none of them")),
        (_, "string") => (vec![json!("tiny")], json!({})),
        (_, "integer") => (vec![json!(1)], json!("one")),
        (_, "boolean") => (vec![json!(true), json!(false)], json!(2)),
        (_, "array") => (vec![json!(["tiny"])], json!([1])),
        (_, "object") => (vec![json!({})], json!([])),
        (_, other) => panic!("no samples of {other}"),
    }
}

#[test]
fn the_schemas_say_exactly_what_each_tool_accepts() {
    let lab = Lab::new("", &[]);
    let (tools, mut talk) = (parse(&lab.exits(0, "tools").stdout), lab.talk(&[]));
    assert!(tools.as_array().unwrap().len() >= 18);
    for tool in tools.as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["parameters"]);
        assert!(schema["type"] == "object" && tool["description"].as_str().unwrap().len() > 10, "{tool}");
        let properties = schema["properties"].as_object().unwrap();
        let all: Value = properties.iter().map(|(key, schema)| (key, samples(schema).0.remove(0))).collect();
        for (key, property) in properties {
            let (fitting, unfit) = samples(property);
            for value in fitting {
                let reply = talk.call(name, with(all.clone(), json!({ key: value })));
                let excludes_another = reply.to_string().contains("Give exactly one of");
                assert!(reply["error"]["code"] != "bad_request" || excludes_another, "{name} {key}: {reply}");
            }
            assert_has(&talk.fails("bad_request", name, with(all.clone(), json!({ key: unfit }))), &[key]);
        }
        for key in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            assert_has(&talk.fails("bad_request", name, with(all.clone(), json!({ key: null }))), &[key]);
        }
        let message = talk.fails("bad_request", name, json!({ "unheard": 1 }));
        let taken = message.rsplit(": ").next().unwrap().split(", ");
        taken.for_each(|key| assert!(properties.contains_key(key) || key == "context", "{name} hides {key}"));
    }
}

#[test]
fn the_clients_in_the_manual_work() {
    let manual = include_str!("../../../docs/harnesses.md");
    for (language, program, script) in
        [("python", "python3", "client.py"), ("typescript", "node", "client.mjs")]
    {
        let lab = Lab::new(GREETING, &[]);
        link(LSPIPE, lab.folder("PATH").join("lspipe"));
        let block = manual.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0;
        lab.write(lab.base.join(script), block);
        let path = format!("{}:{}", lab.folder("PATH").display(), std::env::var("PATH").unwrap());
        let mut command = lab.command(program);
        let done = Finished::run(
            command.env("PATH", path).arg(lab.base.join(script)).args(["main.tiny", "3", "2"]),
            b"",
        );
        assert_eq!(done.code, Some(0), "{done:?}");
        assert_eq!(done.stdout.trim_end().replace(lab.root.to_str().unwrap(), "/w"), GREETS);
    }
}
