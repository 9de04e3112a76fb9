;; termination: compile_error
;; contains: threads
(module (memory 1 1 shared) (func (export "_start")))
