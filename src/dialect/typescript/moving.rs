//! How JavaScript and TypeScript name files.

use std::path::{Path, PathBuf};

use super::imports::Layout;
use super::syntax::Scripts;
use crate::dialect::moving::{Findings, Moving, Relocation, ServerRole, path_from, stem};
use crate::dialect::syntax::{Source, Syntax, Word};
use crate::workspace::lexer::Prose;
use crate::workspace::paths::normalized;
use crate::workspace::words::offset_in;

/// Those that an import may leave out, in the order in which they are tried.
const IMPLIED: [&str; 8] = [".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mjs", ".json", ".vue"];

/// An extension in an import, and those of the sources that it may stand for.
const COMPILED: [(&str, &[&str]); 4] = [
    (".js", &[".ts", ".tsx", ".d.ts", ".jsx"]),
    (".jsx", &[".tsx"]),
    (".mjs", &[".mts", ".d.mts"]),
    (".cjs", &[".cts", ".d.cts"]),
];

/// Functions that take a module's path.
const LOADERS: &str = "import require mock doMock unmock doUnmock importActual importMock requireActual \
    requireMock unstable_mockModule createMockFromModule glob context url";

fn text_of(path: &Path) -> &str {
    path.to_str().unwrap_or_default()
}

fn without_implied(file: &Path) -> Option<&str> {
    let text = text_of(file);
    text.strip_suffix(".d.ts").or_else(|| IMPLIED.iter().find_map(|known| text.strip_suffix(known)))
}

fn first_file(stem: &str, extensions: &[&str]) -> Option<PathBuf> {
    extensions.iter().map(|extension| PathBuf::from(format!("{stem}{extension}"))).find(|file| file.is_file())
}

impl Moving for Scripts {
    fn server_role(&self, _: &Relocation) -> ServerRole {
        ServerRole::Helps
    }

    fn import_name(&self, file: &Path) -> String {
        match file.parent() {
            Some(folder) if stem(file) == "index" => stem(folder),
            _ => stem(file),
        }
    }

    /// A script's declarations.
    fn companions(&self, from: &Path, to: &Path) -> Vec<(PathBuf, PathBuf)> {
        let mut found = Vec::new();
        for (script, declarations) in [("js", "d.ts"), ("mjs", "d.mts"), ("cjs", "d.cts")] {
            let are_scripts = [from, to].iter().all(|file| file.extension().is_some_and(|own| own == script));
            if are_scripts && from.with_extension(declarations).is_file() {
                found.push((from.with_extension(declarations), to.with_extension(declarations)));
            }
        }
        found
    }

    fn follow(&self, path: &Path, relocation: &Relocation) -> Option<PathBuf> {
        if path.is_file() {
            return Some(relocation.destination(path));
        }
        for (written, sources) in COMPILED {
            if let Some(file) = text_of(path).strip_suffix(written).and_then(|stem| first_file(stem, sources))
            {
                let new = relocation.destination(&file);
                let stem = sources.iter().filter_map(|source| text_of(&new).strip_suffix(source)).min();
                return Some(stem.map_or_else(|| new.clone(), |stem| format!("{stem}{written}").into()));
            }
        }
        let module = first_file(text_of(path), &IMPLIED);
        let Some(file) = module.or_else(|| first_file(text_of(&path.join("index")), &IMPLIED)) else {
            return relocation.follow(path);
        };
        let new = relocation.destination(&file);
        let mut module = without_implied(&new).map_or_else(|| new.clone(), PathBuf::from);
        if module.ends_with("index") && !path.ends_with("index") {
            module.pop();
        }
        Some(module)
    }

    fn is_anchored(&self, path: Word) -> bool {
        let (source, syntax) = (path.source, &Scripts as &dyn Syntax);
        let is_relative = path.as_str().starts_with('.');
        if let Some(import) = syntax.imports(source).iter().find(|import| import.module.start == path.start) {
            return is_relative || source.as_str()[import.statement.clone()].starts_with("<reference");
        }
        if path.prose().is_some_and(|region| region.kind == Prose::Comment) {
            // A type in a documentation comment.
            return is_relative
                && source.as_str()[..path.start].trim_end_matches(['"', '\'']).ends_with("import(");
        }
        let unquoted = &source.as_str()[..path.start];
        let before = unquoted.strip_suffix(['"', '\'', '`']).unwrap_or(unquoted).trim_end();
        let marks =
            ["require.resolve(", "meta.resolve(", "src=", "@import", "@use", "Url:", "Urls: [", "module"];
        let folders = ["__dirname,", "__dirname +", "__dirname}", "meta.dirname,", "meta.dirname}"];
        let is_url = before.ends_with("URL(") && path.after().get(1..).is_some_and(follows_with_own_url);
        is_url
            || folders.iter().any(|folder| before.ends_with(folder))
            || (is_relative && (is_loaded(path) || marks.iter().any(|mark| before.ends_with(mark))))
    }

    fn own_folders<'a>(&self, source: &'a Source) -> Vec<(Word<'a>, usize)> {
        let variables = source.in_code("__dirname").filter(|word| !word.follows(&["const", "let", "var"]));
        let properties = source.in_code("dirname").filter(|word| word.before().ends_with("import.meta."));
        variables.chain(properties).map(|word| (word, 1)).collect()
    }

    fn products(&self) -> &'static [&'static str] {
        &["js", "mjs", "cjs", "d.ts", "d.mts", "d.cts"]
    }
}

fn is_loaded(path: Word) -> bool {
    let callee = path.bracket().and_then(|(_, callee)| callee).map(|callee| callee.as_str());
    callee.is_some_and(|callee| LOADERS.split_whitespace().any(|known| known == callee))
}

fn follows_with_own_url(rest: &str) -> bool {
    rest.trim_start_matches([',', ' ', '\t', '\r', '\n']).starts_with("import.meta.url")
}

/// Updates the strings that begin with an alias, such as `@/`,
/// and the modules that begin with a package's name.
pub fn update_aliases(relocation: &Relocation, findings: &mut Findings) {
    if relocation.sources_of("typescript").next().is_none() {
        return;
    }
    let layout = Layout::of(relocation.workspace);
    for source in relocation.sources_of("typescript") {
        let aliases = layout.aliases_for(&source.path);
        for written in quoted(source) {
            let start = offset_in(source.as_str(), written);
            let word = source.word(start, written.len());
            let mut new = realias(relocation, source, written, &aliases);
            let is_imported =
                || (&Scripts as &dyn Syntax).imports(source).iter().any(|each| each.module.start == start);
            if new.is_none() && written.contains('/') && (is_loaded(word) || is_imported()) {
                new = realias(relocation, source, written, &layout.subpaths);
            }
            if let Some(new) = new {
                findings.replace(source, start..start + written.len(), new);
            }
        }
    }
}

/// What follows each quote outside comments, up to the next quote or query.
fn quoted(source: &Source) -> impl Iterator<Item = &str> {
    let pieces = source.as_str().split(['"', '\'', '`']).skip(1);
    pieces.filter_map(|piece| piece.split(['?', '\n']).next()).filter(|piece| {
        let region = source.prose_at(offset_in(source.as_str(), piece));
        region.is_none_or(|region| region.kind == Prose::String)
    })
}

fn realias(
    relocation: &Relocation,
    source: &Source,
    written: &str,
    aliases: &[(String, PathBuf)],
) -> Option<String> {
    let (used, before, after) = aliases.iter().find_map(|alias| {
        let before = normalized(&alias.1.join(written.strip_prefix(&alias.0)?));
        let after = Scripts.follow(&before, relocation)?;
        Some((alias, before, after))
    })?;
    if before == after {
        return Some(written.to_owned());
    }
    // An alias's own folder is updated where the alias is declared.
    for (prefix, folder) in [used].into_iter().chain(aliases) {
        if let Ok(inner) = after.strip_prefix(relocation.destination(folder)) {
            return Some(format!("{prefix}{}", inner.display()));
        }
    }
    let path = path_from(&relocation.folder_after(&source.path), &after);
    Some(if path.starts_with("../") { path } else { format!("./{path}") })
}
