//! The files that the editor has open or can see, and the questions that their syntax alone answers.

use super::client::Client;
use super::repair;
use super::text::{Text, uri_of};
use crate::compile::inputs::{self, SYSMEL, TONEL};
use crate::tools::outline::{Item, Kind, Mention, Outline};
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const MAX_SYMBOLS: usize = 500;

#[derive(Default)]
pub struct Workspace {
    pub roots: Vec<PathBuf>,
    pub open: HashMap<PathBuf, Text>,
    indexed: HashMap<PathBuf, Rc<File>>,
}

struct File {
    uri: String,
    text: Text,
    outline: Outline,
}

impl File {
    fn location(&self, range: &Range<u32>) -> Value {
        json!({"uri": self.uri, "range": self.text.range(range)})
    }

    /// A symbol in a flat list, which `range` locates.
    fn symbol(&self, item: &Item, range: &Range<u32>, takes_any_kind: bool) -> Value {
        let container = item.parent.map(|parent| &*self.outline.items[parent].name).unwrap_or_default();
        let (kind, location) = (kind_of(item, takes_any_kind), self.location(range));
        json!({"name": &*item.name, "kind": kind, "location": location, "containerName": container})
    }

    fn symbols_below(&self, parent: Option<usize>, takes_any_kind: bool) -> Value {
        let inside = self.outline.items.iter().enumerate().skip(parent.unwrap_or_default());
        let inside = inside.take_while(|(index, item)| parent.is_none_or(|it| it == *index || item.parent >= parent));
        let symbol = |(index, item): (usize, &Item)| {
            json!({
                "name": &*item.name,
                "kind": kind_of(item, takes_any_kind),
                "range": self.text.range(&item.range),
                "selectionRange": self.text.range(&item.name_range),
                "children": self.symbols_below(Some(index), takes_any_kind),
            })
        };
        inside.filter(|(_, item)| item.parent == parent).map(symbol).collect()
    }
}

fn kind_of(item: &Item, takes_any_kind: bool) -> u8 {
    (if item.kind == Kind::Struct && !takes_any_kind { Kind::Class } else { item.kind }) as u8
}

pub fn is_tonel(path: &Path) -> bool {
    inputs::has_extension(path, &[TONEL])
}

impl Workspace {
    pub fn text(&self, path: &Path) -> Option<Text> {
        self.open.get(path).cloned().or_else(|| inputs::read_source(path).ok().map(Text::new))
    }

    fn file(&mut self, path: &Path) -> Option<Rc<File>> {
        let text =
            self.open.get(path).map(|it| it.text.clone()).or_else(|| inputs::read_source(path).ok().map(Into::into))?;
        if self.indexed.get(path).is_none_or(|file| file.text.text != text) {
            let parsed = repair::repaired(&text, is_tonel(path), None);
            let outline = parsed.map(|parsed| parsed.outline(is_tonel(path))).unwrap_or_default();
            self.indexed.insert(path.to_owned(), Rc::new(File { uri: uri_of(path), text: Text::new(text), outline }));
        }
        self.indexed.get(path).cloned()
    }

    fn files(&mut self, extensions: &[&str]) -> Vec<Rc<File>> {
        let on_disk = self.roots.iter().flat_map(|root| inputs::search(root, extensions, usize::MAX)).flatten();
        let language = |path: &PathBuf| if is_tonel(path) { TONEL } else { SYSMEL };
        let open = self.open.keys().filter(|path| extensions.contains(&language(path))).cloned();
        let paths: BTreeSet<PathBuf> = on_disk.chain(open).collect();
        paths.iter().filter_map(|path| self.file(path)).collect()
    }

    fn files_like(&mut self, path: &Path) -> Vec<Rc<File>> {
        self.files(&[if is_tonel(path) { TONEL } else { SYSMEL }])
    }

    pub fn document_symbols(&mut self, path: &Path, client: Client) -> Option<Value> {
        let (file, takes_any_kind) = (self.file(path)?, client.takes_any_document_symbol);
        Some(if client.takes_nested_symbols {
            file.symbols_below(None, takes_any_kind)
        } else {
            file.outline.items.iter().map(|item| file.symbol(item, &item.range, takes_any_kind)).collect()
        })
    }

    pub fn symbols(&mut self, query: &str, client: Client) -> Value {
        let (query, mut found) = (query.to_lowercase(), Vec::new());
        for file in self.files(&[SYSMEL, TONEL]) {
            let items = file.outline.items.iter();
            let matching = items.filter(|item| !item.is_extension && item.name.to_lowercase().contains(&query));
            let symbols = matching.map(|item| file.symbol(item, &item.name_range, client.takes_any_workspace_symbol));
            found.extend(symbols.take(MAX_SYMBOLS - found.len()));
        }
        found.into()
    }

    /// Every declaration of the name or selector at a place.
    pub fn implementors(&mut self, path: &Path, offset: u32) -> Option<Value> {
        let here = self.file(path)?;
        let mention = here.outline.mention_at(offset)?;
        let of_file = |file: &Rc<File>| {
            let items = file.outline.items.iter().filter(|item| item.name == mention.name && !item.is_extension);
            let fitting = items.filter(|item| !is_tonel(path) || mention.is_selector == (item.kind == Kind::Method));
            fitting.map(|item| file.location(&item.name_range)).collect::<Vec<_>>()
        };
        Some(self.files_like(path).iter().flat_map(of_file).collect())
    }

    /// The senders of a selector, or the uses of a name. A name that no outline has is local to its function.
    pub fn references(&mut self, path: &Path, offset: u32, with_declarations: bool) -> Option<Value> {
        let (here, files) = (self.file(path)?, self.files_like(path));
        let mention = here.outline.mention_at(offset)?;
        let is_declared = |file: &Rc<File>| file.outline.items.iter().any(|item| item.name == mention.name);
        let function = here.outline.items.iter().rfind(|item| item.range.contains(&offset));
        let is_variable = |other: &Mention| other.name == mention.name && !other.is_selector;
        let scope = function.map(|item| &item.range).filter(|scope| {
            !files.iter().any(is_declared)
                && mention.name.starts_with(char::is_lowercase)
                && here.outline.mentions.iter().any(|other| is_variable(other) && scope.contains(&other.range.start))
        });
        let mut found = Vec::new();
        for file in files.iter().filter(|file| scope.is_none() || Rc::ptr_eq(file, &here)) {
            let same = file.outline.mentions.iter().filter(|other| other.name == mention.name);
            let near = same.filter(|other| scope.is_none_or(|scope| scope.contains(&other.range.start)));
            let mut wanted: Vec<&Mention> =
                near.filter(|it| with_declarations || file.outline.item_named_at(it).is_none()).collect();
            wanted.sort_by_key(|mention| mention.range.start);
            found.extend(wanted.into_iter().map(|mention| file.location(&mention.range)));
        }
        Some(found.into())
    }
}
