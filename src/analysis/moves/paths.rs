//! The paths in a text that lead to what moves, or that lead from it.
//!
//! A path is tried from its own file's folder, and then from each folder above, since programs and build
//! files often run there. It is updated only if it leads to something that exists and stands where a
//! program reads it. One that merely ends like the moved file, or whose starting point is in doubt, is
//! unresolved.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::tokens::{self, QUOTES, is_explicit, respell};
use crate::dialect::moving::{Findings, Moving, Relocation, Verdict, stem};
use crate::dialect::syntax::{Source, Word};
use crate::dialect::{import_name, moving_of};
use crate::workspace::lexer::Prose;
use crate::workspace::paths::normalized;
use crate::workspace::words::is_word_char;

/// What a piece of text is to the programs that read its file.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// It is read from its own file's folder, if it leads anywhere from there.
    Anchored,
    /// A string or a word of its own, which may be read from any folder.
    Value,
    /// Part of a longer string, such as a message or a command.
    Phrase,
    Prose,
}

struct Reader<'a> {
    relocation: &'a Relocation<'a>,
    source: &'a Source,
    moving: &'static dyn Moving,
}

/// Where a path leads.
struct Lead<'a> {
    /// The folder that it is read from.
    base: &'a Path,
    before: PathBuf,
    after: PathBuf,
}

pub fn audit(relocation: &Relocation, source: &Arc<Source>, findings: &mut Findings) {
    let is_moved = relocation.moves(&source.path);
    let reader = Reader { relocation, source, moving: moving_of(&source.path) };
    let (text, names) = (source.as_str(), [stem(relocation.from), import_name(relocation.from)]);
    let mut anchored_lines = HashSet::new();
    let quoted = tokens::quoted(text).map(|range| (range, true));
    for (range, must_exist) in quoted.chain(tokens::plain(text).map(|range| (range, false))) {
        let word = source.word(range.start, range.len());
        let written = word.as_str();
        if !(is_moved || is_explicit(written) || names.iter().any(|name| written.contains(name))) {
            continue;
        }
        let Some(place) = reader.place_of(word) else { continue };
        let Some(verdict) = reader.judge(word, place, must_exist) else { continue };
        if place == Place::Anchored {
            anchored_lines.insert(source.line_start(word.start));
        }
        findings.add(source, range, verdict);
    }
    if !is_moved {
        return;
    }
    // Such a folder will be another, unless the path that is joined to it makes up for that.
    let new_path = relocation.destination(&source.path);
    for (word, levels) in reader.moving.own_folders(source) {
        let meant = source.path.ancestors().nth(levels).map(|folder| relocation.destination(folder));
        let is_same = meant.as_deref() == new_path.ancestors().nth(levels);
        if !is_same && !anchored_lines.contains(&source.line_start(word.start)) {
            findings.add(source, word.range(), Verdict::Unclear);
        }
    }
}

impl Reader<'_> {
    /// `None` for what is no path.
    fn place_of(&self, word: Word) -> Option<Place> {
        let (text, written) = (self.source.as_str(), word.as_str());
        let (before, after) = (&text[..word.start], &text[word.end..]);
        if written.chars().all(|next| next == '/') || written.starts_with("//") {
            return None;
        }
        if self.source.is_document() {
            let is_definition = before.ends_with("]: ") && word.line().starts_with('[');
            let is_link = ["](", "src=\"", "href=\"", ":: "].iter().any(|mark| before.ends_with(mark));
            return Some(if is_link || is_definition { Place::Anchored } else { Place::Prose });
        }
        let region = word.prose().map(|region| region.kind);
        // A quote inside a longer string opens nothing.
        let opening = word.prose().map_or("", |region| &text[region.range.start..word.start]);
        let is_quoted = before.ends_with(QUOTES) && opening.trim_matches(QUOTES).is_empty();
        let begins_value = is_quoted || (written.starts_with('/') && before.ends_with('}'));
        if self.moving.has_bare_paths() {
            if region == Some(Prose::Comment) || word.line().starts_with("# ") {
                return Some(Place::Prose);
            }
            return Some(if self.moving.is_anchored(word) { Place::Anchored } else { Place::Value });
        }
        if region.is_none() && !begins_value && !(is_explicit(written) && written.contains('/')) {
            return None;
        }
        Some(match region {
            _ if self.moving.is_anchored(word) => Place::Anchored,
            Some(Prose::Comment) => Place::Prose,
            _ if begins_value && !after.starts_with(char::is_whitespace) => Place::Value,
            _ => Place::Phrase,
        })
    }

    fn judge(&self, word: Word, place: Place, must_exist: bool) -> Option<Verdict> {
        let written = word.as_str();
        // A word such as `build`, or a lone dot, is seldom a path, whatever it happens to lead to.
        let is_mere_word = !written.contains(['/', '.']) || written.chars().all(|next| "./".contains(next));
        let is_known_path =
            place == Place::Anchored && (!self.moving.has_bare_paths() || self.source.is_document());
        if is_mere_word && !is_known_path && !self.is_whole_setting(word) && !self.is_path_part(word) {
            let from = self.relocation.from;
            let names_the_folder = word.whole_string().is_some() && from.ends_with(written) && from.is_dir();
            return if names_the_folder { Some(Verdict::Prose) } else { None };
        }
        let Some(lead) = self.lead(written, place) else {
            return if must_exist { None } else { self.judge_dead_end(word, place, is_known_path) };
        };
        let is_beside = Some(lead.base) == self.source.path.parent();
        let is_target_moved = lead.before != lead.after;
        if place == Place::Prose {
            return if is_target_moved { Some(Verdict::Prose) } else { None };
        }
        // Only a module's path leads to a file without naming it in full, and that is read from beside it.
        let is_anchored = place == Place::Anchored || (is_explicit(written) && !lead.before.exists());
        let base = if is_beside && (is_anchored || !is_target_moved) {
            self.relocation.folder_after(&self.source.path)
        } else {
            self.relocation.destination(lead.base)
        };
        if normalized(&base.join(written.trim_start_matches('/'))) == lead.after {
            return Some(Verdict::Becomes(written.to_owned()));
        }
        let new = respell(written, &base, &lead.after);
        let is_in_settings = self.moving.has_bare_paths();
        let has_extension = lead.before.is_file() && lead.before.extension().is_some();
        let is_plain = match place {
            Place::Phrase if !is_target_moved => return None,
            Place::Phrase if !written.contains('/') => return Some(Verdict::Prose),
            Place::Phrase => false,
            // It may be the route of a URL.
            _ if self.begins_at_root(word) && !has_extension => {
                if !is_in_settings || self.source.is_document() {
                    return if is_target_moved { Some(Verdict::Prose) } else { None };
                }
                false
            }
            _ if is_mere_word || is_known_path => is_known_path,
            _ if !is_target_moved => is_beside && is_anchored,
            _ if is_in_settings => is_beside || written.contains('/'),
            _ => is_explicit(written) || (has_extension && written.contains('/')),
        };
        Some(if is_plain { Verdict::Becomes(new) } else { Verdict::MayBecome(new) })
    }

    /// Whether it begins with a slash that follows no variable.
    /// In a list of patterns, that is the list's folder.
    fn begins_at_root(&self, word: Word) -> bool {
        let before = &self.source.as_str()[..word.start];
        let is_pattern = word.line().trim_start_matches('!').starts_with(word.as_str())
            && self.source.path.extension().is_none();
        word.as_str().starts_with('/') && !before.ends_with(['}', ')', '>']) && !is_pattern
    }

    /// Whether it is a string that code joins to other parts of a path, or uses as one.
    fn is_path_part(&self, word: Word) -> bool {
        let (Some(string), true) = (word.whole_string(), word.as_str().starts_with(is_word_char)) else {
            return false;
        };
        let before = string.before();
        let is_joined = before.ends_with('/') || string.after().starts_with("/ ");
        let taker = match before.strip_suffix('=') {
            Some(left) => self.source.word(left.len(), 0).qualifier(""),
            None => string.bracket().and_then(|(_, callee)| callee),
        };
        let names =
            taker.into_iter().chain(taker.and_then(|taker| taker.qualifier("::").or(taker.qualifier("."))));
        is_joined || names.map(|name| name.as_str()).any(tokens::speaks_of_paths)
    }

    /// Whether it is a whole value in a file of settings, and not a key or a project's name.
    fn is_whole_setting(&self, word: Word) -> bool {
        if !self.moving.has_bare_paths() || self.source.is_document() {
            return false;
        }
        let text = self.source.as_str();
        let before = &text[self.source.line_start(word.start)..word.start];
        let after = &text[word.end..self.source.line_end(word.end)];
        let is_whole = match after.strip_prefix(QUOTES) {
            Some(rest) => before.ends_with(QUOTES) && !rest.trim_start().starts_with(':'),
            None => {
                (before.ends_with('(') && after.starts_with(')'))
                    || ["cd ", "-C "].iter().any(|command| before.ends_with(command))
                    || (before.trim_end().ends_with([':', '=', '-']) && after.trim().is_empty())
            }
        };
        is_whole && !before.trim_end_matches(['"', '\'', ' ', ':', '=']).ends_with("name")
    }

    fn lead(&self, written: &str, place: Place) -> Option<Lead<'_>> {
        let is_beside_only =
            place == Place::Anchored && is_explicit(written) && !self.moving.has_bare_paths();
        let is_absolute = Path::new(written).starts_with(&self.relocation.workspace.root);
        let top = if is_absolute { Some(Path::new("/")) } else { None };
        let bases = top.into_iter().chain(self.relocation.folders_above(&self.source.path));
        bases.take(if is_beside_only { 1 } else { usize::MAX }).find_map(|base| {
            let before = normalized(&base.join(written.trim_start_matches('/')));
            let after = self.moving.follow(&before, self.relocation)?;
            Some(Lead { base, before, after })
        })
    }

    /// For a path that leads to nothing from any folder that we know of.
    fn judge_dead_end(&self, word: Word, place: Place, is_known_path: bool) -> Option<Verdict> {
        let written = word.as_str();
        if is_known_path && is_explicit(written) {
            // It may be built later, or be the fixed start of a pattern.
            let target = self.relocation.destination(&normalized(&self.source.path.parent()?.join(written)));
            let folder = self.relocation.folder_after(&self.source.path);
            let still_leads_there = normalized(&folder.join(written)) == target;
            let new = if still_leads_there { written.to_owned() } else { respell(written, &folder, &target) };
            return Some(Verdict::Becomes(new));
        }
        let new = self.with_new_ending(word)?;
        Some(match place {
            Place::Anchored | Place::Value if !self.source.is_document() => Verdict::MayBecome(new),
            _ => Verdict::Prose,
        })
    }

    /// What a path becomes if it leads, from some folder, to what moves or to what is built from that.
    fn with_new_ending(&self, word: Word) -> Option<String> {
        let written = word.as_str();
        let Relocation { from, to, .. } = *self.relocation;
        let parts: Vec<_> = written.split('/').collect();
        let (mut old, mut new) = (from.to_owned(), to.to_owned());
        let last = if from.is_dir() {
            let continues = |at: usize| match &parts[at + 1..] {
                [] => self.is_path_part(word),
                rest => from.join(rest.join("/")).exists(),
            };
            (0..parts.len())
                .find(|at| from.ends_with(parts[*at]) && !parts[*at].is_empty() && continues(*at))?
        } else {
            let name = parts.last()?;
            let extension = name.strip_prefix(&stem(from)).and_then(|rest| rest.strip_prefix('.'));
            if let Some(extension) = extension
                && self.moving.has_bare_paths()
                && moving_of(from).products().contains(&extension)
            {
                old.set_file_name(name);
                new.set_file_name(format!("{}.{extension}", stem(to)));
            }
            parts.len() - 1
        };
        let own_parts = old.iter().rev();
        let shared = parts[..=last].iter().rev().zip(own_parts).take_while(|(a, b)| *b == **a).count();
        // Below a folder of another name it is another file, unless that name stands for something.
        let is_elsewhere = shared == 1
            && old == from
            && parts[..last].last().is_some_and(|folder| !["", ".", ".."].contains(folder))
            && !(last == 1
                && (self.source.as_str()[..word.start].ends_with('$') || written.starts_with(['@', '~'])));
        if shared == 0 || is_elsewhere {
            return None;
        }
        let middle = respell("", old.ancestors().nth(shared)?, &new);
        Some([&parts[..=last][..last + 1 - shared], &[&middle], &parts[last + 1..]].concat().join("/"))
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::dialect::moving::Finding;
    use crate::workspace::Workspace;
    use crate::workspace::tree::Following;

    const FILES: &str = "src/users/list.ts src/users/index.ts src/app.ts src/logo.svg src/tax.c lib/logo.svg";

    /// What becomes of `text` in `file`: `=new` if that is plain, `?new` if not, and `.` for prose.
    fn outcome(from: &str, to: &str, file: &str, text: &str) -> String {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        for path in FILES.split(' ').chain([file]).map(|name| root.join(name)) {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let workspace = &Workspace::new(root.clone(), Following::No, SystemTime::now());
        let (from, to) = (&root.join(from), &root.join(to));
        let relocation = Relocation { workspace, from, to, companions: Vec::new(), sources: Vec::new() };
        let mut findings = Findings::default();
        let source = Arc::new(Source::example(root.join(file).to_str().unwrap(), text));
        audit(&relocation, &source, &mut findings);
        let describe = |finding: &Finding| match &finding.verdict {
            Verdict::Becomes(new) | Verdict::MayBecome(new) if *new == text[finding.range.clone()] => None,
            Verdict::Becomes(new) => Some(format!("={new}")),
            Verdict::MayBecome(new) => Some(format!("?{new}")),
            Verdict::Unclear => Some("?".to_owned()),
            Verdict::Prose => Some(".".to_owned()),
        };
        findings.places.iter().filter_map(describe).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn check(from: &str, to: &str, cases: &[(&str, &str, &str)]) {
        for (file, text, expected) in cases {
            assert_eq!(outcome(from, to, file, text), *expected, "{text} in {file}");
        }
    }

    #[test]
    fn paths_to_a_file() {
        let cases = [
            ("src/a.ts", "import a from './logo.svg?raw'", "=./art/sign.svg"),
            ("src/a.ts", "read('src/logo.svg')", "=src/art/sign.svg"),
            ("src/a.ts", "read('logo.svg')", "?art/sign.svg"),
            ("src/a.ts", "join(__dirname, 'logo.svg')", "=art/sign.svg"),
            ("src/a.ts", "run('cat src/logo.svg | wc')", "?src/art/sign.svg"),
            ("src/a.ts", "fail('no logo.svg here') // src/logo.svg", ". ."),
            ("src/a.ts", "logo.svg; 'lib/logo.svg'; 'other/logo.svg'; 'https://a.b/src/logo.svg'", ""),
            ("src/a.py", "'''Draws ``logo.svg``.'''", "."),
            ("a.py", "open(f'{folder}/logo.svg')", "?/art/sign.svg"),
            (
                "ci/a.yml",
                "run: cp src/logo.svg $OUT/logo.svg\n# src/logo.svg",
                "=src/art/sign.svg ?OUT/art/sign.svg .",
            ),
            ("src/CMakeLists.txt", "install(${HERE}/logo.svg logo.svg)", "=/art/sign.svg =art/sign.svg"),
            ("docs/a.md", "![](../src/logo.svg) is src/logo.svg.", "=../src/art/sign.svg ."),
        ];
        check("src/logo.svg", "src/art/sign.svg", &cases);
    }

    #[test]
    fn paths_to_a_folder_are_told_from_words_and_routes() {
        let cases = [
            ("src/a.ts", "import './users'; import(`./users/${a}.ts`)", "=./people =./people/"),
            ("src/a.ts", "app.get('/users/list'); table('users')", ". ."),
            (
                "src/a.py",
                "BASE / 'users' / name; Path('users'); os.listdir('users')",
                "?people ?people ?people",
            ),
            ("a.go", "filepath.Join(\"src\", \"users\"); var dataDir = \"users\"", "?people ?people"),
            ("a.rs", "PathBuf::from(\"users\"); redirect(\"users\")", "?people ."),
            ("src/a.ts", "dispatch('users/list')", "?people/list"),
            ("a.json", r#"{"users": ["src/users/**/*.ts"], "name": "users"}"#, "=src/people/"),
            ("src/a.yml", "folder: users\ntitle: all users\n/users: {}", "?people ?/people"),
            (".gitignore", "/src/users/*.log", "=/src/people/"),
        ];
        check("src/users", "src/people", &cases);
    }

    #[test]
    fn paths_from_a_file() {
        let cases = [
            ("src/app.ts", "import './users'; mock('./users/list.js')", "=../users =../users/list.js"),
            ("src/app.ts", "new URL('./later.wasm', import.meta.url)", "=../later.wasm"),
            ("src/app.ts", "join(__dirname, '..', 'lib')", "=../.."),
            ("src/app.ts", "readFileSync('./logo.svg')", "?../logo.svg"),
            ("src/app.ts", "read('lib/logo.svg'); a.split('.'); b.join('/'); c === '..'; 'users'", ""),
        ];
        check("src/app.ts", "src/deep/app.ts", &cases);
        let cases = [
            ("src/a.py", "BASE = Path(__file__).parent\nBASE / 'users'", "?../users ?"),
            ("src/a.py", "Path(__file__).parent / 'users'\nlog(__file__)", "=../users"),
        ];
        check("src/a.py", "src/deep/a.py", &cases);
        let cases = [("src/users/a.py", "Path(__file__).parent\nPath(__file__).parents[1]", "?")];
        check("src/users", "users", &cases);
    }

    #[test]
    fn what_is_built_from_a_file_may_follow_it() {
        check(
            "src/tax.c",
            "src/levy.c",
            &[("Makefile", "obj/tax.o: src/tax.c tax.h", "?obj/levy.o =src/levy.c")],
        );
    }
}
