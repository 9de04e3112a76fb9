//! Validates and counts a user's samples in one pass, and then streams them in constant memory.

use std::{fmt, fs::File, iter, path::Path, sync::Arc};

use cap_std::fs::Dir;

use super::{
    directory::list_sample_files,
    first_pass::count_samples,
    layout::RowParser,
    raw::{Code, RawSample},
    row::SampleIterator,
    source::{SampleSource, SourceCursor},
};
use crate::{
    dataset::{
        Error, ErrorKind, Fingerprint, ProblemSet, container::SourceFile, error::display_path,
        json::quote_string,
    },
    model::{ContentHash, Sample, Submission},
};

/// The samples of a file, the submissions of a class, or the reference solutions of the problems.
pub struct Samples {
    problems: Arc<ProblemSet>,
    origin: Origin,
    fingerprint: Fingerprint,
    counts_per_task: Vec<u64>,
    unknown_task_count: u64,
    warnings: Vec<Error>,
}

#[derive(Clone)]
enum Origin {
    Rows {
        source: SampleSource,
        /// The hash of the rows in the first pass.
        hash: blake3::Hash,
        /// The field to grade, if the user has specified one.
        sample_field: Option<Arc<str>>,
    },
    ReferenceSolutions,
    Submissions(Arc<[Submission]>),
}

impl Samples {
    /// Reads and validates the file or directory `name` in `dir`, whose samples are for `problems`.
    ///
    /// # Errors
    ///
    /// If the file is unreadable, a row is invalid, or no sample is for one of `problems`.
    pub fn open(
        dir: &Dir,
        name: impl AsRef<Path>,
        problems: Arc<ProblemSet>,
    ) -> Result<Self, Error> {
        Self::open_with_field(dir, name, problems, None)
    }

    /// As [`open`](Self::open), but grades the field `sample_field` of each row, if it is `Some`.
    ///
    /// # Errors
    ///
    /// Those of [`open`](Self::open).
    pub fn open_with_field(
        dir: &Dir,
        name: impl AsRef<Path>,
        problems: Arc<ProblemSet>,
        sample_field: Option<&str>,
    ) -> Result<Self, Error> {
        let path = name.as_ref();
        let source = match dir.is_dir(path) {
            false => SampleSource::File(SourceFile::open(dir, path)?),
            true => SampleSource::Directory {
                name: display_path(path).into(),
                files: list_sample_files(dir, path, &problems)?.into(),
                dir: Arc::new(
                    (dir.try_clone()).map_err(|error| ErrorKind::Io(error).at_path(path))?,
                ),
            },
        };
        Self::from_source(source, problems, sample_field)
    }

    /// As [`open`](Self::open), for an open `file` or pipe. Error messages refer to it as `name`.
    ///
    /// # Errors
    ///
    /// Those of [`open`](Self::open).
    pub fn from_file(file: File, name: &str, problems: Arc<ProblemSet>) -> Result<Self, Error> {
        Self::from_file_with_field(file, name, problems, None)
    }

    /// As [`from_file`](Self::from_file), with the `sample_field` of
    /// [`open_with_field`](Self::open_with_field).
    ///
    /// # Errors
    ///
    /// Those of [`open`](Self::open).
    pub fn from_file_with_field(
        file: File,
        name: &str,
        problems: Arc<ProblemSet>,
        sample_field: Option<&str>,
    ) -> Result<Self, Error> {
        let source = SampleSource::File(SourceFile::new(file, name)?);
        Self::from_source(source, problems, sample_field)
    }

    fn from_source(
        source: SampleSource,
        problems: Arc<ProblemSet>,
        sample_field: Option<&str>,
    ) -> Result<Self, Error> {
        let (counts, hash) = count_samples(&source, &problems, sample_field.map(Arc::from))?;
        let hash_with_field = |field: &str| blake3::keyed_hash(hash.as_bytes(), field.as_bytes());
        Ok(Self {
            problems,
            fingerprint: Fingerprint(sample_field.map_or(hash, hash_with_field)),
            origin: Origin::Rows {
                source,
                hash,
                sample_field: sample_field.map(Arc::from),
            },
            counts_per_task: counts.counts_per_task,
            unknown_task_count: counts.unknown_task_count,
            warnings: counts.warnings,
        })
    }

    /// Returns the reference solutions of `problems` as samples.
    ///
    /// # Errors
    ///
    /// If no problem has a reference solution.
    pub fn from_reference_solutions(problems: Arc<ProblemSet>) -> Result<Self, Error> {
        let counts_per_task = Vec::from_iter(
            problems
                .tasks()
                .iter()
                .map(|task| task.solution_count as u64),
        );
        if counts_per_task.iter().all(|count| *count == 0) {
            return Err(ErrorKind::NoSolutions.at_location(problems.name(), None));
        }
        Ok(Self {
            fingerprint: problems.fingerprint(),
            problems,
            origin: Origin::ReferenceSolutions,
            counts_per_task,
            unknown_task_count: 0,
            warnings: Vec::new(),
        })
    }

    /// Returns `submissions` as samples for the only problem of `problems`. Each has its name in
    /// the field `submission`.
    ///
    /// # Errors
    ///
    /// If there are several problems or no submissions.
    #[doc(hidden)]
    pub fn from_submissions(
        problems: Arc<ProblemSet>,
        submissions: Vec<Submission>,
    ) -> Result<Self, Error> {
        if let problem_count @ 2.. = problems.tasks().len() {
            return Err(
                ErrorKind::MultipleProblems(problem_count).at_location(problems.name(), None)
            );
        }
        if submissions.is_empty() {
            return Err(ErrorKind::Empty("submissions").into());
        }
        let contents = submissions.iter().map(|submission| {
            let program = submission.program.as_ref();
            (&submission.name, program.map_err(|error| &error.message))
        });
        let hash = ContentHash::from_value(&Vec::from_iter(contents));
        Ok(Self {
            problems,
            fingerprint: Fingerprint(blake3::hash(hash.to_string().as_bytes())),
            counts_per_task: vec![submissions.len() as u64],
            origin: Origin::Submissions(submissions.into()),
            unknown_task_count: 0,
            warnings: Vec::new(),
        })
    }

    /// Whether these samples come from [`from_submissions`](Self::from_submissions).
    pub(crate) fn is_class(&self) -> bool {
        matches!(self.origin, Origin::Submissions(_))
    }

    /// Returns the number of samples that [`iter`](Self::iter) yields, which is at least 1.
    pub fn sample_count(&self) -> u64 {
        self.counts_per_task.iter().sum()
    }

    /// Returns the number of samples for each of [`ProblemSet::tasks`].
    pub fn counts_per_task(&self) -> &[u64] {
        &self.counts_per_task
    }

    /// Returns the number of samples that are skipped because their task is unknown.
    pub fn unknown_task_count(&self) -> u64 {
        self.unknown_task_count
    }

    /// Returns an error for each of the first few rows whose task is unknown, and one for all
    /// rows that record a failed request.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Returns a hash of the samples, and of `sample_field` if one was specified.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    /// Iterates over the samples in order. The iteration ends after an error, which means that a
    /// file has been modified or can no longer be read.
    pub fn iter(&self) -> impl Iterator<Item = Result<Sample, Error>> + Send + use<> {
        self.iter_raw().map(|sample| Ok(sample?.assemble_sample()))
    }

    /// As [`iter`](Self::iter), but leaves decoding and assembling each sample to the caller.
    #[doc(hidden)]
    pub fn iter_raw(&self) -> impl Iterator<Item = Result<RawSample, Error>> + Send + use<> {
        let sample_field = match &self.origin {
            Origin::Rows { sample_field, .. } => sample_field.clone(),
            _ => None,
        };
        SampleStream {
            problems: self.problems.clone(),
            origin: self.origin.clone(),
            cursor: SourceCursor::default(),
            parser: RowParser::new(self.problems.clone(), sample_field),
            hasher: blake3::Hasher::new(),
            remaining_counts: self.counts_per_task.clone(),
            next_task: 0,
            next_index: 0,
            pending_samples: Box::new(iter::empty()),
            is_done: false,
        }
    }
}

impl fmt::Debug for Samples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Samples")
            .field("count", &self.sample_count())
            .finish_non_exhaustive()
    }
}

struct SampleStream {
    problems: Arc<ProblemSet>,
    origin: Origin,
    cursor: SourceCursor,
    parser: RowParser,
    hasher: blake3::Hasher,
    /// The number of unread samples of each task. A file that has more has been modified.
    remaining_counts: Vec<u64>,
    next_task: usize,
    next_index: u64,
    pending_samples: SampleIterator,
    is_done: bool,
}

impl SampleStream {
    /// Reads the samples of the next row or task into `pending_samples`. Returns false at the end.
    fn read_row(&mut self) -> Result<bool, Error> {
        let Origin::Rows { source, hash, .. } = &self.origin else {
            return self.read_programs();
        };
        let has_row = self.cursor.visit_next_row(source, |record, file| {
            let locate_error = |kind: ErrorKind| kind.at_location(file, record.location);
            self.hasher.update(record.text.as_bytes());
            let mut iterators = Vec::new();
            for row in self.parser.parse_record(record).map_err(locate_error)? {
                let (first_index, count) = (self.next_index, row.codes.len() as u64);
                self.next_index += count;
                if let Some(index) = self.problems.find_index(&row.task_id) {
                    let remaining_count = self.remaining_counts[index].checked_sub(count);
                    self.remaining_counts[index] =
                        remaining_count.ok_or_else(|| locate_error(ErrorKind::Changed))?;
                    iterators.push(row.create_samples(&self.problems.tasks()[index], first_index));
                }
            }
            self.pending_samples = Box::new(iterators.into_iter().flatten());
            Ok(())
        })?;
        match has_row || self.hasher.finalize() == *hash {
            true => Ok(has_row),
            false => Err(ErrorKind::Changed.at_location(source.get_name(), None)),
        }
    }

    /// As [`Self::read_row`], for submissions and reference solutions.
    fn read_programs(&mut self) -> Result<bool, Error> {
        let mut task_indices = self.next_task..self.remaining_counts.len();
        let Some(task_index) = task_indices.find(|index| self.remaining_counts[*index] > 0) else {
            return Ok(false);
        };
        self.next_task = task_index + 1;
        let programs = match &self.origin {
            Origin::Submissions(submissions) => {
                Vec::from_iter(submissions.iter().map(|submission| {
                    let name_field = (
                        "submission".to_owned(),
                        vec![quote_string(&submission.name)],
                    );
                    let code = submission
                        .program
                        .clone()
                        .map_or_else(Code::Invalid, Code::Program);
                    (code, vec![name_field])
                }))
            }
            _ => {
                let solutions = self.problems.load_problem(task_index)?.solutions.clone();
                Vec::from_iter(
                    solutions
                        .into_iter()
                        .map(|program| (Code::Program(program), Vec::new())),
                )
            }
        };
        let (task_id, first_index) = (
            self.problems.tasks()[task_index].id.clone(),
            self.next_index,
        );
        self.next_index += programs.len() as u64;
        let samples = (first_index..)
            .zip(programs)
            .map(move |(index, (code, fields))| RawSample {
                task_id: task_id.clone(),
                index,
                code,
                row_fields: fields.into(),
                index_in_row: 0,
            });
        self.pending_samples = Box::new(samples);
        Ok(true)
    }
}

impl Iterator for SampleStream {
    type Item = Result<RawSample, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while !self.is_done {
            if let Some(sample) = self.pending_samples.next() {
                return Some(Ok(sample));
            }
            let result = self.read_row();
            self.is_done = !matches!(result, Ok(true));
            if let Err(error) = result {
                return Some(Err(error));
            }
        }
        None
    }
}
