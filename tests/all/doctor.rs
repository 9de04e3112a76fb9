//! The progress output of `gradebox doctor`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::create_workspace;

#[test]
fn doctor_announces_the_first_compilation_of_the_interpreter() {
    let workspace = create_workspace();
    let mut command = workspace.build_command("doctor");
    command.env("GRADEBOX_CACHE", workspace.get_path("empty"));
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(child.stderr.take().unwrap()).lines().next();
    child.kill().unwrap();
    child.wait().unwrap();
    let first_line = first_line.unwrap().unwrap();
    assert!(
        first_line.starts_with("gradebox: compiling the python interpreter"),
        "{first_line}"
    );
}
