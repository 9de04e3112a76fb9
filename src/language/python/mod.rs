//! Python: CPython in a snapshot, with programs as its bytecode.

mod cells;
mod definition;
mod function_server;
mod interpreter;
mod jit;
mod marshal;
mod prompt;
mod repository;
mod repr;
mod scanner;
mod script;
mod site_packages;
mod syntax;
mod test_runner;
mod trivial;

pub use syntax::Python;
