//! The files that say which versions of packages are installed, for the languages whose servers read
//! what is installed and not those files.

use std::collections::BTreeSet;
use std::path::Path;

const FOR_SCRIPTS: [&str; 5] =
    ["package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"];
const FOR_PYTHON: [&str; 5] = ["pyproject.toml", "uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"];

/// The family of languages whose packages the file lists.
pub fn listed_for(file: &Path) -> Option<&'static str> {
    let name = file.file_name()?.to_str()?;
    if FOR_SCRIPTS.contains(&name) {
        return Some("typescript");
    }
    let is_requirements = name.contains("requirements") && name.ends_with(".txt");
    if is_requirements || FOR_PYTHON.contains(&name) { Some("python") } else { None }
}

/// The packages that two texts of such a file give different versions, as `of_module` names them.
pub fn changed(before: &str, after: &str) -> BTreeSet<String> {
    let (before, after) = (entries(before), entries(after));
    before.symmetric_difference(&after).map(|(name, _)| name.clone()).collect()
}

/// The package that an import most likely comes from.
pub fn of_module(family: &str, module: &str) -> String {
    let separator = if family == "python" { '.' } else { '/' };
    let parts = module.split(separator).take(if module.starts_with('@') { 2 } else { 1 });
    normal(&parts.collect::<Vec<_>>().join("/"))
}

pub(super) fn normal(name: &str) -> String {
    name.to_lowercase().replace('-', "_")
}

/// Each name with the version that follows it, on its own line or on the next.
fn entries(text: &str) -> BTreeSet<(String, String)> {
    let is_in_name = |next: char| next.is_alphanumeric() || "-_./".contains(next);
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let mut entries = BTreeSet::new();
    for (index, line) in lines.iter().enumerate() {
        let below = lines.get(index + 1).filter(|next| next.trim_start_matches('"').starts_with("version"));
        for piece in line.split([',', '{']).flat_map(|piece| piece.split("= [")) {
            let piece = piece.trim().trim_start_matches("name = ").trim_start_matches(['"', '\'']);
            let piece = piece.rsplit("node_modules/").next().unwrap_or(piece).trim_start_matches("@types/");
            let rest = piece.strip_prefix('@').unwrap_or(piece).trim_start_matches(is_in_name);
            let name = &piece[..piece.len() - rest.len()];
            let version = format!("{}{}", rest.trim_end_matches([']', '}', ' ']), below.unwrap_or(&""));
            if !name.is_empty() && version.contains(char::is_numeric) {
                entries.insert((normal(name), version));
            }
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_version_is_found_in_each_format() {
        let cases = [
            (r#"{"dependencies": {"a": "^1", "@b/c": "~#"}}"#, "@b/c"),
            ("\"node_modules/a/node_modules/@types/b\": {\n  \"version\": \"#\",", "b"),
            ("\"a@^1\":\n  version \"#\"", "a"),
            ("  'a@#':\n  b@1:", "a"),
            ("[[package]]\nname = \"A-b\"\nversion = \"#\"", "a_b"),
            ("dependencies = [\"a[x]>=#\", \"b>=1\"]", "a"),
            ("a==#\nb==1", "a"),
        ];
        for (text, expected) in cases {
            let mut found = changed(&text.replace('#', "2"), &text.replace('#', "3"));
            found.remove("version");
            assert_eq!(Vec::from_iter(found), [expected], "{text}");
        }
        assert_eq!([of_module("python", "a_b.c"), of_module("typescript", "@b/c/d")], ["a_b", "@b/c"]);
    }
}
