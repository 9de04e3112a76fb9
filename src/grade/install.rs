//! Installs a language's toolchain, and checks that a language works.

use bytes::Bytes;

use super::Grader;
use crate::language::{NotInstalledError, run_program};
use crate::model::{Fault, LanguageId, Program, Run, text};
use crate::pool::Job;

impl Grader {
    /// Checks that programs in `language` can be run.
    ///
    /// # Errors
    ///
    /// If the toolchain of `language` is missing. The message names the install command.
    pub fn check_installed(&self, language: LanguageId) -> Result<(), NotInstalledError> {
        let Some(installer) = language.get_definition().get_installer() else {
            return Ok(());
        };
        installer.check_installed(&self.get_config().create_storage().toolchains)
    }

    /// Whether `language` is built in or its toolchain is installed.
    pub fn is_installed(&self, language: LanguageId) -> bool {
        self.check_installed(language).is_ok()
    }

    /// Runs a known program in `language`, which also compiles any toolchain that is not cached.
    ///
    /// # Errors
    ///
    /// The job fails if the program cannot be run or its output is incorrect.
    pub fn run_self_test(&self, language: LanguageId) -> Job<()> {
        let run = Run::new(Program::new(
            language,
            language.get_metadata().self_test_source,
        ));
        self.submit(move |worker| match run_program(worker, &run, "")? {
            result if result.succeeded() && result.stdout == b"42" => Ok(()),
            result => {
                let stderr = text::truncate_end(&result.stderr, text::MAX_EXCERPT_BYTES);
                Err(Fault::Host(format!("{}: {stderr}", result.termination)))
            }
        })
    }

    /// Verifies `bundle`, the file that `gradebox languages install --save` writes for `language`, and
    /// stores its toolchain in [`Config::data`](super::Config::data), or else in the cache
    /// directory. Does nothing for a built-in language. The first program in `language` then takes
    /// several minutes, while the toolchain is compiled.
    ///
    /// # Errors
    ///
    /// The job fails with `Fault::Invalid` if `bundle` is of another version, and with
    /// `Fault::Host` if the toolchain cannot be stored.
    pub fn install_language(&self, language: LanguageId, bundle: Bytes) -> Job<()> {
        self.submit(
            move |worker| match language.get_definition().get_installer() {
                Some(it) => it.install_bundle(&worker.get_storage().toolchains, &bundle),
                None => Ok(()),
            },
        )
    }

    /// As [`Grader::install_language`] for C and C++.
    pub fn install_cpp(&self, bundle: Bytes) -> Job<()> {
        self.install_language(LanguageId::CPP, bundle)
    }
}
