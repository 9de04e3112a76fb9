//! Size limits that reject an oversized module quickly, before Cranelift compiles it.

use wasmparser::{Parser, Payload};
use wasmtime::ensure;

use crate::sandbox::engine;

const MAX_FUNCTIONS: u32 = 100_000;
const MAX_TYPES: u32 = 10_000;
const MAX_GLOBALS: u32 = 10_000;
const MAX_SEGMENTS: u32 = 10_000;
const MAX_CODE_BYTES: u32 = 16 << 20;
const MAX_FUNCTION_BYTES: u64 = 512 << 10;
const MAX_LOCALS: u64 = 10_000;
/// Compiling a function takes time in proportion to its size times its locals.
const MAX_BYTES_TIMES_LOCALS: u64 = 1 << 29;

/// Checks the size of the valid module `wasm`, and returns whether it has a start function.
pub fn check_module(wasm: &[u8]) -> wasmtime::Result<bool> {
    let check_count = |unit: &str, count: u64, max_count: u64| {
        ensure!(
            count <= max_count,
            "the module has {count} {unit}, and the limit is {max_count}"
        );
        Ok(())
    };
    let mut has_start = false;
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::StartSection { .. } => has_start = true,
            Payload::TypeSection(types) => {
                check_count("types", types.count().into(), MAX_TYPES.into())?
            }
            Payload::ImportSection(imports) => {
                check_count("imports", imports.count().into(), MAX_TYPES.into())?;
                for import in imports.into_imports() {
                    let import = import?;
                    ensure!(
                        import.module != "gradebox" || import.name == "release_memory",
                        "only WASI preview 1 can be imported"
                    );
                    let is_function = matches!(import.ty, wasmparser::TypeRef::Func(_));
                    ensure!(
                        is_function,
                        "only functions of WASI preview 1 can be imported"
                    );
                }
            }
            Payload::GlobalSection(section) => {
                check_count("globals", section.count().into(), MAX_GLOBALS.into())?
            }
            Payload::DataSection(section) => {
                check_count("data segments", section.count().into(), MAX_SEGMENTS.into())?
            }
            Payload::ElementSection(section) => {
                check_count(
                    "element segments",
                    section.count().into(),
                    MAX_SEGMENTS.into(),
                )?;
                let byte_count = section.range().end - section.range().start;
                check_count("bytes of table elements", byte_count, MAX_FUNCTION_BYTES)?;
            }
            Payload::TableSection(tables) => {
                check_count("tables", tables.count().into(), 1)?;
                for table in tables {
                    check_count(
                        "table elements",
                        table?.ty.initial,
                        engine::MAX_TABLE_ELEMENTS as u64,
                    )?;
                }
            }
            Payload::CodeSectionStart { count, size, .. } => {
                check_count("functions", count.into(), MAX_FUNCTIONS.into())?;
                check_count("bytes of code", size.into(), MAX_CODE_BYTES.into())?;
            }
            Payload::CodeSectionEntry(body) => {
                let byte_count = body.as_bytes().len() as u64;
                let mut local_count = 0;
                for group in body.get_locals_reader()? {
                    local_count += u64::from(group?.0);
                }
                check_count("bytes in one function", byte_count, MAX_FUNCTION_BYTES)?;
                check_count("locals in one function", local_count, MAX_LOCALS)?;
                check_count(
                    "bytes times locals in one function",
                    byte_count * local_count,
                    MAX_BYTES_TIMES_LOCALS,
                )?;
            }
            _ => {}
        }
    }
    Ok(has_start)
}
