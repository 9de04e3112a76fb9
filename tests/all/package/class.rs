//! `gradebox grade PACKAGE DIRECTORY`.

use super::{ECHO, create_package};
use crate::support::Workspace;

fn read_csv_columns(workspace: &Workspace, columns: &[usize]) -> Vec<String> {
    let mut reader = csv::Reader::from_path(workspace.get_path("class/marks.csv")).unwrap();
    let rows = reader.records().map(|row| {
        let row = row.unwrap();
        Vec::from_iter(columns.iter().map(|column| &row[*column])).join("|")
    });
    rows.collect()
}

const GRADE_COMMAND: &str = "grade p class --csv class/marks.csv";

#[test]
fn each_file_or_directory_gets_a_row_and_none_can_cause_an_error() {
    let workspace = create_package("", &["secret/1"])
        .with_file("class/a.py", ECHO)
        .with_file("class/b/unpacked/solve.py", "import helper\nhelper.echo()")
        .with_file("class/b/unpacked/helper.py", format!("def echo(): {ECHO}"))
        .with_file("class/c/one.py", ECHO)
        .with_file("class/c/two.py", ECHO)
        .with_file("class/d/Main.java", "")
        .with_file("class/e.py", b"\xff\x00")
        .with_file("class/f/main.py", "print(open('answer').read())")
        .with_file("class/.DS_Store", "");
    std::os::unix::fs::symlink("../a.py", workspace.get_path("class/f/answer")).unwrap();
    std::fs::create_dir(workspace.get_path("class/g")).unwrap();
    for _ in 0..2 {
        workspace.run(GRADE_COMMAND).assert_exit_code(0);
        let expected = [
            "a.py|accepted|1",
            "b|accepted|1",
            "c|compile_error|0",
            "d|unsupported|0",
            "e.py|compile_error|0",
            "f|compile_error|0",
            "g|compile_error|0",
        ];
        assert_eq!(read_csv_columns(&workspace, &[0, 2, 3]), expected);
    }
    workspace
        .run("grade p class --csv class/a.py")
        .assert_exit_code(2)
        .assert_stderr_contains("is an input");
    workspace
        .run("grade p class --k 2")
        .assert_exit_code(2)
        .assert_stderr_contains("does not apply");
}

#[test]
fn names_and_messages_stay_text() {
    let workspace = create_package("", &["secret/1"]).with_file(
        "class/=1+1.py",
        "import sys\nsys.exit('@SUM(A1), \"x\"\\x1b')",
    );
    let output = workspace.run(GRADE_COMMAND).assert_exit_code(0);
    assert!(!output.stdout.contains('\x1b'));
    assert_eq!(
        read_csv_columns(&workspace, &[0, 10]),
        [r#"'=1+1.py|'@SUM(A1), "x"\u{1b}"#]
    );
}

#[test]
fn a_validator_that_does_not_compile_counts_against_no_student() {
    let workspace = create_package("validation: custom", &["secret/1"])
        .with_file("p/output_validators/check.py", "if:")
        .with_file("class/a.py", ECHO)
        .with_file("class/b.py", "def");
    workspace
        .run(GRADE_COMMAND)
        .assert_exit_code(3)
        .assert_stderr_contains("check.py does not compile");
    assert_eq!(
        read_csv_columns(&workspace, &[2, 3, 6]),
        ["error||", "error||"]
    );
}

#[test]
#[ignore = "needs `gradebox languages install cpp`"]
fn a_cpp_submission_may_have_several_files() {
    let workspace = create_package("", &["secret/1"])
        .with_file("class/a/one.h", "int one();")
        .with_file("class/a/one.cpp", "int one() { return 1; }")
        .with_file(
            "class/a/solve.cc",
            "#include <cstdio>\n#include \"one.h\"\nint main() { printf(\"%d\", one()); }",
        );
    workspace.run(GRADE_COMMAND).assert_exit_code(0);
    assert_eq!(read_csv_columns(&workspace, &[1, 2]), ["cpp|accepted"]);
}
