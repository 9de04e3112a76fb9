//! The [`Language`] trait: everything that other layers know about a language.

use bytes::Bytes;

use super::cell_runner::CellRunner;
use super::executable::CompileResult;
use super::installer::Installer;
use super::syntax::Syntax;
use crate::model::{Fault, LanguageId, Problem, Program};
use crate::sandbox::{FuelRate, Guest, Worker};

/// The constant properties of a language.
pub struct LanguageMetadata {
    pub id: LanguageId,
    /// The name that messages use, such as `C++`.
    pub title: &'static str,
    /// Other names for `id` in samples, options and fence tags. Letter case is ignored.
    pub aliases: &'static [&'static str],
    /// File extensions, in any letter case. Generated file names use the first.
    pub extensions: &'static [&'static str],
    /// The implementation or the standard.
    pub version: &'static str,
    pub fuel_rate: FuelRate,
    /// A program that prints `42` with no line break, which `doctor` runs.
    pub self_test_source: &'static str,
}

/// A language that programs can be written in. Only the first two methods are required.
pub trait Language: Syntax {
    fn get_metadata(&self) -> &LanguageMetadata;

    /// Compiles `program`. A compiler other than wasmtime must run as a guest of `worker`.
    /// `preamble` is source code that runs before the program, in its global scope, or is empty.
    ///
    /// # Errors
    ///
    /// A [`Fault`] if the host fails or the toolchain is not installed. An error in `program` is
    /// the inner `Err`.
    fn compile(
        &self,
        worker: &Worker<'_>,
        program: &Program,
        preamble: &str,
    ) -> Result<CompileResult, Fault>;

    /// As [`Language::compile`], for a `problem` whose tests are all test code in this language.
    /// `test_code` is the first, which a language with a [`TestLinker`](super::TestLinker) links.
    fn compile_for_test_code(
        &self,
        worker: &Worker<'_>,
        program: &Program,
        problem: &Problem,
        _test_code: &str,
    ) -> Result<CompileResult, Fault> {
        self.compile(worker, program, &problem.preamble)
    }

    /// Returns the installer of its toolchain, or `None` if the language is built in.
    fn get_installer(&self) -> Option<&'static Installer> {
        None
    }

    /// Returns the guest that the crate embeds for this language.
    fn get_embedded_guest(&self) -> Option<EmbeddedGuest> {
        None
    }

    /// Returns the features that its default guest omits.
    fn list_optional_features(&self) -> &'static [OptionalFeature] {
        &[]
    }

    /// Returns what runs the cells of a persistent interpreter, if the language has one.
    fn get_cell_runner(&self) -> Option<&'static CellRunner> {
        None
    }

    /// Returns a preamble that defines the host functions `names`, which are ASCII identifiers, or
    /// `None` if the language cannot call any.
    fn format_host_function_preamble(&self, _names: &[&str]) -> Option<String> {
        None
    }

    /// Returns the language that this one extends, as C++ extends C. A program may have source
    /// files in both, and the two share prompts and fenced blocks.
    fn get_base_language(&self) -> Option<LanguageId> {
        None
    }

    /// Whether its native implementation has no separate compilation step.
    fn is_interpreted(&self) -> bool {
        false
    }

    /// Whether `extension`, in exactly this letter case, selects this language although
    /// [`LanguageMetadata::extensions`] omits it or assigns it to another language.
    fn claims_extension(&self, _extension: &str) -> bool {
        false
    }

    /// Whether a directory called `name` holds generated files that are no part of a program.
    fn is_generated_directory(&self, _name: &str) -> bool {
        false
    }

    /// Returns the conventional names of a main file, in order of precedence.
    fn list_main_file_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns the index of the main file in `files`, or `None` if it is ambiguous.
    /// `source_indices` are the indices of the files in this language, of which there are several.
    fn select_main_file(
        &self,
        _files: &[(String, Bytes)],
        _source_indices: Vec<usize>,
    ) -> Option<usize> {
        None
    }

    /// Returns the name of an unsupported dialect that `source` is written in. Without a
    /// `failure_message` from a run of it, only an explicit declaration in `source` counts.
    fn detect_unsupported_dialect(
        &self,
        _source: &[u8],
        _failure_message: Option<&str>,
    ) -> Option<&'static str> {
        None
    }

    /// Returns the line of a sample's source at which it failed, if `stderr` has this language's
    /// report of an error. The HTML report highlights that line.
    fn find_error_line(&self, _stderr: &str) -> Option<u32> {
        None
    }
}

/// A guest that is compiled into the crate.
pub struct EmbeddedGuest {
    /// A hash of the guest, which becomes part of the engine id.
    pub id: &'static str,
    /// The licences of the software in it.
    pub licenses: &'static str,
    /// Loads each of its snapshots, compiling those that are not cached.
    pub load_snapshots: fn(&Worker<'_>) -> Result<(), Fault>,
}

/// A feature that is in a larger guest, which is loaded only for the jobs that need it.
pub struct OptionalFeature {
    /// The value of `RunResult::unsupported` when a program needs it in the default guest.
    pub name: &'static str,
    /// Returns the default guest and the guest that has the feature.
    pub load_guests: fn(&Worker<'_>) -> Result<[Guest; 2], Fault>,
}
