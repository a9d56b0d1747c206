//! Uses that no server ties to their symbol, and that no checker would miss.

use super::*;

/// The refusal of a rename with the default options.
#[track_caller]
fn refusal(client: &mut Client, symbol: &str, new: &str) -> String {
    client.fails("edit_refused", "lsp_rename", json!({ "symbol": symbol, "newName": new }))
}

#[track_caller]
fn settle(client: &mut Client, symbol: &str, new: &str, unresolved: &str) {
    let reply =
        client.ok("lsp_rename", json!({ "symbol": symbol, "newName": new, "unresolved": unresolved }));
    assert_eq!(reply["data"]["verified"], true, "{reply}");
}

#[test]
fn a_dollar_is_a_letter_in_scripts() {
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\nexport class Bus { send() {} $emit() {} data$ = 1 }
export function use(bus: any) { bus.send(); bus.$emit(); bus.emit(); bus.data$; }";
    on_each(&["tsc"], fixture, |project| {
        let mut client = project.serve(&[]);
        let reply = client.ok("lsp_find_references", json!({ "symbol": "Bus.$emit" }));
        assert_eq!(reply["data"]["mentionCounts"]["unresolved"], 1, "{reply}");
        for (old, new) in [("Bus.send", "$send"), ("Bus.$emit", "fire"), ("Bus.data$", "rows$")] {
            assert!(refusal(&mut client, old, new).contains("a.ts:2"));
            settle(&mut client, old, new, "change");
        }
        assert!(project.read("a.ts").contains("bus.$send(); bus.fire(); bus.emit(); bus.rows$;"));
    });
}

#[test]
fn what_typescript_matches_by_name_alone_stops_a_rename() {
    let fixture = "//- tsconfig.json\n{}
//- plugin.ts\nexport interface Plugin { name: string; onDone?(): void }\nexport function run(plugin: Plugin) {}
//- log.ts\nexport class Log { name = ''; onDone() {} flush() {} }\nexport function total() {}
//- main.ts\nimport { run } from './plugin';\nimport { Log } from './log';\nrun(new Log());
declare const loaded: any;\nconst { total } = loaded;\nconst key = 'flush';\nloaded[key]();";
    on_each(&["tsc"], fixture, |project| {
        let mut client = project.serve(&[]);
        let doubts = [
            ("Plugin.onDone", "log.ts:1"),
            ("Log.onDone", "plugin.ts:1"),
            ("log.ts:total", "main.ts:5"),
            ("Log.flush", "main.ts:6"),
        ];
        for (symbol, line) in doubts {
            let message = refusal(&mut client, symbol, "other");
            assert!(message.contains(line), "{message}");
        }
    });
}

#[test]
fn python_reaches_names_through_fixtures_keys_and_commands() {
    let fixture = "//- conftest.py\nimport pytest\n@pytest.fixture\ndef store(): ...
//- helpers.py\nimport pytest\n@pytest.fixture\ndef user(store): ...
//- cart.py\nfrom dataclasses import dataclass\n@dataclass\nclass Cart:\n    total: int
row = {'total': 1}\nCart(**row)\ndef launch(): ...
class Base:\n    def __init__(self):\n        self.size = 1\nclass Heir(Base):\n    def fill(self):\n        self.extra = 2
//- Makefile\nrun:\n\tpython -c 'from cart import launch; launch()'";
    on_each(&["ty"], fixture, |project| {
        let mut client = project.serve(&[]);
        let doubts = [
            ("conftest.py:store", "other", "helpers.py:3"),
            ("Cart.total", "other", "cart.py:5"),
            ("launch", "other", "Makefile:2"),
            ("Base.size", "extra", "already in use"),
        ];
        for (symbol, new, part) in doubts {
            let message = refusal(&mut client, symbol, new);
            assert!(message.contains(part), "{message}");
        }
    });
}

#[test]
fn go_ties_names_to_assertions_examples_and_the_linker() {
    let fixture =
        "//- go.mod\nmodule shop\n\ngo 1.21\n//- Makefile\nall:\n\tgo build -ldflags '-X shop.version=1'
//- a.go\npackage shop\nimport _ \"io\"\nvar version = \"\"\ntype Buf struct{}\nfunc (b *Buf) Drain() {}
func (b *Buf) Close() error { return nil }\nfunc Total() {}
func Empty(v any) { v.(interface{ Drain() }).Drain() }
//- a_test.go\npackage shop\nfunc ExampleTotal_twice() {}\nfunc ExampleBuf_Close() {}";
    on_each(&["gopls"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert!(refusal(&mut client, "Buf.Drain", "Spill").contains("a.go:8"));
        assert!(refusal(&mut client, "version", "release").contains("Makefile:2"));
        assert!(refusal(&mut client, "Buf.Close", "Shut").contains("keep"));
        settle(&mut client, "Buf.Close", "Shut", "keep");
        settle(&mut client, "Total", "Sum", "refuse");
        assert!(project.read("a_test.go").contains("ExampleSum_twice() {}\nfunc ExampleBuf_Shut()"));
    });
}

#[test]
fn a_file_that_go_embeds_is_missed_at_once() {
    let fixture = "//- go.mod\nmodule shop\n\ngo 1.21\n//- static/a.txt\nA
//- a.go\npackage shop\nimport \"embed\"\n//go:embed static\nvar Files embed.FS";
    on_each(&["gopls"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert_eq!(errors(&mut client, "a.go"), "");
        fs::remove_file(project.root.join("static/a.txt")).unwrap();
        assert_error(&mut client, "a.go", "static");
    });
}

#[test]
fn a_macro_is_renamed_by_its_mentions() {
    let fixture = "//- a.h\n#define LIMIT 3\n//- a.c\n#include \"a.h\"\nint main(void) { return $0LIMIT; }";
    on_each(&["clangd"], fixture, |project| {
        installed::write_compilation_database(project, "build", &["a.c"]);
        rename(project, &mut project.serve(&[]), "MOST");
        assert_eq!((mentions(project, "MOST").len(), mentions(project, "LIMIT").len()), (2, 0));
    });
}

#[test]
fn a_namespace_is_renamed_in_all_its_blocks() {
    let fixture = "//- a.h\nnamespace geo { int area(); }\nnamespace other::geo { int side(); }
//- a.cpp\n#include \"a.h\"\nnamespace geo { int area() { return other::geo::side(); } }
//- b.cpp\nnamespace geo::solid { int volume(); }\nusing namespace geo;\nint n = geo::solid::volume();
//- c.cpp\n#include \"a.h\"\nint main() { return $0geo::area(); }";
    on_each(&["clangd"], fixture, |project| {
        installed::write_compilation_database(project, "build", &["a.cpp", "b.cpp", "c.cpp"]);
        rename(project, &mut project.serve(&[]), "shapes");
        assert_eq!((mentions(project, "shapes").len(), mentions(project, "geo").len()), (6, 2));
    });
}

#[test]
fn a_module_s_own_variable_is_not_the_method_of_its_name() {
    let fixture = "//- package.json\n{}\n//- a.js\nvar $0resolve = require('path').resolve;
exports.find = function (view) { view.resolve = function () { return resolve('a'); }; view.resolve(); };";
    on_each(&["tsc"], fixture, |project| {
        rename(project, &mut project.serve(&[]), "locate");
        assert_eq!((mentions(project, "locate").len(), mentions(project, "resolve").len()), (2, 3));
    });
}

#[test]
fn the_name_of_a_function_that_is_an_argument_is_its_own() {
    let fixture = "//- package.json\n{}\n//- a.js\nprocess.on('tick', function $0tick() { tick(); });
//- b.js\nexports.read = (clock) => clock.tick;";
    on_each(&["tsc"], fixture, |project| {
        rename(project, &mut project.serve(&[]), "again");
        assert_eq!((mentions(project, "again").len(), mentions(project, "tick").len()), (2, 2));
    });
}

#[test]
fn a_member_that_an_assignment_takes_apart_keeps_its_variable() {
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\nexport interface Options { limit?: number }
export function read(options: unknown) {\n  let limit;\n  ({ limit } = options as Options);\n  return limit;\n}";
    on_each(&["tsc", "typescript-language-server"], fixture, |project| {
        settle(&mut project.serve(&[]), "Options.limit", "most", "change");
        assert!(project.read("a.ts").contains("({ most: limit } = options"));
    });
}

#[test]
fn what_a_base_leaves_to_its_heirs_is_one_symbol() {
    let fixture = "//- a.py\nclass Signal:\n    def wave(self): return self.greet()
class Sine(Signal):\n    def $0greet(self): return 1
//- b.py\nfrom a import Signal\nclass Noise(Signal):\n    def greet(self): return 2";
    on_each(&["ty", "pyright"], fixture, |project| assert_renames_all(project, &mut project.serve(&[])));
}

#[test]
fn a_name_that_is_put_together_stops_a_rename_and_can_only_be_kept() {
    let python = "//- a.py\nclass Walker:\n    def visit(self, kind):\n        name = 'visit_{}'.format(kind)
        return getattr(self, name)()\n    def visit_call(self): ...\n    def leave_call(self): ...";
    let script = "//- tsconfig.json\n{}\n//- a.ts\nexport class Walker {\nvisit(kind: string) {
const name = `visit_${kind}`;\nreturn this[name](); }\nvisit_call() {}\nleave_call() {} }";
    for (server, fixture) in [("ty", python), ("tsc", script)] {
        on_each(&[server], fixture, |project| {
            let mut client = project.serve(&[]);
            client.ok("lsp_rename", json!({ "symbol": "Walker.leave_call", "newName": "leave" }));
            assert!(refusal(&mut client, "Walker.visit_call", "other").contains(":3:"));
            let change = json!({ "symbol": "Walker.visit_call", "newName": "other", "unresolved": "change" });
            assert!(client.fails("edit_refused", "lsp_rename", change).contains("put together"));
            settle(&mut client, "Walker.visit_call", "other", "keep");
        });
    }
}

#[test]
fn a_key_that_nothing_reads_may_be_a_library_s() {
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\nconst store = {\nremoveItem() {},\nsize: 1,\n};
Object.defineProperty(globalThis, 'store', { value: store });\nexport const size = store.size;";
    on_each(&["tsc"], fixture, |project| {
        let mut client = project.serve(&[]);
        client.ok("lsp_rename", json!({ "symbol": "a.ts:3:size", "newName": "length" }));
        assert!(refusal(&mut client, "a.ts:2:removeItem", "drop").contains("a library may"));
        settle(&mut client, "a.ts:2:removeItem", "drop", "keep");
    });
}
