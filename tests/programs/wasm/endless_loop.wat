;; time: 10ms
;; termination: time_limit
;; contains: exceeded the time limit
(module (func (export "_start") (loop (br 0))))
