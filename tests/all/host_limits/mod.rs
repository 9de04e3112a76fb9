//! The bounds on the host memory, CPU time and waiting that a candidate can cause.

mod budget;
mod compiler;
mod cpu;
mod stacks;

use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{CommandOutput, Workspace};

const TIMEOUT: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Polls `condition` until it holds.
#[track_caller]
fn wait_until(description: &str, mut condition: impl FnMut() -> bool) {
    let started_at = Instant::now();
    while !condition() {
        assert!(started_at.elapsed() < TIMEOUT, "timed out: {description}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Returns a field of `/proc/<process_id>/status` in MiB, or 0 once the process has exited.
fn read_memory_mib(process_id: u32, field: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process_id}/status")).unwrap_or_default();
    let line = status.lines().find(|line| line.starts_with(field));
    let kib = line.map_or(0, |line| {
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    });
    kib >> 10
}

/// Returns the ids of the live child processes of `parent_id`.
fn list_children(parent_id: u32) -> Vec<u32> {
    let parent_line = format!("\nPPid:\t{parent_id}\n");
    let get_child_id = |entry: std::io::Result<std::fs::DirEntry>| {
        let process_id = entry.ok()?.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read_to_string(format!("/proc/{process_id}/status")).ok()?;
        status.contains(&parent_line).then_some(process_id)
    };
    let entries = Path::new("/proc").read_dir().unwrap();
    entries.filter_map(get_child_id).collect()
}

/// A `gradebox` process that is killed when this is dropped.
struct Process(Option<Child>);

impl Process {
    fn spawn(gradebox: &Workspace, args: &str) -> Self {
        let mut command = gradebox.build_command(args);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(Some(command.spawn().unwrap()))
    }

    fn get_id(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    /// Waits for the exit, and fails as soon as the process or a child has more than `max_mib`
    /// resident. The output must fit in a pipe.
    #[track_caller]
    fn finish_within(mut self, max_mib: u64) -> CommandOutput {
        let own_id = self.get_id();
        wait_until("the command exits", || {
            for process_id in list_children(own_id).into_iter().chain([own_id]) {
                let peak_mib = read_memory_mib(process_id, "VmHWM");
                assert!(peak_mib <= max_mib, "{peak_mib} MiB were resident");
            }
            self.0.as_mut().unwrap().try_wait().unwrap().is_some()
        });
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            drop(child.kill());
            drop(child.wait());
        }
    }
}

/// Returns the JSON that the command prints, and fails if it needs more than `max_mib`.
#[track_caller]
fn run_within(gradebox: &Workspace, args: &str, max_mib: u64) -> Value {
    let process = Process::spawn(gradebox, &format!("{args} --json"));
    process.finish_within(max_mib).parse_json()
}
