//! Derives a problem's status from the grades of its reference solutions and of trivial programs.

use std::fmt;

use serde::Serialize;

use crate::model::{Grade, Verdict};

/// Whether a problem can tell correct programs from incorrect ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemStatus {
    /// A reference solution passes, and no trivial program does.
    Sound,
    /// It has no reference solution, and no trivial program passes.
    NoReference,
    /// A trivial program passes.
    Trivial,
    /// No reference solution passes, and one exceeds the time limit.
    TooSlow,
    /// No reference solution passes, and the problem or one of them needs a missing feature.
    Unsupported,
    /// Every reference solution fails, or the tests cannot grade any program.
    Broken,
}

impl ProblemStatus {
    pub const ALL: [Self; 6] = [
        Self::Sound,
        Self::NoReference,
        Self::Trivial,
        Self::TooSlow,
        Self::Unsupported,
        Self::Broken,
    ];

    /// Returns whether the check found nothing against the problem.
    pub fn is_usable(self) -> bool {
        matches!(self, Self::Sound | Self::NoReference)
    }
}

impl fmt::Display for ProblemStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The result of checking one problem.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub task_id: String,
    pub status: ProblemStatus,
    /// The cause of a status that is not usable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    pub reference_count: usize,
    pub passing_reference_count: usize,
}

/// A program that the check grades.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Candidate {
    /// The reference solution at this index.
    Reference(usize),
    Empty,
    Constant,
    Echo,
}

/// What the grades of one problem have shown so far. It does not depend on their order.
#[derive(Clone, Default)]
pub(super) struct Evidence {
    reference_count: usize,
    passing_reference_count: usize,
    /// The failure that explains best why no reference solution passes, and its message.
    failure: Option<(ProblemStatus, Candidate, String)>,
    passing_trivial_program: Option<Candidate>,
}

impl Evidence {
    pub fn add_grade(&mut self, candidate: Candidate, grade: &Grade) {
        let is_reference = matches!(candidate, Candidate::Reference(_));
        self.reference_count += usize::from(is_reference);
        let status = match grade.verdict {
            _ if grade.passed && is_reference => return self.passing_reference_count += 1,
            _ if grade.passed => {
                let earlier = self.passing_trivial_program.unwrap_or(candidate);
                return self.passing_trivial_program = Some(earlier.min(candidate));
            }
            Verdict::Unsupported => ProblemStatus::Unsupported,
            Verdict::Error => ProblemStatus::Broken,
            _ if !is_reference => return,
            Verdict::TimeLimit => ProblemStatus::TooSlow,
            _ => ProblemStatus::Broken,
        };
        let cause = grade.message.as_deref().unwrap_or_default();
        let message = match candidate {
            Candidate::Reference(_) if grade.verdict != Verdict::Error => {
                format!("the reference solution gets {}: {cause}", grade.verdict)
            }
            _ => cause.to_owned(),
        };
        let failure = (status, candidate, message);
        self.failure = self.failure.take().into_iter().chain([failure]).min();
    }

    pub fn conclude(self, task_id: String) -> Finding {
        let failure = self.failure.filter(|_| self.passing_reference_count == 0);
        let (status, message) = match (failure, self.passing_trivial_program) {
            (Some((status, _, message)), _) => (status, Some(message)),
            (None, Some(candidate)) => {
                let program = match candidate {
                    Candidate::Constant => "a program with a constant result",
                    Candidate::Echo => "a program that repeats its input",
                    _ => "an empty program",
                };
                (ProblemStatus::Trivial, Some(format!("{program} passes")))
            }
            (None, None) if self.reference_count == 0 => (ProblemStatus::NoReference, None),
            (None, None) => (ProblemStatus::Sound, None),
        };
        Finding {
            task_id,
            status,
            message,
            reference_count: self.reference_count,
            passing_reference_count: self.passing_reference_count,
        }
    }
}
