//! A web server that answers with whatever bytes a test likes, and remembers what it was sent.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread;

use iruka_tests::Sandbox;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use tokio_rustls::TlsAcceptor;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub target: String,
    pub headers: BTreeMap<String, String>,
    pub body: String,
    pub client: SocketAddr,
}

pub struct Web {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// An error closes the connection.
pub trait Answer: Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static {}

impl<T: Fn(&Request, &mut dyn Write) -> io::Result<()> + Send + Sync + 'static> Answer for T {}

impl Web {
    pub fn start(tls: Option<Arc<ServerConfig>>, answer: impl Answer) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let web = Self { address: listener.local_addr().unwrap(), requests: Arc::default() };
        let (requests, answer) = (web.requests.clone(), Arc::new(answer));
        thread::spawn(move || {
            while let Ok((socket, client)) = listener.accept() {
                let (tls, requests, answer) = (tls.clone(), requests.clone(), answer.clone());
                thread::spawn(move || match tls {
                    Some(tls) => {
                        let stream = StreamOwned::new(ServerConnection::new(tls).unwrap(), socket);
                        serve(stream, client, &requests, &*answer)
                    }
                    None => serve(socket, client, &requests, &*answer),
                });
            }
        });
        web
    }

    /// Those whose target begins so.
    pub fn requests(&self, start: &str) -> Vec<Request> {
        let all = self.requests.lock().unwrap();
        all.iter().filter(|request| request.target.starts_with(start)).cloned().collect()
    }

    #[track_caller]
    pub fn only(&self, start: &str) -> Request {
        let mut found = self.requests(start);
        assert_eq!(found.len(), 1, "{start}: {found:?}");
        found.remove(0)
    }
}

fn serve(
    stream: impl Read + Write,
    client: SocketAddr,
    requests: &Mutex<Vec<Request>>,
    answer: &impl Answer,
) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let lines = stream.by_ref().lines().map_while(Result::ok);
        let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let Some((first, headers)) = head.split_first() else { return Ok(()) };
        let headers = headers.iter().filter_map(|line| line.split_once(": "));
        let headers =
            BTreeMap::from_iter(headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())));
        let mut body = String::new();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        stream.by_ref().take(length).read_to_string(&mut body)?;
        let words = Vec::from_iter(first.split(' '));
        let request = Request { method: words[0].into(), target: words[1].into(), headers, body, client };
        requests.lock().unwrap().push(request.clone());
        answer(&request, stream.get_mut())?;
        stream.get_mut().flush()?;
    }
}

/// `head` is the status, and any lines of headers.
pub fn reply(to: &mut dyn Write, head: &str, body: impl AsRef<[u8]>) -> io::Result<()> {
    let head = format!("HTTP/1.1 {head}\r\ncontent-length: {}\r\n\r\n", body.as_ref().len());
    to.write_all(&[head.as_bytes(), body.as_ref()].concat())
}

/// With the sandbox's `NAME.crt` and `NAME.key`, for clients that have a certificate from its `ca.crt`.
pub fn tls(sandbox: &Sandbox, name: &str) -> Option<Arc<ServerConfig>> {
    let certificate =
        |name: &str| CertificateDer::from_pem_file(sandbox.path(format!("{name}.crt"))).unwrap();
    let key = PrivateKeyDer::from_pem_file(sandbox.path(format!("{name}.key"))).unwrap();
    let (provider, mut roots) =
        (Arc::new(rustls::crypto::aws_lc_rs::default_provider()), RootCertStore::empty());
    roots.add(certificate("ca")).unwrap();
    let clients =
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap();
    let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    Some(
        config
            .with_client_cert_verifier(clients)
            .with_single_cert(vec![certificate(name)], key)
            .unwrap()
            .into(),
    )
}

/// Offers HTTP/2, as most servers with TLS do.
pub fn serve_http2(tls: Arc<ServerConfig>, router: axum::Router) -> SocketAddr {
    let mut tls = Arc::unwrap_or_clone(tls);
    tls.alpn_protocols = vec![b"h2".to_vec()];
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    let listener = Encrypting(listener, Arc::new(tls).into());
    thread::spawn(move || runtime.block_on(axum::serve(listener, router).into_future()));
    address
}

struct Encrypting(tokio::net::TcpListener, TlsAcceptor);

impl axum::serve::Listener for Encrypting {
    type Io = tokio_rustls::server::TlsStream<tokio::net::TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        let (socket, client) = self.0.accept().await.unwrap();
        (self.1.accept(socket).await.unwrap(), client)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
