"""The codes that start a record for `_harness.write_cause`. The rest of a record names a feature.

src/sandbox/cause.rs defines their effects.
"""

MISSING_FEATURE = "U"
NEEDS_VARIANT = "V"
OUTPUT_MAY_DIFFER = "D"
SLOW_FEATURE = "S"
