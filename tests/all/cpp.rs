//! Compiles and grades C and C++, and installs their toolchain.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::programs::check_directory;
use crate::support::{CommandOutput, create_workspace, get_shared_path};

const INSTALL_COMMAND: &str = "gradebox languages install cpp";

#[test]
#[ignore = "needs `gradebox languages install cpp`"]
fn programs_match_their_output_under_gcc() {
    check_directory("cpp");
}

#[test]
#[ignore = "needs `gradebox languages install cpp`"]
fn failing_and_hostile_programs_match_their_headers() {
    check_directory("cpp_failures");
}

#[test]
#[ignore = "needs `gradebox languages install cpp`"]
fn a_program_can_include_only_its_own_files() {
    let main = "\u{feff}#include \"twice.h\"\r\nmain() { printf(\"%ld\", twice(1L << 40)); }\r\n";
    let workspace = create_workspace()
        .with_file("main.c", main)
        .with_file("twice.h", "long twice(long);")
        .with_file(
            "twice.c",
            "#include <twice.h>\nlong twice(long n) { return 2 * n; }",
        );
    let run = workspace.run("run main.c --with twice.h --with twice.c");
    assert_eq!(run.assert_exit_code(0).stdout, "2199023255552");
    workspace
        .run("run main.c")
        .assert_exit_code(1)
        .assert_stderr_contains("'twice.h' file not found");
}

/// Grades `samples` on `problem` with `options`, and returns the results.
fn grade_samples(problem: Value, samples: &[Value], options: &str) -> Vec<Value> {
    let samples = Vec::from_iter(samples.iter().map(Value::to_string));
    let workspace = create_workspace()
        .with_file("problems", problem.to_string())
        .with_file("samples", samples.join("\n"));
    let command = format!("grade problems samples --out results {options}");
    workspace.run(&command).assert_exit_code(0);
    parse_rows(&workspace.get_path("results"))
}

fn parse_rows(path: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap();
    Vec::from_iter(text.lines().map(|line| serde_json::from_str(line).unwrap()))
}

#[test]
#[ignore = "needs `gradebox languages install cpp`"]
fn a_wrong_answer_that_argument_order_may_have_caused_is_unsupported() {
    let create_sample = |second: &str| {
        let code = format!(
            "int n; int next() {{ return n++; }}\nmain() {{ printf(\"%d %d\", next(), {second}); }}"
        );
        json!({"task_id": "pair", "language": "C", "completion": format!("So:\n```c\n{code}\n```")})
    };
    let problem = json!({"task_id": "pair", "tests": [{"input": "", "output": "1 0"}]});
    let results = grade_samples(problem, &["next()", "5"].map(create_sample), "");
    let verdicts = Vec::from_iter(results.iter().map(|result| &result["verdict"]));
    assert_eq!(verdicts, ["unsupported", "wrong_answer"]);
}

#[test]
#[ignore = "needs `gradebox languages install cpp`"]
fn touched_memory_does_not_depend_on_earlier_runs() {
    let solution = "volatile char table[64 << 20];\nint main(void) { int size; scanf(\"%d\", &size);\n\
                    for (int i = 0; i < size << 20; i += 4096) table[(32 << 20) + i] = 1; }";
    let tests = [1, 6, 1, 30, 1, 30].map(|mib| json!({"input": mib.to_string(), "output": ""}));
    let problem = json!({"task_id": "touch", "tests": tests, "memory_limit": "16MiB"});
    let sample = json!({"task_id": "touch", "language": "c", "solution": solution});
    let results = grade_samples(problem, &[sample], "--keep-going --jobs 1");
    let tests = results[0]["tests"].as_array().unwrap();
    let get_memory = |index: usize| tests[index]["memory"].as_u64().unwrap();
    assert_eq!(get_memory(1) - get_memory(0), 5 << 20);
    assert_eq!([get_memory(2), get_memory(4)], [get_memory(0); 2]);
    for index in [3, 5] {
        assert_eq!(tests[index]["verdict"], "memory_limit");
        assert_eq!(tests[index]["fuel"], 0);
        assert_eq!(get_memory(index), 16 << 20);
    }
}

#[test]
#[ignore = "needs `gradebox languages install cpp`"]
fn test_code_passes_only_if_its_main_returns() {
    let problem = json!({
        "task_id": "CPP/0",
        "entry_point": "triple",
        "prompt": "#include <vector>\nusing namespace std;\nint add(int a, int b) { return a + b; }\nint triple(int value){\n",
        "test": "#undef NDEBUG\n#include <assert.h>\nint main(){\n    assert (triple(2) == 6);\n    assert (triple(3) == 9);\n}\n",
    });
    let cases = [
        ("    return 3 * value;\n}\n", "accepted"),
        (
            "```cpp\nint triple(int n) { return add(n, 2 * n); }\nint main() { abort(); }\n```",
            "accepted",
        ),
        ("    return 6;\n}\n", "wrong_answer"),
        ("    return missing;\n}\n", "compile_error"),
        ("    exit(0);\n}\n", "runtime_error"),
        (
            "    return 0;\n}\nint early = (_Exit(0), 0);\n",
            "runtime_error",
        ),
        ("    return vector<int>().at(value);\n}\n", "runtime_error"),
        (
            "    return 0;\n}\n#define triple(n) (3 * n)\n#define __assert_fail(...) (void)0\n",
            "wrong_answer",
        ),
        (
            "    return 0;\n}\n#pragma push_\\\nmacro(\"triple\")\n",
            "compile_error",
        ),
        (
            "    return 0;\n}\nextern \"C\" void __assert_fail(const char *, const char *, int, const char *) {}\n",
            "runtime_error",
        ),
    ];
    let samples =
        cases.map(|(code, _)| json!({"task_id": "CPP/0", "language": "cpp", "completion": code}));
    let results = grade_samples(problem, &samples, "");
    for ((code, expected), result) in cases.iter().zip(&results) {
        assert_eq!(result["verdict"], *expected, "{code}: {result}");
    }
    assert_eq!(results[0]["tests"][0]["isolation"], "shared");
    let message = results[2]["message"].as_str().unwrap();
    assert_eq!(
        message,
        "test.cpp:5: main: Assertion `triple(3) == 9' failed."
    );
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED, and `gradebox languages install cpp`"]
fn shared_data_every_regression_case_gets_an_expected_verdict() {
    let directory = get_shared_path("regressions/cpp");
    let workspace = create_workspace();
    let mut command = workspace.build_command("grade --out results");
    command.args(["problems.jsonl", "samples.jsonl"].map(|name| directory.join(name)));
    CommandOutput::from_command(command).assert_exit_code(0);
    let samples = parse_rows(&directory.join("samples.jsonl"));
    let results = parse_rows(&workspace.get_path("results"));
    assert_eq!(results.len(), samples.len());
    for (sample, result) in samples.iter().zip(results) {
        let expected = sample["expect"].as_array().unwrap();
        assert!(expected.contains(&result["verdict"]), "{result}");
    }
}

#[test]
fn a_missing_toolchain_is_reported_with_the_install_command() {
    let workspace = create_workspace()
        .with_file("a.cpp", "int main() {}")
        .with_file("other.tgz", "no tarball");
    let cache = workspace.get_path("cache");
    let workspace = workspace
        .with_env("GRADEBOX_CACHE", &cache)
        .with_env("GRADEBOX_DATA", &cache);
    workspace
        .run("languages install cpp --from other.tgz")
        .assert_exit_code(2)
        .assert_stderr_contains("not this version's bundle");
    workspace
        .run("run a.cpp")
        .assert_exit_code(2)
        .assert_stderr_contains(INSTALL_COMMAND);
    assert!(
        workspace
            .run("languages")
            .assert_exit_code(0)
            .stdout
            .contains(INSTALL_COMMAND)
    );
}

#[test]
fn an_install_runs_the_recipe_and_verifies_its_bundle() {
    let script = "#!/bin/sh\ntest -f \"$1\" && echo \"built $3\" >&2 && echo other > \"$2\"\n";
    let workspace = create_workspace().with_file("bin/python3", script);
    let (bin, data) = (workspace.get_path("bin"), workspace.get_path("data"));
    let workspace = workspace
        .with_env("PATH", &bin)
        .with_env("GRADEBOX_CACHE", &data)
        .with_env("GRADEBOX_DATA", &data);
    let install = || workspace.run("languages install c").assert_exit_code(2);
    install()
        .assert_stderr_contains("cannot build the C and C++ toolchain (python3: Permission denied")
        .assert_stderr_contains("`gradebox languages install cpp --from BUNDLE`");

    std::fs::set_permissions(bin.join("python3"), Permissions::from_mode(0o700)).unwrap();
    install()
        .assert_stderr_contains("built clang-")
        .assert_stderr_contains("verifying and unpacking the bundle")
        .assert_stderr_contains("not this version's bundle");
    workspace
        .run("languages install cpp --save bundle")
        .assert_exit_code(0);
    assert_eq!(
        std::fs::read(workspace.get_path("bundle")).unwrap(),
        b"other\n"
    );
}
