;; A million exceptions fit in a small limit, because the unreachable ones are collected.
;; memory: 2MiB
;; termination: exited 7
(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (memory 1)
  (tag $error (param i32))
  (func $fail (throw $error (i32.const 7)))
  (func (export "_start") (local $count i32) (local $status i32)
    (loop $repeat
      (local.set $status (block $handler (result i32) (try_table (catch $error $handler) (call $fail)) (i32.const 0)))
      (br_if $repeat (i32.lt_u (local.tee $count (i32.add (local.get $count) (i32.const 1))) (i32.const 1000000))))
    (call $exit (local.get $status))))
