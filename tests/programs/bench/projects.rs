//! The real projects, their servers, and where to ask in them.

/// Starts the names that planted errors are about.
pub const MISSING: &str = "planted_";

pub struct Server {
    pub name: &'static str,
    pub command: &'static str,
    pub language_id: &'static str,
    /// For the bare client: those that make the server quickest, as in lspipe's catalogue.
    pub options: &'static str,
    /// Part of the message after which its answers are complete. `None` if its requests block.
    pub ready_at: Option<&'static str>,
}

pub struct Language {
    pub extension: &'static str,
    /// A line with an error whose message holds `NAME`.
    pub fault: &'static str,
    /// A line that a formatter changes.
    pub untidy: &'static str,
    /// A parameter, and an argument for it.
    pub parameter: (&'static str, &'static str),
    /// A function that is named `NAME`.
    pub function: &'static str,
}

/// A file, and text in it with `$` at the position meant.
pub type Mark = (&'static str, &'static str);

#[derive(Clone, Copy)]
pub struct Project {
    pub name: &'static str,
    pub language: &'static Language,
    pub server: &'static Server,
    /// A call of a function. Its file is the one that gets errors.
    pub call: Mark,
    /// That function's definition. Its file is the one that is moved.
    pub function: Mark,
    /// A value whose type the project defines.
    pub value: Mark,
    /// Something with implementations.
    pub interface: Mark,
    /// False where the bare client cannot ask for diagnostics, or the run would take too long.
    pub times_tools: bool,
    /// The command that `lspipe check` stands in for, and the folder that both check.
    pub gate: Option<(&'static str, &'static str)>,
}

const fn server(name: &'static str, command: &'static str, language_id: &'static str) -> Server {
    Server { name, command, language_id, options: "{}", ready_at: None }
}

const TY: Server = server("ty", "ty server", "python");
const PYRIGHT: Server =
    Server { ready_at: Some(" source file"), ..server("pyright", "pyright-langserver --stdio", "python") };
const TSC: Server = server("tsc", "tsc --lsp --stdio", "typescript");
const TSSERVER: Server =
    server("typescript-language-server", "typescript-language-server --stdio", "typescript");
const GOPLS: Server = Server {
    options: r#"{"pullDiagnostics": true, "diagnosticsTrigger": "Save"}"#,
    ..server("gopls", "gopls", "go")
};
const RUST_ANALYZER: Server = Server {
    options: r#"{"cachePriming": {"enable": false}, "checkOnSave": false,
        "workspace": {"symbol": {"search": {"kind": "all_symbols"}}}}"#,
    ready_at: Some(r#""quiescent":true"#),
    ..server("rust-analyzer", "rust-analyzer", "rust")
};

const PYTHON: Language = Language {
    extension: "py",
    fault: "print(NAME)",
    untidy: "UNTIDY   =   1",
    parameter: ("added: int", "0"),
    function: "def NAME() -> None: ...",
};

const CLICK: Project = Project {
    name: "click",
    language: &PYTHON,
    server: &PYRIGHT,
    call: ("src/click/shell_completion.py", "= $split_arg_string("),
    function: ("src/click/parser.py", "def $split_arg_string("),
    value: ("src/click/shell_completion.py", "echo($comp.source())"),
    interface: ("src/click/shell_completion.py", "class $ShellComplete"),
    times_tools: true,
    gate: Some(("pyright", ".")),
};

const DJANGO: Project = Project {
    name: "django",
    language: &PYTHON,
    server: &TY,
    call: ("django/contrib/auth/hashers.py", "return $get_random_string("),
    function: ("django/utils/crypto.py", "def $get_random_string("),
    value: ("django/contrib/auth/hashers.py", "$PBKDF2PasswordHasher):"),
    interface: ("django/contrib/auth/hashers.py", "class $BasePasswordHasher"),
    times_tools: true,
    gate: None,
};

const RXJS: Project = Project {
    name: "rxjs",
    language: &Language {
        extension: "ts",
        fault: "void NAME;",
        untidy: "export const   untidy   =   1;",
        parameter: ("added: number", "0"),
        function: "export function NAME() {}",
    },
    server: &TSC,
    call: ("src/internal/Observable.ts", "$isFunction(value.next)"),
    function: ("src/internal/util/isFunction.ts", "function $isFunction("),
    value: ("src/internal/Observable.ts", "const $subscriber = new"),
    interface: ("src/internal/Observable.ts", "implements $Subscribable"),
    times_tools: true,
    gate: Some(("tsc --noEmit", ".")),
};

static PROJECTS: [Project; 7] = [
    CLICK,
    DJANGO,
    // Without its tests, which would take each side minutes.
    Project { server: &PYRIGHT, times_tools: false, gate: Some(("pyright django", "django")), ..DJANGO },
    RXJS,
    Project { server: &TSSERVER, times_tools: false, ..RXJS },
    Project {
        name: "x-mod",
        language: &Language {
            extension: "go",
            fault: "var _ = NAME",
            untidy: "const   Untidy   =   1",
            parameter: ("added int", "0"),
            function: "func NAME() {}",
        },
        server: &GOPLS,
        call: ("zip/zip.go", "module.$CanonicalVersion("),
        function: ("module/module.go", "func $CanonicalVersion("),
        value: ("zip/zip.go", "var $cf CheckedFiles"),
        interface: ("zip/zip.go", "type $File interface"),
        times_tools: true,
        gate: Some(("go vet ./...", ".")),
    },
    Project {
        name: "semver",
        language: &Language {
            extension: "rs",
            fault: "const _: u8 = NAME;",
            untidy: "const   _: u8   =   1;",
            parameter: ("added: u8", "0"),
            function: "pub fn NAME() {}",
        },
        server: &RUST_ANALYZER,
        call: ("src/lib.rs", "eval::$matches_req("),
        function: ("src/eval.rs", "fn $matches_req("),
        value: ("src/lib.rs", "matches_req(self, $version)"),
        interface: ("src/lib.rs", "pub struct $Version {"),
        times_tools: true,
        // rust-analyzer checks the tests too.
        gate: Some(("cargo check --all-targets --message-format short", ".")),
    },
];

pub fn matching(part: &str) -> impl Iterator<Item = &'static Project> {
    PROJECTS.iter().filter(move |project| project.title().contains(part))
}

impl Project {
    pub fn title(&self) -> String {
        format!("{}/{}", self.name, self.server.name)
    }

    /// `clean` with one error at its end, and the name that the error is about. It differs every time.
    pub fn broken(&self, clean: &str) -> (String, String) {
        let name = format!("{MISSING}{:08x}", fastrand::u32(..));
        (format!("{clean}{}\n", self.language.fault.replace("NAME", &name)), name)
    }
}
