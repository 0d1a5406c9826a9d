//! Settings, signatures, replies and publishing.

use std::sync::Arc;

use iruka_connectors::{Delivery, Message, check};
use iruka_model::event::Begin;
use iruka_tests::assert_contains;
use iruka_tests::dis::{ACCESS_KEY, Dis, Fault, Operation, REGION, SECRET_KEY};
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};

use super::STREAM;
use super::client::{ID, RUNTIME, Reader, endpoint, message, probe, send};

#[test]
fn mistakes_in_a_connection_are_explained() {
    for (url, why) in [
        ("dis://AK:hunter2@h/p?regoin=r", "DIS has no option `regoin`; did you mean `region`?"),
        ("dis://AK:hunter2@h/p?compression=gzip", "its options are ca, region"),
        ("dis://AK:hunter2@h/p?signing=v4", "`signing` is `general` or `scoped`"),
        ("dis://AK:hunter2@h/p?signing=scoped", "needs the option `region`"),
        ("dis://AK:hunter2@h/p?region=a%2Fb", "`region` has only letters"),
        ("dis://AK:hunter2@h/p?tls=no", "`true` or `false`"),
        ("dis://AK:hunter2@h/p?ca=ca.pem", "not the name of a file"),
        ("dis://AK:hunter2@h/p?ca=x&tls=false", "no use"),
        ("dis://AK:hunter2@h/p?security_token=T%0D%0AHost:x", "one line"),
        ("dis://A%0AK:hunter2@h/p", "the access key has only letters"),
        ("dis://AK@h/p", "the secret key as the password"),
        ("dis://AK:hunter2@h", "the project's id"),
        ("dis://AK:hunter2@h/v2/p", "the project's id"),
        ("dis://AK:hunter2@h/..", "the project's id"),
        ("dis://AK:hunter2@h,i/p", "one host"),
    ] {
        assert_contains!(check(&endpoint(url)).unwrap_err(), why);
    }
    let mut key_on_a_worker = endpoint("dis://AK@[::1]:8443/p/?signing=scoped&region=r&stream_id=i");
    key_on_a_worker.password = Some("".into());
    assert_eq!(check(&key_on_a_worker), Ok(()));
}

#[test]
fn either_scheme_signs_with_lasting_and_temporary_keys() {
    for (signing, scheme, other) in [("general", "Access", "Credential"), ("scoped", "Credential", "Access")]
    {
        let dis = Dis::with_stream(STREAM, 1);
        dis.state().only_scheme = Some(scheme);
        let url = format!("{}&signing={signing}", dis.url());
        let refusal = |url: &str| probe(&endpoint(url)).unwrap_err();
        assert_eq!(probe(&endpoint(&url)).unwrap(), "DIS accepted the key; the project has 1 stream");
        assert_contains!(refusal(&url.replace(SECRET_KEY, "wrong")), "DIS.4100", "check the secret key");
        assert_contains!(refusal(&url.replace(ACCESS_KEY, "OTHER")), "DIS.4106");
        assert_contains!(refusal(&url.replace("/p1", "/p2")), "DIS.4117");
        assert_eq!(probe(&endpoint(&url.replace(REGION, "elsewhere"))).is_ok(), signing == "general");

        dis.state().security_token = Some("gQ+/x==".to_owned());
        assert_contains!(refusal(&url), "DIS.4113", "`security_token`");
        let url = url + "&security_token=gQ+/x==";
        send(&url, message("数据")).unwrap();
        assert_eq!(Reader::at(&url, &[0]).take(1), ["0/0 数据"]);

        dis.state().only_scheme = Some(other);
        assert_contains!(refusal(&url), "check the option `signing`");
    }
}

#[test]
fn a_long_token_that_the_server_repeats_is_masked_whole() {
    let dis = Dis::start();
    let url = format!("{}&security_token={}", dis.url(), "Zq".repeat(1000));
    let refusal = probe(&endpoint(&url)).unwrap_err();
    assert!(refusal.contains("Bad token ***") && !refusal.contains("Zq"), "{refusal}");
}

#[test]
fn a_key_without_the_right_to_list_streams_passes_the_test() {
    let dis = Dis::start();
    dis.inject(Operation::ListStreams, [Fault::Refuse(4116)]);
    assert_contains!(probe(&endpoint(&dis.url())).unwrap(), "does not let it list");
}

#[test]
fn another_accounts_stream_is_reached_by_its_id() {
    let dis = Dis::with_stream(STREAM, 1);
    dis.state().stream(STREAM).foreign_id = Some("8QM3Nt9Y".to_owned());
    assert_contains!(send(&dis.url(), message("a")).unwrap_err(), "DIS.4301");
    assert_contains!(Reader::open(&dis.url(), Begin::Earliest).err().unwrap(), "DIS.4301");

    let url = dis.url() + "&stream_id=8QM3Nt9Y";
    send(&url, message("b")).unwrap();
    assert_eq!(Reader::at(&url, &[0]).take(1), ["0/0 b"]);
}

#[test]
fn tls_is_on_by_default_and_trusts_the_given_authority() {
    let dis = Dis::start();
    let certify = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (own, other) = (certify(), certify());
    let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der()).into();
    let config =
        rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![own.cert.der().clone()], key).unwrap();
    let (acceptor, inner) = (tokio_rustls::TlsAcceptor::from(Arc::new(config)), dis.address);
    let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("dis://{ACCESS_KEY}:{SECRET_KEY}@{}/p1", listener.local_addr().unwrap());
    let front = RUNTIME.spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            if let Ok(mut outer) = acceptor.accept(socket).await {
                _ = tokio::io::copy_bidirectional(&mut outer, &mut TcpStream::connect(inner).await.unwrap())
                    .await;
            }
        }
    });
    let trusting = |authority: Option<String>| {
        let mut endpoint = endpoint(&url);
        endpoint.options.extend(authority.map(|pem| ("ca".to_owned(), pem.into())));
        probe(&endpoint)
    };
    for authority in [None, Some(other.cert.pem())] {
        assert_contains!(trusting(authority).unwrap_err(), "certificate");
    }
    assert!(dis.state().asked.is_empty());
    assert_contains!(trusting(Some(own.cert.pem())).unwrap(), "0 streams");
    front.abort();
}

#[test]
fn a_record_goes_by_its_partition_or_key_and_else_carries_the_id() {
    let dis = Dis::with_stream(STREAM, 4);
    let url = dis.url();
    let pinned = send(&url, Message { partition: Some(3), ..message("pinned") });
    assert_eq!(pinned, Ok(Delivery { partition: 3, sequence: 0 }));
    let [first, second] =
        ["a", "b"].map(|data| send(&url, Message { key: Some("k"), ..message(data) }).unwrap());
    assert_eq!(second, Delivery { sequence: first.sequence + 1, ..first });

    let key = |at: Delivery| {
        dis.state().partition(STREAM, at.partition as usize).records[at.sequence as usize].key.clone()
    };
    assert_eq!([key(pinned.unwrap()), key(first)], [ID, "k"].map(|key| Some(key.to_owned())));
}

#[test]
fn throttling_and_faults_are_tried_again_in_both_forms_of_error() {
    for camel_case in [false, true] {
        let dis = Dis::with_stream(STREAM, 1);
        dis.state().camel_case_errors = camel_case;
        let faults = [
            Fault::FailRecord(4303),
            Fault::FailRecord(5000),
            Fault::Refuse(4303),
            Fault::Refuse(4305),
            Fault::Refuse(5001),
            Fault::Reply(503, "<html>".to_owned()),
            Fault::Reply(429, json!({"error_code": "APIGW.0308", "error_msg": "too many"}).to_string()),
        ];
        for (sequence, fault) in (0..).zip(faults) {
            dis.inject(Operation::PutRecords, [fault]);
            assert_eq!(send(&dis.url(), message("once")), Ok(Delivery { partition: 0, sequence }));
        }
        assert_eq!(dis.asked(Operation::PutRecords).len(), 14);

        dis.inject(Operation::PutRecords, [Fault::Refuse(4309)]);
        assert_eq!(send(&dis.url(), message("no")).unwrap_err(), "DIS answered DIS.4309: An injected fault");
    }
}

#[test]
fn a_refusal_is_not_tried_again() {
    let dis = Dis::with_stream(STREAM, 1);
    let refusal = |message| send(&dis.url(), message).unwrap_err();
    assert_contains!(refusal(Message { stream: "other", ..message("a") }), "DIS.4301", "[other]");
    assert_contains!(refusal(Message { partition: Some(1), ..message("a") }), "DIS.4302");
    assert_contains!(refusal(Message { stream: "../apps", ..message("a") }), "1 to 64 letters");
    assert_eq!(dis.state().asked.len(), 2);
}

#[test]
fn publishing_gives_up_after_a_few_tries() {
    let dis = Dis::with_stream(STREAM, 1);
    dis.inject(Operation::PutRecords, vec![Fault::FailRecord(4303); 20]);
    assert_contains!(send(&dis.url(), message("a")).unwrap_err(), "DIS.4303", "tried for 15 s");
    assert!(dis.has_faults_left() && dis.state().stream(STREAM).texts().is_empty());
}

#[test]
fn a_record_whose_reply_was_lost_is_stored_again_under_the_same_id() {
    let dis = Dis::with_stream(STREAM, 1);
    dis.inject(Operation::PutRecords, [Fault::LoseReply]);
    assert_eq!(send(&dis.url(), message("a")), Ok(Delivery { partition: 0, sequence: 1 }));
    assert!(dis.state().partition(STREAM, 0).records.iter().all(|record| record.key.as_deref() == Some(ID)));
}

#[test]
fn odd_replies_are_errors_and_no_redirect_is_followed() {
    let (dis, elsewhere) = (Dis::with_stream(STREAM, 1), Dis::start());
    let ok = |body: serde_json::Value| Fault::Reply(200, body.to_string());
    for (fault, why) in [
        (Fault::Redirect(format!("http://{}/v2/p1/records", elsewhere.address)), "no redirect is followed"),
        (Fault::Reply(200, "<html>".to_owned()), "not one that DIS gives"),
        (Fault::Reply(404, "<html>".to_owned()), "HTTP 404"),
        (Fault::Reply(200, " ".repeat(17 << 20)), "larger than the limit of 16 MiB"),
        (ok(json!({"failed_record_count": 0, "records": []})), "not one that DIS gives"),
        (ok(json!({"records": [{"partition_id": "0"}]})), "no sequence number"),
        (
            ok(json!({"failed_record_count": 1, "records": [{"partition_id": "0", "sequence_number": "0"}]})),
            "DIS answered",
        ),
    ] {
        dis.inject(Operation::PutRecords, [fault]);
        assert_contains!(send(&dis.url(), message("a")).unwrap_err(), why);
    }
    assert!(elsewhere.state().asked.is_empty());
}

#[test]
fn a_server_that_never_answers_is_given_up_on() {
    let dis = Dis::start();
    dis.inject(Operation::ListStreams, [Fault::Silence]);
    assert_contains!(probe(&endpoint(&dis.url())).unwrap_err(), "did not answer in time");
}
