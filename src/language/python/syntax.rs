//! Python's implementation of [`Syntax`].

use std::borrow::Cow;
use std::collections::HashSet;

use super::function_server::{CONFTEST, DEFAULT_MODULE};
use super::prompt::{self, PythonPrompt};
use super::scanner::{self, Module};
use super::trivial;
use crate::language::masking::{self, Masker, contains_word};
use crate::language::syntax::{
    CodePrompt, MissingEntryPointError, Outline, Syntax, TestedNames, TrivialProgram,
};
use crate::model::{Problem, TestKind};

const INPUT_NAMES: &[&str] = &["input", "stdin", "open", "read", "fileinput"];
const OUTPUT_NAMES: &[&str] = &["print", "stdout", "write"];
/// The length of test code that is searched for called names or for another language's syntax.
const MAX_SCANNED_TEST_BYTES: usize = 16 << 10;
/// The function that HumanEval's test code defines for its harness to call.
const TEST_FUNCTION_NAME: &str = "check";
/// Words that start a declaration in another language. In Python no identifier can follow them.
const FOREIGN_DECLARATION_KEYWORDS: &[(&str, &str)] = &[
    ("int void using", "C or C++"),
    ("func", "Go"),
    ("const let var function declare", "JavaScript or TypeScript"),
    ("public", "Java"),
    ("fn mod", "Rust"),
];

pub struct Python;

impl Syntax for Python {
    fn create_print_program(&self, text: &str) -> String {
        format!("print({})", serde_json::json!(text))
    }

    fn is_test_file(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let stem = name.strip_suffix(".py").unwrap_or_default();
        ["test", "tests"].contains(&stem) || stem.starts_with("test_") || stem.ends_with("_test")
    }

    fn is_test_configuration(&self, path: &str) -> bool {
        path.rsplit('/').next() == Some(CONFTEST)
    }

    fn create_repository_preamble(&self, main_path: &str) -> String {
        let directory = main_path.rsplit_once('/').map_or("", |it| it.0);
        // A JSON string is a valid Python literal.
        let directories = serde_json::json!([format!("/work/{directory}"), "/work/src"]);
        format!("__import__('sys').path[1:1] = {directories}")
    }

    fn create_masker(&self) -> Masker {
        Masker::new(scanner::find_token)
    }

    fn is_code(&self, text: &str) -> bool {
        let module = Module::new(text);
        let code = module.as_str();
        (code.contains(['(', '=']) || code.contains("return "))
            && !code.trim_end().ends_with(':')
            && !module.iter_statements().any(|it| it.is_prose())
    }

    fn starts_with_import(&self, code: &str) -> bool {
        code.starts_with("import ") || code.starts_with("from ")
    }

    fn outline_code(&self, code: &str) -> Outline {
        let module = Module::new(code);
        let mut bound_names: HashSet<_> = module.iter_defined_names().collect();
        bound_names.extend((module.iter_top_level()).filter_map(|it| it.get_assigned_name()));
        let defined_names = bound_names.iter().map(|name| (*name).to_owned()).collect();
        let imports = module.iter_statements().filter(|it| it.is_import());
        bound_names.extend(imports.flat_map(|it| masking::split_words(it.code)));
        let free_names = (module.iter_called_names()).filter(|it| !bound_names.contains(it));
        let mocks_stdin = module.iter_statements().any(|statement| {
            let code = statement.code.trim_start();
            code.starts_with("sys.stdin =") && contains_word(code, &["StringIO"])
        });
        Outline {
            defined_names,
            free_names: free_names.map(str::to_owned).collect(),
            is_indented: !module.starts_unindented(),
            has_main: !module.iter_top_level().all(|it| it.is_declarative()),
            reads_input: contains_word(module.as_str(), INPUT_NAMES) && !mocks_stdin,
            writes_output: contains_word(module.as_str(), OUTPUT_NAMES),
        }
    }

    fn normalize_code<'a>(&self, code: &'a str) -> Cow<'a, str> {
        prompt::strip_leading_space(code)
    }

    fn is_code_prompt(&self, prompt: &str) -> bool {
        prompt::is_code_prompt(prompt)
    }

    fn parse_prompt(
        &self,
        problem: &Problem,
        tested_names: &TestedNames<'_>,
    ) -> Option<Box<dyn CodePrompt>> {
        let entry_point = problem.entry_point.as_deref();
        let prompt = PythonPrompt::new(&problem.prompt, entry_point, tested_names);
        Some(Box::new(prompt))
    }

    fn is_keyword(&self, word: &str) -> bool {
        scanner::is_keyword(word)
    }

    fn find_tested_names(&self, problem: &Problem) -> HashSet<String> {
        let mut names = HashSet::new();
        let mut remaining_bytes = MAX_SCANNED_TEST_BYTES;
        for test in &problem.tests {
            let TestKind::Code { code } = &test.kind else {
                continue;
            };
            let module = Module::new(&code[..code.floor_char_boundary(remaining_bytes)]);
            let candidate_module = problem.module.as_deref().unwrap_or(DEFAULT_MODULE);
            let candidate_import = format!("from {candidate_module} ");
            let mut bound_names = HashSet::new();
            for statement in module.iter_statements() {
                let is_library_import = statement.is_import()
                    && !statement.code.trim_start().starts_with(&candidate_import);
                // The words of a definition include its parameters, such as `candidate`.
                if is_library_import || statement.get_defined_name().is_some() {
                    bound_names.extend(masking::split_words(statement.code));
                }
                bound_names.extend(statement.get_assigned_name());
            }
            let free_names = (module.iter_called_names()).filter(|it| !bound_names.contains(it));
            names.extend(free_names.map(str::to_owned));
            remaining_bytes = remaining_bytes.saturating_sub(code.len());
            if remaining_bytes == 0 {
                break;
            }
        }
        names
    }

    fn find_entry_point(&self, reference: &str, test_code: &str) -> Option<String> {
        let (reference, test) = (Module::new(reference), Module::new(test_code));
        let defined_names: HashSet<_> = (reference.iter_top_level())
            .filter_map(|statement| statement.get_defined_name())
            .collect();
        let name = (test.iter_called_names()).find(|it| defined_names.contains(it));
        name.map(str::to_owned)
    }

    fn list_trivial_programs(&self, problem: &Problem) -> Vec<TrivialProgram> {
        trivial::list_trivial_programs(problem, self.find_tested_names(problem))
    }

    fn detect_other_language(&self, test_code: &str) -> Option<&'static str> {
        // The prefix may end inside a string, which is then masked to its end.
        let code = &test_code[..test_code.floor_char_boundary(MAX_SCANNED_TEST_BYTES)];
        let declaration_language = Module::new(code).iter_top_level().find_map(|statement| {
            let (keyword, rest) = statement.code.split_once(' ')?;
            let name = (rest.split(|it| !masking::is_identifier_character(it))).next()?;
            let (_, language) = (FOREIGN_DECLARATION_KEYWORDS.iter())
                .find(|(keywords, _)| keywords.split(' ').any(|it| it == keyword))?;
            (self.is_identifier(name) && !self.is_keyword(name)).then_some(*language)
        });
        // In Python, a preprocessor directive is a comment.
        let included = code.strip_prefix("#include").map(str::trim_start);
        let starts_with_include = included.is_some_and(|path| path.starts_with(['"', '<']));
        declaration_language.or(starts_with_include.then_some("C or C++"))
    }

    fn append_test_call(
        &self,
        test_code: &mut String,
        entry_point: Option<&str>,
    ) -> Result<(), MissingEntryPointError> {
        let function_name = TEST_FUNCTION_NAME;
        if !test_code.contains(function_name) {
            return Ok(());
        }
        let module = Module::new(test_code);
        if (module.iter_top_level()).any(|it| it.get_defined_name() == Some(function_name))
            && !module.iter_called_names().any(|name| name == function_name)
        {
            let entry_point = entry_point.ok_or(MissingEntryPointError { function_name })?;
            *test_code += &format!("\n{function_name}({entry_point})\n");
        }
        Ok(())
    }
}
