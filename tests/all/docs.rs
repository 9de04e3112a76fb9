//! The manual: its examples run, and its links, flags and test names exist.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{
    CommandOutput, create_workspace, get_repository_path, list_files_recursively,
};

fn read_pages() -> Vec<(PathBuf, String)> {
    let mut paths = list_files_recursively(&get_repository_path("docs"));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.extend(
        [
            "README.md",
            "CHANGELOG.md",
            "CONTRIBUTING.md",
            "SECURITY.md",
            "tests/README.md",
            "guests/python/README.md",
        ]
        .map(get_repository_path),
    );
    let read = |path| std::fs::read_to_string(path).unwrap();
    paths
        .iter()
        .map(|path| (path.clone(), read(path.clone())))
        .collect()
}

/// Each piece of `text` that lies between `open` and the next `close`.
fn find_between<'a>(text: &'a str, open: &'a str, close: &'a str) -> impl Iterator<Item = &'a str> {
    let pieces = text.split(open).skip(1);
    pieces.filter_map(move |rest| Some(rest.split_once(close)?.0))
}

/// Whether `text` is `pattern`, in which `...` stands for anything.
fn matches_pattern(pattern: &str, text: &str) -> bool {
    match pattern.split_once("...") {
        None => pattern == text,
        Some((start, rest)) => text.strip_prefix(start).is_some_and(|text| {
            let rest = rest.trim_start();
            (0..=text.len()).any(|index| {
                text.get(index..)
                    .is_some_and(|end| matches_pattern(rest, end))
            })
        }),
    }
}

#[test]
fn console_examples_print_what_they_show() {
    let binaries = Path::new(env!("CARGO_BIN_EXE_gradebox")).parent().unwrap();
    let search = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut count = 0;
    for (page, text) in read_pages() {
        let directory = create_workspace();
        let mut copy = Command::new("cp");
        copy.arg("-R")
            .arg(get_repository_path("examples"))
            .arg(directory.get_path("examples"));
        CommandOutput::from_command(copy).assert_exit_code(0);
        let blocks = find_between(&text, "```console", "\n```");
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (line, expected) = example.split_once('\n').unwrap_or((example, ""));
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("exec 2>&1; {line}")]);
            shell
                .env("PATH", &search)
                .current_dir(directory.get_path(""));
            let actual = CommandOutput::from_command(shell).stdout;
            assert!(
                matches_pattern(expected.trim(), actual.trim()),
                "{}: `{line}` printed\n{actual}",
                page.display()
            );
            count += 1;
        }
    }
    assert!(count > 5);
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        words
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (page, text) in read_pages() {
        let prose: String = text.split("```").step_by(2).collect();
        for link in find_between(&prose, "](", ")").filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            assert!(target.exists(), "{}: {link}", page.display());
            if !heading.is_empty() {
                let target = std::fs::read_to_string(target).unwrap();
                let mut headings = target.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|line| anchor(line) == heading),
                    "{}: {link}",
                    page.display()
                );
            }
        }
    }
}

#[test]
fn commands_are_shown_with_flags_that_they_have() {
    let commands = [
        "run", "repl", "mcp", "test", "grade", "verify", "report", "serve", "replay", "doctor",
    ];
    for command in commands {
        let help = create_workspace()
            .run(&format!("{command} --help"))
            .assert_exit_code(0)
            .stdout;
        for (page, text) in read_pages() {
            for used in text.split(&format!("gradebox {command} ")).skip(1) {
                let used = used.split(['\n', '`', '|', ';', '#']).next().unwrap();
                let words = used.split([' ', '[', ']']).take_while(|word| *word != "--");
                for flag in words.filter(|word| word.starts_with("--")) {
                    assert!(help.contains(flag), "{}: {command} {flag}", page.display());
                }
            }
        }
    }
}

#[test]
fn the_tests_that_are_named_as_evidence_exist() {
    let sources = [
        list_files_recursively(&get_repository_path("tests")),
        list_files_recursively(&get_repository_path("src")),
    ]
    .concat();
    let texts: Vec<_> = sources.iter().flat_map(std::fs::read_to_string).collect();
    let page = std::fs::read_to_string(get_repository_path("tests/README.md")).unwrap();
    let evidence = find_between(&page, "\n## Evidence", "\n## ")
        .next()
        .unwrap();
    let names: Vec<_> = evidence.split('`').skip(1).step_by(2).collect();
    assert!(names.len() > 10);
    for name in names {
        let is_test = texts
            .iter()
            .any(|text| text.contains(&format!("fn {name}(")));
        assert!(
            is_test || sources.iter().any(|path| path.ends_with(name)),
            "{name}"
        );
    }
}
