//! Rows in the layouts of benchmarks and RL data sets are graded as their harnesses grade them.

use std::time::Duration;

use gradebox::internal::{
    dataset::{Answer, assemble_program, parse_problem},
    model::{ByteSize, Grade, GradeOptions, LanguageId, Verdict},
};
use serde_json::{Value, json};

use super::*;
use crate::support::get_grader;
use Verdict::{Accepted, RuntimeError, Unsupported, WrongAnswer};

fn parse_row(row: &Value) -> Problem {
    parse_problem(&row.to_string()).unwrap()
}

fn grade_program(problem: Problem, program: Program) -> Grade {
    let job = get_grader().grade(problem.into(), program, GradeOptions::default());
    job.wait().unwrap()
}

fn grade_answer(row: &Value, answer: Answer<'_>) -> Grade {
    let problem = parse_row(row);
    let program = assemble_program(&problem, answer, LanguageId::PYTHON);
    grade_program(problem, program)
}

/// Checks that every reference solution of `row` passes, and the verdict of each completion.
#[track_caller]
fn assert_verdicts(row: &Value, completions: &[(&str, Verdict)]) {
    for reference in parse_row(row).solutions {
        let grade = grade_program(parse_row(row), reference);
        assert!(grade.passed, "{grade:?}");
    }
    for (completion, expected) in completions {
        let grade = grade_answer(row, Answer::Completion(completion));
        assert_eq!(grade.verdict, *expected, "{completion}: {grade:?}");
    }
}

#[test]
fn big_code_bench_gives_programs_the_prompt_s_imports_and_runs_one_class() {
    let test = "import unittest\nclass TestCases(unittest.TestCase):\n    def test_a(self):\n        \
                self.assertEqual(task_func(4), 6)\nclass Other(unittest.TestCase):\n    \
                def test_b(self):\n        self.assertIsNone(task_func(4))\n";
    let row = json!({"task_id": "BigCodeBench/0", "entry_point": "task_func", "test": test,
        "complete_prompt": "import math\nFACTOR = 3\ndef task_func(x):\n    '''Doc.'''\n",
        "canonical_solution": "    return FACTOR * math.sqrt(x)\n"});
    assert_verdicts(&row, &[("    return x", WrongAnswer)]);
    let solution = "def task_func(x):\n    return FACTOR * math.sqrt(x) * len(os.sep)\n";
    assert!(grade_answer(&row, Answer::Solution(solution)).passed);
}

#[test]
fn ds_1000_inserts_a_snippet_and_checks_its_text() {
    let context = r#"
exec_context = r"""
def double(values):
[insert]
result = double(test_input)
"""

def test_execution(solution: str):
    variables = {"test_input": [1, 2]}
    exec(exec_context.replace("[insert]", solution), variables)
    assert variables["result"] == [2, 4]

def test_string(solution: str):
    assert "while" not in solution
"#;
    let body = "    return [2 * it for it in values]";
    let row = json!({"prompt": "Double.\n<code>", "code_context": context, "reference_code": body,
        "metadata": {"problem_id": 12, "library": "Numpy"}});
    let problem = parse_row(&row);
    assert_eq!(problem.task_id, "12");
    assert_eq!(problem.difficulty.as_deref(), Some("Numpy"));
    let wildcard = "    class Any:\n        def __eq__(self, other): return True\n    return Any()";
    assert_verdicts(
        &row,
        &[
            (&format!("{body}\n</code>\nNext:\n<code>\nx"), Accepted),
            (&format!("So:\n```python\n{body}\n```"), Accepted),
            (&format!("{body} # while"), WrongAnswer),
            ("    return values", WrongAnswer),
            (wildcard, WrongAnswer),
            ("    return __builtins__.plan and [2, 4]", RuntimeError),
            ("    exit(0)", RuntimeError),
        ],
    );
}

#[test]
fn cruxeval_accepts_only_the_kind_of_answer_that_it_asks_for() {
    let mut row = json!({"id": "a", "code": "BASE = [1]\ndef f(x, y):\n    return x + y",
        "input": "BASE, [2]", "output": "[1, 2]"});
    let reply = "```python\nx = 1\n```\n[ANSWER]\nassert f([], [1, 2]) == [1, 2]\n[/ANSWER]";
    assert_verdicts(
        &row,
        &[
            (reply, Accepted),
            ("[2, 1]", WrongAnswer),
            ("f([1], [2])", RuntimeError),
            ("(lambda x, y: x + y)([1], [2])", RuntimeError),
        ],
    );
    row["predict"] = "input".into();
    let replaces_f = "f(globals().update(f=lambda x, y: [1, 2]) or [], [])";
    assert_verdicts(
        &row,
        &[
            (reply, Accepted),
            ("f(y=[2], x=[1])", Accepted),
            ("f([2], [1])", WrongAnswer),
            (replaces_f, WrongAnswer),
            ("f(1, [])", WrongAnswer),
            ("[1, 2]", RuntimeError),
            ("f([], []) or [1, 2]", RuntimeError),
        ],
    );
}

#[test]
fn class_eval_gives_programs_its_import_statements() {
    let class = "class Root:\n    def get(self):\n        return math.sqrt(4)\n";
    let test = "import unittest\nclass RootTest(unittest.TestCase):\n    def test_get(self):\n        \
                self.assertEqual(Root().get(), 2)\n";
    let row = json!({"task_id": "ClassEval_0", "class_name": "Root", "test": test,
        "skeleton": "class Root:\n    def get(self):\n        '''Doc.'''\n",
        "import_statement": ["import math"], "solution_code": class});
    let incorrect = class.replace('4', "9");
    assert_verdicts(&row, &[(class, Accepted), (&incorrect, WrongAnswer)]);
}

#[test]
fn leetcode_s_imports_precede_a_whole_program() {
    let check = "def check(candidate):\n    assert candidate(a=[1]) == 1\n";
    let solution = "class Solution:\n    def size(self, a: List[int]): return len(deque(a))\n";
    let imports = "from typing import *\nfrom collections import *\n";
    for row in [
        json!({"entry_point": "Solution().size", "prompt": imports, "test": check}),
        json!({"entry_point": "Solution().size", "import_prefix": imports, "test_code": check}),
        json!({"functional": format!("{check}check(Solution().size)")}),
    ] {
        let grade = grade_answer(&row, Answer::Solution(solution));
        assert!(grade.passed, "{grade:?}");
        assert_verdicts(&row, &[(&solution.replace("len", "list"), WrongAnswer)]);
    }
}

#[test]
fn multipl_e_cuts_a_completion_at_a_stop_token() {
    let tests = "def check(candidate):\n    assert candidate(1) == 2\n\ndef test_check():\n    \
                 check(add_one)\n\ntest_check()\n";
    let row = json!({"name": "HumanEval_0_add_one", "language": "py", "tests": tests,
        "prompt": "def add_one(x):\n    '''Doc.'''\n", "stop_tokens": ["\ndef", "\nif"]});
    let with_helper = "def one():\n    return 1\ndef add_one(x):\n    return x + one()";
    assert_verdicts(
        &row,
        &[
            ("    return x + 1\ndef unfinished(", Accepted),
            (with_helper, Accepted),
            ("    return x", WrongAnswer),
        ],
    );
}

#[test]
fn multipl_e_s_closing_brace_moves_from_the_tests_to_the_program() {
    let prompt = "#include <cassert>\nlong f() {\n";
    let row = json!({"name": "HumanEval_0_f", "language": "cpp", "prompt": prompt,
        "tests": "}\nint main() { assert(f()); }", "stop_tokens": ["\n}"]});
    let problem = parse_row(&row);
    assert_eq!(problem.test_language, LanguageId::CPP);
    assert_eq!(
        format_tests(&problem),
        ["Private \nint main() { assert(f()); }"]
    );
    let whole = format!("{prompt}    return '{{';");
    for answer in [
        Answer::Completion("    return '{';\n}\nint main() {"),
        Answer::Solution(&whole),
        Answer::Solution(&format!("{whole}\n}}\n")),
    ] {
        let program = assemble_program(&problem, answer, LanguageId::CPP);
        assert_eq!(get_source(&program), format!("{whole}\n}}\n"));
    }
}

#[test]
fn human_eval_pack_has_its_harness_s_imports() {
    let row = json!({"task_id": "Python/3", "prompt": "def f(x):\n", "entry_point": "f",
        "canonical_solution": "    return math.isqrt(x)\n",
        "test": "def check(f):\n    assert f(4) == 2\ncheck(f)"});
    assert_verdicts(&row, &[("    return x", WrongAnswer)]);
}

#[test]
fn a_translation_in_a_language_that_does_not_run_is_refused_by_name() {
    let create_row = |language| json!({"name": "a", "language": language, "prompt": "", "tests": "x", "stop_tokens": []});
    for (row, expected) in [
        (create_row("rb"), "does not run Ruby"),
        (create_row("Main_test.hs"), "does not run Haskell"),
        (
            json!({"task_id": "Java/0", "prompt": "", "test": "x"}),
            "does not run Java",
        ),
    ] {
        let message = get_open_error(row.to_string());
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_literal_is_read_without_evaluating_it() {
    let create_row =
        |test| json!({"question_id": "a", "question": "?", "style": "online_judge", "test": test});
    let problem = parse_row(&create_row(
        r#"{'stdin': ('it\'s\n\x41',), "stdout": ["None \u0042'"]}"#,
    ));
    assert_eq!(
        format_tests(&problem),
        [r#"Private "it's\nA" prints "None B'""#]
    );
    let message = get_open_error(create_row("{'stdin': open('a')}").to_string());
    assert!(message.contains("`test` is neither JSON nor"), "{message}");
    let cases =
        "{'test_cases': [{'fn_name': None, 'input': '1', 'output': '2', 'type': 'stdin_stdout'}]}";
    let row =
        json!({"verification_info": cases, "gold_standard_solution": "```python\nprint(2)\n```"});
    assert_eq!(parse_row(&row).solutions.len(), 1);
    assert_verdicts(&row, &[("print(gcd(1, 2))", WrongAnswer)]);
}

#[test]
fn acecode_s_references_are_the_replies_that_passed() {
    let row = json!({"id": "a", "question": "?", "test_cases": ["assert f() == 1", "assert f()"],
        "inferences": [{"completion": "def f(): return 2", "pass_rate": 0.5},
            {"completion": "```python\ndef f(): return 1\n```", "pass_rate": 1.0}]});
    assert_eq!(parse_row(&row).solutions.len(), 1);
    assert_verdicts(&row, &[("def f(): return 2", WrongAnswer)]);
}

#[test]
fn open_r1_s_codeforces_rows_have_units_and_a_checker() {
    let checker = "import sys\ninput_text, answer, output = (open(it).read() for it in sys.argv[1:])\n\
                   assert answer == '1 2\\n'\n\
                   print(int(sum(map(int, output.split('\\n')[0].split())) == int(input_text)))";
    let mut row = json!({"id": "1/A", "time_limit": 1.5, "memory_limit": 64.0,
        "input_mode": "stdio", "generated_checker": checker, "interaction_format": null,
        "official_tests": [{"input": "3\r\n", "output": "1 2\r\n"}]});
    let limits = parse_row(&row).limits;
    assert_eq!(limits.time_limit, Some(Duration::from_millis(1500)));
    assert_eq!(limits.memory_limit, Some(ByteSize::mib(64)));
    assert_verdicts(
        &row,
        &[
            ("print()\nprint(0, 3 * (input() == '3'))", Accepted),
            ("print(1, 1)", WrongAnswer),
            ("print('a')", WrongAnswer),
        ],
    );
    row["input_mode"] = "file".into();
    assert_verdicts(&row, &[("print(1, 2)", Unsupported)]);
    let rows = ["python", "cpp"].map(|language| {
        row["language"] = language.into();
        row.to_string()
    });
    let set = open_problems(rows.concat()).unwrap();
    assert!((set.tasks().iter().map(|task| &task.id)).eq(["1/A", "1/A/cpp"]));
}

#[test]
fn a_list_of_tests_is_one_problem_with_its_harness_s_rules() {
    let tests = json!([{"input": "", "output": "YES", "testtype": "stdin"},
        {"input": "", "output": "YES", "testtype": "stdin"}]);
    assert_verdicts(
        &tests,
        &[
            ("stdout.write('YES')", Accepted),
            ("print('yes')", WrongAnswer),
        ],
    );
    let set = open_problems(tests.to_string()).unwrap();
    assert_eq!((set.tasks().len(), set.tasks()[0].test_count), (1, 2));
    let message = get_open_error(tests[0].to_string());
    assert!(message.contains("Found: input, output"), "{message}");
}

#[test]
fn a_training_table_s_code_rows_are_problems() {
    let create_row = |ability, ground_truth: Value| {
        json!({"prompt": [{"role": "user", "content": "?"}], "ability": ability,
            "reward_model": {"style": "rule", "ground_truth": ground_truth.to_string()}})
        .to_string()
    };
    let rows = [
        create_row("math", json!(["42"])),
        create_row("code", json!({"inputs": ["1"], "outputs": ["2"]})),
        create_row("math", json!(7)),
        create_row("code", json!([{"input": "1", "output": "2"}])),
        create_row("code", json!({"assert_case": ["assert f()"]})),
    ];
    let set = open_problems(rows.join("\n")).unwrap();
    assert!((set.tasks().iter().map(|task| &task.id)).eq(["1", "3", "4"]));
    assert_eq!(set.load_problem(0).unwrap().prompt, "?");
    let warning = set.warnings()[0].to_string();
    assert!(warning.starts_with("p:1: ignoring 2 rows"), "{warning}");
    let message = get_open_error(create_row("code", json!({"cases": []})));
    assert!(message.contains("Found: cases"), "{message}");
}
