//! Directories of `.in` files with their answers.

use gradebox::internal::dataset::{is_test_directory, read_test_directory};

use super::*;

#[test]
fn tests_come_in_natural_order_from_every_subdirectory() {
    let dir = create_directory(&[
        ("t/secret/10.in", "c"),
        ("t/secret/10.out", "C"),
        ("t/secret/2.IN", "\u{feff}b"),
        ("t/secret/2.Ans", "B"),
        ("t/sample/1.in", "a"),
        ("t/sample/1.ans", "A"),
        ("t/notes.txt", ""),
        ("t/._1.in", ""),
    ]);
    let problem = read_test_directory(&dir, "t").unwrap();
    assert_eq!(
        format_tests(&problem),
        [
            r#"Public "a" prints "A""#,
            r#"Private "b" prints "B""#,
            r#"Private "c" prints "C""#
        ]
    );
    assert!(
        problem
            .tests
            .iter()
            .map(|test| test.name.as_deref().unwrap())
            .eq(["sample/1", "secret/2", "secret/10"])
    );
    assert!(is_test_directory(&dir, ".") && !is_test_directory(&dir, "t/notes.txt"));
}

#[test]
fn an_unpaired_file_is_an_error() {
    for (extra, expected) in [
        ("2.in", "2.in: there is no .ans or .out"),
        ("2.ans", "2.ans: there is no .in"),
        ("1.out", "1.out: duplicates 1.ans in the same test"),
    ] {
        let message = read_test_directory(
            &create_directory(&[("1.in", ""), ("1.ans", ""), (extra, "")]),
            ".",
        )
        .unwrap_err()
        .to_string();
        assert!(message.starts_with(expected), "{message}");
    }
    assert!(
        read_test_directory(&create_directory(&[("a.txt", "")]), ".")
            .unwrap_err()
            .to_string()
            .contains("no .in files")
    );
}

#[test]
fn a_loop_of_links_is_an_error() {
    let dir = create_directory(&[("1.in", ""), ("1.ans", "")]);
    dir.symlink(".", "again").unwrap();
    assert!(
        read_test_directory(&dir, ".")
            .unwrap_err()
            .to_string()
            .contains("loop of links")
    );
}

#[test]
fn text_that_is_not_utf8_is_refused_by_file_name() {
    for (contents, expected) in [
        (&b"\xff\xfea\0\r\0\n\0"[..], "the text is UTF-16"),
        (b"\0a\0\n", "the text is UTF-16"),
        (b"a\ncaf\xe9\n", "line 2 has the byte 0xe9"),
    ] {
        for (name, other) in [("1.out", "1.in"), ("1.in", "1.out")] {
            let dir = create_directory(&[(name, contents), (other, b"a")]);
            let message = read_test_directory(&dir, ".").unwrap_err().to_string();
            assert!(
                message.starts_with(&format!("{name}: {expected}")),
                "{message}"
            );
        }
    }
    let binary = b"\x89PNG\0\x01";
    let problem = read_test_directory(
        &create_directory(&[("1.in", binary), ("1.out", binary)]),
        ".",
    )
    .unwrap();
    assert_eq!(problem.tests.len(), 1);
}

#[test]
fn only_links_that_stay_inside_or_lead_to_a_blob_are_followed() {
    for (directory, target, is_followed) in [
        ("a/tests", "1.ans", true),
        ("a/tests", "../secret", false),
        ("a/tests", "../../../outside", false),
        ("a/tests", "../blobs/1f", false),
        ("a/snapshots/main", "../../blobs/1f", true),
        ("a/snapshots/main", "../../secret", false),
        ("a/snapshots/main", "../../blobs/../secret", false),
    ] {
        let answer = format!("{directory}/1.ans");
        let dir = create_directory(&[(&*answer, ""), ("a/secret", ""), ("a/blobs/1f", "")]);
        dir.symlink(target, format!("{directory}/1.in")).unwrap();
        let error = read_test_directory(&dir, directory).err();
        assert_eq!(error.is_none(), is_followed, "{target}: {error:?}");
        if !is_followed {
            for error in [error, ProblemSet::open(&dir, directory).err()] {
                let message = error.unwrap().to_string();
                assert!(message.contains("1.in: the symbolic link"), "{message}");
            }
        }
    }
}

#[test]
fn a_directory_with_no_known_file_names_what_it_has() {
    let dir = create_directory(&[("t/input1.txt", ""), ("t/output1.txt", "")]);
    let message = ProblemSet::open(&dir, "t").unwrap_err().to_string();
    assert!(
        message.contains("(found: t/input1.txt, t/output1.txt)"),
        "{message}"
    );
}
