//! The commands `run`, `test`, `languages`, `doctor` and `completions`.

use std::os::unix::fs::{FileExt, PermissionsExt};
use std::process::Command;

use gradebox::Config;

use crate::support::{CommandOutput, Workspace, create_workspace};

const ADD_SOLUTION: &str = "print(sum(map(int, input().split())))";

#[test]
fn run_forwards_input_output_and_arguments() {
    let source = "import sys\nprint(input(), sys.argv)\nprint('note', file=sys.stderr)";
    let output = create_workspace()
        .with_file("p.py", source)
        .with_stdin("hello")
        .run("run p.py -- -x y")
        .assert_exit_code(0);
    assert_eq!(
        (&*output.stdout, &*output.stderr),
        ("hello ['p.py', '-x', 'y']\n", "note\n")
    );
}

#[test]
fn run_json_has_the_documented_fields() {
    let json = create_workspace()
        .with_file("p.py", "print(1)\nexit(5)")
        .run("run p.py --json")
        .assert_exit_code(1)
        .parse_json();
    let fields: Vec<_> = json.as_object().unwrap().keys().cloned().collect();
    assert_eq!(
        fields.join(" "),
        "termination exit_code stdout stderr fuel time memory trace"
    );
    assert_eq!(
        (&json["termination"], &json["exit_code"]),
        (&"exited".into(), &5.into())
    );
}

#[test]
fn run_names_the_exceeded_limit() {
    let workspace = create_workspace().with_file("p.py", "while True: pass");
    workspace
        .run("run p.py --time-limit 5ms")
        .assert_exit_code(1)
        .assert_stderr_contains("time_limit: exceeded the time limit of 5ms");
}

#[test]
fn run_provides_files_and_directories() {
    let source = "import helper\nprint(helper.x, open('a.txt').read(), open('data/b').read())";
    let workspace = create_workspace()
        .with_file("p.py", source)
        .with_file("helper.py", "x = 1")
        .with_file("data/b", "B");
    let output = workspace
        .run("run p.py --file a.txt=data/b --file helper.py --dir data")
        .assert_exit_code(0);
    assert_eq!(output.stdout, "1 B B\n");
    assert_eq!(
        workspace
            .run("run p.py --file a.txt=data/b --dir .")
            .assert_exit_code(0)
            .stdout,
        output.stdout
    );
}

#[test]
fn a_source_saved_with_a_bom_and_crlf_runs() {
    let workspace = create_workspace()
        .with_file("P.PY", "\u{feff}if 1:\r\n    print('''a\r\nb''')\r\n")
        .with_file(
            "m.wat",
            "\u{feff}(module\r\n(func (export \"_start\")))\r\n",
        );
    assert_eq!(
        workspace.run("run P.PY").assert_exit_code(0).stdout,
        "a\nb\n"
    );
    workspace.run("run m.wat").assert_exit_code(0);
}

#[test]
fn a_usage_error_names_the_cause() {
    let workspace = create_workspace()
        .with_file("p.txt", "")
        .with_file("p.py", "");
    workspace
        .run("run missing.py")
        .assert_exit_code(2)
        .assert_stderr_contains("missing.py: No such file");
    workspace
        .run("run p.txt")
        .assert_exit_code(2)
        .assert_stderr_contains("--language");
    workspace
        .run("run p.py --language cobol")
        .assert_exit_code(2)
        .assert_stderr_contains("unknown language \"cobol\"");
    workspace
        .run("run p.py --time-limit soon")
        .assert_exit_code(2)
        .assert_stderr_contains("500ms");
    workspace
        .run("test p.py missing")
        .assert_exit_code(2)
        .assert_stderr_contains("missing");
}

fn create_test_directory() -> Workspace {
    let workspace = create_workspace()
        .with_file("tests/2.in", "1 2")
        .with_file("tests/2.ans", "3");
    workspace
        .with_file("tests/10.in", "2 2")
        .with_file("tests/10.out", "4")
}

#[test]
fn test_reads_a_directory_and_its_exit_status_follows_the_verdict() {
    let workspace = create_test_directory()
        .with_file("correct.py", ADD_SOLUTION)
        .with_file("incorrect.py", "print(3)");
    assert_eq!(
        workspace
            .run("test correct.py tests --json")
            .assert_exit_code(0)
            .parse_json()["verdict"],
        "accepted"
    );
    let result = workspace
        .run("test incorrect.py tests --json")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(result["tests"][0]["verdict"], "accepted");
    assert_eq!(result["tests"][1]["expected"], "4");
}

#[test]
fn test_requires_a_task_id_for_a_file_with_several_problems() {
    let rows = r#"{"task_id": "add", "tests": [{"input": "1 2", "output": "3"}]}
                  {"task_id": "empty", "tests": []}"#;
    let workspace = create_workspace()
        .with_file("p.py", ADD_SOLUTION)
        .with_file("problems.jsonl", rows);
    workspace
        .run("test p.py problems.jsonl")
        .assert_exit_code(2)
        .assert_stderr_contains("--task add");
    workspace
        .run("test p.py problems.jsonl --task add")
        .assert_exit_code(0);
    workspace
        .run("test p.py problems.jsonl --task empty")
        .assert_exit_code(3)
        .assert_stderr_contains("problems.jsonl:2");
}

#[test]
fn doctor_and_languages_report_python() {
    let doctor = create_workspace()
        .run("doctor --json")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(doctor["engine"], gradebox::Grader::engine_id());
    assert_eq!(doctor["languages"][0]["ok"], true);
    assert!(
        create_workspace()
            .run("languages")
            .assert_exit_code(0)
            .stdout
            .contains("CPython 3.13")
    );
    assert!(
        create_workspace()
            .run("doctor --licenses")
            .assert_exit_code(0)
            .stdout
            .contains("PYTHON SOFTWARE FOUNDATION")
    );
    assert!(
        create_workspace()
            .run("completions bash")
            .assert_exit_code(0)
            .stdout
            .contains("--time-limit")
    );
}

/// This recompiles the interpreter, which also shows that its snapshot is reproducible.
#[test]
fn a_corrupt_cache_is_rebuilt_once_by_two_processes_and_changes_no_result() {
    let workspace = create_workspace().with_file("p.py", "print(id(object()))");
    let expected = workspace.run("run p.py --json").assert_exit_code(0).stdout;
    let cache = workspace.get_path("cache");
    std::fs::create_dir_all(cache.join("compiled")).unwrap();
    for entry in std::fs::read_dir(Config::user_cache_path().unwrap())
        .unwrap()
        .flatten()
    {
        let (name, copy) = (
            entry.file_name().into_string().unwrap(),
            cache.join("compiled").join(entry.file_name()),
        );
        if name.starts_with("python-") && name.ends_with(".cwasm") {
            std::fs::copy(entry.path(), &copy).unwrap();
            std::fs::set_permissions(&copy, PermissionsExt::from_mode(0o600)).unwrap();
            let file = std::fs::File::options().write(true).open(copy).unwrap();
            file.write_all_at(&[0xcc; 4 << 20], 4096).unwrap();
        }
    }
    let workspace = workspace.with_env("GRADEBOX_CACHE", &cache);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                assert_eq!(
                    workspace.run("run p.py --json").assert_exit_code(0).stdout,
                    expected
                )
            });
        }
    });
}

fn run_with_address_space_limit(workspace: &Workspace, kib: u64, args: &str) -> CommandOutput {
    let mut shell = Command::new("sh");
    let script = format!("ulimit -v {kib} && exec \"$0\" {args}");
    shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_gradebox")])
        .current_dir(workspace.get_path(""));
    CommandOutput::from_command(shell)
}

#[test]
#[cfg(target_os = "linux")]
fn an_address_space_limit_changes_no_result_and_a_failed_allocation_is_a_host_error() {
    let workspace = create_workspace()
        .with_file("small.py", "print(len([str(n) for n in range(10**5)]))")
        .with_file(
            "large.py",
            "print(len([bytearray(1 << 29) for _ in range(6)]))",
        );
    let expected = workspace
        .run("run small.py --json")
        .assert_exit_code(0)
        .stdout;
    assert_eq!(
        run_with_address_space_limit(&workspace, 3 << 20, "run small.py --json")
            .assert_exit_code(0)
            .stdout,
        expected
    );
    let output =
        run_with_address_space_limit(&workspace, 3 << 20, "run large.py --memory-limit 4GiB");
    output
        .assert_exit_code(3)
        .assert_stderr_contains("could not get memory");
}
