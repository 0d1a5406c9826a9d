use std::time::Duration;

use iruka_connectors::alerts::{Notice, Retry};
use iruka_model::alert::ChannelKind::{Pagerduty, Webhook};
use iruka_tests::assert_contains;
use serde_json::json;

use super::service::{Service, age, is_signature};
use super::{Channel, LINK, huge_notice, notice};

const TOKEN: &str = "t0k3n-of-the-hook";

#[tokio::test]
async fn a_webhook_gets_the_alert_with_its_id_and_a_signature() {
    let service = Service::start().await;
    let url = format!("{}/hook?team=data", service.url);
    for (secret, key) in [("plain secret", &b"plain secret"[..]), ("whsec_AAEC/w==", &[0, 1, 2, 255])] {
        service.reply(204, "");
        Channel::new(Webhook, &url, Some(secret), json!({})).send(&notice()).await.unwrap();
        let seen = service.take();
        assert_eq!((seen.method.as_str(), &*seen.path, &*seen.query["team"]), ("POST", "/hook", "data"));
        assert_eq!(
            seen.json,
            json!({"id": "17-1-5", "workspace": "sales", "workflow": "订单", "event": "failure"})
        );
        let header = |name: &str| seen.headers[name].to_str().unwrap();
        assert!(age(header("webhook-timestamp").parse().unwrap()) < 300);
        let signed = format!("{}.{}.{}", header("webhook-id"), header("webhook-timestamp"), seen.body);
        assert!(is_signature(header("webhook-signature").strip_prefix("v1,").unwrap(), key, &signed));
        assert!(!seen.headers.contains_key("authorization"));
    }
}

#[tokio::test]
async fn a_webhook_takes_the_shape_that_its_receiver_wants() {
    let service = Service::start().await;
    let url = service.url.replace("//", "//ann:pw@");
    let channel = Channel::new(Webhook, &url, None, json!({}))
        .option("webhook.header.X-Token", TOKEN)
        .option("webhook.field.team", "data")
        .option("webhook.text_field", "content");
    service.reply(200, "x".repeat(4 << 20));
    let channel = channel.option("webhook.method", "PUT");
    channel.send(&notice()).await.unwrap();
    let seen = service.take();
    assert_eq!((seen.method.as_str(), seen.query.len(), &seen.json["team"]), ("PUT", 0, &json!("data")));
    assert_eq!([&seen.headers["x-token"], &seen.headers["authorization"]], [TOKEN, "Basic YW5uOnB3"]);
    assert_contains!(seen.json["content"].as_str().unwrap(), "订单 failed", "\nlast", LINK);

    service.reply(200, "");
    channel.option("webhook.method", "GET").send(&huge_notice()).await.unwrap();
    let seen = service.take();
    assert_eq!((seen.method.as_str(), &*seen.body, &*seen.query["team"]), ("GET", "", "data"));
    assert!(seen.query["content"].len() < 2100 && seen.query["content"].ends_with(LINK));
}

#[tokio::test]
async fn only_what_may_pass_is_tried_again_and_no_reply_or_token_is_shown() {
    let (service, elsewhere) = (Service::start().await, Service::start().await);
    let channel = Channel::new(Webhook, &format!("{}/{TOKEN}?t={TOKEN}", service.url), None, json!({}));
    let after = |seconds| Retry::After(Duration::from_secs(seconds));
    for (status, header, retry) in [
        (500, None, Retry::Soon),
        (408, None, Retry::Soon),
        (429, Some(("retry-after", "30")), after(30)),
        (503, Some(("retry-after", "99999999")), after(3600)),
        (404, None, Retry::Never),
        (307, Some(("location", &*elsewhere.url)), Retry::Never),
    ] {
        service.reply_with(status, header.as_slice(), "an inner page");
        let message = channel.assert_fails(retry, &format!("HTTP {status}")).await;
        assert!(!message.contains("inner") && !message.contains(TOKEN), "{message}");
    }
    assert_eq!(elsewhere.untaken(), 0);
    channel.option("webhook.timeout", "50ms").assert_fails(Retry::Soon, "no answer within 50ms").await;

    // Bound, so that nobody else has the port, but not listening.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/{TOKEN}?t={TOKEN}", closed.local_addr().unwrap());
    let message =
        Channel::new(Webhook, &url, None, json!({})).assert_fails(Retry::Soon, "cannot connect").await;
    assert!(!message.contains(TOKEN), "{message}");
}

#[tokio::test]
async fn pagerduty_is_paged_once_for_bad_news_and_never_for_good() {
    let service = Service::start().await;
    let channel = Channel::new(Pagerduty, &format!("{}/v2/enqueue", service.url), Some(TOKEN), json!({}));
    let accepted = json!({"status": "success", "message": "Event processed"});
    let mut events = Vec::new();
    for notice in [notice(), huge_notice(), Notice { is_good_news: true, ..notice() }] {
        service.reply(202, &accepted);
        channel.send(&notice).await.unwrap();
        let seen = service.take();
        assert!(seen.body.len() < 512_000 && seen.json["payload"]["summary"].as_str().unwrap().len() <= 1024);
        assert_eq!([&seen.json["routing_key"], &seen.json["links"][0]["href"]], [TOKEN, LINK]);
        let event = &seen.json;
        events.push(json!([
            seen.path,
            event["event_action"],
            event["dedup_key"],
            event["payload"]["severity"]
        ]));
    }
    let page = json!(["/v2/enqueue", "trigger", "iruka-17-1-5", "error"]);
    assert_eq!(events, [page.clone(), page, json!(["/v2/change/enqueue", null, null, null])]);

    service.reply(400, json!({"status": "invalid event", "errors": [format!("{TOKEN} is too short")]}));
    channel.assert_fails(Retry::Never, "HTTP 400: *** is too short").await;
    service.reply(429, "");
    channel.assert_fails(Retry::After(Duration::from_secs(120)), "HTTP 429").await;
}
