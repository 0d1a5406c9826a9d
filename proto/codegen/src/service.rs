//! Presents prost's description of a service in the shape that tonic's generator asks for.

use proc_macro2::TokenStream;

pub struct Service {
    described: prost_build::Service,
    methods: Vec<Method>,
}

pub struct Method(prost_build::Method);

impl From<prost_build::Service> for Service {
    fn from(mut described: prost_build::Service) -> Self {
        let methods = described.methods.drain(..).map(Method).collect();
        Self { described, methods }
    }
}

impl tonic_build::Service for Service {
    type Comment = String;
    type Method = Method;

    fn name(&self) -> &str {
        &self.described.name
    }

    fn package(&self) -> &str {
        &self.described.package
    }

    fn identifier(&self) -> &str {
        &self.described.proto_name
    }

    fn methods(&self) -> &[Method] {
        &self.methods
    }

    fn comment(&self) -> &[String] {
        &self.described.comments.leading
    }
}

impl tonic_build::Method for Method {
    type Comment = String;

    fn name(&self) -> &str {
        &self.0.name
    }

    fn identifier(&self) -> &str {
        &self.0.proto_name
    }

    fn codec_path(&self) -> &str {
        "tonic_prost::ProstCodec"
    }

    fn client_streaming(&self) -> bool {
        self.0.client_streaming
    }

    fn server_streaming(&self) -> bool {
        self.0.server_streaming
    }

    fn comment(&self) -> &[String] {
        &self.0.comments.leading
    }

    fn request_response_name(&self, messages: &str, _well_known: bool) -> (TokenStream, TokenStream) {
        (type_path(messages, &self.0.input_type), type_path(messages, &self.0.output_type))
    }
}

fn type_path(messages: &str, name: &str) -> TokenStream {
    let absolute = name == "()" || name.starts_with("::");
    let path = if absolute { name.to_owned() } else { format!("{messages}::{name}") };
    path.parse().expect("prost names types with valid Rust paths")
}
