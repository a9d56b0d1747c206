//! The reading tools' text and data, from each shape of reply and each way to count columns.

use serde_json::{Value, json};

use super::lab::{GREETING, GREETS, Lab, assert_has, column, file, span, symbol};
use crate::support::{at, with};

/// The output of a tool at the cursor, when the server gives `result`.
#[track_caller]
fn check(tool: &str, method: &str, result: Value, expected: &str) {
    let lab = Lab::new(GREETING, &[&format!("--reply=textDocument/{method}={result}")]);
    assert_eq!(lab.talk(&[]).says(tool, lab.cursor()), expected, "{result}");
}

#[test]
fn a_location_has_its_range_and_line() {
    let lab = Lab::new(GREETING, &[]);
    let data = lab.talk(&[]).data("lsp_goto_definition", lab.cursor());
    let expected = json!({
        "path": "/w/lib.tiny",
        "line": 1,
        "character": 3,
        "endLine": 1,
        "endCharacter": 8,
        "text": "fn greet",
    });
    assert_eq!((&data["locations"], &data["settled"]), (&json!([expected]), &json!("confirmed")));
}

#[test]
fn every_shape_of_definition_is_read() {
    let location = json!({ "uri": "$ROOT/lib.tiny", "range": span(0, 3, 8) });
    let link = json!({
        "originSelectionRange": span(2, 2, 7),
        "targetUri": "$ROOT/lib.tiny",
        "targetRange": span(0, 0, 8),
        "targetSelectionRange": span(0, 3, 8),
    });
    for result in [json!(location), json!([location, location]), json!([link])] {
        check("lsp_goto_definition", "definition", result, "/w/lib.tiny:1:3");
    }
    for result in [Value::Null, json!([])] {
        check("lsp_goto_definition", "definition", result.clone(), "No definition found");
        // Each mention leads to the definition, so all are uses though the server lists none.
        check("lsp_find_references", "references", result, GREETS);
    }
}

#[test]
fn every_answer_to_prepare_rename_is_read() {
    let range = span(2, 2, 7);
    for result in
        [json!(range), json!({ "range": range, "placeholder": "greet" }), json!({ "defaultBehavior": true })]
    {
        check("lsp_prepare_rename", "prepareRename", result, "Rename allowed: \"greet\" at 3:2-3:7");
    }
    check("lsp_prepare_rename", "prepareRename", Value::Null, "Rename not allowed at this location");
    let lab = Lab::new(GREETING, &["--refuse=textDocument/prepareRename=-32803"]);
    assert_eq!(lab.talk(&[]).data("lsp_prepare_rename", lab.cursor())["allowed"], false);
}

#[test]
fn every_shape_of_hover_is_read() {
    let code = json!({ "language": "tiny", "value": "fn greet" });
    let cases = [
        (json!("Says hello"), "Says hello"),
        (json!({ "kind": "plaintext", "value": "Says\nhello" }), "Says\nhello"),
        (json!(code), "```tiny\nfn greet\n```"),
        (json!([code, "", "Says hello"]), "```tiny\nfn greet\n```\n\nSays hello"),
    ];
    for (contents, expected) in cases {
        check("lsp_hover", "hover", json!({ "contents": contents }), expected);
    }
}

#[test]
fn references_are_sorted_and_may_leave_out_the_declaration() {
    let lab = Lab::new(GREETING, &[]);
    let mut talk = lab.talk(&[]);
    assert_eq!(talk.says("lsp_find_references", lab.cursor()), GREETS);
    let uses = talk.says("lsp_find_references", with(lab.cursor(), json!({ "includeDeclaration": false })));
    assert_eq!(uses, GREETS.split_once('\n').unwrap().1);
}

#[test]
fn nested_and_flat_outlines_read_alike() {
    for quirks in [&[][..], &["--flat"]] {
        let lab = Lab::new(GREETING, quirks);
        lab.write("empty.tiny", "");
        let mut talk = lab.talk(&[]);
        assert_eq!(
            talk.says("lsp_symbols", file("lib.tiny")),
            "function greet /w/lib.tiny:1:3\nclass Parser /w/lib.tiny:2:6\nmethod parse /w/lib.tiny:3:5"
        );
        let symbols = &talk.data("lsp_symbols", file("lib.tiny"))["symbols"];
        assert_eq!(column(symbols, "container"), json!([null, null, "Parser"]));
        assert_eq!(talk.says("lsp_symbols", file("empty.tiny")), "No symbols found");
    }
}

#[test]
fn workspace_symbols_come_best_match_first() {
    let lab = Lab::new("//- a.tiny\nfn reparse\nfn parse_all\nclass Parse\n//- b.tiny\nfn parse\n", &[]);
    let mut talk = lab.talk(&[]);
    for path in [json!("a.tiny"), Value::Null] {
        let found =
            talk.data("lsp_symbols", json!({ "filePath": path, "scope": "workspace", "query": "parse" }));
        assert_eq!(column(&found["symbols"], "name"), json!(["parse", "Parse", "parse_all", "reparse"]));
    }
}

#[test]
fn a_workspace_symbol_without_a_range_is_placed_at_its_name() {
    let result = json!([{ "name": "Parser", "kind": 5, "location": { "uri": "$ROOT/lib.tiny" } }]);
    let lab = Lab::new(GREETING, &[&format!("--reply=workspace/symbol={result}")]);
    let found = lab.talk(&[]).says("lsp_symbols", json!({ "scope": "workspace", "query": "Pars" }));
    assert_eq!(found, "class Parser /w/lib.tiny:2:6");
}

#[test]
fn columns_are_code_points_in_every_encoding() {
    for encoding in ["utf-8", "utf-16", "utf-32"] {
        let lab = Lab::new("", &[&format!("--encoding={encoding}"), "--links"]);
        lab.write("a.tiny", "\u{feff}😀€ fn größe\r\n");
        lab.write("b.tiny", "\n😀😀 größe 😀 größe € 𝒳y\n");
        let mut talk = lab.talk(&[]);
        assert_eq!(talk.says("lsp_goto_definition", at("b.tiny", 2, 11)), "/w/a.tiny:1:6", "{encoding}");
        assert_eq!(
            talk.says("lsp_find_references", at("a.tiny", 1, 6)),
            "/w/a.tiny:1:6\n/w/b.tiny:2:3\n/w/b.tiny:2:11"
        );
        assert_eq!(
            talk.says("lsp_prepare_rename", at("b.tiny", 2, 12)),
            "Rename allowed: \"größe\" at 2:11-2:16"
        );
        assert_eq!(talk.says("lsp_diagnostics", file("b.tiny")), "error [2:19]: `𝒳y` is not declared");
        talk.ok("lsp_rename", with(at("b.tiny", 2, 3), json!({ "newName": "ä" })));
        assert_eq!(lab.read("a.tiny"), "\u{feff}😀€ fn ä\r\n");
        assert_eq!(lab.read("b.tiny"), "\n😀😀 ä 😀 ä € 𝒳y\n");
    }
}

#[test]
fn answers_wait_for_the_project_to_load() {
    let lab = Lab::new(GREETING, &["--loading"]);
    let mut talk = lab.talk(&[]);
    talk.ask(1, "lsp_find_references", lab.cursor());
    talk.ask(2, "lsp_diagnostics", file("main.tiny"));
    lab.await_message("textDocument/didOpen");
    talk.send(json!({ "id": 3, "tool": "lsp_goto_definition", "args": lab.cursor(), "timeout": 0.3 }));
    assert_eq!(talk.receive()["error"]["code"], "timeout");
    lab.release();
    let mut outputs = [(); 2].map(|()| talk.output(&talk.receive()));
    outputs.sort();
    assert_eq!(outputs, [GREETS, "No diagnostics found"]);
}

#[test]
fn a_miss_names_the_identifiers_on_the_line() {
    let lab = Lab::new(GREETING, &[]);
    let reply = lab.talk(&[]).ok("lsp_goto_definition", at("main.tiny", 4, 0));
    assert_eq!(reply["output"], "No definition found");
    assert_eq!(column(&reply["data"]["identifiers"], "name"), json!(["Parser", "parse"]));
}

#[test]
fn context_adds_source_lines_and_says_how_to_see_the_rest() {
    let lab = Lab::new(GREETING, &[]);
    let mut talk = lab.talk(&[]);
    let mut page =
        |more| talk.says("lsp_find_references", with(with(lab.cursor(), json!({ "context": true })), more));
    assert_has(
        &page(json!({ "limit": 2 })),
        &[":\nlib.tiny\n1: fn greet\n4 in Parser.parse: greet\n", "offset 2"],
    );
    assert!(page(json!({ "offset": 2 })).ends_with(":\nmain.tiny\n3 in main: greet greet"));
    lab.write("long.tiny", format!("greet # {}\n", "x".repeat(50_000)));
    assert!(page(json!({})).len() < 1000);
}

#[test]
fn implementations_types_and_sources_are_found() {
    let lab = Lab::new(GREETING, &[]);
    lab.write("more.tiny", "class Reader\n  fn parse\n");
    let (mut talk, parse) = (lab.talk(&[]), at("main.tiny", 4, 9));
    assert_eq!(talk.says("lsp_goto_implementation", parse.clone()), "/w/lib.tiny:3:5\n/w/more.tiny:2:5");
    assert_eq!(talk.says("lsp_goto_type_definition", parse.clone()), "/w/lib.tiny:2:6");
    assert_has(&talk.says("lsp_read_symbol", parse), &["/w/lib.tiny:3", "\n3   fn parse\n4     greet"]);
    let source = talk.data("lsp_read_symbol", at("main.tiny", 4, 2));
    assert_eq!(source["text"], "class Parser\n  fn parse\n    greet");
    assert_eq!(source["location"]["line"], 2);
}

#[test]
fn calls_form_a_tree_that_ends_at_recursion() {
    let lab = Lab::new("//- a.tiny\nfn leaf\nfn middle\n  leaf leaf\nfn top\n  middle top\n", &[]);
    let mut talk = lab.talk(&[]);
    let mut tree = |name, more| {
        let text = talk.says("lsp_calls", with(symbol(name), more));
        text.lines().map(|line| line.split(" /w").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(tree("leaf", json!({ "direction": "incoming" })), ["function middle"]);
    assert_eq!(
        tree("leaf", json!({ "depth": 9 })),
        ["function middle", "  function top", "    function top"]
    );
    assert_eq!(
        tree("top", json!({ "direction": "outgoing", "depth": 2 })),
        ["function middle", "  function leaf", "function top"]
    );
    let calls = &talk.data("lsp_calls", symbol("leaf"))["calls"];
    assert_eq!(column(&calls[0]["sites"], "character"), json!([2, 7]));
}

#[test]
fn an_answer_from_a_server_that_searches_only_part_says_so() {
    let lab = Lab::posing(GREETING, &["pylsp"]);
    for number in 0..40 {
        lab.write(format!("user{number}.tiny"), "# greet\n");
    }
    let reply = lab.talk(&[]).ok("lsp_find_references", lab.cursor());
    assert_eq!(reply["data"]["settled"], "partial");
    assert_has(reply["output"].as_str().unwrap().lines().last().unwrap(), &["only part", "Install"]);
}
