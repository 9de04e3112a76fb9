//! The state behind one guest's WASI calls.

use std::sync::Arc;

use bytes::Bytes;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use wasmtime_wasi::p1::types::Errno;

use super::capture::Capture;
use super::clock::Clock;
use super::descriptor::{DescriptorTable, Object, OpenFile};
use super::file::File;
use super::stream::{CallHandler, ReportListener, Stream};
use super::tree::{self, Entry, FileTree};
use crate::model::Limits;
use crate::sandbox::memory_budget::MemoryAccount;
use crate::sandbox::shared_clock::ClockReading;

/// The initial state of a [`Host`].
pub struct HostConfig {
    pub clock: Clock,
    pub tree: FileTree,
    pub memory: Arc<MemoryAccount>,
    pub args: Vec<String>,
    pub seed: u64,
    pub stdin: Stream,
    pub stdout: Stream,
    pub devices: Vec<(&'static str, Stream)>,
    pub report_listener: Option<ReportListener>,
    pub call_handler: Option<CallHandler>,
}

/// Everything outside its own memory that a guest can observe or change.
pub struct Host {
    pub clock: Clock,
    pub(super) memory: Arc<MemoryAccount>,
    /// The bytes that have been charged to `memory` for the pipe that the guest writes.
    pub(super) peak_pipe_bytes: u64,
    pub(super) report_listener: Option<ReportListener>,
    pub(super) call_handler: Option<CallHandler>,
    /// The request that a persistent interpreter runs.
    pub cell: Option<Bytes>,
    /// The reply to the guest's latest message, until the guest reads it.
    pub(super) reply: Bytes,
    /// The time that the earlier cells of a persistent interpreter took.
    pub(super) earlier_time: ClockReading,
    pub(super) args: Vec<String>,
    pub(super) random: ChaCha8Rng,
    pub(super) descriptors: DescriptorTable,
    pub(super) tree: FileTree,
    /// stdout, stderr and the capturing devices, by name.
    pub(super) captures: Vec<(&'static str, Capture)>,
    devices: Vec<(&'static str, Object)>,
}

/// stdout, stderr, and each capturing device.
type Output = (Vec<u8>, Vec<u8>, Vec<(&'static str, Vec<u8>)>);

impl Host {
    pub fn new(config: HostConfig) -> Self {
        let mut host = Self {
            clock: config.clock,
            report_listener: config.report_listener,
            call_handler: config.call_handler,
            cell: None,
            reply: Bytes::new(),
            earlier_time: ClockReading::default(),
            args: config.args,
            random: ChaCha8Rng::seed_from_u64(config.seed),
            descriptors: DescriptorTable::default(),
            tree: config.tree,
            memory: config.memory,
            peak_pipe_bytes: 0,
            captures: Vec::new(),
            devices: Vec::new(),
        };
        let stderr = Stream::Capture(Capture::with_head_and_tail(Limits::STDERR_RETAINED_SIZE));
        let standard_streams = [
            ("stdin", config.stdin),
            ("stdout", config.stdout),
            ("stderr", stderr),
        ];
        let standard_streams =
            standard_streams.map(|(name, stream)| OpenFile::new(host.attach_stream(name, stream)));
        let root = OpenFile {
            is_preopen: true,
            ..OpenFile::new(Object::Dir("".into()))
        };
        for open_file in standard_streams.into_iter().chain([root]) {
            host.descriptors
                .insert(Arc::new(open_file))
                .expect("the table starts empty");
        }
        for (name, stream) in config.devices {
            let object = host.attach_stream(name, stream);
            host.devices.push((name, object));
        }
        host
    }

    fn attach_stream(&mut self, name: &'static str, stream: Stream) -> Object {
        match stream {
            Stream::Input(bytes) => Object::File(File::new(bytes, tree::derive_inode(name), None)),
            Stream::Reader(reader) => Object::Reader(Arc::new(reader)),
            Stream::Writer(writer) => Object::Writer(Arc::new(writer)),
            Stream::Capture(capture) => {
                self.captures.push((name, capture));
                Object::Capture(self.captures.len() - 1)
            }
        }
    }

    /// Looks up `path` among the devices and in the file tree.
    pub(super) fn find_object(&self, path: &str) -> Result<Object, Errno> {
        let get_open_object = |fd| {
            Ok(self
                .descriptors
                .get(fd)
                .map_err(|_| Errno::Noent)?
                .object
                .clone())
        };
        match path.strip_prefix("dev/") {
            None => self.tree.find_object(path),
            Some("null") => Ok(Object::Null),
            Some("random" | "urandom") => Ok(Object::Random),
            Some("stdin" | "fd/0") => get_open_object(0),
            Some("stdout" | "fd/1") => get_open_object(1),
            Some("stderr" | "fd/2") => get_open_object(2),
            Some(other) => {
                let name = other.strip_prefix("gradebox/");
                let device = self
                    .devices
                    .iter()
                    .find(|(device, _)| Some(*device) == name);
                device.map(|(_, object)| object.clone()).ok_or(Errno::Noent)
            }
        }
    }

    /// Returns the contents of an initial file or of one that the guest has written.
    pub fn read_file(&self, path: &str) -> Option<Bytes> {
        match self.tree.find_object(&tree::join_path("", path).ok()?) {
            Ok(Object::File(file)) if file.is_writable() => Some(file.to_bytes()),
            _ => None,
        }
    }

    /// Returns the path and the contents of each initial or written file.
    pub fn list_files(&self) -> impl Iterator<Item = (&str, Bytes)> {
        let entries = self.tree.entries.iter();
        entries.filter_map(|(path, entry)| match entry {
            Entry::File(file) => Some((path.as_str(), file.to_bytes())),
            Entry::Dir => None,
        })
    }

    /// Closes the guest's pipes and returns its captured output.
    pub fn into_output(self) -> Output {
        let mut output = Output::default();
        for (name, capture) in self.captures {
            match (name, capture.into_bytes()) {
                ("stdout", bytes) => output.0 = bytes,
                ("stderr", bytes) => output.1 = bytes,
                device => output.2.push(device),
            }
        }
        output
    }
}
