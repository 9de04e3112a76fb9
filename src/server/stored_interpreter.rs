//! Changes a durable interpreter: each change is in its log on disk before it is acknowledged.

use std::time::Duration;

use bytes::Bytes;
use bytesize::ByteSize;

use super::{
    ApiError, RequestContext, interpreter_cache::LoadedInterpreter, session_locks::SessionGuard,
};
use crate::episode::Id;
use crate::interpreter::{Cell, CellResult, Interpreter, InterpreterConfig};
use crate::model::{LimitOverrides, Limits};
use crate::store::{InterpreterEvent, LogPosition, RecordKey, Store};

/// The host's time for a cell, in addition to the cell's own.
const CELL_OVERHEAD: Duration = Duration::from_millis(1);
/// A state file is written once a replay would take this much longer than writing it does.
const MAX_REPLAY_TIME: Duration = Duration::from_millis(500);
const SAVE_NANOS_PER_BYTE: u64 = 20;
/// Another engine may charge a logged cell more than the one that ran it.
const REPLAY_TIME_FACTOR: u32 = 2;

/// Exclusive access to the interpreter with one key, which may not exist.
pub struct InterpreterLock {
    context: RequestContext,
    key: RecordKey,
    _guard: SessionGuard,
}

/// Exclusive access to an interpreter that is in memory.
pub struct StoredInterpreter {
    lock: InterpreterLock,
    pub loaded: LoadedInterpreter,
}

impl InterpreterLock {
    /// Waits for the earlier requests to the caller's interpreter `id`.
    pub async fn acquire(context: &RequestContext, id: Id) -> Self {
        let key = context.account.owner.to_key(id);
        Self {
            _guard: context.app.interpreters.locks.lock_session(&key).await,
            context: context.clone(),
            key,
        }
    }

    /// Creates the interpreter, which must not exist, from the first events of its log.
    pub async fn create(
        self,
        events: Vec<InterpreterEvent>,
    ) -> Result<StoredInterpreter, ApiError> {
        let loaded = replay_events(&self.context, None, &events).await?;
        check_size(&self.context, &loaded.interpreter)?;
        let context = self.context.clone();
        let create = move |store: &Store, context: &RequestContext| {
            let _lines = reserve_lines(context, &events)?;
            let log_end = store.create_interpreter_log(&self.key, &events)?;
            Ok(self.publish(store, LoadedInterpreter { log_end, ..loaded }))
        };
        context.with_store(create).await
    }

    /// Returns the interpreter: from memory, or else from its state file and the rest of its log.
    pub async fn load(self) -> Result<StoredInterpreter, ApiError> {
        let context = self.context.clone();
        if let Some(loaded) = context.app.interpreters.entries.get(&self.key) {
            // The cache may evict it while this request still uses it.
            context.reserve(loaded.interpreter.get_size_bytes())?;
            return Ok(StoredInterpreter { lock: self, loaded });
        }
        let key = self.key.clone();
        let read = move |store: &Store, context: &RequestContext| {
            let [log_bytes, state_bytes] = store.measure_interpreter_files(&key);
            context.reserve(state_bytes)?;
            let saved = {
                let _encoded = context.reserve_temporarily(state_bytes)?;
                read_state(store, context, &key)
            };
            let start = saved
                .as_ref()
                .map_or_else(LogPosition::default, |(start, _)| *start);
            let unread_bytes = log_bytes.saturating_sub(start.get_size_bytes());
            context.reserve(unread_bytes)?;
            let _lines = context.reserve_temporarily(unread_bytes)?;
            let (events, log_end) = store.read_interpreter_events(&key, start)?;
            Ok((saved.map(|(_, interpreter)| interpreter), events, log_end))
        };
        let (saved, events, log_end) = context.with_store(read).await?;
        let loaded = replay_events(&context, saved, &events).await?;
        let loaded = LoadedInterpreter { log_end, ..loaded };
        context
            .with_store(move |store, _| Ok(self.publish(store, loaded)))
            .await
    }

    /// Whether the interpreter exists.
    pub async fn exists(&self) -> Result<bool, ApiError> {
        if self
            .context
            .app
            .interpreters
            .entries
            .get(&self.key)
            .is_some()
        {
            return Ok(true);
        }
        let key = self.key.clone();
        self.context
            .with_store(move |store, _| Ok(store.measure_interpreter_files(&key)[0] > 0))
            .await
    }

    /// Deletes the interpreter. Returns the lock, and whether the interpreter existed.
    pub async fn delete(self) -> Result<(Self, bool), ApiError> {
        let context = self.context.clone();
        let delete = move |store: &Store, context: &RequestContext| {
            context.app.interpreters.entries.remove(&self.key);
            let was_deleted = store.delete_interpreter(&self.key)?;
            Ok((self, was_deleted))
        };
        context.with_store(delete).await
    }

    /// Caches `loaded`, whose log is on disk, and writes its state file if that is due.
    fn publish(self, store: &Store, mut loaded: LoadedInterpreter) -> StoredInterpreter {
        let size_bytes = loaded.interpreter.get_size_bytes();
        let save_time = Duration::from_nanos(SAVE_NANOS_PER_BYTE * size_bytes as u64);
        if loaded.replay_time > MAX_REPLAY_TIME + save_time {
            let save = || -> Result<(), ApiError> {
                let _encoded = self.context.reserve_temporarily(size_bytes)?;
                let saved = loaded.interpreter.to_bytes()?;
                Ok(store.save_interpreter_state(&self.key, loaded.log_end, saved)?)
            };
            match save() {
                Ok(()) => loaded.replay_time = Duration::ZERO,
                Err(error) => tracing::warn!(cause = error.detail, "could not write a state file"),
            }
        }
        let entries = &self.context.app.interpreters.entries;
        entries.insert(self.key.clone(), loaded.clone(), size_bytes);
        StoredInterpreter { lock: self, loaded }
    }
}

impl StoredInterpreter {
    /// Runs `source`, and returns what `encode` makes of its result. If that fails, or if the
    /// request is dropped before then, the interpreter is unchanged.
    pub async fn run_cell<T: Send + 'static>(
        mut self,
        source: String,
        time_limit: Option<Duration>,
        encode: impl FnOnce(&RequestContext, CellResult) -> Result<T, ApiError> + Send + 'static,
    ) -> Result<T, ApiError> {
        let context = self.lock.context.clone();
        let limits = LimitOverrides {
            time_limit,
            ..LimitOverrides::default()
        };
        let time_limit = context
            .app
            .config
            .cap_limits(limits)?
            .time_limit
            .filter(|_| time_limit.is_some());
        let old_size_bytes = self.loaded.interpreter.get_size_bytes();
        let cell = Cell {
            time_limit,
            ..source.as_str().into()
        };
        let result = execute_cell(&context, &mut self.loaded, cell).await?;
        check_size(&context, &self.loaded.interpreter)?;
        let image_bytes: usize = result.images.iter().map(|image| image.data.len()).sum();
        // Invalid UTF-8 may triple, and an image is also held in base64.
        context.reserve(
            self.loaded
                .interpreter
                .get_size_bytes()
                .saturating_sub(old_size_bytes)
                + result.value.as_ref().map_or(0, String::len)
                + 4 * (result.run.stdout.len() + result.run.stderr.len())
                + 3 * image_bytes,
        )?;
        let rolled_back = result.rolled_back;
        let response = context
            .run_work(move |context| encode(context, result))
            .await?;
        if !rolled_back {
            self.commit(InterpreterEvent::Cell { source, time_limit })
                .await?;
        }
        Ok(response)
    }

    /// Creates or overwrites the file at `path`.
    pub async fn write_file(mut self, path: String, contents: Bytes) -> Result<(), ApiError> {
        self.loaded
            .interpreter
            .write_file(&path, contents.clone())?;
        check_size(&self.lock.context, &self.loaded.interpreter)?;
        self.commit(InterpreterEvent::File { path, contents }).await
    }

    /// Creates an independent copy, and returns its id.
    pub async fn fork(self) -> Result<Id, ApiError> {
        let (context, id) = (self.lock.context.clone(), Id::random());
        let fork = InterpreterLock::acquire(&context, id.clone()).await;
        let copy = move |store: &Store, context: &RequestContext| {
            let Self { lock, mut loaded } = self;
            {
                let _lines = context.reserve_temporarily(loaded.log_end.get_size_bytes())?;
                store.copy_interpreter_log(&lock.key, loaded.log_end, &fork.key)?;
            }
            // Without a state file of its own, the fork would replay what the original's covers.
            if store.measure_interpreter_files(&lock.key)[1] > 0 {
                loaded.replay_time = Duration::MAX;
            }
            fork.publish(store, loaded);
            Ok(id)
        };
        context.with_store(copy).await
    }

    /// Logs `event`, which has been applied to the interpreter in `self`.
    async fn commit(self, event: InterpreterEvent) -> Result<(), ApiError> {
        let context = self.lock.context.clone();
        let append = move |store: &Store, context: &RequestContext| {
            let Self { lock, mut loaded } = self;
            let lines = reserve_lines(context, std::slice::from_ref(&event))?;
            let appended = store.append_interpreter_event(&lock.key, loaded.log_end, event);
            drop(lines);
            // After a failed write, only the file says whether the event is in the log.
            let forget = |_: &_| context.app.interpreters.entries.remove(&lock.key);
            loaded.log_end = appended.inspect_err(forget)?;
            lock.publish(store, loaded);
            Ok(())
        };
        context.with_store(append).await
    }
}

/// Reserves the memory in which `events` are encoded as lines.
fn reserve_lines(
    context: &RequestContext,
    events: &[InterpreterEvent],
) -> Result<impl Sized + use<>, ApiError> {
    let sizes = events.iter().map(|event| match event {
        InterpreterEvent::Create { .. } => 0,
        // JSON may escape a byte as six.
        InterpreterEvent::Cell { source, .. } => 12 * source.len(),
        InterpreterEvent::File { path, contents } => 12 * path.len() + 4 * contents.len(),
    });
    context.reserve_temporarily(sizes.sum())
}

fn check_size(context: &RequestContext, interpreter: &Interpreter) -> Result<(), ApiError> {
    let size = ByteSize(interpreter.get_size_bytes() as u64);
    let max_size = context.app.config.limits.max_interpreter_size;
    if size > max_size {
        return Err(ApiError::new(
            axum::http::StatusCode::PAYLOAD_TOO_LARGE,
            format!(
                "The interpreter's state would be {size}, and the maximum is {max_size}, so it is \
                 unchanged: --max-interpreter-size raises the limit"
            ),
        ));
    }
    Ok(())
}

/// Returns the interpreter in the state file of `key`, unless that is missing or unusable, as it is
/// after an upgrade.
fn read_state(
    store: &Store,
    context: &RequestContext,
    key: &RecordKey,
) -> Option<(LogPosition, Interpreter)> {
    let warn = |cause: &dyn std::fmt::Display| {
        tracing::warn!(%cause, id = %key.id, "replaying an interpreter's whole log");
    };
    let (position, saved) = store
        .load_interpreter_state(key)
        .inspect_err(|it| warn(it))
        .ok()??;
    let interpreter = Interpreter::from_bytes(&context.app.config.grader, &saved);
    Some((position, interpreter.inspect_err(|it| warn(it)).ok()?))
}

async fn execute_cell(
    context: &RequestContext,
    loaded: &mut LoadedInterpreter,
    cell: Cell,
) -> Result<CellResult, ApiError> {
    let slots = context.reserve_jobs(1)?;
    loaded.interpreter = loaded.interpreter.fork().with_grader(&slots.grader);
    let result = slots.await_jobs(loaded.interpreter.run(cell)).await?;
    let cell_time = Duration::from_secs_f64(result.run.time) + CELL_OVERHEAD;
    loaded.replay_time = loaded.replay_time.saturating_add(cell_time);
    Ok(result)
}

/// Applies `events` to `saved`. Without `saved`, the first event creates the interpreter.
async fn replay_events(
    context: &RequestContext,
    saved: Option<Interpreter>,
    events: &[InterpreterEvent],
) -> Result<LoadedInterpreter, ApiError> {
    let interpreter = match (saved, events.first()) {
        (Some(saved), _) => saved,
        (
            None,
            Some(&InterpreterEvent::Create {
                language,
                limits,
                seed,
            }),
        ) => {
            let limits = limits.apply_to(Limits::default());
            let config = InterpreterConfig {
                language,
                limits,
                seed,
                files: Vec::new(),
            };
            Interpreter::new(&context.app.config.grader, config)?
        }
        _ => {
            return Err(ApiError::internal(
                "an interpreter's log has no first event",
            ));
        }
    };
    let default_time_limit = interpreter.get_limits().time;
    let mut loaded = LoadedInterpreter {
        interpreter,
        log_end: LogPosition::default(),
        replay_time: Duration::ZERO,
    };
    for event in events {
        match event {
            InterpreterEvent::Create { .. } => {}
            InterpreterEvent::File { path, contents } => {
                loaded.interpreter.write_file(path, contents.clone())?;
            }
            InterpreterEvent::Cell { source, time_limit } => {
                let cell = Cell {
                    time_limit: Some(time_limit.unwrap_or(default_time_limit) * REPLAY_TIME_FACTOR),
                    wall_limit: Some(Limits::MAX_TIME),
                    ..source.as_str().into()
                };
                let result = execute_cell(context, &mut loaded, cell).await?;
                if result.rolled_back {
                    return Err(ApiError::conflict(format_args!(
                        "The interpreter cannot be restored: one of its cells now ends with {}",
                        result.run.termination
                    )));
                }
            }
        }
    }
    Ok(loaded)
}
