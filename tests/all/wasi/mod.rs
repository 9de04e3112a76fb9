//! The WASI host: compared with wasmtime-wasi on seeded scripts, and called with arbitrary
//! arguments.

mod script;

use gradebox::model::{LanguageId, Program, Run, RunResult, Termination};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use wasmtime::{Engine, Linker, Module, Store};
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{FsPerms, WasiCtxBuilder, p1};

use self::script::{build_module, list_functions, select_argument};
use crate::support::get_grader;

// Addresses in the script's memory.
const PATHS: [(i64, i64); 4] = [(64, 1), (72, 1), (80, 3), (96, 3)];
const WRITE_IOVEC_ADDRESS: i64 = 0;
const READ_IOVEC_ADDRESS: i64 = 8;
const RESULT_ADDRESS: i64 = 260;

fn run_on_gradebox(wat: String) -> RunResult {
    get_grader()
        .run(Run::new(Program::new(LanguageId::WASM, wat)))
        .wait()
        .unwrap()
}

fn run_on_wasmtime_wasi(wat: &str) -> Vec<u8> {
    let (engine, directory) = (Engine::default(), tempfile::tempdir().unwrap());
    let stdout = MemoryOutputPipe::new(1 << 20);
    let mut context = WasiCtxBuilder::new();
    context
        .stdout(stdout.clone())
        .allow_blocking_current_thread(true);
    context
        .preopened_dir(&directory, "/", FsPerms::ReadWrite)
        .unwrap();
    let mut store = Store::new(&engine, context.build_p1());
    let mut linker = Linker::new(&engine);
    p1::add_to_linker_sync(&mut linker, |context| context).unwrap();
    let module = Module::new(&engine, wat::parse_str(wat).unwrap()).unwrap();
    let instance = linker.instantiate(&mut store, &module).unwrap();
    instance
        .get_typed_func::<(), ()>(&mut store, "_start")
        .unwrap()
        .call(&mut store, ())
        .unwrap();
    stdout.contents().into()
}

fn choose_random<T: Copy>(random: &mut ChaCha8Rng, choices: &[T]) -> T {
    choices[random.next_u32() as usize % choices.len()]
}

/// Generates calls that either change a directory, or open, use and close a file.
fn generate_file_calls(random: &mut ChaCha8Rng) -> Vec<(&'static str, Vec<i64>)> {
    let ((path, length), (other, other_length)) =
        (choose_random(random, &PATHS), choose_random(random, &PATHS));
    let directory_calls = [
        "path_create_directory",
        "path_remove_directory",
        "path_unlink_file",
    ];
    match random.next_u32() % 4 {
        0 => {
            return vec![(
                choose_random(random, &directory_calls),
                vec![3, path, length],
            )];
        }
        1 => return vec![("path_rename", vec![3, path, length, 3, other, other_length])],
        _ => {}
    }
    const READ_AND_WRITE: i64 = 2 | 64;
    let open_flags = choose_random(random, &[0, 1, 1, 1 | 4, 1 | 8]);
    let mut calls = vec![(
        "path_open",
        vec![
            3,
            0,
            path,
            length,
            open_flags,
            READ_AND_WRITE,
            0,
            0,
            RESULT_ADDRESS,
        ],
    )];
    for _ in 0..4 {
        let number = choose_random(random, &[0, 2, 9]);
        calls.push(match random.next_u32() % 6 {
            0 => ("fd_write", vec![4, WRITE_IOVEC_ADDRESS, 1, RESULT_ADDRESS]),
            1 => ("fd_read", vec![4, READ_IOVEC_ADDRESS, 1, RESULT_ADDRESS]),
            2 => (
                "fd_pwrite",
                vec![4, WRITE_IOVEC_ADDRESS, 1, number, RESULT_ADDRESS],
            ),
            3 => (
                "fd_pread",
                vec![4, READ_IOVEC_ADDRESS, 1, number, RESULT_ADDRESS],
            ),
            4 => (
                "fd_seek",
                vec![
                    4,
                    number - 2,
                    choose_random(random, &[0, 1, 2]),
                    RESULT_ADDRESS + 4,
                ],
            ),
            _ => ("fd_filestat_set_size", vec![4, number]),
        });
    }
    calls.push(("fd_close", vec![4]));
    calls
}

#[test]
fn files_behave_as_on_wasmtime_wasi() {
    for seed in 0..20 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let calls: Vec<_> = (0..40)
            .flat_map(|_| generate_file_calls(&mut random))
            .collect();
        let (expected, actual) = (
            run_on_wasmtime_wasi(&build_module(&calls)),
            run_on_gradebox(build_module(&calls)).stdout,
        );
        assert_eq!(
            (actual.len(), expected.len()),
            (calls.len() * 16, calls.len() * 16)
        );
        for (step, (actual, expected)) in actual.chunks(16).zip(expected.chunks(16)).enumerate() {
            assert_eq!(
                actual,
                expected,
                "seed {seed}, last of {:?}",
                &calls[step.saturating_sub(8)..=step]
            );
        }
    }
}

/// `GRADEBOX_FUZZ_CASES` sets the number of cases.
#[test]
fn arbitrary_arguments_never_cause_a_host_fault() {
    let case_count =
        std::env::var("GRADEBOX_FUZZ_CASES").map_or(300, |case_count| case_count.parse().unwrap());
    let functions: Vec<_> = list_functions().collect();
    let mut terminations = Vec::new();
    for seed in 0..case_count {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut calls = vec![("path_open", vec![3, 0, 64, 1, 1, 66, 0, 0, RESULT_ADDRESS])];
        for _ in 0..30 {
            let (name, params) = choose_random(&mut random, &functions);
            let arg = |_| select_argument(random.next_u32() as u8);
            calls.push((name, params.chars().map(arg).collect()));
        }
        terminations.push(run_on_gradebox(build_module(&calls)).termination);
    }
    assert!(
        terminations.contains(&Termination::Exited) && terminations.contains(&Termination::Trapped)
    );
    assert!(!terminations.contains(&Termination::CompileError));
}
