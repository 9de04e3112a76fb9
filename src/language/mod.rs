//! Languages: the traits that describe one, the registry, and the built-in implementations.

#[cfg(test)]
#[path = "../../tests/toy_language/calculator.rs"]
mod calculator;
mod cell_runner;
mod compile;
mod cpp;
mod definition;
mod executable;
mod function_server;
mod installer;
mod masking;
mod python;
mod registry;
mod syntax;
mod test_linker;
mod test_runner;
pub(crate) mod trace;
mod wasm;

pub(crate) use cell_runner::CellRunner;
pub(crate) use compile::{
    RunPass, compile_cached, compile_candidate, run_configured_program, run_program,
    run_with_optional_features,
};
pub(crate) use executable::{ExceptionKind, Executable};
pub(crate) use function_server::{
    CallCodec, FunctionServer, INCOMING_DEVICE, OUTGOING_DEVICE, add_problem_files,
};
pub(crate) use installer::Installer;
pub use installer::NotInstalledError;
pub(crate) use masking::STRING_MASK;
pub(crate) use registry::{
    UNSUPPORTED_LANGUAGES, get_engine_id, get_unsupported_title, list_languages,
};
pub(crate) use syntax::{CodePrompt, Outline, TrivialProgram};
pub(crate) use test_linker::TestLinker;
pub(crate) use test_runner::{PlanError, RunnerSettings, TestPlan, TestRunner};
pub(crate) use trace::{TracePass, record_trace};
