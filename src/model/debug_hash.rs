//! `Hash` for small types that contain floats, which cannot derive it.

/// Implements `Hash` through the derived `Debug` text, which has every field and prints floats
/// without loss.
macro_rules! impl_hash_from_debug {
    ($($type:ty),+) => {$(
        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                format!("{self:?}").hash(state);
            }
        }
    )+};
}

pub(super) use impl_hash_from_debug;
