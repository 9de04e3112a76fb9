//! The list of languages, and every lookup in it.

use std::str::FromStr;
use std::sync::LazyLock;

use bytes::Bytes;
use serde::{Deserialize, Deserializer};

use super::definition::{Language, LanguageMetadata};
use crate::model::{Checker, LanguageId, LimitOverrides, Program, Protocol};
use crate::sandbox;

/// Every language. The first is the default.
static LANGUAGES: &[&dyn Language] = &[
    &super::python::Python,
    &super::cpp::C,
    &super::cpp::CPP,
    &super::wasm::Wasm,
    #[cfg(test)]
    &super::calculator::Calculator,
];

/// The extension and the title of common languages, for the error about a program that has no file
/// in a registered language.
pub const UNSUPPORTED_LANGUAGES: &[(&str, &str)] = &[
    ("java", "Java"),
    ("kt", "Kotlin"),
    ("rs", "Rust"),
    ("go", "Go"),
    ("cs", "C#"),
    ("hs", "Haskell"),
    ("js", "JavaScript"),
    ("ts", "TypeScript"),
    ("py2", "Python 2"),
    ("rb", "Ruby"),
    ("ml", "OCaml"),
    ("scala", "Scala"),
    ("pas", "Pascal"),
    ("php", "PHP"),
    ("sh", "shell scripts"),
];

/// Returns the title in [`UNSUPPORTED_LANGUAGES`] for `extension`, or else `extension` itself.
pub fn get_unsupported_title(extension: &str) -> &str {
    let known = UNSUPPORTED_LANGUAGES.iter().find(|it| it.0 == extension);
    known.map_or(extension, |(_, title)| title)
}

/// Returns every language's definition.
pub fn list_languages() -> impl Iterator<Item = &'static dyn Language> {
    LANGUAGES.iter().copied()
}

fn find_language(is_match: impl Fn(&dyn Language) -> bool) -> Option<LanguageId> {
    let language = list_languages().find(|language| is_match(*language))?;
    Some(language.get_metadata().id)
}

impl LanguageId {
    /// Returns the id of every language, installed or not.
    pub fn list_all() -> impl Iterator<Item = Self> {
        list_languages().map(|language| language.get_metadata().id)
    }

    /// Returns the language that the extension of the file `name` selects, if any.
    pub fn from_file_name(name: &str) -> Option<Self> {
        let (_, extension) = name.rsplit_once('.')?;
        let is_extension = |known: &&str| known.eq_ignore_ascii_case(extension);
        find_language(|it| it.claims_extension(extension))
            .or_else(|| find_language(|it| it.get_metadata().extensions.iter().any(is_extension)))
    }

    /// Returns the language in which `prompt` is code, or `None` if it is prose.
    pub(crate) fn from_prompt(prompt: &str) -> Option<Self> {
        find_language(|language| language.is_code_prompt(prompt))
    }

    pub(crate) fn get_definition(self) -> &'static dyn Language {
        let definition = list_languages().find(|language| language.get_metadata().id == self);
        definition.expect("every LanguageId constant has an entry in LANGUAGES")
    }

    pub(crate) fn get_metadata(self) -> &'static LanguageMetadata {
        self.get_definition().get_metadata()
    }

    /// Returns `stem` with the language's first extension.
    pub(crate) fn format_file_name(self, stem: &str) -> String {
        format!("{stem}.{}", self.get_metadata().extensions[0])
    }

    /// Whether `other` is this language, or one of the two extends the other.
    pub(crate) fn is_compatible_with(self, other: Self) -> bool {
        let extends = |child: Self, base| child.get_definition().get_base_language() == Some(base);
        self == other || extends(self, other) || extends(other, self)
    }
}

impl Default for LanguageId {
    fn default() -> Self {
        LANGUAGES[0].get_metadata().id
    }
}

/// The error of parsing a [`LanguageId`] from a name that no language has.
#[derive(Debug, thiserror::Error)]
#[error("unknown language {0:?}: use one of {known}",
    known = Vec::from_iter(LanguageId::list_all().map(LanguageId::name)).join(", "))]
pub struct UnknownLanguageError(String);

impl FromStr for LanguageId {
    type Err = UnknownLanguageError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let trimmed = name.trim();
        let is_name = |known: &&str| known.eq_ignore_ascii_case(trimmed);
        let id = find_language(|language| {
            let metadata = language.get_metadata();
            is_name(&metadata.id.name()) || metadata.aliases.iter().any(is_name)
        });
        id.ok_or_else(|| UnknownLanguageError(name.to_owned()))
    }
}

impl<'de> Deserialize<'de> for LanguageId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        name.parse().map_err(serde::de::Error::custom)
    }
}

impl Program {
    /// Returns a program of one file, called `solution` with the extension of `language`.
    pub fn new(language: LanguageId, source: impl Into<Bytes>) -> Self {
        Self {
            language,
            name: language.format_file_name("solution"),
            source: source.into(),
            files: Vec::new(),
        }
    }
}

impl Checker {
    /// Returns a checker that runs `program`, with testlib's protocol if that includes `testlib.h`,
    /// and otherwise with Kattis's.
    pub fn new(program: Program) -> Self {
        let included = (program.language.get_definition()).list_included_files(&program.source);
        Self {
            protocol: match included.iter().any(|path| path.ends_with("testlib.h")) {
                true => Protocol::Testlib,
                false => Protocol::Kattis,
            },
            program,
            args: Vec::new(),
            limits: LimitOverrides::default(),
        }
    }
}

/// Returns the id of everything that decides a result: the crate's version, the embedded guests,
/// the source that build.rs hashes, the fuel costs and the JIT mode.
pub fn get_engine_id() -> &'static str {
    static ENGINE_ID: LazyLock<String> = LazyLock::new(|| {
        let guests = list_languages().filter_map(|language| language.get_embedded_guest());
        let inputs = format!(
            "{} {} {} {:?}",
            String::from_iter(guests.map(|guest| guest.id)),
            env!("GRADEBOX_SOURCE_HASH"),
            sandbox::format_fuel_cost_fingerprint(),
            // With an invalid value no sandbox starts.
            sandbox::JitMode::from_environment().unwrap_or_default()
        );
        let hash = blake3::hash(inputs.as_bytes()).to_hex();
        format!("{}-{hash:.16}", env!("CARGO_PKG_VERSION"))
    });
    &ENGINE_ID
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::model::ContentHash;

    #[test]
    fn every_name_and_extension_selects_its_own_language() {
        for id in LanguageId::list_all() {
            let metadata = id.get_metadata();
            for name in [id.name()].iter().chain(metadata.aliases) {
                assert_eq!(name.to_uppercase().parse::<LanguageId>().unwrap(), id);
            }
            for extension in metadata.extensions {
                let file_name = format!("a.{extension}");
                assert_eq!(LanguageId::from_file_name(&file_name), Some(id));
            }
        }
        assert_eq!(LanguageId::from_file_name("a.C"), Some(LanguageId::CPP));
    }

    #[test]
    fn every_language_has_a_unique_hash() {
        let hashes = LanguageId::list_all().map(|id| ContentHash::from_value(&id));
        assert_eq!(HashSet::<_>::from_iter(hashes).len(), LANGUAGES.len());
    }

    #[test]
    fn the_error_line_is_that_of_the_innermost_frame_in_the_sample() {
        let stderr = "File \"solution.py\", line 9, in <module>\n  File \"/work/solution.py\", line 12, \
                      in f\n  File \"/usr/lib/random.py\", line 300, in choice\nIndexError";
        let find_line = |stderr| list_languages().find_map(|it| it.find_error_line(stderr));
        assert_eq!(find_line(stderr), Some(12));
        assert_eq!(find_line("IndexError"), None);
    }

    #[test]
    fn each_language_masks_its_own_strings_and_comments() {
        for (name, source, expected) in [
            ("python", "a // 'é\\'' # b\n", "a // \"\"\"\"\"\"    \n"),
            ("python", "'''a\n'''b it's", "\"\"\"\"\"\"\"\"b it's"),
            ("cpp", "#a 1'0 '\"' // b", "#a 1'0 \"\"\"     "),
            (
                "cpp",
                "R\"x(\n)\")x\";/*\n*/a",
                "R\"\"\"\"\"\"\"\"\";     a",
            ),
            ("wasm", "(a (; b ;) ') ;; c", "(a         ')     "),
        ] {
            let language = name.parse::<LanguageId>().unwrap().get_definition();
            assert_eq!(language.mask_source(source), expected, "{source}");
        }
    }
}
