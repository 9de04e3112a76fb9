//! The hash of the source in the engine id follows the code, and not its comments.

#[path = "../../../build/source_hash.rs"]
mod source_hash;

use crate::support::create_workspace;

fn hash_file(name: &str, source: &str) -> String {
    let workspace = create_workspace().with_file(&format!("src/{name}"), source);
    for directory in source_hash::HASHED_DIRECTORIES {
        std::fs::create_dir_all(workspace.get_path(directory)).unwrap();
    }
    source_hash::hash_package(&workspace.get_path("")).unwrap()
}

#[test]
fn every_module_is_hashed_unless_it_is_excluded() {
    let is_hashed = |name| hash_file(name, "fn a() {}") != hash_file(name, "fn b() {}");
    assert!(is_hashed("compare/tokens.rs"));
    assert!(is_hashed("new_module/nested/file.rs"));
    assert!(is_hashed("grade/report/file.rs"));
    assert!(!is_hashed("report/file.rs"));
    assert!(!is_hashed("main.rs"));
}

#[test]
fn only_a_change_to_the_code_changes_the_hash() {
    for (name, original, commented, changed) in [
        (
            "a.rs",
            "fn f() -> &str { \"// a\" }",
            "//! Module.\n/// Doc.\nfn f() -> &str {\n    // Why.\n    \"// a\"\n}\n#[cfg(test)]\nmod tests { fn t() {} }",
            "fn f() -> &str { \"// b\" }",
        ),
        (
            "a.c",
            "char q = '\"';\nchar *s = \"\\\"// a\";\n",
            "// It's new.\nchar q = '\"'; /* Why. */\n\nchar *s = \"\\\"// a\"; // More.\n",
            "char q = '\"';\nchar *s = \"\\\"// b\";\n",
        ),
        (
            "a.py",
            "if x:\n    y = '# a'\n",
            "# It's new.\nif x:  # Why.\n    # More.\n    y = '# a'\n",
            "if x:\n    y = '# b'\n",
        ),
    ] {
        assert_eq!(
            hash_file(name, original),
            hash_file(name, commented),
            "{name}"
        );
        assert_ne!(
            hash_file(name, original),
            hash_file(name, changed),
            "{name}"
        );
    }
}
