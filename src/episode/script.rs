//! Environments that are Python scripts. Each call runs in a new guest.

use bytes::Bytes;
use bytesize::ByteSize;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Environment, EpisodeError, Id, Pending, Scenario, Setup, StepResult, Turn,
    environment::read_state, nested::NestedCalls,
};
use crate::{
    Grader,
    model::{Fault, Program, Run, text},
};

const DRIVER_SOURCE: &str = include_str!("../../guests/environments/driver.py");
const NESTED_SANDBOX_SOURCE: &str = include_str!("../../guests/environments/nested_sandbox.py");
/// The driver adds this file's directory to the module search path.
const NESTED_SANDBOX_FILE: &str = ".modules/gradebox.py";
const LAB_SOURCE: &str = include_str!("../../guests/environments/lab.py");
/// The file to which the driver writes the script's bytecode once, and from which later calls load it.
const BYTECODE_FILE: &str = ".bytecode";
/// The maximum size of an action or of the options, so that an agent cannot make a script exceed
/// its limits.
const MAX_INPUT_SIZE: ByteSize = ByteSize::mib(1);

/// An environment that calls the `reset` and `step` functions of a script.
#[derive(Clone)]
pub struct ScriptEnvironment {
    name: String,
    /// The source, for tracebacks, and the bytecode.
    files: Vec<(String, Bytes)>,
    scenarios: Vec<Scenario>,
}

#[derive(Serialize, Deserialize)]
struct State {
    /// The seed of the next call's unseeded random numbers.
    seed: u64,
    /// The script's state as JSON text, which preserves integers of any size.
    script: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum DriverResponse {
    Turn {
        state: String,
        reply: StepResult,
    },
    Rejected(String),
    /// A request for a nested sandbox.
    Nested(Value),
}

impl ScriptEnvironment {
    /// Compiles the script `source`, whose file name is `name`, and reads its scenarios.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Rejected`] if the script fails or a scenario's name is invalid, and
    /// [`EpisodeError::Fault`] if `grader` fails.
    pub async fn load(
        grader: &Grader,
        name: &str,
        source: impl Into<Bytes>,
    ) -> Result<Self, EpisodeError> {
        let name = name.rsplit('/').next().unwrap_or(name).to_owned();
        let files = vec![
            (name.clone(), source.into()),
            (NESTED_SANDBOX_FILE.into(), NESTED_SANDBOX_SOURCE.into()),
        ];
        let mut script = Self {
            name,
            files,
            scenarios: Vec::new(),
        };
        let (scenarios, bytecode) = script
            .call_driver(grader, 0, &json!({"call": "describe"}), &[])
            .await?
            .map_err(EpisodeError::Rejected)?;
        script.scenarios = scenarios;
        script.files.extend(bytecode);
        for scenario in &script.scenarios {
            scenario.name.parse::<Id>().map_err(|error| {
                EpisodeError::Rejected(format!("{}: invalid scenario name: {error}", script.name))
            })?;
        }
        Ok(script)
    }

    /// Loads the built-in scenarios `math_reasoning`, `ml_benchmark` and `finance_trading`.
    ///
    /// # Errors
    ///
    /// [`EpisodeError::Fault`] if `grader` fails.
    pub async fn load_lab(grader: &Grader) -> Result<Self, EpisodeError> {
        Self::load(grader, "lab.py", LAB_SOURCE).await
    }

    /// Sends `request` to the driver, with the `result_files` of nested sandboxes. Returns its response
    /// and output files, or the script's error.
    async fn call_driver<T: DeserializeOwned>(
        &self,
        grader: &Grader,
        seed: u64,
        request: &Value,
        result_files: &[(String, Bytes)],
    ) -> Result<Result<(T, Vec<(String, Bytes)>), String>, Fault> {
        let driver = Program {
            name: ".driver".into(),
            ..Program::python(DRIVER_SOURCE)
        };
        let run = Run {
            args: vec![self.name.clone()],
            files: [&self.files, result_files].concat(),
            fetch: Vec::from_iter(self.scenarios.is_empty().then(|| BYTECODE_FILE.to_owned())),
            seed,
            ..Run::new(driver)
        };
        let run = grader.run(run.stdin(request.to_string())).await?;
        if !run.succeeded() {
            let stderr = text::truncate_middle(&run.stderr, 2 * text::MAX_EXCERPT_BYTES);
            let detail = run
                .message
                .map(|detail| format!(" ({detail})"))
                .unwrap_or_default();
            return Ok(Err(format!(
                "{} failed{detail}:\n{}",
                self.name,
                stderr.trim_end()
            )));
        }
        let mut response = serde_json::Deserializer::from_slice(&run.stdout);
        Ok(match serde_path_to_error::deserialize(&mut response) {
            Ok(response) => Ok((response, run.files)),
            Err(error) => Err(format!("{} returned an invalid result: {error}", self.name)),
        })
    }

    async fn request_turn(
        &self,
        grader: &Grader,
        seed: u64,
        request: Value,
    ) -> Result<Turn, EpisodeError> {
        let mut nested_calls = NestedCalls::default();
        loop {
            let call = self.call_driver(grader, seed, &request, &nested_calls.result_files);
            let (response, _) = call.await?.map_err(Fault::Host)?;
            match response {
                DriverResponse::Rejected(reason) => return Err(EpisodeError::Rejected(reason)),
                DriverResponse::Nested(request) => {
                    nested_calls.execute_request(grader, request).await?;
                }
                DriverResponse::Turn {
                    state: script,
                    reply,
                } => {
                    // A large odd stride, so that consecutive episode seeds share no step seed.
                    let seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
                    let state = json!(State { seed, script });
                    return Ok(Turn { state, reply });
                }
            }
        }
    }
}

fn check_input_size(subject: &str, value: &Value) -> Result<(), EpisodeError> {
    match value.to_string().len() as u64 > MAX_INPUT_SIZE.0 {
        true => Err(EpisodeError::Rejected(format!(
            "{subject}: larger than {MAX_INPUT_SIZE}"
        ))),
        false => Ok(()),
    }
}

impl Environment for ScriptEnvironment {
    fn scenarios(&self) -> Vec<Scenario> {
        self.scenarios.clone()
    }

    fn reset<'a>(&'a self, grader: &'a Grader, setup: &'a Setup) -> Pending<'a> {
        Box::pin(async move {
            let mut options = json!(setup.options);
            options["scenario"] = json!(setup.scenario);
            options["difficulty"] = json!(setup.difficulty);
            options["task_id"] = json!(setup.task_id);
            check_input_size("options", &options)?;
            let request = json!({"call": "reset", "seed": setup.seed, "options": options});
            self.request_turn(grader, setup.seed, request).await
        })
    }

    fn step<'a>(&'a self, grader: &'a Grader, state: &'a Value, action: &'a Value) -> Pending<'a> {
        Box::pin(async move {
            let State { seed, script } = read_state(state)?;
            check_input_size("action", action)?;
            let request = json!({"call": "step", "state": script, "action": action});
            self.request_turn(grader, seed, request).await
        })
    }
}
