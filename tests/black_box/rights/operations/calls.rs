//! Makes one call of the table, through REST or gRPC.

use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt};
use iruka_proto::v1::DESCRIPTORS;
use iruka_tests::{Api, DEADLINE};
use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, MethodDescriptor};
use serde_json::Value;
use tokio::runtime::Runtime;
use tonic::client::Grpc;
use tonic::codec::{Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};
use tonic::transport::Channel;
use tonic::{Code, Request, Status};

use super::table::{OK, Row};
use crate::text;

/// Only the first item of its answer is read.
const ENDLESS: &str = "watch_changes";

#[derive(Clone, Copy, Debug)]
pub enum Protocol {
    Rest,
    Grpc,
}

#[derive(Debug, PartialEq)]
pub struct Answer {
    /// [`OK`] for any success.
    pub status: u16,
    pub text: String,
}

pub struct Calls {
    /// The method and the path of each operation.
    pub rest: BTreeMap<String, (String, String)>,
    pub grpc: BTreeMap<String, MethodDescriptor>,
    channel: Channel,
    runtime: Runtime,
}

impl Calls {
    pub fn to(api: &Api) -> Self {
        let document: Value = api.get("/openapi.json").ok();
        let mut rest = BTreeMap::new();
        for (path, methods) in document["paths"].as_object().unwrap() {
            for (method, operation) in methods.as_object().unwrap() {
                let route = (method.to_uppercase(), path.trim_start_matches("/api/v1").to_owned());
                assert_eq!(rest.insert(text(&operation["operationId"]).to_owned(), route), None);
            }
        }
        let mut grpc = BTreeMap::new();
        for service in DescriptorPool::decode(DESCRIPTORS).unwrap().services() {
            for method in service.methods() {
                assert_eq!(grpc.insert(snake_case(method.name()), method), None);
            }
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let endpoint = Channel::from_shared(api.url.clone()).unwrap().timeout(DEADLINE);
        Self { rest, grpc, channel: runtime.block_on(endpoint.connect()).unwrap(), runtime }
    }

    /// `fill` replaces the table's placeholders.
    pub fn make(&self, protocol: Protocol, api: &Api, row: &Row, fill: impl Fn(&str) -> String) -> Answer {
        match protocol {
            Protocol::Rest => self.through_rest(api, row, fill),
            Protocol::Grpc => match self.runtime.block_on(self.through_grpc(api, row, &fill(row.grpc))) {
                Ok(text) => Answer { status: OK, text },
                Err(refusal) => Answer { status: status_of(&refusal), text: refusal.message().to_owned() },
            },
        }
    }

    fn through_rest(&self, api: &Api, row: &Row, fill: impl Fn(&str) -> String) -> Answer {
        let (method, path) = &self.rest[row.operation];
        let parts = path.split('/').map(|part| match part {
            "{ws}" => "$ws",
            "{id}" => "$id",
            _ if part.starts_with('{') => "$name",
            _ => part,
        });
        let (query, body) = match row.rest.starts_with('?') {
            true => row.rest.split_once(' ').unwrap_or((row.rest, "")),
            false => ("", row.rest),
        };
        let call = api.call(method, fill(&(parts.collect::<Vec<_>>().join("/") + query))).body(fill(body));
        if row.operation == ENDLESS {
            let (status, text) = call.first_line();
            return Answer { status, text };
        }
        let reply = call.send();
        Answer { status: if reply.status / 100 == 2 { OK } else { reply.status }, text: reply.body }
    }

    /// Any answer can be read as a stream.
    async fn through_grpc(&self, api: &Api, row: &Row, message: &str) -> Result<String, Status> {
        let method = &self.grpc[row.operation];
        let mut request =
            Request::new(DynamicMessage::parse_text_format(method.input(), message).expect(message));
        request.metadata_mut().insert("authorization", format!("Bearer {}", api.token).parse().unwrap());
        let path = format!("/{}/{}", method.parent_service().full_name(), method.name());
        let mut grpc = Grpc::new(self.channel.clone());
        grpc.ready().await.unwrap();
        let answers = grpc.server_streaming(request, path.parse().unwrap(), AsText(method.output())).await?;
        answers.into_inner().take(if row.operation == ENDLESS { 1 } else { usize::MAX }).try_collect().await
    }
}

fn snake_case(name: &str) -> String {
    let marked: String =
        name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c])).collect();
    marked[1..].to_lowercase()
}

fn status_of(refusal: &Status) -> u16 {
    match refusal.code() {
        Code::InvalidArgument => 400,
        Code::Unauthenticated => 401,
        Code::PermissionDenied => 403,
        Code::NotFound => 404,
        _ => panic!("no call of the table is to meet {refusal:?}"),
    }
}

/// Sends any message, and reads answers of this type into the text format.
#[derive(Clone)]
struct AsText(MessageDescriptor);

impl Codec for AsText {
    type Encode = DynamicMessage;
    type Decode = String;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        self.clone()
    }

    fn decoder(&mut self) -> Self {
        self.clone()
    }
}

impl Encoder for AsText {
    type Item = DynamicMessage;
    type Error = Status;

    fn encode(&mut self, message: DynamicMessage, buffer: &mut EncodeBuf<'_>) -> Result<(), Status> {
        message.encode(buffer).map_err(|error| Status::internal(error.to_string()))
    }
}

impl Decoder for AsText {
    type Item = String;
    type Error = Status;

    fn decode(&mut self, buffer: &mut DecodeBuf<'_>) -> Result<Option<String>, Status> {
        Ok(Some(DynamicMessage::decode(self.0.clone(), buffer).unwrap().to_text_format()))
    }
}
