//! C and C++: clang runs as a guest, and the module that it produces runs as another.

mod build;
mod definition;
mod dialect;
mod evaluation_order;
mod executable;
mod failure;
mod fuel_prices;
mod installer;
mod lowering;
mod repairs;
mod syntax;
mod test_program;
mod tokens;
mod toolchain;

pub use definition::{C, CPP};
