//! A plain directory of stored sessions.

use std::{fs, path::Path};

use cap_std::{ambient_authority, fs::Dir};
use gradebox::internal::episode::Time;
use gradebox::internal::store::{Id, SessionFolder, StoreError, StoredSession};
use pyo3::{exceptions::PyValueError, import_exception, prelude::*};

use crate::{
    arguments::{Surrogates, name_argument, to_json},
    errors::{convert_io_error, to_host_error},
};

import_exception!(gradebox.errors, SessionNotFoundError);
import_exception!(gradebox.errors, SessionDeleteError);

fn convert_store_error(py: Python<'_>, error: StoreError, directory: &Path) -> PyErr {
    match &error {
        StoreError::SessionNotFound(id) => SessionNotFoundError::new_err(id.to_string()),
        StoreError::SessionDelete { id, source } => {
            let raised = SessionDeleteError::new_err((source.raw_os_error(), error.to_string()));
            raised.set_cause(
                py,
                Some(convert_io_error(
                    source,
                    &directory.join(format!("{id}.json")),
                )),
            );
            raised
        }
        StoreError::Io { source, .. } => convert_io_error(source, directory),
        StoreError::Damaged { .. } | StoreError::TooLarge(_) | StoreError::SessionClash(..) => {
            PyValueError::new_err(error.to_string())
        }
        _ => to_host_error(error),
    }
}

/// Calls `operation` on `directory`, without the GIL.
fn with_session_directory<T: Send>(
    directory: &Bound<'_, PyAny>,
    operation: impl FnOnce(SessionFolder) -> Result<T, StoreError> + Send,
) -> PyResult<T> {
    let (py, path) = (
        directory.py(),
        name_argument("directory", directory).read_path()?,
    );
    let done = py.detach(|| {
        operation(SessionFolder::new(Dir::open_ambient_dir(
            &path,
            ambient_authority(),
        ))?)
    });
    done.map_err(|error| convert_store_error(py, error, &path))
}

fn parse_session_id(session_id: &Bound<'_, PyAny>) -> PyResult<Id> {
    name_argument("session_id", session_id).parse_text()
}

/// Saves an object's `session_id`, `messages`, `input_tokens` and `output_tokens`. The other fields
/// of an existing session are kept.
#[pyfunction]
pub fn save_session(session: &Bound<'_, PyAny>, directory: &Bound<'_, PyAny>) -> PyResult<()> {
    let field = |name| {
        session
            .getattr(name)
            .map(|value| name_argument(name, &value))
    };
    let id = parse_session_id(&field("session_id")?.value)?;
    let messages = field("messages")?.read_list(|message| message.read_json(Surrogates::Refuse))?;
    let (input_tokens, output_tokens) = (
        field("input_tokens")?.read_u64()?,
        field("output_tokens")?.read_u64()?,
    );
    let path = name_argument("directory", directory).read_path()?;
    fs::create_dir_all(&path).map_err(|error| convert_io_error(&error, &path))?;
    with_session_directory(directory, |directory| {
        let before = directory
            .load(&id)
            .unwrap_or_else(|_| StoredSession::new(id.clone()));
        let update_time = Time::now();
        directory.save(&StoredSession {
            session_id: id,
            messages,
            input_tokens,
            output_tokens,
            update_time,
            ..before
        })
    })
}

#[pyfunction]
pub fn load_session(
    session_id: &Bound<'_, PyAny>,
    directory: &Bound<'_, PyAny>,
) -> PyResult<String> {
    let id = parse_session_id(session_id)?;
    to_json(&with_session_directory(directory, |directory| {
        directory.load(&id)
    })?)
}

#[pyfunction]
pub fn list_sessions(directory: &Bound<'_, PyAny>) -> PyResult<Vec<String>> {
    let ids = with_session_directory(directory, |directory| directory.list())?;
    Ok(ids.iter().map(Id::to_string).collect())
}

#[pyfunction]
pub fn session_exists(
    session_id: &Bound<'_, PyAny>,
    directory: &Bound<'_, PyAny>,
) -> PyResult<bool> {
    let id = parse_session_id(session_id)?;
    with_session_directory(directory, |directory| Ok(directory.exists(&id)))
}

#[pyfunction]
pub fn delete_session(
    session_id: &Bound<'_, PyAny>,
    directory: &Bound<'_, PyAny>,
) -> PyResult<bool> {
    let id = parse_session_id(session_id)?;
    with_session_directory(directory, |directory| directory.delete(&id))
}
