;; termination: compile_error
;; contains: solution.wasm:3
(module (func (export "_start") i32.nonsense))
