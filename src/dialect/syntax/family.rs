//! The trait behind which families of languages differ in how they are written.
//!
//! What must hold: each default is the cautious answer. A method that rules a mention out must be right
//! for every program, and one that raises a doubt may be wrong at the cost of a question to the user.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::declaration::{Declaration, Scope};
use super::source::{Import, Source, Word};
use crate::client::answer::{Location, Symbol};
use crate::client::requests::navigate;
use crate::client::{Feature, Lease};
use crate::error::Result;
use crate::workspace::Workspace;
use crate::workspace::words::is_word_char;

pub trait Syntax: Sync {
    /// Whether a character can be part of a name in this file.
    fn is_letter(&self, _file: &Path, character: char) -> bool {
        is_word_char(character)
    }

    /// The parts of other names that follow this one's by a convention which the language's tools enforce.
    fn companions(&self, _own: &Declaration, _workspace: &Workspace) -> Vec<(Arc<Source>, Range<usize>)> {
        Vec::new()
    }

    /// Whether a type implements each interface whose methods it has, whether or not it is meant to.
    fn implements_implicitly(&self) -> bool {
        false
    }

    /// Whether it declares what a server may follow and yet refuse to rename, such as a macro.
    fn is_renamed_by_mentions(&self, _declared: Word) -> bool {
        false
    }

    /// Whether a word declares the symbol once more, as each block of a namespace does.
    fn reopens(&self, _own: &Declaration, _word: Word) -> bool {
        false
    }

    /// Whether it stands in a macro's definition.
    fn is_in_macro(&self, _word: Word) -> bool {
        false
    }

    /// The words by which a class gets a member, where its outline may lack them.
    fn member_bindings<'a>(&self, _source: &'a Source, _name: &'a str) -> Vec<Word<'a>> {
        Vec::new()
    }

    /// The imports in a source, in order.
    fn read_imports(&self, _source: &Source) -> Vec<Import> {
        Vec::new()
    }

    /// Whether a line, without its indentation, begins a statement that only brings in names.
    fn begins_import(&self, line: &str) -> bool {
        line.starts_with("import ") || line.starts_with("use ")
    }

    /// Whether a line begins an export, which a server may give as the definition of what it exports.
    fn begins_export(&self, _line: &str) -> bool {
        false
    }

    /// Whether a definition goes on past this line, though an outline may end it here.
    fn continues_after(&self, _line: &str) -> bool {
        false
    }

    /// The part of an enclosing symbol's name that says whose members it holds.
    fn owning_type<'a>(&self, owner: &'a str) -> &'a str {
        owner
    }

    /// Whether a qualifier is written in code though no symbol, file or folder has that name.
    fn is_filler_qualifier(&self, _qualifier: &str) -> bool {
        false
    }

    /// Where `name` stands as a member,
    /// if what follows `before` is only the inner name of that member's value.
    fn assigned_member(&self, _before: &str, _name: &str) -> Option<usize> {
        None
    }

    /// The names of the object to which this word adds a member, by being assigned to, outermost first.
    /// A server may know nothing of such a member.
    fn attached_to<'a>(&self, _word: Word<'a>) -> Option<Vec<&'a str>> {
        None
    }

    /// Other words that the language makes from a name, and that must change with it.
    fn derived_names(&self, _word: Word) -> Vec<String> {
        Vec::new()
    }

    /// The modules that an import may load, for `Modules::resolve`.
    fn imported_modules(&self, source: &Source, import: &Import) -> Vec<String> {
        vec![source.as_str()[import.module.clone()].to_owned()]
    }

    /// `None` if any file of a project may depend on any other.
    fn modules(&self, _workspace: &Workspace) -> Option<Box<dyn Modules>> {
        None
    }

    /// Whether other files see what a source declares without importing it.
    fn is_global(&self, _source: &Source) -> bool {
        false
    }

    /// Whether the language's tools never read a file of this path, which is relative to the workspace.
    fn is_never_built(&self, _path: &Path) -> bool {
        false
    }

    /// The scope of a name that is declared inside `body`, which is a function or a value.
    fn scope_inside(&self, _word: Word, _body: Range<usize>) -> Scope {
        Scope::Unknown
    }

    /// Whether code cannot mean the symbol, going by where and how it is written. No server is asked then.
    fn cannot_mean(&self, own: &Declaration, word: Word) -> bool {
        own.is_hidden_from(word)
    }

    /// Whether a mention for which the server knows no definition is plainly something else.
    fn is_plainly_other(&self, _own: &[Declaration], _word: Word, _workspace: &Workspace) -> bool {
        false
    }

    /// For a mention for which the server knows no definition: the name in its file that it must mean.
    fn binding_of<'a>(&self, _word: Word<'a>) -> Option<Word<'a>> {
        None
    }

    /// Whether a mention may be a use, though the server takes it for another symbol.
    fn doubts(&self, _own: &Declaration, _word: Word, _is_own_definition: bool) -> bool {
        false
    }

    /// Whether a mention in a comment or a string may be run, or be looked up by name.
    fn is_live_prose(&self, _own: &Declaration, word: Word) -> bool {
        word.whole_string().is_some()
    }

    /// How a program finds a symbol by a name that it has as a string.
    fn lookup(&self) -> Lookup {
        Lookup::Never
    }

    /// Whether a string or a variable stands where it may be taken for the symbol's name.
    fn is_lookup_key(&self, _own: &Declaration, word: Word) -> bool {
        let Lookup::ByFunctions(functions) = self.lookup() else { return false };
        word.callees().any(|callee| functions.contains(&callee.as_str()))
    }

    /// The parts of a file of another kind in which a mention may be a use.
    fn live_parts(&self, _own: &Declaration, _foreign: &Source, _workspace: &Workspace) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// Whether one word stands for two symbols, as for a field and a variable in `{ name }`.
    fn is_shorthand(&self, _word: Word) -> bool {
        false
    }

    /// What to write in place of a use. Of a shorthand, only the symbol's half changes.
    fn respell(&self, _own: &Declaration, _word: Word, new: &str) -> String {
        new.to_owned()
    }

    /// Whether a server's rename may miss that it is a shorthand, and so change both of its symbols.
    fn may_be_misspelled(&self, _word: Word) -> bool {
        false
    }

    /// Whether it gives another name to what is imported.
    fn is_alias(&self, _word: Word) -> bool {
        false
    }

    /// The name before it that may be an imported module's.
    fn qualifier<'a>(&self, _word: Word<'a>) -> Option<Word<'a>> {
        None
    }

    /// Whether its definition may be one that stands for any name, such as an index signature.
    fn may_meet_catch_all(&self, _word: Word) -> bool {
        false
    }

    /// Whether its definitions hold the function that is called, beside the member that holds that function.
    fn leads_to_callee_too(&self, _word: Word) -> bool {
        false
    }

    /// Where a declaration that the server takes for a symbol of its own may be matched with ours by name,
    /// and no checker would notice a mismatch.
    fn unchecked_match(&self, _own: &Declaration, _declared: Word) -> Option<Meeting> {
        None
    }

    /// Whether it is a key that no type asks for, so that any code that gets its object may read it.
    fn is_loose_key(&self, _own: &Declaration) -> bool {
        false
    }

    /// Whether a word of which its server knows nothing may be a name in code that the build turns off.
    fn may_be_turned_off(&self, _word: Word) -> bool {
        false
    }

    /// Whether two files can declare one symbol twice. It spares reading the outlines of others.
    fn may_hold_twins(&self, _own: &Path, _other: &Path) -> bool {
        false
    }

    /// Whether two declarations in such files are one symbol to a user.
    fn are_twins(&self, own: &Declaration, other: &Declaration) -> bool {
        own.is_named_like(other)
    }

    /// Whether a file that is no source may have been built or installed from `own`.
    fn may_be_copy(&self, _own: &Path, _other: &Path) -> bool {
        false
    }

    /// The members that this one overrides or implements, and those that do so for it.
    fn relatives(&self, lease: &Lease, member: &Declaration) -> Result<Vec<Location>> {
        if !member.is_callable() {
            return Ok(Vec::new());
        }
        let document = lease.open(&member.source.path)?;
        let ask = |feature| {
            if !lease.offers(feature) {
                return Ok(Vec::new());
            }
            navigate::go_to(lease, feature, &document, member.range.start)
        };
        let is_source = |at: &Location| lease.server.workspace.is_source(&at.path);
        let mut found = ask(Feature::DECLARATION)?;
        // What else implements a dependency's member has nothing to do with this one.
        if found.iter().all(is_source) {
            found.extend(ask(Feature::IMPLEMENTATION)?);
        }
        if member.owners.last().is_some_and(|owner| owner.kind == "interface") {
            found.retain(is_source);
        }
        Ok(found)
    }

    /// Whether a mention may declare what ties the members of different types together. If none does,
    /// a member has no relatives in the workspace.
    fn may_relate_members(&self, _word: Word) -> bool {
        true
    }

    /// Whether other declarations can implement, extend or override this one.
    fn may_be_implemented(&self, symbol: &Symbol) -> bool {
        symbol.is_type() || symbol.kind == "method" || symbol.container.is_some()
    }

    /// Whether `relatives` gives only what a member overrides, so that each namesake must be asked in turn.
    fn relates_upwards_only(&self) -> bool {
        false
    }

    /// Whether a member's class has ancestors that cannot be followed, so that it may override anything.
    fn has_unknown_ancestors(&self, _lease: &Lease, _member: &Declaration) -> Result<bool> {
        Ok(false)
    }

    /// Whether the language calls a member of this name by itself.
    fn is_fixed_name(&self, _own: &Declaration) -> bool {
        false
    }

    /// Whether a file can depend on the symbol's name without mentioning it,
    /// as by passing a value for an interface that has a member of that name.
    fn reaches_beyond_mentions(&self, own: &Declaration, _workspace: &Workspace) -> bool {
        !own.is_local()
    }
}

impl dyn Syntax {
    /// The name at an offset, or ending there.
    pub fn name_at<'a>(&self, source: &'a Source, offset: usize) -> Option<Word<'a>> {
        let (text, is_letter) = (source.as_str(), |next| self.is_letter(&source.path, next));
        let start = text[..offset].trim_end_matches(is_letter).len();
        let end = text.len() - text[offset..].trim_start_matches(is_letter).len();
        if start < end { Some(source.word(start, end - start)) } else { None }
    }

    pub fn imports<'a>(&self, source: &'a Source) -> &'a [Import] {
        source.imports.get_or_init(|| self.read_imports(source))
    }

    pub fn dependencies(&self, source: &Source) -> Dependencies {
        let mut imports = Vec::new();
        for import in self.imports(source) {
            imports
                .extend(self.imported_modules(source, import).into_iter().map(|name| (name, import.is_star)));
        }
        Dependencies { imports: imports.into(), is_global: self.is_global(source) }
    }

    pub fn declaration(&self, source: Arc<Source>, name: Range<usize>, outline: &[Symbol]) -> Declaration {
        Declaration::read(source, name, outline, |word, body| self.scope_inside(word, body))
    }
}

pub enum Lookup {
    Never,
    ByFunctions(&'static [&'static str]),
    BySubscript,
}

/// Where the values of two declarations can meet.
#[derive(Clone, Copy)]
pub enum Meeting {
    /// In the other's own file, if that depends on ours.
    InItsFile,
    /// In any file that depends on both.
    InCommonUser,
}

/// What ties a file to others.
#[derive(Clone, Default)]
pub struct Dependencies {
    /// Each module, and whether it is imported with a star.
    pub imports: Arc<[(String, bool)]>,
    pub is_global: bool,
}

/// Which imports may lead to which files. Both are turned into keys, and an import may lead to a file
/// if they share one. That may be so for too many files, but never for too few.
pub trait Modules: Sync {
    /// The file need not exist.
    fn keys_of(&self, file: &Path) -> Vec<PathBuf>;

    fn resolve(&self, importer: &Path, module: &str) -> Vec<PathBuf>;

    /// For a module that leads to no file's key: whether it is known to come from outside the workspace.
    fn is_dependency(&self, _module: &str) -> bool {
        true
    }

    /// The key of a file's package, if the files of one see each other without imports.
    fn implied(&self, _importer: &Path) -> Option<PathBuf> {
        None
    }

    /// The keys of all that a file sees without importing it.
    fn seen_by(&self, importer: &Path) -> Vec<PathBuf> {
        Vec::from_iter(self.implied(importer))
    }
}

/// A language of which lspipe knows at most the marks for comments and strings.
pub struct Generic;

impl Syntax for Generic {}
