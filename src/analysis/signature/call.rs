//! One call, and the arguments that it must pass after a change.
//!
//! What must hold: each parameter that stays gets the argument that it got before. Where that cannot be
//! shown, the call is left alone and said to be unclear.

use std::sync::Arc;

use super::header::{Header, positional};
use crate::analysis::audit::Site;
use crate::analysis::code_view::CodeView;
use crate::config::marks::marks_of;
use crate::dialect::grammar::{Argument, Entry, Grammar, List, Parameter, Role};
use crate::dialect::syntax::Source;

pub struct Call {
    /// The name that is called.
    pub site: Site,
    /// The code of the site's file, unless the call stands in prose or in another kind of file.
    code: Arc<Source>,
    pub list: List,
    /// Whether its first argument is the receiver.
    pub passes_receiver: bool,
}

/// Which parameter each argument goes to. All are given by their indexes.
struct Binding {
    /// Each parameter with its argument.
    by_position: Vec<(usize, usize)>,
    /// The arguments from the first spread on, or those beyond the plain parameters.
    tail: Vec<usize>,
    /// Each argument with its parameter, if it names one.
    by_keyword: Vec<(usize, Option<usize>)>,
    has_spread: bool,
    has_keyword_spread: bool,
}

impl Call {
    /// `home` is a source in the function's language.
    pub fn read(grammar: &dyn Grammar, site: &Site, home: &Source) -> Option<Call> {
        let in_code = CodeView::of(&site.source).site(&site.range)?;
        let (word, text) = (in_code.word(), in_code.source.as_str());
        let mut code = in_code.source.clone();
        if word.prose().is_some() || marks_of(&code.path).is_none_or(|marks| marks.strings.is_empty()) {
            let end = word.prose().map_or(text.len(), |region| region.range.end);
            code = Arc::new(Source::of_text(&home.path, " ".repeat(word.start) + text.get(word.start..end)?));
        }
        let open = grammar.arguments_at(code.word(word.start, site.range.len()))?;
        let list = List::arguments(grammar, &code, open)?;
        Some(Call { site: site.clone(), code, list, passes_receiver: false })
    }

    fn argument(&self, grammar: &dyn Grammar, index: usize) -> Argument<'_> {
        grammar.argument(&self.code.as_str()[self.list.items[index].code.clone()])
    }

    fn bind(&self, grammar: &dyn Grammar, header: &Header) -> Binding {
        let mut free = positional(header.old.iter().enumerate()).into_iter();
        let (by_position, tail, by_keyword) = Default::default();
        let mut binding =
            Binding { by_position, tail, by_keyword, has_spread: false, has_keyword_spread: false };
        for index in usize::from(self.passes_receiver)..self.list.items.len() {
            match self.argument(grammar, index) {
                Argument::Keyword(name) => {
                    let is_named =
                        |each: &Parameter| each.role == Role::Plain && each.name.as_deref() == Some(name);
                    binding.by_keyword.push((index, header.old.iter().position(is_named)));
                }
                Argument::KeywordSpread => {
                    binding.has_keyword_spread = true;
                    binding.by_keyword.push((index, None));
                }
                Argument::Spread => {
                    binding.has_spread = true;
                    binding.tail.push(index);
                }
                Argument::Positional | Argument::Bare => match free.next() {
                    Some(parameter) if !binding.has_spread => binding.by_position.push((parameter, index)),
                    _ => binding.tail.push(index),
                },
            }
        }
        binding
    }

    /// Whether it has as many arguments as the declaration takes.
    pub fn fits(&self, grammar: &dyn Grammar, header: &Header) -> bool {
        let binding = self.bind(grammar, header);
        let has = |role| header.old.iter().any(|each| each.role == role);
        let is_met = |(index, each): (usize, &Parameter)| {
            each.role != Role::Plain || each.is_optional || binding.gives(index)
        };
        let has_stray_keyword = binding.by_keyword.iter().any(|(_, parameter)| parameter.is_none());
        (binding.has_spread || binding.has_keyword_spread || header.old.iter().enumerate().all(is_met))
            && (binding.tail.is_empty() || binding.has_spread || has(Role::Rest))
            && (!has_stray_keyword || binding.has_keyword_spread || has(Role::Keywords))
    }

    /// Whether a new parameter for which it passes nothing would take one of its arguments.
    pub fn feeds_new_parameter(&self, grammar: &dyn Grammar, header: &Header) -> bool {
        let binding = self.bind(grammar, header);
        let new = positional(header.new.iter().map(|(old, each)| (*old, each)));
        let displaces = |place: usize| {
            let may_reach = place + 1 < new.len() || header.old.iter().any(|each| each.role == Role::Rest);
            place < binding.by_position.len() || (!binding.tail.is_empty() && may_reach)
        };
        let added = header.new.iter().find(|(old, _)| old.is_none()).and_then(|(_, new)| new.name.as_deref());
        let is_named =
            |index| added.is_some_and(|name| self.argument(grammar, index) == Argument::Keyword(name));
        new.iter().position(Option::is_none).is_some_and(displaces)
            || (0..self.list.items.len()).any(is_named)
    }

    pub fn has_spread(&self, grammar: &dyn Grammar) -> bool {
        (0..self.list.items.len()).any(|index| self.argument(grammar, index) == Argument::Spread)
    }

    /// Its arguments as they are to be, or `None` if that is unclear. `value` is for the new parameter.
    pub fn entries(&self, grammar: &dyn Grammar, header: &Header, value: &str) -> Option<Vec<Entry>> {
        let mut binding = self.bind(grammar, header);
        for removed in header.removed() {
            binding.forget(removed, header)?;
        }
        let mut places = positional(header.new.iter().enumerate().map(|(place, (_, each))| (place, each)));
        if !binding.tail.is_empty() {
            // The parameters that the tail may fill must still follow all the others, in their old order.
            let old = positional(header.old.iter().enumerate());
            let filled = &old[old.len().min(self.bind(grammar, header).by_position.len())..];
            let has_rest = header.old.iter().any(|each| each.role == Role::Rest);
            if !has_rest && !filled.is_empty() {
                places.pop_if(|last| header.new[*last].0.is_none());
            }
            let behind = places.split_off(places.len().checked_sub(filled.len())?);
            if !behind.iter().map(|place| header.new[*place].0).eq(filled.iter().copied().map(Some)) {
                return None;
            }
        }
        let entry_for = |place: usize| match header.new[place].0 {
            Some(old) => {
                binding.by_position.iter().find(|(own, _)| *own == old).map(|(_, at)| Entry::old(*at))
            }
            None => Some(Entry::New(value.to_owned())),
        };

        let mut entries = Vec::new();
        if self.passes_receiver {
            self.list.items.first()?;
            entries.push(Entry::old(0));
        }
        let (mut placed, mut gaps) = (Vec::new(), 0);
        for place in places {
            let Some(entry) = entry_for(place) else {
                gaps += 1;
                continue;
            };
            if gaps > 0 {
                let Some(filler) = grammar.filler() else { break };
                entries.extend(vec![Entry::New(filler.to_owned()); std::mem::take(&mut gaps)]);
            }
            entries.push(entry);
            placed.push(place);
        }
        if gaps > 0 && !binding.tail.is_empty() {
            return None;
        }
        entries.extend(binding.tail.iter().copied().map(Entry::old));

        let mut named: Vec<_> = binding.by_keyword.iter().map(|(index, _)| Entry::old(*index)).collect();
        for (place, (_, parameter)) in header.new.iter().enumerate() {
            if placed.contains(&place) {
                continue;
            }
            let Some(entry) = entry_for(place) else { continue };
            if header.new[place..].iter().any(|(_, later)| later.role == Role::PositionMark) {
                return None;
            }
            named.push(match (entry, parameter.role) {
                (Entry::New(value), Role::Rest) => Entry::New(value),
                (Entry::New(value), _) => Entry::New(grammar.keyword(parameter.name.as_ref()?)? + &value),
                (Entry::Old { index, suffix, .. }, _) => {
                    Entry::Old { index, prefix: grammar.keyword(parameter.name.as_ref()?)?, suffix }
                }
            });
        }
        let is_keyword_spread = |index| self.argument(grammar, index) == Argument::KeywordSpread;
        let first_spread = (0..self.list.items.len()).find(|index| is_keyword_spread(*index));
        named.sort_by_key(|entry| match entry.index() {
            Some(index) => (index, true),
            None => (first_spread.unwrap_or(usize::MAX), false),
        });
        entries.extend(named);
        self.finish(grammar, entries)
    }

    fn finish(&self, grammar: &dyn Grammar, mut entries: Vec<Entry>) -> Option<Vec<Entry>> {
        let is_alone = entries.len() == 1;
        for entry in &mut entries {
            if let Entry::Old { index, prefix, suffix } = entry
                && self.argument(grammar, *index) == Argument::Bare
                && !(is_alone && prefix.is_empty())
            {
                prefix.push('(');
                suffix.push(')');
            }
        }
        // Bytes that are not UTF-8 survive only where they stand.
        let has_strays = self.code.as_str()[self.list.inside.clone()].contains(char::REPLACEMENT_CHARACTER);
        if has_strays && !entries.iter().filter_map(Entry::index).is_sorted() { None } else { Some(entries) }
    }

    /// Whether `entries` drops an argument that may have an effect, or swaps it with another.
    pub fn disturbs_an_effect(&self, grammar: &'static dyn Grammar, entries: &[Entry]) -> bool {
        let order: Vec<_> = entries.iter().filter_map(Entry::index).collect();
        let is_disturbed = |index: usize| match order.iter().position(|each| *each == index) {
            Some(place) => order.iter().enumerate().any(|(at, other)| (at < place) != (*other < index)),
            None => true,
        };
        let has_effect = |index: usize| {
            let mut code = self.list.items[index].code.clone();
            if let Argument::Keyword(_) = self.argument(grammar, index) {
                let value = self.code.as_str()[code.clone()].split_once('=').map_or("", |(_, value)| value);
                code.start = code.end - value.len();
            }
            grammar.may_have_effect(&self.code, code)
        };
        (0..self.list.items.len()).any(|index| is_disturbed(index) && has_effect(index))
    }
}

impl Binding {
    fn gives(&self, parameter: usize) -> bool {
        self.by_position.iter().any(|(own, _)| *own == parameter)
            || self.by_keyword.iter().any(|(_, own)| *own == Some(parameter))
    }

    /// Drops the arguments of a parameter. `None` if a spread may hold them along with others.
    fn forget(&mut self, parameter: usize, header: &Header) -> Option<()> {
        let are_plain_ones_met =
            || (0..header.old.len()).all(|index| header.old[index].role != Role::Plain || self.gives(index));
        match header.old[parameter].role {
            Role::Rest if self.has_spread && !are_plain_ones_met() => return None,
            Role::Rest => self.tail.clear(),
            Role::Keywords if self.has_keyword_spread && !are_plain_ones_met() => return None,
            Role::Keywords => self.by_keyword.retain(|(_, own)| own.is_some()),
            _ if self.has_keyword_spread && !self.gives(parameter) => return None,
            _ => self.by_keyword.retain(|(_, own)| *own != Some(parameter)),
        }
        Some(())
    }
}
