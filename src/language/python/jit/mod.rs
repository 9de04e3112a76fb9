//! Compiles a profile of hot Python bytecode to WebAssembly, which runs inside the same guest.
//!
//! guests/python/interpreter/jit.h describes the guest's half. The profile is untrusted, and the
//! output is validated and sandboxed like any module, so a defect here cannot escape the sandbox.
//!
//! Variables stay boxed in CPython's frames, and only operands are held unboxed in registers. A
//! failed guard therefore only has to write the operands back before the interpreter resumes.

mod assembler;
mod attributes;
mod builtins;
mod cache_model;
mod calls;
mod compiler;
mod containers;
mod control;
mod cpython;
mod expression;
mod functions;
mod generators;
mod iteration;
mod lookups;
mod native_calls;
mod numbers;
mod objects;
mod plan;
mod prices;
mod profile;
mod region;
mod sequences;
mod stores;
mod variables;

pub(super) use region::compile_profile;
