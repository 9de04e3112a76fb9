//! The JIT compiler's switch, its determinism and its prices. tests/generated has its fuzzer.

use serde_json::{Value, json};

use crate::support::{create_workspace, run_python};

/// A program with loops, calls, indexing and a reduction, which runs long enough to be compiled.
const HOT_PROGRAM: &str = "\
def mix(a, b):
    return (a * 31 + b) % 1000003
table = [0] * 1000
for i in range(600000):
    table[i % 1000] = max(table[i % 1000], mix(i, table[i % 7]))
print(sum(value % 10 for value in table for _ in range(300)))
";

fn run_with_jit_mode(mode: &str) -> Value {
    let workspace = create_workspace().with_file("hot.py", HOT_PROGRAM);
    let output = workspace
        .with_env("GRADEBOX_JIT", mode)
        .run("run hot.py --json");
    output.assert_exit_code(0).parse_json()
}

#[test]
fn compiled_code_has_the_output_and_about_the_fuel_of_the_interpreter() {
    let interpreted = run_with_jit_mode("off");
    for mode in ["on", "eager"] {
        let compiled = run_with_jit_mode(mode);
        assert_eq!(compiled["stdout"], interpreted["stdout"]);
        let ratio = compiled["fuel"].as_f64().unwrap() / interpreted["fuel"].as_f64().unwrap();
        assert!(
            ratio != 1.0 && (0.85..1.15).contains(&ratio),
            "{mode}: {ratio}"
        );
    }
}

#[test]
fn fuel_does_not_depend_on_whether_compiled_code_was_cached() {
    let [first, second] = [(); 2].map(|()| run_python(HOT_PROGRAM));
    assert!(first.succeeded());
    assert_eq!((first.fuel, first.memory), (second.fuel, second.memory));
}

#[test]
fn results_do_not_depend_on_the_job_count() {
    let problem = json!({"task_id": "t", "tests": vec![json!({"input": "", "output": "0"}); 2]});
    let sample = json!({"task_id": "t", "solution": HOT_PROGRAM});
    let workspace = create_workspace()
        .with_file("problems.jsonl", format!("{problem}\n"))
        .with_file("samples.jsonl", format!("{sample}\n{sample}\n"));
    let [one, many] = [1, 4].map(|jobs| {
        let options = format!("--run-duplicates --all-tests --jobs {jobs} --out {jobs}.jsonl");
        let command = format!("grade problems.jsonl samples.jsonl {options}");
        workspace.run(&command).assert_exit_code(0);
        std::fs::read_to_string(workspace.get_path(&format!("{jobs}.jsonl"))).unwrap()
    });
    assert!(one.contains("wrong_answer"), "{one}");
    assert_eq!(one, many);
}

#[test]
fn an_invalid_mode_is_rejected_with_the_variables_name() {
    let workspace = create_workspace().with_file("hot.py", HOT_PROGRAM);
    let output = workspace.with_env("GRADEBOX_JIT", "yes").run("run hot.py");
    assert_ne!(output.status, 0);
    output.assert_stderr_contains("GRADEBOX_JIT: expected on, off, eager or count");
}
