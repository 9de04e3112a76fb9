;; termination: compile_error
;; contains: table elements
(module (table 10000000 funcref) (func (export "_start")))
