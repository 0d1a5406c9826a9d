use iruka_model::resource::{Resource, SavedResource};

use super::{string, timestamp};
use crate::v1;

pages!(Resource => Resources);

impl From<Resource> for v1::Resource {
    fn from(Resource { path, version, hash, size, executable, created_at }: Resource) -> Self {
        let created_at = Some(timestamp(created_at));
        Self { path: string(path), version, hash: string(hash), size, executable, created_at }
    }
}

impl From<SavedResource> for v1::SavedResource {
    fn from(SavedResource { resource, change }: SavedResource) -> Self {
        Self { resource: Some(resource.into()), change: v1::Change::from(change).into() }
    }
}
