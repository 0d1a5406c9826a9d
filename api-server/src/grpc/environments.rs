use iruka_model::environment::Environment;
use iruka_proto::v1;

use crate::error::Result;
use crate::service::{Caller, Service};

pub async fn list_environments(
    service: &Service,
    caller: &Caller,
    request: v1::WorkspaceRequest,
) -> Result<v1::Environments> {
    service.environments(caller, &request.name).await.map(Into::into)
}

pub async fn get_environment(
    service: &Service,
    caller: &Caller,
    request: v1::NamedRequest,
) -> Result<v1::Environment> {
    service.environment(caller, &request.workspace, &request.name).await.map(Into::into)
}

pub async fn put_environment(
    service: &Service,
    caller: &Caller,
    request: v1::PutEnvironmentRequest,
) -> Result<v1::Environment> {
    let v1::Environment { name, description, variables, setup } = request.environment.unwrap_or_default();
    let content = Environment { description, variables: variables.into_iter().collect(), setup };
    service.put_environment(caller, &request.workspace, &name, content).await.map(Into::into)
}

pub async fn delete_environment(service: &Service, caller: &Caller, request: v1::NamedRequest) -> Result<()> {
    service.delete_environment(caller, &request.workspace, &request.name).await
}
