//! Reading and rewriting argument lists, without a server.

use std::sync::Arc;

use super::call::Call;
use super::header::{Change, Header, added_by};
use crate::analysis::audit::Site;
use crate::dialect::grammar::{Entry, List, Rewrite};
use crate::dialect::grammar_of;
use crate::dialect::syntax::Source;

/// Arguments that hold commas and brackets of their own, for each language.
#[rustfmt::skip]
const ARGUMENTS: [(&str, &[&str]); 7] = [
    ("a.ts", &[
        "`a,${b, c},${`)`}`", "/[,(]/g", "new Map<string, number>()", "x as Map<A, B>", "a < b", "c > d",
        "<A, B>(a: A, b: B): Map<A, B> => a", "{ a, b: [1, 2] }", "...rest", "'),'", "a << b", "c >= d",
    ]),
    ("a.tsx", &["<A b={1, 2}>x, y<B />, z</A>", "<>a, b</>", "<T,>(a: T) => a", "a < b", "c > d"]),
    ("a.py", &[
        "lambda a, b=(1, 2): a", "f\"{a:,} {b[1, 2]}\"", "'''a,\n)'''", "k={1: 2, 3: 4}", "*a", "a < b",
        "c > (d)",
        "[x for x, y in z]",
    ]),
    ("a.go", &[
        "func(a, b int) (int, error) { return a, nil }", "`,)`", "','", "P[int, string]{1, 2}", "<-c", "a > b",
    ]),
    ("a.rs", &[
        "|a, b| a | b", "move |a: Map<A, B>, b| a", "|| 1", "Map::<A, B>::new()", "<A as B<C, D>>::f()",
        "a | b",
        "r#\"\",)\"#", "','", "&'a x", "a < b", "c > d", "x as *const Map<A, B>",
    ]),
    ("a.cpp", &[
        "std::pair<int, int>{1, 2}", "make<A, B<C, D>>(1)", "[a, b](int c, int d) { return c; }",
        "R\"(\",)\"",
        "a < b", "p->c > d", "a<b", "','",
    ]),
    ("A.java", &[
        "new HashMap<String, List<int[]>>()", "Maps.<A, B>of()", "(a, b) -> a", "new int[] {1, 2}",
        "a < b", "c > d",
        "x instanceof Map<?, ?> m", "\"\"\"\n,)\"\"\"",
    ]),
];

/// A call of `f` with a random layout.
fn random_call(random: &mut fastrand::Rng, file: &str, arguments: &[&str]) -> String {
    let comments: &[&str] = if file.ends_with(".py") { &[" # ),\n"] } else { &[" // ),\n", " /* ,( */ "] };
    let gaps = [&["", " ", "\n  ", "\r\n\t"], comments].concat();
    let mut text = "f(".to_owned();
    for (index, argument) in arguments.iter().enumerate() {
        text += gaps[random.usize(..gaps.len())];
        text += argument;
        if index + 1 < arguments.len() || random.bool() {
            text += ",";
        }
    }
    text + gaps[random.usize(..gaps.len())] + ")"
}

fn read(file: &str, text: &str) -> (List, Vec<String>) {
    let source = Source::example(file, text);
    let list = List::arguments(grammar_of(file.as_ref()).unwrap(), &source, 1);
    let list = list.unwrap_or_else(|| panic!("{file}: cannot read {text}"));
    assert_eq!(list.inside.end + 1, text.len(), "{text}");
    let items = list.items.iter().map(|item| text[item.code.clone()].to_owned()).collect();
    (list, items)
}

fn applied(text: &str, rewrite: Rewrite) -> String {
    let mut text = text.to_owned();
    for (range, new) in rewrite.finish().into_iter().rev() {
        text.replace_range(range, &new);
    }
    text
}

#[test]
fn any_list_is_read_and_can_be_rearranged_in_any_layout() {
    let mut random = fastrand::Rng::with_seed(16);
    for (file, pool) in ARGUMENTS {
        for _ in 0..400 {
            let arguments: Vec<_> =
                (0..random.usize(0..5)).map(|_| pool[random.usize(..pool.len())]).collect();
            let text = random_call(&mut random, file, &arguments);
            let (list, items) = read(file, &text);
            assert_eq!(items, arguments, "{file}: {text}");

            let mut entries: Vec<_> = (0..arguments.len()).map(Entry::old).collect();
            match random.u8(0..3) {
                0 => entries.insert(random.usize(..=entries.len()), Entry::New("fresh".to_owned())),
                1 => entries.retain(|_| random.bool()),
                _ => random.shuffle(&mut entries),
            }
            let mut rewrite = Rewrite::new(&text);
            rewrite.arrange(&list, &entries);
            let expected: Vec<_> =
                entries.iter().map(|each| each.index().map_or("fresh", |at| arguments[at])).collect();
            let after = applied(&text, rewrite);
            assert_eq!(read(file, &after).1, expected, "{file}: {text} became {after}");
        }
    }
}

#[test]
fn no_text_makes_reading_panic() {
    let pieces = [
        "f", "(", ")", "[", "]", "{", "}", "<", ">", ",", "\"", "'", "`", "${", "/", "*", "#", "|", "=", ":",
        "é", "\n", " ", "\\", "lambda ", "fn ", "def ", "func ", "@", ".", ";", "use ", "import ", "export ",
        "require", "exports",
    ];
    let mut random = fastrand::Rng::with_seed(17);
    for (file, _) in ARGUMENTS {
        let grammar = grammar_of(file.as_ref()).unwrap();
        for _ in 0..1500 {
            let mut noise =
                || (0..random.usize(0..8)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
            let source = Source::example(file, &format!("{} f({}){}", noise(), noise(), noise()));
            for clause in grammar.clauses(&source) {
                assert!(source.as_str().get(clause.names).is_some(), "{file}: {}", source.as_str());
            }
            for word in source.in_code("f") {
                grammar.is_handed_over(word);
                let open = grammar.parameters_at(word, true).or(grammar.arguments_at(word));
                if let Some(list) = open.and_then(|open| List::parameters(grammar, &source, open)) {
                    assert_eq!(grammar.parameters(word, &list).len(), list.items.len());
                    grammar.may_have_effect(&source, list.inside);
                }
            }
        }
    }
}

/// Changes the first `f` in `text`, which declares it, and all others. A call that is unclear stays.
fn changed(file: &str, text: &str, change: &Change) -> String {
    let (grammar, source) = (grammar_of(file.as_ref()).unwrap(), Arc::new(Source::example(file, text)));
    let sites: Vec<_> =
        source.in_code("f").map(|word| Site { source: source.clone(), range: word.range() }).collect();
    let mut header = Header::read(grammar, sites[0].clone(), false).unwrap();
    let added = added_by(grammar, &source, change).unwrap();
    header.check(change, added.as_ref()).unwrap();
    header.new = header.changed(grammar, &header, change, added.as_ref());
    let spelled = if let Change::Add { parameter, .. } = change { parameter } else { "" };
    let mut rewrite = Rewrite::new(text);
    for site in sites[1..].iter().rev() {
        let call = Call::read(grammar, site, &source).unwrap();
        if let Some(entries) = call.entries(grammar, &header, "V")
            && call.fits(grammar, &header)
        {
            rewrite.arrange(&call.list, &entries);
        }
    }
    rewrite.arrange(&header.list, &header.entries(grammar, spelled));
    applied(text, rewrite)
}

#[test]
fn each_parameter_keeps_its_argument() {
    let add = |parameter: &str, at| Change::Add { parameter: parameter.into(), value: Some("V".into()), at };
    let remove = |name: &str| Change::Remove(name.into());
    let order = |names: &str| Change::Order(names.split(',').map(str::to_owned).collect());
    #[rustfmt::skip]
    let cases = [
        ("a.py", add("n=0", None), "def f(a, b=1): f(1); f(1, 2); f(*x); f(**k); f(i for i, j in x)",
            "def f(a, b=1, n=0): f(1, n=V); f(1, 2, V); f(*x, n=V); f(n=V, **k); f((i for i, j in x), n=V)"),
        ("a.py", add("n", Some(1)), "def f(a): f(a=1); f(*x)", "def f(n, a): f(V, a=1); f(V, *x)"),
        ("a.py", add("n", None), "def f(*a, **k): f(1, z=2)", "def f(*a, n, **k): f(1, z=2, n=V)"),
        ("a.py", order("b,a"), "def f(a, b): f(1, b=2); f(f(1, 2), 3); f(*x)",
            "def f(b, a): f(a=1, b=2); f(3, f(2, 1)); f(*x)"),
        ("a.py", remove("b"), "def f(a, *, b=1): f(1, b=2); f(1, **k)", "def f(a): f(1); f(1, **k)"),
        ("a.py", remove("a"), "def f(a, b): f(1, *x); f(*x)", "def f(b): f(*x); f(*x)"),
        ("a.ts", add("n?: 1", None), "function f(a, b?) { f(1); f(...x) }",
            "function f(a, b?, n?: 1) { f(1, undefined, V); f(...x) }"),
        ("a.ts", add("n", None), "function f(a, ...r) { f(1, 2, 3); f(1, ...x) }",
            "function f(a, n, ...r) { f(1, V, 2, 3); f(1, V, ...x) }"),
        ("a.ts", order("b,a"), "function f(a, b) { f(\n  1, // one\n  /* b */ 2,\n) }",
            "function f(b, a) { f(\n  /* b */ 2,\n  1, // one\n) }"),
        ("a.py", order("b,a"), "def f(a, b): f(1,  # one\n  2)", "def f(b, a): f(2,\n  1  # one\n  )"),
        ("a.py", remove("b"), "def f(a, b, c): f(1, 2,  # both\n  3)", "def f(a, c): f(1,  # both\n  3)"),
        ("a.py", remove("b"), "def f(a, b): f(\n  1, 2  # noqa\n)", "def f(a): f(\n  1  # noqa\n)"),
        ("a.go", remove("b"), "func f(a, b int, c ...int) { f(1, 2, x...) }",
            "func f(a int, c ...int) { f(1, x...) }"),
        ("a.go", add("n bool", Some(2)), "func f(a, b int) { f(\n\t1,\n\t2,\n); f(g()) }",
            "func f(a int, n bool, b int) { f(\n\t1,\n\tV,\n\t2,\n); f(g()) }"),
        ("a.c", add("int n", None), "int (f) (void) { return f(); }", "int (f) (int n) { return f(V); }"),
        ("a.c", remove("g"), "char *f(int (*g)(int, int)) { f(h); }", "char *f(void) { f(); }"),
        ("a.rs", add("n: u8", None), "fn f<T: Fn() -> u8>(a: Map<T, u8>) { f::<T>(\r\n  1 // one\r\n) }",
            "fn f<T: Fn() -> u8>(a: Map<T, u8>, n: u8) { f::<T>(\r\n  1, // one\r\n  V\r\n) }"),
    ];
    for (file, change, before, after) in cases {
        assert_eq!(changed(file, before, &change), after);
    }
}

#[test]
fn a_type_before_the_name_tells_a_declaration_from_a_call() {
    let declarations = [
        "int f(a);",
        "x;\nstatic const char **f(a);",
        "API T *(f) (a);",
        "std::map<A, B> C::f(a) {}",
        "#define f(a) a",
        "#endif\nT *f(a);",
        "struct f {\n  f(a);\n};",
    ];
    let calls = [
        "return f(a);",
        "x = a * f(a);",
        "if (x) f(a);",
        "else f(a);",
        "#define G f(a)",
        "#if X\nf(a);",
        "if (a > f(a))",
        "{ p->f(a); }",
        "case A: f(a);",
        "{ C::f(a); }",
        "return *f(a);",
        "x = (int) a * f(a);",
        "{ out << f(a); }",
    ];
    let grammar = grammar_of("a.cpp".as_ref()).unwrap();
    for (code, expected) in
        declarations.map(|code| (code, true)).into_iter().chain(calls.map(|code| (code, false)))
    {
        let source = Source::example("a.cpp", code);
        let word = source.in_code("f").last().unwrap();
        assert_eq!(grammar.parameters_at(word, false).is_some(), expected, "{code}");
    }
}

#[test]
fn calls_and_assignments_have_effects_and_function_literals_have_none() {
    let cases = [
        (
            "a.ts",
            ["g()", "i++", "await p", "a = 1", "new A"],
            ["(a + b) * 2", "x => g(x)", "a === b", "'g()'", "newer"],
        ),
        (
            "a.py",
            ["g(1)", "(a := 1)", "await p", "f'{g()}'", "[g()]"],
            ["lambda: g()", "a <= b", "a.b", "(1,  # One.\n (2, 3))", "-1"],
        ),
        (
            "a.rs",
            ["g()", "a?", "m!(1)", "a.await", "{ a += 1 }"],
            ["|a| g(a)", "&a.b", "0..=1", "a != b", "A::B"],
        ),
    ];
    for (file, with, without) in cases {
        let grammar = grammar_of(file.as_ref()).unwrap();
        let has_effect = |code: &&str| grammar.may_have_effect(&Source::example(file, code), 0..code.len());
        assert_eq!(with.into_iter().filter(has_effect).collect::<Vec<_>>(), with);
        assert_eq!(without.into_iter().filter(has_effect).collect::<Vec<_>>(), [""; 0]);
    }
}
