//! A webhook on loopback. Each message waits until the test answers it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};
use std::thread;

use iruka_tests::DEADLINE;
use serde_json::Value;

pub struct Hook {
    pub url: String,
    messages: Receiver<Message>,
}

pub struct Message {
    pub body: Value,
    stream: TcpStream,
}

impl Hook {
    /// The secret part of its address.
    pub const TOKEN: &str = "t0ken-of-the-hook-5d1c9e";

    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/{}", listener.local_addr().unwrap(), Self::TOKEN);
        let (sender, messages) = channel();
        thread::spawn(move || {
            listener
                .incoming()
                .filter_map(|stream| read(stream.ok()?))
                .try_for_each(|one| sender.send(one).ok())
        });
        Self { url, messages }
    }

    #[track_caller]
    pub fn next(&self) -> Message {
        self.messages.recv_timeout(DEADLINE).expect("a message")
    }
}

impl Message {
    pub fn answer(mut self, status: u16) -> Value {
        write!(self.stream, "HTTP/1.1 {status} X\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").unwrap();
        self.body
    }
}

/// The address of a server that closes each connection at once.
pub fn hanging_up() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || listener.incoming().for_each(drop));
    address
}

fn read(stream: TcpStream) -> Option<Message> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
    Some(Message {
        body: serde_json::from_reader(reader.by_ref().take(length)).ok()?,
        stream: reader.into_inner(),
    })
}
