//! Reads the body of a response, within a limit.

use std::io::Read;

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use reqwest::header::CONTENT_ENCODING;

use super::{Method, Request, StatusCode, in_time};
use crate::{Result, root_cause};

pub async fn read(mut response: reqwest::Response, request: &Request) -> Result<Vec<u8>> {
    // These give the length of a body that they leave out.
    if request.method == Method::HEAD || response.status() == StatusCode::NOT_MODIFIED {
        return Ok(Vec::new());
    }
    let limit = request.max_bytes;
    if response.content_length().is_some_and(|length| length > limit as u64) {
        return Err(too_large(limit));
    }
    let mut body = Vec::new();
    let broke_off = |error| format!("the response broke off: {}", root_cause(&error));
    while let Some(piece) = in_time(request, response.chunk()).await?.map_err(broke_off)? {
        if body.len() + piece.len() > limit {
            return Err(too_large(limit));
        }
        body.extend_from_slice(&piece);
    }
    let Some(encoding) = response.headers().get(CONTENT_ENCODING).filter(|_| !body.is_empty()) else {
        return Ok(body);
    };
    let encoding = String::from_utf8_lossy(encoding.as_bytes()).to_lowercase();
    let decoding = tokio::task::spawn_blocking(move || decode(body, &encoding, limit));
    decoding.await.map_err(|error| error.to_string())?
}

fn decode(body: Vec<u8>, encoding: &str, limit: usize) -> Result<Vec<u8>> {
    let decoder: Box<dyn Read> = match encoding {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(&body[..])),
        "deflate" => Box::new(ZlibDecoder::new(&body[..])),
        "br" | "zstd" | "compress" => {
            return Err(format!(
                "the response is compressed with `{encoding}`; Iruka reads gzip and deflate"
            ));
        }
        _ => return Ok(body),
    };
    let mut plain = Vec::new();
    let read = decoder.take(limit as u64 + 1).read_to_end(&mut plain);
    read.map_err(|error| format!("the response is not valid {encoding}: {error}"))?;
    if plain.len() > limit { Err(too_large(limit)) } else { Ok(plain) }
}

fn too_large(limit: usize) -> String {
    format!("the response is larger than the limit of {limit} bytes; `max_bytes` raises it")
}
