;; Each exception refers to the previous one, so none can be collected.
;; memory: 2MiB
;; termination: memory_limit
(module
  (memory 1)
  (tag $link (param exnref))
  (func (export "_start") (local $chain exnref)
    (loop $repeat
      (local.set $chain
        (block $handler (result exnref) (try_table (catch_all_ref $handler) (throw $link (local.get $chain))) (unreachable)))
      (br $repeat))))
