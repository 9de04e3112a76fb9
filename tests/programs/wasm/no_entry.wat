;; termination: compile_error
;; contains: _start
(module)
