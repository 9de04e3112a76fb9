//! Reading Kattis packages, and the error messages for invalid ones.

use super::{ECHO, FORMAT_2023, create_package, create_sleeping_source, join_field, test_source};
use crate::support::create_workspace;

#[test]
fn tests_run_in_lexicographic_order_with_no_tolerance_unless_flagged() {
    let command = create_package(
        "",
        &["secret/2", "secret/10", "sample/1", "invalid_input/3"],
    );
    let result = test_source(&command, ECHO, "");
    assert_eq!(
        join_field(&result["tests"], "name"),
        "sample/1 secret/10 secret/2"
    );
    let near = "print(float(input()) + 0.01)";
    assert_eq!(
        test_source(&command, "print(float(input()))", "")["verdict"],
        "wrong_answer"
    );
    assert_eq!(
        test_source(&command, near, "--tolerance 0.1")["verdict"],
        "accepted"
    );
    let flags = "output_validator_flags: float_absolute_tolerance 0.1";
    let command = command.with_file("p/data/sample/testdata.yaml", flags);
    let verdicts = join_field(&test_source(&command, near, "")["tests"], "verdict");
    assert_eq!(verdicts, "accepted wrong_answer skipped");
}

#[test]
fn files_as_windows_saves_them_give_the_same_result() {
    let config =
        "\u{feff}validator_flags: space_change_sensitive\r\n\r\nlimits:\r\n  memory: 64\r\n";
    let command = create_package(config, &[])
        .with_file("p/data/secret/a.IN", "\u{feff}x\r\n")
        .with_file("p/data/secret/a.ANS", "\u{feff}x\r\n");
    assert_eq!(test_source(&command, ECHO, "")["verdict"], "accepted");
    assert_eq!(
        test_source(&command, "print('x ')", "")["verdict"],
        "wrong_answer"
    );
    assert_eq!(
        test_source(&command, "'x' * 10**8", "")["verdict"],
        "memory_limit"
    );
}

#[test]
fn a_test_gives_its_arguments_and_files_and_the_package_its_driver_and_constants() {
    let driver = "import sys, it\nprint(it.f(sys.argv[1] + open('more.txt').read() + '{{end}}'))";
    let command = create_package(
        &format!("{FORMAT_2023}constants: {{end: 3}}"),
        &["secret/123"],
    )
    .with_file("p/data/secret/123.yaml", "args: [1]")
    .with_file("p/data/secret/123.files/more.txt", "2")
    .with_file("p/include/python3/main.py", driver);
    assert_eq!(test_source(&command, "f = str", "")["verdict"], "accepted");
}

#[test]
fn a_submission_that_the_package_disallows_is_a_compile_error() {
    for (config, expected) in [
        ("languages: [cpp]", "does not allow python"),
        ("limits: {code: 1}", "larger than the limit"),
    ] {
        let long = format!("{ECHO}{}", "\n".repeat(2000));
        let result = test_source(&create_package(config, &["secret/1"]), &long, "");
        assert_eq!(result["verdict"], "compile_error");
        assert!(result["message"].as_str().unwrap().contains(expected));
    }
}

#[test]
fn a_missing_time_limit_follows_the_slowest_accepted_submission() {
    let command = create_package("limits: {time_multiplier: 3}", &["secret/1"])
        .with_file("p/submissions/accepted/quick.py", ECHO)
        .with_file(
            "p/submissions/accepted/slow.py",
            create_sleeping_source(0.7),
        )
        .with_file("p/submissions/accepted/Other.java", "class Other {}")
        .with_file(
            "p/submissions/wrong_answer/slower.py",
            create_sleeping_source(9.0),
        );
    let result = test_source(&command, &create_sleeping_source(2.9), "");
    assert_eq!(result["verdict"], "accepted");
    assert_eq!(result["time_limit"], 3.0);
    assert_eq!(
        test_source(&command, &create_sleeping_source(3.1), "")["verdict"],
        "time_limit"
    );
    assert_eq!(
        test_source(&command, &create_sleeping_source(3.1), "--time-limit 4")["verdict"],
        "accepted"
    );
    let command = command.with_file("p/domjudge-problem.ini", "name=p\ntimelimit='1.5'\n");
    assert_eq!(
        test_source(&command, &create_sleeping_source(2.0), "")["verdict"],
        "time_limit"
    );
}

#[test]
fn a_broken_package_is_refused_with_its_file_and_the_cause() {
    let config = "problem.yaml";
    let group = "data/secret/testdata.yaml";
    let alias_bomb = (1..12).fold("a0: &a0 [x]\n".to_owned(), |text, n| {
        format!(
            "{text}a{n}: &a{n} [{}]\n",
            format!("*a{},", n - 1).repeat(9)
        )
    });
    let long_alias = format!("a: &a {}\nb: [{}]", "x".repeat(500_000), "*a,".repeat(9000));
    for (file, contents, expected) in [
        (config, "name: a\nlimits: [1,\n", "the YAML is not valid"),
        (config, &alias_bomb, "the YAML is not valid"),
        (config, &long_alias, "the YAML is not valid"),
        (config, &"[".repeat(10_000), "the YAML is not valid"),
        (config, &" ".repeat(2 << 20), "larger than the limit"),
        (
            config,
            "\nlimits:\n  memory: lots",
            ":3: `limits.memory` is \"lots\"",
        ),
        (
            config,
            "limits: {time_limit: -1}",
            "`limits.time_limit` is -1",
        ),
        (config, "memory: 64", "belongs under `limits`"),
        (
            config,
            "validator_flag: case_sensitive",
            "did you mean `validator_flags`",
        ),
        (config, "validator_flags: float_tolerance", "has no number"),
        (
            config,
            "problem_format_version: 1999",
            "expected one of legacy",
        ),
        (
            config,
            "type: [scoring, multi-pass]",
            "multi-pass validation",
        ),
        (config, "type: submit-answer", "submit-answer problems"),
        (
            group,
            "output_validator_flags: exact",
            "has no flag \"exact\"",
        ),
        (group, "grader_flags: median", "\"median\""),
        (
            group,
            "range: 5 1",
            "`range` is \"5 1\": expected a minimum",
        ),
        (group, "static_validation_score: 5", "static validation"),
        ("data/secret/2.in", "", "no .ans file"),
        ("data/secret/2.ans", "", "no .in file"),
        (
            "submissions/submissions.yaml",
            "accepted: {permitted: [OK]}",
            "expected one of AC",
        ),
    ] {
        let command = create_package("", &["secret/1"]).with_file("it.py", ECHO);
        let command = command.with_file(&format!("p/{file}"), contents);
        command
            .run("test it.py p")
            .assert_exit_code(2)
            .assert_stderr_contains(&format!("p/{file}"))
            .assert_stderr_contains(expected);
    }
    for (file, expected) in [
        ("README.md", "this directory has none"),
        ("v/build", "build and run scripts"),
        ("V.java", "does not run Java"),
    ] {
        let command = create_package("validation: custom", &["secret/1"]);
        let command = command.with_file(&format!("p/output_validators/{file}"), "");
        command
            .run("verify p")
            .assert_exit_code(2)
            .assert_stderr_contains("p/output_validators")
            .assert_stderr_contains(expected);
    }
    create_package("", &["sample/1"])
        .run("verify p")
        .assert_exit_code(2)
        .assert_stderr_contains("p/data/secret");
    create_workspace()
        .with_file("p.kpp", "PK")
        .run("verify p.kpp")
        .assert_exit_code(2)
        .assert_stderr_contains("ZIP");
}

#[test]
fn links_are_followed_within_the_package_only() {
    let command = create_package("", &["secret/1"]).with_file("outside", "1\n");
    let link = |to, name| std::os::unix::fs::symlink(to, command.get_path(name)).unwrap();
    link("secret", "p/data/sample");
    assert_eq!(
        join_field(&test_source(&command, ECHO, "")["tests"], "name"),
        "sample/1 secret/1"
    );
    link("1.ans", "p/data/secret/2.ans");
    link("../../../outside", "p/data/secret/2.in");
    command
        .run("test it.py p")
        .assert_exit_code(2)
        .assert_stderr_contains("2.in: cannot be read");
}

#[test]
#[ignore = "needs the data sets in GRADEBOX_SHARED"]
fn shared_data_packages_reproduce_their_contest_verdicts() {
    let sum = "print(sum(eval('*'.join(input().split())) for _ in range(int(input()))) + ";
    let command = create_workspace()
        .with_file("near.py", format!("{sum} 0.0004)"))
        .with_file("far.py", format!("{sum} 0.002)"))
        .with_file("odd.py", "print(*open(0).read().split()[1::2])")
        .with_file("five.py", "print(*open(0).read().split()[1:6:2])");
    let packages = crate::support::get_shared_path("kattis")
        .display()
        .to_string();
    let test = |it, name| command.run(&format!("test {it} {packages}/{name} --json"));
    test("near.py", "qaly").assert_exit_code(0);
    test("far.py", "qaly").assert_exit_code(1);
    assert_eq!(
        test("odd.py", "oddecho").assert_exit_code(0).parse_json()["points"],
        100.0
    );
    assert_eq!(
        test("five.py", "oddecho").assert_exit_code(1).parse_json()["points"],
        50.0
    );
}
