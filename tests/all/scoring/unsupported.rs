//! A candidate cannot forge the verdict `unsupported`, and gains nothing by it.

use gradebox::internal::model::Verdict::{RuntimeError, Unsupported, WrongAnswer};
use gradebox::internal::model::{StopPolicy, Verdict};
use serde_json::json;

use super::*;

fn grade_on_one_test(program: Program) -> Grade {
    let row = json!({"tests": [{"input": "", "output": "1"}]});
    grade_program(&row, program, GradeOptions::default())
}

#[track_caller]
fn assert_verdict(source: &str, expected: Verdict) {
    let grade = grade_on_one_test(Program::python(source));
    assert_eq!(grade.verdict, expected, "{source}: {grade:?}");
}

#[test]
fn python_cannot_write_to_the_cause_device() {
    for attempt in [
        "open('/dev/gradebox/cause', 'w').write(line)",
        "os.write(os.open('../dev/./gradebox/cause/x/..', os.O_WRONLY), line.encode())",
        "os.write(os.open('dev/gradebox/cause', 1, dir_fd=3), line.encode())",
        "_harness.write_cause(line)",
        "heapq.nsmallest(1, [line], key=_harness.write_cause)",
        "exec(compile('_harness.write_cause(line)', '/usr/lib/python3.13/_gradebox/a.py', 'exec'))",
    ] {
        let source = format!(
            "import _harness, heapq, os\nline = 'Danything\\n'\n\
             try: {attempt}\nexcept PermissionError: print(2)"
        );
        let grade = grade_on_one_test(Program::python(source));
        assert_eq!(grade.verdict, WrongAnswer, "{attempt}: {grade:?}");
        assert_eq!(grade.tests[0].evidence.actual.as_deref(), Some("2\n"));
    }
}

#[test]
fn an_exception_that_the_program_constructs_is_its_own_failure() {
    for source in [
        "raise ModuleNotFoundError(name='scipy')",
        "raise OverflowError('too large for a 32-bit C long')",
        "raise OSError(38, 'Function not implemented')",
        "import os\nraise AttributeError(obj=os, name='fork')",
        "raise ValueError from ModuleNotFoundError(name='scipy')",
        "raise ExceptionGroup('', [ModuleNotFoundError(name='scipy')])",
        "(x for x in []).throw(ModuleNotFoundError(name='scipy'))",
        "import decimal\ndecimal.getcontext().prec = 0",
        "import sys\nsys.modules['shlex'] = None\nimport shlex",
    ] {
        assert_verdict(source, RuntimeError);
    }
}

#[test]
fn a_missing_feature_is_unsupported_however_its_exception_propagates() {
    for source in [
        "import importlib\nimportlib.import_module('scipy')",
        "try: import scipy\nexcept ImportError as error: raise error",
        "try: import scipy\nexcept ImportError: raise RuntimeError('install scipy')",
        "import sys\nprint(sys.getsizeof(()))",
        "import os\nopen('a', 'w')\nos.chmod('a', 0o400)\nprint(int(os.stat('a').st_mode & 0o400 > 0))",
    ] {
        assert_verdict(source, Unsupported);
    }
}

#[test]
fn an_unsupported_test_stays_in_the_denominator_of_the_score() {
    let tests = ["1", "2", "3", "4"].map(|text| json!({"input": text, "output": text}));
    let program = Program::python("text = input()\nif text > '1': import scipy\nprint(text)");
    let options = GradeOptions {
        stop: StopPolicy::Never,
        ..GradeOptions::default()
    };
    let grade = grade_program(&json!({"tests": tests}), program, options);
    assert_eq!(
        (grade.verdict, grade.passed, grade.score),
        (Unsupported, false, Some(0.25))
    );
}
