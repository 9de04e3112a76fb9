//! Reads the `data` directory: the tests, and their directories with each one's settings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use cap_std::fs::{Dir, MetadataExt};

use super::config::PackageConfig;
use super::error::PackageError;
use super::settings::{InheritedSettings, Scoring, Settings};
use super::yaml::{YamlFile, format_unknown_keys_warning};
use crate::dataset::encoding::check_encoding;
use crate::dataset::files::{self, ByteBudget, display_path, has_extension};
use crate::dataset::limits::{MAX_DIRECTORY_DEPTH, MAX_ROW_SIZE};
use crate::dataset::{Error, ErrorKind};
use crate::model::{DefaultValidator, Test, TestGroup, TestKind, TestSettings, is_within};

/// The maximum number of files and directories under `data`. Each link counts with its contents.
const MAX_ENTRIES: usize = 200_000;
const SETTINGS_FILES: [&str; 2] = ["test_group.yaml", "testdata.yaml"];

/// A directory of tests, before its points are assigned.
pub struct GroupDirectory {
    /// Its path under `data`.
    pub name: String,
    /// The path of its settings file, or else its own path, for messages.
    pub source: String,
    pub has_settings: bool,
    pub inherited: InheritedSettings,
    pub scoring: Scoring,
    pub entries: Vec<Entry>,
}

pub enum Entry {
    /// An index into [`DataReader::tests`].
    Test(usize),
    Directory(Box<GroupDirectory>),
}

/// Reads the `data` directory, and collects its tests.
pub struct DataReader<'a> {
    dir: &'a Dir,
    config: &'a PackageConfig,
    has_validator: bool,
    budget: ByteBudget,
    entry_count: usize,
    /// Keyed by device and inode, because groups share tests through links.
    contents_by_inode: HashMap<(u64, u64), Bytes>,
    pub tests: Vec<Test>,
    pub has_grader_keys: bool,
    pub warnings: Vec<String>,
}

impl<'a> DataReader<'a> {
    pub fn new(dir: &'a Dir, config: &'a PackageConfig, has_validator: bool) -> Self {
        Self {
            dir,
            config,
            has_validator,
            budget: ByteBudget::new(MAX_ROW_SIZE),
            entry_count: 0,
            contents_by_inode: HashMap::new(),
            tests: Vec::new(),
            has_grader_keys: false,
            warnings: Vec::new(),
        }
    }

    /// Reads `data/sample` and `data/secret`. The other directories are tests of the validators.
    pub fn read_tree(&mut self) -> Result<GroupDirectory, Error> {
        let root = self.read_directory(
            Path::new("data"),
            &InheritedSettings::default(),
            "problem.yaml",
        )?;
        match self
            .tests
            .iter()
            .any(|test| test.group == TestGroup::Private)
        {
            true => Ok(root),
            false => Err(ErrorKind::Empty(".in files").at_location("data/secret", None)),
        }
    }

    /// `flags_file` is the innermost settings file that has set the validator's flags.
    fn read_directory(
        &mut self,
        path: &Path,
        parent_settings: &InheritedSettings,
        flags_file: &str,
    ) -> Result<GroupDirectory, Error> {
        let is_root = path == Path::new("data");
        let paths = files::list_directory(self.dir, path)?;
        self.entry_count += paths.len();
        if self.entry_count > MAX_ENTRIES {
            return Err(PackageError::TooManyFiles(MAX_ENTRIES).at_path(path));
        }
        if path.iter().count() > MAX_DIRECTORY_DEPTH {
            return Err(ErrorKind::TooDeep.at_path(path));
        }
        let mut candidates = SETTINGS_FILES.iter().map(|name| path.join(name));
        let file = candidates.find(|file| paths.contains(file));
        let settings = self.read_settings(file.as_deref(), parent_settings)?;
        let source = display_path(file.as_deref().unwrap_or(path));
        let flags_file = match settings.inherited.validator_args == parent_settings.validator_args {
            true => flags_file,
            false => &source,
        };
        let (directories, paths): (Vec<_>, Vec<_>) =
            paths.iter().partition(|entry| self.dir.is_dir(entry));
        let filter_by_extension = |extension| {
            (paths.iter().copied()).filter(move |entry| has_extension(entry, &[extension]))
        };
        let mut answers: HashMap<_, _> = filter_by_extension("ans")
            .map(|entry| (entry.with_extension(""), entry))
            .collect();
        let is_group = |directory: &&PathBuf| match is_root {
            true => directory.ends_with("sample") || directory.ends_with("secret"),
            false => !has_extension(directory, &["files"]),
        };
        let mut items = Vec::from_iter(
            filter_by_extension("in").map(|entry| (entry.with_extension(""), Some(entry))),
        );
        items.extend(
            directories
                .into_iter()
                .filter(is_group)
                .map(|entry| (entry.clone(), None)),
        );
        items.sort();
        let mut entries = Vec::new();
        for (stem, input) in items {
            entries.push(match input {
                None => Entry::Directory(
                    self.read_directory(&stem, &settings.inherited, flags_file)?
                        .into(),
                ),
                Some(input) if is_root => {
                    return Err(PackageError::MisplacedTest.at_path(input));
                }
                Some(input) => {
                    let answer = answers.remove(&stem);
                    let test =
                        self.read_test(&stem, input, answer, &settings.inherited, flags_file)?;
                    self.tests.push(test);
                    Entry::Test(self.tests.len() - 1)
                }
            });
        }
        if let Some(answer) = answers.into_values().min() {
            return Err(ErrorKind::Unpaired(".in").at_path(answer));
        }
        entries.retain(
            |entry| !matches!(entry, Entry::Directory(directory) if directory.entries.is_empty()),
        );
        Ok(GroupDirectory {
            name: get_relative_name(path),
            has_settings: file.is_some(),
            source: source.clone(),
            inherited: settings.inherited,
            scoring: settings.scoring,
            entries,
        })
    }

    fn read_settings(
        &mut self,
        file: Option<&Path>,
        parent_settings: &InheritedSettings,
    ) -> Result<Settings, Error> {
        let open = |file| YamlFile::open(self.dir, file, &self.config.constants);
        let Some(yaml) = file.map(open).transpose()?.flatten() else {
            return Ok(Settings {
                inherited: parent_settings.clone(),
                ..Settings::default()
            });
        };
        let settings = yaml.read_fields(|row| Settings::from_row(row, parent_settings))?;
        self.has_grader_keys |= settings.has_grader_keys;
        (self.warnings).extend(format_unknown_keys_warning(
            &yaml.file,
            &settings.unknown_keys,
        ));
        Ok(settings)
    }

    fn read_test(
        &mut self,
        stem: &Path,
        input: &Path,
        answer: Option<&PathBuf>,
        group: &InheritedSettings,
        flags_file: &str,
    ) -> Result<Test, Error> {
        let settings_file = stem.with_added_extension("yaml");
        let may_have_settings = !self.config.is_legacy
            && !SETTINGS_FILES
                .iter()
                .any(|name| settings_file.ends_with(name));
        let test_settings = self
            .read_settings(may_have_settings.then_some(&*settings_file), group)?
            .inherited;
        let flags = [
            &self.config.validator_flags[..],
            &test_settings.validator_args,
        ]
        .concat();
        let validator = match self.has_validator {
            true => DefaultValidator::default(),
            false => DefaultValidator::from_flags(&flags).map_err(|error| {
                let file = match DefaultValidator::from_flags(&self.config.validator_flags) {
                    Err(_) => Path::new("problem.yaml"),
                    Ok(_) if test_settings.validator_args == group.validator_args => {
                        flags_file.as_ref()
                    }
                    Ok(_) => &settings_file,
                };
                PackageError::ValidatorFlags(error).at_path(file)
            })?,
        };
        let answer = match answer {
            Some(answer) => self.read_test_file(answer)?,
            None if self.config.is_interactive => Bytes::new(),
            None => return Err(ErrorKind::Unpaired(".ans").at_path(input)),
        };
        let (directory, mut test_files) = (stem.with_added_extension("files"), Vec::new());
        if self.dir.is_dir(&directory) {
            for path in files::walk_directory(self.dir, &directory)? {
                let name = display_path(path.strip_prefix(&directory).unwrap_or(&path));
                test_files.push((name, self.read_contents(&path)?));
            }
        }
        let name = get_relative_name(stem);
        let settings = TestSettings {
            args: test_settings.args,
            files: test_files,
            checker_args: flags,
            validator,
            ..TestSettings::default()
        };
        Ok(Test {
            group: match is_within(&name, "sample") {
                true => TestGroup::Public,
                false => TestGroup::Private,
            },
            name: Some(name),
            settings: Some(settings.into()),
            ..Test::stdin(self.read_test_file(input)?, answer)
        })
    }

    /// Reads an input or an answer. A custom validator may expect any encoding.
    fn read_test_file(&mut self, path: &Path) -> Result<Bytes, Error> {
        let bytes = self.read_contents(path)?;
        if !self.has_validator {
            check_encoding(&bytes).map_err(|kind| kind.at_path(path))?;
        }
        Ok(bytes)
    }

    fn read_contents(&mut self, path: &Path) -> Result<Bytes, Error> {
        let key = self
            .dir
            .metadata(path)
            .map(|metadata| (metadata.dev(), metadata.ino()));
        let key = key.map_err(|error| ErrorKind::from(error).at_path(path))?;
        if let Some(cached) = self.contents_by_inode.get(&key) {
            return Ok(cached.clone());
        }
        let bytes = Bytes::from(files::read_file(self.dir, path, &mut self.budget)?);
        self.contents_by_inode.insert(key, bytes.clone());
        Ok(bytes)
    }
}

fn get_relative_name(path: &Path) -> String {
    let name = path.strip_prefix("data").unwrap_or(path);
    name.to_string_lossy().into_owned()
}

/// Links each test to an earlier identical one, so that a test in several groups runs once.
pub fn mark_duplicates(tests: &mut [Test]) {
    let mut indices_by_input: HashMap<_, Vec<usize>> = HashMap::new();
    for index in 0..tests.len() {
        let Test {
            kind: kind @ TestKind::Stdin { input, .. },
            settings,
            ..
        } = &tests[index]
        else {
            continue;
        };
        let earlier = indices_by_input.entry(input.as_ptr()).or_default();
        let is_identical = |earlier_index: &usize| {
            tests[*earlier_index].kind == *kind && tests[*earlier_index].settings == *settings
        };
        match earlier.iter().copied().rev().take(16).find(is_identical) {
            None => earlier.push(index),
            original => tests[index].settings.get_or_insert_default().duplicate_of = original,
        }
    }
}
