//! What the scenarios of all refactorings share.

use super::*;
use crate::real::samples::further::ECLIPSE;

pub const TYPESCRIPT: &str = "//- tsconfig.json\n{ \"compilerOptions\": { \"strict\": true } }\n";
pub const PYTHON: &str = "//- pyproject.toml\n";
pub const GO: &str = "//- go.mod\nmodule app\n\ngo 1.21\n";
pub const RUST: &str = "//- Cargo.toml\n[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
pub const JAVA: &str = ECLIPSE;

pub struct Scenario<'a> {
    project: &'a Project,
    client: Client,
    tool: &'static str,
}

/// Runs a test on each of these servers. C and C++ files get a compilation database.
pub fn scenario(
    tool: &'static str,
    servers: &[&str],
    manifest: &str,
    files: &str,
    test: impl Fn(&mut Scenario),
) {
    on_each(servers, &format!("{manifest}{}", files.trim_start()), |project| {
        let paths: Vec<_> = files.lines().filter_map(|line| line.strip_prefix("//- ")).collect();
        let units: Vec<_> =
            paths.into_iter().filter(|path| path.ends_with(".c") || path.ends_with(".cpp")).collect();
        if !units.is_empty() {
            installed::write_compilation_database(project, "", &units);
        }
        test(&mut Scenario { project, client: project.serve(&["--timeout=170"]), tool });
    });
}

impl Scenario<'_> {
    fn texts(&self) -> Vec<(String, String)> {
        let files = self.project.snapshot().into_iter();
        files
            .map(|(path, bytes)| (path.display().to_string(), String::from_utf8_lossy(&bytes).into()))
            .collect()
    }

    /// The edit is verified, and it makes these replacements and no others.
    #[track_caller]
    pub fn changes(&mut self, arguments: Value, replacements: &[(&str, &str)]) {
        let mut expected = self.texts();
        for (old, new) in replacements {
            assert!(expected.iter().any(|(_, text)| text.contains(old)), "no file holds {old:?}");
            for (_, text) in &mut expected {
                *text = text.replace(old, new);
            }
        }
        let reply = self.client.ok(self.tool, arguments);
        for (now, expected) in self.texts().into_iter().zip(expected) {
            assert_eq!(now, expected);
        }
        assert_eq!(reply["data"]["verified"], true, "{reply}");
    }

    /// It is refused in words that hold each of `parts`, and nothing is written.
    #[track_caller]
    pub fn refuses(&mut self, arguments: Value, parts: &[&str]) {
        let before = self.texts();
        let message = self.client.fails("edit_refused", self.tool, arguments);
        assert!(parts.iter().all(|part| message.contains(part)), "no {parts:?} in {message}");
        assert_eq!(self.texts(), before);
    }

    #[track_caller]
    pub fn fails(&mut self, code: &str, arguments: Value) -> String {
        self.client.fails(code, self.tool, arguments)
    }
}
