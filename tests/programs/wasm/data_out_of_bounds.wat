;; termination: trapped
;; contains: out of bounds
(module (memory 1) (data (i32.const 65536) "x") (func (export "_start")))
