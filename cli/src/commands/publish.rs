use clap::Args;
use iruka_model::event::Body;
use iruka_model::limits;

use super::Context;
use super::arguments::TopicName;
use crate::failure::Usage;
use crate::input;
use crate::output::text;

/// Publish an event to a built-in topic
#[derive(Args)]
#[command(after_help = examples![
    "iruka publish jobs job1,21",
    "iruka publish sales/orders - --key order-1042 < order.json",
])]
pub struct Publish {
    #[command(flatten)]
    topic: TopicName,
    /// The event's text. With `-`, all of standard input
    #[arg(allow_negative_numbers = true)]
    data: String,
    /// An idempotency key: a repeat with the same one publishes nothing
    #[arg(long, value_parser = key)]
    key: Option<String>,
}

/// It travels in a header.
fn key(text: &str) -> Result<String, &'static str> {
    let is_fit = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ');
    is_fit.then(|| text.into()).ok_or("use ASCII letters, digits and punctuation")
}

impl Publish {
    pub async fn execute(self, context: &Context) -> anyhow::Result<()> {
        let (client, topic @ (workspace, name)) = (context.client()?, self.topic.key(context));
        let bytes =
            if self.data == "-" { input::bytes(limits::EVENT_BYTES)? } else { self.data.into_bytes() };
        let published = client.publish(topic, &Body::text(&bytes).map_err(Usage)?, self.key).await?;
        context.print(&published, |event| {
            text::line(format!("Published event {} to topic `{workspace}/{name}`.", event.sequence))
        })
    }
}
