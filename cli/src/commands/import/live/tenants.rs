//! Whom a workflow runs as before 3.2, where its definition says so by id or leaves it to its owner.

use std::collections::BTreeMap;

use iruka_dolphin::Release;
use iruka_dolphin::dag::Object;
use serde_json::Value;

use super::notes::Notes;
use super::source::{Answer, Source, items, number_of, text_of};

#[derive(Default)]
pub struct Tenants {
    by_id: BTreeMap<i64, String>,
    by_user: BTreeMap<i64, String>,
}

impl Tenants {
    pub async fn read(source: &Source, users: &[Value], notes: &Notes) -> Answer<Self> {
        if source.release >= Release::V3_2_0 {
            return Ok(Self::default());
        }
        let rows = source.get(&[source.named("tenant", "tenants", "tenants"), "list"], &[]).await;
        let rows = items(notes.unless_refused("the tenants", rows)?.unwrap_or_default());
        let codes = |rows: &[Value]| {
            let pairs = rows.iter().map(|row| (number_of(&row["id"]), text_of(&row["tenantCode"])));
            pairs.filter(|(_, code)| !code.is_empty()).collect()
        };
        Ok(Self { by_id: codes(&rows), by_user: codes(users) })
    }

    pub fn of(&self, definition: &Object) -> Option<String> {
        let number = |key| definition.get(key).map(number_of).unwrap_or_default();
        match number("tenantId") {
            ..=0 => self.by_user.get(&number("userId")).cloned(),
            id => self.by_id.get(&id).cloned(),
        }
    }
}
