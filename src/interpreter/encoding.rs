//! The saved form of an interpreter: a signature, a header, the checkpoint and a checksum.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::error::InterpreterError::{self, DamagedState};
use super::host_functions::HostFunctions;
use super::state::{Interpreter, State, find_runner};
use crate::Grader;
use crate::model::{ByteSize, LanguageId, LimitOverrides, Limits, text};
use crate::sandbox::{Checkpoint, read_json_section, write_json_section};

const SIGNATURE: &[u8] = b"gradebox interpreter\n";
const MAX_ENGINE_ID_BYTES: usize = 256;

#[derive(Serialize, Deserialize)]
struct Header {
    language: LanguageId,
    limits: LimitOverrides,
    guest_name: Option<String>,
}

fn check_size(size_bytes: usize) -> Result<(), InterpreterError> {
    let (size, max_size) = (ByteSize(size_bytes as u64), Interpreter::MAX_SAVED_SIZE);
    match size > max_size {
        true => Err(InterpreterError::StateTooLarge { size, max_size }),
        false => Ok(()),
    }
}

impl Interpreter {
    /// The maximum size of a saved interpreter.
    pub const MAX_SAVED_SIZE: ByteSize = ByteSize::gib(1);

    /// Saves the interpreter, without its host functions.
    ///
    /// # Errors
    ///
    /// [`InterpreterError::StateTooLarge`] above [`Interpreter::MAX_SAVED_SIZE`].
    pub fn to_bytes(&self) -> Result<Vec<u8>, InterpreterError> {
        check_size(self.get_size_bytes())?;
        let State {
            language,
            limits,
            guest_name,
            checkpoint,
            ..
        } = &*self.state;
        let header = Header {
            language: *language,
            limits: LimitOverrides {
                time_limit: Some(limits.time),
                memory_limit: Some(limits.memory),
                output_limit: Some(limits.output),
                sample_time_limit: Some(limits.sample_time),
                wall_limit: limits.wall,
            },
            guest_name: guest_name.clone(),
        };
        let mut output = Vec::with_capacity(self.get_size_bytes() + 4096);
        output.extend(SIGNATURE);
        // Everything after the engine's id may change with the engine.
        write_json_section(&mut output, &self.grader.id());
        write_json_section(&mut output, &header);
        checkpoint.encode(&mut output);
        output.extend(crc32fast::hash(&output).to_le_bytes());
        check_size(output.len()).map(|()| output)
    }

    /// Restores an interpreter from the output of [`Interpreter::to_bytes`]. `bytes` is validated,
    /// and decides the interpreter's limits.
    ///
    /// # Errors
    ///
    /// If `bytes` is too large or damaged, or was saved on a grader with another
    /// [`id`](Grader::id) than `grader`.
    pub fn from_bytes(grader: &Grader, bytes: &[u8]) -> Result<Self, InterpreterError> {
        check_size(bytes.len())?;
        let mut input = (bytes.split_last_chunk())
            .filter(|(body, checksum)| crc32fast::hash(body).to_le_bytes() == **checksum)
            .and_then(|(body, _)| body.strip_prefix(SIGNATURE))
            .ok_or_else(|| DamagedState("its signature or its checksum is incorrect".into()))?;
        let engine_id: String = read_json_section(&mut input).map_err(DamagedState)?;
        if engine_id != grader.id() {
            return Err(InterpreterError::EngineMismatch {
                saved: text::truncate_end(engine_id.as_bytes(), MAX_ENGINE_ID_BYTES),
                current: grader.id(),
            });
        }
        let header: Header = read_json_section(&mut input).map_err(DamagedState)?;
        Ok(Self {
            grader: grader.clone(),
            functions: HostFunctions::default(),
            state: Arc::new(State {
                language: header.language,
                runner: find_runner(header.language)?,
                limits: header.limits.apply_to(Limits::default()),
                guest_name: header.guest_name,
                checkpoint: Checkpoint::decode(input).map_err(DamagedState)?,
            }),
        })
    }
}
