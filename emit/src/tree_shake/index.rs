//! The runtime's source, split into items.

use super::classify::classify;
use super::configuration::{Substitution, list_substitutions};
use super::item::{EXCLUDED_MACRO, Item, Kind};
use super::lexer::Lexer;
use super::parse::{ItemSyntax, parse_module, parse_use_tree};
use foldhash::HashMap;
use std::sync::Mutex;
use tosa_exec::InstructionSets;

/// The index of the crate root in [`Index::items`].
pub(super) const ROOT: usize = 0;

/// Emitted code omits the items that have one of these attributes.
const EXCLUDED_CONFIGURATIONS: [&str; 3] =
    ["#[cfg(test)]", "#[cfg(false)]", "#[cfg(feature = \"to-rust\")]"];

/// Returns the index of the runtime with only `instruction_sets`. Each is built once.
pub(super) fn get_runtime_index(instruction_sets: InstructionSets) -> &'static Index {
    static INDEXES: Mutex<Vec<(InstructionSets, &Index)>> = Mutex::new(Vec::new());
    let mut indexes = INDEXES.lock().expect("indexing the runtime does not panic");
    if let Some((_, index)) = indexes.iter().find(|(key, _)| *key == instruction_sets) {
        return index;
    }
    let index = Index::new(tosa_runtime::source::FILES, list_substitutions(instruction_sets));
    let index = Box::leak(Box::new(index));
    indexes.push((instruction_sets, index));
    index
}

pub(super) struct Index {
    pub items: Vec<Item>,
    /// The items, in any module, that define or import each name.
    pub names: HashMap<String, Vec<usize>>,
    files: &'static [(&'static str, &'static str)],
    substitutions: &'static [Substitution],
}

impl Index {
    pub fn new(
        files: &'static [(&'static str, &'static str)],
        substitutions: &'static [Substitution],
    ) -> Self {
        let mut index = Self { items: Vec::new(), names: HashMap::default(), files, substitutions };
        let root = Kind::Module { name: "runtime".to_owned(), items: Vec::new() };
        index.items.push(Item::new(ROOT, root, String::new()));
        index.add_file(ROOT, "", &["lib.rs".to_owned()]);
        index.items[ROOT].text.clear();
        index
    }

    /// Returns the items of a module, or an empty slice if `item` is not a module.
    pub fn children(&self, item: usize) -> &[usize] {
        match &self.items[item].kind {
            Kind::Module { items, .. } => items,
            _ => &[],
        }
    }

    /// Returns the items that define or import `name` in `module`. With `cfg` there may be several.
    pub fn find_named(&self, module: usize, name: &str) -> impl Iterator<Item = usize> {
        let items = self.names.get(name).map_or(&[][..], Vec::as_slice);
        items.iter().copied().filter(move |&item| self.items[item].module == module)
    }

    /// Returns the path from the crate root to `module`.
    #[cfg(test)]
    pub fn get_module_path(&self, module: usize) -> Vec<String> {
        match &self.items[module] {
            Item { kind: Kind::Module { name, .. }, module: parent, .. } if module != ROOT => {
                [self.get_module_path(*parent), vec![name.clone()]].concat()
            }
            _ => Vec::new(),
        }
    }

    fn add_file(&mut self, module: usize, directory: &str, candidates: &[String]) {
        let file = self.files.iter().find(|(path, _)| candidates.iter().any(|name| name == path));
        let (_, text) = file.expect("the runtime exports every module's file");
        let text = &self
            .substitutions
            .iter()
            .fold(text.to_string(), |text, (old, new)| text.replace(old, new));
        self.add_items(module, directory, text);
    }

    /// Adds the items in `text`, and converts its inner attributes to outer attributes of `module`.
    fn add_items(&mut self, module: usize, directory: &str, text: &str) {
        let (inner_attributes, items) = parse_module(text);
        for attribute in inner_attributes {
            let outer = attribute.replacen("//!", "///", 1).replacen("#![", "#[", 1);
            self.items[module].text += &format!("{outer}\n");
        }
        for item in items.iter().filter(|item| !is_excluded(item)) {
            match item.keyword {
                "mod" => self.add_module(module, directory, item),
                "use" => self.add_imports(module, item),
                _ => {
                    let (kind, names) = classify(item);
                    self.add(Item::new(module, kind, item.text.to_owned()), names);
                }
            }
        }
    }

    fn add_module(&mut self, parent: usize, directory: &str, item: &ItemSyntax<'_>) {
        let name = Lexer::new(item.rest).peek();
        let kind = Kind::Module { name: name.to_owned(), items: Vec::new() };
        let module =
            self.add(Item::new(parent, kind, format_attributes(item)), vec![name.to_owned()]);
        let inner = format!("{directory}{name}/");
        match item.rest.strip_suffix('}').and_then(|rest| rest.split_once('{')) {
            Some((_, body)) => self.add_items(module, &inner, body),
            None => self.add_file(
                module,
                &inner,
                &[format!("{directory}{name}.rs"), format!("{inner}mod.rs")],
            ),
        }
    }

    fn add_imports(&mut self, module: usize, item: &ItemSyntax<'_>) {
        let private = item.visibility.is_empty();
        let separator = if private { "" } else { " " };
        let keyword = format!("{}{}{separator}use", format_attributes(item), item.visibility);
        for (mut path, alias) in parse_use_tree(item.rest) {
            let (kind, names) = if path.pop_if(|name| name == "*").is_some() {
                (Kind::Glob { path, private }, Vec::new())
            } else {
                let names = alias.as_ref().or(path.last()).into_iter().cloned().collect();
                (Kind::Import { path, alias, private }, names)
            };
            self.add(Item::new(module, kind, keyword.clone()), names);
        }
    }

    fn add(&mut self, item: Item, names: Vec<String>) -> usize {
        let id = self.items.len();
        for name in names {
            self.names.entry(name).or_default().push(id);
        }
        if let Kind::Module { items, .. } = &mut self.items[item.module].kind {
            items.push(id);
        }
        self.items.push(item);
        id
    }
}

fn is_excluded(item: &ItemSyntax<'_>) -> bool {
    EXCLUDED_MACRO.strip_suffix('!') == Some(item.keyword)
        || item.attributes.iter().any(|attribute| EXCLUDED_CONFIGURATIONS.contains(attribute))
}

/// Omits conditions on Cargo features: in emitted code, reachability selects the items.
fn format_attributes(item: &ItemSyntax<'_>) -> String {
    let attributes = item.attributes.iter().filter(|text| !text.contains("(feature = "));
    attributes.map(|text| format!("{text}\n")).collect()
}
