//! The kind of a mention that has not proved to be a use.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::ledger::{Definition, HitId, Ledger, Standing, State};
use super::mention::Kind;
use super::sources::Family;
use crate::analysis::dependents::{Through, dependents};
use crate::dialect::syntax::{Declaration, Import, Meeting, Modules, Scope, Source, Word};
use crate::session::WorkspaceSession;
use crate::workspace::Workspace;
use crate::workspace::lexer::Prose;
use crate::workspace::words::is_mentioned;

pub struct Judge<'a> {
    family: &'a Family,
    session: &'a WorkspaceSession,
    workspace: &'a Workspace,
    /// The symbol's declaration and its twins.
    own: &'a [Declaration],
    modules: OnceCell<Option<OwnModules>>,
    dependents: OnceCell<HashSet<PathBuf>>,
    has_common_user: RefCell<HashMap<PathBuf, bool>>,
}

struct OwnModules {
    modules: Box<dyn Modules>,
    /// Of all the family's files.
    keys: HashSet<PathBuf>,
}

impl<'a> Judge<'a> {
    pub fn new(family: &'a Family, session: &'a WorkspaceSession, own: &'a [Declaration]) -> Judge<'a> {
        let workspace = &session.workspace;
        Judge {
            family,
            session,
            workspace,
            own,
            modules: OnceCell::new(),
            dependents: OnceCell::new(),
            has_common_user: RefCell::default(),
        }
    }

    /// Settles the mentions in one file about which no server need be asked.
    pub fn sift(&self, ledger: &mut Ledger, file: usize) {
        let (syntax, source) = (self.family.syntax, ledger.files[file].source.clone());
        let mut open: Vec<_> = ledger.ids(file).collect();
        open.retain(|id| *ledger.state(*id) == State::Open);
        if open.is_empty() {
            return;
        }
        let is_home = self.own.iter().any(|own| own.source.path == source.path);
        let inner = source.path.strip_prefix(&self.workspace.root).unwrap_or(&source.path);
        let stands_alone =
            || !syntax.imports(&source).iter().any(|import| self.may_lead_into_workspace(&source, import));
        if !is_home && (!self.family.holds(&source.path) || (syntax.is_never_built(inner) && stands_alone()))
        {
            let live: Vec<_> =
                self.own.iter().flat_map(|own| syntax.live_parts(own, &source, self.workspace)).collect();
            for id in open {
                let is_live = live.iter().any(|part| part.contains(&ledger.word(id).start));
                ledger.set(id, State::Settled(if is_live { Kind::Unresolved } else { Kind::Text }));
            }
            return;
        }
        for id in open {
            let word = ledger.word(id);
            let is_ruled_out = || self.own.iter().all(|own| syntax.cannot_mean(own, word));
            let is_live = || self.own.iter().any(|own| syntax.is_live_prose(own, word)) && !is_ruled_out();
            let kind = match word.prose().map(|region| region.kind) {
                Some(Prose::Comment) if !is_live() => Kind::Comment,
                Some(Prose::String) if !is_live() => Kind::String,
                None if is_ruled_out() => Kind::Other,
                _ => continue,
            };
            ledger.set(id, State::Settled(kind));
        }
    }

    /// `None` for a use.
    pub fn kind(&self, ledger: &Ledger, id: HitId) -> Option<Kind> {
        let (syntax, word) = (self.family.syntax, ledger.word(id));
        let numbers = match ledger.state(id) {
            State::Use => return None,
            State::Settled(kind) => return Some(*kind),
            State::Open | State::Unread => return Some(Kind::Unresolved),
            State::Leads(numbers) => numbers,
        };
        let definitions: Vec<_> = numbers.iter().map(|number| &ledger.definitions[*number]).collect();
        let is_own_definition = definitions.iter().any(|definition| definition.hit == Some(id));
        let is_doubted = definitions.iter().any(|definition| self.may_stand_for_ours(ledger, definition))
            || self.own.iter().any(|own| syntax.doubts(own, word, is_own_definition));
        if is_doubted {
            return Some(Kind::Unresolved);
        }
        let is_caught_by_all = syntax.may_meet_catch_all(word)
            && definitions
                .iter()
                .all(|each| !each.spells_name && (each.at.line, each.at.character) != (1, 0));
        let is_shown_to_be_other = !definitions.is_empty()
            && !is_caught_by_all
            && !numbers.iter().any(|number| ledger.is_ours(*number));
        let merely_holds_ours = syntax.leads_to_callee_too(word)
            && definitions.len() > 1
            && self.own.iter().all(|own| own.scope == Scope::TopLevel);
        if is_shown_to_be_other
            || merely_holds_ours
            || syntax.is_plainly_other(self.own, word, self.workspace)
            || self.comes_from_a_dependency(word)
            || (syntax.is_alias(word) && definitions.iter().any(|definition| !definition.spells_name))
        {
            return Some(Kind::Other);
        }
        // Without marks for its prose, such a language has nothing but what its server knows.
        Some(if self.family.is_markup { Kind::Text } else { Kind::Unresolved })
    }

    /// A server gives an import as the definition if it cannot follow it.
    fn may_stand_for_ours(&self, ledger: &Ledger, definition: &Definition) -> bool {
        if definition.standing == Standing::Doubtful {
            return true;
        }
        let Some(id) = definition.hit else { return false };
        let word = ledger.word(id);
        let mut meetings = self.own.iter().filter_map(|own| self.family.syntax.unchecked_match(own, word));
        if *ledger.state(id) != State::Use
            && meetings.any(|meeting| self.meets_ours(&word.source.path, meeting))
        {
            return true;
        }
        let imports = self.family.syntax.imports(word.source);
        let import = imports.iter().find(|import| import.names.contains(&word.start));
        let is_importable = self.own.iter().any(|own| !own.is_local() && own.owners.is_empty());
        is_importable
            && *ledger.state(id) != State::Use
            && !self.family.syntax.is_alias(word)
            && import.is_some_and(|import| self.may_lead_into_workspace(word.source, import))
    }

    fn meets_ours(&self, file: &Path, meeting: Meeting) -> bool {
        let reached = |files: Vec<PathBuf>| {
            dependents(self.session, &files, Through::AnyImport).into_iter().chain(files)
        };
        let homes = || self.own.iter().map(|own| own.source.path.to_path_buf()).collect();
        let ours = self.dependents.get_or_init(|| reached(homes()).collect());
        match meeting {
            _ if ours.contains(file) => true,
            Meeting::InItsFile => false,
            Meeting::InCommonUser => {
                let has_one = || reached(vec![file.to_owned()]).any(|user| ours.contains(&user));
                *self.has_common_user.borrow_mut().entry(file.to_owned()).or_insert_with(has_one)
            }
        }
    }

    /// Whether it, or the name that qualifies it, is imported from a package that is not installed.
    fn comes_from_a_dependency(&self, word: Word) -> bool {
        let root = self.family.syntax.qualifier(word).unwrap_or(word);
        let binds_it =
            |import: &&Import| is_mentioned(&word.source.as_str()[import.statement.clone()], root.as_str());
        let mut imports = self.family.syntax.imports(word.source).iter().filter(binds_it).peekable();
        let is_in_import = imports.clone().any(|import| import.statement.contains(&word.start));
        (is_in_import || !root.is_member_access())
            && imports.peek().is_some()
            && imports.all(|import| !import.is_star && !self.may_lead_into_workspace(word.source, import))
    }

    fn may_lead_into_workspace(&self, source: &Source, import: &Import) -> bool {
        let known = self.modules.get_or_init(|| {
            let modules = self.family.syntax.modules(self.workspace)?;
            let files = self.workspace.sources(|file| self.family.holds(file));
            let keys = files.iter().flat_map(|file| modules.keys_of(file)).collect();
            Some(OwnModules { modules, keys })
        });
        let Some(OwnModules { modules, keys }) = known else { return true };
        let imported = self.family.syntax.imported_modules(source, import);
        imported.iter().any(|module| {
            module.starts_with('.')
                || !modules.is_dependency(module)
                || modules.resolve(&source.path, module).iter().any(|key| keys.contains(key))
        })
    }
}
