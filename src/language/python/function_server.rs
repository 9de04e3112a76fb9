//! Python's function server: the guest's mode `function.candidate`.

use super::script::Script;
use super::{marshal, repr};
use crate::language::function_server::{CallCodec, FunctionServer, add_problem_files};
use crate::model::{Limits, Problem};
use crate::sandbox::GuestSpec;

/// The one file of a problem that is test code, and so is hidden from the candidate.
pub const CONFTEST: &str = "conftest.py";
/// The name under which the candidate is imported, unless the problem specifies one.
pub const DEFAULT_MODULE: &str = "solution";

static MARSHAL_CODEC: CallCodec = CallCodec {
    encode_call: marshal::encode_call,
    decode_result: marshal::decode_result,
    format_value: repr::format_value,
};

impl FunctionServer for Script {
    fn create_server_command(
        &self,
        problem: &Problem,
        limits: Limits,
        is_traced: bool,
    ) -> GuestSpec {
        create_candidate_command(self, problem, None, limits, is_traced)
    }

    fn get_codec(&self) -> &'static CallCodec {
        &MARSHAL_CODEC
    }
}

/// Returns a guest that imports `script` and serves requests. `module` overrides the module name
/// that `problem` specifies.
pub fn create_candidate_command(
    script: &Script,
    problem: &Problem,
    module: Option<&str>,
    limits: Limits,
    is_traced: bool,
) -> GuestSpec {
    let module = module
        .or(problem.module.as_deref())
        .unwrap_or(DEFAULT_MODULE);
    let args = [
        problem.entry_point.clone().unwrap_or_default(),
        module.to_owned(),
    ];
    let mut spec = script.create_harness_command("function.candidate", &args, limits);
    spec.args.extend(is_traced.then(|| "trace".to_owned()));
    add_problem_files(&mut spec, problem, &[CONFTEST]);
    spec
}
