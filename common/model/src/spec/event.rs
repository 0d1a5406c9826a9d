//! Taking events from a stream, and sending them to one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Survey, Templates, WorkerKind};
use crate::event::{Channel, ChannelKind};
use crate::keyword::keyword;
use crate::{Name, limits};

/// Names a stream as `{topic}`, `{kafka, topic}` or `{dis, stream}`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OnEvent {
    /// A Kafka connection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kafka: Option<Name>,
    /// A DIS connection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dis: Option<Name>,
    /// A built-in topic, as `name` or `workspace/name`. With `kafka`, a topic there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<Name>,
    /// With `dis`, the stream.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<Name>,
    /// An expression over `Job.eventData`. An event for which it is false starts no run.
    #[serde(rename = "if", default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// How many of its runs may be active. Further events wait in the stream. Default: 1, which keeps their order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = limits::CONCURRENCY))]
    pub concurrency: Option<u32>,
    /// Where reading begins. Default: `saved`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<ReadFrom>,
    /// What follows when one of its runs fails. Default: `continue`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<OnRunFailure>,
}

keyword! {
    pub enum ReadFrom {
        /// At first with the next event to be published, and from then on where it left off.
        #[default]
        Saved,
        /// With the next event to be published, each time that it is switched on.
        Latest,
        /// At first with the oldest event in the stream, and from then on where it left off.
        Earliest,
    }
}

keyword! {
    pub enum OnRunFailure {
        #[default]
        Continue,
        /// Events wait until that run has been mended, or the trigger is switched on again.
        Suspend,
    }
}

/// Names a stream as `{topic}`, `{kafka, topic}` or `{dis, stream}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Publish {
    /// A Kafka connection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kafka: Option<Name>,
    /// A DIS connection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dis: Option<Name>,
    /// A built-in topic, as `name` or `workspace/name`. With `kafka`, a topic there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<Name>,
    /// With `dis`, the stream.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stream: Option<Name>,
    /// The event: a template, or named templates, which are sent as a JSON object.
    pub data: Data,
    /// For Kafka or DIS, a template. Events with the same key go to the same partition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// For Kafka or DIS, the partition. Default: by the key, else any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = limits::PARTITION))]
    pub partition: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Data {
    Text(String),
    Fields(Templates),
}

impl Data {
    pub fn render<'a>(
        &'a self,
        render: impl Fn(&'a str) -> Result<String, String>,
    ) -> Result<String, String> {
        match self {
            Self::Text(template) => render(template),
            Self::Fields(fields) => {
                let field = |(name, template): (&String, &'a String)| Ok((name.clone(), render(template)?));
                fields
                    .iter()
                    .map(field)
                    .collect::<Result<serde_json::Value, _>>()
                    .map(|json| json.to_string())
            }
        }
    }
}

/// The keys `kafka`, `dis`, `topic` and `stream`.
fn channel(keys: [&Option<Name>; 4]) -> Result<Channel, &'static str> {
    let (kind, connection, name) = match keys {
        [None, None, Some(topic), None] => (ChannelKind::Topic, None, topic),
        [Some(kafka), None, Some(topic), None] => (ChannelKind::Kafka, Some(kafka), topic),
        [None, Some(dis), None, Some(stream)] => (ChannelKind::Dis, Some(dis), stream),
        [Some(_), None, ..] => return Err("`kafka` goes with a `topic`, and no `stream`"),
        [None, Some(_), ..] => return Err("`dis` goes with a `stream`, and no `topic`"),
        _ => return Err("name one stream: a `topic`, `kafka` with a `topic`, or `dis` with a `stream`"),
    };
    Ok(Channel { kind, connection: connection.cloned(), name: name.clone() })
}

impl OnEvent {
    /// It is an error only in a workflow that has not been validated.
    pub fn channel(&self) -> Result<Channel, &'static str> {
        channel([&self.kafka, &self.dis, &self.topic, &self.stream])
    }

    pub fn concurrency(&self) -> usize {
        self.concurrency.unwrap_or(1) as usize
    }
}

impl Publish {
    /// It is an error only in a workflow that has not been validated.
    pub fn channel(&self) -> Result<Channel, &'static str> {
        channel([&self.kafka, &self.dis, &self.topic, &self.stream])
    }

    pub fn connection(&self) -> Option<&Name> {
        self.kafka.as_ref().or(self.dis.as_ref())
    }
}

impl WorkerKind for Publish {
    fn survey<'a>(&'a self, survey: &mut Survey<'a, '_>) {
        survey.connection("kafka", &self.kafka);
        survey.connection("dis", &self.dis);
        match &self.data {
            Data::Text(text) => survey.text("data", text),
            Data::Fields(fields) => survey.named("data", fields),
        }
        survey.text("key", &self.key);
    }
}
