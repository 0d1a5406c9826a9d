//! How workers and API servers reach the leader's gRPC services.

use std::io;

use hyper_util::rt::TokioIo;
use tokio::io::DuplexStream;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_stream::{Stream, StreamExt};
use tonic::transport::{Channel, Endpoint, Server};

const PIPE_BYTES: usize = 256 * 1024;
/// Wide enough that a stream of log chunks is not held up by flow control.
pub const WINDOW_BYTES: u32 = 4 * 1024 * 1024;

/// Opens connections to the leader.
#[derive(Clone, Debug)]
pub struct Dialer {
    accepted: mpsc::Sender<DuplexStream>,
}

/// For roles that share a process: the same gRPC, over memory that nobody else can connect to.
pub fn in_process() -> (Dialer, impl Stream<Item = io::Result<DuplexStream>> + Send + 'static) {
    let (accepted, incoming) = mpsc::channel(16);
    (Dialer { accepted }, ReceiverStream::new(incoming).map(Ok))
}

pub fn server() -> Server {
    Server::builder()
        .initial_stream_window_size(WINDOW_BYTES)
        .initial_connection_window_size(WINDOW_BYTES * 4)
}

impl Dialer {
    pub async fn connect(&self) -> Result<Channel, tonic::transport::Error> {
        let accepted = self.accepted.clone();
        let connector = tower::service_fn(move |_| {
            let accepted = accepted.clone();
            async move {
                let (ours, theirs) = tokio::io::duplex(PIPE_BYTES);
                accepted.send(theirs).await.map_err(|_| io::Error::from(io::ErrorKind::ConnectionRefused))?;
                io::Result::Ok(TokioIo::new(ours))
            }
        });
        Endpoint::from_static("http://leader")
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES * 4)
            .connect_with_connector(connector)
            .await
    }
}
