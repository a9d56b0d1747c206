//! The imports of JavaScript and TypeScript, and the files that they may load.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::sveltekit;
use crate::dialect::syntax::{Import, Modules, Source};
use crate::workspace::{Workspace, paths, search};

const EXTENSIONS: [&str; 10] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "d", "json"];

const NODE_MODULES: &str = "assert buffer child_process cluster crypto dns events fs http http2 \
    https module net os \
    path perf_hooks process querystring readline stream timers tls tty url util v8 vm worker_threads zlib";

pub fn read(source: &Source) -> Vec<Import> {
    let text = source.as_str();
    let mut starts: Vec<_> =
        source.in_code("import").chain(source.in_code("export")).map(|word| word.start).collect();
    starts.sort_unstable();
    let mut imports = Vec::new();
    for keyword in ["from", "import", "require"].into_iter().flat_map(|keyword| source.in_code(keyword)) {
        let is_call = keyword.after().starts_with('(');
        let rest = keyword.after().strip_prefix('(').map_or(keyword.after(), str::trim_start);
        let Some(quote) = rest.chars().next().filter(|next| "\"'`".contains(*next)) else { continue };
        let Some(length) = rest[1..].find([quote, '\n']) else { continue };
        let start = text.len() - rest.len() + 1;
        let (module, end) = (start..start + length, start + length + 1);
        match keyword.as_str() {
            "from" if !is_call => {
                let Some(first) = starts[..starts.partition_point(|at| *at < keyword.start)].last() else {
                    continue;
                };
                let names = *first + "import".len()..keyword.start;
                let is_star = text[names.clone()].trim_end().ends_with('*');
                imports.push(Import { statement: *first..end, module, names, is_star });
            }
            "import" | "require" => {
                // What another call makes of a module is not that module, so its line binds no import.
                let is_argument = matches!(keyword.bracket(), Some(('(', Some(_))));
                let first = if is_argument { keyword.start } else { source.line_start(keyword.start) };
                imports.push(Import { statement: first..end, module, names: end..end, is_star: false });
            }
            _ => {}
        }
    }
    for (at, _) in text.match_indices("<reference path=") {
        let start = at + "<reference path=\"".len();
        if let Some(length) = text.get(start..).and_then(|rest| rest.find(['"', '\''])) {
            let end = start + length;
            imports.push(Import { statement: at..end, module: start..end, names: end..end, is_star: false });
        }
    }
    imports.sort_by_key(|import| import.module.start);
    imports
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    name: Option<String>,
    dependencies: BTreeMap<String, IgnoredAny>,
    dev_dependencies: BTreeMap<String, IgnoredAny>,
    peer_dependencies: BTreeMap<String, IgnoredAny>,
    compiler_options: CompilerOptions,
    exports: Value,
    imports: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CompilerOptions {
    base_url: Option<PathBuf>,
    paths: BTreeMap<String, Vec<String>>,
}

/// What all the workspace's manifests say, whichever of them holds for an importer.
#[derive(Default)]
pub struct Layout {
    root: PathBuf,
    /// Each package's folder, and its name if it has one.
    packages: HashMap<PathBuf, Option<String>>,
    /// A pattern of `paths` or `imports`, and one that it stands for.
    aliases: Vec<(String, String)>,
    dependencies: HashSet<String>,
    /// The prefixes by which others name the folders of packages, as `shop/` does in `shop/cart`.
    pub subpaths: Vec<(String, PathBuf)>,
}

impl Layout {
    pub fn of(workspace: &Workspace) -> Layout {
        let manifests = workspace.sources(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name == "package.json" || (name.ends_with(".json") && name.contains("sconfig"))
        });
        let mut layout = Layout { root: workspace.root.clone(), ..Layout::default() };
        let read = search::scan(&manifests, |path, text| {
            let manifest = jsonc_parser::parse_to_serde_value(text.as_str(), &Default::default());
            Some((path.to_owned(), manifest.unwrap_or_default()))
        });
        for (path, manifest) in read {
            let Manifest {
                name,
                compiler_options,
                dependencies,
                dev_dependencies,
                peer_dependencies,
                exports,
                imports,
            } = manifest;
            let listed = [dependencies, dev_dependencies, peer_dependencies];
            layout.dependencies.extend(listed.into_iter().flat_map(BTreeMap::into_keys));
            let folder = path.parent().unwrap_or(&path);
            if path.ends_with("package.json") {
                layout.subpaths.extend(name.iter().flat_map(|name| subpaths(name, folder, &exports)));
                layout.packages.insert(folder.to_owned(), name);
            }
            for (pattern, target) in imports {
                let target = target.as_str().map(|target| paths::normalized(&folder.join(target)));
                layout.aliases.extend(target.map(|target| (pattern, target.to_string_lossy().into_owned())));
            }
            let base = folder.join(compiler_options.base_url.unwrap_or_default());
            for (pattern, targets) in compiler_options.paths {
                let targets = targets.iter().map(|target| base.join(target).to_string_lossy().into_owned());
                layout.aliases.extend(targets.map(|target| (pattern.clone(), target)));
            }
        }
        layout.aliases.sort_unstable();
        layout.aliases.dedup();
        layout
    }

    /// The prefixes that stand for a folder, each with that folder. Those nearest to `importer` come first.
    pub fn aliases_for(&self, importer: &Path) -> Vec<(String, PathBuf)> {
        let mut aliases = Vec::new();
        for (pattern, target) in &self.aliases {
            if let (Some(prefix), Some(folder)) = (pattern.strip_suffix('*'), target.strip_suffix("/*"))
                && !prefix.is_empty()
            {
                aliases.push((prefix.to_owned(), paths::normalized(Path::new(folder))));
            }
        }
        aliases.sort_by_cached_key(|(_, folder)| {
            std::cmp::Reverse(folder.iter().zip(importer).take_while(|(a, b)| a == b).count())
        });
        // Frameworks declare these in code, or in files that they generate.
        for (prefix, folder) in [("@/", "src"), ("~/", "src"), ("~/", ""), ("$lib/", "src/lib")] {
            let package = self.package_of(importer).unwrap_or(&self.root);
            if !self.aliases.iter().any(|(pattern, _)| pattern.starts_with(prefix)) {
                aliases.push((prefix.to_owned(), package.join(folder)));
            }
        }
        aliases
    }

    fn package_of<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path.ancestors().find(|folder| self.packages.contains_key(*folder))
    }

    /// A path into another package may lead to its build output, which stands for any of its files.
    fn keys_of_path(&self, importer: &Path, path: &Path) -> Vec<PathBuf> {
        let path = without_extensions(&paths::normalized(path));
        let package = self.package_of(&path).filter(|package| Some(*package) != self.package_of(importer));
        let whole = package.map(whole_package);
        [path].into_iter().chain(whole).collect()
    }
}

/// Without `exports`, each file of a package is named by its path. With them, only a pattern's files are.
fn subpaths(name: &str, folder: &Path, exports: &Value) -> Vec<(String, PathBuf)> {
    if exports.is_null() {
        return vec![(format!("{name}/"), folder.to_owned())];
    }
    let mut found = Vec::new();
    for (pattern, conditions) in exports.as_object().into_iter().flatten() {
        let Some((prefix, _)) = pattern.trim_start_matches('.').split_once('*') else { continue };
        let mut pending = vec![conditions];
        while let Some(target) = pending.pop() {
            pending.extend(target.as_object().into_iter().flat_map(|inner| inner.values()));
            if let Some((inner, _)) = target.as_str().and_then(|target| target.split_once("/*")) {
                found.push((format!("{name}{prefix}"), paths::normalized(&folder.join(inner))));
            }
        }
    }
    found
}

fn whole_package(folder: &Path) -> PathBuf {
    folder.join("*")
}

fn without_extensions(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    while path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known)) {
        path.set_extension("");
    }
    path
}

impl Modules for Layout {
    fn keys_of(&self, file: &Path) -> Vec<PathBuf> {
        let mut keys = vec![without_extensions(file)];
        if keys[0].ends_with("index") {
            keys.extend(file.parent().map(Path::to_owned));
        }
        // `baseUrl`, or a bundler's alias, may stand for any folder above it.
        for module in keys.clone() {
            let folders = module.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
            keys.extend(folders.filter_map(|folder| module.strip_prefix(folder).ok()).map(Path::to_owned));
        }
        keys.extend(self.package_of(file).map(whole_package));
        keys
    }

    fn seen_by(&self, importer: &Path) -> Vec<PathBuf> {
        sveltekit::loaders_of(importer)
    }

    /// Any other may be a bundler's alias.
    fn is_dependency(&self, module: &str) -> bool {
        let mut packages = Path::new(module).ancestors().filter_map(Path::to_str);
        module.contains(':')
            || packages.any(|name| {
                self.dependencies.contains(name) || NODE_MODULES.split(' ').any(|own| own == name)
            })
    }

    fn resolve(&self, importer: &Path, module: &str) -> Vec<PathBuf> {
        let module = module.split('?').next().unwrap_or(module);
        let own_package = self.package_of(importer).map(whole_package);
        if module.contains("${") || module.starts_with('#') {
            return own_package.into_iter().collect();
        }
        let beside = importer.with_file_name(module);
        if module.starts_with('.') {
            let mut keys = self.keys_of_path(importer, &beside);
            // The package's own folder leads to whatever its manifest names.
            keys.extend(own_package.filter(|package| package.parent() == Some(&keys[0])));
            return keys;
        }
        let mut keys = vec![without_extensions(Path::new(module)), without_extensions(&beside)];
        if let Some((alias, rest)) = module.split_once('/')
            && (alias == "@" || alias.starts_with(['~', '$']))
        {
            keys.push(without_extensions(Path::new(rest)));
        }
        for (pattern, target) in &self.aliases {
            let matched = match pattern.split_once('*') {
                Some((head, tail)) => module.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail)),
                None if pattern == module => Some(""),
                None => None,
            };
            if let Some(matched) = matched {
                keys.extend(self.keys_of_path(importer, Path::new(&target.replace('*', matched))));
            }
        }
        for (folder, name) in &self.packages {
            if name.as_ref().is_some_and(|name| Path::new(module).starts_with(name)) {
                keys.push(whole_package(folder));
            }
        }
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_import_is_read() {
        let text = "import a, { b } from './a';\nexport * from \"b\"\nimport 'c';\n// import 'no'\n\
            const d = require('d'), e = await import(`e`), f = Array.from('no');\nexport * as g from 'g'";
        let imports = read(&Source::example("a.ts", text));
        let found: Vec<_> = imports.iter().map(|each| (&text[each.module.clone()], each.is_star)).collect();
        assert_eq!(
            found,
            [("./a", false), ("b", true), ("c", false), ("d", false), ("e", false), ("g", false)]
        );
    }

    #[test]
    fn paths_aliases_and_package_names_lead_to_a_file() {
        let layout = Layout {
            root: "/w".into(),
            packages: [("/w/core".into(), Some("@shop/core".into())), ("/w/app".into(), None)].into(),
            aliases: vec![("lib".into(), "/w/core/src/cart/index.ts".into())],
            ..Layout::default()
        };
        let keys = layout.keys_of(Path::new("/w/core/src/cart/index.ts"));
        let leads_there = |(importer, module): &(&str, &str)| {
            layout.resolve(Path::new(importer), module).iter().any(|key| keys.contains(key))
        };
        let near = "/w/core/src/cart/a.ts";
        let far = "/w/app/a.ts";
        let right =
            [(near, "."), (near, "../cart/index.js"), (near, "@/cart"), (far, "@shop/core/x"), (far, "lib")];
        assert_eq!(right.iter().filter(|each| !leads_there(each)).count(), 0);
        assert_eq!(
            [(near, "./other"), (far, "./cart"), (far, "react")]
                .iter()
                .filter(|each| leads_there(each))
                .count(),
            0
        );
    }
}
