//! Applies a sample to a repository: a unified diff, or a JSON object of changed files.

use bytesize::ByteSize;
use diffy::Patch;
use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet, PatchSetParseError};

use super::text;
use super::workspace::{FileChanges, Workspace, WorkspaceError};

/// The maximum size of a diff or of a file set's JSON.
const MAX_PATCH_SIZE: ByteSize = ByteSize::mib(8);
/// The maximum sum, over the files of a diff, of a file's lines times the lines of its hunks. That
/// product bounds the search for the hunks' positions.
const MAX_SEARCH_STEPS: usize = 1 << 30;

/// The reason a sample cannot be applied.
#[derive(Debug, thiserror::Error)]
pub enum PatchError {
    #[error("the changes are larger than {MAX_PATCH_SIZE}")]
    TooLarge,
    #[error("the changes are not UTF-8 text")]
    Encoding,
    #[error("the file set is not a JSON object that maps each path to text or null: {0}")]
    FileSet(#[from] serde_json::Error),
    #[error("the changes are neither a unified diff nor a JSON object of files: {0}")]
    Syntax(#[from] PatchSetParseError),
    #[error("the diff has a binary patch: give the changes as text")]
    Binary,
    #[error("the diff creates {0:?}, which exists")]
    Exists(String),
    #[error("the diff does not match {0:?}: {1}")]
    Mismatch(String, diffy::ApplyError),
    #[error("the diff's hunks are too long for the files that they change: give a file set")]
    TooManyLines,
    #[error(transparent)]
    File(#[from] WorkspaceError),
}

impl Workspace {
    /// Applies `patch`, which is a JSON object of [`FileChanges`], or text that contains a unified
    /// diff. Blank text changes nothing. After an error, some files may have changed.
    pub fn apply_patch(&mut self, patch: &[u8]) -> Result<(), PatchError> {
        if patch.len() as u64 > MAX_PATCH_SIZE.0 {
            return Err(PatchError::TooLarge);
        }
        let patch = str::from_utf8(text::strip_bom(patch)).map_err(|_| PatchError::Encoding)?;
        match patch.trim_start().chars().next() {
            None => Ok(()),
            Some('{') => Ok(self.apply_changes(&serde_json::from_str::<FileChanges>(patch)?)?),
            Some(_) => self.apply_diff(patch),
        }
    }

    fn apply_diff(&mut self, diff: &str) -> Result<(), PatchError> {
        let is_header = |line: &&str| line.starts_with("+++ ");
        let first_header = diff.split_inclusive('\n').find(is_header);
        // The headers end with CRLF only if the diff itself was converted.
        let mut diff = match first_header.is_some_and(|line| line.ends_with("\r\n")) {
            true => diff.replace("\r\n", "\n"),
            false => diff.to_owned(),
        };
        if !diff.ends_with('\n') {
            diff.push('\n');
        }
        let patches = parse_diff(&diff)?;
        let prefix_count = usize::from(patches.iter().any(has_prefix));
        let mut remaining_steps = MAX_SEARCH_STEPS;
        for patch in &patches {
            let hunks = patch.patch().as_text().ok_or(PatchError::Binary)?;
            let operation = match patch.operation() {
                // Git writes these paths without a prefix.
                operation @ (FileOperation::Rename { .. } | FileOperation::Copy { .. }) => {
                    operation.clone()
                }
                operation => operation.strip_prefix(prefix_count),
            };
            self.apply_operation(&operation, hunks, &mut remaining_steps)?;
        }
        Ok(())
    }

    fn apply_operation(
        &mut self,
        operation: &FileOperation<'_, str>,
        patch: &Patch<'_, str>,
        remaining_steps: &mut usize,
    ) -> Result<(), PatchError> {
        let adds_only = (patch.hunks().iter()).all(|hunk| hunk.old_range().is_empty());
        let (source, target) = match operation {
            FileOperation::Delete(path) => return Ok(self.delete_file(path).map(drop)?),
            FileOperation::Create(path) if self.read_file(path).is_ok() => {
                return Err(PatchError::Exists(path.to_string()));
            }
            FileOperation::Create(path) => (None, path),
            // `diff -N` shows a new file as the modification of an empty one.
            FileOperation::Modify { modified, .. }
                if adds_only && self.read_file(modified).is_err() =>
            {
                (None, modified)
            }
            FileOperation::Modify { modified, .. } => (Some(modified), modified),
            FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
                (Some(from), to)
            }
        };
        let original = source.map(|path| self.read_file(path)).transpose()?;
        let (original_path, original) = original.unwrap_or_default();
        let line_count = memchr::memchr_iter(b'\n', &original).count();
        let hunk_line_count: usize = patch.hunks().iter().map(|hunk| hunk.lines().len()).sum();
        let step_count = line_count.saturating_mul(hunk_line_count) + original.len();
        *remaining_steps =
            (remaining_steps.checked_sub(step_count)).ok_or(PatchError::TooManyLines)?;
        let patched = diffy::apply(&String::from_utf8_lossy(&original), patch)
            .map_err(|error| PatchError::Mismatch(original_path.clone(), error))?;
        if operation.is_rename() {
            self.delete_file(&original_path)?;
        }
        self.write_file(target, patched.into())?;
        Ok(())
    }
}

/// Parses `diff` in Git's format, unless that would skip a file that has no `diff --git` header.
fn parse_diff(diff: &str) -> Result<Vec<FilePatch<'_, str>>, PatchSetParseError> {
    let header_count = (diff.lines().filter(|line| line.starts_with("diff --git "))).count();
    let plain_patches = PatchSet::parse(diff, ParseOptions::unidiff());
    let plain_count = plain_patches.take_while(Result::is_ok).count();
    let options = match header_count >= plain_count.max(1) {
        true => ParseOptions::gitdiff(),
        false => ParseOptions::unidiff(),
    };
    PatchSet::parse(diff, options).collect()
}

/// Whether the paths of `patch` start with a directory that names the version, such as `a/`.
fn has_prefix(patch: &FilePatch<'_, str>) -> bool {
    match patch.operation() {
        FileOperation::Create(path) => path.starts_with("b/"),
        FileOperation::Delete(path) => path.starts_with("a/"),
        FileOperation::Modify { original, modified } => {
            original.split('/').next() != modified.split('/').next()
        }
        FileOperation::Rename { .. } | FileOperation::Copy { .. } => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CHANGE: &str = "@@ -1,2 +1,2 @@\n one\n-two\n+2\n";

    /// Returns the files of a small repository after `patch`, as `PATH=TEXT` words.
    fn apply_patch(patch: &str) -> Result<String, String> {
        let files = [("lib/a", "one\ntwo\n"), ("old", "x\n")];
        let mut workspace = Workspace::new(&files.map(|(path, text)| (path.into(), text.into())));
        (workspace.apply_patch(patch.as_bytes())).map_err(|error| error.to_string())?;
        let format_file = |(path, text): (&String, &bytes::Bytes)| {
            format!(
                "{path}={}",
                String::from_utf8_lossy(text).replace('\n', ";")
            )
        };
        Ok(Vec::from_iter(workspace.iter_files().map(format_file)).join(" "))
    }

    #[test]
    fn every_notation_of_one_change_gives_the_same_files() {
        let git = format!("diff --git a/lib/a b/lib/a\n--- a/lib/a\n+++ b/lib/a\n{CHANGE}");
        for patch in [
            format!("--- lib/a\n+++ lib/a\n{CHANGE}"),
            format!("--- lib/a.orig\t2027-01-01\n+++ lib/a\t2027-01-02\n{CHANGE}"),
            format!("diff -ru old/lib/a new/lib/a\n--- old/lib/a\n+++ new/lib/a\n{CHANGE}"),
            format!("\u{feff}{}", git.replace('\n', "\r\n")),
            format!("The fix:\n\n```diff\n{git}```\n\n- It is short."),
            git.replace("-1,2 +1,2", "-7,2 +7,2"),
            git.trim_end().to_owned(),
            r#" {"./lib/a": "one\n2\n", "absent": null}"#.to_owned(),
            git,
        ] {
            assert_eq!(
                apply_patch(&patch).unwrap(),
                "lib/a=one;2; old=x;",
                "{patch}"
            );
        }
    }

    #[test]
    fn files_are_created_deleted_and_renamed() {
        let create = "--- /dev/null\n+++ b/lib/new\n@@ -0,0 +1 @@\n+y\n";
        let delete = "diff --git a/old b/old\n--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n";
        let rename = "diff --git a/old b/lib/b\nrename from old\nrename to lib/b\n";
        for (patch, expected) in [
            (&*format!("{delete}{create}"), "lib/a=one;two; lib/new=y;"),
            (rename, "lib/a=one;two; lib/b=x;"),
            (r#"{"old": null, "old/b": ""}"#, "lib/a=one;two; old/b="),
            (" \n", "lib/a=one;two; old=x;"),
        ] {
            assert_eq!(apply_patch(patch).unwrap(), expected);
        }
    }

    #[test]
    fn an_invalid_patch_is_refused_with_its_cause() {
        let long_lines = "+\n".repeat(40_000);
        let slow = format!(
            "--- /dev/null\n+++ big\n@@ -0,0 +1,40000 @@\n{long_lines}\
             --- big\n+++ big\n@@ -0,0 +1,40000 @@\n{long_lines}"
        );
        for (patch, expected) in [
            ("print(1)", "neither a unified diff"),
            (
                &format!("--- old\n+++ old\n{CHANGE}"),
                "does not match \"old\"",
            ),
            (&format!("--- no\n+++ no\n{CHANGE}"), "\"no\" is not a file"),
            (
                "--- /dev/null\n+++ old\n@@ -0,0 +1 @@\n+y\n",
                "which exists",
            ),
            (r#"{"../a": ""}"#, "without `..`"),
            (r#"{"/usr/lib/a": ""}"#, "relative path"),
            (r#"{"lib": ""}"#, "conflicts with \"lib/a\""),
            (r#"{"old/a": ""}"#, "conflicts with \"old\""),
            (r#"{"a": 1}"#, "text or null"),
            (
                &format!(r#"{{"{}a": ""}}"#, "a/".repeat(32)),
                "32 components",
            ),
            (&slow, "too long"),
            (&" ".repeat(9 << 20), "larger than"),
        ] {
            let error = apply_patch(patch).unwrap_err();
            assert!(error.contains(expected), "{error}");
        }
    }
}
