//! How Python is written.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::classes::{self, Ancestry};
use super::{imports, lookups, mangling, notebooks};
use crate::client::Lease;
use crate::client::answer::Location;
use crate::config::notebook::is_notebook;
use crate::dialect::syntax::{Declaration, Import, Lookup, Modules, Scope, Source, Syntax, Word};
use crate::error::Result;
use crate::workspace::words::is_mentioned;
use crate::workspace::{Workspace, search};

/// The members of the standard library's protocols, apart from those with double underscores.
const PROTOCOL_MEMBERS: &str = "read readline readlines readinto readable write writelines writable seek \
    seekable tell truncate flush close closed fileno isatty name mode keys values items get update send \
    throw asend athrow aclose filter format digest hexdigest copy find_spec load_module shutdown";

const REFLECTION: [&str; 5] = ["getattr", "hasattr", "globals", "attrgetter", "methodcaller"];

pub struct Python;

fn is_keyword_argument(word: Word) -> bool {
    let after = word.after();
    after.starts_with('=')
        && !after.starts_with("==")
        && word.before().ends_with(['(', ','])
        && word.bracket().is_some_and(|(bracket, _)| bracket == '(')
        && !is_parameter(word)
}

fn is_parameter(word: Word) -> bool {
    let Some(pair) = word.source.brackets_around(word.start).next() else { return false };
    let header = word.source.word(pair.start, 0).line();
    word.before().ends_with(['(', ',', '*'])
        && word.source.brackets_around(word.start).count() == 1
        && (header.starts_with("def ") || header.starts_with("async def "))
}

/// pytest hands a fixture to each test that has a parameter of its name.
fn is_fixture(own: &Declaration) -> bool {
    lookups::is_decorated_with(own, &["fixture"])
}

/// Whether a file that may declare a protocol mentions the name, in the workspace or its environment.
fn may_be_in_protocol(name: &str, workspace: &Workspace) -> bool {
    let is_in_any = |mut files: Vec<PathBuf>| {
        files.retain(|file| file.extension().is_some_and(|own| own == "py" || own == "pyi"));
        let holds_both = |text: &str| is_mentioned(text, name) && is_mentioned(text, "Protocol");
        search::scan(&files, |_, text| Some(holds_both(text.as_str()))).contains(&true)
    };
    let is_standard = PROTOCOL_MEMBERS.split_whitespace().any(|member| member == name);
    if is_standard || is_in_any(workspace.may_mention("Protocol")) {
        return true;
    }
    let mut environments = BTreeSet::from([".venv", "venv"].map(|folder| workspace.root.join(folder)));
    environments.extend(std::env::var_os("VIRTUAL_ENV").map(PathBuf::from));
    environments.into_iter().any(|environment| {
        let installed = ignore::WalkBuilder::new(environment).standard_filters(false).build().flatten();
        is_in_any(installed.map(ignore::DirEntry::into_path).collect())
    })
}

impl Syntax for Python {
    fn lookup(&self) -> Lookup {
        Lookup::ByFunctions(&REFLECTION)
    }

    /// A function of a module is found in that module's file, or in one that imports it.
    fn is_lookup_key(&self, own: &Declaration, word: Word) -> bool {
        let mut pairs = word.source.brackets_around(word.start);
        let is_in_globals = pairs.any(|pair| word.source.as_str()[..pair.start].ends_with("globals()"));
        let is_in_reach = || {
            own.scope != Scope::TopLevel
                || word.source.path == own.source.path
                || lookups::imports_own_module(own, word.source.as_str())
        };
        (is_in_globals || word.callees().any(|callee| REFLECTION.contains(&callee.as_str()))) && is_in_reach()
    }

    fn read_imports(&self, source: &Source) -> Vec<Import> {
        if is_notebook(&source.path) { notebooks::imports(source) } else { imports::read(source) }
    }

    fn begins_import(&self, line: &str) -> bool {
        line.starts_with("import ") || line.starts_with("from ")
    }

    fn member_bindings<'a>(&self, source: &'a Source, name: &'a str) -> Vec<Word<'a>> {
        source.in_code(name).filter(|word| classes::binds_member(*word)).collect()
    }

    fn derived_names(&self, word: Word) -> Vec<String> {
        mangling::spellings(word)
    }

    fn respell(&self, own: &Declaration, word: Word, new: &str) -> String {
        mangling::respell(word.as_str(), own.name(), new)
    }

    fn imported_modules(&self, source: &Source, import: &Import) -> Vec<String> {
        imports::modules_of(source, import)
    }

    fn modules(&self, workspace: &Workspace) -> Option<Box<dyn Modules>> {
        Some(Box::new(imports::SearchPath::of(workspace)))
    }

    fn is_global(&self, source: &Source) -> bool {
        source.path.ends_with("__builtins__.pyi") || source.path.ends_with("builtins.pyi")
    }

    fn scope_inside(&self, word: Word, body: Range<usize>) -> Scope {
        let is_declared_global =
            |other: Word| body.contains(&other.start) && other.line().starts_with("global ");
        if is_parameter(word) {
            Scope::Parameter(body)
        } else if word.source.in_code(word.as_str()).any(is_declared_global) {
            Scope::TopLevel
        } else {
            Scope::Local(body)
        }
    }

    fn cannot_mean(&self, own: &Declaration, word: Word) -> bool {
        if word.prose().is_some() {
            return false;
        }
        if is_notebook(&word.source.path) {
            return matches!(own.scope, Scope::Local(_)) && own.is_hidden_from(word);
        }
        if word.touches_quote() {
            return true;
        }
        let syntax: &dyn Syntax = &Python;
        let brings_it_in = |import: &Import| {
            import.is_star || is_mentioned(&word.source.as_str()[import.statement.clone()], word.as_str())
        };
        match own.scope {
            Scope::Unknown => false,
            Scope::Local(_) => own.is_hidden_from(word) || word.is_member_access(),
            Scope::Parameter(_) => {
                !is_keyword_argument(word) && (own.is_hidden_from(word) || word.is_member_access())
            }
            _ if word.is_member_access() || is_fixture(own) => false,
            Scope::Member if is_keyword_argument(word) => own.is_callable(),
            Scope::Member => is_parameter(word) || !classes::is_in_class_body(word),
            Scope::TopLevel if is_keyword_argument(word) => true,
            Scope::TopLevel => {
                !self.may_hold_twins(&own.source.path, &word.source.path)
                    && !self.is_global(&own.source)
                    && !syntax.imports(word.source).iter().any(brings_it_in)
            }
        }
    }

    fn is_plainly_other(&self, _: &[Declaration], word: Word, _: &Workspace) -> bool {
        let is_soft_keyword = ["match", "case", "type"].contains(&word.as_str());
        is_soft_keyword && word.line().starts_with(&format!("{} ", word.as_str())) && !word.is_member_access()
    }

    fn doubts(&self, own: &Declaration, word: Word, _: bool) -> bool {
        let file = word.source.path.file_name().unwrap_or_default().to_string_lossy();
        let may_ask_for_fixtures = || file.contains("test") || is_mentioned(word.source.as_str(), "fixture");
        !word.is_member_access() && !is_keyword_argument(word) && is_fixture(own) && may_ask_for_fixtures()
    }

    fn is_live_prose(&self, own: &Declaration, word: Word) -> bool {
        if is_notebook(&word.source.path) {
            return notebooks::test_in_code(word, |word| lookups::is_live_prose(own, word));
        }
        lookups::is_live_prose(own, word)
    }

    fn live_parts(&self, own: &Declaration, foreign: &Source, workspace: &Workspace) -> Vec<Range<usize>> {
        lookups::live_parts(own, foreign, workspace)
    }

    fn is_alias(&self, word: Word) -> bool {
        word.follows(&["as"])
    }

    fn qualifier<'a>(&self, word: Word<'a>) -> Option<Word<'a>> {
        word.qualifier(".")
    }

    /// `__getattr__` takes any attribute, and `**kwargs` any keyword.
    fn may_meet_catch_all(&self, word: Word) -> bool {
        word.is_member_access() || word.prose().is_some() || is_keyword_argument(word)
    }

    /// A module and its stub, or two branches of one module.
    fn may_hold_twins(&self, own: &Path, other: &Path) -> bool {
        own.with_extension("") == other.with_extension("")
    }

    fn may_be_copy(&self, own: &Path, other: &Path) -> bool {
        own.file_stem() == other.file_stem()
            && own.parent().and_then(Path::file_name) == other.parent().and_then(Path::file_name)
    }

    fn relatives(&self, lease: &Lease, member: &Declaration) -> Result<Vec<Location>> {
        // Each class has a constructor of its own, and its own private names.
        if member.name().starts_with("__") {
            return Ok(Vec::new());
        }
        Ancestry::of(lease, member)?.members(lease, member.name())
    }

    fn has_unknown_ancestors(&self, lease: &Lease, member: &Declaration) -> Result<bool> {
        Ok(!member.name().starts_with("__") && Ancestry::of(lease, member)?.has_unknown)
    }

    fn relates_upwards_only(&self) -> bool {
        true
    }

    fn is_fixed_name(&self, own: &Declaration) -> bool {
        own.is_callable() && own.name().starts_with("__") && own.name().ends_with("__")
    }

    fn reaches_beyond_mentions(&self, own: &Declaration, workspace: &Workspace) -> bool {
        match own.scope {
            Scope::Member => may_be_in_protocol(own.name(), workspace),
            Scope::Parameter(_) | Scope::Unknown => true,
            Scope::Local(_) | Scope::TopLevel => false,
        }
    }
}
