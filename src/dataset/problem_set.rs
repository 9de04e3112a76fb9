//! A user's problems: every row is validated when the set is opened, and indexed by task id.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    path::Path,
    sync::Arc,
};

use bytesize::ByteSize;
use cap_std::fs::Dir;

use super::{
    Error, ErrorKind, Fingerprint, Location, Selection,
    answer::PromptContext,
    container::RowReader,
    entries::{Entry, EntryWalker, RowEntry},
    error::{display_path, format_location, truncate_value},
    kattis, layout,
    problem_cache::{self, Origin, ProblemCache, ReadDirectory},
};
use crate::model::{Problem, ProblemKind, TaskIdAlias};

/// The metadata of a problem, which is available without loading it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Task {
    /// See [`Problem::task_id`].
    pub id: String,
    /// See [`Problem::difficulty`]. It has the letter case of the first task with that difficulty.
    pub difficulty: Option<String>,
    /// How another edition of the data set spells `id`.
    id_alias: Option<TaskIdAlias>,
    /// The number of tests.
    pub test_count: usize,
    /// The number of reference solutions.
    pub solution_count: usize,
    pub(crate) kind: ProblemKind,
    pub(super) prompt_context: Arc<PromptContext>,
    pub(super) file: Arc<str>,
    location: Option<Location>,
    /// The index among all rows and directories, including those that are not selected.
    row_index: usize,
    /// False for a Kattis package and a directory of tests.
    pub(super) has_row: bool,
    /// Whether its row has no id, so that `id` is its `row_index`.
    pub(super) is_numbered: bool,
}

/// The problems of a file or a directory. Memory use is bounded regardless of their size.
pub struct ProblemSet {
    name: String,
    tasks: Vec<Task>,
    indices_by_id: HashMap<String, usize>,
    /// Indices by the ids that rows have in their original data set.
    indices_by_original_id: HashMap<String, usize>,
    unselected_ids: HashSet<String>,
    /// The number of rows and directories, including unselected ones.
    row_count: usize,
    cache: ProblemCache,
    hasher: blake3::Hasher,
    warnings: Vec<Error>,
}

impl ProblemSet {
    /// Reads and validates the file or directory `name` in `dir`. A Kattis package, alone or at any
    /// depth in the directory, is one problem whose task id is the package directory's name.
    ///
    /// # Errors
    ///
    /// If a file is unreadable or invalid, two problems have the same id, or there is no problem.
    pub fn open(dir: &Dir, name: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_selected(dir, name, &Selection::default())
    }

    /// As [`open`](Self::open), but keeps only the problems that `selection` includes.
    ///
    /// # Errors
    ///
    /// Those of [`open`](Self::open), or if a problem has no date or none is selected.
    #[doc(hidden)]
    pub fn open_selected(
        dir: &Dir,
        name: impl AsRef<Path>,
        selection: &Selection,
    ) -> Result<Self, Error> {
        Self::open_with_budget(
            dir,
            name.as_ref(),
            selection,
            problem_cache::DEFAULT_MEMORY_BUDGET,
        )
    }

    pub(super) fn open_with_budget(
        dir: &Dir,
        path: &Path,
        selection: &Selection,
        budget: ByteSize,
    ) -> Result<Self, Error> {
        let mut builder = ProblemSetBuilder::new(display_path(path), selection, budget);
        let visit = |entry: Entry<'_>| builder.add_entry(entry);
        EntryWalker { selection, visit }.walk_path(dir, path)?;
        builder.build_set()
    }

    /// Reads the rows of `text`. Error messages refer to it as `name`.
    ///
    /// # Errors
    ///
    /// Those of [`open`](Self::open).
    pub fn from_text(name: &str, text: &str) -> Result<Self, Error> {
        let selection = &Selection::default();
        let mut builder =
            ProblemSetBuilder::new(name.to_owned(), selection, ByteSize(u64::MAX / 2));
        let visit = |entry: Entry<'_>| builder.add_entry(entry);
        let rows = RowReader::from_text(name, text);
        EntryWalker { selection, visit }.walk_rows(rows, &name.into(), None)?;
        builder.build_set()
    }

    /// Returns the metadata of the problems, in file order. There is at least one.
    pub fn tasks(&self) -> &[Task] {
        &self.tasks
    }

    /// Returns the index of `task_id` in [`tasks`](Self::tasks).
    ///
    /// If the editions of a data set write an id differently (`Mbpp/2` and `2`, `0111` and `111`),
    /// either form is found.
    pub fn find_index(&self, task_id: &str) -> Option<usize> {
        let index = self
            .indices_by_id
            .get(task_id)
            .or_else(|| self.indices_by_original_id.get(task_id));
        index.copied().or_else(|| {
            let (alias, kind) = layout::get_id_alias(task_id)?;
            let index = *self.indices_by_id.get(&alias)?;
            (self.tasks[index].id_alias == Some(kind)).then_some(index)
        })
    }

    /// Returns the problem with `task_id`, if there is one.
    ///
    /// # Errors
    ///
    /// Those of [`load_problem`](Self::load_problem).
    pub fn get(&self, task_id: &str) -> Result<Option<Arc<Problem>>, Error> {
        self.find_index(task_id)
            .map(|index| self.load_problem(index))
            .transpose()
    }

    /// Returns the problem at `index` in [`tasks`](Self::tasks). A large set reloads it from disk.
    ///
    /// # Errors
    ///
    /// If its file has been modified or can no longer be read.
    ///
    /// # Panics
    ///
    /// If `index` is out of range.
    pub fn load_problem(&self, index: usize) -> Result<Arc<Problem>, Error> {
        let task = &self.tasks[index];
        self.cache
            .get(index)
            .map_err(|kind| kind.at_location(&task.file, task.location))
    }

    /// Returns a hash of the selected problems.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint(self.hasher.finalize())
    }

    /// Returns the errors that did not stop the reading, such as a problem without tests.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// Returns the number of rows and directories, including those that are not selected.
    pub(super) fn get_row_count(&self) -> usize {
        self.row_count
    }

    /// Returns the index in [`tasks`](Self::tasks) of the row at `row_index`, if it is selected.
    pub(super) fn find_row(&self, row_index: usize) -> Option<usize> {
        (self
            .tasks
            .binary_search_by_key(&row_index, |task| task.row_index))
        .ok()
    }

    /// Returns whether the file has `task_id` and the selection excluded it.
    pub(super) fn is_unselected(&self, task_id: &str) -> bool {
        self.unselected_ids.contains(task_id)
    }
}

impl fmt::Debug for ProblemSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProblemSet")
            .field("name", &self.name)
            .field("tasks", &self.tasks.len())
            .finish_non_exhaustive()
    }
}

/// Builds a [`ProblemSet`] one problem at a time.
struct ProblemSetBuilder<'a> {
    set: ProblemSet,
    selection: &'a Selection,
    /// The warning at the first row that is not a code problem. It counts all such rows.
    ignored_rows_warning: Option<Error>,
    /// The first spelling of each difficulty, keyed by its lower case.
    difficulties: HashMap<String, String>,
    /// A single problem needs no id, so this error is returned only once there is a second row.
    missing_id_error: Option<Error>,
}

impl<'a> ProblemSetBuilder<'a> {
    fn new(name: String, selection: &'a Selection, budget: ByteSize) -> Self {
        Self {
            set: ProblemSet {
                name,
                tasks: Vec::new(),
                indices_by_id: HashMap::new(),
                indices_by_original_id: HashMap::new(),
                unselected_ids: HashSet::new(),
                row_count: 0,
                cache: ProblemCache::new(budget),
                hasher: blake3::Hasher::new(),
                warnings: Vec::new(),
            },
            selection,
            ignored_rows_warning: None,
            difficulties: HashMap::new(),
            missing_id_error: None,
        }
    }

    fn add_entry(&mut self, entry: Entry<'_>) -> Result<(), Error> {
        match entry {
            Entry::Row(entry) => self.add_row(&entry),
            Entry::Directory(origin, read) => self.add_directory(origin, read),
            Entry::IgnoredFile(path) => {
                self.set.warnings.push(ErrorKind::IgnoredFile.at_path(path));
                Ok(())
            }
        }
    }

    fn add_directory(&mut self, origin: Origin, read: ReadDirectory) -> Result<(), Error> {
        let path = &origin.path;
        self.count_row()?;
        self.selection
            .includes_date(|| Err(ErrorKind::Undated))
            .map_err(|kind| kind.at_path(path))?;
        let problem = read(&origin.dir, path)?;
        for warning in problem.kattis.iter().flat_map(|kattis| &kattis.warnings) {
            let warning = ErrorKind::Directory(warning.as_str().into());
            self.set.warnings.push(warning.at_path(path));
        }
        let hash = kattis::hash_package(&problem);
        self.add_task(&problem, hash, &display_path(path).into(), None)?;
        self.set.cache.push_directory(problem, hash, origin, read);
        Ok(())
    }

    fn add_row(&mut self, entry: &RowEntry<'_>) -> Result<(), Error> {
        let (record, row, file) = (entry.record, &entry.record.row, entry.file);
        let locate_error = |kind: ErrorKind| kind.at_location(file, record.location);
        let layout = layout::detect_layout(row).map_err(locate_error)?;
        let id = layout.read_id(row).map_err(locate_error)?;
        if let (None, Some(field)) = (&id, layout.get_required_id_field()) {
            let create_error = || locate_error(row.create_missing_error(field));
            self.missing_id_error.get_or_insert_with(create_error);
        }
        let is_numbered = id.is_none();
        let id = match id {
            Some(id) if self.set.indices_by_id.contains_key(&id) => {
                layout.read_variant_id(row, &id).unwrap_or(id)
            }
            id => id.unwrap_or_else(|| self.set.row_count.to_string()),
        };
        self.count_row()?;
        let is_selected = self.selection.includes_date(|| layout::read_date(row));
        if !is_selected.map_err(locate_error)? {
            self.set.unselected_ids.insert(id);
            return Ok(());
        }
        let problem = match layout.read_problem(row, id.clone()) {
            Err(ErrorKind::NotCode) => {
                self.set.unselected_ids.insert(id);
                let create_warning = || locate_error(ErrorKind::IgnoredRows(0));
                let warning = self.ignored_rows_warning.get_or_insert_with(create_warning);
                if let ErrorKind::IgnoredRows(count) = &mut warning.kind {
                    *count += 1;
                }
                return Ok(());
            }
            result => result.map_err(locate_error)?,
        };
        if let Some(original_id) = layout::read_original_id(row) {
            let entry = self.set.indices_by_original_id.entry(original_id);
            entry.or_insert(self.set.tasks.len());
        }
        let hash = blake3::hash(record.text.as_bytes());
        let task = self.add_task(&problem, hash, file, record.location)?;
        (task.has_row, task.is_numbered) = (true, is_numbered);
        let result = self.set.cache.push_row(problem, record, hash, entry.origin);
        result.map_err(locate_error)
    }

    fn count_row(&mut self) -> Result<(), Error> {
        self.set.row_count += 1;
        let error = self.missing_id_error.take_if(|_| self.set.row_count > 1);
        error.map_or(Ok(()), Err)
    }

    /// Indexes `problem`, which is at `location` in `file`, and adds `hash` to the fingerprint.
    fn add_task(
        &mut self,
        problem: &Problem,
        hash: blake3::Hash,
        file: &Arc<str>,
        location: Option<Location>,
    ) -> Result<&mut Task, Error> {
        let (set, id) = (&mut self.set, &problem.task_id);
        if let Some(first_index) = set.indices_by_id.insert(id.clone(), set.tasks.len()) {
            let first = &set.tasks[first_index];
            let (id, first) = (
                truncate_value(id),
                format_location(&first.file, first.location),
            );
            return Err(ErrorKind::Duplicate { id, first }.at_location(file, location));
        }
        if problem.tests.is_empty() && problem.unsupported_feature.is_none() {
            let warning = ErrorKind::NoTests(truncate_value(id));
            set.warnings.push(warning.at_location(file, location));
        }
        let difficulty = problem.difficulty.as_ref().map(|name| {
            let entry = self.difficulties.entry(name.to_lowercase());
            entry.or_insert_with(|| name.clone()).clone()
        });
        set.hasher.update(hash.as_bytes());
        Ok(set.tasks.push_mut(Task {
            id: id.clone(),
            difficulty,
            id_alias: problem.rules.task_id_alias,
            test_count: problem.tests.len(),
            solution_count: problem.solutions.len(),
            kind: problem.get_kind(),
            prompt_context: PromptContext::new(problem).into(),
            file: file.clone(),
            location,
            row_index: set.row_count - 1,
            has_row: false,
            is_numbered: false,
        }))
    }

    fn build_set(mut self) -> Result<ProblemSet, Error> {
        let set = &mut self.set;
        let kind = match (set.tasks.len(), self.ignored_rows_warning) {
            (0, Some(_)) => ErrorKind::Empty("code problems"),
            (0, None) if set.row_count == 0 => ErrorKind::Empty("problems"),
            (0, None) => ErrorKind::NoneSelected,
            (_, warning) => {
                set.warnings.extend(warning);
                return Ok(self.set);
            }
        };
        Err(kind.at_location(&set.name, None))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use cap_std::ambient_authority;
    use cap_tempfile::TempDir;
    use flate2::{Compression, write::GzEncoder};

    use super::*;

    fn generate_rows() -> String {
        let row = |number| {
            format!(r#"{{"task_id": {number}, "tests": [{{"input": "{number}", "output": "é"}}]}}"#)
        };
        format!(
            "\u{feff}{}",
            (0..50).map(row).collect::<Vec<_>>().join("\r\n")
        )
    }

    fn open_with_small_budget(dir: &Dir, bytes: &[u8]) -> ProblemSet {
        dir.write("rows", bytes).unwrap();
        ProblemSet::open_with_budget(
            dir,
            "rows".as_ref(),
            &Selection::default(),
            ByteSize::kib(4),
        )
        .unwrap()
    }

    #[test]
    fn problems_beyond_the_memory_budget_are_read_back_the_same() {
        let dir = TempDir::new(ambient_authority()).unwrap();
        let resident = ProblemSet::from_text("rows", &generate_rows()).unwrap();
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        gzip.write_all(generate_rows().as_bytes()).unwrap();
        for bytes in [generate_rows().into_bytes(), gzip.finish().unwrap()] {
            let set = open_with_small_budget(&dir, &bytes);
            for index in (0..200).map(|number| number * 37 % 50) {
                assert_eq!(
                    set.load_problem(index).unwrap(),
                    resident.load_problem(index).unwrap()
                );
            }
        }
    }

    #[test]
    fn a_problem_is_freed_only_after_its_last_use() {
        let dir = TempDir::new(ambient_authority()).unwrap();
        let set = open_with_small_budget(&dir, generate_rows().as_bytes());
        let held = set.load_problem(48).unwrap();
        let dropped = Arc::downgrade(&set.load_problem(49).unwrap());
        (0..48).for_each(|index| drop(set.load_problem(index).unwrap()));
        assert!(dropped.upgrade().is_none());
        assert!(Arc::ptr_eq(&held, &set.load_problem(48).unwrap()));
    }

    #[test]
    fn an_evicted_package_is_reloaded_unless_it_was_modified() {
        let dir = TempDir::new(ambient_authority()).unwrap();
        for name in ["a", "b"] {
            dir.create_dir_all(format!("{name}/data/secret")).unwrap();
            for file in ["problem.yaml", "data/secret/1.in", "data/secret/1.ans"] {
                dir.write(format!("{name}/{file}"), "\n".repeat(5000))
                    .unwrap();
            }
        }
        let resident = ProblemSet::open(&dir, ".").unwrap();
        let set = ProblemSet::open_with_budget(
            &dir,
            ".".as_ref(),
            &Selection::default(),
            ByteSize::kib(4),
        )
        .unwrap();
        for id in ["a", "b", "a"] {
            assert_eq!(
                set.get(id).unwrap().unwrap(),
                resident.get(id).unwrap().unwrap()
            );
        }
        dir.write("b/data/secret/1.ans", "1").unwrap();
        assert!(matches!(set.get("b").unwrap_err().kind, ErrorKind::Changed));
    }

    #[test]
    fn a_file_modified_after_opening_is_detected() {
        let dir = TempDir::new(ambient_authority()).unwrap();
        let set = open_with_small_budget(&dir, generate_rows().as_bytes());
        for changed in [generate_rows().replace('é', "è"), String::new()] {
            dir.write("rows", changed).unwrap();
            assert!(matches!(
                set.load_problem(49).unwrap_err().kind,
                ErrorKind::Changed
            ));
        }
    }
}
