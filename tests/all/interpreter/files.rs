//! Files that go into an interpreter, and come out of one or of a run.

use gradebox::model::{Program, Run};

use super::{create_interpreter, evaluate_cell, get_stderr, run_cell};
use crate::support::get_grader;

const WRITE_FILES: &str = "import os
os.makedirs('out/deep')
for path in ['a.png', 'a[', 'out/b.png', 'out/deep/c.png', 'out/d.txt', '/tmp/e']:
    with open(path, 'w') as file: file.write(path)";

const SELECTIONS: [(&str, &[&str]); 8] = [
    ("out", &["out/b.png", "out/d.txt", "out/deep/c.png"]),
    ("./out/deep/", &["out/deep/c.png"]),
    ("*.png", &["a.png"]),
    ("**/*.png", &["a.png", "out/b.png", "out/deep/c.png"]),
    ("out/?.{png,txt}", &["out/b.png", "out/d.txt"]),
    ("a[", &["a["]),
    ("ou", &[]),
    ("*.csv", &[]),
];

#[test]
fn files_are_selected_by_directory_and_by_pattern() {
    let mut interpreter = create_interpreter();
    evaluate_cell(&mut interpreter, WRITE_FILES);
    for (pattern, expected) in SELECTIONS {
        let mut run = Run::new(Program::python(WRITE_FILES));
        run.fetch = vec![pattern.to_owned(); 2];
        let mut fetched = get_grader().run(run).wait().unwrap().files;
        fetched.dedup();
        assert_eq!(
            fetched,
            interpreter.read_files(pattern).unwrap(),
            "{pattern}"
        );
        assert_eq!(
            Vec::from_iter(fetched.iter().map(|(path, _)| path)),
            expected
        );
        assert!(fetched.iter().all(|(path, contents)| path == contents));
    }
    let listing = serde_json::json!(interpreter.list_files("/tmp").unwrap());
    assert_eq!(listing, serde_json::json!([{"path": "/tmp/e", "size": 6}]));
}

#[test]
fn a_module_that_is_written_between_cells_can_be_imported() {
    let mut interpreter = create_interpreter();
    assert!(
        !run_cell(&mut interpreter, "import package.module")
            .run
            .succeeded()
    );
    interpreter
        .write_file("package/module.py", "x = 5")
        .unwrap();
    assert_eq!(
        evaluate_cell(&mut interpreter, "import package.module\npackage.module.x"),
        "5"
    );
}

#[test]
fn open_files_keep_their_offsets_even_without_a_name() {
    let mut interpreter = create_interpreter();
    interpreter.write_file("a", "0123").unwrap();
    let setup = "import os
a = os.open('a', os.O_RDONLY)
duplicate = os.dup(a)
unlinked = open('b', 'wb+', buffering=0)
unlinked.write(b'gone')
os.remove('b')
os.read(a, 1)";
    assert_eq!(evaluate_cell(&mut interpreter, setup), "b'0'");
    interpreter.write_file("/work/a", "abcd").unwrap();
    let source = "os.read(duplicate, 1), os.read(a, 1), unlinked.seek(0) or unlinked.read()";
    assert_eq!(
        evaluate_cell(&mut interpreter, source),
        "(b'b', b'c', b'gone')"
    );
    assert_eq!(interpreter.list_files(".").unwrap().len(), 1);
}

#[test]
fn a_bad_path_or_an_oversized_file_is_named_and_changes_nothing() {
    let mut interpreter = create_interpreter();
    interpreter.write_file("d/a", "1").unwrap();
    let saved = interpreter.to_bytes().unwrap();
    for (path, expected) in [
        (
            "../x",
            r#"invalid path "../x": it leaves the working directory"#,
        ),
        ("/usr/x", r#"invalid path "/usr/x": /usr is read-only"#),
        ("d/a/b/c", r#"invalid path "d/a/b/c": /work/d/a is a file"#),
        ("a\0", "NUL"),
        (&"x".repeat(5000), "longer than 4,096 bytes"),
        ("d", r#""d" is a directory"#),
        ("new/", r#""new/" is a directory"#),
        ("", r#""" is a directory"#),
    ] {
        let error = interpreter.write_file(path, "").unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let error = interpreter
        .write_file("e/big", vec![0; 256 << 20])
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains(r#""e/big" of 256.0 MiB does not fit"#),
        "{error}"
    );
    assert_eq!(
        interpreter.read_file("b").unwrap_err().to_string(),
        r#"there is no file "b""#
    );
    assert_eq!(interpreter.to_bytes().unwrap(), saved);
}

#[test]
fn the_limits_on_files_cover_the_host_and_all_cells_together() {
    let mut interpreter = create_interpreter();
    interpreter
        .write_file("big", vec![0; (256 << 20) - 10])
        .unwrap();
    let source = "open('NAME', 'wb', buffering=0).write(b'123456')";
    evaluate_cell(&mut interpreter, &source.replace("NAME", "a"));
    let result = run_cell(&mut interpreter, &source.replace("NAME", "b"));
    assert!(get_stderr(&result).contains("No space left"), "{result:?}");
    evaluate_cell(
        &mut interpreter,
        "import os\nfor i in range(4093): os.mkdir(str(i))",
    );
    assert!(interpreter.write_file("c", "").is_err());
    assert!(!run_cell(&mut interpreter, "os.mkdir('c')").run.succeeded());
}
