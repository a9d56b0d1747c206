//! Answers that cost less than reading the files: outlines, folds, filters and `lsp_inspect`.

use serde_json::{Value, json};

use super::lab::{Lab, assert_has, column, file, symbol};
use crate::support::with;

const SHOP: &str = "//- src/cart.tiny\nfn total\n  fn scratch\nclass Cart\n  fn close
    total total\n    total\nfn open\n  total
//- src/deep/bill.tiny\nimport cart\nfn send\n  total\n//- a/tests/cart.tiny\nfn checks\n  total\n";

fn for_model(arguments: Value) -> Value {
    with(arguments, json!({ "context": true }))
}

#[test]
fn an_outline_has_signatures_and_no_locals_in_either_shape() {
    for quirks in [&[][..], &["--flat"]] {
        let lab = Lab::new(SHOP, quirks);
        let mut talk = lab.talk(&[]);
        let mut outline = |more| talk.says("lsp_symbols", with(for_model(file("src/cart.tiny")), more));
        assert_eq!(outline(json!({})), "1 fn total\n3 class Cart\n 4 fn close\n7 fn open");
        assert_eq!(outline(json!({ "depth": 0 })), "1 fn total\n3 class Cart\n7 fn open");
        assert_has(&outline(json!({ "locals": true })), &["\n 2 fn scratch\n"]);
        assert_has(&outline(json!({ "limit": 3 })), &["3 class Cart\n7 fn open\nPass offset 3"]);
        assert!(outline(json!({ "offset": 3 })).ends_with("\nin Cart:\n 4 fn close"));
        assert_has(&outline(json!({ "query": "scratch" })), &["No symbols found", "`locals`"]);
    }
}

#[test]
fn a_folder_is_outlined_only_as_far_as_its_page_needs() {
    let lab = Lab::new(SHOP, &[]);
    let mut talk = lab.talk(&[]);
    assert_eq!(
        talk.says("lsp_symbols", for_model(file("."))),
        "src/cart.tiny\n1 fn total\n3 class Cart\n7 fn open\nsrc/deep/bill.tiny\n2 fn send\n\
         a/tests/cart.tiny\n1 fn checks"
    );
    for number in 0..40 {
        lab.write(format!("many/f{number:02}.tiny"), format!("fn f{number}\n"));
    }
    let page = talk.data("lsp_symbols", json!({ "filePath": "many", "limit": 2, "offset": 15 }));
    assert_eq!((column(&page["symbols"], "name"), &page["filesLeft"]), (json!(["f15", "f16"]), &json!(8)));
    assert_eq!(talk.data("lsp_symbols", json!({ "filePath": "many", "limit": 0 }))["total"], 40);
}

#[test]
fn a_long_class_is_folded_and_a_long_function_is_not() {
    let body = "    Big\n".repeat(600);
    let lab = Lab::new(&format!("//- a.tiny\nclass Big\n  fn long\n{body}  fn short\n    Big\n"), &[]);
    let mut talk = lab.talk(&[]);
    let folded = talk.data("lsp_read_symbol", symbol("Big"));
    assert_eq!(folded["text"], "class Big\n  fn long …\n  fn short\n    Big");
    assert_eq!(folded["folded"], json!([{ "line": 3, "endLine": 602 }]));
    assert_has(&talk.says("lsp_read_symbol", symbol("Big")), &["\n603   fn short", "600 lines", "`whole`"]);
    for (arguments, lines) in [(json!({ "symbol": "Big", "whole": true }), 604), (symbol("long"), 601)] {
        assert_eq!(talk.data("lsp_read_symbol", arguments)["text"].as_str().unwrap().lines().count(), lines);
    }
}

#[test]
fn a_model_gets_each_path_once_and_tests_last() {
    let lab = Lab::new(SHOP, &[]);
    assert_eq!(
        lab.talk(&[]).says("lsp_find_references", for_model(symbol("total"))),
        "src/cart.tiny\n1: fn total\n5 in Cart.close: total total\n 6: total\n8 in open: total\n\
         src/deep/bill.tiny\n3 in send: total\na/tests/cart.tiny\n2 in checks: total"
    );
}

#[test]
fn within_is_asked_once_for_each_text_that_is_shown() {
    let lab = Lab::new(SHOP, &[]);
    let mut talk = lab.talk(&[]);
    let mut within = || {
        let arguments = json!({ "filePath": "src/cart.tiny", "line": 1, "character": 3, "limit": 1 });
        column(&talk.data("lsp_find_references", arguments)["locations"], "within")
    };
    let outlined = |name: &str| {
        let requests = lab.received("textDocument/documentSymbol");
        requests.iter().filter(|request| request.to_string().contains(name)).count()
    };
    assert_eq!(within(), json!(["checks"]));
    lab.write("other.tiny", "fn other\n");
    assert_eq!(within(), json!(["checks"]));
    assert_eq!((outlined("tests/cart.tiny"), outlined("bill.tiny")), (1, 0));
    lab.write("a/tests/cart.tiny", "fn proves\n  total\n");
    assert_eq!(within(), json!(["proves"]));
}

#[test]
fn filters_count_what_they_hide() {
    let lab = Lab::new(SHOP, &[]);
    let mut talk = lab.talk(&[]);
    let cases = [
        (json!({ "exclude": "tests" }), 6),
        (json!({ "in": ["src/*.tiny"] }), 5),
        (json!({ "in": ["./src/"], "exclude": ["cart.*"] }), 1),
        (json!({ "in": [lab.root.join("src/deep")] }), 1),
        (json!({ "in": ["deep/**"] }), 0),
    ];
    for (filter, total) in cases {
        let data = talk.data("lsp_find_references", with(symbol("total"), filter.clone()));
        assert_eq!((&data["total"], &data["hidden"]), (&json!(total), &json!(7 - total)), "{filter}");
    }
    let nowhere = json!({ "symbol": "total", "in": "nowhere" });
    assert_has(&talk.says("lsp_find_references", nowhere.clone()), &["No references", "hid 7 locations"]);
    assert_has(&talk.says("lsp_calls", nowhere), &["No calls found", "hid 4 functions"]);
    assert_has(&lab.exits(2, "references total --in [").stderr, &["`in`"]);
    assert_has(&lab.exits(0, "calls total --in src --exclude deep").stdout, &["Cart.close"]);
}

#[test]
fn an_inspection_keeps_its_budget_and_says_what_it_left_out() {
    let lab = Lab::new(SHOP, &[]);
    let mut talk = lab.talk(&[]);
    let whole = talk.says("lsp_inspect", symbol("total"));
    assert_has(
        &whole,
        &["About total", "fn scratch", "in Cart.close", "Tests (1)\na/tests/cart.tiny\n2 in checks"],
    );
    assert!(!whole.contains("Left out"), "{whole}");
    for number in 0..150 {
        lab.write(format!("users/user{number}.tiny"), format!("fn user{number}\n  total\n"));
    }
    for budget in [1000, 1777, 4000] {
        let reply = talk.ok("lsp_inspect", json!({ "symbol": "total", "budget": budget }));
        let (text, data) = (reply["output"].as_str().unwrap(), &reply["data"]);
        assert!((budget / 2..=budget).contains(&text.len()), "{text}");
        assert_has(text, &["About total", "fn scratch", "in checks", "Left out"]);
        let shown = data["users"].as_array().unwrap().len();
        assert_eq!(data["leftOut"], json!({ "users": 155 - shown }));
    }
    assert_eq!(talk.says("lsp_inspect", json!({ "symbol": "total", "budget": 10 })).chars().count(), 10);
    assert_eq!(talk.data("lsp_inspect", json!({ "symbol": "total", "budget": 0 }))["leftOut"], json!({}));
}
