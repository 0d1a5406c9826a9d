//! The leader's end of each worker's stream.

use futures::StreamExt;
use futures::stream::BoxStream;
use iruka_engine::Input;
use iruka_model::attempt::{Ending, Hello, Report};
use iruka_model::log::LogChunk;
use iruka_model::validate;
use iruka_proto::internal::workers_server::Workers;
use iruka_proto::internal::{self as wire, from_worker, to_worker};
use iruka_runtime::transport::Limit;
use iruka_runtime::vault::Vault;
use prost::Message;
use tokio::sync::oneshot;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::connections::{Door, Inlet, Outgoing};
use crate::contents;
use crate::holdings::{Holding, Holdings};
use crate::log_sink::{LogSink, Then};

const MESSAGE_CHARS: usize = 2000;

pub struct WorkerService {
    pub door: Door,
    pub logs: LogSink,
    pub holdings: Holdings,
    pub vault: Vault,
}

#[tonic::async_trait]
impl Workers for WorkerService {
    type AttachStream = BoxStream<'static, Result<wire::ToWorker, Status>>;
    type FetchContentStream = contents::Pieces;

    async fn attach(
        &self,
        request: Request<Streaming<wire::FromWorker>>,
    ) -> Result<Response<Self::AttachStream>, Status> {
        let (_, extensions, mut incoming) = request.into_parts();
        let limit = extensions.get::<Limit>();
        let hello = match incoming.message().await?.and_then(|first| first.message) {
            Some(from_worker::Message::Hello(hello)) => checked(hello.into())?,
            _ => return Err(Status::invalid_argument("a worker must say hello first")),
        };
        let holding = limit.map(|limit| self.holdings.admit(limit, &hello)).transpose()?;
        let (reporting, credential) = (holding.clone(), limit.map(|limit| limit.id.clone()));
        let (inlet, outgoing) = self.door.open().await?;
        let logs = self.logs.clone();
        tokio::spawn(async move {
            let name = hello.name.clone();
            tracing::info!(worker = %name, slots = hello.slots, attempts = hello.inventory.len(), credential, "a worker has connected");
            inlet.send(Input::Hello(inlet.id, hello), 0).await;
            inlet.relay(read_reports(incoming, &inlet, &logs, reporting.as_deref())).await;
            tracing::info!(worker = %name, "a worker has gone");
        });
        let vault = self.vault.clone();
        let note = move |mut outgoing: Outgoing| {
            if let Some(holding) = &holding {
                holding.note(&outgoing);
                contents::add_tickets(&vault, &mut outgoing);
            }
            outgoing
        };
        Ok(Response::new(ReceiverStream::new(outgoing).map(note).map(to_wire).boxed()))
    }

    async fn store_log(&self, request: Request<wire::LogChunk>) -> Result<Response<wire::LogLength>, Status> {
        let (_, extensions, chunk) = request.into_parts();
        let chunk = LogChunk::try_from(chunk)?;
        let bytes = chunk.end;
        if !self.holdings.is_own(extensions.get(), chunk.attempt)? {
            return Ok(Response::new(wire::LogLength { bytes }));
        }
        let (answer, stored) = oneshot::channel();
        self.logs.append(chunk, Then::Answer(answer)).await;
        stored.await.map_err(|_| Status::unavailable("this master is shutting down"))?;
        Ok(Response::new(wire::LogLength { bytes }))
    }

    async fn fetch_content(
        &self,
        request: Request<wire::ContentRequest>,
    ) -> Result<Response<Self::FetchContentStream>, Status> {
        let (_, extensions, request) = request.into_parts();
        if let Some(limit) = extensions.get::<Limit>() {
            let attempt = request.attempt.unwrap_or_default().into();
            if !contents::has_ticket(&self.vault, attempt, &request)
                || !self.holdings.is_own(Some(limit), attempt)?
            {
                return Err(Status::failed_precondition("that content was not assigned to this worker"));
            }
        }
        contents::read(&self.logs.store, &request).await.map(Response::new)
    }

    async fn measure_log(
        &self,
        request: Request<wire::AttemptId>,
    ) -> Result<Response<wire::LogLength>, Status> {
        let attempt = (*request.get_ref()).into();
        if !self.holdings.is_own(request.extensions().get(), attempt)? {
            return Ok(Response::new(wire::LogLength { bytes: 0 }));
        }
        let last = self.logs.store.log_before(attempt, u64::MAX).await;
        let last = last.map_err(|error| Status::unavailable(error.to_string()))?;
        Ok(Response::new(wire::LogLength { bytes: last.map_or(0, |chunk| chunk.end) }))
    }
}

fn checked(hello: Hello) -> Result<Hello, Status> {
    validate::check_name("worker", &hello.name).map_err(Status::invalid_argument)?;
    for group in &hello.groups {
        validate::check_name("worker group", group).map_err(Status::invalid_argument)?;
    }
    Ok(hello)
}

async fn read_reports(
    mut incoming: Streaming<wire::FromWorker>,
    inlet: &Inlet,
    logs: &LogSink,
    holding: Option<&Holding>,
) -> Result<(), Status> {
    while let Some(message) = incoming.message().await? {
        let bytes = message.encoded_len();
        let report = match message.message {
            Some(from_worker::Message::Report(report)) => report,
            Some(from_worker::Message::Heartbeat(heartbeat)) => {
                inlet.send(Input::Heartbeat(inlet.id, heartbeat.into()), bytes).await;
                continue;
            }
            Some(from_worker::Message::Probed(probed)) => {
                let probed = wire::Probed { message: storable_text(&probed.message), ..probed };
                inlet.send(Input::Probed(inlet.id, probed.into()), bytes).await;
                continue;
            }
            _ => return Err(Status::invalid_argument("a worker says hello only once")),
        };
        let (report, log_tail) = report.into_parts()?;
        let input = Input::Report(inlet.id, storable(report));
        match log_tail
            .filter(|chunk| chunk.length > 0 && holding.is_none_or(|holding| holding.owns(chunk.attempt)))
        {
            Some(chunk) => logs.append(chunk, Then::Report(inlet.clone(), Box::new(input), bytes)).await,
            None => inlet.send(input, bytes).await,
        }
    }
    Ok(())
}

/// Whatever a worker sends, the engine sees only what the store will take.
fn storable(mut report: Report) -> Report {
    if let Err(why) = validate::check_values("output", &report.outputs) {
        report.outputs.clear();
        if report.ending == Ending::Succeeded {
            (report.ending, report.message) = (Ending::Failed, Some(why));
        }
    }
    report.log_bytes = report.log_bytes.min(1 << 53);
    report.message = report.message.as_deref().map(storable_text);
    report
}

fn storable_text(message: &str) -> String {
    message.chars().filter(|&c| c != '\0').take(MESSAGE_CHARS).collect()
}

fn to_wire(outgoing: Outgoing) -> Result<wire::ToWorker, Status> {
    match outgoing {
        Outgoing::Order(order) => Ok(order.into()),
        Outgoing::Welcome(epoch, lost_after, _) => Ok(wire::ToWorker {
            message: Some(to_worker::Message::Welcome(wire::Welcome {
                epoch: epoch.0,
                lost_after_millis: lost_after.millis(),
            })),
        }),
        Outgoing::Dismissal(reason) => Err(Status::aborted(reason)),
        Outgoing::Reply(..) => Err(Status::internal("a reply was addressed to a worker")),
    }
}
