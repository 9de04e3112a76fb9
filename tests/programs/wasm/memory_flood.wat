;; memory: 8MiB
;; termination: memory_limit
(module
  (memory 1)
  (func (export "_start")
    (loop (br_if 0 (i32.ne (memory.grow (i32.const 16)) (i32.const -1))))
    unreachable))
