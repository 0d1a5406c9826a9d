use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo:rerun-if-changed=iruka");
    let output = PathBuf::from(std::env::var("OUT_DIR")?);
    tonic_prost_build::configure()
        .file_descriptor_set_path(output.join("public.descriptors"))
        .compile_protos(&["iruka/v1/iruka.proto"], &["."])?;
    tonic_prost_build::configure()
        .compile_protos(&["iruka/internal/workers.proto", "iruka/internal/leader.proto"], &["."])
}
