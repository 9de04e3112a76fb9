//! Starts and reuses compiler processes, and kills one when its job is cancelled.
//!
//! The process is the running executable, started again. The library's constructor takes it over
//! before `main`. If the library is a shared object, as in Python, the executable preloads it.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::child::CONSTRUCTOR;
use super::protocol::{self, CHILD_VARIABLE, ProcessSetup, Reply, Request};
use crate::model::{Fault, text};
use crate::native;
use crate::sandbox::cancellation::CancellationToken;
use crate::sandbox::ticker::EPOCH_INTERVAL;
use crate::sync::lock;

const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);
/// What the standard library and the compiler's arena allocator print when an allocation fails.
const ALLOCATION_FAILURES: [&str; 2] = ["memory allocation of", "out of memory"];

/// Compiles `source` in a new process. Returns its reply and the machine code.
pub fn run_compiler(
    request: &Request,
    source: &[u8],
    cancel: &CancellationToken,
) -> Result<(Reply, Vec<u8>), Fault> {
    CompilerPool::default().compile(request, source, cancel)
}

/// Idle compiler processes: at most one for each job that has compiled concurrently with the
/// others. Starting a process costs several times as much as compiling a small module.
#[derive(Default)]
pub struct CompilerPool(Mutex<Vec<CompilerProcess>>);

impl CompilerPool {
    /// Like [`run_compiler`], but reuses an idle process if there is one, and keeps it afterwards.
    pub fn compile(
        &self,
        request: &Request,
        source: &[u8],
        cancel: &CancellationToken,
    ) -> Result<(Reply, Vec<u8>), Fault> {
        let mut idle_process = lock(&self.0)
            .pop()
            .filter(|process| process.setup == request.setup);
        loop {
            cancel.check()?;
            let is_reused = idle_process.is_some();
            let mut process = (idle_process.take())
                .map_or_else(|| CompilerProcess::spawn(request.setup), Ok)
                .map_err(|error| Fault::from_host_error("start the compiler process", error))?;
            let response = Connection {
                process: &mut process,
                cancel,
            }
            .send_request(request, source);
            cancel.check()?;
            match response {
                Ok((reply, artifact)) => {
                    if !reply.exceeded_limit() {
                        lock(&self.0).push(process);
                    }
                    return Ok((reply, artifact));
                }
                // An idle process may have exited, so only a new one's failure is due to the
                // module.
                Err(_) if is_reused => {}
                Err(error) => return Ok((process.classify_failure(&error)?, Vec::new())),
            }
        }
    }
}

/// A child process, which is killed when this is dropped.
struct CompilerProcess {
    child: Child,
    socket: UnixStream,
    stderr: UnixStream,
    setup: ProcessSetup,
    /// `None` once the child has sent its greeting.
    startup_deadline: Option<Instant>,
}

impl CompilerProcess {
    fn spawn(setup: ProcessSetup) -> io::Result<Self> {
        let (socket, child_socket) = UnixStream::pair()?;
        socket.set_read_timeout(Some(EPOCH_INTERVAL))?;
        socket.set_write_timeout(Some(EPOCH_INTERVAL))?;
        // stderr is read only after a failure, so neither side may block on it.
        let (stderr, child_stderr) = UnixStream::pair()?;
        stderr.set_nonblocking(true)?;
        child_stderr.set_nonblocking(true)?;
        let child = create_command()?
            .stdin(OwnedFd::from(child_socket))
            .stdout(Stdio::null())
            .stderr(OwnedFd::from(child_stderr))
            // Ctrl-C must reach the parent alone, which decides whether the job is cancelled.
            .process_group(0)
            .spawn()?;
        Ok(Self {
            child,
            socket,
            stderr,
            setup,
            startup_deadline: Some(Instant::now() + STARTUP_TIMEOUT),
        })
    }

    /// Converts a failed request into a reply if the module caused it, and otherwise into a fault.
    fn classify_failure(&mut self, error: &io::Error) -> Result<Reply, Fault> {
        drop(self.child.kill());
        let status = self.child.wait().ok();
        let mut stderr = Vec::new();
        drop(self.stderr.read_to_end(&mut stderr));
        let stderr = text::truncate_end(stderr.trim_ascii(), text::MAX_EXCERPT_BYTES);
        let has_started = self.startup_deadline.is_none();
        if has_started
            && ALLOCATION_FAILURES
                .iter()
                .any(|pattern| stderr.contains(pattern))
        {
            return Ok(Reply::OutOfMemory);
        }
        if has_started
            && let Some(libc::SIGABRT | libc::SIGSEGV) = status.and_then(|status| status.signal())
        {
            return Ok(Reply::Rejected(format!("the compiler crashed: {stderr}")));
        }
        let status = status.map(|status| status.to_string()).unwrap_or_default();
        let cause = format!("{error} ({status}) {stderr}");
        Err(Fault::from_host_error(
            "run the compiler process",
            cause.trim_end(),
        ))
    }
}

/// One job's use of a process. Reads and writes fail once the job is cancelled or the child has
/// died.
struct Connection<'a> {
    process: &'a mut CompilerProcess,
    cancel: &'a CancellationToken,
}

impl Connection<'_> {
    fn send_request(&mut self, request: &Request, source: &[u8]) -> io::Result<(Reply, Vec<u8>)> {
        if self.process.startup_deadline.is_some() {
            self.read_greeting()?;
        }
        protocol::write_message(self, request, source)?;
        protocol::read_message(&mut BufReader::new(self))
    }

    fn read_greeting(&mut self) -> io::Result<()> {
        // Untrusted bytes are sent only after the greeting proves that the constructor has taken
        // over. The executable's own `main` might run its stdin as a script.
        let mut greeting = [0; _];
        self.read_exact(&mut greeting)?;
        if greeting != protocol::get_greeting() {
            let message = "the installed gradebox is not the running one: restart this process";
            return Err(io::Error::other(message));
        }
        self.process.startup_deadline = None;
        Ok(())
    }

    /// Retries `transfer` until it does not time out.
    fn wait_for_transfer(
        &mut self,
        mut transfer: impl FnMut(&mut UnixStream) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let mut has_exited = false;
        loop {
            self.cancel.check().map_err(io::Error::other)?;
            match transfer(&mut self.process.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock && !has_exited => {}
                result => return result,
            }
            if (self.process.startup_deadline).is_some_and(|deadline| Instant::now() > deadline) {
                return Err(ErrorKind::TimedOut.into());
            }
            // A concurrent fork may hold the child's end open, so its exit need not end the stream.
            has_exited = !matches!(self.process.child.try_wait(), Ok(None));
        }
    }
}

fn create_command() -> io::Result<Command> {
    // Unlike its path, this link still works after the executable has been replaced.
    let mut command = match cfg!(target_os = "linux") {
        true => Command::new("/proc/self/exe"),
        false => Command::new(std::env::current_exe()?),
    };
    // A `main` that does run rejects this option.
    command.arg0("gradebox").arg("--compiler-process");
    command.env(CHILD_VARIABLE, "1").env("RUST_BACKTRACE", "0");
    if let Some(path) = native::find_shared_object(CONSTRUCTOR)
        && let (Some(directory), Some(file_name)) = (path.parent(), path.file_name())
    {
        let variable = match cfg!(target_vendor = "apple") {
            true => "DYLD_INSERT_LIBRARIES",
            false => "LD_PRELOAD",
        };
        // The loader splits the variable at spaces and colons, which `directory` may contain.
        command.current_dir(directory);
        command.env(variable, Path::new(".").join(file_name));
    }
    Ok(command)
}

impl Read for Connection<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait_for_transfer(|socket| socket.read(buffer))
    }
}

impl Write for Connection<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.wait_for_transfer(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for CompilerProcess {
    fn drop(&mut self) {
        // A program that ignores SIGCHLD has no zombies, and the id of a dead child may be reused.
        if let Ok(None) = self.child.try_wait() {
            drop(self.child.kill());
            drop(self.child.wait());
        }
    }
}
