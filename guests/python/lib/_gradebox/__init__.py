"""The Python side of the guest's harness. The host can run any module with a `main` as a mode."""
