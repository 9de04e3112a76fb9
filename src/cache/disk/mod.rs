//! Files in the cache and data directories.

mod artifact;
mod artifact_cache;
mod eviction;
mod precompiled;
mod storage;

pub use artifact_cache::{ArtifactCache, BUILD_LISTENER};
pub use eviction::{CacheCleanup, CacheUsage, evict_entries, measure_usage};
pub use precompiled::open_precompiled_directory;
pub use storage::{Storage, ToolchainStore};
