use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use iruka_proto::v1;
use tonic::{Status, Streaming};

use super::{Answers, required};
use crate::error::{ApiError, Result};
use crate::service::{Caller, NewResource, PageQuery, Service, given};

/// Well below the 4 MiB that clients take by default.
const PIECE_BYTES: usize = 1024 * 1024;

pub async fn list_resources(
    service: &Service,
    caller: &Caller,
    request: v1::ListResourcesRequest,
) -> Result<v1::Resources> {
    let v1::ListResourcesRequest { workspace, folder, limit, cursor } = request;
    service.resources(caller, &workspace, given(&folder), &PageQuery { limit, cursor }).await.map(Into::into)
}

pub async fn get_resource(
    service: &Service,
    caller: &Caller,
    request: v1::ResourceRequest,
) -> Result<v1::Resource> {
    service.resource(caller, &request.workspace, &request.path, request.version).await.map(Into::into)
}

pub async fn list_resource_versions(
    service: &Service,
    caller: &Caller,
    request: v1::ListResourceVersionsRequest,
) -> Result<v1::Resources> {
    let v1::ListResourceVersionsRequest { workspace, path, limit, cursor } = request;
    service.resource_versions(caller, &workspace, &path, &PageQuery { limit, cursor }).await.map(Into::into)
}

pub async fn put_resource(
    service: &Service,
    caller: &Caller,
    requests: Streaming<v1::PutResourceRequest>,
) -> Result<v1::SavedResource> {
    let mut requests =
        requests.map_err(|status| ApiError::invalid(format!("the call broke off: {}", status.message())));
    let first = requests.try_next().await?.ok_or_else(|| ApiError::invalid("the call has no message"))?;
    let v1::PutResourceRequest { workspace, path, executable, size, content } = first;
    let new = NewResource { path: &path, executable, size: Some(required("size", size)?) };
    let content = stream::iter([Ok(content)]).chain(requests.map_ok(|request| request.content));
    service.put_resource(caller, &workspace, new, content.map_ok(Bytes::from)).await.map(Into::into)
}

pub async fn download_resource(
    service: &Service,
    caller: &Caller,
    request: v1::ResourceRequest,
) -> Result<Answers<v1::ResourceContent>> {
    let (_, chunks) =
        service.download_resource(caller, &request.workspace, &request.path, request.version).await?;
    let pieces = |chunk: Bytes| {
        let pieces =
            chunk.chunks(PIECE_BYTES).map(|piece| Ok(v1::ResourceContent { content: piece.to_vec() }));
        stream::iter(Vec::from_iter(pieces))
    };
    Ok(chunks.map_err(Status::from).map_ok(pieces).try_flatten().boxed())
}

pub async fn restore_resource(
    service: &Service,
    caller: &Caller,
    request: v1::ResourceRequest,
) -> Result<v1::SavedResource> {
    let version = required("version", request.version)?;
    service.restore_resource(caller, &request.workspace, &request.path, version).await.map(Into::into)
}

pub async fn delete_resource(
    service: &Service,
    caller: &Caller,
    request: v1::DeleteResourceRequest,
) -> Result<()> {
    service.delete_resource(caller, &request.workspace, &request.path).await
}
