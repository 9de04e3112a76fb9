//! The flags that configure the [`Grader`]: `--jobs` and `--packages`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use clap::builder::RangedU64ValueParser;

use crate::cli::error::CliResult;
use crate::cli::{output, paths};
use crate::{Config, Grader};

/// The third-party packages that Python programs can import.
#[derive(Args, Clone, Default)]
pub struct PackageArgs {
    /// A directory of pure-Python packages that programs can import, from `pip install --target`
    #[arg(long, value_name = "DIR")]
    packages: Option<PathBuf>,
}

impl PackageArgs {
    /// Creates a grader with one worker. It fails like [`EngineArgs::create_config`].
    pub fn create_grader(&self) -> CliResult<Grader> {
        self.with_jobs(Some(1)).create_grader()
    }

    /// Returns the engine flags of a command without `--jobs`. `None` means one worker per core.
    pub fn with_jobs(&self, jobs: Option<usize>) -> EngineArgs {
        let packages = self.clone();
        EngineArgs {
            jobs,
            packages,
            is_short_lived: true,
        }
    }
}

/// The worker count and the packages of a grader.
#[derive(Args)]
pub struct EngineArgs {
    /// The number of programs that run concurrently [default: one per core]
    #[arg(long, short, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=Config::MAX_JOBS as u64))]
    jobs: Option<usize>,
    #[command(flatten)]
    packages: PackageArgs,
    #[arg(skip)]
    is_short_lived: bool,
}

impl EngineArgs {
    /// Returns the configuration that the flags and the environment variables specify.
    ///
    /// # Errors
    ///
    /// If `--packages` is unreadable, or `GRADEBOX_CACHE_SIZE` is invalid.
    pub fn create_config(&self) -> CliResult<Config> {
        let config = Config::with_user_cache();
        let packages = self.packages.packages.as_deref().map(paths::read_packages);
        Ok(Config {
            jobs: self.jobs.unwrap_or(config.jobs),
            packages: packages.transpose()?.unwrap_or_default(),
            max_cache_size: Config::read_max_cache_size()?,
            is_short_lived: self.is_short_lived,
            ..config
        })
    }

    /// Creates a grader. It fails like [`Self::create_config`].
    pub fn create_grader(&self) -> CliResult<Grader> {
        if std::io::stderr().is_terminal() {
            output::show_build_stages();
        }
        Ok(Grader::new(self.create_config()?))
    }
}
