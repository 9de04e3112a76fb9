//! Grades each problem's reference solutions and trivial programs.

use std::{ops::ControlFlow, sync::Arc};

use super::finding::{Candidate, Evidence, Finding};
use crate::{
    Grader,
    batch::{
        blocking::{ResultSink, grade_into_sink},
        driver::{BatchItem, GradedItem, Work},
        run::BatchError,
    },
    dataset::ProblemSet,
    language::TrivialProgram,
    model::{ContentHash, Fault, GradeOptions, Problem, Program},
};

/// The index of the problem, and the program's role.
type Tag = (usize, Candidate);

/// Checks `problems` with `options`, and returns a finding for each, in order.
///
/// `progress` is called periodically with the number of problems that have a result.
///
/// # Errors
///
/// [`BatchError::Input`] if a problem cannot be read, and [`Fault::Cancelled`] if `progress`
/// returns `Break`.
pub fn check_problems(
    grader: &Grader,
    problems: &ProblemSet,
    options: GradeOptions,
    progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<Vec<Finding>, BatchError> {
    let (tasks, options) = (problems.tasks(), Arc::new(options));
    let items = (0..tasks.len()).flat_map(|index| match problems.load_problem(index) {
        Err(error) => vec![Err(error.into())],
        Ok(problem) => Vec::from_iter(list_candidates(&problem).map(|(candidate, program)| {
            Ok(BatchItem::Work(Work {
                problem: problem.clone(),
                options: options.clone(),
                key: Some(ContentHash::from_value(&(index, &program))),
                size_bytes: program.get_size_bytes(),
                program,
                tag: (index, candidate),
            }))
        })),
    });
    let mut sink = EvidenceSink {
        evidence: vec![Evidence::default(); tasks.len()],
        problem_count: 0,
        progress,
    };
    grade_into_sink(grader, items, &mut sink)?;
    let findings = sink.evidence.into_iter().zip(tasks);
    Ok(Vec::from_iter(findings.map(|(evidence, task)| {
        evidence.conclude(task.id.clone())
    })))
}

fn list_candidates(problem: &Problem) -> impl Iterator<Item = (Candidate, Program)> {
    let language = problem.test_language;
    // These answers are an expression, a patch and a constant, and not a program that computes.
    let has_other_answer =
        problem.answer_format.driver.is_some() || problem.is_repository() || problem.is_question;
    let trivial_programs = match has_other_answer {
        true => Vec::new(),
        false => language.get_definition().list_trivial_programs(problem),
    };
    let trivial_programs = trivial_programs.into_iter().map(|program| match program {
        TrivialProgram::Constant(source) => (Candidate::Constant, source),
        TrivialProgram::Echo(source) => (Candidate::Echo, source),
    });
    let trivial_programs = trivial_programs.chain([(Candidate::Empty, String::new())]);
    let references = (0..)
        .map(Candidate::Reference)
        .zip(problem.solutions.clone());
    references.chain(trivial_programs.map(move |it| (it.0, Program::new(language, it.1))))
}

struct EvidenceSink<P> {
    evidence: Vec<Evidence>,
    /// The number of problems whose empty program, the last to be submitted, has been graded.
    problem_count: u64,
    progress: P,
}

impl<P: FnMut(u64) -> ControlFlow<()>> ResultSink<Tag> for EvidenceSink<P> {
    type Error = BatchError;

    fn add_result(&mut self, result: GradedItem<Tag>) -> Result<(), BatchError> {
        let (index, candidate) = result.tag;
        self.problem_count += u64::from(candidate == Candidate::Empty);
        self.evidence[index].add_grade(candidate, &result.grade);
        Ok(())
    }

    fn report_progress(&mut self) -> Result<(), BatchError> {
        let flow = (self.progress)(self.problem_count);
        Ok(flow.continue_value().ok_or(Fault::Cancelled)?)
    }
}
