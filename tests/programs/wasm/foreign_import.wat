;; termination: compile_error
;; contains: only WASI preview 1
(module (import "env" "system" (func)) (func (export "_start")))
