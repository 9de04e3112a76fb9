//! The import graph of `src`: it follows the layers in docs/architecture.md and has no cycles.
//!
//! Every path is resolved through re-exports and glob imports to the file that defines the item.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use syn::visit::{self, Visit};
use syn::{Item, UseTree};

use crate::support::{get_repository_path, list_files_recursively};

/// A module or an item, as path segments. An absolute one starts with `crate`.
type ItemPath = Vec<String>;

/// For each module file, the module files that define what it uses.
type ImportGraph = BTreeMap<ItemPath, BTreeSet<ItemPath>>;

/// The names in one source file. Its inline modules count as part of it.
#[derive(Default)]
struct ModuleFile {
    definitions: BTreeSet<String>,
    imports: BTreeMap<String, ItemPath>,
    glob_imports: Vec<ItemPath>,
    /// Every path that the file mentions, except in a re-export.
    used_paths: Vec<ItemPath>,
    reexported_paths: Vec<ItemPath>,
}

impl ModuleFile {
    fn add_import(&mut self, tree: &UseTree, prefix: &[String], is_reexport: bool) {
        let append = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (name, path) = match tree {
            UseTree::Path(it) => return self.add_import(&it.tree, &append(&it.ident), is_reexport),
            UseTree::Group(group) => {
                return (group.items.iter())
                    .for_each(|it| self.add_import(it, prefix, is_reexport));
            }
            UseTree::Glob(_) => {
                self.used_paths.push(prefix.to_vec());
                return self.glob_imports.push(prefix.to_vec());
            }
            UseTree::Name(it) if it.ident == "self" => {
                (prefix[prefix.len() - 1].clone(), prefix.to_vec())
            }
            UseTree::Name(it) => (it.ident.to_string(), append(&it.ident)),
            UseTree::Rename(it) => (it.rename.to_string(), append(&it.ident)),
        };
        match is_reexport {
            true => self.reexported_paths.push(path.clone()),
            false => self.used_paths.push(path.clone()),
        }
        self.imports.insert(name, path);
    }
}

impl Visit<'_> for ModuleFile {
    fn visit_item(&mut self, item: &Item) {
        let name = match item {
            Item::Use(it) => {
                let is_reexport = !matches!(it.vis, syn::Visibility::Inherited);
                return self.add_import(&it.tree, &[], is_reexport);
            }
            // Unit tests may use any layer.
            Item::Mod(it) if it.ident == "tests" => return,
            Item::Const(it) => Some(&it.ident),
            Item::Enum(it) => Some(&it.ident),
            Item::Fn(it) => Some(&it.sig.ident),
            Item::Static(it) => Some(&it.ident),
            Item::Struct(it) => Some(&it.ident),
            Item::Trait(it) => Some(&it.ident),
            Item::Type(it) => Some(&it.ident),
            _ => None,
        };
        self.definitions.extend(name.map(ToString::to_string));
        visit::visit_item(self, item);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        // A single segment is a local name or an import, which is recorded where it is imported.
        if path.segments.len() > 1 {
            let names = path.segments.iter().map(|it| it.ident.to_string());
            self.used_paths.push(names.collect());
        }
        visit::visit_path(self, path);
    }

    /// A macro's body can have any syntax, so its paths are found in its text.
    fn visit_macro(&mut self, invocation: &syn::Macro) {
        let text = invocation.tokens.to_string().replace(" :: ", "::");
        let words = text.split(|it: char| !it.is_alphanumeric() && !"_:".contains(it));
        let paths = words.filter(|word| word.contains("::"));
        (self.used_paths).extend(paths.map(|path| path.split("::").map(Into::into).collect()));
    }
}

/// What a path resolves to.
enum Target {
    Module(ItemPath),
    /// An item that this module defines.
    ItemIn(ItemPath),
}

struct SourceTree(BTreeMap<ItemPath, ModuleFile>);

impl SourceTree {
    /// Parses `files`, each a path relative to `src` and its text.
    fn parse(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let parse_file = |(path, text): (String, String)| {
            let names = path.trim_end_matches(".rs").split('/');
            let names = names.filter(|name| !["lib", "mod"].contains(name));
            let mut file = ModuleFile::default();
            file.visit_file(&syn::parse_file(&text).unwrap());
            (
                ["crate"].into_iter().chain(names).map(Into::into).collect(),
                file,
            )
        };
        Self(files.into_iter().map(parse_file).collect())
    }

    /// Resolves `path` as written in `module`. Returns `None` for another crate's item.
    fn resolve(&self, module: &[String], path: &[String], depth: usize) -> Option<Target> {
        const MAX_REEXPORT_DEPTH: usize = 12;
        let Some((name, rest)) = path.split_first() else {
            return Some(Target::Module(module.to_vec()));
        };
        let file = self.0.get(module).filter(|_| depth < MAX_REEXPORT_DEPTH)?;
        let child = [module, std::slice::from_ref(name)].concat();
        // A module and a function may share a name. Only the module has segments after it.
        let import = file.imports.get(name);
        let is_child = self.0.contains_key(&child) && (!rest.is_empty() || import.is_none());
        match (name.as_str(), import) {
            ("crate", _) => self.resolve(&module[..1], rest, depth),
            ("self", _) => self.resolve(module, rest, depth),
            ("super", _) => self.resolve(&module[..module.len() - 1], rest, depth),
            _ if is_child => self.resolve(&child, rest, depth),
            (_, Some(import)) => self.resolve(module, &[import, rest].concat(), depth + 1),
            _ if file.definitions.contains(name) => Some(Target::ItemIn(module.to_vec())),
            _ => file
                .glob_imports
                .iter()
                .find_map(|glob| self.resolve(module, &[glob, path].concat(), depth + 4)),
        }
    }

    fn build_import_graph(&self) -> ImportGraph {
        let list_imports = |(module, file): (&ItemPath, &ModuleFile)| {
            let used = file.used_paths.iter().map(|path| (path, true));
            let reexported = file.reexported_paths.iter().map(|path| (path, false));
            let modules = used.chain(reexported).filter_map(|(path, is_used)| {
                match self.resolve(module, path, 0)? {
                    Target::ItemIn(other) if is_used => Some(other),
                    // Within a layer, modules and re-exports count where their items are used.
                    Target::ItemIn(other) | Target::Module(other) => {
                        (other.len() > 1 && other.get(1) != module.get(1)).then_some(other)
                    }
                }
            });
            (
                module.clone(),
                modules.filter(|other| other != module).collect(),
            )
        };
        self.0.iter().map(list_imports).collect()
    }
}

fn read_import_graph() -> ImportGraph {
    let root = get_repository_path("src");
    let paths = list_files_recursively(&root).into_iter();
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let files = paths
        .filter(|path| !path.ends_with("tests.rs"))
        .map(|path| {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            (name, fs::read_to_string(path).unwrap())
        });
    SourceTree::parse(files).build_import_graph()
}

/// Describes each import of a layer that comes later in `layers`.
fn find_layer_violations(graph: &ImportGraph, layers: &[&str]) -> Vec<String> {
    let get_rank = |module: &ItemPath| {
        let name = module.get(1)?;
        layers.iter().position(|layer| layer == name)
    };
    let imports = graph
        .iter()
        .flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
    imports
        .filter(|(from, to)| get_rank(from).is_some() && get_rank(to) > get_rank(from))
        .map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::")))
        .collect()
}

/// Describes each import that is part of a cycle.
fn find_cyclic_imports(graph: &ImportGraph) -> Vec<String> {
    let mut cyclic = Vec::new();
    for (from, imports) in graph {
        for to in imports {
            let (mut reachable, mut pending) = (BTreeSet::new(), vec![to]);
            while let Some(module) = pending.pop() {
                pending.extend(graph[module].iter().filter(|next| reachable.insert(*next)));
            }
            if reachable.contains(from) {
                cyclic.push(format!("{} -> {}", from.join("::"), to.join("::")));
            }
        }
    }
    cyclic
}

#[test]
fn no_layer_imports_a_later_layer() {
    let page = fs::read_to_string(get_repository_path("docs/architecture.md")).unwrap();
    let rows = page
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split_once('`'));
    let is_layer = |name: &&str| {
        get_repository_path("src")
            .join(name)
            .join("mod.rs")
            .exists()
    };
    let layers = Vec::from_iter(rows.map(|(name, _)| name).filter(is_layer));
    let entries = get_repository_path("src").read_dir().unwrap();
    let directories = entries.filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(layers.len(), directories.count());
    let violations = find_layer_violations(&read_import_graph(), &layers);
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn no_source_files_import_each_other_in_a_cycle() {
    let cyclic = find_cyclic_imports(&read_import_graph());
    assert!(cyclic.is_empty(), "{cyclic:#?}");
}

#[test]
fn imports_are_followed_through_root_reexports_globs_and_macros() {
    let files = [
        ("lib.rs", "pub use high::Grader;"),
        ("high/mod.rs", "pub use grader::*;"),
        (
            "high/grader.rs",
            "use crate::low; pub struct Grader(low::Pool);",
        ),
        ("low/mod.rs", "pub use pool::Pool;"),
        (
            "low/pool.rs",
            "pub struct Pool; fn run() { dbg!(crate::Grader::new()); }",
        ),
    ];
    let tree = SourceTree::parse(files.map(|(path, text)| (path.into(), text.into())));
    let graph = tree.build_import_graph();
    let upward = "crate::low::pool -> crate::high::grader";
    assert_eq!(find_layer_violations(&graph, &["low", "high"]), [upward]);
    let downward = "crate::high::grader -> crate::low::pool";
    assert_eq!(find_cyclic_imports(&graph), [downward, upward]);
}

#[test]
fn a_reexport_a_glob_or_a_macro_that_names_a_later_layer_is_a_violation() {
    for source in [
        "pub use crate::high::Grader;",
        "use crate::high::*;",
        r#"fn run() { json!({"id": crate::high::Grader::id()}); }"#,
    ] {
        let files = [
            ("lib.rs", ""),
            ("high/mod.rs", "pub struct Grader;"),
            ("low/mod.rs", source),
        ];
        let tree = SourceTree::parse(files.map(|(path, text)| (path.into(), text.into())));
        let violations = find_layer_violations(&tree.build_import_graph(), &["low", "high"]);
        assert_eq!(violations, ["crate::low -> crate::high"], "{source}");
    }
}
