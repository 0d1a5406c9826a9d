//! The gRPC services, and their conversion to and from the model. Wire types go no further than the edge.

mod internal_conversion;
mod public_conversion;

/// The public API.
pub mod v1 {
    tonic::include_proto!("iruka.v1");

    /// What server reflection serves.
    pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/public.descriptors"));
}

/// What the roles say to each other.
#[expect(clippy::large_enum_variant, reason = "the large message, a launch, is also the usual one")]
pub mod internal {
    tonic::include_proto!("iruka.internal");
}
