//! A TCP proxy that can be cut.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cut {
    /// Connections are reset, and so is each new one.
    Reset,
    /// Nothing gets through and nothing is closed. What was held up arrives when the link heals.
    Silent,
}

#[derive(Clone, Copy, Default)]
struct State {
    cut: Option<Cut>,
    /// Counted, so that no connection misses a reset which is healed at once.
    resets: u64,
}

/// Pairs of texts of the same length. In what the server sends, the first is replaced by the second.
pub(super) type Rewrites = Arc<[(String, String)]>;

pub struct Proxy {
    pub address: SocketAddr,
    state: watch::Sender<State>,
    _accepting: AbortOnDropHandle<()>,
}

impl Proxy {
    /// On another port of the same host.
    pub fn in_front_of(server: SocketAddr) -> Self {
        Self::start((server.ip(), 0).into(), server, Rewrites::default())
    }

    pub(super) fn start(address: SocketAddr, server: SocketAddr, rewrites: Rewrites) -> Self {
        let _runtime = RUNTIME.enter();
        let listener = std::net::TcpListener::bind(address).expect("a free port for a proxy");
        let listener = listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener));
        let listener = listener.expect("a listener");
        let address = listener.local_addr().expect("its address");
        let (state, states) = watch::channel(State::default());
        let accepting = tokio::spawn(async move {
            loop {
                let (client, _) = listener.accept().await.expect("a connection");
                tokio::spawn(serve(client, server, states.clone(), Arc::clone(&rewrites)));
            }
        });
        Self { address, state, _accepting: AbortOnDropHandle::new(accepting) }
    }

    /// `None` heals it.
    pub fn set(&self, cut: Option<Cut>) {
        self.state.send_modify(|state| {
            *state = State { cut, resets: state.resets + u64::from(cut == Some(Cut::Reset)) };
        });
    }
}

async fn serve(
    mut client: TcpStream,
    address: SocketAddr,
    states: watch::Receiver<State>,
    rewrites: Rewrites,
) {
    let (mut server, mut changes, resets) = (None, states.clone(), states.borrow().resets);
    let relay = async {
        until_whole(&states).await?;
        let server = server.insert(TcpStream::connect(address).await?);
        client.set_nodelay(true).and_then(|()| server.set_nodelay(true))?;
        let ((from_client, to_client), (from_server, to_server)) = (client.split(), server.split());
        tokio::try_join!(
            pass_on(from_client, to_server, &states, &[]),
            pass_on(from_server, to_client, &states, &rewrites)
        )
    };
    let has_ended_well = tokio::select! {
        _ = changes.wait_for(|state| state.cut == Some(Cut::Reset) || state.resets != resets) => false,
        relayed = relay => relayed.is_ok(),
    };
    if !has_ended_well {
        // Closing then sends a reset.
        server.iter().chain([&client]).for_each(|stream| drop(stream.set_zero_linger()));
    }
}

async fn until_whole(states: &watch::Receiver<State>) -> io::Result<()> {
    states.clone().wait_for(|state| state.cut.is_none()).await.map(drop).map_err(io::Error::other)
}

async fn pass_on(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    states: &watch::Receiver<State>,
    rewrites: &[(String, String)],
) -> io::Result<()> {
    // On loopback a small message arrives whole, so no text to rewrite spans two reads.
    let mut buffer = vec![0; 64 * 1024];
    loop {
        let read = from.read(&mut buffer).await;
        // The end of a connection does not cross a silent link either.
        until_whole(states).await?;
        let piece = &mut buffer[..read?];
        if piece.is_empty() {
            return to.shutdown().await;
        }
        for (old, new) in rewrites {
            while let Some(at) = memchr::memmem::find(piece, old.as_bytes()) {
                piece[at..][..new.len()].copy_from_slice(new.as_bytes());
            }
        }
        to.write_all(piece).await?;
    }
}
