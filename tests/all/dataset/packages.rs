//! Kattis packages as the problems of a set, and submissions as its samples.

use gradebox::internal::dataset::{ErrorKind, Samples, read_class};

use super::*;

/// Adds a package with one secret test at `path`.
fn add_package(dir: &TempDir, path: &str, config: &str) {
    dir.create_dir_all(format!("{path}/data/secret")).unwrap();
    for (name, contents) in [
        ("problem.yaml", config),
        ("data/secret/1.in", "1"),
        ("data/secret/1.ans", "2"),
    ] {
        dir.write(format!("{path}/{name}"), contents).unwrap();
    }
}

fn list_task_ids(set: &ProblemSet) -> Vec<&str> {
    set.tasks().iter().map(|task| &*task.id).collect()
}

#[test]
fn each_package_of_a_directory_is_a_task_named_after_its_directory() {
    let dir = create_directory(&[
        ("contest/contest.json", r#"{"id": "finals"}"#),
        ("contest/extra.jsonl", ADD_ROW),
        ("contest/p2/attachments/example.json", "{"),
    ]);
    add_package(&dir, "contest/p10", "");
    add_package(&dir, "contest/p2", "colour: red");
    add_package(&dir, "contest/day2/p1", "");
    let set = ProblemSet::open(&dir, "contest").unwrap();
    assert_eq!(list_task_ids(&set), ["p1", "add", "p2", "p10"]);
    assert_eq!(
        Vec::from_iter(set.warnings().iter().map(Error::to_string)),
        [
            "contest/contest.json: ignoring this file beside the problems' directories: its rows are not problems",
            "contest/p2: problem.yaml: ignoring unknown key colour",
        ]
    );
    let single = ProblemSet::open(&dir, "contest/p2").unwrap();
    assert_eq!(
        load_all_problems(&single),
        [set.get("p2").unwrap().unwrap()]
    );

    let get_error = || ProblemSet::open(&dir, "contest").unwrap_err().to_string();
    add_package(&dir, "contest/day3/p1", "");
    assert!(get_error().contains("\"p1\" is already defined at contest/day2/p1"));
    add_package(&dir, "contest/a", "limits: {memory: lots}");
    assert!(get_error().starts_with("contest/a/problem.yaml:1: `limits.memory` is \"lots\""));
}

#[test]
fn a_fingerprint_depends_on_the_contents_and_not_on_the_parent_directory() {
    let dir = create_directory::<&str>(&[]);
    add_package(&dir, "a/p", "");
    add_package(&dir, "b/p", "");
    let get_fingerprint = |path| ProblemSet::open(&dir, path).unwrap().fingerprint();
    assert_eq!(get_fingerprint("a/p"), get_fingerprint("b"));
    dir.write("b/p/data/secret/1.ans", "3").unwrap();
    assert_ne!(get_fingerprint("a/p"), get_fingerprint("b"));
}

#[test]
fn the_prompt_is_the_english_statement_if_there_is_one() {
    let dir = create_directory(&[("p/statement/solution.en.md", "the solution")]);
    add_package(&dir, "p", "constants: {n: 5}");
    let get_prompt = || {
        load_all_problems(&ProblemSet::open(&dir, "p").unwrap())[0]
            .prompt
            .clone()
    };
    assert_eq!(get_prompt(), "");
    for name in ["problem.de.md", "problem.en.tex", "problem.en.md"] {
        dir.write(format!("p/statement/{name}"), format!("{name} {{{{n}}}}"))
            .unwrap();
        assert_eq!(get_prompt(), format!("{name} 5"));
    }
}

#[test]
fn submissions_are_samples_even_if_they_cannot_be_loaded() {
    let dir = create_directory(&[("class/a.py", "print(2)"), ("class/B.java", "")]);
    add_package(&dir, "set/p", "");
    let open_class = || {
        let submissions = read_class(&dir.open_dir("class").unwrap()).unwrap();
        Samples::from_submissions(ProblemSet::open(&dir, "set").unwrap().into(), submissions)
    };
    let samples = open_class().unwrap();
    let summaries = samples.iter_raw().map(Result::unwrap).map(|sample| {
        let (field, name) = &sample.decode_fields()[0];
        format!(
            "{} {field}={name} {}",
            sample.task_id,
            sample.get_load_error().is_some()
        )
    });
    assert!(summaries.eq([
        r#"p submission="a.py" false"#,
        r#"p submission="B.java" true"#
    ]));
    dir.write("class/a.py", "print(3)").unwrap();
    assert_ne!(open_class().unwrap().fingerprint(), samples.fingerprint());
    add_package(&dir, "set/q", "");
    assert!(matches!(
        open_class().unwrap_err().kind,
        ErrorKind::MultipleProblems(2)
    ));
}
