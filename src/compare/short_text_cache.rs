//! A fixed-size cache keyed by short strings, which are the costliest per byte of an output.

const SLOT_BITS: u32 = 12;

/// A direct-mapped cache for keys of up to 7 bytes. A collision evicts the older entry.
pub(super) struct ShortTextCache<T>(Vec<(u64, T)>);

impl<T: Copy + Default> ShortTextCache<T> {
    pub fn new() -> Self {
        Self(vec![(0, T::default()); 1 << SLOT_BITS])
    }

    /// Returns the value cached for `text`, or else the result of `compute`.
    pub fn get_or_insert_with(&mut self, text: &str, compute: impl FnOnce() -> T) -> T {
        if text.len() >= size_of::<u64>() {
            return compute();
        }
        // The leading 1 encodes the length, and keeps every key distinct from an empty slot's 0.
        let key = text
            .bytes()
            .fold(1_u64, |key, byte| key << 8 | u64::from(byte));
        let index = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS);
        let slot = &mut self.0[index as usize];
        if slot.0 != key {
            *slot = (key, compute());
        }
        slot.1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_is_computed_once_and_colliding_keys_stay_distinct() {
        let mut cache = ShortTextCache::new();
        for number in 0..20_000 {
            let text = number.to_string();
            assert_eq!(cache.get_or_insert_with(&text, || number), number);
            assert_eq!(cache.get_or_insert_with(&text, || -1), number);
            assert_eq!(cache.get_or_insert_with(&format!("\0{text}"), || -1), -1);
        }
    }
}
