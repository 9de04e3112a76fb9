//! The server's entry point.

use std::{sync::Arc, time::Duration};

use tokio::net::TcpListener;

use super::{AppState, Config, connection::accept_connections, router::create_router};

/// How often the store may rewrite the cache of its index.
const INDEX_CACHE_INTERVAL: Duration = Duration::from_secs(60);

/// Serves HTTP on `listener` with `config` until `shutdown` completes, and then waits up to 10
/// seconds for the requests in flight. It must run inside a tokio runtime.
pub async fn serve(listener: TcpListener, config: Config, shutdown: impl Future<Output = ()>) {
    let app = Arc::new(AppState::new(config));
    let shared_app = app.clone();
    tokio::task::spawn_blocking(move || match shared_app.config.store.delete_orphan_logs() {
        Ok(0) => {}
        Ok(swept) => tracing::info!(swept, "deleted the episodes of deleted sessions"),
        Err(error) => tracing::warn!(%error, "could not delete the episodes of deleted sessions"),
    });
    let (router, limits) = (create_router(&app), app.config.limits);
    let refresh_periodically = async {
        loop {
            tokio::time::sleep(INDEX_CACHE_INTERVAL).await;
            refresh_index_cache(app.clone()).await;
        }
    };
    tokio::select! {
        () = accept_connections(listener, router, limits, &app.shutdown, shutdown) => {}
        () = refresh_periodically => {}
    }
    refresh_index_cache(app).await;
}

async fn refresh_index_cache(app: Arc<AppState>) {
    let refresh = tokio::task::spawn_blocking(move || app.config.store.refresh_index_cache());
    if let Ok(Err(error)) = refresh.await {
        tracing::warn!(%error, "could not scan the sessions");
    }
}
