//! The in-memory cache: bounded by weight, and computing each missing value once at a time.
//!
//! Its locks are not fork-safe: a process must not fork while another thread is inside a cache that
//! the child will use.

use std::hash::Hash;
use std::time::Duration;

use quick_cache::sync::{Cache, GuardResult};
use quick_cache::{OptionsBuilder, Weighter};

/// How often a thread that waits for another thread's computation checks for cancellation.
const CANCELLATION_POLL_INTERVAL: Duration = Duration::from_millis(20);
/// quick_cache's links, hash and counters for one entry, with its slot in the hash table.
const ENTRY_METADATA_BYTES: usize = 32;

/// How long a cache keeps a computed value.
#[derive(Clone, Copy, Debug)]
pub enum Retention {
    /// Until the cache needs its space.
    Evictable {
        /// The heap memory that the value keeps allocated.
        size_bytes: usize,
    },
    /// As long as the cache exists. The value does not count toward the capacity.
    Pinned,
    /// Not at all, because computing it again may give a different result.
    Uncached,
}

#[derive(Clone)]
struct Entry<V> {
    value: V,
    weight: u64,
}

/// Caps an entry's weight at the maximum that quick_cache admits.
#[derive(Clone)]
struct CappedWeighter {
    max_weight: u64,
}

impl<K, V> Weighter<K, Entry<V>> for CappedWeighter {
    fn weight(&self, _: &K, entry: &Entry<V>) -> u64 {
        entry.weight.min(self.max_weight)
    }
}

/// A thread-safe cache that evicts the entries that have not been used recently.
///
/// A value larger than half of the capacity is oversized. Such values are the costliest to compute
/// again, so the newest one is kept, and counts as half of the capacity.
pub struct MemoryCache<K, V> {
    entries: Cache<K, Entry<V>, CappedWeighter>,
    max_weight: u64,
    /// Returns the weight of an entry whose value has the given size in bytes.
    get_weight: fn(usize) -> usize,
}

impl<K: Clone + Eq + Hash, V: Clone> MemoryCache<K, V> {
    /// Creates a cache whose values and bookkeeping take at most `capacity_bytes`.
    pub fn new(capacity_bytes: usize) -> Self {
        // A growing table has up to twice as many slots as entries.
        Self::with_weights(capacity_bytes, |size_bytes| {
            size_bytes + 2 * (size_of::<(K, Entry<V>)>() + ENTRY_METADATA_BYTES)
        })
    }

    /// Creates a cache of at most `max_entries` values, whatever their sizes.
    pub fn with_max_entries(max_entries: usize) -> Self {
        Self::with_weights(max_entries, |_| 1)
    }

    fn with_weights(capacity: usize, get_weight: fn(usize) -> usize) -> Self {
        // quick_cache divides the capacity between its shards, and rejects an entry that outweighs
        // a shard's hot segment. It also evicts at once a new entry that outweighs the cold
        // segment. With one shard and equal segments, every entry up to `max_weight` survives its
        // insertion.
        let capacity = capacity.max(1) as u64;
        let max_weight = (capacity / 2).max(1);
        let options = OptionsBuilder::new()
            .shards(1)
            .hot_allocation(0.5)
            .weight_capacity(capacity)
            .build()
            .expect("the weight capacity is set");
        let weighter = CappedWeighter { max_weight };
        Self {
            entries: Cache::with_options(options, weighter, Default::default(), Default::default()),
            max_weight,
            get_weight,
        }
    }

    /// Returns the value of `key`, without waiting for a computation that is in progress.
    pub fn get(&self, key: &K) -> Option<V> {
        self.entries.get(key).map(|entry| entry.value)
    }

    /// Caches `value`, which keeps `size_bytes` of heap memory allocated, under `key`.
    pub fn insert(&self, key: K, value: V, size_bytes: usize) {
        let weight = self.prepare_insertion(size_bytes);
        self.entries.insert(key, Entry { value, weight });
    }

    /// Removes the value of `key`, if it is cached.
    pub fn remove(&self, key: &K) {
        self.entries.remove(key);
    }

    /// Returns the value of `key`, and calls `compute` if it is not cached.
    ///
    /// While another thread computes the same key, this waits for its value and polls
    /// `check_cancelled`. If that thread fails, panics or returns [`Retention::Uncached`], one of
    /// the waiting threads computes the value itself.
    ///
    /// # Errors
    ///
    /// The error of `compute` or `check_cancelled`. Errors are never cached.
    pub fn get_or_compute<E>(
        &self,
        key: &K,
        check_cancelled: impl Fn() -> Result<(), E>,
        compute: impl FnOnce() -> Result<(V, Retention), E>,
    ) -> Result<V, E> {
        let guard = loop {
            match (self.entries).get_value_or_guard(key, Some(CANCELLATION_POLL_INTERVAL)) {
                GuardResult::Value(entry) => return Ok(entry.value),
                GuardResult::Guard(guard) => break guard,
                GuardResult::Timeout => check_cancelled()?,
            }
        };
        let (value, retention) = compute()?;
        let weight = match retention {
            Retention::Evictable { size_bytes } => self.prepare_insertion(size_bytes),
            // quick_cache never evicts an entry of weight 0.
            Retention::Pinned => 0,
            Retention::Uncached => return Ok(value),
        };
        let entry = Entry { value, weight };
        // This fails only if `insert` has stored a value for the key meanwhile.
        drop(guard.insert(entry.clone()));
        Ok(entry.value)
    }

    /// Returns the weight of a new value of `size_bytes`. If it is oversized, removes the previous
    /// oversized entry.
    fn prepare_insertion(&self, size_bytes: usize) -> u64 {
        let weight = (self.get_weight)(size_bytes) as u64;
        if weight > self.max_weight {
            (self.entries).retain(|_, entry| entry.weight <= self.max_weight);
        }
        weight
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use std::thread;

    use super::*;

    const CAPACITY_BYTES: usize = 100_000;

    fn compute_key(cache: &MemoryCache<u32, u32>, key: u32, retention: Retention) {
        let computed = cache.get_or_compute(&key, || Err(()), || Ok((key, retention)));
        assert_eq!(computed, Ok(key));
    }

    fn list_cached_keys(cache: &MemoryCache<u32, u32>) -> Vec<u32> {
        let mut keys = Vec::from_iter(cache.entries.iter().map(|(key, _)| key));
        keys.sort_unstable();
        keys
    }

    #[test]
    fn used_and_pinned_entries_outlive_the_others_within_the_capacity() {
        let cache = MemoryCache::new(CAPACITY_BYTES);
        compute_key(&cache, 0, Retention::Pinned);
        for key in 1..1000 {
            cache.insert(key, key, 10_000);
            assert_eq!(cache.get(&1), Some(1));
            assert!(cache.entries.len() <= 1 + CAPACITY_BYTES / 10_000);
        }
        assert_eq!((cache.get(&0), cache.get(&500)), (Some(0), None));
    }

    #[test]
    fn a_full_cache_admits_a_value_of_any_size_and_keeps_one_that_is_oversized() {
        let cache = MemoryCache::new(CAPACITY_BYTES);
        (0..1000).for_each(|key| cache.insert(key, key, 1000));
        for (key, size_bytes) in (1000..).zip([0, 10_000, 49_000, 60_000, 1 << 30]) {
            compute_key(&cache, key, Retention::Evictable { size_bytes });
            assert_eq!(cache.get(&key), Some(key), "{size_bytes} bytes");
        }
        assert_eq!(cache.get(&1003), None);
    }

    #[test]
    fn a_cache_with_max_entries_ignores_sizes() {
        let cache = MemoryCache::with_max_entries(4);
        (0..4).for_each(|key| cache.insert(key, key, 1 << 30));
        assert_eq!(list_cached_keys(&cache), [0, 1, 2, 3]);
        compute_key(&cache, 4, Retention::Evictable { size_bytes: 0 });
        assert_eq!((cache.entries.len(), cache.get(&4)), (4, Some(4)));
    }

    #[test]
    fn errors_and_uncached_values_are_computed_again() {
        let cache = MemoryCache::new(CAPACITY_BYTES);
        assert_eq!(cache.get_or_compute(&0, || Ok(()), || Err(7)), Err(7));
        compute_key(&cache, 0, Retention::Uncached);
        assert_eq!(list_cached_keys(&cache), [0; 0]);
    }

    #[test]
    fn concurrent_callers_share_one_computation_and_can_be_cancelled_while_waiting() {
        let cache = MemoryCache::<u32, u32>::new(CAPACITY_BYTES);
        let (barrier, poll_count) = (Barrier::new(2), AtomicUsize::new(0));
        let compute_slowly = || {
            barrier.wait();
            while poll_count.load(Relaxed) == 0 {
                thread::yield_now();
            }
            Ok::<_, &str>((42, Retention::Pinned))
        };
        let count_poll = || {
            poll_count.fetch_add(1, Relaxed);
            Ok(())
        };
        let compute_again = || Err("computed twice");
        thread::scope(|scope| {
            scope.spawn(|| cache.get_or_compute(&0, || Ok(()), compute_slowly));
            barrier.wait();
            let cancelled = cache.get_or_compute(&0, || Err("cancelled"), compute_again);
            let shared = cache.get_or_compute(&0, count_poll, compute_again);
            assert_eq!((cancelled, shared), (Err("cancelled"), Ok(42)));
        });
    }
}
