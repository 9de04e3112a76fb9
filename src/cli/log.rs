//! The server's log on stderr: text on a terminal, and JSON lines otherwise.
//!
//! A background thread writes it, so a reader of stderr that stalls cannot stall the server.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};

/// Lines are dropped while this many bytes are queued. `tracing_appender` bounds only the number of
/// lines, and a client can influence their length.
const MAX_QUEUED_BYTES: usize = 8 << 20;
/// A lower bound on the length of a request's line, so that the byte limit is the one that applies.
const MIN_LINE_BYTES: usize = 80;
/// The pause after each batch of lines, so that a request rarely has to wake the writer thread.
const FLUSH_INTERVAL: Duration = Duration::from_millis(50);

static QUEUED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// The input end of the queue.
struct QueueWriter(NonBlocking);

impl Write for QueueWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if QUEUED_BYTES.load(Relaxed) >= MAX_QUEUED_BYTES {
            return Ok(line.len());
        }
        QUEUED_BYTES.fetch_add(line.len(), Relaxed);
        self.0.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The output end of the queue. It ignores write errors, which cannot be reported anywhere.
struct StderrWriter;

impl Write for StderrWriter {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        let _ = io::stderr().write_all(lines);
        QUEUED_BYTES.fetch_sub(lines.len(), Relaxed);
        Ok(lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        std::thread::sleep(FLUSH_INTERVAL);
        Ok(())
    }
}

/// Starts logging the events up to `level`. Dropping the guard flushes the log, with a timeout.
pub fn start_logging(level: LevelFilter) -> WorkerGuard {
    let (queue, guard) = NonBlockingBuilder::default()
        .buffered_lines_limit(MAX_QUEUED_BYTES / MIN_LINE_BYTES)
        .finish(BufWriter::new(StderrWriter));
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(level.min(LevelFilter::INFO))
        .with_target(false)
        .with_writer(move || QueueWriter(queue.clone()));
    // A host that calls the command line in its own process may already have a subscriber.
    let _ = match io::stderr().is_terminal() {
        true => subscriber.try_init(),
        false => subscriber.json().flatten_event(true).try_init(),
    };
    guard
}
