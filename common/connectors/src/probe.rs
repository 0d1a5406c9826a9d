// PLACEHOLDER
pub async fn other(_: &iruka_model::credential::Endpoint) -> crate::Result<String> {
    todo!()
}
