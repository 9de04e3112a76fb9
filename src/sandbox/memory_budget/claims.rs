//! The amounts of memory that are claimed from a budget.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy)]
pub enum ClaimKind {
    /// The memory that a grader's jobs may use without a reservation.
    Baseline,
    /// Held by work that is running, and will release it.
    Active,
    /// Held by work that waits for its reservation to grow.
    Suspended,
}

impl ClaimKind {
    pub const ALL: [Self; 3] = [Self::Baseline, Self::Active, Self::Suspended];
}

/// Bytes claimed, by kind.
#[derive(Clone, Copy, Default)]
pub struct Claims(pub [u64; ClaimKind::ALL.len()]);

impl Index<ClaimKind> for Claims {
    type Output = u64;

    fn index(&self, kind: ClaimKind) -> &u64 {
        &self.0[kind as usize]
    }
}

impl IndexMut<ClaimKind> for Claims {
    fn index_mut(&mut self, kind: ClaimKind) -> &mut u64 {
        &mut self.0[kind as usize]
    }
}
