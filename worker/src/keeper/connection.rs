//! The keeper's end of its connection to a worker. Nothing here blocks.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use bytes::{Buf, BytesMut};
use prost::Message;
use rustix::event::epoll::{self, EventData, EventFlags};

use super::protocol::{self, Envelope, Request};

pub struct Connection {
    stream: UnixStream,
    token: EventData,
    inbox: BytesMut,
    outbox: BytesMut,
    waits_to_write: bool,
    hung_up: bool,
}

pub enum Next {
    Request(Request),
    Nothing,
    /// Comes only after everything that the worker sent.
    Gone,
}

impl Connection {
    pub fn new(stream: UnixStream, poller: &OwnedFd, token: u64) -> io::Result<Self> {
        let token = EventData::new_u64(token);
        stream.set_nonblocking(true)?;
        epoll::add(poller, &stream, token, EventFlags::IN)?;
        let (inbox, outbox) = (BytesMut::new(), BytesMut::new());
        Ok(Self { stream, token, inbox, outbox, waits_to_write: false, hung_up: false })
    }

    /// Stops polling, and leaves it to the caller when the worker sees the connection close.
    pub fn into_stream(self, poller: &OwnedFd) -> io::Result<UnixStream> {
        epoll::delete(poller, &self.stream)?;
        Ok(self.stream)
    }

    pub fn receive(&mut self, buffer: &mut [u8]) {
        match self.stream.read(buffer) {
            Ok(read @ 1..) => self.inbox.extend_from_slice(&buffer[..read]),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
            Ok(0) | Err(_) => self.hung_up = true,
        }
    }

    pub fn next(&mut self) -> Next {
        match protocol::take(&mut self.inbox) {
            Ok(Some(Envelope { request: Some(request) })) => Next::Request(request),
            Ok(None) if !self.hung_up => Next::Nothing,
            _ => Next::Gone,
        }
    }

    /// The connection is open, so its pid is still the worker's.
    pub fn kill_peer(&self) {
        if let Ok(peer) = rustix::net::sockopt::socket_peercred(&self.stream) {
            rustix::process::kill_process(peer.pid, rustix::process::Signal::KILL).ok();
        }
    }

    pub fn has_room(&self) -> bool {
        self.outbox.len() < 64 * 1024
    }

    pub fn send(&mut self, message: &impl Message) {
        protocol::put(&mut self.outbox, message);
    }

    /// `more` says that the caller has more to send once there is room.
    pub fn flush(&mut self, poller: &OwnedFd, more: bool) -> io::Result<()> {
        if !self.outbox.is_empty() {
            match self.stream.write(&self.outbox) {
                Ok(written) => self.outbox.advance(written),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                // The worker is dead, but its last requests must still be read.
                Err(_) => self.outbox.clear(),
            }
        }
        let waits = more || !self.outbox.is_empty();
        if waits != self.waits_to_write {
            self.waits_to_write = waits;
            let interest = if waits { EventFlags::IN | EventFlags::OUT } else { EventFlags::IN };
            epoll::modify(poller, &self.stream, self.token, interest)?;
        }
        Ok(())
    }
}
