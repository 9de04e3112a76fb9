//! A WebSocket client that can send incomplete frames.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

use super::harness::Client;

pub struct WebSocket(TcpStream);

impl WebSocket {
    pub fn connect(client: &Client) -> Self {
        let mut stream = TcpStream::connect(&client.address).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(120)))
            .unwrap();
        let request = format!(
            "GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
             Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n{}\r\n",
            client.format_headers()
        );
        stream.write_all(request.as_bytes()).unwrap();
        let (mut socket, mut head) = (Self(stream), Vec::new());
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(socket.read_bytes(1));
        }
        assert!(head.starts_with(b"HTTP/1.1 101"));
        socket
    }

    /// Sends a frame that starts with `first_byte` and declares `length` bytes, and its `payload`.
    pub fn send_frame(&mut self, first_byte: u8, length: usize, payload: &[u8]) -> io::Result<()> {
        let encoded_length = match length {
            ..126 => vec![0x80 | length as u8],
            _ => [&[0xff][..], &(length as u64).to_be_bytes()].concat(),
        };
        // An all-zero mask leaves the payload unchanged.
        self.0
            .write_all(&[&[first_byte][..], &encoded_length, &[0; 4], payload].concat())
    }

    fn read_bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.0.read_exact(&mut bytes).unwrap();
        bytes
    }

    /// Returns the payload of the next frame with `opcode`.
    fn read_frame(&mut self, opcode: u8) -> Vec<u8> {
        loop {
            let header = self.read_bytes(2);
            let length_bytes = match header[1] {
                126 => self.read_bytes(2),
                127 => self.read_bytes(8),
                length => vec![length],
            };
            let length = length_bytes
                .iter()
                .fold(0, |length, byte| length << 8 | *byte as usize);
            let payload = self.read_bytes(length);
            if header[0] & 0xf == opcode {
                return payload;
            }
        }
    }

    pub fn exchange_message(&mut self, message: &Value) -> Value {
        let text = message.to_string();
        self.send_frame(0x81, text.len(), text.as_bytes()).unwrap();
        serde_json::from_slice(&self.read_frame(1)).unwrap()
    }

    pub fn read_close_reason(&mut self) -> String {
        String::from_utf8(self.read_frame(8).split_off(2)).unwrap()
    }
}
