//! `gradebox sessions`: lists, shows and deletes the sessions in a store.

use std::time::Duration;

use serde_json::json;

use crate::cli::args::StoreArgs;
use crate::cli::error::{CliResult, ExitStatus};
use crate::cli::output;
use crate::episode::{Id, Owner, Time};
use crate::report::terminal::Table;
use crate::store::{ListQuery, OrderBy, Page, RecordKey, SessionSummary};

/// List, show or delete stored sessions
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gradebox sessions list --orderby update_time
  gradebox sessions show my-session
  gradebox sessions delete --older-than 30days")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    store: StoreArgs,
    /// The token name that owns the sessions
    #[arg(long, global = true, value_name = "NAME")]
    owner: Option<Owner>,
    /// Print one JSON document
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List sessions, newest first. Works while a server is running
    List(ListArgs),
    /// Show a session and its episodes. Works while a server is running
    Show {
        /// The session's id
        id: Id,
    },
    /// Delete sessions and their episodes
    Delete {
        /// The ids of the sessions to delete
        #[arg(required_unless_present = "older_than", conflicts_with = "older_than")]
        ids: Vec<Id>,
        /// Delete all sessions that have not been updated for this duration, such as 12h or 30days
        #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
        older_than: Option<Duration>,
    },
}

#[derive(clap::Args)]
struct ListArgs {
    /// The page number, starting at 1
    #[arg(long, default_value_t = ListQuery::default().page)]
    page: usize,
    /// The number of rows on a page
    #[arg(long, default_value_t = ListQuery::default().page_size)]
    page_size: usize,
    /// The sort key
    #[arg(long, default_value = "create_time", ignore_case = true)]
    orderby: OrderBy,
    /// Sort in ascending order, oldest first
    #[arg(long)]
    ascending: bool,
    /// List only the sessions with exactly this name
    #[arg(long)]
    name: Option<String>,
    /// List only the sessions of this assistant
    #[arg(long, value_name = "ID")]
    assistant: Option<Id>,
}

pub fn execute(args: Args) -> CliResult {
    match &args.action {
        Action::List(list_args) => list_sessions(&args, list_args),
        Action::Show { id } => show_session(&args, id),
        Action::Delete { ids, older_than } => delete_sessions(&args, ids, *older_than),
    }?;
    Ok(ExitStatus::Success)
}

impl Args {
    fn create_key(&self, id: &Id) -> RecordKey {
        self.owner.clone().unwrap_or_default().to_key(id.clone())
    }
}

fn list_sessions(args: &Args, list_args: &ListArgs) -> CliResult<()> {
    let query = ListQuery {
        page: list_args.page,
        page_size: list_args.page_size,
        orderby: list_args.orderby,
        desc: !list_args.ascending,
        name: list_args.name.clone().unwrap_or_default(),
        assistant_id: list_args.assistant.clone(),
        owner: args.owner.clone(),
        ..ListQuery::default()
    };
    let Page { rows, total } = match args.store.exists() {
        true => args.store.open_read_only()?.list_sessions(&query),
        false => Page {
            rows: Vec::new(),
            total: 0,
        },
    };
    if args.json {
        let add_owner = |row: &SessionSummary| {
            let mut fields = json!(row);
            fields["owner"] = json!(row.owner);
            fields
        };
        return output::print_json(
            &json!({"sessions": Vec::from_iter(rows.iter().map(add_owner)), "total": total}),
        );
    }
    if !rows.is_empty() {
        print_table(&rows)?;
    }
    output::print_diagnostic(format_args!("{} of {total} sessions", rows.len()));
    Ok(())
}

fn print_table(sessions: &[SessionSummary]) -> CliResult<()> {
    let header = [
        "SESSION", "OWNER", "SCENARIO", "EPISODES", "ROUND", "REWARD", "UPDATED", "NAME",
    ];
    let format_row = |session: &SessionSummary| {
        let progress = session.progress;
        [
            session.session_id.to_string(),
            session.owner.name().to_owned(),
            session.scenario.clone().unwrap_or_default(),
            session.episode_count.to_string(),
            progress.round_number.to_string(),
            if progress.done {
                format!("{:.2}", progress.total_reward)
            } else {
                "open".into()
            },
            session.update_time.to_string(),
            session.name.replace(['\n', '\t'], " "),
        ]
    };
    let mut rows = vec![header.map(String::from)];
    rows.extend(sessions.iter().map(format_row));
    let has_values = |column: &usize| rows[1..].iter().any(|row| !row[*column].is_empty());
    let columns = Vec::from_iter((0..header.len()).filter(has_values));
    let mut table = Table::new("");
    for row in &rows {
        let create_cell = |column: &usize| (row[*column].clone(), anstyle::Style::new());
        table.rows.push(columns.iter().map(create_cell).collect());
    }
    output::print_line(table.to_string().trim_end())
}

fn show_session(args: &Args, id: &Id) -> CliResult<()> {
    let session = args
        .store
        .open_read_only()?
        .load_session(&args.create_key(id))?;
    if args.json {
        return output::print_json(&session);
    }
    let summary = &session.summary;
    print_table(std::slice::from_ref(summary))?;
    output::print_line(format_args!("\ncreated {}", summary.create_time))?;
    let usage = summary.usage;
    output::print_line(format_args!(
        "tokens  {} in, {} out",
        usage.input_tokens, usage.output_tokens
    ))?;
    session
        .episodes
        .iter()
        .try_for_each(|id| output::print_line(format_args!("episode {id}")))
}

fn delete_sessions(args: &Args, ids: &[Id], older_than: Option<Duration>) -> CliResult<()> {
    let mut deleted = Vec::new();
    if args.store.exists() {
        let store = args.store.open_or_create()?;
        let mut keys: Vec<_> = ids.iter().map(|id| args.create_key(id)).collect();
        if let Some(max_age) = older_than {
            let cutoff = Time(Time::now().0 - max_age.as_secs_f64());
            let query = ListQuery {
                page_size: usize::MAX,
                owner: args.owner.clone(),
                ..ListQuery::default()
            };
            let expired = store
                .list_sessions(&query)
                .rows
                .into_iter()
                .filter(|row| row.update_time < cutoff);
            keys.extend(expired.map(|row| row.owner.to_key(row.session_id)));
        }
        for key in keys {
            if store.delete_session(&key)? {
                deleted.push(key.id);
            }
        }
    }
    match args.json {
        true => output::print_json(&json!({"deleted": !deleted.is_empty(), "sessions": deleted})),
        false if deleted.is_empty() => output::print_line("nothing to delete"),
        false => deleted
            .iter()
            .try_for_each(|id| output::print_line(format_args!("deleted {id}"))),
    }
}
