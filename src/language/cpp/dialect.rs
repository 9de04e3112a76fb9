//! The ways to compile a source file, and the order in which they are tried.

/// Substrings of diagnostics that show a conflict between a program's name and one of the library's
/// headers, or a keyword of C++20.
const CONFLICT_PATTERNS: &[&str] = &[
    "/usr/",
    "concept",
    "requires",
    "char8_t",
    "constinit",
    "consteval",
];

/// The language standard of a source file, and what is included before it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dialect {
    pub is_cpp: bool,
    pub flags: &'static str,
    /// The header of the C++ library that is precompiled and included first, if any.
    pub precompiled_header: Option<&'static str>,
}

impl Dialect {
    pub const PLAIN_C: Self = Self::new_c("-x c -std=gnu17");
    pub const PLAIN_CPP: Self = Self::new_cpp("-x c++ -std=gnu++20", None);

    const fn new_c(flags: &'static str) -> Self {
        Self {
            is_cpp: false,
            flags,
            precompiled_header: None,
        }
    }

    const fn new_cpp(flags: &'static str, precompiled_header: Option<&'static str>) -> Self {
        Self {
            is_cpp: true,
            flags,
            precompiled_header,
        }
    }

    /// Returns the dialects for a program, in order of preference. `contains_text` is whether one
    /// of its files contains the argument.
    pub fn list_candidates(is_cpp: bool, contains_text: impl Fn(&str) -> bool) -> Vec<Self> {
        if !is_cpp {
            return vec![
                // Programs call these functions without their headers, and WebAssembly traps on a
                // call whose implicit declaration has an incorrect type.
                Self::new_c(
                    "-x c -std=gnu17 -D__GB_PRINTF_MACROS -include stdio.h -include stdlib.h -include time.h",
                ),
                Self::new_c("-x c -std=gnu17 -D__GB_PRINTF_MACROS"),
                Self::PLAIN_C,
            ];
        }
        let includes_extensions = contains_text("bits/extc++.h") || contains_text("ext/pb_ds/");
        let header = Some(match includes_extensions {
            true => "bits/extc++.h",
            false => "bits/stdc++.h",
        });
        let mut dialects = vec![
            Self::new_cpp(Self::PLAIN_CPP.flags, header),
            Self::new_cpp("-x c++ -std=gnu++23", header),
            // GCC's default standard.
            Self::new_cpp("-x c++ -std=gnu++17", None),
        ];
        if !contains_text("bits/stdc++.h") && !contains_text("bits/extc++.h") {
            dialects.push(Self::PLAIN_CPP);
        }
        dialects
    }

    /// Whether this dialect may accept a program that the first one rejected with `diagnostics`.
    /// Parsing the C++ library takes seconds, which a program with a plain error is spared.
    pub fn may_resolve(self, diagnostics: &[u8]) -> bool {
        let is_reported =
            |pattern: &&str| memchr::memmem::find(diagnostics, pattern.as_bytes()).is_some();
        !self.is_cpp
            || self.precompiled_header.is_some()
            || CONFLICT_PATTERNS.iter().any(is_reported)
    }
}
