//! A toy language that exists only in the test build. This module and one line in the registry are
//! all that adds it.
//!
//! A program is a list of words in reverse Polish notation, and `#` starts a comment. A number
//! pushes itself, `read` pushes the next number of stdin, `+` and `*` combine the top two values,
//! and `print` writes the top value. It is compiled to the WebAssembly text format. As a function,
//! it reads its arguments and prints its result.

use std::sync::Arc;

use crate::language::definition::{Language, LanguageMetadata};
use crate::language::executable::{CompileResult, Executable, WasiCommand, create_compile_error};
use crate::language::function_server::FunctionServer;
use crate::language::masking::{Masker, Token};
use crate::language::syntax::Syntax;
use crate::model::{Fault, LanguageId, Limits, Problem, Program};
use crate::sandbox::{GuestSpec, Worker};

const METADATA: LanguageMetadata = LanguageMetadata {
    id: LanguageId::new("calculator", u8::MAX),
    title: "Calculator",
    aliases: &["rpn"],
    extensions: &["calc"],
    version: "1",
    fuel_rate: WasiCommand::FUEL_RATE,
    self_test_source: "6 7 * print",
};

/// Reads and writes decimal numbers through a buffer of one byte at address 16. `$open` replaces
/// stdin and stdout with a function server's devices, if they exist.
const RUNTIME: &str = r#"
  (import "wasi_snapshot_preview1" "fd_read" (func $fd_read (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "path_open"
    (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 20) "\00\00\00\00\01\00\00\00")
  (data (i32.const 32) "dev/gradebox/incoming")
  (data (i32.const 64) "dev/gradebox/outgoing")
  (func $open (param $path i32) (param $rights i64) (param $fd_address i32)
    (drop (call $path_open (i32.const 3) (i32.const 0) (local.get $path) (i32.const 21) (i32.const 0)
      (local.get $rights) (i64.const 0) (i32.const 0) (local.get $fd_address))))
  (func $start
    (call $open (i32.const 32) (i64.const 2) (i32.const 20))
    (call $open (i32.const 64) (i64.const 64) (i32.const 24)))
  ;; A function server's reply ends with a newline.
  (func $finish
    (if (i32.ne (i32.load (i32.const 24)) (i32.const 1)) (then (call $write_byte (i64.const 10)))))
  (func $write_byte (param $byte i64)
    (i64.store8 (i32.const 16) (local.get $byte))
    (drop (call $fd_write (i32.load (i32.const 24)) (i32.const 0) (i32.const 1) (i32.const 8))))
  (data (i32.const 0) "\10\00\00\00\01\00\00\00")
  (func $read (result i64) (local $value i64) (local $digit i64) (local $has_digit i32)
    (loop $next_digit
      (i32.store8 (i32.const 16) (i32.const 0))
      (drop (call $fd_read (i32.load (i32.const 20)) (i32.const 0) (i32.const 1) (i32.const 8)))
      (local.set $digit (i64.sub (i64.load8_u (i32.const 16)) (i64.const 48)))
      (if (i64.lt_u (local.get $digit) (i64.const 10)) (then
        (local.set $value (i64.add (i64.mul (local.get $value) (i64.const 10)) (local.get $digit)))
        (local.set $has_digit (i32.const 1))
        (br $next_digit)))
      (br_if $next_digit (i32.gt_u (i32.load (i32.const 8)) (local.get $has_digit))))
    (local.get $value))
  (func $print (param $value i64)
    (if (i64.ge_u (local.get $value) (i64.const 10))
      (then (call $print (i64.div_u (local.get $value) (i64.const 10)))))
    (call $write_byte (i64.add (i64.rem_u (local.get $value) (i64.const 10)) (i64.const 48))))"#;

pub struct Calculator;

impl Language for Calculator {
    fn get_metadata(&self) -> &LanguageMetadata {
        &METADATA
    }

    fn compile(
        &self,
        worker: &Worker<'_>,
        program: &Program,
        _preamble: &str,
    ) -> Result<CompileResult, Fault> {
        let code = self.mask_source(&String::from_utf8_lossy(&program.source));
        match code.split_whitespace().map(translate_word).collect() {
            Ok::<String, _>(body) => {
                let body = format!("call $start {body} call $finish");
                let module = format!(r#"(module {RUNTIME} (func (export "_start") {body}))"#);
                let command = WasiCommand::compile(worker, &program.name, module.as_bytes())?;
                Ok(command.map(|command| Arc::new(Calculation(command)) as _))
            }
            Err(message) => Ok(Err(create_compile_error(message))),
        }
    }
}

struct Calculation(Arc<dyn Executable>);

impl Executable for Calculation {
    fn create_command(&self, args: &[String], limits: Limits) -> GuestSpec {
        self.0.create_command(args, limits)
    }

    fn get_function_server(&self) -> Option<&dyn FunctionServer> {
        Some(self)
    }

    fn get_size_bytes(&self) -> usize {
        self.0.get_size_bytes()
    }
}

impl FunctionServer for Calculation {
    fn create_server_command(&self, _: &Problem, limits: Limits, _: bool) -> GuestSpec {
        self.create_command(&[], limits)
    }
}

impl Syntax for Calculator {
    fn create_masker(&self) -> Masker {
        Masker::new(|line| Some(Token::LineComment.start_at(line.find('#')?, 1)))
    }
}

fn translate_word(word: &str) -> Result<String, String> {
    match word {
        "+" => Ok("i64.add ".into()),
        "*" => Ok("i64.mul ".into()),
        "read" | "print" => Ok(format!("call ${word} ")),
        _ if word.parse::<u32>().is_ok() => Ok(format!("i64.const {word} ")),
        _ => Err(format!("unknown word `{word}`")),
    }
}

mod tests {
    use std::ops::ControlFlow;
    use std::sync::Arc;

    use cap_std::ambient_authority;
    use cap_tempfile::TempDir;
    use serde_json::{Value, json};

    use crate::batch::grade_many;
    use crate::dataset::{ProblemSet, ProgramHints, Samples, parse_problem, read_program};
    use crate::model::{Grade, GradeOptions, Program, Verdict};
    use crate::{Config, Grader};

    /// Writes a problems file with `problem` and a samples file with `replies`, and grades them.
    fn grade_replies(problem: Value, replies: &[&str]) -> Vec<Grade> {
        let task_id = problem["task_id"].as_str().unwrap();
        let rows = replies.iter().map(|reply| {
            json!({"task_id": task_id, "language": "RPN", "completion": reply}).to_string() + "\n"
        });
        let directory = TempDir::new(ambient_authority()).unwrap();
        (directory.write("samples.jsonl", String::from_iter(rows))).unwrap();
        (directory.write("problems.jsonl", problem.to_string())).unwrap();
        let problems = Arc::new(ProblemSet::open(&directory, "problems.jsonl").unwrap());
        let samples = Samples::open(&directory, "samples.jsonl", problems.clone()).unwrap();
        let problem = problems.get(task_id).unwrap().unwrap();
        let pairs = Vec::from_iter(
            samples
                .iter()
                .map(|it| (problem.clone(), it.unwrap().program)),
        );
        let on_progress = |_| ControlFlow::Continue(());
        grade_many(
            &Grader::default(),
            &pairs,
            &GradeOptions::default(),
            on_progress,
        )
        .unwrap()
    }

    #[test]
    fn replies_in_a_samples_file_are_graded_on_stdin_tests() {
        let problem = json!({"task_id": "add", "tests": [
            {"input": "2 2\n", "output": "4\n"},
            {"input": "1200 34\n", "output": "1234\n"},
        ]});
        let grades = grade_replies(
            problem,
            &[
                "Add them:\n```calculator\nread read # A fence, ```, in a comment.\n+ print\n```\n\
                 In Python:\n```python\nprint(sum(map(int, input().split())))\n```",
                "```rpn\nread read * print\n```",
                "```calculator\nread read plus print\n```",
            ],
        );
        let verdicts = Vec::from_iter(grades.iter().map(|grade| grade.verdict));
        let expected = [
            Verdict::Accepted,
            Verdict::WrongAnswer,
            Verdict::CompileError,
        ];
        assert_eq!(verdicts, expected);
        assert_eq!(grades[1].tests[0].verdict, Verdict::Accepted);
        assert!(grades[1].message.as_ref().unwrap().contains("40800"));
        assert_eq!(grades[2].message.as_deref(), Some("unknown word `plus`"));
    }

    #[test]
    fn its_functions_are_compared_with_expected_values_and_with_a_python_reference() {
        let tests = json!([{"args": [2, 2], "expected": 4.0}, {"args": [1200, 34]}]);
        let reference = "def add(a, b): return a + b";
        let problem =
            json!({"task_id": "add", "entry_point": "add", "tests": tests, "solution": reference});
        let replies =
            ["read read + print", "read read * print"].map(|code| format!("```rpn\n{code}\n```"));
        let grades = grade_replies(problem, &replies.each_ref().map(String::as_str));
        let verdicts = Vec::from_iter(grades.iter().map(|grade| grade.verdict));
        assert_eq!(verdicts, [Verdict::Accepted, Verdict::WrongAnswer]);
        let failure = &grades[1].tests[1].evidence;
        assert_eq!(failure.message.as_deref(), Some("expected 1234, got 40800"));
        assert_eq!(failure.input.as_deref(), Some("add(1200, 34)"));
    }

    #[test]
    fn test_code_in_it_is_not_run_by_another_languages_runner() {
        let mut problem = parse_problem(r#"{"tests": [{"code": "assert True"}]}"#).unwrap();
        problem.test_language = "calculator".parse().unwrap();
        let grader = Grader::new(Config::with_user_cache());
        let job = grader.grade(problem.into(), Program::python(""), GradeOptions::default());
        assert_eq!(job.wait().unwrap().verdict, Verdict::CompileError);
    }

    #[test]
    fn its_extension_selects_the_main_file_of_a_directory() {
        let directory = TempDir::new(ambient_authority()).unwrap();
        directory.write("notes.txt", "").unwrap();
        directory.write("sum.calc", "1 2 + print").unwrap();
        let program = read_program(&directory, ".", &ProgramHints::default()).unwrap();
        assert_eq!(
            (program.language.name(), &*program.name),
            ("calculator", "sum.calc")
        );
    }

    #[test]
    fn it_passes_the_self_test_of_doctor() {
        let language = "calculator".parse().unwrap();
        Grader::default().run_self_test(language).wait().unwrap();
    }
}
