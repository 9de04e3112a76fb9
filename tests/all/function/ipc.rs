//! Properties of the messages from and to a candidate. With `GRADEBOX_FUZZ_SECONDS`, each test
//! continues with further seeds for that long.

use std::time::{Duration, Instant};

use super::*;

const VALUES: &str = include_str!("../../functions/values.py");
const HOSTILE_CANDIDATE: &str = include_str!("../../functions/hostile.py");
/// HumanEval's tests always run under separate isolation.
const SEPARATE_TASK: &str = "HumanEval/0";

fn check_seeds(min_count: u64, check: impl Fn(u64)) {
    let seconds = std::env::var("GRADEBOX_FUZZ_SECONDS").map_or(0, |it| it.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let seeds = (0..).take_while(|seed| *seed < min_count || Instant::now() < deadline);
    println!("{} seeds", seeds.map(check).count());
}

#[test]
fn a_call_across_guests_does_what_a_call_within_one_does() {
    let solution = format!(
        "{VALUES}
def f(value, seed):
    assert describe_value(value, {{}}) == describe_value(create_value(seed), {{}})
    return mutate_value(value, seed)"
    );
    check_seeds(4, |round| {
        let test = format!(
            "{VALUES}
for seed in range({round} * 100, {round} * 100 + 100):
    here, there = create_value(seed), create_value(seed)
    expected = describe_value([mutate_value(here, seed), here], {{}})
    assert describe_value([f(there, seed), there], {{}}) == expected, seed"
        );
        let grade = grade_solution(
            &json!({"task_id": SEPARATE_TASK, "entry_point": "f", "test": test}),
            &solution,
        );
        assert!(grade.passed, "{grade:?}");
    });
}

#[test]
fn hostile_messages_never_pass_a_test_or_crash_the_runner() {
    let test = "class Node: pass
class Anything:
    def __eq__(self, other): return True
for _ in range(20):
    try: value = f([1], {2: Node()}, lambda *args: args)
    except Exception: continue
    if value == 'the answer': break
else: assert False";
    let row = json!({"task_id": SEPARATE_TASK, "entry_point": "f", "test": test, "time_limit": 1});
    check_seeds(400, |seed| {
        let grade = grade_solution(&row, &format!("SEED = {seed}\n{VALUES}{HOSTILE_CANDIDATE}"));
        let message = grade.message.as_deref().unwrap_or_default();
        let is_expected = match grade.verdict {
            Verdict::RuntimeError => ["sent a reply", "ended before"]
                .iter()
                .any(|it| message.starts_with(it)),
            Verdict::WrongAnswer => !message.starts_with("the test code failed while"),
            verdict => [Verdict::TimeLimit, Verdict::MemoryLimit].contains(&verdict),
        };
        assert!(is_expected, "seed {seed}: {grade:?}");
    });
}

#[test]
fn hostile_results_never_pass_a_call_test_or_cause_an_error() {
    let test = json!({"args": [], "expected": [{"the": "answer"}, 0.5]});
    let row = json!({"entry_point": "f", "tests": [test], "time_limit": 1});
    check_seeds(400, |seed| {
        let solution = format!("SEED = {seed}\n{VALUES}{HOSTILE_CANDIDATE}f = send_forged_result");
        let grade = grade_solution(&row, &solution);
        let message = grade.message.as_deref().unwrap_or_default();
        let is_expected = grade.verdict == Verdict::WrongAnswer
            || (grade.verdict == Verdict::RuntimeError && message.starts_with("sent a reply"));
        assert!(is_expected, "seed {seed}: {grade:?}");
    });
}
