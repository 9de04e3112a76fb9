//! The worker threads on which guests run, and the queue in front of them.

mod job;
mod panic;
mod queue;
mod speculation;
mod worker_pool;

pub use job::{Job, create_unpark_waker};
pub(crate) use panic::catch_panic;
pub use worker_pool::Load;
pub(crate) use worker_pool::Pool;
