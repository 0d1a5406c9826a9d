//! Follows the objects that a selector picks, across dropped watches.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use kube::Api;
use kube::api::{DynamicObject, ListParams, WatchEvent, WatchParams};
use tokio::time::timeout;

use super::{Trouble, back_off, call};

/// The cluster ends a watch after this long, so one that is silent for longer has lost its link.
const WATCH_SECONDS: u32 = 120;
const SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 15);

pub enum Change {
    Seen(Box<DynamicObject>),
    /// Follows a deletion, and each listing. These are all the objects that there are, by name.
    Present(Vec<String>),
    /// The first of a row of failures, or a denial.
    Trouble(Trouble),
}

pub async fn follow(api: Api<DynamicObject>, selector: ListParams, tell: impl Fn(Change)) -> Infallible {
    let mut failures = 0;
    loop {
        let Err(trouble) = list_and_watch(&api, &selector, &tell, &mut failures).await;
        // 410 only says that the version to go on from is too old.
        if trouble.is_denial() || failures == 0 && trouble.status != Some(410) {
            tell(Change::Trouble(trouble));
        }
        back_off(failures).await;
        failures += 1;
    }
}

async fn list_and_watch(
    api: &Api<DynamicObject>,
    selector: &ListParams,
    tell: &impl Fn(Change),
    failures: &mut u32,
) -> Result<Infallible, Trouble> {
    let name = |object: &DynamicObject| object.metadata.name.clone().unwrap_or_default();
    let listed = call(api.list(selector)).await?;
    let mut version = listed.metadata.resource_version.unwrap_or_default();
    let mut present = Vec::from_iter(listed.items.iter().map(name));
    listed.items.into_iter().for_each(|object| tell(Change::Seen(Box::new(object))));
    tell(Change::Present(present.clone()));

    let params = WatchParams {
        label_selector: selector.label_selector.clone(),
        field_selector: selector.field_selector.clone(),
        ..WatchParams::default().timeout(WATCH_SECONDS)
    };
    loop {
        let from = version.clone();
        let mut events = pin!(call(api.watch(&params, &from)).await?);
        *failures = 0;
        while let Some(event) = timeout(SILENCE, events.next()).await.map_err(|_| Trouble::silence())? {
            let (object, is_gone) = match event? {
                WatchEvent::Added(object) | WatchEvent::Modified(object) => (object, false),
                WatchEvent::Deleted(object) => (object, true),
                WatchEvent::Bookmark(bookmark) => {
                    version = bookmark.metadata.resource_version;
                    continue;
                }
                WatchEvent::Error(status) => return Err(kube::Error::Api(status).into()),
            };
            version = object.metadata.resource_version.clone().unwrap_or_default();
            let name = name(&object);
            present.retain(|other| *other != name);
            tell(Change::Seen(Box::new(object)));
            if is_gone { tell(Change::Present(present.clone())) } else { present.push(name) }
        }
        back_off(0).await;
    }
}
