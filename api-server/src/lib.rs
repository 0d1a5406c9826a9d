//! One service layer under three thin fronts, REST, gRPC and DolphinScheduler's API, on one port.

mod dolphinscheduler;
mod error;
mod gate;
mod grpc;
mod leader;
mod rest;
mod service;

use std::io;
use std::sync::Arc;

use axum::serve::ListenerExt;
use iruka_registry::Registry;
use iruka_runtime::secret::Secret;
use iruka_runtime::transport::Dialer;
use iruka_runtime::vault::Vault;
use iruka_store::Store;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tower_http::trace::TraceLayer;

use gate::Gate;
use service::Service;

pub struct ApiServer {
    service: Arc<Service>,
    gate: Gate,
}

impl ApiServer {
    /// Starts looking for the leader at once.
    pub fn new(store: Store, registry: Registry, dialer: Dialer, admin_token: Secret, vault: Vault) -> Self {
        let service = Arc::new(Service::new(store, registry, dialer, admin_token, vault));
        Self { gate: Gate::new(Arc::clone(&service)), service }
    }

    /// Serves until `shutdown`, and then until the calls under way have been answered.
    pub async fn serve(self, listener: TcpListener, shutdown: CancellationToken) -> io::Result<()> {
        let rest = rest::router(Arc::clone(&self.service), &self.gate);
        let router = rest
            .merge(dolphinscheduler::router(Arc::clone(&self.service), &self.gate))
            .merge(grpc::router(self.service, &self.gate).await)
            .layer(TraceLayer::new_for_http());
        // Without this, a small answer can sit out the peer's delayed acknowledgement.
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        axum::serve(listener, router).with_graceful_shutdown(shutdown.cancelled_owned()).await
    }
}
