//! A user's own packages: `--packages` and [`Packages`].

use cap_std::{ambient_authority, fs::Dir};
use gradebox::internal::model::{Packages, PackagesError};
use gradebox::internal::{Config, Grader};

use crate::support::{Workspace, create_workspace};

const SITE_PACKAGES_DIRECTORY: &str = "/usr/local/lib/python3.13/site-packages";

fn create_shapes_workspace(program: &str) -> Workspace {
    create_workspace()
        .with_file("p.py", program)
        .with_file("libs/shapes/__init__.py", "from .square import area\n")
        .with_file(
            "libs/shapes/square.py",
            "def area(side):\n    return side * side\n",
        )
        .with_file("libs/shapes/names.txt", "square")
        .with_file("libs/broken.py", "def (")
}

fn read_packages(workspace: &Workspace, name: &str) -> Result<Packages, PackagesError> {
    Packages::read(&Dir::open_ambient_dir(workspace.get_path(name), ambient_authority()).unwrap())
}

#[test]
fn a_program_imports_a_package_and_reads_its_data() {
    let workspace = create_shapes_workspace(
        "import importlib.resources, shapes\n\
         print(shapes.area(7), importlib.resources.read_text(shapes, 'names.txt'))",
    );
    let output = workspace
        .run("run p.py --packages libs")
        .assert_exit_code(0);
    assert_eq!(output.stdout, "49 square\n");
    workspace
        .run("run p.py")
        .assert_exit_code(1)
        .assert_stderr_contains("No module named");
}

#[test]
fn errors_in_a_package_show_its_source() {
    create_shapes_workspace("import shapes\nshapes.area(None)")
        .run("run p.py --packages libs")
        .assert_exit_code(1)
        .assert_stderr_contains("return side * side");
    create_shapes_workspace("import broken")
        .run("run p.py --packages libs")
        .assert_exit_code(1)
        .assert_stderr_contains("SyntaxError");
}

#[test]
fn packages_are_read_only() {
    let source = format!(
        "import os\nos.chdir('{SITE_PACKAGES_DIRECTORY}')\n\
         for act in (lambda: open('shapes/square.py', 'w'), lambda: open('new.py', 'w'),\n\
         \x20       lambda: os.remove('broken.py'), lambda: os.rename('shapes', '/tmp/shapes')):\n\
         \x20   try: act()\n\
         \x20   except OSError: print('refused')"
    );
    let output = create_shapes_workspace(&source).run("run p.py --packages libs");
    assert_eq!(output.assert_exit_code(0).stdout, "refused\n".repeat(4));
}

#[test]
fn compiling_a_package_is_not_charged_to_a_test() {
    let module = "def f(a, b):\n    return [a + b for _ in range(a)]\n".repeat(2000);
    let workspace = create_workspace()
        .with_file("p.py", "import big")
        .with_file("libs/big.py", &module);
    let measure_fuel = |option| {
        let json = workspace
            .run(&format!("run p.py --json {option}"))
            .parse_json();
        assert_eq!(json["exit_code"], 0);
        json["fuel"].as_u64().unwrap()
    };
    let installed_fuel = measure_fuel("--packages libs");
    assert_eq!(measure_fuel("--packages libs"), installed_fuel);
    assert!(installed_fuel * 5 < measure_fuel("--file big.py=libs/big.py"));
}

#[test]
fn the_id_depends_only_on_the_contents() {
    let get_id = |workspace: Workspace| {
        let packages = read_packages(&workspace, "libs").unwrap();
        let config = Config {
            packages,
            ..Config::default()
        };
        Grader::new(config).id()
    };
    let plain = get_id(create_shapes_workspace(""));
    assert!(plain.starts_with(&format!("{}+", Grader::engine_id())));
    let with_ignored_files = create_shapes_workspace("")
        .with_file("libs/.DS_Store", "x")
        .with_file("libs/numpy/__init__.py", "")
        .with_file("libs/shapes/__pycache__/square.cpython-311.pyc", "x");
    assert_eq!(get_id(with_ignored_files), plain);
    assert_ne!(
        get_id(create_shapes_workspace("").with_file("libs/shapes/names.txt", "")),
        plain
    );
    assert_eq!(
        get_id(create_workspace().with_file("libs/.keep", "")),
        Grader::engine_id()
    );
}

#[test]
fn a_batch_does_not_resume_with_other_packages() {
    let workspace = create_shapes_workspace("")
        .with_file(
            "problems.jsonl",
            r#"{"task_id":"a","tests":[{"input":"","output":"4"}]}"#,
        )
        .with_file(
            "samples.jsonl",
            r#"{"task_id":"a","solution":"import shapes\nprint(shapes.area(2))"}"#,
        );
    let grade = "grade problems.jsonl samples.jsonl --out results.jsonl --packages libs --json";
    workspace.run(grade).assert_exit_code(0);
    let results = std::fs::read_to_string(workspace.get_path("results.jsonl")).unwrap();
    assert!(results.contains(r#""verdict":"accepted""#), "{results}");
    let changed = workspace.with_file("libs/shapes/square.py", "area = abs");
    changed
        .run(grade)
        .assert_exit_code(2)
        .assert_stderr_contains("engine");
}

#[test]
fn an_unusable_directory_is_rejected_by_name() {
    let workspace = create_shapes_workspace("");
    let run = |directory| {
        workspace
            .run(&format!("run p.py --packages {directory}"))
            .assert_exit_code(2)
    };
    run("absent").assert_stderr_contains("absent");
    run("libs/shapes").assert_stderr_contains("specify its parent directory");

    std::os::unix::fs::symlink(
        workspace.get_path("p.py"),
        workspace.get_path("libs/out.py"),
    )
    .unwrap();
    run("libs").assert_stderr_contains("out.py");
    std::fs::remove_file(workspace.get_path("libs/out.py")).unwrap();

    let huge = std::fs::File::create(workspace.get_path("libs/huge.dat")).unwrap();
    huge.set_len(Packages::MAX_SIZE.0 + 1).unwrap();
    assert!(matches!(
        read_packages(&workspace, "libs"),
        Err(PackagesError::TooLarge)
    ));
}

#[test]
fn a_native_extension_is_unsupported_by_name() {
    let json = create_shapes_workspace("import shapes.fast")
        .with_file("libs/shapes/fast.cpython-313-x86_64-linux-gnu.so", "ELF")
        .run("run p.py --packages libs --json")
        .parse_json();
    assert_eq!(json["unsupported"], "the native extension shapes.fast");
}
