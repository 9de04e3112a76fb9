//! Classifies a failed run of the compiler or the linker.

use crate::language::executable::create_compile_error;
use crate::model::{RunResult, Termination};

/// Substrings of an error that show the use of a feature that only GCC on Linux has, and its name.
const UNSUPPORTED_PATTERNS: &[(&[&str], &str)] = &[
    (
        &["'boost/", "'openssl/", "'gmp", "'atcoder/"],
        "a third-party library",
    ),
    (
        &[
            "'__m64",
            "'__m128",
            "'__m256",
            "'__m512",
            "'_mm",
            "__builtin_ia32",
            "__builtin_cpu_",
            "rdtsc",
            "x86 and x64",
            "in asm",
            "<inline asm>",
            "'_pext_",
            "'_pdep_",
            "'_tzcnt_",
            "'_lzcnt_",
            "'__float80'",
        ],
        "x86 intrinsics or assembly",
    ),
    (&["'omp.h'", "'parallel/"], "threads"),
    (
        &[
            "'linux/",
            "'asm/",
            "'execinfo.h'",
            "'quadmath.h'",
            "'sys/cdefs.h'",
            "'error.h'",
            ": getcontext",
            ": dlopen",
        ],
        "a part of glibc",
    ),
    (
        &["tzdb", "locate_zone", "current_zone", "stacktrace"],
        "a part of GCC's library",
    ),
    (
        &["symbol type mismatch"],
        "a variable with the name of a library function",
    ),
    (
        &[super::repairs::VARIABLE_ARRAY_ERROR],
        "an initialiser for an array of variable length",
    ),
    (
        &["function signature mismatch"],
        "a call that does not match its function's definition",
    ),
];

/// Substrings of an error that show that static data does not fit in 32 bits.
const DATA_TOO_LARGE_PATTERNS: &[&str] = &[
    "array is too large",
    "is too large for the current",
    "memory too large",
    "memory too small",
];

fn extract_errors(failed: &RunResult) -> Vec<String> {
    let stderr = String::from_utf8_lossy(&failed.stderr);
    let errors = stderr
        .lines()
        .filter_map(|line| Some(line.split_once("error: ")?.1.to_owned()));
    errors.collect()
}

fn stderr_contains(failed: &RunResult, pattern: &str) -> bool {
    memchr::memmem::find(&failed.stderr, pattern.as_bytes()).is_some()
}

/// Whether the tool exited normally, so that its stderr has diagnostics about the source.
pub fn has_diagnostics(failed: &RunResult) -> bool {
    failed.termination == Termination::Exited && !exceeded_memory_or_disk(failed)
}

/// Whether the tool exceeded its memory limit or its file quota.
pub fn exceeded_memory_or_disk(failed: &RunResult) -> bool {
    failed.termination == Termination::MemoryLimit || stderr_contains(failed, "No space left")
}

/// Whether the linker found no `main` with zero or two parameters.
pub fn lacks_standard_main(failed: &RunResult) -> bool {
    // The linker shows `__main_argc_argv` under this name.
    stderr_contains(failed, "undefined symbol: main\n")
}

/// Whether a constant expression exceeded the compiler's step limit.
pub fn exceeded_constexpr_steps(failed: &RunResult) -> bool {
    stderr_contains(failed, "maximum step limit") || stderr_contains(failed, "-fconstexpr-steps")
}

/// Returns the result of a program whose static data exceeds every memory limit.
pub fn create_data_too_large_result() -> Box<RunResult> {
    Box::new(RunResult {
        message: Some("its static data is larger than the limit of 1 GiB".into()),
        ..RunResult::from_termination(Termination::MemoryLimit)
    })
}

/// Returns the result of a program for which a tool ended as `failed`.
pub fn classify_failure(failed: RunResult) -> Box<RunResult> {
    let errors = extract_errors(&failed);
    // Later errors are often consequences of the first.
    let first_error_matches = |patterns: &[&str]| {
        errors
            .first()
            .is_some_and(|error| patterns.iter().any(|pattern| error.contains(pattern)))
    };
    if first_error_matches(DATA_TOO_LARGE_PATTERNS) {
        return create_data_too_large_result();
    }
    let unsupported = UNSUPPORTED_PATTERNS
        .iter()
        .find(|(patterns, _)| first_error_matches(patterns));
    let mut result = create_compile_error(failed.stderr);
    result.unsupported = unsupported.map(|(_, feature)| (*feature).to_owned());
    let message = failed.message.unwrap_or_default();
    result.message = match failed.termination {
        Termination::Exited | Termination::CompileError => errors.into_iter().next(),
        Termination::Trapped => Some(format!("the compiler crashed: {message}")),
        _ => Some(format!("the compiler {message}")),
    };
    result
}
