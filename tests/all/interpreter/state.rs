//! Forks, saved interpreters and replays, which must not differ from the live interpreter.

use gradebox::interpreter::{Interpreter, InterpreterError};

use super::{create_interpreter, evaluate_cell, run_cell};
use crate::support::get_grader;

/// They depend on addresses, clocks and random bytes, and grow the heap past eager restoration.
const CELLS: [&str; 9] = [
    "import gc, os, random, time\nlog = open('log', 'w+')\nitems = {}",
    "items[random.random()] = id(object()), time.time(), os.urandom(4)\nitems",
    "print(items, file=log, flush=True)",
    "rows = [[i, str(i)] for i in range(60_000)]",
    "import numpy as np\narray = np.random.rand(300_000)\narray.sum()",
    "rows[30_000][0] += 1\nundefined",
    "sum(i * i for i in range(400_000))",
    "del rows[::2]\ngc.collect()\nlog.seek(0)\nlog.read(), sum(row[0] for row in rows)",
    "time.process_time(), id([]), array[::50_000]",
];

#[test]
fn live_forked_restored_and_replayed_interpreters_give_identical_results() {
    let mut live = create_interpreter();
    let mut restored = create_interpreter();
    let mut results = Vec::new();
    for source in CELLS {
        let mut fork = live.fork();
        restored = Interpreter::from_bytes(get_grader(), &restored.to_bytes().unwrap()).unwrap();
        let expected = results.push_mut(run_cell(&mut live, source));
        assert_eq!(
            expected.run.succeeded(),
            !source.contains("undefined"),
            "{expected:?}"
        );
        assert_eq!(run_cell(&mut fork, source), *expected);
        assert_eq!(run_cell(&mut restored, source), *expected);
    }
    let mut replayed = create_interpreter();
    assert_eq!(
        CELLS.map(|source| run_cell(&mut replayed, source)),
        *results
    );
    assert!(replayed.to_bytes().unwrap() == live.to_bytes().unwrap());
}

#[test]
fn a_fork_and_its_original_do_not_see_each_others_changes() {
    let mut original = create_interpreter();
    evaluate_cell(&mut original, "x = [1]");
    let mut fork = original.fork();
    evaluate_cell(&mut fork, "x.append(2)");
    fork.write_file("a", "").unwrap();
    assert_eq!(evaluate_cell(&mut original, "x.append(3)\nx"), "[1, 3]");
    assert_eq!(evaluate_cell(&mut fork, "x"), "[1, 2]");
    assert!(original.read_file("a").is_err());
}

#[test]
fn scattered_writes_to_a_large_heap_are_all_kept() {
    let mut interpreter = create_interpreter();
    // Every second segment, and more of them than are restored one at a time.
    let setup = "data = bytearray(160 << 20)\nindices = range(0, len(data), 512 << 10)";
    evaluate_cell(&mut interpreter, setup);
    evaluate_cell(&mut interpreter, "for i in indices: data[i] = 1");
    evaluate_cell(&mut interpreter, "data[-1] = 7\ngrown = b'x' * (20 << 20)");
    interpreter.write_file("input", "\u{2}").unwrap();
    // The host is the first to access this page.
    let source = "open('input', 'rb', buffering=0).readinto(memoryview(data)[100 << 20:])";
    evaluate_cell(&mut interpreter, source);
    evaluate_cell(&mut interpreter, "data[0] = 0");
    let source = "sum(data[i] for i in indices), data[-1], grown.count(b'x') >> 20";
    assert_eq!(evaluate_cell(&mut interpreter, source), "(320, 7, 20)");
}

#[test]
fn a_small_cell_adds_under_200_bytes_to_the_state() {
    let mut interpreter = create_interpreter();
    evaluate_cell(&mut interpreter, "x = 0");
    let sizes = [63, 304].map(|cell_count| {
        for _ in 0..cell_count {
            evaluate_cell(&mut interpreter, "x += 1\nprint(x)\nx");
        }
        interpreter.get_size_bytes()
    });
    assert!(
        sizes[0] < 300_000 && sizes[1] < sizes[0] + 304 * 200,
        "{sizes:?}"
    );
}

/// Replaces the checksum at the end of `saved`, as a forger would.
fn update_checksum(mut saved: Vec<u8>) -> Vec<u8> {
    saved.truncate(saved.len() - 4);
    saved.extend(crc32fast::hash(&saved).to_le_bytes());
    saved
}

#[test]
fn a_damaged_or_forged_state_is_rejected_or_harms_only_the_guest() {
    let mut interpreter = create_interpreter();
    evaluate_cell(&mut interpreter, "file = open('a', 'w')");
    let saved = interpreter.to_bytes().unwrap();
    let restore = |bytes: &[u8]| Interpreter::from_bytes(get_grader(), bytes);
    for bytes in [&[][..], b"pickle", &saved[..saved.len() - 1]] {
        assert!(matches!(
            restore(bytes),
            Err(InterpreterError::DamagedState(_))
        ));
    }
    let error = restore(&vec![0; (1 << 30) + 1]).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("larger than the maximum of 1.0 GiB"),
        "{error}"
    );

    let mut outcomes = [0; 3];
    for index in (0..1400).chain((1400..saved.len()).step_by(997)) {
        let mut forged = saved.clone();
        forged[index] = if forged[index].is_ascii_digit() {
            b'9'
        } else {
            forged[index] ^ 0x41
        };
        match restore(&update_checksum(forged)) {
            Err(InterpreterError::EngineMismatch { .. }) => outcomes[0] += 1,
            Err(_) => outcomes[1] += 1,
            Ok(mut restored) if index < 1100 || index % 16 == 0 => {
                outcomes[2] += 1;
                let time_limit = Some(std::time::Duration::from_millis(10));
                let cell = gradebox::interpreter::Cell {
                    time_limit,
                    .."file.write('a'); file.flush()".into()
                };
                let result = restored.run(cell).wait();
                assert!(
                    !matches!(result, Err(gradebox::model::Fault::Host(_))),
                    "{index}: {result:?}"
                );
            }
            Ok(_) => {}
        }
    }
    assert!(outcomes.iter().all(|count| *count > 0), "{outcomes:?}");
}
