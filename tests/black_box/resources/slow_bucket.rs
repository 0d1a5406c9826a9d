//! Stands in for S3 where a test has to hold a download up in its middle, count reads, or damage a content.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{Uri, header};
use axum::routing::get;
use iruka_tests::eventually;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::watch;

/// A little more than one chunk.
pub const TWO_CHUNKS: usize = (8 << 20) + 1000;

#[derive(Default)]
struct State {
    objects: BTreeMap<String, Bytes>,
    /// Of first chunks, and of later ones.
    reads: [usize; 2],
}

/// It gives out no chunk but the first until it is released.
pub struct SlowBucket {
    pub variables: [(&'static str, String); 4],
    state: Arc<Mutex<State>>,
    released: watch::Sender<bool>,
    _runtime: Runtime,
}

impl SlowBucket {
    pub fn start() -> Self {
        let (state, released) = (Arc::<Mutex<State>>::default(), watch::Sender::new(false));
        let (reading, writing, release) = (state.clone(), state.clone(), released.clone());
        let read = move |uri: Uri| async move {
            let is_later = !uri.path().ends_with("/000000000000");
            reading.lock().unwrap().reads[usize::from(is_later)] += 1;
            release.subscribe().wait_for(|released| *released || !is_later).await.map(drop).unwrap();
            reading.lock().unwrap().objects[uri.path()].clone()
        };
        let write = move |uri: Uri, chunk: Bytes| async move {
            writing.lock().unwrap().objects.insert(uri.path().to_owned(), chunk);
            [(header::ETAG, "\"any\"")]
        };
        let router = axum::Router::new().fallback(get(read).put(write)).layer(DefaultBodyLimit::disable());
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(async { axum::serve(listener, router).await });
        let variables = [
            ("IRUKA_S3_ENDPOINT", endpoint),
            ("IRUKA_S3_BUCKET", "slow".to_owned()),
            ("IRUKA_S3_ACCESS_KEY", "key".to_owned()),
            ("IRUKA_S3_SECRET_KEY", "secret".to_owned()),
        ];
        Self { variables, state, released, _runtime: runtime }
    }

    /// How often a first chunk has been asked for, and how often a later one.
    pub fn reads(&self) -> [usize; 2] {
        self.state.lock().unwrap().reads
    }

    #[track_caller]
    pub fn await_later_reads(&self, count: usize) {
        eventually("a download is held up", || self.reads()[1] >= count);
    }

    pub fn release(&self) {
        self.released.send_replace(true);
    }

    pub fn damage_everything(&self) {
        self.state
            .lock()
            .unwrap()
            .objects
            .values_mut()
            .for_each(|chunk| *chunk = vec![b'?'; chunk.len()].into());
    }
}
