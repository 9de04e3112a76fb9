//! What a cell returns, and what it leaves to the next one.

use std::time::Duration;

use gradebox::interpreter::{Cell, Interpreter, InterpreterConfig};
use gradebox::model::{ByteSize, LanguageId, Limits, Termination};

use super::{create_interpreter, create_limited_interpreter, evaluate_cell, get_stderr, run_cell};
use crate::support::get_grader;

#[test]
fn a_cell_sees_earlier_cells_and_returns_its_final_expression() {
    let mut interpreter = create_interpreter();
    for (source, expected) in [
        ("x = 6", ""),
        ("def f(y):\n    return x * y\nf(7)", "42"),
        ("_ + 1", "43"),
        ("x;", ""),
        ("", ""),
        ("\u{feff}'a'\r\n", "'a'"),
        ("__name__", "'__main__'"),
        ("g = (i for i in range(3))\nnext(g)", "0"),
        ("list(g)", "[1, 2]"),
        (
            "import numpy as np\nnp.arange(3) * x",
            "array([ 0,  6, 12])",
        ),
        ("import asyncio\nawait asyncio.sleep(1, 'late')", "'late'"),
        (
            "import pickle\nclass A: pass\ntype(pickle.loads(pickle.dumps(A()))) is A",
            "True",
        ),
    ] {
        assert_eq!(
            evaluate_cell(&mut interpreter, source),
            expected,
            "{source}"
        );
    }
    assert_eq!(
        run_cell(&mut interpreter, "print(x, end='')").run.stdout,
        b"6"
    );
}

#[test]
fn an_exception_keeps_the_changes_and_shows_the_source_of_each_frame() {
    let mut interpreter = create_interpreter();
    evaluate_cell(&mut interpreter, "def f():\n    return 1 / 0");
    let result = run_cell(&mut interpreter, "x = 1\nf()");
    assert_eq!((result.run.exit_code, result.rolled_back), (Some(1), false));
    let stderr = get_stderr(&result);
    assert!(
        stderr.contains("\"<cell 2>\", line 2") && stderr.contains("return 1 / 0"),
        "{stderr}"
    );
    assert!(!stderr.contains("_gradebox"), "{stderr}");

    let result = run_cell(&mut interpreter, "x = 2\nx +");
    assert_eq!(result.run.termination, Termination::CompileError);
    assert!(get_stderr(&result).contains("SyntaxError"));
    assert_eq!(
        run_cell(&mut interpreter, "x += 1; exit(3)").run.exit_code,
        Some(3)
    );
    let unsupported = run_cell(&mut interpreter, "import torch").run.unsupported;
    assert_eq!(unsupported.unwrap(), "the package torch");
    assert_eq!(evaluate_cell(&mut interpreter, "x"), "2");
}

#[test]
fn a_cell_that_meets_a_limit_or_traps_is_rolled_back() {
    let mut interpreter = create_limited_interpreter(Limits {
        time: Duration::from_millis(200),
        memory: ByteSize::mib(32),
        output: ByteSize::kib(64),
        ..Limits::default()
    });
    evaluate_cell(
        &mut interpreter,
        "import os, time\nx = 1\nopen('a', 'w').write('kept')",
    );
    for (source, expected) in [
        ("time.sleep(1)", Termination::TimeLimit),
        ("y = bytes(1) * (64 << 20)", Termination::MemoryLimit),
        ("print('a' * 100_000)", Termination::OutputLimit),
        ("'a' * 100_000", Termination::OutputLimit),
        ("os.abort()", Termination::Trapped),
        ("os._exit(0)", Termination::Exited),
    ] {
        let source = format!("x = 2\nos.remove('a')\nprint('before')\n{source}");
        let result = run_cell(&mut interpreter, &source);
        assert_eq!(
            (result.run.termination, result.rolled_back),
            (expected, true),
            "{source}"
        );
        assert!(result.run.stdout.starts_with(b"before\n"));
        assert_eq!(
            evaluate_cell(&mut interpreter, "x, open('a').read()"),
            "(1, 'kept')"
        );
    }
    let time_limit = Some(Duration::from_secs(2));
    let cell = Cell {
        time_limit,
        ..Cell::from("time.sleep(1)")
    };
    assert!(interpreter.run(cell).wait().unwrap().run.succeeded());
}

#[test]
fn the_memory_limit_covers_all_cells_together() {
    let mut interpreter = create_limited_interpreter(Limits {
        memory: ByteSize::mib(32),
        ..Limits::default()
    });
    evaluate_cell(&mut interpreter, "a = b'a' * (20 << 20)");
    let result = run_cell(&mut interpreter, "b = b'b' * (20 << 20)");
    assert_eq!(result.run.termination, Termination::MemoryLimit);
    evaluate_cell(&mut interpreter, "del a\nb = b'b' * (20 << 20)");
}

#[test]
fn clocks_random_bytes_and_threads_continue_between_cells() {
    let mut interpreter = create_interpreter();
    let setup = "import os, queue, threading, time
start, first = time.monotonic(), os.urandom(8)
time.sleep(5)
requests, replies = queue.Queue(), queue.Queue()
def serve():
    while True: replies.put(2 * requests.get())
threading.Thread(target=serve).start()
from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(2)";
    evaluate_cell(&mut interpreter, setup);
    let source = "int(time.monotonic() - start), os.urandom(8) == first";
    assert_eq!(evaluate_cell(&mut interpreter, source), "(5, False)");
    for number in 1..=3 {
        let source = format!("requests.put({number})\nmax(pool.map(abs, [0, replies.get()]))");
        assert_eq!(
            evaluate_cell(&mut interpreter, &source),
            (2 * number).to_string()
        );
    }
}

#[test]
fn an_interpreter_survives_closed_streams_and_exhausted_descriptors() {
    let mut interpreter = create_interpreter();
    let source =
        "import sys\nsys.stdout.close()\nfiles = []\nwhile True: files.append(open('a', 'w'))";
    assert!(get_stderr(&run_cell(&mut interpreter, source)).contains("OSError"));
    assert_eq!(evaluate_cell(&mut interpreter, "len(files) > 1000"), "True");
}

#[test]
fn a_value_with_a_png_representation_is_an_image() {
    let source = "class Picture:\n    def _repr_png_(self): return b'\\x89PNG\\n'\nPicture()";
    let result = run_cell(&mut create_interpreter(), source);
    let expected = serde_json::json!([{"media_type": "image/png", "data": "iVBORwo="}]);
    assert_eq!(serde_json::json!(result)["images"], expected);
}

#[test]
fn an_oversized_cell_and_a_language_without_an_interpreter_are_named() {
    let source = "#".repeat(Interpreter::MAX_SOURCE_SIZE.0 as usize + 1);
    let error = create_interpreter().run(source).wait().unwrap_err();
    assert!(
        error.to_string().contains("the maximum is 1.0 MiB"),
        "{error}"
    );
    let config = InterpreterConfig {
        language: LanguageId::WASM,
        ..Default::default()
    };
    let error = Interpreter::new(get_grader(), config).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the language wasm has no persistent interpreter"
    );
}
