//! The size of the memory budget, and the processes that share it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::model::{ByteSize, Fault};
use crate::native;
use crate::sandbox::environment;

/// The environment variable that replaces the default size of the budget.
pub const BUDGET_VARIABLE: &str = "GRADEBOX_MEMORY_BUDGET";

/// Identifies a budget. Processes of one user with equal capacities share one.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub bytes: u64,
    /// The inode of the cgroup that limits this process's memory, or 0 if only the machine does.
    pub cgroup_inode: u64,
}

impl Capacity {
    /// Reads [`BUDGET_VARIABLE`], which defaults to three quarters of the machine's or the cgroup's
    /// memory.
    pub fn detect() -> Result<Self, Fault> {
        let machine = (native::get_physical_memory_bytes(), 0);
        let (memory_bytes, cgroup_inode) =
            read_cgroup_limit().map_or(machine, |limit| limit.min(machine));
        let specified = environment::read_variable(BUDGET_VARIABLE, |text| {
            let size = text.trim().parse::<ByteSize>().ok();
            size.filter(|size| size.0 > 0)
                .ok_or(format!("{text:?} is not a size above 0, such as 16GiB"))
        })?;
        Ok(Self {
            bytes: specified.map_or(memory_bytes / 4 * 3, |size| size.0),
            cgroup_inode,
        })
    }
}

/// Returns the lowest memory limit of this process's cgroup and its ancestors, in version 1 or 2,
/// with the inode of the cgroup that sets it.
fn read_cgroup_limit() -> Option<(u64, u64)> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    let limits = groups.lines().filter_map(|line| {
        let (root, file, group) = match line.split_once(':')?.1.split_once(":/")? {
            ("", group) => ("/sys/fs/cgroup", "memory.max", group),
            ("memory", group) => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => return None,
        };
        let read_limit = |group| {
            let directory = Path::new(root).join(group);
            let text = std::fs::read_to_string(directory.join(file)).ok()?;
            Some((text.trim().parse().ok()?, directory.metadata().ok()?.ino()))
        };
        Path::new(group).ancestors().filter_map(read_limit).min()
    });
    limits.min()
}
