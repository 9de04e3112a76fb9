//! `gradebox repl`.

use crate::support::create_workspace;

#[test]
fn lines_are_grouped_into_cells_as_in_a_console() {
    let input = "\u{feff}x = int(open('n').read())\r
def f(a):\r
    if a:\r
        return 1\r
    else:\r
        return x\r
\r
f(0), [\r
  2]\r
for i in range(2):\r
    print(i)\r
'after'\r
'''a\r
\r
b'''\r
exit()\r
print('unreachable')";
    let workspace = create_workspace()
        .with_file("data/n", "7")
        .with_stdin(input);
    let output = workspace.run("repl --file data/n").assert_exit_code(0);
    assert_eq!(output.stdout, "(7, [2])\n0\n1\n'after'\n'a\\n\\nb'\n");
}

#[test]
fn a_failed_cell_is_reported_and_later_cells_run() {
    let input = "x = 1\n1 +* 2\nwhile True: x += 1\n\nx";
    let output = create_workspace()
        .with_stdin(input)
        .run("repl --time-limit 50ms");
    assert_eq!(output.stdout, "1\n");
    (output
        .assert_exit_code(1)
        .assert_stderr_contains("SyntaxError"))
    .assert_stderr_contains("time_limit")
    .assert_stderr_contains("the cell is undone");
}

#[test]
fn a_state_file_continues_an_interpreter_and_images_are_saved() {
    let workspace =
        create_workspace().with_stdin("class A:\n  def _repr_png_(self): return b'PNG'");
    workspace.run("repl --state saved").assert_exit_code(0);
    let workspace = workspace.with_stdin("A()");
    let output = workspace
        .run("repl --state saved --json --images out")
        .assert_exit_code(0);
    assert_eq!(output.parse_json()["images"][0]["data"], "UE5H");
    assert_eq!(
        std::fs::read(workspace.get_path("out/1-1.png")).unwrap(),
        b"PNG"
    );

    let output = workspace.run("repl --state saved --seed 1");
    output
        .assert_exit_code(2)
        .assert_stderr_contains("keeps its own limits");
    let output = workspace
        .with_file("saved", "text")
        .run("repl --state saved");
    output
        .assert_exit_code(2)
        .assert_stderr_contains("saved: the saved interpreter is damaged");
}
