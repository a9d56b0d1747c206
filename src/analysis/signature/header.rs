//! One declaration of a function, and what a change makes of its parameters.

use std::ops::Range;

use crate::analysis::audit::Site;
use crate::analysis::code_view::CodeView;
use crate::dialect::grammar::{Entry, Grammar, List, Parameter, Role};
use crate::dialect::syntax::{Source, Word};
use crate::error::{Result, fail};

pub enum Change {
    /// `at` counts from 1.
    Add {
        parameter: String,
        value: Option<String>,
        at: Option<usize>,
    },
    Remove(String),
    Order(Vec<String>),
}

impl Change {
    /// Whether every call is right as it stands, also one that lspipe cannot see.
    pub fn leaves_calls(&self) -> bool {
        matches!(self, Change::Add { value: None, at: None, .. })
    }
}

pub struct Header {
    /// The function's name.
    pub site: Site,
    /// The same in the file's code, which `list` lies in.
    code: Site,
    pub list: List,
    /// Where the parameters are in the file.
    pub inside: Range<usize>,
    pub old: Vec<Parameter>,
    /// The parameters as they are to be, each with its index in `old` unless it is new.
    pub new: Vec<(Option<usize>, Parameter)>,
}

impl Header {
    /// `None` unless the site declares a function. It starts out unchanged.
    pub fn read(grammar: &dyn Grammar, site: Site, is_member: bool) -> Option<Header> {
        let view = CodeView::of(&site.source);
        let code = view.site(&site.range)?;
        let list = List::parameters(grammar, &code.source, grammar.parameters_at(code.word(), is_member)?)?;
        let (old, inside) = (grammar.parameters(code.word(), &list), view.range_in_file(list.inside.clone()));
        Some(Header { site, code, list, inside, new: unchanged(&old), old })
    }

    /// The function's name in its code.
    pub fn name(&self) -> Word<'_> {
        self.code.word()
    }

    /// Whether it takes some of the arguments of `model`'s plain parameters in one that gathers them.
    pub fn gathers_for(&self, model: &Header) -> bool {
        let plain = |header: &Header| positional(header.old.iter().enumerate()).len();
        !self.having(&[Role::Rest]).is_empty() && plain(self) < plain(model)
    }

    /// The indexes of the parameters that have one of these roles.
    fn having(&self, roles: &[Role]) -> Vec<usize> {
        (0..self.old.len()).filter(|index| roles.contains(&self.old[*index].role)).collect()
    }

    /// Those that a caller can speak of.
    fn proper(&self) -> Vec<usize> {
        self.having(&[Role::Plain, Role::Rest, Role::Keywords])
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.proper().into_iter().find(|index| self.old[*index].name.as_deref() == Some(name))
    }

    pub fn removed(&self) -> impl Iterator<Item = usize> {
        self.proper().into_iter().filter(|index| self.new.iter().all(|(old, _)| *old != Some(*index)))
    }

    /// Fails unless the change makes sense for this, the declaration that the caller means.
    pub fn check(&self, change: &Change, added: Option<&Parameter>) -> Result<()> {
        let function = self.site.word().as_str();
        let names: Vec<_> =
            self.proper().into_iter().filter_map(|index| self.old[index].name.clone()).collect();
        let listed = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let asked = match change {
            Change::Add { at, .. } => {
                let places = self.having(&[Role::Plain, Role::Rest]).len() + 1;
                if at.is_some_and(|at| !(1..=places).contains(&at)) {
                    fail!(
                        BadRequest,
                        "`at` must be from 1 to {places}. The parameters of {function}: {listed}"
                    );
                }
                let name = added.and_then(|new| new.name.as_ref()).filter(|name| *name != "_");
                if let Some(name) = name.filter(|name| names.contains(name)) {
                    fail!(BadRequest, "{function} already has a parameter `{name}`");
                }
                return Ok(());
            }
            Change::Remove(name) => std::slice::from_ref(name),
            Change::Order(order) => order,
        };
        if let Some(unknown) = asked.iter().find(|name| !names.contains(name)) {
            fail!(BadRequest, "{function} has no parameter `{unknown}`. Its parameters: {listed}");
        }
        if let Change::Order(order) = change {
            let mut given: Vec<_> = self.ordered(order);
            given.sort_unstable();
            if given != self.having(&[Role::Plain]) {
                fail!(BadRequest, "`order` must name each parameter of {function} once: {listed}");
            }
        }
        Ok(())
    }

    /// Parameters that gather arguments keep their place, so naming them says nothing.
    fn ordered(&self, names: &[String]) -> Vec<usize> {
        let found = names.iter().filter_map(|name| self.find(name));
        found.filter(|index| self.old[*index].role == Role::Plain).collect()
    }

    /// Its own parameter for one of `model`'s. An override may name it otherwise, or a prototype not at all.
    fn counterpart(&self, grammar: &dyn Grammar, model: &Header, name: &str) -> Option<usize> {
        let (own, theirs) = (self.proper(), model.proper());
        let place = theirs.iter().position(|index| Some(*index) == model.find(name))?;
        let by_place =
            own.get(place).copied().filter(|index| self.old[*index].role == model.old[theirs[place]].role);
        let is_positional = positional(model.old.iter().enumerate()).contains(&theirs[place]);
        // A call that means one declaration may run another, so that places count for more than names.
        if own.len() == theirs.len() && is_positional {
            return by_place.or(self.find(name));
        }
        if grammar.has_overloading() { self.find(name) } else { self.find(name).or(by_place) }
    }

    /// What `new` must be, given what is asked of `model`.
    pub fn changed(
        &self,
        grammar: &dyn Grammar,
        model: &Header,
        change: &Change,
        added: Option<&Parameter>,
    ) -> Vec<(Option<usize>, Parameter)> {
        let mut new = unchanged(&self.old);
        match change {
            Change::Add { at, .. } => {
                if let (Some(index), Some(added)) = (self.place_for(grammar, model, *at), added) {
                    new.insert(index, (None, added.clone()));
                    new.retain(|(_, each)| each.role != Role::Nothing);
                }
            }
            Change::Remove(name) => {
                if let Some(index) = self.counterpart(grammar, model, name) {
                    new.remove(index);
                    drop_idle_marks(&mut new);
                }
            }
            Change::Order(names) => {
                let found = names.iter().filter_map(|name| self.counterpart(grammar, model, name));
                let order: Vec<_> = found.filter(|index| self.old[*index].role == Role::Plain).collect();
                let mut places = order.clone();
                places.sort_unstable();
                places.dedup();
                if places.len() == order.len() {
                    for (place, index) in places.into_iter().zip(order) {
                        new[place] = (Some(index), self.old[index].clone());
                    }
                }
            }
        }
        new
    }

    /// The index for a new parameter. `None` if this declaration ignores the arguments from there on.
    fn place_for(&self, grammar: &dyn Grammar, model: &Header, at: Option<usize>) -> Option<usize> {
        let has_keywords = grammar.keyword("").is_some();
        let counted = self.having(&[Role::Plain, Role::Rest]);
        let must_stay_last = if has_keywords { Role::Keywords } else { Role::Rest };
        let last = self.having(&[must_stay_last]).first().copied().unwrap_or(self.old.len());
        let is_by_keyword = has_keywords && !model.having(&[Role::Rest, Role::KeywordMark]).is_empty();
        let place = match at {
            Some(at) => at - 1,
            None if grammar.has_overloading() || is_by_keyword => return Some(last),
            None => model.having(&[Role::Plain]).len(),
        };
        match counted.get(place) {
            Some(index) => Some(last.min(*index)),
            None if place > counted.len() && grammar.filler().is_some() => None,
            None => Some(last),
        }
    }

    /// The list as it is to be. `spelled` is the new parameter.
    pub fn entries(&self, grammar: &dyn Grammar, spelled: &str) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (place, (old, parameter)) in self.new.iter().enumerate() {
            let Some(index) = *old else {
                entries.push(Entry::New(spelled.to_owned()));
                continue;
            };
            let keeps_neighbour = self.new.get(place + 1).is_some_and(|(next, _)| *next == Some(index + 1));
            let suffix = match &parameter.shared_type {
                Some(shared) if !keeps_neighbour => format!(" {shared}"),
                _ => String::new(),
            };
            entries.push(Entry::Old { index, prefix: String::new(), suffix });
        }
        if entries.is_empty() && !self.old.is_empty() {
            entries.extend(grammar.no_parameters(&self.site.source).map(|text| Entry::New(text.to_owned())));
        }
        entries
    }
}

/// The plain parameters that can be passed by position.
pub fn positional<'a, T>(parameters: impl Iterator<Item = (T, &'a Parameter)>) -> Vec<T> {
    let leading = parameters.take_while(|(_, each)| !matches!(each.role, Role::Rest | Role::KeywordMark));
    leading.filter(|(_, each)| each.role == Role::Plain).map(|(key, _)| key).collect()
}

fn unchanged(parameters: &[Parameter]) -> Vec<(Option<usize>, Parameter)> {
    parameters.iter().cloned().enumerate().map(|(index, each)| (Some(index), each)).collect()
}

/// A mark needs a parameter on the side that it speaks of.
fn drop_idle_marks(parameters: &mut Vec<(Option<usize>, Parameter)>) {
    let roles: Vec<_> = parameters.iter().map(|(_, each)| each.role).collect();
    let is_idle = |place: usize| match roles[place] {
        Role::KeywordMark => roles.get(place + 1) != Some(&Role::Plain),
        Role::PositionMark => place == 0,
        _ => false,
    };
    if let Some(place) = (0..roles.len()).find(|place| is_idle(*place)) {
        parameters.remove(place);
    }
}

/// Reads the texts of a change in the language of `home`, and gives the new parameter if there is one.
pub fn added_by(grammar: &dyn Grammar, home: &Source, change: &Change) -> Result<Option<Parameter>> {
    let Change::Add { parameter, value, .. } = change else { return Ok(None) };
    let in_call = |text: &str| Source::of_text(&home.path, format!("f({text})"));
    let is_single = |source: &Source, list: &List| {
        list.inside.end + 1 == source.as_str().len()
            && matches!(&list.items[..], [only] if only.comma.is_none())
    };
    if let Some(value) = value {
        let source = in_call(value);
        if !List::arguments(grammar, &source, 1).is_some_and(|list| is_single(&source, &list)) {
            fail!(BadRequest, "`value` must be one argument, as a call would pass it, not {value:?}");
        }
    }
    let source = in_call(parameter);
    match List::parameters(grammar, &source, 1).filter(|list| is_single(&source, list)) {
        Some(list) => Ok(grammar.parameters(source.word(0, 1), &list).pop()),
        None => {
            fail!(BadRequest, "`add` must be one parameter, as the language declares it, not {parameter:?}")
        }
    }
}
