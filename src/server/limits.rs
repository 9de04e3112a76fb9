//! The server's limits on its clients, with their defaults and their flags.

use std::time::Duration;

use bytesize::ByteSize;

use crate::model::Limits;
#[cfg(feature = "cli")]
use crate::model::{parse_duration, parse_size};

/// Limits on the memory, the jobs and the time that clients can make a server use.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct ServerLimits {
    /// The maximum number of jobs that wait for a worker. Further requests get 503
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = ServerLimits::default().queue))]
    #[cfg_attr(feature = "cli", arg(value_parser = clap::value_parser!(u32).range(1..)))]
    pub queue: u32,
    /// The memory limit of all requests, WebSocket messages and responses in flight
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", value_parser = parse_capacity))]
    #[cfg_attr(feature = "cli", arg(default_value_t = ServerLimits::default().request_memory))]
    pub request_memory: ByteSize,
    /// The memory in which idle interpreters are cached. The others are restored from the store
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", value_parser = parse_capacity))]
    #[cfg_attr(feature = "cli", arg(default_value_t = ServerLimits::default().interpreter_memory))]
    pub interpreter_memory: ByteSize,
    /// The maximum size of one interpreter's changed memory and files between cells
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", value_parser = parse_size))]
    #[cfg_attr(feature = "cli", arg(default_value_t = ServerLimits::default().max_interpreter_size))]
    pub max_interpreter_size: ByteSize,
    /// The maximum number of open connections. At the limit, the one that has been idle longest is
    /// closed
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = ServerLimits::default().max_connections))]
    #[cfg_attr(feature = "cli", arg(value_parser = clap::value_parser!(u32).range(2..)))]
    pub max_connections: u32,
    /// The timeout for a client to send a body or a WebSocket message, or to read a response
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME", value_parser = parse_duration))]
    #[cfg_attr(feature = "cli", arg(default_value = format_default(ServerLimits::default().client_timeout)))]
    pub client_timeout: Duration,
    /// The wall-clock timeout of one sample of a client-supplied problem, including its checkers
    /// and test code
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME", value_parser = parse_duration))]
    #[cfg_attr(feature = "cli", arg(default_value = format_default(ServerLimits::default().sample_timeout)))]
    pub sample_timeout: Duration,
    /// The rate limit on attempts at one task's hidden tests, for each named token that is not a
    /// grader
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = ServerLimits::default().attempts_per_hour))]
    #[cfg_attr(feature = "cli", arg(value_parser = clap::value_parser!(u32).range(1..)))]
    pub attempts_per_hour: u32,
    /// The maximum time limit of a request, unless --time-limit is set
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME", value_parser = parse_duration))]
    #[cfg_attr(feature = "cli", arg(default_value = format_default(ServerLimits::default().max_time_limit)))]
    pub max_time_limit: Duration,
    /// The maximum sample time limit of a request, unless --sample-time-limit is set
    #[cfg_attr(feature = "cli", arg(long, value_name = "TIME", value_parser = parse_duration))]
    #[cfg_attr(feature = "cli", arg(default_value = format_default(ServerLimits::default().max_sample_time_limit)))]
    pub max_sample_time_limit: Duration,
    /// The maximum memory limit of a request, unless --memory-limit is set
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", value_parser = parse_size))]
    #[cfg_attr(feature = "cli", arg(default_value_t = ServerLimits::default().max_memory_limit))]
    pub max_memory_limit: ByteSize,
    /// The maximum output limit of a request, unless --output-limit is set
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", value_parser = parse_size))]
    #[cfg_attr(feature = "cli", arg(default_value_t = ServerLimits::default().max_output_limit))]
    pub max_output_limit: ByteSize,
}

impl Default for ServerLimits {
    fn default() -> Self {
        Self {
            queue: 1024,
            request_memory: ByteSize::gib(1),
            interpreter_memory: ByteSize::gib(1),
            max_interpreter_size: ByteSize::mib(200),
            max_connections: 8192,
            client_timeout: Duration::from_secs(60),
            sample_timeout: Duration::from_secs(30 * 60),
            attempts_per_hour: 60,
            max_time_limit: Duration::from_secs(60),
            max_sample_time_limit: Limits::default().sample_time,
            max_memory_limit: ByteSize::gib(2),
            max_output_limit: Limits::default().output,
        }
    }
}

/// Formats `duration` as a default value for clap, which requires a `'static` string.
#[cfg(feature = "cli")]
fn format_default(duration: Duration) -> &'static str {
    humantime::format_duration(duration).to_string().leak()
}

/// Parses the size `text`, which must be positive and, unlike a guest's limit, may exceed 4 GiB.
#[cfg(feature = "cli")]
pub fn parse_capacity(text: &str) -> Result<ByteSize, &'static str> {
    let size = text.trim().parse().ok().filter(|size| *size > ByteSize(0));
    size.ok_or("expected a size above 0, such as 512MiB or 20GiB")
}
