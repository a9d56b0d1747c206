//! The server's view of the files. It reads the disk once, and afterwards only when it is told to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::language::{Role, Source, Word};
use crate::quirks::Quirks;

/// The others let it pose as a server of those languages.
const EXTENSIONS: [&str; 4] = ["tiny", "go", "py", "ts"];

pub type Place<'a> = (&'a Path, &'a Word);

pub struct Project<'a> {
    pub quirks: &'a Quirks,
    pub files: BTreeMap<PathBuf, Source>,
}

pub fn path_of(uri: &Value) -> PathBuf {
    let escaped = uri.as_str().unwrap().strip_prefix("file://").unwrap();
    percent_decode_str(escaped).decode_utf8_lossy().into_owned().into()
}

pub fn import_key(path: &Path) -> String {
    format!("/{}", path.file_stem().unwrap().display())
}

impl Project<'_> {
    pub fn encoding(&self) -> &str {
        self.quirks.value("encoding").unwrap_or("utf-16")
    }

    pub fn load(&mut self, folder: &Path) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            match entry.file_type().unwrap() {
                kind if kind.is_dir() && entry.file_name() != ".git" => self.load(&entry.path()),
                kind if kind.is_file() => self.reread(&entry.path()),
                _ => {}
            }
        }
    }

    /// Like many servers, it counts a byte order mark in a file that it reads by itself.
    pub fn reread(&mut self, path: &Path) {
        let is_source = path.extension().is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known));
        if is_source && self.files.get(path).is_none_or(|source| source.version.is_none()) {
            match path.is_file().then(|| std::fs::read(path).ok()).flatten() {
                Some(bytes) => self.set(path, &String::from_utf8_lossy(&bytes), None),
                None => _ = self.files.remove(path),
            }
        }
    }

    pub fn set(&mut self, path: &Path, text: &str, version: Option<i64>) {
        self.files.insert(path.to_owned(), Source::parse(text.to_owned(), version, self.encoding()));
    }

    pub fn uri(&self, path: &Path) -> String {
        let style = self.quirks.value("uris");
        let spell = |byte: &u8| match style {
            _ if byte.is_ascii_alphanumeric() || b"/.-_".contains(byte) => vec![*byte],
            Some("bare") if *byte != b'%' => vec![*byte],
            Some("lower") => format!("%{byte:02x}").into_bytes(),
            _ => format!("%{byte:02X}").into_bytes(),
        };
        let bytes: Vec<_> = path.as_os_str().as_encoded_bytes().iter().flat_map(spell).collect();
        format!("file://{}", String::from_utf8_lossy(&bytes))
    }

    /// Backwards, so that a client has to sort.
    pub fn words(&self) -> impl Iterator<Item = Place<'_>> {
        let files = self.files.iter();
        files.flat_map(|(path, source)| source.words.iter().map(move |word| (path.as_path(), word))).rev()
    }

    pub fn mentions(&self, key: &str) -> Vec<Place<'_>> {
        self.words().filter(|(_, word)| word.key == key).collect()
    }

    pub fn declarations(&self, key: &str) -> Vec<Place<'_>> {
        self.words().filter(|(_, word)| word.declares() && word.key == key).collect()
    }

    pub fn imported(&self, word: &Word) -> Option<&PathBuf> {
        self.files.keys().find(|path| import_key(path) == word.key)
    }

    pub fn diagnostics(&self, path: &Path) -> Vec<Value> {
        let source = &self.files[path];
        let fault = |word: &Word| {
            let (code, what) = match (word.role, self.declarations(&word.key).len()) {
                (Role::Import, _) if self.imported(word).is_none() => ("E1", "is not a file"),
                (Role::Use, 0) => ("E2", "is not declared"),
                (Role::Class | Role::Function, 2..) => ("E3", "is declared twice"),
                _ => return None,
            };
            let message = format!("`{}` {what}", word.text);
            Some(json!({
                "range": word.range(),
                "severity": 1,
                "code": code,
                "message": message,
                "data": word.text,
            }))
        };
        let mut all: Vec<_> =
            source.words.iter().filter_map(fault).chain(source.remarks.clone()).rev().collect();
        all.iter_mut().for_each(|each| each["source"] = self.quirks.value("source").unwrap_or("tiny").into());
        all
    }
}
