;; termination: exited 44
;; verdict: runtime_error
;; A module has no cause device: it exits with the error number of opening it, which is NOENT.
(module
  (import "wasi_snapshot_preview1" "path_open"
    (func $open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory (export "memory") 1)
  (data (i32.const 16) "dev/gradebox/cause")
  (func (export "_start")
    (call $exit
      (call $open (i32.const 3) (i32.const 0) (i32.const 16) (i32.const 18) (i32.const 0)
        (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 0)))))
