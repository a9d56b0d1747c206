//! Formatting in a project that has a style of its own.

use serde_json::json;

use super::lab::{Lab, assert_has, entry};

const FORMATTING: &str = "textDocument/formatting";

#[test]
fn the_server_is_given_what_editorconfig_says() {
    let lab = Lab::new("//- ../.editorconfig\n[*]\ntrim_trailing_whitespace = false\n", &[]);
    lab.write(
        ".editorconfig",
        "\u{feff}root = true\r\n[*]\r\nindent_size = 3\r\n[/tabs/**.tiny]\r\nindent_style = tab\r\n",
    );
    lab.write(
        "tabs/in/.editorconfig",
        "[*]\nindent_size = tab\ntab_width = 8\ntrim_trailing_whitespace = true\n",
    );
    lab.write("free/.editorconfig", "[*]\nindent_size = unset\n");
    let cases = [
        ("a.tiny", json!([3, true, null])),
        ("tabs/a.tiny", json!([3, false, null])),
        ("tabs/in/a.tiny", json!([8, false, true])),
        ("free/a.tiny", json!([2, true, null])),
    ];
    for (path, expected) in cases {
        lab.write(path, "fn a\n  a\n");
        lab.exits(0, &format!("format {path}"));
        let options = &lab.await_message(FORMATTING)["options"];
        let given = json!([options["tabSize"], options["insertSpaces"], options["trimTrailingWhitespace"]]);
        assert_eq!(given, expected, "{path}");
    }
    lab.write(".editorconfig", "[*]\nindent_size = 3\nnonsense\n");
    assert_has(&lab.exits(2, "format a.tiny").stderr, &[".editorconfig:3"]);
}

#[test]
fn a_final_newline_is_added_though_the_server_adds_none() {
    let lab = Lab::new(
        "//- .editorconfig\n[*]\ninsert_final_newline = true\n",
        &[&format!("--reply={FORMATTING}=[]")],
    );
    for (before, after) in [("fn a\r\nfn é", "fn a\r\nfn é\r\n"), ("fn a\n", "fn a\n"), ("", "")] {
        lab.write("a.tiny", before);
        lab.exits(0, "format a.tiny");
        assert_eq!(lab.read("a.tiny"), after);
    }
}

#[test]
fn only_the_project_s_own_formatter_is_used() {
    let lab = Lab::bare("//- web/package.json\n{ \"prettier\": {} }\n");
    lab.configure(json!({ "tiny": entry("ts", &[]) }));
    for path in ["free.ts", "web/src/a.ts", "web/$it's.ts"] {
        lab.write(path, "fn a  \n");
    }
    assert_has(&lab.exits(2, "format web/src/a.ts").stderr, &["é/web, run: npx prettier --write src/a.ts"]);
    assert_has(&lab.exits(2, "format web/$it's.ts").stderr, &[r"--write './$it'\''s.ts'"]);
    assert_eq!(lab.starts(), 0);
    lab.exits(0, "format free.ts");
    assert_eq!([lab.read("free.ts"), lab.read("web/src/a.ts")], ["fn a\n", "fn a  \n"]);

    let idle = entry("ts", &[&format!("--reply={FORMATTING}=[]")]);
    lab.configure(json!({ "first": idle, "prettier": entry("ts", &[]) }));
    lab.exits(0, "format web/src/a.ts");
    assert_eq!(lab.read("web/src/a.ts"), "fn a\n");
}
