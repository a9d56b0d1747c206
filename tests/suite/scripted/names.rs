//! Symbols given by name in place of a position.

use serde_json::json;

use super::lab::{Lab, assert_has, column, entry, symbol};
use crate::support::with;

const TWO_PARSERS: &str = "\
//- text/json.tiny
class Parser
  fn parse
fn load
//- text/yaml.tiny
class Reader
  fn parse
  fn close
  fn close
//- main.tiny
# load
load Parser.parse
Reader.parse load
";

#[test]
fn each_way_to_name_a_symbol() {
    for shape in ["--nested", "--flat"] {
        let lab = Lab::new(TWO_PARSERS, &[shape]);
        let cases = [
            (symbol("load"), "json.tiny:3:3"),
            (symbol("Parser.parse"), "json.tiny:2:5"),
            (symbol("Reader::parse"), "yaml.tiny:2:5"),
            (symbol("json.load"), "json.tiny:3:3"),
            (symbol("text.yaml.Reader.parse"), "yaml.tiny:2:5"),
            (json!({ "symbol": "parse", "filePath": "text/yaml.tiny" }), "yaml.tiny:2:5"),
            (json!({ "symbol": "load", "filePath": "main.tiny" }), "json.tiny:3:3"),
            (json!({ "symbol": "Reader.parse", "filePath": "main.tiny" }), "yaml.tiny:2:5"),
            (json!({ "symbol": "parse", "filePath": "main.tiny", "line": 2 }), "json.tiny:2:5"),
        ];
        for (arguments, place) in cases {
            let found = lab.talk(&[]).says("lsp_goto_definition", arguments.clone());
            assert_eq!(found, format!("/w/text/{place}"), "{arguments} {shape}");
        }
        assert_eq!(lab.talk(&[]).says("lsp_hover", symbol("close")), "About Reader.close");
    }
}

#[test]
fn an_ambiguous_name_lists_candidates_that_can_be_passed_back() {
    let lab = Lab::new(TWO_PARSERS, &[]);
    let (before, mut talk) = (lab.snapshot(), lab.talk(&[]));
    for arguments in [symbol("parse"), json!({ "symbol": "parse", "filePath": "main.tiny" })] {
        let message =
            talk.fails("ambiguous_symbol", "lsp_rename", with(arguments, json!({ "newName": "scan" })));
        let candidates = message.lines().skip(1).map(|line| line.split(' ').next().unwrap());
        let meant: Vec<_> = candidates.map(|candidate| talk.says("lsp_hover", symbol(candidate))).collect();
        assert_eq!(meant, ["About Parser.parse", "About Reader.parse"]);
    }
    assert_eq!(lab.snapshot(), before);
}

#[test]
fn two_symbols_on_one_line_can_be_told_apart() {
    let lab = Lab::new(TWO_PARSERS, &[]);
    lab.write("main.tiny", "Parser.parse Reader.parse\n");
    let (mut talk, line) = (lab.talk(&[]), json!({ "filePath": "main.tiny", "line": 1 }));
    talk.fails("ambiguous_symbol", "lsp_hover", with(symbol("parse"), line.clone()));
    assert_eq!(talk.says("lsp_hover", with(symbol("Reader.parse"), line)), "About Reader.parse");
}

#[test]
fn a_miss_suggests_near_names_and_never_guesses() {
    let lab = Lab::new(TWO_PARSERS, &[]);
    let mut talk = lab.talk(&[]);
    assert_has(&talk.fails("symbol_not_found", "lsp_hover", symbol("Parsre")), &["Parser"]);
    let misses = [
        symbol("Parser.close"),
        json!({ "symbol": "Reader.load", "filePath": "main.tiny" }),
        json!({ "symbol": "Reader", "filePath": "main.tiny", "line": 2 }),
    ];
    for arguments in misses {
        talk.fails("symbol_not_found", "lsp_hover", arguments);
    }
}

#[test]
fn only_languages_that_mention_the_name_are_started() {
    let lab = Lab::bare("//- a.tiny\nfn lone\nfn both\n//- b.go\nclass Other\n  fn both\n");
    lab.configure(json!({ "tiny": entry("tiny", &[]), "second": entry("go", &[]) }));
    let mut talk = lab.talk(&[]);
    talk.ok("lsp_hover", symbol("lone"));
    assert_eq!(column(&talk.data("lsp_status", json!({}))["servers"], "name"), json!(["tiny"]));
    assert_has(&talk.fails("ambiguous_symbol", "lsp_hover", symbol("both")), &["a.tiny:2", "b.go:2"]);
}

#[test]
fn a_language_that_cannot_be_searched_is_not_taken_to_lack_the_name() {
    let lab = Lab::new("//- a.tiny\nfn both\n//- go.mod\n//- b.go\nfn both\nfn lone\n", &[]);
    let mut talk = lab.talk(&[]);
    talk.fails("server_not_found", "lsp_hover", symbol("lone"));
    assert_eq!(talk.data("lsp_find_references", symbol("both"))["settled"], "partial");
    let lab = Lab::new("//- a.tiny\nfn lone\n", &["--without=documentSymbolProvider"]);
    assert_has(&lab.talk(&[]).fails("unsupported", "lsp_hover", symbol("lone")), &["no outlines"]);
}

#[test]
fn a_file_or_folder_never_stands_in_for_a_class_of_its_name() {
    let fixture = "//- Parser.tiny\nfn load\nclass Reader\n  fn close\n//- Parser/more.tiny\nfn open\n//- main.tiny\nload\n";
    let lab = Lab::new(fixture, &[]);
    let mut talk = lab.talk(&[]);
    let names = ["Parser.load", "Parser.close", "Parser.open"];
    for name in names {
        talk.ok("lsp_hover", symbol(name));
    }
    lab.write("elsewhere.tiny", "class Parser\n  fn parse\n");
    for name in names.into_iter().chain(["Parser.tiny:Parser.close", "main.tiny:Parser.load"]) {
        talk.fails("symbol_not_found", "lsp_hover", symbol(name));
    }
    lab.write("elsewhere.tiny", "class Parser\n  fn load\n");
    assert_eq!(talk.says("lsp_hover", symbol("Parser.load")), "About Parser.load");
}

#[test]
fn a_folder_above_the_workspace_qualifies_nothing() {
    let lab = Lab::new(TWO_PARSERS, &[]);
    lab.talk(&[]).fails("symbol_not_found", "lsp_hover", symbol("app.load"));
}

#[test]
fn many_mentions_of_one_symbol_hide_no_second() {
    let lab = Lab::new(TWO_PARSERS, &[]);
    lab.write("main.tiny", "Parser.parse\n".repeat(500) + "Reader.parse\n");
    assert_has(
        &lab.talk(&[]).fails("ambiguous_symbol", "lsp_hover", symbol("main.tiny:parse")),
        &["2 symbols"],
    );
}

#[test]
fn mentions_that_were_not_examined_are_admitted_and_stop_a_rename() {
    let lab = Lab::new(TWO_PARSERS, &[]);
    lab.write("main.tiny", format!("Parser.parse\n{}Reader.parse\n", "# parse\n".repeat(300)));
    let (mut talk, name) = (lab.talk(&[]), symbol("main.tiny:parse"));
    assert_has(&talk.says("lsp_hover", name.clone()), &["About Parser.parse", "Note: ", "not examined"]);
    talk.fails("ambiguous_symbol", "lsp_rename", with(name, json!({ "newName": "scan" })));
}
