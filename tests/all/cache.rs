//! The cache and data directories: files that change while in use, cleaning and toolchains.

use std::fs;
use std::sync::Arc;

use cap_std::{ambient_authority, fs::Dir};
use gradebox::model::{LanguageId, Program, Run};
use gradebox::{Config, Grader};
use serde_json::json;

use crate::support::{Workspace, create_workspace, run_python};

const TOOLCHAIN_FILES: [&str; 2] = [
    "clang-415bffc957b12b81",
    concat!("cpp-sysroot-", env!("GRADEBOX_CPP_RECIPE_HASH")),
];

/// Returns the command with a cache directory `cache` and a data directory `data` of its own.
fn create_isolated_command() -> Workspace {
    let command = create_workspace();
    let (cache, data) = (command.get_path("cache"), command.get_path("data"));
    command
        .with_env("GRADEBOX_CACHE", cache)
        .with_env("GRADEBOX_DATA", data)
}

/// Writes a private file with a valid checksum.
fn write_artifact(command: &Workspace, path: &str, content: &[u8]) {
    use std::os::unix::fs::PermissionsExt;
    let path = command.get_path(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(
        &path,
        [content, &crc32fast::hash(content).to_le_bytes()].concat(),
    )
    .unwrap();
    fs::set_permissions(path, PermissionsExt::from_mode(0o600)).unwrap();
}

#[test]
fn overwriting_and_truncating_the_cache_changes_no_result_of_a_running_grader() {
    // The shared grader keeps the current interpreter locked, which identifies its file.
    run_python("pass");
    let directory = tempfile::tempdir().unwrap();
    let mut copies = Vec::new();
    for entry in fs::read_dir(Config::user_cache_path().unwrap()).unwrap() {
        let (path, name) = entry
            .map(|entry| (entry.path(), entry.file_name()))
            .unwrap();
        let name = name.to_string_lossy();
        if name.starts_with("python-")
            && name.ends_with(".cwasm")
            && fs::File::open(&path).is_ok_and(|file| file.try_lock().is_err())
        {
            fs::copy(&path, copies.push_mut(directory.path().join(&*name))).unwrap();
        }
    }
    let cache = Dir::open_ambient_dir(&directory, ambient_authority()).unwrap();
    let config = Config {
        cache: Some(Arc::new(cache)),
        ..Config::default()
    };
    let grader = Grader::new(config);
    let run_program = || {
        let run = Run::new(Program::python("import json; print(json.dumps([6 * 7]))"));
        assert_eq!(grader.run(run).wait().unwrap().stdout, b"[42]\n");
    };
    run_program();
    let file_count = fs::read_dir(&directory).unwrap().count();
    assert_eq!(
        file_count,
        copies.len(),
        "the interpreter was compiled, not loaded"
    );
    for path in &copies {
        fs::write(path, vec![0xcc; fs::metadata(path).unwrap().len() as usize]).unwrap();
    }
    run_program();
    copies.iter().for_each(|path| fs::write(path, "").unwrap());
    run_program();
}

#[test]
fn clean_removes_only_entries_that_are_not_in_use() {
    let (unused, in_use) = (
        "python-0000000000000001.cwasm",
        "python-0000000000000002.cwasm",
    );
    let command = create_isolated_command()
        .with_file(&format!("cache/compiled/{unused}"), "12345")
        .with_file(&format!("cache/compiled/{in_use}"), "")
        .with_file("cache/compiled/cpp-header-0000000000000003", "123")
        .with_file("cache/compiled/cpp-header-0000000000000003.lock", "")
        .with_file("cache/compiled/notes.txt", "")
        .with_file("cache/python-guest/link-0000000000000004/python.wasm", "");
    assert_eq!(
        command.run("cache --json").assert_exit_code(0).parse_json()["bytes"],
        8
    );
    let reader = fs::File::open(command.get_path("cache/compiled").join(in_use)).unwrap();
    reader.lock_shared().unwrap();
    assert_eq!(
        command
            .run("cache clean --json")
            .assert_exit_code(0)
            .parse_json(),
        json!({"removed_files": 2, "removed_bytes": 8, "files_in_use": 1})
    );
    assert_eq!(
        fs::read_dir(command.get_path("cache/compiled"))
            .unwrap()
            .count(),
        2
    );
    assert!(
        command
            .get_path("cache/python-guest/link-0000000000000004/python.wasm")
            .exists()
    );
}

#[test]
fn a_toolchain_in_the_cache_stays_installed_and_clean_moves_it() {
    let command = create_isolated_command();
    let is_installed = || {
        let listing = command
            .run("languages --json")
            .assert_exit_code(0)
            .parse_json();
        let languages = listing["languages"].as_array().unwrap();
        let cpp = languages
            .iter()
            .find(|row| row["name"] == json!(LanguageId::CPP));
        cpp.unwrap()["installed"] == true
    };
    assert!(!is_installed());
    for name in TOOLCHAIN_FILES {
        write_artifact(&command, &format!("cache/compiled/{name}"), b"toolchain");
    }
    assert!(is_installed());
    assert_eq!(
        command
            .run("cache clean --json")
            .assert_exit_code(0)
            .parse_json()["removed_files"],
        2
    );
    fs::remove_dir(command.get_path("cache/compiled")).unwrap();
    assert!(is_installed());
}

#[test]
fn clean_keeps_a_toolchain_that_it_cannot_move() {
    let command = create_isolated_command().with_file("data", "not a directory");
    for name in TOOLCHAIN_FILES {
        write_artifact(&command, &format!("cache/compiled/{name}"), b"toolchain");
    }
    assert_eq!(
        command
            .run("cache clean --json")
            .assert_exit_code(0)
            .parse_json()["removed_files"],
        0
    );
    assert_eq!(
        fs::read_dir(command.get_path("cache/compiled"))
            .unwrap()
            .count(),
        2
    );
}

#[test]
fn an_invalid_cache_size_is_refused_by_name() {
    let command = create_isolated_command().with_env("GRADEBOX_CACHE_SIZE", "large");
    command
        .run("cache")
        .assert_exit_code(2)
        .assert_stderr_contains("GRADEBOX_CACHE_SIZE");
    let command = create_isolated_command().with_env("GRADEBOX_CACHE_SIZE", "1 KiB");
    assert_eq!(
        command.run("cache --json").assert_exit_code(0).parse_json()["max_bytes"],
        1024
    );
}
