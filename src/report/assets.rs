//! The style sheet and the script that the server's front page shares with the HTML report.

pub const THEME_CSS: &str = include_str!("web/theme.css");
pub const DOM_SCRIPT: &str = include_str!("web/dom.js");
