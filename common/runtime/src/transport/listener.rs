use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use rustls::ServerConfig;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_stream::wrappers::TcpListenerStream;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
/// Room for every worker of a large cluster to return at once.
const HANDSHAKES_AT_ONCE: usize = 4096;
/// After a failure to accept, which is most often for want of descriptors.
const BREATHER: Duration = Duration::from_millis(100);

/// The connections whose peers have shown a trusted certificate.
pub fn accept_tls(
    listener: TcpListener,
    config: ServerConfig,
) -> impl Stream<Item = io::Result<TlsStream<TcpStream>>> {
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let handshakes = TcpListenerStream::new(listener)
        .map(move |accepted| tokio::spawn(shake_hands(acceptor.clone(), accepted)));
    handshakes.buffer_unordered(HANDSHAKES_AT_ONCE).filter_map(async |shaken| shaken.ok().flatten().map(Ok))
}

async fn shake_hands(acceptor: TlsAcceptor, accepted: io::Result<TcpStream>) -> Option<TlsStream<TcpStream>> {
    let stream = match accepted {
        Ok(stream) => stream,
        Err(error) => {
            tracing::warn!("cannot accept a connection: {error}");
            tokio::time::sleep(BREATHER).await;
            return None;
        }
    };
    stream.set_nodelay(true).ok()?;
    let peer = stream.peer_addr().ok()?;
    let shaken = tokio::time::timeout(HANDSHAKE_TIMEOUT, acceptor.accept(stream)).await.ok()?;
    shaken.inspect_err(|error| tracing::debug!(%peer, "refused a connection: {error}")).ok()
}
