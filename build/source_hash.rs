//! Hashes source files without their comments, layout and unit tests.

use std::{fs, io, path::Path};

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// The source that can change a result, besides the Python guest, which has its own id.
pub const HASHED_DIRECTORIES: [&str; 3] = ["guests/cpp", "guests/environments", "src"];

/// The paths that only schedule, store or present results. They are listed instead of the hashed
/// modules, so that a new or renamed module is hashed by default.
const EXCLUDED_PATHS: [&str; 8] = [
    "src/batch",
    "src/cli",
    "src/lib.rs",
    "src/main.rs",
    "src/report",
    "src/results",
    "src/server",
    "src/store",
];

/// Returns the hexadecimal hash of `HASHED_DIRECTORIES` in the package at `root`.
///
/// # Errors
///
/// Fails if a source file or a directory cannot be read.
pub fn hash_package(root: &Path) -> io::Result<String> {
    hash_paths(root, &HASHED_DIRECTORIES)
}

/// As [`hash_package`], for the files and directories `paths`.
pub fn hash_paths(root: &Path, paths: &[&str]) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    (paths.iter()).try_for_each(|path| hash_path(root, Path::new(path), &mut hasher))?;
    Ok(hasher.finalize().to_hex().to_string())
}

fn hash_path(root: &Path, path: &Path, hasher: &mut blake3::Hasher) -> io::Result<()> {
    match root.join(path) {
        full_path if full_path.is_dir() => hash_directory(root, path, hasher),
        full_path => hash_file(&full_path, hasher),
    }
}

/// Hashes the files under `directory`, which is relative to `root`, in order of their paths.
fn hash_directory(root: &Path, directory: &Path, hasher: &mut blake3::Hasher) -> io::Result<()> {
    let entries = fs::read_dir(root.join(directory))?;
    let mut paths = entries
        .map(|entry| Ok(directory.join(entry?.file_name())))
        .collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !EXCLUDED_PATHS.map(Path::new).contains(&path.as_path()));
    paths.sort();
    (paths.iter()).try_for_each(|path| hash_path(root, path, hasher))
}

fn hash_file(path: &Path, hasher: &mut blake3::Hasher) -> io::Result<()> {
    let normalise = match path.extension().and_then(|extension| extension.to_str()) {
        Some("rs") => normalise_rust,
        Some("c" | "cpp" | "h" | "hpp") => normalise_c,
        Some("py") => normalise_python,
        Some("jsonl" | "txt") => str::to_owned,
        // Bytecode caches and editors' backups are not source.
        _ => return Ok(()),
    };
    let text = normalise(&fs::read_to_string(path)?);
    hasher.update(text.as_bytes()).update(b"\0");
    Ok(())
}

/// The tokens of a Rust file. One that cannot be tokenised is left for rustc to report.
fn normalise_rust(source: &str) -> String {
    let mut text = String::new();
    write_tokens(source.parse().unwrap_or_default(), &mut text);
    text
}

fn write_tokens(stream: TokenStream, text: &mut String) {
    let tokens = Vec::from_iter(stream);
    let mut remaining = &tokens[..];
    while let Some((token, rest)) = remaining.split_first() {
        if let Some(count) = count_ignored_tokens(remaining) {
            remaining = &remaining[count..];
            continue;
        }
        remaining = rest;
        match token {
            TokenTree::Group(group) => {
                text.push_str(&format!("{:?}( ", group.delimiter()));
                write_tokens(group.stream(), text);
                text.push_str(") ");
            }
            TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint => {
                text.push(punct.as_char());
            }
            _ => text.push_str(&format!("{token} ")),
        }
    }
}

/// How many of the first `tokens` are a doc comment, or a module under `#[cfg(test)]`.
fn count_ignored_tokens(tokens: &[TokenTree]) -> Option<usize> {
    let is_punct = |index, symbol| match tokens.get(index) {
        Some(TokenTree::Punct(punct)) => punct.as_char() == symbol,
        _ => false,
    };
    let index = is_punct(0, '#').then(|| 1 + usize::from(is_punct(1, '!')))?;
    let attribute = match tokens.get(index)? {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => group.stream(),
        _ => return None,
    };
    let attribute = attribute.to_string().replace(' ', "");
    match &tokens[index + 1..] {
        _ if attribute.starts_with("doc=") => Some(index + 1),
        [TokenTree::Ident(keyword), _, _, ..] if keyword == "mod" && attribute == "cfg(test)" => {
            Some(index + 4)
        }
        _ => None,
    }
}

fn normalise_c(source: &str) -> String {
    strip_comments(source, &[("//", "\n"), ("/*", "*/")], &["\"", "'"])
}

fn normalise_python(source: &str) -> String {
    strip_comments(source, &[("#", "\n")], &["\"\"\"", "'''", "\"", "'"])
}

/// `source` without blank lines and without `comments`, each given by its opening and its closing
/// delimiter. Text between `quotes` is kept as it is.
fn strip_comments(source: &str, comments: &[(&str, &str)], quotes: &[&str]) -> String {
    let (mut text, mut rest) = (String::new(), source);
    let mut open_quote: Option<&str> = None;
    while let Some(character) = rest.chars().next() {
        let comment = comments.iter().find(|(start, _)| rest.starts_with(start));
        let quote = quotes.iter().find(|quote| rest.starts_with(**quote));
        let mut length = character.len_utf8();
        match (open_quote, comment, quote) {
            (Some(_), ..) if character == '\\' => {
                length += rest[1..].chars().next().map_or(0, char::len_utf8);
            }
            (Some(quote), ..) if rest.starts_with(quote) => {
                (open_quote, length) = (None, quote.len());
            }
            (None, Some((start, end)), _) => {
                rest = rest[start.len()..]
                    .split_once(end)
                    .map_or("", |parts| parts.1);
                text.truncate(text.trim_end().len());
                text.push('\n');
                continue;
            }
            (None, _, Some(quote)) => (open_quote, length) = (Some(*quote), quote.len()),
            (None, ..) if character == '\n' => text.truncate(text.trim_end().len()),
            _ => {}
        }
        text.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    text.trim().to_owned()
}
