//! The CPython guests: one with the standard library, and one that also has numpy.

use super::jit::compile_profile;
use super::site_packages::add_packages;
use crate::language::definition::{EmbeddedGuest, OptionalFeature};
use crate::model::Fault;
use crate::sandbox::{FuelRate, Guest, InterpreterSpec, Worker};

pub const EMBEDDED_GUEST: EmbeddedGuest = EmbeddedGuest {
    id: include_str!(concat!(env!("GRADEBOX_GUEST_DIR"), "/id")),
    licenses: include_str!(concat!(env!("GRADEBOX_GUEST_DIR"), "/LICENSES.txt")),
    load_snapshots: |worker| (NUMPY_FEATURE.load_guests)(worker).map(drop),
};

pub const FUEL_RATE: FuelRate = FuelRate {
    fuel_per_microsecond: 140_000,
};

/// For a program that imports numpy by a computed name or through a package.
pub const NUMPY_FEATURE: OptionalFeature = OptionalFeature {
    name: "the package numpy",
    load_guests: |worker| {
        let default_guest = get_interpreter(worker, false)?;
        Ok([default_guest, get_interpreter(worker, true)?])
    },
};

static STANDARD_LIBRARY: &[u8] = include_bytes!(concat!(env!("GRADEBOX_GUEST_DIR"), "/stdlib.tar"));

static INTERPRETER: InterpreterSpec = InterpreterSpec {
    name: "python",
    id: EMBEDDED_GUEST.id,
    wasm: include_bytes!(concat!(env!("GRADEBOX_GUEST_DIR"), "/python.wasm")),
    library: &[STANDARD_LIBRARY],
    working_directory: "work",
    fuel_rate: FUEL_RATE,
    jit_compiler: Some(compile_profile),
};

/// The same interpreter with numpy linked in and imported. It is compiled on first use.
static NUMPY_INTERPRETER: InterpreterSpec = InterpreterSpec {
    name: "python-numpy",
    wasm: include_bytes!(concat!(env!("GRADEBOX_GUEST_DIR"), "/numpy.wasm")),
    library: &[
        STANDARD_LIBRARY,
        include_bytes!(concat!(env!("GRADEBOX_GUEST_DIR"), "/numpy.tar")),
    ],
    ..INTERPRETER
};

/// Returns the initialized interpreter with the user's packages, and with numpy if `has_numpy`.
///
/// # Errors
///
/// A [`Fault`] if the snapshot or the packages cannot be compiled.
pub fn get_interpreter(worker: &Worker<'_>, has_numpy: bool) -> Result<Guest, Fault> {
    let spec = match has_numpy {
        true => &NUMPY_INTERPRETER,
        false => &INTERPRETER,
    };
    worker.load_interpreter(spec, |guest| add_packages(worker, guest, spec.id))
}

/// Whether `bytecode` contains the name of numpy or of one of its modules. Bytecode has no
/// comments, so a mention in one does not count.
pub fn references_numpy(bytecode: &[u8]) -> bool {
    let contains = |name: &[u8]| memchr::memmem::find(bytecode, name).is_some();
    // `marshal` writes a short string after its length.
    contains(b"\x05numpy") || contains(b"numpy.")
}
