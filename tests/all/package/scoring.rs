//! The aggregation of group scores, and the grading of a package as an ordinary problem.

use std::sync::Arc;

use gradebox::internal::cap_std::{ambient_authority, fs::Dir};
use gradebox::internal::model::{GradeOptions, Problem, Program, StopPolicy, Verdict};
use gradebox::internal::{Config, Grader};

use crate::support::{Workspace, get_grader};

use super::{
    ECHO, FORMAT_2023, create_package, create_sleeping_source, create_source_failing_on,
    join_field, test_source,
};

const TESTS: &[&str] = &[
    "sample/0",
    "secret/a/1",
    "secret/a/2",
    "secret/b/3",
    "secret/b/4",
];

#[test]
fn legacy_groups_follow_their_graders_flags() {
    let root = "on_reject: continue\ngrader_flags: ignore_sample";
    let workspace = create_package("type: scoring", TESTS)
        .with_file("p/data/testdata.yaml", root)
        .with_file(
            "p/data/secret/testdata.yaml",
            "grader_flags: accept_if_any_accepted",
        )
        .with_file(
            "p/data/secret/a/testdata.yaml",
            "on_reject: break\naccept_score: 30\ngrader_flags: min",
        )
        .with_file(
            "p/data/secret/b/testdata.yaml",
            "accept_score: 70\ngrader_flags: avg",
        );
    for (failing_inputs, verdict, points, passed) in [
        ("", "accepted", 100.0, true),
        ("0", "accepted", 100.0, true),
        ("1", "accepted", 70.0, false),
        ("4", "accepted", 65.0, false),
        ("1 4", "wrong_answer", 0.0, false),
    ] {
        let result = test_source(&workspace, &create_source_failing_on(failing_inputs), "");
        assert_eq!(result["verdict"], verdict, "{failing_inputs}");
        assert_eq!(result["points"], points, "{failing_inputs}");
        assert_eq!(result["score"], points / 100.0, "{failing_inputs}");
        assert_eq!(result["passed"], passed, "{failing_inputs}");
    }
    let verdicts = |flags| {
        let result = test_source(&workspace, &create_source_failing_on("1"), flags);
        assert_eq!(result["points"], 70.0);
        join_field(&result["tests"], "verdict")
    };
    assert_eq!(
        verdicts(""),
        "accepted wrong_answer skipped accepted accepted"
    );
    assert_eq!(
        verdicts("--all-tests"),
        "accepted wrong_answer accepted accepted accepted"
    );
    assert_eq!(
        test_source(&workspace, &create_source_failing_on("1"), "--tests public")["passed"],
        true
    );
}

#[test]
fn a_packages_own_grader_and_validator_give_the_points() {
    let validator = "import sys\nopen(sys.argv[3] + 'score.txt', 'w').write(input())\nsys.exit(42)";
    let grader =
        "import sys\nprint('AC', int(sys.argv[1]) * sum(float(it.split()[1]) for it in sys.stdin))";
    let workspace = create_package("type: scoring\nvalidation: custom score", &TESTS[3..])
        .with_file("p/output_validators/v.py", validator)
        .with_file("p/graders/g.py", grader)
        .with_file(
            "p/data/secret/b/testdata.yaml",
            "grading: custom\ngrader_flags: 10",
        );
    assert_eq!(test_source(&workspace, ECHO, "")["points"], 70.0);
    let no_number = test_source(&workspace, "print('nan')", "");
    assert_eq!(no_number["tests"][0]["verdict"], "wrong_answer");
    let workspace = workspace.with_file("p/graders/g.py", "print('fine')");
    assert_eq!(test_source(&workspace, ECHO, "")["verdict"], "error");
}

#[test]
fn format_2023_groups_split_the_remaining_points_and_respect_require_pass() {
    for settings in [
        "score_aggregation: sum\nrequire_pass: [sample, secret/a]",
        "scoring: {aggregation: sum, require_pass: [sample, secret/a]}",
    ] {
        let workspace = create_package(&format!("{FORMAT_2023}type: scoring"), TESTS)
            .with_file("p/data/secret/a/test_group.yaml", "max_score: 20")
            .with_file("p/data/secret/b/test_group.yaml", settings);
        for (failing_inputs, flags, points) in [
            ("", "", 100.0),
            ("3", "", 60.0),
            ("0", "", 20.0),
            ("2", "", 0.0),
            ("2", "--all-tests", 0.0),
        ] {
            let result = test_source(&workspace, &create_source_failing_on(failing_inputs), flags);
            assert_eq!(result["points"], points, "{failing_inputs}");
            assert_eq!(
                result["verdict"] == "accepted",
                failing_inputs.is_empty(),
                "{failing_inputs}"
            );
        }
        let workspace =
            workspace.with_file("p/data/secret/a/test_group.yaml", "require_pass: secret/b");
        workspace
            .run("test it.py p")
            .assert_exit_code(2)
            .assert_stderr_contains("precedes this one");
    }
}

#[test]
fn a_format_2023_validator_gives_a_multiplier_and_thirds_sum_to_the_maximum() {
    let validator = "import sys
open(sys.argv[3] + 'score_multiplier.txt', 'w').write(str(int(input()) / int(open(sys.argv[2]).read())))
sys.exit(42)";
    let workspace = create_package(
        &format!("{FORMAT_2023}type: scoring"),
        &["secret/1", "secret/2", "secret/4"],
    )
    .with_file("p/output_validator/v.py", validator);
    assert_eq!(test_source(&workspace, ECHO, "")["passed"], true);
    let partial = test_source(&workspace, "print(1)", "");
    assert_eq!(
        (&partial["points"], &partial["passed"]),
        (&58.333333.into(), &false.into())
    );
    assert_eq!(
        test_source(&workspace, "print(5)", "")["verdict"],
        "wrong_answer"
    );
}

fn read_problem(workspace: &Workspace) -> Arc<Problem> {
    let path = workspace.get_path("p");
    let dir = Dir::open_ambient_dir(&path, ambient_authority()).unwrap();
    Arc::new(gradebox::internal::dataset::read_package(&dir, &path).unwrap())
}

#[test]
fn the_grader_derives_a_time_limit_from_the_jurys_submissions() {
    // Five times 2.3 s, rounded up, is 12 s: above both the 1 s minimum and the 10 s default.
    let workspace = create_package("", TESTS)
        .with_file("p/submissions/accepted/fast.py", ECHO)
        .with_file(
            "p/submissions/accepted/slow.py",
            create_sleeping_source(2.3),
        );
    let problem = read_problem(&workspace);
    let get_verdict = |seconds, options| {
        let program = Program::python(create_sleeping_source(seconds));
        get_grader()
            .grade(problem.clone(), program, options)
            .wait()
            .unwrap()
            .verdict
    };
    assert_eq!(
        get_verdict(11.9, GradeOptions::default()),
        Verdict::Accepted
    );
    assert_eq!(
        get_verdict(12.1, GradeOptions::default()),
        Verdict::TimeLimit
    );

    // The first accepted submission is the reference solution.
    let relative = GradeOptions {
        relative_time: Some("2x,3s".parse().unwrap()),
        ..GradeOptions::default()
    };
    assert_eq!(get_verdict(2.9, relative.clone()), Verdict::Accepted);
    assert_eq!(get_verdict(3.1, relative), Verdict::TimeLimit);
}

#[test]
fn parallel_tests_change_no_result_of_a_package() {
    let names = ["a/1", "a/2", "a/3", "a/4", "b/5", "b/6", "b/7", "b/8"];
    let names = names.map(|name| format!("secret/{name}"));
    let config = format!("{FORMAT_2023}type: scoring");
    let workspace = create_package(&config, &names.each_ref().map(String::as_str))
        .with_file("p/data/secret/b/test_group.yaml", "score_aggregation: sum");
    // Tests that share their files are run once.
    for extension in ["in", "ans"] {
        let get_path = |name| workspace.get_path(&format!("p/data/secret/{name}.{extension}"));
        std::fs::hard_link(get_path("a/1"), get_path("b/65")).unwrap();
    }
    let problem = read_problem(&workspace);
    let source = "for _ in range(400_000): pass\nit = input()\nassert it != '7'\nprint('?' if it in '36' else it)";
    let graders = [1, 4].map(|jobs| {
        let mut config = Config::with_user_cache();
        config.jobs = jobs;
        Grader::new(config)
    });
    for stop in [StopPolicy::AtFailure, StopPolicy::Never] {
        let mut options = GradeOptions::default();
        (options.stop, options.trace) = (stop, true);
        let [serial, parallel] = graders.each_ref().map(|grader| {
            let job = grader.grade(problem.clone(), Program::python(source), options.clone());
            job.wait().unwrap()
        });
        assert_eq!(parallel, serial);
        assert_eq!(
            (parallel.points, parallel.max_points),
            (Some(30.0), Some(100.0))
        );
        // The first failure has a trace, and the first failure of each verdict has a message.
        let failures = parallel.tests.iter().filter(|test| test.is_failure());
        let details =
            failures.map(|it| (it.evidence.message.is_some(), it.evidence.trace.is_some()));
        assert_eq!(
            Vec::from_iter(details),
            [(true, true), (false, false), (true, false)]
        );
    }
}
