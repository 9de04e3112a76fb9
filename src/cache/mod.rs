//! Caches: bounded ones in memory, and checksummed artifacts on disk.

mod disk;
mod memory;

pub(crate) use disk::{
    ArtifactCache, BUILD_LISTENER, Storage, ToolchainStore, evict_entries, measure_usage,
    open_precompiled_directory,
};
pub use disk::{CacheCleanup, CacheUsage};
pub use memory::MemoryCache;
pub(crate) use memory::Retention;
