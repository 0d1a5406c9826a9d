//! How an alert leaves Iruka. The address and the secrets are a connection's; the rest is here.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::keyword::keyword;

keyword! {
    /// The service that a channel's connection leads to.
    #[derive(Hash, ToSchema, strum::Display, strum::VariantNames)]
    #[schema(as = AlertChannelKind)]
    pub enum ChannelKind {
        Email,
        #[default]
        Webhook,
        Slack,
        Dingtalk,
        Feishu,
        Wecom,
        Telegram,
        Pagerduty,
    }
}

/// Whom a channel reaches. Each kind takes only some of these.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Recipients {
    /// E-mail addresses, or the members that a WeCom application writes to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
    /// E-mail addresses that get a copy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cc: Vec<String>,
    /// Whom a message in a group calls on: members' ids, phone numbers, or `all`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mentions: Vec<String>,
    /// The chat of a Telegram bot or of a WeCom application.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chat: Option<String>,
    /// The word without which a DingTalk or Feishu robot takes no message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keyword: Option<String>,
}

impl Recipients {
    /// The names of the settings that are given, each with its values.
    pub fn given(&self) -> BTreeMap<&'static str, &[String]> {
        let Self { to, cc, mentions, chat, keyword } = self;
        let all = [
            ("to", to.as_slice()),
            ("cc", cc.as_slice()),
            ("mentions", mentions.as_slice()),
            ("chat", chat.as_slice()),
            ("keyword", keyword.as_slice()),
        ];
        all.into_iter().filter(|(_, values)| !values.is_empty()).collect()
    }
}
