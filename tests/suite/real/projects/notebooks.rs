//! Python in notebooks, and in scripts without an extension.

use super::*;

const CHECKERS: &[&str] = &["pyright", "ty"];

const FILES: &str = r##"
//- pyproject.toml
//- words.py
def $0greet(name: str) -> str:
    return name
//- report
#!/usr/bin/env python3
from words import greet
print(greet("all"))
//- study.ipynb
{
 "cells": [
  { "cell_type": "markdown", "source": ["# Caf\u00e9"] },
  {
   "cell_type": "code",
   "outputs": [{ "text": ["done\n"] }],
   "source": [
    "%matplotlib inline\n",
    "import asyncio\n",
    "from words import greet\n",
    "await asyncio.sleep(0)\n",
    "display(\"\ud83e\udd80é\" + greet(\"you\"))"
   ]
  },
  { "cell_type": "code", "source": "if True:\n    greet(name=\"me\")" }
 ],
 "metadata": { "language_info": { "name": "python" } }
}
"##;

#[test]
fn they_are_searched_and_change_only_in_the_name() {
    on_each(CHECKERS, FILES, |project| {
        let (notebook, mut client) = (project.read("study.ipynb"), project.serve(&[]));
        assert_finds_all(project, &mut client);
        assert_renames_all(project, &mut client);
        assert_eq!(project.read("study.ipynb"), notebook.replace("greet", "salute"));

        client.ok("lsp_rename", json!({ "symbol": "study.ipynb:12:salute", "newName": "greet" }));
        assert_eq!(project.read("study.ipynb"), notebook);
    });
}

#[test]
fn a_signature_changes_in_their_code() {
    on_each(CHECKERS, FILES, |project| {
        let (notebook, mut client) = (project.read("study.ipynb"), project.serve(&[]));
        let add = json!({ "add": "mark: str", "value": "\"!\"", "at": 1 });
        client.ok("lsp_change_signature", with(project.cursor(), add));
        assert_eq!(project.read("study.ipynb"), notebook.replace("greet(", r#"greet(\"!\", "#));
        client.ok("lsp_change_signature", with(project.cursor(), json!({ "remove": "mark" })));
        assert_eq!(project.read("study.ipynb"), notebook);
    });
}

#[test]
fn a_symbol_is_deleted_from_their_code() {
    let notebook = r#"{"cells": [{"cell_type": "code", "source": ["from words import greet\n", "a = 1"]},
        {"cell_type": "code", "source": ["b = 2\n", "def idle():\n", "    return \"c\""]}]}"#;
    let files = format!("//- pyproject.toml\n//- words.py\ndef $0greet(): ...\n//- a.ipynb\n{notebook}");
    on_each(&["ty"], &files, |project| {
        let mut client = project.serve(&[]);
        client.ok("lsp_delete_symbol", project.cursor());
        client.ok("lsp_delete_symbol", json!({ "symbol": "a.ipynb:idle" }));
        let saved: Value = serde_json::from_str(&project.read("a.ipynb")).unwrap();
        let code = |cell: &Value| {
            cell["source"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect::<String>()
        };
        assert_eq!([code(&saved["cells"][0]), code(&saved["cells"][1])], ["a = 1", "b = 2\n"]);
    });
}

#[test]
fn they_are_checked() {
    on_each(CHECKERS, FILES, |project| {
        let clean = project.run(&["check"]);
        assert_eq!(clean.code, Some(0), "{clean:?}");
        project.write("words.py", "def greet(name: int) -> str:\n    return str(name)\n");
        let broken = project.run(&["check"]);
        assert!(
            broken.stdout.contains("report:3:") && broken.stdout.contains("study.ipynb:12:"),
            "{broken:?}"
        );
        project.write("study.ipynb", "{ \"cells\": [");
        assert_error(&mut project.serve(&[]), "study.ipynb", "not a valid notebook");
    });
}

#[test]
fn use_in_a_command_or_by_a_string_stops_a_rename() {
    for line in ["%time greet('a')", r#"getattr(asyncio, \"greet\")"#] {
        on_each(&["ty"], &FILES.replace("%matplotlib inline", line), |project| {
            let arguments = with(project.cursor(), json!({ "newName": "salute" }));
            let message = project.serve(&[]).fails("edit_refused", "lsp_rename", arguments);
            assert!(message.contains("study.ipynb:8"), "{message}");
        });
    }
}
