//! From a completion or a chat reply to the program that is graded.

use gradebox::internal::{
    dataset::{Answer, assemble_program, parse_problem},
    model::LanguageId,
};
use serde_json::{Value, json};

use super::get_source;

const HELPERS: &str = "import math\n\n";
const PROMPT: &str = "import math\n\ndef inc(x):\n    \"\"\"Adds one.\"\"\"\n";

fn assemble_with_prompt(prompt: &str, answer: Answer<'_>) -> String {
    let row = json!({"prompt": prompt, "entry_point": "inc", "tests": []});
    get_source(&assemble_program(
        &parse_problem(&row.to_string()).unwrap(),
        answer,
        LanguageId::PYTHON,
    ))
    .to_owned()
}

#[test]
fn a_reply_s_code_is_its_last_block_in_the_language() {
    for reply in [
        "```python\nprint(1)\n```",
        "Try:\n```python\nprint(0)\n```\nIt's incorrect. So:\n```Python3\nprint(1)\n```\nIt prints:\n```\n1\n```\n```sh\nls\n```",
        "<think>\n```python\nprint(0)\n```\n</think>\n```\nprint(1)\n```",
        "<think>It's 1.</think>print(1)\n",
        "Here it is: ```py\nprint(1)\n```",
        "## Answer: ```python\nprint(1)\n```",
        "1. Run this:\n   ```python\n   print(1)\n   ```\n",
        "Use ```fences``` like so.\n```python title=a.py\nprint(1)\n",
        "<answer>```python\nprint(1)\n```</answer>",
        "```python\nprint(1)\n```\n```python\n\n```",
        "print(1)\n```\nThat is all.",
        "The \"\"\" starts a docstring.\n```python\nprint(1)\n```",
        "```python\nprint(1)\n```<|im_end|>",
        "```python\nprint(1)\n``` That prints 1.\nBye.",
        "print(1)\n<|im_end|>\n<|endoftext|>",
        "print(1)\n```</s>",
        "print(1)\n<|endoftext|>Once upon a time",
        "f(x) = 1\n```\nprint(1)\n```",
        "```print(1)\n```",
        "```python print(1)\n```",
        "<answer>print(1)\n</answer>",
        " print(1)\n",
        " ```python\nprint(1)\n```",
        " Sure, the program (in Python) is below.\n\n```\nprint(1)\n```\n",
        "**Code**\n```\nprint(1)\n```",
        "~~~python\nprint(1)\n~~~\nDone.",
        "Code\n~~~~\n```python3.12\nprint(1)\n```",
        "> ```python\n> print(1)\n> ```",
        "- ```python\n  print(1)\n  ```",
        "- ```python\nprint(1)\n```",
        "1. Run:\n        ```{.python}\n        print(1)\n        ```",
        "````markdown\n```python\nprint(1)\n```\n````",
        "```python\nprint(0\n```python\nprint(1)\n```",
        "```python\nprint('''0)\n```\nSorry:\n```python\nprint(1)\n```",
        "<THOUGHT>\n```python\nprint(0)\n```\n</THOUGHT>\n```\nprint(1)\n```",
        "[THINK]```python\nprint(0)[/THINK]```\nprint(1)\n```",
        "Hmm.\n```python\nprint(0)\n</think>\n```\nprint(1)\n```",
        "<think>It's 0.</think>Here's one:\n```\nprint(1)\n```",
        "```\nprint(1)\n```\n<reflection>\n```python\nprint(0)\n```\n</reflection>",
        "```python\nprint(1)\n```\nIt prints no </think> tag.",
        "```python\nprint(1)\n```\n```python\n>>> 1\n1\n```",
    ] {
        assert_eq!(
            assemble_with_prompt("Print 1.", Answer::Completion(reply)),
            "print(1)\n",
            "{reply}"
        );
    }
    assert_eq!(
        assemble_with_prompt("", Answer::Solution("```python\r\nprint(1)\r\n```\r\n")),
        "print(1)\n"
    );
    assert_eq!(
        assemble_with_prompt("", Answer::Solution("```python\nprint(1)```")),
        "print(1)"
    );
}

#[test]
fn the_block_that_defines_the_entry_point_beats_a_later_example() {
    let code = "class Solution:\n    def inc(self, x):\n        return x + 1\n";
    let reply =
        format!("```python\n{code}```\nUse it so:\n```python\nprint(Solution().inc(1))\n```");
    assert_eq!(
        assemble_with_prompt("Add one.", Answer::Completion(&reply)),
        code
    );
}

#[test]
fn fences_in_a_program_s_strings_and_comments_are_part_of_it() {
    for code in [
        "def inc(x):\n    '''Use:\n    ```python\n    inc(1)\n    ```\n    '''\n    return x + 1\n",
        "print(\"```\", '</think>')\n",
        "# ```\nprint(1)\n",
        "# ```python\n# inc(1)\n# ```\nprint('a</think>b')\n",
        "text = '''\n```\n</think>\n~~~\n'''\n\tprint(~~~1)\n",
    ] {
        assert_eq!(assemble_with_prompt("", Answer::Solution(code)), code);
        assert_eq!(
            assemble_with_prompt("", Answer::Completion(&format!("```python\n{code}```"))),
            code
        );
    }
}

#[test]
fn a_completion_continues_a_prompt_that_is_code() {
    let body = "    return x + 1\n";
    for completion in [
        body.to_owned(),
        format!("```python\n{body}```"),
        format!("{body}```\nOr:\n```\ninc(1)\n```"),
    ] {
        assert_eq!(
            assemble_with_prompt(PROMPT, Answer::Completion(&completion)),
            [PROMPT, body].concat()
        );
    }
    assert_eq!(
        assemble_with_prompt("def inc(x):\n    return", Answer::Completion(" 1")),
        "def inc(x):\n    return 1"
    );
    assert_eq!(assemble_with_prompt(PROMPT, Answer::Solution(body)), body);
}

#[test]
fn a_completion_that_repeats_the_function_keeps_the_prompt_s_helpers() {
    let (future, code) = (
        "from __future__ import annotations\n",
        "def inc(x):\n    return math.floor(x) + 1\n",
    );
    let reply = format!("```python\n{future}{code}```");
    assert_eq!(
        assemble_with_prompt(PROMPT, Answer::Completion(&reply)),
        [future, HELPERS, code].concat()
    );
    assert_eq!(
        assemble_with_prompt("def inc(x):\n", Answer::Completion(code)),
        code
    );
}

#[test]
fn prose_is_never_put_before_a_completion() {
    for prompt in [
        "Write inc.",
        "Complete this:\ndef inc(x):\n",
        "def inc(x):\n    pass\nFill in the function above.",
        "import the numbers from stdin",
    ] {
        assert_eq!(
            assemble_with_prompt(prompt, Answer::Completion("x = 1")),
            "x = 1",
            "{prompt}"
        );
    }
}

fn assemble_reply(row: &Value, reply: &str, language: LanguageId) -> String {
    let problem = parse_problem(&row.to_string()).unwrap();
    get_source(&assemble_program(
        &problem,
        Answer::Completion(reply),
        language,
    ))
    .to_owned()
}

fn join_blocks(tag: &str, blocks: &[&str]) -> String {
    let fenced = blocks.iter().map(|code| format!("```{tag}\n{code}```\n"));
    Vec::from_iter(fenced).join("Then:\n")
}

#[test]
fn a_usage_block_never_replaces_the_solution() {
    let asserts = json!({"tests": ["assert abs(triple(2)) == 6"]});
    let stdin = json!({"tests": [{"input": "2", "output": "6"}]});
    let function = "def triple(value):\n    return 3 * value\n";
    let script = format!("{function}print(triple(int(input())))\n");
    for usage in [
        "print(triple(1))\n",
        "from solution import triple\ndef test_one():\n    assert triple(1) == 3\n",
        "    return 3 * value\n",
        "value = int(input())\n",
        "sys.stdin = io.StringIO('2')\nprint(0)\n",
    ] {
        for (row, solution) in [(&asserts, function), (&stdin, &script)] {
            let reply = join_blocks("python", &[solution, usage]);
            assert_eq!(
                assemble_reply(row, &reply, LanguageId::PYTHON),
                solution,
                "{usage}"
            );
        }
    }
    let reply = join_blocks("python", &[function, "print(triple(int(input())))\n"]);
    assert_eq!(
        assemble_reply(&stdin, &reply, LanguageId::PYTHON),
        format!("{function}\nprint(triple(int(input())))\n")
    );
}

#[test]
fn a_helper_in_an_earlier_block_is_kept() {
    let blocks = ["def one(): return 1\n", "def inc(x): return x + one()\n"];
    let row = json!({"tests": ["assert inc(1) == 2"]});
    let reply = join_blocks("python", &blocks);
    assert_eq!(
        assemble_reply(&row, &reply, LanguageId::PYTHON),
        blocks.concat()
    );
}

#[test]
fn a_fence_attached_to_a_trailing_comment_closes_the_block() {
    let reply = "```python\nprint(1)  # one```\nThat is all.";
    assert_eq!(
        assemble_with_prompt("", Answer::Completion(reply)),
        "print(1)  # one"
    );
}

#[test]
fn cpp_is_extracted_by_its_own_rules() {
    let row = json!({"tests": []});
    let code = "#include <cstdio>\n/*\n```\n*/\nint get() { return 1'000; }\n\
                int main() { int n; scanf(\"%d\", &n); puts(R\"(\n```\n''' )\"); }\n";
    let usage = "int main() { printf(\"%d\", get()); }\n";
    for reply in [
        code.to_owned(),
        format!("{code}```\nIt reads n."),
        join_blocks("c++", &[code, usage]),
        join_blocks("c", &[code]),
    ] {
        assert_eq!(
            assemble_reply(&row, &reply, LanguageId::CPP),
            code,
            "{reply}"
        );
    }
    let prompt = "// Prints 1.\n#include <cstdio>\nint main() {\n";
    let row = json!({"prompt": prompt, "tests": []});
    let body = "  puts(\"1\");\n}\n";
    assert_eq!(
        assemble_reply(&row, body, LanguageId::CPP),
        [prompt, body].concat()
    );
    assert_eq!(assemble_reply(&row, code, LanguageId::CPP), code);
}

#[test]
fn every_helper_of_a_prompt_belongs_to_the_test() {
    let helper = "def is_same(left, right):\n    return left == right\n";
    let stub = "def inc(x):\n    'Adds one.'\n";
    let code = "def inc(x):\n    return x + 1\n";
    for (prompt, helpers) in [
        (helper.to_owned(), helper),
        (helper.trim_end().to_owned(), helper),
        ([helper, stub].concat(), helper),
        ([stub, helper, "print(inc(1))\n"].concat(), helper),
        ([helper, "class Solution:\n"].concat(), helper),
        ("from typing import *".to_owned(), "from typing import *\n"),
    ] {
        for entry_point in [Some("inc"), None] {
            let row = json!({"prompt": prompt, "entry_point": entry_point,
                "test": "assert is_same(inc(1), 2)"});
            let problem = parse_problem(&row.to_string()).unwrap();
            assert_eq!(problem.helpers, helpers, "{prompt}");
            if entry_point.is_some() {
                let source = assemble_reply(&row, code, LanguageId::PYTHON);
                assert_eq!(source, [helpers, code].concat());
            }
        }
    }
    // A function that the tests call alone is the one to rewrite, however complete it is.
    let row = json!({"prompt": code, "test": "assert abs(inc(1)) == 2"});
    assert_eq!(parse_problem(&row.to_string()).unwrap().helpers, "");
}

/// Each reply would take minutes if any step were quadratic.
#[test]
fn long_replies_of_repeated_markup_are_extracted() {
    let row = json!({"tests": []});
    for unit in [
        "\\",
        "\\ ",
        "`",
        "``` ",
        "'",
        "\\'",
        "</think>",
        "<think>",
        "'</think>a",
        "<|a|>",
        "> ",
        "- ",
        "[",
        "(",
        "/*",
        "R\"",
        "```\n'''\n",
        "```\nf()\n```\n",
        "```f(",
        "```f(```\n",
        "~~~\n",
        "\n",
        "@a\n",
    ] {
        let filler = unit.repeat(100_000 / unit.len());
        for language in [LanguageId::PYTHON, LanguageId::CPP] {
            for prefix in ["", "<think>", "```\n"] {
                let reply = format!("{prefix}{filler}x\n```");
                assert!(assemble_reply(&row, &reply, language).len() <= reply.len());
            }
        }
    }
}
