use iruka_connectors::{Delivery, Message};
use iruka_model::attempt::Assignment;
use iruka_model::event::{Body, Sender};
use iruka_model::spec::Publish;
use iruka_proto::internal::Ending;
use tokio_util::task::AbortOnDropHandle;

use super::{Host, Work, render};
use crate::capture::masked;
use crate::credentials::Credentials;
use crate::keeper::protocol::Outcome;

pub fn prepare(
    publish: &Publish,
    assignment: &Assignment,
    credentials: &Credentials,
    host: &Host,
) -> Result<Work, String> {
    let channel = publish.channel()?;
    let kind: &str = channel.kind.into();
    let endpoint = channel.connection.as_ref().and_then(|name| credentials.connections.get(name));
    let endpoint = endpoint.filter(|endpoint| endpoint.kind == kind).cloned();
    let endpoint = endpoint.ok_or_else(|| format!("{channel} needs a connection of kind `{kind}`"))?;

    let render = |template: &str| render(iruka_expr::render_text, template, &assignment.values);
    let data = Body::text(publish.data.render(render)?.as_bytes())?;
    let key = publish.key.as_deref().map(render).transpose()?;
    let Assignment { run, workspace, workflow, planned_at, task, rerun, .. } = assignment;
    let id = Sender { run: *run, workspace, workflow, planned_at: *planned_at }.message_id(task, *rerun);

    let (publishers, partition, secrets) =
        (host.publishers.clone(), publish.partition, credentials.secrets.clone());
    let send = async move {
        let message = Message { stream: &channel.name, data: &data, key: key.as_deref(), partition, id: &id };
        match publishers.send(&endpoint, &message).await {
            Ok(Delivery { partition, sequence }) => {
                let bytes = data.len();
                let log = format!(
                    "Published {bytes} bytes to {channel}, partition {partition}, position {sequence}, as {id}\n"
                );
                let mut outcome = Outcome::new(Ending::Succeeded);
                outcome.log_rest = log.into();
                outcome
            }
            Err(why) => Outcome::failed(format!("cannot publish to {channel}: {}", masked(&secrets, why))),
        }
    };
    Ok(Work::Future(Box::pin(async {
        let sent = AbortOnDropHandle::new(tokio::spawn(send)).await;
        sent.unwrap_or_else(|error| Outcome::failed(error.to_string()))
    })))
}
