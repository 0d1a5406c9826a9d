use iruka_model::Time;
use iruka_model::audit::AuditRecord;

use crate::sql::Arg;
use crate::{Result, Store, audit};

impl Store {
    /// Expired cookies, anyone's, make way.
    pub async fn add_cookie(
        &self,
        digest: &str,
        credential: &str,
        (now, expires_at): (Time, Time),
        record: Option<&AuditRecord>,
    ) -> Result<()> {
        let prune = "DELETE FROM cookie WHERE expires_at <= $1";
        self.main.session().await?.execute(prune, &[Arg::Int(now.micros())]).await?;

        let mut session = self.main.transaction().await?;
        let args = [Arg::Text(digest), Arg::Text(credential), Arg::Int(expires_at.micros())];
        session.execute("INSERT INTO cookie VALUES ($1, $2, $3)", &args).await?;
        if let Some(record) = record {
            audit::add(&mut session, record).await?;
        }
        session.commit().await
    }

    /// What a live cookie stands for.
    pub async fn cookie_credential(&self, digest: &str, now: Time) -> Result<Option<String>> {
        let sql = "SELECT credential FROM cookie WHERE digest = $1 AND expires_at > $2";
        let args = [Arg::Text(digest), Arg::Int(now.micros())];
        self.main.session().await?.one(sql, &args, |row| row.get("credential")).await
    }

    pub async fn delete_cookie(&self, digest: &str) -> Result<()> {
        self.main.session().await?.execute("DELETE FROM cookie WHERE digest = $1", &[Arg::Text(digest)]).await
    }
}
