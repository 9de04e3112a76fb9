//! The stdio transport: one JSON-RPC message on each line, from one client.

use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use serde_json::{Map, Value};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use super::protocol::{INTERNAL_ERROR, create_response, handle_request, parse_message};
use crate::episode::{Id, Owner};
use crate::server::{ApiError, AppState, Config, RequestContext, extract::MAX_BODY_SIZE};

/// The id of the client's interpreter, which a later process with the same store continues.
const SESSION_ID: &str = "stdio";

/// Sends each line of stdin, or an error for one that is too long.
fn read_lines(sender: &mpsc::Sender<Result<Vec<u8>, ApiError>>) -> io::Result<()> {
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let length = (&mut stdin)
            .take(MAX_BODY_SIZE.0)
            .read_until(b'\n', &mut line)?;
        let mut message = Ok(line);
        if length as u64 == MAX_BODY_SIZE.0 && message.as_ref().is_ok_and(|it| !it.ends_with(b"\n"))
        {
            stdin.skip_until(b'\n')?;
            message = Err(ApiError::invalid(format_args!(
                "the message is larger than {MAX_BODY_SIZE}"
            )));
        }
        if length == 0 || sender.blocking_send(message).is_err() {
            return Ok(());
        }
    }
}

fn write_message(message: &Value) {
    // A client that has closed stdout also closes stdin, which ends the server.
    let _ = writeln!(io::stdout().lock(), "{message}");
}

/// Serves the client on stdin and stdout until stdin ends and every request is answered. It must
/// run on a single-threaded runtime, so that cells start in the order of their messages.
pub async fn serve_stdio(config: Config) {
    let app = Arc::new(AppState::new(config));
    let session: Id = SESSION_ID.parse().expect("the id is valid");
    let (sender, mut lines) = mpsc::channel(1);
    std::thread::spawn(move || read_lines(&sender));
    let mut tasks = JoinSet::new();
    let mut tasks_by_id = HashMap::<String, AbortHandle>::new();
    while let Some(line) = lines.recv().await {
        while tasks.try_join_next().is_some() {}
        tasks_by_id.retain(|_, task| !task.is_finished());
        if line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty()) {
            continue;
        }
        let (context, request) = match admit_message(&app, line).await {
            Ok((context, Ok(request))) => (context, request),
            Ok((_, Err(response))) => {
                write_message(&response);
                continue;
            }
            Err(error) => {
                write_message(&create_response(
                    Value::Null,
                    Err((INTERNAL_ERROR, error.detail)),
                ));
                continue;
            }
        };
        if request
            .get("method")
            .is_some_and(|method| method == "notifications/cancelled")
            && let Some(params) = request.get("params")
            && let Some(task) = tasks_by_id.get(&params["requestId"].to_string())
        {
            task.abort();
        }
        let (id, session) = (request.get("id").map(Value::to_string), session.clone());
        let task = tasks.spawn(async move {
            if let Some(response) = handle_request(&context, request, Some(&session)).await {
                write_message(&response);
            }
        });
        tasks_by_id.extend(id.map(|id| (id, task)));
    }
    while tasks.join_next().await.is_some() {}
}

/// Reserves the memory of `line`, and parses it as [`parse_message`] does.
async fn admit_message(
    app: &Arc<AppState>,
    line: Result<Vec<u8>, ApiError>,
) -> Result<(RequestContext, Result<Map<String, Value>, Value>), ApiError> {
    let (line, account) = (line?, app.accounts.get(&Owner::default()));
    let account = account.ok_or_else(|| ApiError::internal("stdio has no account"))?;
    let context = RequestContext::new(app, account)?;
    context.reserve(line.len())?;
    let request = parse_message(&context, line.into()).await?;
    Ok((context, request))
}
