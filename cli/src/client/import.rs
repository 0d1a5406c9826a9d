use iruka_dolphin::import::{Options, Report, Request};
use iruka_model::limits;
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;

use super::Client;
use crate::failure::usage;

impl Client {
    pub async fn import(&self, request: Request, options: &Options) -> anyhow::Result<Report> {
        let body = serde_json::to_vec(&request)?;
        drop(request);
        if body.len() > limits::IMPORT_BYTES {
            return Err(too_much_to_import());
        }
        let request = self.request(Method::POST, &["import"]).query(options);
        Ok(self.call(request.header(CONTENT_TYPE, "application/json").body(body)).await?)
    }
}

pub fn too_much_to_import() -> anyhow::Error {
    usage!(
        "together the files are above the limit of {} MiB; import fewer at once, in any order",
        limits::IMPORT_BYTES >> 20
    )
}
