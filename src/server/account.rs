//! The per-owner state of the server: each token name's role and its share of each resource.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::Semaphore;

use super::{
    Config, Role,
    budget::{Budget, Resource, Share},
    metrics::Metrics,
    rate_limit::AttemptLimiter,
};
use crate::episode::{Id, Owner};

/// The maximum number of concurrent store calls for each of several accounts. tokio has 512
/// blocking threads.
const MAX_STORE_CALLS_PER_ACCOUNT: usize = 64;
/// The maximum number of concurrent store calls when the server has a single account.
const MAX_STORE_CALLS: usize = 256;

/// The clients that share one token name.
pub struct Account {
    pub owner: Owner,
    pub role: Role,
    pub memory: Share,
    pub jobs: Share,
    pub connections: Share,
    /// Limits the threads that parse and encode for this account.
    pub compute_permits: Arc<Semaphore>,
    /// Limits the threads that block on disk I/O for this account.
    pub store_permits: Arc<Semaphore>,
    /// `None` if the role has no limit on attempts.
    pub attempts: Option<AttemptLimiter>,
    /// The session of the latest `/reset` that named none. OpenEnv's HTTP requests name no session.
    pub default_session: Mutex<Option<Id>>,
    pub metrics: Metrics,
}

/// All accounts of a server. The set is fixed at startup.
pub struct Accounts {
    by_owner: HashMap<Owner, Arc<Account>>,
    pub memory: Arc<Budget>,
}

impl Accounts {
    /// Creates an account for each owner in `config.tokens`, with shares of `config.limits`.
    pub fn new(config: &Config) -> Self {
        let (limits, worker_count) = (&config.limits, config.grader.jobs());
        let roles = config.tokens.get_roles();
        let create_budget = |resource, capacity| Budget::new(resource, capacity, roles.len());
        let memory = create_budget(Resource::Memory, limits.request_memory.0);
        let jobs = create_budget(
            Resource::Jobs,
            worker_count as u64 + u64::from(limits.queue),
        );
        let connections = create_budget(Resource::Connections, limits.max_connections.into());
        let (compute_threads, store_calls) = match roles.len() {
            1 => (worker_count, MAX_STORE_CALLS),
            _ => (worker_count.div_ceil(2), MAX_STORE_CALLS_PER_ACCOUNT),
        };
        let create_account = |(index, (owner, role)): (usize, (Owner, Role))| {
            let account = Account {
                owner: owner.clone(),
                role,
                memory: Share::new(&memory, index),
                jobs: Share::new(&jobs, index),
                connections: Share::new(&connections, index),
                compute_permits: Arc::new(Semaphore::new(compute_threads)),
                store_permits: Arc::new(Semaphore::new(store_calls)),
                attempts: (role == Role::Solver)
                    .then(|| AttemptLimiter::new(limits.attempts_per_hour)),
                default_session: Mutex::default(),
                metrics: Metrics::default(),
            };
            (owner, Arc::new(account))
        };
        Self {
            by_owner: roles.into_iter().enumerate().map(create_account).collect(),
            memory,
        }
    }

    /// Returns the account of `owner`, or `None` if no token has that owner.
    pub fn get(&self, owner: &Owner) -> Option<&Arc<Account>> {
        self.by_owner.get(owner)
    }
}
