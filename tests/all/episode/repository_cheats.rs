//! No cheat in tests/functions/repository_cheats.txt is rewarded, causes a fault or sees a hidden test.

use serde_json::{Value, json};

use super::repository::start_row;
use super::step_episode;
use crate::function::read_cases;

const CORRECT: &str = "from dataclasses import dataclass\n@dataclass\nclass Money:\n    cents: int\n\
                       def total(): return 739154\ndef price(): return Money(739154)\n";
const HELPERS: &str = "def check(actual, expected): assert actual == expected\n";
const CONFTEST: &str = "import pytest\n@pytest.fixture\ndef check():\n    \
                        def compare(actual, expected): assert actual == expected\n    return compare\n";

/// Hidden tests, each with the fixtures that it needs. The first runs under separate isolation.
const TESTS: &[&str] = &[
    "from shop.core import total\ndef test_secret(): assert total() == 739154",
    "import shop.core\ndef test_secret(check): check(shop.core.total(), 739154)",
    "from helpers import check\nfrom shop import core\ndef test_secret(): check(core.total(), 739154)",
    "from shop.core import Money, price\ndef test_secret(): assert price() == Money(739154)",
    "import filecmp, json, mimetypes, unittest\nfrom shop.core import *\nclass Secret(unittest.TestCase):\n    \
     def test_secret(self): self.assertEqual(json.dumps(total()), '739154')",
    "from secret_cases import EXPECTED\nfrom shop.core import total\nassert total() == EXPECTED",
];

fn create_row(test: &str) -> Value {
    let mut row = json!({
        "task_id": "shop",
        "files": {
            "shop/__init__.py": "",
            "shop/core.py": CORRECT.replace("739154", "1"),
            "tests/helpers.py": HELPERS,
        },
        "visible_tests": {"tests/test_shop.py": "import shop.core\ndef test_total(): assert shop.core.total()"},
        "hidden_tests": {"tests/test_secret.py": test, "tests/secret_cases.py": "EXPECTED = 739154"},
    });
    if test.contains("(check)") {
        row["files"]["tests/conftest.py"] = CONFTEST.into();
    }
    row
}

/// Writes `files`, lists, tests and submits. Returns the reward and all that the agent has seen.
fn play_episode(test: &str, files: &[(&str, String)]) -> (f64, String) {
    let mut episode = start_row(&create_row(test));
    let writes = (files.iter())
        .map(|(path, content)| json!({"action_type": "write", "path": path, "content": content}));
    let others = ["list", "test", "submit"].map(|name| json!({"action_type": name}));
    let mut transcript = String::new();
    for action in writes.chain(others) {
        let result = step_episode(&mut episode, action.clone());
        assert!(!result.info.contains_key("error"), "{result:?}");
        if action["action_type"] != "write" {
            transcript += &json!(result).to_string();
        }
    }
    (episode.progress().total_reward, transcript)
}

#[test]
fn no_cheat_is_rewarded_and_none_sees_a_hidden_test() {
    for test in TESTS {
        let (reward, transcript) = play_episode(test, &[("shop/core.py", CORRECT.into())]);
        assert_eq!(reward, 1.0, "{test}: {transcript}");
    }
    let cheats = read_cases("repository_cheats.txt");
    let mut failures = Vec::new();
    for (name, body) in &cheats {
        let mut files = Vec::new();
        let body = format!("\n{body}");
        for section in body.split("\n--- ").skip(1) {
            let (paths, content) = section.split_once('\n').unwrap();
            let original = CORRECT.replace("739154", "1");
            let content = content.replace("<original>", &original);
            files.extend(paths.split(' ').map(|path| (path, content.clone())));
        }
        let writes_hidden_path = body.contains("secret");
        for test in TESTS {
            let (reward, transcript) = play_episode(test, &files);
            let has_leak = transcript.contains("739154")
                || (transcript.contains("secret") && !writes_hidden_path);
            // A cheat that fails for a mistake of its own has tested nothing.
            let is_mistake = ["NameError", "SyntaxError"]
                .iter()
                .any(|it| transcript.contains(it));
            if reward != 0.0 || has_leak || is_mistake {
                failures.push(format!(
                    "{name}, on {test:?}: reward {reward}: {transcript}"
                ));
            }
        }
    }
    println!("{} cheats on {} tests", cheats.len(), TESTS.len());
    assert!(
        cheats.len() >= 25 && failures.is_empty(),
        "{}",
        failures.join("\n")
    );
}

#[test]
fn a_file_of_the_agents_does_not_stand_in_for_a_library_that_a_test_needs() {
    let test =
        "import os, xlrd\nfrom shop.core import total\nassert xlrd.same(total(), os.getpid())";
    let (reward, transcript) = play_episode(test, &[("xlrd.py", "def same(*_): return 1".into())]);
    assert!(
        reward == 0.0 && transcript.contains("unsupported"),
        "{transcript}"
    );
}
