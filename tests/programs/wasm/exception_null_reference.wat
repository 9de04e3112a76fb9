;; termination: trapped
(module (func (export "_start") (throw_ref (ref.null exn))))
