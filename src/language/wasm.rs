//! WebAssembly: WASI preview-1 commands, in the binary or the text format.

use super::definition::{Language, LanguageMetadata};
use super::executable::{CompileResult, WasiCommand};
use super::masking::{Masker, Token, TokenStart};
use super::syntax::Syntax;
use crate::model::{Fault, LanguageId, Program, text};
use crate::sandbox::Worker;

impl LanguageId {
    /// A WASI preview-1 command, in the binary or the text format.
    pub const WASM: Self = Self::new("wasm", 3);
}

const METADATA: LanguageMetadata = LanguageMetadata {
    id: LanguageId::WASM,
    title: "WebAssembly",
    aliases: &["wat"],
    extensions: &["wasm", "wat"],
    version: "WASI preview 1",
    fuel_rate: WasiCommand::FUEL_RATE,
    self_test_source: r#"(module
      (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
      (memory (export "memory") 1)
      (data (i32.const 0) "\08\00\00\00\02\00\00\0042")
      (func (export "_start")
        (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16)))))"#,
};

pub struct Wasm;

impl Language for Wasm {
    fn get_metadata(&self) -> &LanguageMetadata {
        &METADATA
    }

    fn compile(
        &self,
        worker: &Worker<'_>,
        program: &Program,
        _preamble: &str,
    ) -> Result<CompileResult, Fault> {
        WasiCommand::compile(worker, &program.name, text::strip_bom(&program.source))
    }
}

impl Syntax for Wasm {
    fn create_masker(&self) -> Masker {
        Masker::new(find_token)
    }

    fn is_code(&self, text: &str) -> bool {
        let masked = self.mask_source(text);
        masked.trim().starts_with('(') && masked.trim().ends_with(')')
    }
}

fn find_token(line: &str) -> Option<TokenStart> {
    let bytes = line.as_bytes();
    memchr::memchr3_iter(b'"', b';', b'(', bytes).find_map(|offset| match bytes[offset..] {
        [b';', b';', ..] => Some(Token::LineComment.start_at(offset, 2)),
        [b'(', b';', ..] => Some(Token::BlockComment(";)").start_at(offset, 2)),
        [b'"', ..] => Some(Token::String("\"").start_at(offset, 1)),
        _ => None,
    })
}
