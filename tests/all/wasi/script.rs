//! Builds modules that make a given list of WASI calls. The fuzz target uses them too.

use std::fmt::Write;

/// Every function but `proc_exit`, with `i` for each 32-bit parameter and `l` for each 64-bit one.
const FUNCTIONS: &str = "args_get:ii args_sizes_get:ii environ_get:ii environ_sizes_get:ii \
    clock_res_get:ii clock_time_get:ili fd_advise:illi fd_allocate:ill fd_close:i fd_datasync:i \
    fd_fdstat_get:ii fd_fdstat_set_flags:ii fd_fdstat_set_rights:ill fd_filestat_get:ii \
    fd_filestat_set_size:il fd_filestat_set_times:illi fd_pread:iiili fd_prestat_get:ii \
    fd_prestat_dir_name:iii fd_pwrite:iiili fd_read:iiii fd_readdir:iiili fd_renumber:ii \
    fd_seek:ilii fd_sync:i fd_tell:ii fd_write:iiii path_create_directory:iii \
    path_filestat_get:iiiii path_filestat_set_times:iiiilli path_link:iiiiiii path_open:iiiiillii \
    path_readlink:iiiiii path_remove_directory:iii path_rename:iiiiii path_symlink:iiiii \
    path_unlink_file:iii poll_oneoff:iiii proc_raise:i sched_yield: random_get:ii sock_accept:iii \
    sock_recv:iiiiii sock_send:iiiii sock_shutdown:ii";

/// The guest's memory: iovecs from address 0, paths from 64, and results from 256.
const MEMORY_DEFINITION: &str = r#"(memory (export "memory") 1)
    (data (i32.const 0) "\20\00\00\00\05\00\00\00\08\01\00\00\05\00\00\00\00\01\00\00\10\00\00\00")
    (data (i32.const 32) "hello") (data (i32.const 64) "a       b       a/b     a/../b  b/c")"#;

pub fn list_functions() -> impl Iterator<Item = (&'static str, &'static str)> {
    FUNCTIONS
        .split_whitespace()
        .map(|entry| entry.split_once(':').unwrap())
}

/// Returns a module that makes each of `calls`, and prints its error number and 12 bytes of
/// results.
pub fn build_module(calls: &[(&str, Vec<i64>)]) -> String {
    let to_type_name = |letter| if letter == 'l' { "i64" } else { "i32" };
    let mut wat = String::from("(module");
    for (name, params) in list_functions() {
        let params: Vec<_> = params.chars().map(to_type_name).collect();
        let signature = format!("(param {}) (result i32)", params.join(" "));
        write!(
            wat,
            r#"(import "wasi_snapshot_preview1" "{name}" (func ${name} {signature}))"#
        )
        .unwrap();
    }
    wat += MEMORY_DEFINITION;
    wat += r#"(func $log (param i32) (i32.store (i32.const 256) (local.get 0))
        (drop (call $fd_write (i32.const 1) (i32.const 16) (i32.const 1) (i32.const 512)))
        (memory.fill (i32.const 256) (i32.const 0) (i32.const 16)))
      (func (export "_start")"#;
    for (name, args) in calls {
        let (_, params) = list_functions()
            .find(|(function_name, _)| function_name == name)
            .unwrap();
        for (letter, arg) in params.chars().zip(args) {
            let arg = if letter == 'l' {
                *arg
            } else {
                (*arg as i32).into()
            };
            write!(wat, " {}.const {arg}", to_type_name(letter)).unwrap();
        }
        write!(wat, " call ${name} call $log").unwrap();
    }
    wat + "))"
}

/// Maps `choice` to an argument: usually one that is valid in the script's memory, else an extreme.
pub fn select_argument(choice: u8) -> i64 {
    const TYPICAL_VALUES: [i64; 18] = [
        0, 0, 1, 1, 2, 3, 3, 3, 4, 4, 8, 16, 64, 72, 80, 66, 256, 1024,
    ];
    const EXTREME_VALUES: [i64; 9] = [
        -1,
        -8,
        65_535,
        65_536,
        1 << 26,
        (1 << 31) - 1,
        1 << 31,
        i64::MAX,
        i64::MIN,
    ];
    let choices = if choice < 224 {
        &TYPICAL_VALUES[..]
    } else {
        &EXTREME_VALUES
    };
    choices[usize::from(choice) % choices.len()]
}
