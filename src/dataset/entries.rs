//! Walks a file or a directory of problems, and yields each row and each directory in order.

use std::{path::Path, sync::Arc};

use cap_std::fs::Dir;

use super::{
    Error, ErrorKind, Selection,
    container::{self, Exercise, ProblemSource, Record, RowReader, SourceFile},
    error::{check_row_size, display_path},
    kattis,
    layout::{self, rllm},
    problem_cache::{Origin, ReadDirectory},
    test_directory::read_test_directory,
};

pub enum Entry<'a> {
    Row(RowEntry<'a>),
    /// A problem that has no row: a Kattis package, or a directory of tests.
    Directory(Origin, ReadDirectory),
    /// A file beside problem directories whose rows are not problems.
    IgnoredFile(&'a Path),
}

pub struct RowEntry<'a> {
    pub record: &'a Record<'a>,
    /// The name of its file in messages.
    pub file: &'a Arc<str>,
    /// Its file, if that can be opened again.
    pub origin: Option<&'a Arc<Origin>>,
}

/// Passes each entry to `visit`, whose first error ends the walk.
pub struct EntryWalker<'a, F> {
    pub selection: &'a Selection,
    pub visit: F,
}

impl<F: FnMut(Entry<'_>) -> Result<(), Error>> EntryWalker<'_, F> {
    /// Visits the entries of the file or directory `path`.
    pub fn walk_path(&mut self, dir: &Dir, path: &Path) -> Result<(), Error> {
        let dir = dir.try_clone();
        let dir = Arc::new(dir.map_err(|error| ErrorKind::Io(error).at_path(path))?);
        match dir.is_dir(path) {
            true => self.walk_directory(&dir, path),
            false => self.walk_file(&dir, path),
        }
    }

    fn walk_directory(&mut self, dir: &Arc<Dir>, directory: &Path) -> Result<(), Error> {
        let sources = container::list_problem_sources(dir, directory)?;
        let has_directories = (sources.iter()).any(|it| !matches!(it, ProblemSource::RowFile(_)));
        for source in sources {
            let create_origin = |path| Origin {
                dir: dir.clone(),
                path,
            };
            match source {
                // A contest's directory also contains metadata, such as `contest.json`.
                ProblemSource::RowFile(path)
                    if has_directories && !starts_with_problem(dir, &path)? =>
                {
                    (self.visit)(Entry::IgnoredFile(&path))
                }
                ProblemSource::RowFile(path) => self.walk_file(dir, &path),
                ProblemSource::AppsDirectory(path) => {
                    let text = container::read_apps_row(dir, &path)?;
                    self.visit_text(&text, &display_path(&path).into())
                }
                ProblemSource::Exercise(path) => {
                    let text = Exercise::open(dir, &path)?.read_row()?;
                    self.visit_text(&text, &display_path(&path).into())
                }
                ProblemSource::Package(path) => {
                    (self.visit)(Entry::Directory(create_origin(path), |dir, path| {
                        let package_dir = dir.open_dir(path);
                        let to_error = |error| ErrorKind::Io(error).at_path(path);
                        kattis::read_package(&package_dir.map_err(to_error)?, path)
                    }))
                }
                ProblemSource::TestDirectory(path) => {
                    let read: ReadDirectory = |dir, path| read_test_directory(dir, path);
                    (self.visit)(Entry::Directory(create_origin(path), read))
                }
            }?;
        }
        Ok(())
    }

    fn walk_file(&mut self, dir: &Arc<Dir>, path: &Path) -> Result<(), Error> {
        let source = SourceFile::open(dir, path)?;
        let origin = dir.is_file(path).then(|| {
            Arc::new(Origin {
                dir: dir.clone(),
                path: path.to_owned(),
            })
        });
        self.walk_rows(source.open_rows()?, &source.name, origin.as_ref())
    }

    /// Visits `rows`. If they are an array of tests, they become one problem.
    pub fn walk_rows(
        &mut self,
        mut rows: RowReader<'_>,
        file: &Arc<str>,
        origin: Option<&Arc<Origin>>,
    ) -> Result<(), Error> {
        let mut is_first = true;
        while let Some(record) = rows.read_record()? {
            if std::mem::take(&mut is_first) && starts_test_list(&record) {
                let mut tests = format!("[{}", record.text);
                while let Some(record) = rows.read_record()? {
                    tests.extend([",", record.text]);
                    check_row_size(tests.len()).map_err(|kind| kind.at_location(file, None))?;
                }
                return self.visit_text(&rllm::build_row(&(tests + "]")), file);
            }
            self.visit_record(&record, file, origin)?;
        }
        Ok(())
    }

    fn visit_text(&mut self, text: &str, file: &Arc<str>) -> Result<(), Error> {
        let record = Record::parse(text, None).map_err(|kind| kind.at_location(file, None))?;
        self.visit_record(&record, file, None)
    }

    /// Visits `record` with the selected prediction in its text, so that a fingerprint, a reloaded
    /// row and an exported row all have it.
    fn visit_record(
        &mut self,
        record: &Record<'_>,
        file: &Arc<str>,
        origin: Option<&Arc<Origin>>,
    ) -> Result<(), Error> {
        let locate_error = |kind: ErrorKind| kind.at_location(file, record.location);
        let (text, modified_record);
        let record = match self.selection.predict {
            None => record,
            Some(prediction) => {
                layout::check_has_predictions(&record.row).map_err(locate_error)?;
                text = record.format_with_field(layout::PREDICTION_FIELD, prediction);
                modified_record = Record::parse(&text, record.location).map_err(locate_error)?;
                &modified_record
            }
        };
        (self.visit)(Entry::Row(RowEntry {
            record,
            file,
            origin,
        }))
    }
}

/// Returns whether `first_record` is the first item of an array of tests.
pub fn starts_test_list(first_record: &Record<'_>) -> bool {
    first_record.is_in_array
        && rllm::is_test(&first_record.row)
        && layout::detect_layout(&first_record.row).is_err()
}

/// Returns whether the first row of the file at `path` is in a known layout.
fn starts_with_problem(dir: &Dir, path: &Path) -> Result<bool, Error> {
    match SourceFile::open(dir, path)?.open_rows()?.read_record() {
        Err(Error {
            kind: ErrorKind::NotAnObject(_),
            ..
        }) => Ok(false),
        record => Ok(record?.is_some_and(|record| layout::detect_layout(&record.row).is_ok())),
    }
}
