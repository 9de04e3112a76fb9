//! Lowers a linked wasm64 module to one with a 32-bit memory, for which wasmtime needs no bounds
//! checks. Pointers keep their 64 bits, and each access uses the low 32.
//!
//! The first [`NULL_REGION_BYTES`] of the address space get no memory: that much is subtracted from
//! every address, so an access near null wraps around to beyond the end of the memory, and traps.

use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode, utils};
use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ElementSection, ExportKind, ExportSection, Function,
    MemArg, MemoryType, Module, TableType, ValType,
};
use wasmparser::{DataKind, ExternalKind, FunctionBody, Operator, Parser, Payload};

use super::fuel_prices::{MEMORY_ACCESS_SURCHARGE, append_surcharge, get_surcharge};

/// guests/cpp/runtime/wasi.h has the same value.
pub const NULL_REGION_BYTES: u64 = 64 << 20;
const PAGE_BYTES: u64 = 64 << 10;
const MAX_PAGE_COUNT: u64 = ((1 << 32) - NULL_REGION_BYTES) / PAGE_BYTES;
/// Lowering multiplies the size of the code, and the sandbox rejects more than this in any case.
const MAX_CODE_BYTES: u32 = 16 << 20;
/// The types of the locals that hold an operand while the address below it is converted.
const SCRATCH_TYPES: [ValType; 5] = [
    ValType::I32,
    ValType::I64,
    ValType::F32,
    ValType::F64,
    ValType::V128,
];

/// The reason a module cannot be lowered.
#[derive(Debug, thiserror::Error)]
pub enum LoweringError {
    #[error("the static data does not fit in a 32-bit memory")]
    DataTooLarge,
    #[error("the module has {0} bytes of code, and the limit is {MAX_CODE_BYTES}")]
    CodeTooLarge(u32),
    /// One call could touch any amount of memory before the host measures it.
    #[error("the program imports `random_get`: read /dev/urandom instead")]
    RandomImport,
    #[error(transparent)]
    Parse(#[from] wasmparser::BinaryReaderError),
    #[error(transparent)]
    Reencode(#[from] reencode::Error<Infallible>),
}

pub struct LoweredModule {
    pub wasm: Vec<u8>,
    /// The offset in the memory at which the initialised data ends.
    pub data_end: u64,
}

/// Lowers `wasm`, and exports its function `entry_name` as `_start`. The result is not validated:
/// an instruction that the compiler's flags exclude, such as `memory.fill`, makes it invalid.
///
/// # Errors
///
/// A [`LoweringError`] if `wasm` is malformed or too large.
pub fn lower_module(wasm: &[u8], entry_name: &str) -> Result<LoweredModule, LoweringError> {
    let (mut counts_by_type, mut parameter_counts, mut data_end) = (Vec::new(), Vec::new(), 0);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::TypeSection(types) => {
                for function_type in types.into_iter_err_on_gc_types() {
                    counts_by_type.push(function_type?.params().len() as u32);
                }
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    if import?.name == "random_get" {
                        return Err(LoweringError::RandomImport);
                    }
                }
            }
            Payload::FunctionSection(functions) => {
                for type_index in functions {
                    let count = counts_by_type.get(type_index? as usize);
                    parameter_counts.push(count.copied().unwrap_or(0));
                }
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    if memory?.initial > MAX_PAGE_COUNT {
                        return Err(LoweringError::DataTooLarge);
                    }
                }
            }
            Payload::CodeSectionStart { size, .. } if size > MAX_CODE_BYTES => {
                return Err(LoweringError::CodeTooLarge(size));
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    if let DataKind::Active { offset_expr, .. } = &segment.kind {
                        let start = read_constant(offset_expr)?.saturating_sub(NULL_REGION_BYTES);
                        data_end = data_end.max(start + segment.data.len() as u64);
                    }
                }
            }
            _ => {}
        }
    }
    let mut lowering = Lowering {
        entry_name,
        parameter_counts: parameter_counts.into_iter(),
        segment_base: None,
        has_static_address: None,
    };
    let mut module = Module::new();
    lowering.parse_core_module(&mut module, Parser::new(0), wasm)?;
    let wasm = module.finish();
    Ok(LoweredModule { wasm, data_end })
}

/// Returns the offset of a segment, which the linker writes as one `i64.const`.
fn read_constant(expression: &wasmparser::ConstExpr<'_>) -> wasmparser::Result<u64> {
    Ok(match expression.get_operators_reader().read()? {
        Operator::I64Const { value } => u64::from(value as u32),
        _ => 0,
    })
}

struct Lowering<'a> {
    entry_name: &'a str,
    /// One for each function body that is still to be lowered.
    parameter_counts: std::vec::IntoIter<u32>,
    /// While a segment is lowered: what to subtract from its offset.
    segment_base: Option<u64>,
    /// Set by an instruction that accesses memory: whether its constant offset is the address of a
    /// static variable, from which the null region has then been subtracted.
    has_static_address: Option<bool>,
}

/// Returns the index in [`SCRATCH_TYPES`] of the operand that is above the address of `operator`.
fn get_scratch_index(operator: &Operator<'_>) -> Option<u32> {
    use Operator::*;
    Some(match operator {
        I32Store { .. } | I32Store8 { .. } | I32Store16 { .. } => 0,
        I64Store { .. } | I64Store8 { .. } | I64Store16 { .. } | I64Store32 { .. } => 1,
        F32Store { .. } => 2,
        F64Store { .. } => 3,
        V128Store { .. } => 4,
        V128Store8Lane { .. } | V128Store16Lane { .. } | V128Store32Lane { .. } => 4,
        V128Load8Lane { .. } | V128Load16Lane { .. } | V128Load32Lane { .. } => 4,
        V128Store64Lane { .. } | V128Load64Lane { .. } => 4,
        _ => return None,
    })
}

/// Appends code that converts an address to an offset in the memory. `scratch_local` holds the
/// operand above the address, if there is one.
fn append_address_conversion(function: &mut Function, is_static: bool, scratch_local: Option<u32>) {
    // Both forms cost the same fuel.
    append_surcharge(function, MEMORY_ACCESS_SURCHARGE + usize::from(is_static));
    let mut code = function.instructions();
    if let Some(local) = scratch_local {
        code.local_set(local);
    }
    code.i32_wrap_i64();
    if !is_static {
        code.i32_const(-(NULL_REGION_BYTES as i32)).i32_add();
    }
    if let Some(local) = scratch_local {
        code.local_get(local);
    }
}

type ReencodeResult<T = ()> = Result<T, reencode::Error<Infallible>>;

impl Reencode for Lowering<'_> {
    type Error = Infallible;

    fn memory_type(&mut self, memory: wasmparser::MemoryType) -> ReencodeResult<MemoryType> {
        Ok(MemoryType {
            minimum: memory
                .initial
                .saturating_sub(NULL_REGION_BYTES / PAGE_BYTES),
            maximum: Some(MAX_PAGE_COUNT),
            memory64: false,
            ..utils::memory_type(self, memory)
        })
    }

    fn table_type(&mut self, table: wasmparser::TableType) -> ReencodeResult<TableType> {
        Ok(TableType {
            table64: false,
            ..utils::table_type(self, table)?
        })
    }

    fn parse_export(
        &mut self,
        exports: &mut ExportSection,
        export: wasmparser::Export<'_>,
    ) -> ReencodeResult {
        match export.kind {
            ExternalKind::Memory => exports.export("memory", ExportKind::Memory, export.index),
            _ if export.name == self.entry_name => {
                exports.export("_start", ExportKind::Func, export.index)
            }
            _ => exports,
        };
        Ok(())
    }

    fn parse_data(
        &mut self,
        section: &mut DataSection,
        segment: wasmparser::Data<'_>,
    ) -> ReencodeResult {
        self.segment_base = Some(NULL_REGION_BYTES);
        utils::parse_data(self, section, segment)
    }

    fn parse_element(
        &mut self,
        section: &mut ElementSection,
        segment: wasmparser::Element<'_>,
    ) -> ReencodeResult {
        self.segment_base = Some(0);
        utils::parse_element(self, section, segment)
    }

    fn const_expr(&mut self, expression: wasmparser::ConstExpr<'_>) -> ReencodeResult<ConstExpr> {
        match self.segment_base.take() {
            Some(base) => Ok(ConstExpr::i32_const(
                read_constant(&expression)?.wrapping_sub(base) as i32,
            )),
            None => utils::const_expr(self, expression),
        }
    }

    fn mem_arg(&mut self, argument: wasmparser::MemArg) -> ReencodeResult<MemArg> {
        let static_offset = argument.offset.checked_sub(NULL_REGION_BYTES);
        self.has_static_address = Some(static_offset.is_some());
        Ok(MemArg {
            offset: static_offset
                .unwrap_or(argument.offset)
                .min(u32::MAX.into()),
            ..utils::mem_arg(self, argument)?
        })
    }

    fn parse_function_body(
        &mut self,
        code: &mut CodeSection,
        body: FunctionBody<'_>,
    ) -> ReencodeResult {
        let (mut locals, mut first_scratch) =
            (Vec::new(), self.parameter_counts.next().unwrap_or(0));
        for group in body.get_locals_reader()? {
            let (count, local_type) = group?;
            locals.push((count, self.val_type(local_type)?));
            first_scratch = first_scratch.saturating_add(count);
        }
        locals.extend(SCRATCH_TYPES.map(|scratch_type| (1, scratch_type)));
        let mut function = Function::new(locals);
        for operator in body.get_operators_reader()? {
            let operator = operator?;
            let instruction = self.instruction(operator.clone())?;
            append_surcharge(&mut function, get_surcharge(&operator));
            if let Some(is_static) = self.has_static_address.take() {
                let scratch_local =
                    get_scratch_index(&operator).map(|it| it.saturating_add(first_scratch));
                append_address_conversion(&mut function, is_static, scratch_local);
            }
            use Operator::{CallIndirect, MemoryGrow, MemorySize, ReturnCallIndirect};
            if let CallIndirect { .. } | ReturnCallIndirect { .. } | MemoryGrow { .. } = operator {
                function.instructions().i32_wrap_i64();
            }
            function.instruction(&instruction);
            if let MemorySize { .. } | MemoryGrow { .. } = operator {
                function.instructions().i64_extend_i32_s();
            }
        }
        code.function(&function);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use wasmtime::{Engine, Instance, Store, Trap};

    use super::*;

    const MODULE: &str = r#"(module
        (memory i64 1025)
        (table i64 2 funcref)
        (elem (i64.const 1) $load)
        (data (i64.const 0x4000010) "\2a")
        (func $load (param i64) (result i32) (i32.load8_u offset=8 (local.get 0)))
        (func (export "entry") (param $address i64) (result i32)
          (i32.store8 offset=0x4000000 (i64.const 0x11) (i32.wrap_i64 (memory.size)))
          (call_indirect (param i64) (result i32) (local.get $address) (i64.const 1))))"#;

    #[test]
    fn addresses_are_translated_and_the_null_region_traps() {
        let lowered = lower_module(&wat::parse_str(MODULE).unwrap(), "entry").unwrap();
        assert_eq!(lowered.data_end, 0x11);
        let mut store = Store::new(&Engine::default(), ());
        let module = wasmtime::Module::new(store.engine(), lowered.wasm).unwrap();
        let instance = Instance::new(&mut store, &module, &[]).unwrap();
        let entry = instance
            .get_typed_func::<u64, u32>(&mut store, "_start")
            .unwrap();
        assert_eq!(entry.call(&mut store, NULL_REGION_BYTES + 8).unwrap(), 42);
        assert_eq!(entry.call(&mut store, NULL_REGION_BYTES + 9).unwrap(), 1);
        for address in [0, 400_000, NULL_REGION_BYTES - 9, u64::MAX - 7] {
            let error = entry.call(&mut store, address).unwrap_err();
            assert_eq!(error.downcast_ref(), Some(&Trap::MemoryOutOfBounds));
        }
    }

    #[test]
    fn a_memory_beyond_32_bits_is_rejected() {
        let wasm = wat::parse_str("(module (memory i64 70000))").unwrap();
        assert!(matches!(
            lower_module(&wasm, ""),
            Err(LoweringError::DataTooLarge)
        ));
    }
}
