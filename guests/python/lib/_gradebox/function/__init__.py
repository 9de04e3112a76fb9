"""Function tests: the modes `function.candidate`, `function.planning` and `function.runner`."""
