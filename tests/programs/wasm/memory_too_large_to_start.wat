;; termination: memory_limit
(module (memory 65536) (func (export "_start")))
