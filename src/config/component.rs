//! The markup of a Vue, Svelte or Astro component, read just far enough to tell its code from its text.
//!
//! What must hold: whatever is in doubt is code. That is so for the names of attributes, for those of tags
//! that may be variables, and for all that follows a mark which is never closed.

use std::ops::Range;
use std::path::Path;

use super::catalogue::CATALOGUE;
use crate::workspace::lexer::{Marks, Prose, Region, Regions};

#[derive(Clone, Copy, PartialEq)]
pub enum Framework {
    Vue,
    Svelte,
    Astro,
}

#[derive(Default)]
pub struct Component {
    pub regions: Regions,
    pub scripts: Vec<Script>,
    /// The opening ones, in order.
    pub tags: Vec<Tag>,
}

pub struct Script {
    /// Its opening tag. Astro's front matter has an empty one.
    pub tag: Range<usize>,
    pub code: Range<usize>,
}

pub struct Tag {
    pub name: Range<usize>,
    pub attributes: Vec<Attribute>,
}

pub struct Attribute {
    /// With its prefix and modifiers, as in `v-model:title.trim`.
    pub name: Range<usize>,
    pub has_value: bool,
}

impl Framework {
    pub fn of(file: &Path) -> Option<Framework> {
        match CATALOGUE.language_of(file)?.0.name.as_str() {
            "vue" => Some(Framework::Vue),
            "svelte" => Some(Framework::Svelte),
            "astro" => Some(Framework::Astro),
            _ => None,
        }
    }
}

impl Component {
    /// `marks` are those of its scripts.
    pub(super) fn read(framework: Framework, marks: &Marks, text: &str) -> Component {
        let mut reader = Reader { text, framework, marks, at: 0, component: Component::default() };
        if framework == Framework::Astro {
            reader.front_matter();
        }
        while reader.at < text.len() && reader.node().is_some() {}
        reader.component
    }
}

/// Each method reads one construct from `at`. It gives `None` if that is never closed.
struct Reader<'a> {
    text: &'a str,
    framework: Framework,
    marks: &'a Marks,
    at: usize,
    component: Component,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn next(&self, mark: &str) -> Option<usize> {
        Some(self.at + self.rest().find(mark)?)
    }

    fn take_until(&mut self, ends: impl Fn(char) -> bool) -> Range<usize> {
        let start = self.at;
        self.at += self.rest().find(ends).unwrap_or(self.rest().len());
        start..self.at
    }

    fn skip_space(&mut self) {
        self.take_until(|next| !next.is_whitespace());
    }

    fn add(&mut self, kind: Prose, range: Range<usize>) {
        if !self.text[range.clone()].trim().is_empty() {
            self.component.regions.0.push(Region { kind, range });
        }
    }

    fn prose_until(&mut self, kind: Prose, end: usize) {
        self.add(kind, self.at..end);
        self.at = end;
    }

    fn regions_until(&self, end: usize) -> impl Iterator<Item = Region> + use<> {
        let (start, regions) = (self.at, Regions::of(&self.text[self.at..end], self.marks).0);
        let shift =
            move |Region { kind, range }| Region { kind, range: start + range.start..start + range.end };
        regions.into_iter().map(shift)
    }

    fn code_until(&mut self, end: usize) {
        let regions = self.regions_until(end);
        self.component.regions.0.extend(regions);
        self.at = end;
    }

    fn script_until(&mut self, tag: Range<usize>, end: usize) {
        self.component.scripts.push(Script { tag, code: self.at..end });
        self.code_until(end);
    }

    fn front_matter(&mut self) {
        self.skip_space();
        if self.rest().starts_with("---") {
            self.at += "---".len();
            self.script_until(self.at..self.at, self.next("\n---").unwrap_or(self.text.len()));
        }
    }

    fn node(&mut self) -> Option<()> {
        let rest = self.rest();
        let starts_name = |text: &str| text.starts_with(char::is_alphabetic);
        if rest.starts_with("<!--") {
            self.prose_until(Prose::Comment, self.next("-->")? + "-->".len());
        } else if rest.strip_prefix("</").is_some_and(starts_name) {
            self.at += "</".len();
            self.tag_name();
        } else if rest.strip_prefix('<').is_some_and(starts_name) {
            self.element()?;
        } else if self.framework == Framework::Vue && rest.starts_with("{{") {
            // These are no brackets of the code.
            let end = self.next("}}")?;
            self.prose_until(Prose::String, self.at + "{{".len());
            self.code_until(end);
        } else if self.framework != Framework::Vue && rest.starts_with('{') {
            self.expression()?;
        } else {
            let first = rest.chars().next()?.len_utf8();
            let length = rest[first..].find(['<', '{']).map_or(rest.len(), |more| first + more);
            self.prose_until(Prose::String, self.at + length);
        }
        Some(())
    }

    fn expression(&mut self) -> Option<()> {
        // The end of a block, such as `{/if}`, would pass for a regular expression.
        if self.rest().strip_prefix("{/").is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
            self.at = self.next("}")? + 1;
            return Some(());
        }
        let (regions, length) = Regions::of_braces(self.rest(), self.marks)?;
        for Region { kind, range } in regions.0 {
            self.add(kind, self.at + range.start..self.at + range.end);
        }
        self.at += length;
        Some(())
    }

    fn tag_name(&mut self) -> Range<usize> {
        let range = self.take_until(|next| next.is_whitespace() || "/>".contains(next));
        let name = &self.text[range.clone()];
        let may_be_variable = match self.framework {
            Framework::Vue => !["script", "style", "template"].contains(&name),
            Framework::Svelte | Framework::Astro => {
                !name.starts_with(char::is_lowercase) || name.contains('.')
            }
        };
        if !may_be_variable {
            self.add(Prose::String, range.clone());
        }
        range
    }

    fn element(&mut self) -> Option<()> {
        let start = self.at;
        self.at += "<".len();
        let mut tag = Tag { name: self.tag_name(), attributes: Vec::new() };
        loop {
            self.skip_space();
            match self.rest().chars().next()? {
                '>' => break,
                '/' | '=' => self.at += 1,
                '{' if self.framework != Framework::Vue => self.expression()?,
                _ => tag.attributes.push(self.attribute()?),
            }
        }
        self.at += ">".len();
        let (name, opening) = (&self.text[tag.name.clone()], &self.text[start..self.at]);
        let names_language = tag.attributes.iter().any(|each| self.text[each.name.clone()] == *"lang");
        self.component.tags.push(tag);
        match name {
            _ if opening.ends_with("/>") => {}
            "script" => self.script_until(start..self.at, self.next("</script").unwrap_or(self.text.len())),
            "style" => self.style_until(self.next("</style")?),
            // Such as Pug.
            "template" if names_language && !opening.contains("html") => self.at = self.next("</template")?,
            _ => {}
        }
        Some(())
    }

    fn attribute(&mut self) -> Option<Attribute> {
        let name = self.take_until(|next| next.is_whitespace() || "=/>".contains(next));
        self.skip_space();
        let has_value = self.rest().starts_with('=');
        if has_value {
            self.at += "=".len();
            self.skip_space();
            self.value(&self.text[name.clone()])?;
        }
        Some(Attribute { name, has_value })
    }

    fn value(&mut self, attribute: &str) -> Option<()> {
        let is_directive =
            attribute.starts_with([':', '@', '#', '.']) || attribute.starts_with("v-") || attribute == "ref";
        let is_code = attribute.starts_with("generic") || (self.framework == Framework::Vue && is_directive);
        match self.rest().chars().next()? {
            quote @ ('"' | '\'') if is_code => {
                self.at += 1;
                self.code_until(self.at + self.rest().find(quote)?);
                self.at += 1;
            }
            quote @ ('"' | '\'') => self.quoted_text(quote)?,
            '`' => self.code_until(self.at + self.rest()[1..].find('`')? + "``".len()),
            '{' if self.framework != Framework::Vue => self.expression()?,
            _ => drop(self.take_until(|next| next.is_whitespace() || ">{".contains(next))),
        }
        Some(())
    }

    /// Svelte's may hold expressions.
    fn quoted_text(&mut self, quote: char) -> Option<()> {
        let holds_code = self.framework == Framework::Svelte;
        let mut from = self.at + 1;
        loop {
            let end = from + self.text[from..].find(|next| next == quote || (holds_code && next == '{'))?;
            if self.text[end..].starts_with(quote) {
                self.prose_until(Prose::String, end + 1);
                return Some(());
            }
            self.prose_until(Prose::String, end);
            self.expression()?;
            from = self.at;
        }
    }

    /// All of a style sheet is prose, apart from Vue's `v-bind(code)`.
    fn style_until(&mut self, end: usize) {
        while self.at < end {
            let bound = self.text[self.at..end].find("v-bind(").map_or(end, |length| self.at + length);
            // Its strings and comments stay apart, since a path in a string may have to follow a move.
            for Region { kind, range } in self.regions_until(bound) {
                self.prose_until(Prose::String, range.start);
                self.prose_until(kind, range.end);
            }
            self.prose_until(Prose::String, bound);
            self.at = self.text[bound..end].find([';', '}']).map_or(end, |length| bound + length);
        }
    }
}
