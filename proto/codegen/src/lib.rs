//! Turns `.proto` files into tonic clients and servers with no `protoc` on the machine.
//!
//! The builder offers the calls that our own build script and those of our dependencies make.

mod service;

use std::error::Error;
use std::path::{Path, PathBuf};

use proc_macro2::TokenStream;
use tonic_build::CodeGenBuilder;

pub fn configure() -> Builder {
    Builder { servers: true, descriptors: None }
}

pub struct Builder {
    servers: bool,
    descriptors: Option<PathBuf>,
}

impl Builder {
    pub fn build_server(self, servers: bool) -> Self {
        Self { servers, ..self }
    }

    /// Also writes the encoded descriptors, which server reflection serves.
    pub fn file_descriptor_set_path(self, path: impl Into<PathBuf>) -> Self {
        Self { descriptors: Some(path.into()), ..self }
    }

    pub fn compile_protos<P: AsRef<Path>>(self, protos: &[P], includes: &[P]) -> Result<(), Box<dyn Error>> {
        let mut compiler = protox::Compiler::new(includes)?;
        compiler.include_imports(true).include_source_info(true).open_files(protos)?;
        if let Some(path) = &self.descriptors {
            std::fs::write(path, compiler.encode_file_descriptor_set())?;
        }
        prost_build::Config::new()
            .service_generator(Box::new(self))
            .compile_fds(compiler.file_descriptor_set())?;
        Ok(())
    }
}

impl prost_build::ServiceGenerator for Builder {
    fn generate(&mut self, service: prost_build::Service, output: &mut String) {
        let service = service::Service::from(service);
        let mut generator = CodeGenBuilder::new();
        generator.emit_package(true).build_transport(true);
        let server =
            if self.servers { generator.generate_server(&service, "super") } else { TokenStream::new() };
        output.push_str(&generator.generate_client(&service, "super").to_string());
        output.push_str(&server.to_string());
    }
}
