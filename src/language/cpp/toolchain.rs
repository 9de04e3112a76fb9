//! Runs clang and lld as guests. Their constant flags are in guests/cpp/flags.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use super::dialect::Dialect;
use super::installer::{COMPILER_FILE, INSTALLER, SYSROOT_FILE};
use super::lowering::NULL_REGION_BYTES;
use crate::model::{ByteSize, Fault, Limits, RunResult, text};
use crate::sandbox::{Archive, FuelRate, Guest, GuestSpec, Worker};

/// The compiler's approximate speed as a guest, so that its time limit is close to wall time.
const TOOL_FUEL_RATE: FuelRate = FuelRate {
    fuel_per_microsecond: 10_000,
};
/// The limit for one run of the compiler or the linker.
const TOOL_TIME_LIMIT: Duration = Duration::from_secs(20);
/// An object file stores every zero of a static array, so these two limits bound such arrays.
const TOOL_MEMORY_LIMIT: ByteSize = ByteSize::mib(1536);
const TOOL_FILE_QUOTA: ByteSize = ByteSize::gib(1);
/// The stack of a compiled program. It follows the null region, so that an overflow traps.
pub const STACK_SIZE: ByteSize = ByteSize::mib(256);

/// Parts of the symbols that need more of the "C" locale than guests/cpp/runtime/narrow has.
const FULL_LOCALE_SYMBOLS: &[&str] = &[
    "IwE",
    "IwS",
    "Iwc",
    "wcin",
    "wcout",
    "wcerr",
    "wclog",
    "money",
    "time_get",
    "time_put",
    "timepunct",
    "numpunct",
    "collate",
    "messages",
    "codecvtID",
    "6localeC1EPK",
    "6localeC1ERKS_S",
    "6localeC1ERKS_P",
    "10filesystem",
];

/// The file of the sysroot that has a hash of its headers and flags.
const HEADERS_ID_PATH: &str = "headers-id";
const PRECOMPILED_HEADER_PATH: &str = "gradebox/library.pch";
const OUTPUT_PATH: &str = "tmp/output";

/// Files by their path from the root.
pub type Files = Vec<(String, Bytes)>;
/// A tool's output file, or the result of its failed run.
pub type ToolResult = Result<Bytes, Box<RunResult>>;

pub struct Toolchain {
    guest: Guest,
    headers_id: Bytes,
}

pub fn split_flags(flags: &str) -> Vec<String> {
    flags.split_whitespace().map(str::to_owned).collect()
}

/// The driver cannot start a process, so these are the front end's own arguments.
fn build_frontend_args(dialect: Dialect) -> Vec<String> {
    let library_flags = if dialect.is_cpp {
        "@/usr/flags/cpp.txt"
    } else {
        ""
    };
    split_flags(&format!(
        "clang -cc1 @/usr/flags/target.txt @/usr/flags/exceptions.txt {library_flags} @/usr/flags/program.txt {}",
        dialect.flags
    ))
}

impl Toolchain {
    /// Loads the installed toolchain, and compiles it to machine code if that is not cached.
    ///
    /// # Errors
    ///
    /// [`Fault::Invalid`] if it is not installed, and [`Fault::Host`] if it is damaged.
    pub fn load(worker: &Worker<'_>) -> Result<Self, Fault> {
        let toolchains = &worker.get_storage().toolchains;
        (INSTALLER.check_installed(toolchains)).map_err(Fault::from_invalid)?;
        for name in (INSTALLER.list_files)() {
            if let Err(error) = toolchains.migrate_file(&name) {
                tracing::warn!(name, "could not copy to the data directory: {error}");
            }
        }
        let to_fault = |error| Fault::from_host_error("read the C library", error);
        let sysroot = INSTALLER.read_file(toolchains, SYSROOT_FILE)?;
        let files = Archive::read_tar_files(&sysroot).map_err(to_fault)?;
        let headers_id = files.iter().find(|(path, _)| path == HEADERS_ID_PATH);
        Ok(Self {
            headers_id: headers_id.map(|(_, id)| id.clone()).unwrap_or_default(),
            guest: worker.load_tool(
                COMPILER_FILE,
                "compiling clang (first use only, several minutes)",
                || INSTALLER.read_file(toolchains, COMPILER_FILE),
                Archive::from_usr_files(files),
                TOOL_FUEL_RATE,
            )?,
        })
    }

    /// Returns `header` as it is precompiled for `dialect`, and builds it if it is not cached.
    fn get_precompiled_header(
        &self,
        worker: &Worker<'_>,
        dialect: Dialect,
        header: &str,
    ) -> Result<Arc<Bytes>, Fault> {
        worker.get_or_load_pinned(&dialect, || {
            let mut args = build_frontend_args(dialect);
            args.extend(split_flags(&format!(
                "-emit-pch -fno-pch-timestamp -fpch-instantiate-templates -x c++-header /usr/include/c++/{header}"
            )));
            let inputs = format!("{:?}", (COMPILER_FILE, &self.headers_id, &args));
            let key = format!("cpp-header-{:.16}", blake3::hash(inputs.as_bytes()).to_hex());
            let description = format!("compiling {header} (first use only)");
            (worker.get_storage().cache).get_or_build(&key, &description, || {
                let result = self.run_tool(worker, args, Files::new(), 10 * TOOL_TIME_LIMIT)?;
                result.map_err(|failed| {
                    let stderr = text::truncate_middle(&failed.stderr, 2048);
                    let cause = format!("{}\n{stderr}", failed.termination);
                    Fault::from_host_error(&format!("precompile {header}"), cause)
                })
            })
        })
    }

    /// Runs the compiler on `files` in `dialect`. `extra_args` end with the file to compile.
    /// Returns its result and the fuel time that it used.
    pub fn compile_file(
        &self,
        worker: &Worker<'_>,
        mut files: Files,
        dialect: Dialect,
        extra_args: Vec<String>,
    ) -> Result<(ToolResult, Duration), Fault> {
        let mut args = build_frontend_args(dialect);
        if let Some(header) = dialect.precompiled_header {
            let contents = self.get_precompiled_header(worker, dialect, header)?;
            files.push((PRECOMPILED_HEADER_PATH.into(), Bytes::clone(&contents)));
            args.extend(split_flags(&format!(
                "-include-pch /{PRECOMPILED_HEADER_PATH} -fno-validate-pch"
            )));
        }
        args.extend(extra_args);
        let start_time = worker.get_fuel_time();
        let result = self.run_tool(worker, args, files, TOOL_TIME_LIMIT)?;
        Ok((result, worker.get_fuel_time().saturating_sub(start_time)))
    }

    /// Links `objects` with the libraries. The module starts at the function `entry_name`.
    pub fn link_objects(
        &self,
        worker: &Worker<'_>,
        objects: Files,
        has_cpp: bool,
        entry_name: &str,
    ) -> Result<ToolResult, Fault> {
        let has_symbol = |part: &&str| {
            let finder = memchr::memmem::Finder::new(part);
            (objects.iter()).any(|(_, object)| finder.find(object).is_some())
        };
        let locale = if FULL_LOCALE_SYMBOLS.iter().any(has_symbol) {
            ""
        } else {
            "-lnarrow"
        };
        let start = if has_cpp { "start-cpp" } else { "start-c" };
        let mut args = split_flags(&format!(
            "wasm-ld -z stack-size={} --entry={entry_name} /usr/lib/{start}.o",
            NULL_REGION_BYTES + STACK_SIZE.0
        ));
        args.extend(objects.iter().map(|(path, _)| path.clone()));
        args.extend(split_flags(&format!("{locale} @/usr/flags/link.txt")));
        self.run_tool(worker, args, objects, TOOL_TIME_LIMIT)
    }

    fn run_tool(
        &self,
        worker: &Worker<'_>,
        mut args: Vec<String>,
        files: Files,
        time: Duration,
    ) -> Result<ToolResult, Fault> {
        args.extend(["-o".into(), OUTPUT_PATH.into()]);
        let limits = Limits {
            time,
            memory: TOOL_MEMORY_LIMIT,
            ..Limits::default()
        };
        let mut spec = GuestSpec::new(self.guest.clone(), args, limits);
        spec.files = files;
        spec.file_quota = TOOL_FILE_QUOTA;
        spec.fetch = vec![OUTPUT_PATH.into()];
        let mut result = worker.run_guest(spec)?.result;
        Ok(match result.files.pop() {
            Some((_, output)) if result.succeeded() => Ok(output),
            _ => Err(Box::new(result)),
        })
    }
}
