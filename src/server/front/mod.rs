//! The front page. Its files are static: it loads all data through the same routes, and with the
//! same token, as any other client.

mod assets;

pub use assets::{get_page, get_script, get_stylesheet};
