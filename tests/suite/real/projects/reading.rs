//! Signatures, importers and calls, as each language and its servers give them.

use super::*;

fn for_model(client: &mut Client, tool: &str, arguments: Value) -> String {
    client.ok(tool, with(arguments, json!({ "context": true })))["output"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_importers(project: &Project, client: &mut Client, file: &str, expected: &[&str]) {
    let reply = client.ok("lsp_find_references", json!({ "filePath": file }));
    let place = |at: &Value| {
        let path = Path::new(at["path"].as_str().unwrap()).strip_prefix(&project.root).unwrap();
        format!("{}:{}", path.display(), at["line"])
    };
    assert_eq!(items(&reply, "locations").iter().map(place).collect::<Vec<_>>(), expected);
    assert_eq!(reply["data"]["settled"], "confirmed", "{reply}");
}

#[test]
fn python() {
    let fixture = "//- pyproject.toml\n//- shop/__init__.py\n//- shop/cart.py\nimport os\n\
    class Cart:
    def total(\n        self, tax: int\n    ) -> int:
        part = len(os.sep)\n        return part + self.fee()
    def fee(self) -> int:\n        return 1\ndef key(x):\n    return x\nsorted([1], key=key)
//- shop/bill.py\nfrom . import cart\nfrom .cart import Cart
//- main.py\nimport shop.cart\nfrom shop import bill, cart
//- other/__init__.py\n//- other/cart.py\n//- other/use.py\nfrom . import cart";
    on_each(&["ty", "pyright"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert_eq!(
            for_model(&mut client, "lsp_symbols", json!({ "filePath": "shop/cart.py" })),
            "2 class Cart\n 3 def total(self, tax: int) -> int\n 8 def fee(self) -> int\n10 def key(x)"
        );
        let importers = ["main.py:1", "main.py:2", "shop/bill.py:1", "shop/bill.py:2"];
        assert_importers(project, &mut client, "shop/cart.py", &importers);

        let outgoing = json!({ "symbol": "Cart.total", "direction": "outgoing" });
        let callees = for_model(&mut client, "lsp_calls", outgoing.clone());
        assert!(
            callees.starts_with("shop/cart.py\n8 Cart.fee ") && !callees.contains("builtins"),
            "{callees}"
        );
        let all = for_model(&mut client, "lsp_calls", with(outgoing, json!({ "external": true })));
        assert!(all.contains("builtins"), "{all}");
        let callers = for_model(&mut client, "lsp_calls", json!({ "symbol": "shop/cart.py:10:key" }));
        assert!(callers.contains("as a value") && callers.contains("shop/cart.py:12"), "{callers}");
    });
}

#[test]
fn typescript() {
    let fixture = "//- tsconfig.json\n{ \"compilerOptions\": { \"paths\": { \"@/*\": [\"./src/*\"] } } }
//- src/cart.ts\nimport { fee } from './fee';\nexport const total = (prices: number[]) => {
  const sum = prices.map((price) => price + fee);\n  return sum;\n};\nexport interface Payer { pay(): void }
export class Card implements Payer {\n  pay(): void {}\n}\n//- src/fee.ts\nexport const fee = 1;
//- src/bill.ts\nexport { total } from '@/cart';\n//- lib/cart.ts\nexport {};
//- lib/use.ts\nimport './cart';";
    on_each(&["tsc", "typescript-language-server"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert_eq!(
            for_model(&mut client, "lsp_symbols", json!({ "filePath": "src/cart.ts" })),
            "2 export const total = (prices: number[]) =>\n6 export interface Payer\n 6 pay(): void\n\
             7 export class Card implements Payer\n 8 pay(): void"
        );
        assert_importers(project, &mut client, "src/cart.ts", &["src/bill.ts:1"]);
        let report = for_model(&mut client, "lsp_inspect", json!({ "symbol": "Payer.pay" }));
        assert!(report.contains("overrides (1)\nsrc/cart.ts\n8 in Card: pay(): void {}"), "{report}");
    });
}

#[test]
fn go() {
    let fixture = "//- go.mod\nmodule shop\n\ngo 1.21\n//- cart/cart.go\npackage cart\ntype Cart struct{}
func (c *Cart) Total() int {\n\treturn Fee()\n}\n//- cart/fee.go\npackage cart\nfunc Fee() int { return 1 }
//- main.go\npackage main\nimport \"shop/cart\"\nfunc main() { cart.Fee() }";
    on_each(&["gopls"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert_importers(project, &mut client, "cart/fee.go", &["main.go:2"]);
        let uses = for_model(&mut client, "lsp_find_references", json!({ "symbol": "Fee" }));
        assert!(uses.starts_with("cart/cart.go\n4 in Cart.Total: return Fee()\n"), "{uses}");
    });
}

#[test]
fn rust() {
    let fixture = "//- Cargo.toml\n[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"
//- src/lib.rs\nmod bill;\nmod cart;\n//- src/bill.rs\nuse crate::{\n    cart::total,\n};\npub struct Bill;
impl Default for Bill {\n    fn default() -> Bill {\n        let cart = total();\n        Bill\n    }\n}
//- src/cart.rs\npub fn total() {}\n#[cfg(test)]\nmod tests {
    #[test]\n    fn adds() {\n        super::total();\n    }\n}";
    on_each(&["rust-analyzer"], fixture, |project| {
        let mut client = project.serve(&[]);
        assert_importers(project, &mut client, "src/cart.rs", &["src/bill.rs:2", "src/lib.rs:2"]);
        let report = for_model(&mut client, "lsp_inspect", json!({ "symbol": "total" }));
        assert!(report.contains("Users (1)\nsrc/bill.rs\n7 in Bill.default: "), "{report}");
        assert!(report.contains("Tests (1)\nsrc/cart.rs\n6 in tests.adds: "), "{report}");
    });
}

#[test]
fn c() {
    let fixture =
        "//- cart.h\nint total(void);\n//- main.c\n#include \"cart.h\"\n//- other/cart.h\nint other;
//- other/use.c\n#include \"cart.h\"\n//- far/use.c\n#include \"../cart.h\"";
    on_each(&["clangd"], fixture, |project| {
        installed::write_compilation_database(project, "", &["main.c", "other/use.c", "far/use.c"]);
        assert_importers(project, &mut project.serve(&[]), "cart.h", &["far/use.c:1", "main.c:1"]);
    });
}

#[test]
fn a_use_is_placed_alike_whether_its_file_is_open_or_not() {
    let fixture = "//- tsconfig.json\n{}\n//- fee.ts\nexport const $0fee = 1;\n//- cart.ts\nimport { fee } from './fee';
export namespace Shop {\n  export class Cart {\n    base = fee;\n    get total() { return [1].map(() => fee); }\n  }\n}
export namespace Shop { export function owed() { const sum = fee; return sum; } }
export const later = () => fee;\n[1].map(function () { return fee; });";
    on_each(&["typescript-language-server"], fixture, |project| {
        let places = |opens: bool| {
            let mut client = project.serve(&[]);
            if opens {
                client.ok("lsp_symbols", json!({ "filePath": "cart.ts" }));
            }
            let reply = client.ok("lsp_find_references", project.cursor());
            Value::from_iter(items(&reply, "locations").iter().map(|each| each["within"].clone()))
        };
        let expected =
            json!([null, "Shop.Cart.base", "Shop.Cart.total", "Shop.owed", "later", "map() callback", null]);
        assert_eq!([places(false), places(true)], [expected.clone(), expected]);
    });
}

#[test]
fn a_function_that_is_called_without_its_name_is_not_shown_as_unused() {
    let fixture =
        "//- a.py\nclass Box:\n    def __init__(self, size): ...\n    def __getitem__(self, key): ...
//- b.py\nfrom a import Box\ndef first():\n    return Box(1)[0]";
    on_each(&["pyright"], fixture, |project| {
        let mut client = project.serve(&[]);
        for tool in ["lsp_calls", "lsp_inspect"] {
            let text = for_model(&mut client, tool, json!({ "symbol": "Box.__init__" }));
            assert!(text.contains("return Box(1)[0]"), "{text}");
            let reply = client.ok(tool, json!({ "symbol": "Box.__getitem__" }));
            assert_eq!(reply["data"]["settled"], "partial", "{reply}");
        }
    });
}

#[test]
fn a_function_that_is_passed_on_is_not_shown_as_called() {
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\nexport class Clock { tick() {} }
export function start(clock: Clock) { [1].map(clock.tick); }
export const api = { load: (id: number) => id, size: 1 };\nexport function make() { class Inner {} }";
    on_each(&["tsc"], fixture, |project| {
        let mut client = project.serve(&[]);
        let callers = for_model(&mut client, "lsp_calls", json!({ "symbol": "Clock.tick" }));
        assert!(callers.contains("as a value") && !callers.contains("call at"), "{callers}");
        let outline = for_model(&mut client, "lsp_symbols", json!({ "filePath": "a.ts" }));
        assert!(outline.contains("\n 3 load") && outline.contains("1 type inside"), "{outline}");
    });
}
