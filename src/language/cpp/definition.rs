//! The implementation of [`Language`] for C and C++.

use bytes::Bytes;

use super::executable::CompiledProgram;
use super::fuel_prices::FUEL_RATE;
use super::installer::INSTALLER;
use super::syntax::{C_EXTENSIONS, CFamily, CPP_EXTENSIONS, UPPERCASE_CPP_EXTENSION};
use crate::language::definition::{Language, LanguageMetadata};
use crate::language::executable::CompileResult;
use crate::language::installer::Installer;
use crate::model::{Fault, LanguageId, Problem, Program};
use crate::sandbox::Worker;

impl LanguageId {
    /// C17, with GNU extensions.
    pub const C: Self = Self::new("c", 1);
    /// C++20, or C++23 or C++17 where the source needs it, with GNU extensions.
    pub const CPP: Self = Self::new("cpp", 2);
}

pub const C: CFamily = CFamily { is_cpp: false };
pub const CPP: CFamily = CFamily { is_cpp: true };

const C_METADATA: LanguageMetadata = LanguageMetadata {
    id: LanguageId::C,
    title: "C",
    aliases: &["c99", "c11", "c17", "gnu c", "gcc"],
    extensions: C_EXTENSIONS,
    version: "C17, clang 22",
    fuel_rate: FUEL_RATE,
    self_test_source: "#include <stdio.h>\nint main(void) { printf(\"%ld\", (42L << 32) >> 32); }",
};

const CPP_METADATA: LanguageMetadata = LanguageMetadata {
    id: LanguageId::CPP,
    title: "C++",
    aliases: &[
        "c++", "cc", "cxx", "c++11", "c++14", "c++17", "c++20", "c++23", "gnu c++", "g++",
    ],
    extensions: CPP_EXTENSIONS,
    version: "C++20, clang 22",
    fuel_rate: FUEL_RATE,
    self_test_source: "#include <bits/stdc++.h>\nint main() { std::cout << std::lcm(6, 14); }",
};

impl Language for CFamily {
    fn get_metadata(&self) -> &LanguageMetadata {
        match self.is_cpp {
            true => &CPP_METADATA,
            false => &C_METADATA,
        }
    }

    fn compile(
        &self,
        worker: &Worker<'_>,
        program: &Program,
        _preamble: &str,
    ) -> Result<CompileResult, Fault> {
        CompiledProgram::compile(worker, program, self.is_cpp, None)
    }

    fn compile_for_test_code(
        &self,
        worker: &Worker<'_>,
        program: &Program,
        problem: &Problem,
        test_code: &str,
    ) -> Result<CompileResult, Fault> {
        let test = self.is_cpp.then_some((problem, test_code));
        CompiledProgram::compile(worker, program, self.is_cpp, test)
    }

    fn get_installer(&self) -> Option<&'static Installer> {
        Some(&INSTALLER)
    }

    fn get_base_language(&self) -> Option<LanguageId> {
        self.is_cpp.then_some(LanguageId::C)
    }

    fn claims_extension(&self, extension: &str) -> bool {
        self.is_cpp && extension == UPPERCASE_CPP_EXTENSION
    }

    /// Selects the first file, because all source files are linked together.
    fn select_main_file(&self, _: &[(String, Bytes)], source_indices: Vec<usize>) -> Option<usize> {
        source_indices.first().copied()
    }
}
