//! Bearer tokens, and the owner and the role of each.

use std::{collections::BTreeMap, str::FromStr};

use crate::episode::Owner;

/// The tokens that a server accepts. With none, the server requires no authentication.
#[derive(Clone, Default)]
pub struct Tokens(Vec<TokenEntry>);

#[derive(Clone)]
struct TokenEntry {
    hash: blake3::Hash,
    owner: Owner,
    role: Role,
}

/// The permissions of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Gets only pass or fail from hidden tests, at a limited rate. The default for a named token.
    Solver,
    /// Gets the verdict of each hidden test, with no rate limit.
    Grader,
    /// Like [`Role::Grader`], and `/metrics` covers all tokens. The role of the default owner.
    Operator,
}

/// An invalid token or tokens file. The message never quotes a token.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TokenError {
    /// The token is empty, or has a character that is not visible ASCII.
    #[error("a token must be visible ASCII with no spaces")]
    InvalidToken,
    /// The owner's name is malformed.
    #[error("a name must be 1 to 64 characters of a-z, 0-9, _ and -")]
    InvalidName,
    /// The token is already present.
    #[error("the same token is specified twice")]
    DuplicateToken,
    /// The owner has a token with another role.
    #[error("all tokens of one name must have the same role")]
    ConflictingRole,
    /// A line has too few or too many words, or an unknown role.
    #[error("expected `NAME TOKEN` or `NAME TOKEN grader`")]
    Syntax,
    /// The file contains only comments and blank lines.
    #[error("the file contains no token")]
    EmptyFile,
    /// An error on one line of a file.
    #[error("line {number}: {error}")]
    Line {
        /// The line number, starting at 1.
        number: usize,
        /// The error on that line.
        error: Box<TokenError>,
    },
}

impl FromStr for Tokens {
    type Err = TokenError;

    /// Parses `text`, which has one `NAME TOKEN` or `NAME TOKEN grader` per line. Blank lines and
    /// lines that start with `#` are skipped.
    ///
    /// # Errors
    ///
    /// [`TokenError::Line`] for an invalid line, and [`TokenError::EmptyFile`] if there is no
    /// token.
    fn from_str(text: &str) -> Result<Self, TokenError> {
        let mut tokens = Self::default();
        for (line, number) in text.trim_start_matches('\u{feff}').lines().zip(1..) {
            tokens.add_line(line).map_err(|error| {
                let error = Box::new(error);
                TokenError::Line { number, error }
            })?;
        }
        match tokens.is_empty() {
            true => Err(TokenError::EmptyFile),
            false => Ok(tokens),
        }
    }
}

impl Tokens {
    fn add_line(&mut self, line: &str) -> Result<(), TokenError> {
        let (name, token, role) = match Vec::from_iter(line.split_whitespace())[..] {
            [] => return Ok(()),
            [first, ..] if first.starts_with('#') => return Ok(()),
            [name, token] => (name, token, Role::Solver),
            [name, token, role] if role.eq_ignore_ascii_case("grader") => {
                (name, token, Role::Grader)
            }
            _ => return Err(TokenError::Syntax),
        };
        let owner = name.parse().map_err(|_| TokenError::InvalidName)?;
        self.add(owner, token, role)
    }

    /// Adds `token`, which authenticates a client as `owner` with `role`.
    ///
    /// # Errors
    ///
    /// If `token` is malformed or already present, or if `owner` has another role. The tokens of
    /// one owner read the same records, so they cannot have different permissions.
    pub fn add(&mut self, owner: Owner, token: &str, role: Role) -> Result<(), TokenError> {
        if (self.0.iter()).any(|entry| entry.owner == owner && entry.role != role) {
            return Err(TokenError::ConflictingRole);
        }
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(TokenError::InvalidToken);
        }
        if self.find_owner(token).is_some() {
            return Err(TokenError::DuplicateToken);
        }
        let hash = blake3::hash(token.as_bytes());
        self.0.push(TokenEntry { hash, owner, role });
        Ok(())
    }

    /// Returns whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the role of each owner. Without tokens, every client is the default owner.
    pub(crate) fn get_roles(&self) -> BTreeMap<Owner, Role> {
        let roles = self.0.iter().map(|entry| (entry.owner.clone(), entry.role));
        let default_role = self.is_empty().then(|| (Owner::default(), Role::Operator));
        roles.chain(default_role).collect()
    }

    /// Returns the owner of `token`. Hashes are compared in constant time, so that timing reveals
    /// nothing about a token.
    pub(super) fn find_owner(&self, token: &str) -> Option<&Owner> {
        let hash = blake3::hash(token.as_bytes());
        let entry = self.0.iter().find(|entry| entry.hash == hash)?;
        Some(&entry.owner)
    }
}
