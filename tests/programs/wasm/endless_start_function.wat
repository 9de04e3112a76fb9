;; time: 10ms
;; termination: time_limit
;; contains: exceeded the time limit
(module (func $spin (loop (br 0))) (start $spin) (func (export "_start")))
