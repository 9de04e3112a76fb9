;; termination: compile_error
;; contains: only WASI preview 1
(module (import "gradebox" "jit_compile" (func (param i32 i32 i32) (result i32))) (func (export "_start")))
