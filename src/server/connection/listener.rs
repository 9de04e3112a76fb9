//! Accepts and serves connections until the server shuts down.

use std::{io, pin::pin, sync::Arc, time::Duration};

use axum::{Router, extract::Request, serve::Listener};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use socket2::{SockRef, TcpKeepalive};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    time::timeout,
};

use super::{
    registry::{ConnectionState, Registration, Registry},
    stream::ClientStream,
};
use crate::server::ServerLimits;

/// The timeout for a request's head. It also applies to an idle keep-alive connection, so it is
/// longer than a model usually takes to generate an action.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// How long a shutdown waits for the requests in flight.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);
/// The size of a connection's read buffer, which is also the maximum size of a request head.
const MAX_BUFFER_BYTES: usize = 32 << 10;

/// Serves each connection of `listener` with `router` until `shutdown_signal` completes. Then sets
/// `shutdown` and waits up to [`SHUTDOWN_TIMEOUT`] for its receivers to be dropped.
pub async fn accept_connections(
    mut listener: TcpListener,
    router: Router,
    limits: ServerLimits,
    shutdown: &watch::Sender<bool>,
    shutdown_signal: impl Future<Output = ()>,
) {
    let mut shutdown_signal = pin!(shutdown_signal);
    let registry = Registry::default();
    for id in 0.. {
        let (socket, _) = tokio::select! {
            accepted = Listener::accept(&mut listener) => accepted,
            () = &mut shutdown_signal => break,
        };
        let max_connections = limits.max_connections as usize;
        let Some(registration) = Registration::register_connection(&registry, id, max_connections)
        else {
            tracing::warn!(
                max_connections,
                "refused a connection: --max-connections raises the limit"
            );
            continue;
        };
        if let Err(error) = configure_socket(&socket, limits.client_timeout) {
            tracing::debug!(%error, "could not set the socket options");
        }
        let state = registration.connection.clone();
        let stream = ClientStream::new(socket, registration, limits.client_timeout);
        tokio::spawn(serve_connection(
            stream,
            state,
            router.clone(),
            shutdown.subscribe(),
        ));
    }
    drop(listener);
    tracing::info!("shutting down");
    shutdown.send_replace(true);
    if timeout(SHUTDOWN_TIMEOUT, shutdown.closed()).await.is_err() {
        tracing::warn!(
            connections = shutdown.receiver_count(),
            "cancelling unfinished requests"
        );
    }
}

/// Makes the kernel close a connection whose peer stops acknowledging data or keepalive probes.
/// Its job would otherwise occupy a worker until it finishes.
fn configure_socket(stream: &TcpStream, client_timeout: Duration) -> io::Result<()> {
    let socket = SockRef::from(stream);
    socket.set_tcp_nodelay(true)?;
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(client_timeout))?;
    let probe_interval = (client_timeout / 4).clamp(Duration::from_secs(1), IDLE_TIMEOUT);
    socket.set_tcp_keepalive(
        &TcpKeepalive::new()
            .with_time(probe_interval)
            .with_interval(probe_interval),
    )
}

/// Completes once `shutdown` is `true`.
pub async fn wait_for_shutdown(shutdown: &mut watch::Receiver<bool>) {
    let _ = shutdown.wait_for(|shutdown| *shutdown).await;
}

/// Serves HTTP/1 on `stream`. When the client disconnects, hyper drops the handler's future, which
/// cancels its work.
async fn serve_connection(
    stream: ClientStream,
    state: Arc<ConnectionState>,
    router: Router,
    mut shutdown: watch::Receiver<bool>,
) {
    let (router, shared_state) = (TowerToHyperService::new(router), state.clone());
    let service = service_fn(move |mut request: Request<_>| {
        request.extensions_mut().insert(shared_state.clone());
        router.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .max_buf_size(MAX_BUFFER_BYTES)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades();
    let mut connection = pin!(connection);
    tokio::select! {
        _ = &mut connection => return,
        () = state.eviction.notified() => return,
        () = wait_for_shutdown(&mut shutdown) => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
