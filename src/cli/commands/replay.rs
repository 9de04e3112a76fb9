//! `gradebox replay`: prints a stored episode, or re-executes it and compares the results.

use futures_executor::block_on;
use serde::Deserialize;
use serde_json::Value;

use crate::Grader;
use crate::cli::args::{EnvironmentSettings, EnvironmentSources, PackageArgs, StoreArgs};
use crate::cli::error::{CliError, CliResult, ExitStatus};
use crate::cli::output;
use crate::episode::{EpisodeLog, Id, Replay, Verification};

/// Print a stored episode, or verify that it is reproducible
#[derive(clap::Args)]
#[command(
    after_help = "With --verify, the exit status is 0 if every observation and reward is identical, \
    and 1 if one differs or the episode has another engine id. The server's problem files and scripts \
    are read from their recorded paths, unless --problems or --environment overrides them."
)]
pub struct Args {
    /// The episode's id
    episode: Id,
    #[command(flatten)]
    store: StoreArgs,
    /// Re-execute the episode from its seed and actions, and compare every step's result
    #[arg(long)]
    verify: bool,
    #[command(flatten)]
    sources: EnvironmentSources,
    #[command(flatten)]
    packages: PackageArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args) -> CliResult {
    let log = args.store.open_read_only()?.load_episode(&args.episode)?;
    if args.verify {
        let verification = verify_replay(&args.packages.create_grader()?, args.sources, &log)?;
        match args.json {
            true => output::print_json(&verification),
            false => print_verification(&verification),
        }?;
        let is_identical = matches!(verification, Verification::Identical { .. });
        return Ok(if is_identical {
            ExitStatus::Success
        } else {
            ExitStatus::ProgramFailed
        });
    }
    let replay = Replay::new(args.episode, log);
    match args.json {
        true => output::print_json(&replay),
        false => print_replay(&replay),
    }?;
    Ok(ExitStatus::Success)
}

fn verify_replay(
    grader: &Grader,
    overrides: EnvironmentSources,
    log: &EpisodeLog,
) -> CliResult<Verification> {
    if let Some(mismatch) = Verification::check_engine(grader, log) {
        return Ok(mismatch);
    }
    let recorded = Option::<EnvironmentSettings>::deserialize(&log.start.settings);
    let mut settings = recorded
        .map_err(CliError::invalid_input)?
        .unwrap_or_default();
    if !overrides.problems.is_empty() {
        settings.sources.problems = overrides.problems;
    }
    if !overrides.environments.is_empty() {
        settings.sources.environments = overrides.environments;
    }
    let environments = settings.load_environments(grader, settings.load_problems()?)?;
    Ok(block_on(crate::episode::verify_replay(
        &environments,
        grader,
        log,
    ))?)
}

fn print_verification(verification: &Verification) -> CliResult<()> {
    match verification {
        Verification::Identical { steps } => output::print_line(format_args!(
            "verified: every observation and reward is the same, at the reset and in {steps} step(s)"
        )),
        Verification::EngineDiffers { recorded, current } => output::print_line(format_args!(
            "not verified: the engine id differs. The episode has {recorded}, and this is {current}"
        )),
        Verification::Differs {
            step,
            recorded,
            replayed,
        } => {
            let format_result =
                |reply| serde_json::to_string_pretty(reply).map_err(CliError::internal);
            let (recorded, replayed) = (
                format_result(recorded)? + "\n",
                format_result(replayed)? + "\n",
            );
            let diff = similar::TextDiff::from_lines(&recorded, &replayed);
            let location = if *step == 0 {
                "the reset".into()
            } else {
                format!("step {step}")
            };
            output::print_line(format_args!(
                "not verified: {location} differs. Has a problem or a script changed?"
            ))?;
            output::print_line(diff.unified_diff().header("recorded", "replayed"))
        }
    }
}

fn print_replay(replay: &Replay) -> CliResult<()> {
    let labels = [
        Some(&replay.scenario),
        replay.difficulty.as_ref(),
        replay.task_id.as_ref(),
    ];
    let labels: Vec<_> = labels.into_iter().flatten().cloned().collect();
    output::print_line(format_args!(
        "{}, seed {}, engine {}",
        labels.join(", "),
        replay.seed,
        replay.engine
    ))?;
    output::print_line("\nreset")?;
    print_changes(1, "observation", &Value::Null, &replay.observation)?;
    let mut previous = &replay.observation;
    for (step, number) in replay.steps.iter().zip(1..) {
        output::print_line(format_args!(
            "\nstep {number}: reward {}",
            step.reply.reward
        ))?;
        print_changes(1, "action", &Value::Null, &step.action)?;
        print_changes(1, "observation", previous, &step.reply.observation)?;
        print_changes(1, "info", &Value::Null, &step.reply.info.clone().into())?;
        previous = &step.reply.observation;
    }
    let state = if replay.progress.done {
        "done"
    } else {
        "still open"
    };
    output::print_line(format_args!(
        "\ntotal reward {}, {state}",
        replay.progress.total_reward
    ))
}

/// Prints the parts of `current` that differ from `previous`, as an outline under `name` at
/// `depth`.
fn print_changes(depth: usize, name: &str, previous: &Value, current: &Value) -> CliResult<()> {
    let print_indented = |depth: usize, text: &str| output::print_line("  ".repeat(depth) + text);
    match current {
        _ if current == previous || current == "" => Ok(()),
        Value::Object(fields) if fields.is_empty() => Ok(()),
        Value::Object(fields) => {
            print_indented(depth, &format!("{name}:"))?;
            fields.iter().try_for_each(|(name, current)| {
                print_changes(depth + 1, name, &previous[name], current)
            })
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items.iter().enumerate().try_for_each(|(index, current)| {
                print_changes(
                    depth,
                    &format!("{name}[{index}]"),
                    &previous[index],
                    current,
                )
            })
        }
        Value::String(text) if text.trim_end().contains('\n') => {
            print_indented(depth, &format!("{name}:"))?;
            text.lines()
                .try_for_each(|text| print_indented(depth + 1, text))
        }
        Value::String(text) => print_indented(depth, &format!("{name}: {}", text.trim_end())),
        other => print_indented(depth, &format!("{name}: {other}")),
    }
}
