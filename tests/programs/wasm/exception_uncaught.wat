;; termination: trapped
;; contains: an exception was not caught
(module (tag $error) (func (export "_start") (throw $error)))
