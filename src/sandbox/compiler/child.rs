//! The compiler process: compiles untrusted modules, one at a time, under limits on memory and CPU
//! time.

use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getppid, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};
use wasmtime::{Engine, Module, OutOfMemory};

use super::module_limits;
use super::protocol::{self, CHILD_VARIABLE, Reply, Request};
use crate::model::text;
use crate::native;
use crate::sandbox::engine;
use crate::sandbox::ticker::EPOCH_INTERVAL;

/// How long the process waits for another request before it exits.
const IDLE_TIMEOUT: Duration = Duration::from_secs(10);
/// The process exits after a module that leaves more private memory than this resident, because an
/// idle process has no reservation in the budget.
const MAX_IDLE_BYTES: u64 = 16 << 20;

/// Runs before `main` in every program that links or preloads this library, so that any such
/// program can serve as its own compiler process.
// SAFETY: the loader calls each entry of this section as a C function, after libc is initialised.
#[allow(unsafe_code)]
#[cfg_attr(
    target_vendor = "apple",
    unsafe(link_section = "__DATA,__mod_init_func")
)]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
#[used]
pub static CONSTRUCTOR: extern "C" fn() = serve_if_requested;

/// Serves requests and exits if this process was started as a compiler, and otherwise returns.
extern "C" fn serve_if_requested() {
    if std::env::var_os(CHILD_VARIABLE).is_some() {
        let result = serve_requests();
        if let Err(error) = &result {
            drop(writeln!(io::stderr(), "{CHILD_VARIABLE}: {error:#}"));
        }
        native::exit_immediately(result.is_err().into());
    }
}

fn serve_requests() -> wasmtime::Result<()> {
    let parent_id = getppid();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    (&socket).write_all(&protocol::get_greeting())?;
    let mut reader = BufReader::new(&socket);
    let mut message: (Request, _) = protocol::read_message(&mut reader)?;
    let setup = message.0.setup;
    let engine = engine::create_compiler_engine(setup.is_pooled)?;
    let pool = engine::start_compiler_threads(setup.thread_count)?;
    // The limit is set once, so memory that earlier modules leave allocated counts toward it.
    limit_memory(setup.memory_bytes)?;
    socket.set_read_timeout(Some(IDLE_TIMEOUT))?;

    loop {
        let (request, source) = message;
        let cpu_deadline = read_cpu_time()?.saturating_add(request.cpu_time);
        let (engine, (sender, receiver)) = (engine.clone(), mpsc::sync_channel(1));
        pool.spawn(move || {
            let compile = AssertUnwindSafe(|| compile_module(&engine, &request.file_name, &source));
            let result = catch_unwind(compile).unwrap_or_else(|_| std::process::abort());
            drop(sender.send(result));
        });
        let (reply, artifact) = loop {
            match receiver.recv_timeout(EPOCH_INTERVAL) {
                Ok(Ok((has_start, artifact))) => break (Reply::Compiled { has_start }, artifact),
                Ok(Err(error)) if error.is::<OutOfMemory>() => {
                    break (Reply::OutOfMemory, Vec::new());
                }
                Ok(Err(error)) => {
                    let diagnostic = text::truncate_middle(
                        format!("{error:#}").as_bytes(),
                        text::MAX_EXCERPT_BYTES,
                    );
                    break (Reply::Rejected(diagnostic), Vec::new());
                }
                Err(_) if getppid() != parent_id => return Ok(()),
                Err(_) => {}
            }
            if read_cpu_time()? > cpu_deadline {
                break (Reply::OutOfTime, Vec::new());
            }
        };
        protocol::write_message(&mut &socket, &reply, &artifact)?;
        drop(artifact);
        if reply.exceeded_limit()
            || cfg!(target_os = "linux") && read_status_bytes("RssAnon:")? > MAX_IDLE_BYTES
        {
            return Ok(());
        }
        match protocol::read_message(&mut reader) {
            Ok(next_message) => message = next_message,
            // The parent closed the socket, or `IDLE_TIMEOUT` expired.
            Err(_) => return Ok(()),
        }
    }
}

fn read_cpu_time() -> wasmtime::Result<Duration> {
    Ok(Duration::try_from(clock_gettime(ClockId::ProcessCPUTime))?)
}

/// Returns the size on the line of `/proc/self/status` that starts with `prefix`.
fn read_status_bytes(prefix: &str) -> wasmtime::Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let field = status.lines().find_map(|line| line.strip_prefix(prefix));
    let kib: u64 = field.unwrap_or("").trim_end_matches("kB").trim().parse()?;
    Ok(kib << 10)
}

/// Makes allocations fail once this process has allocated `bytes` more. Counting from its present
/// size makes the limit the same in every program that embeds the library.
fn limit_memory(bytes: u64) -> wasmtime::Result<()> {
    let lower_limit = |resource, value: u64| {
        let inherited = getrlimit(resource);
        let current = Some(inherited.current.map_or(value, |limit| limit.min(value)));
        setrlimit(
            resource,
            Rlimit {
                current,
                ..inherited
            },
        )
    };
    // A failed allocation aborts the process, which must not leave a core dump.
    lower_limit(Resource::Core, 0)?;
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{DumpableBehavior, set_dumpable_behavior};
        set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
        lower_limit(Resource::Data, read_status_bytes("VmData:")? + bytes)?;
    }
    Ok(())
}

/// Returns whether the module has a start function, and its machine code.
fn compile_module(
    engine: &Engine,
    file_name: &str,
    source: &[u8],
) -> wasmtime::Result<(bool, Vec<u8>)> {
    let binary = wat::Parser::new().parse_bytes(Some(Path::new(file_name)), source)?;
    Module::validate(engine, &binary)?;
    let has_start = module_limits::check_module(&binary)?;
    Ok((has_start, engine.precompile_module(&binary)?))
}
