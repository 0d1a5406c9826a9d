//! Paths, versions and deletion, through the command line, REST and gRPC.

use std::io::{Read, Write};

use futures::{TryStreamExt, stream};
use iruka_proto::v1::iruka_client::IrukaClient;
use iruka_proto::v1::{PutResourceRequest, ResourceRequest};
use iruka_tests::{Server, assert_contains};
use serde_json::Value;
use tonic::Code;

use super::{listed, noise, put, url};
use crate::grpc::{connect_as_admin, drive};

#[test]
fn only_a_change_makes_a_version_and_old_ones_can_be_had_back() {
    let mut server = Server::start();
    let sandbox = server.sandbox.clone();
    let rows = |server: &Server, command: &str| server.iruka(format!("resource {command}")).succeeds().rows();
    sandbox.write("脚本/a%b.sh", "one");
    assert_contains!(server.iruka("resource update 脚本/a%b.sh").exits_with(1).stderr, "has no resource");
    assert_eq!(rows(&server, "create 脚本"), ["created default/脚本/a%b.sh version 1 of a resource"]);
    assert_contains!(server.iruka("resource create 脚本").exits_with(1).stderr, "exists");
    assert_eq!(put(&server.api, "脚本/a%b.sh", "one")["change"], "unchanged");
    sandbox.write("next", "two");
    sandbox.command("chmod").args("+x next").succeeds();
    assert_eq!(
        server.iruka("resource update 脚本/a%b.sh --file next").json::<Value>()["resource"]["version"],
        2
    );

    server.restart();
    assert_contains!(rows(&server, "show 脚本/a%b.sh").join("\n"), "Version 2", "Size 3 B", "Executable yes");
    assert_eq!(rows(&server, "download 脚本/a%b.sh --version 1"), ["one"]);
    rows(&server, "download 脚本/a%b.sh --file copy");
    sandbox.command("test").args("-x copy").succeeds();
    assert_eq!(sandbox.read("copy"), "two");
    assert_contains!(rows(&server, "restore 脚本/a%b.sh 1")[0], "Version 3");
    let versions: Value = server.iruka("resource versions 脚本/a%b.sh").json();
    assert_eq!(crate::column(&versions["items"], "executable"), [false, true, false]);
    assert_eq!(
        versions["items"][0]["hash"],
        "7692c3ad3540bb803c020b3aee66cd8887123234ea0c6e7143c0add73ff431ed"
    );
    assert_contains!(server.iruka("resource restore 脚本/a%b.sh 9").exits_with(1).stderr, "no version 9");

    rows(&server, "delete 脚本/a%b.sh");
    assert_eq!(put(&server.api, "脚本/a%b.sh", "")["resource"]["version"], 1);
    assert_eq!(rows(&server, "download 脚本/a%b.sh"), [""; 0]);
    let audit: Value = server.api.get("/audit").ok();
    let actions = ["create", "delete", "update", "update", "create"].map(|verb| format!("resource.{verb}"));
    assert_eq!(
        crate::column(&audit["items"], "action").into_iter().map(crate::text).collect::<Vec<_>>(),
        actions
    );
}

#[test]
fn no_path_leaves_its_folder_or_is_both_a_file_and_a_folder() {
    let server = Server::start();
    let api = &server.api;
    for path in [
        "../a",
        "a/../../b",
        "/etc/a",
        "a\\b",
        "a\0b",
        "a//b",
        "a/./b",
        "a\nb",
        &"a".repeat(256),
        &"a/".repeat(513),
    ] {
        assert_contains!(api.put(url(path)).body("x").refused(400), "resource path");
        let workflow = serde_json::json!({"name": "a", "tasks": {"a": {"shell": "ls", "resources": [path]}}});
        assert_contains!(api.post("/apply").body(workflow.to_string()).refused(422), "resource path");
    }
    assert_contains!(server.iruka("resource create ../a").exits_with(2).stderr, "`..`");
    let templated = "{name: a, defaults: {resources: ['${dt}.sql']}, tasks: {a: {shell: ls}}}";
    assert_contains!(api.post("/apply").body(templated).refused(422), "cannot be a template");
    put(api, "lib/deep/a", "x");
    for path in ["lib", "lib/deep", "lib/deep/a/b"] {
        assert_contains!(api.put(url(path)).body("x").refused(409), "a file and a folder");
    }
    assert_contains!(server.iruka("resource delete lib").exits_with(1).stderr, "`lib` is a folder");
    assert_eq!(listed(api, "default"), ["lib/deep/a 1"]);
}

#[test]
fn what_a_workflow_names_cannot_be_deleted() {
    let Server { api, .. } = &Server::start();
    for path in ["job.py", "lib/a", "lib/b"] {
        put(api, path, "x");
    }
    api.apply("{name: user, defaults: {resources: [./job.py, lib/]}, tasks: {a: {shell: ls}}}");
    api.delete(url("lib/a")).succeeds();
    for path in ["job.py", "lib/b"] {
        assert_contains!(api.delete(url(path)).refused(409), "workflow `user` uses it");
    }
    api.delete("/workspaces/default/workflows/user").succeeds();
    api.delete(url("job.py")).succeeds();

    api.add_workspace("brief").call("PUT", "/resources/a").body("x").succeeds();
    api.delete("/workspaces/brief").succeeds();
    api.add_workspace("brief");
    assert_eq!((listed(api, "brief"), listed(api, "default")), (vec![], vec!["lib/b 1".to_owned()]));
}

#[test]
fn an_upload_that_is_too_large_or_cut_short_saves_nothing() {
    let Server { api, .. } = &Server::start();
    for (length, status) in [(5_u64 << 30, "413"), (10, "400")] {
        let mut socket = std::net::TcpStream::connect(&api.url["http://".len()..]).unwrap();
        let head = format!("Host: iruka\r\nAuthorization: Bearer {}\r\nContent-Length: {length}", api.token);
        write!(socket, "PUT /api/v1{} HTTP/1.1\r\n{head}\r\n\r\nshort", url("a")).unwrap();
        if status == "400" {
            socket.shutdown(std::net::Shutdown::Write).unwrap();
        }
        let mut answer = [0; 12];
        // A server may also just close a connection whose client has.
        if socket.read_exact(&mut answer).is_ok() || status == "413" {
            assert_eq!(str::from_utf8(&answer).unwrap(), format!("HTTP/1.1 {status}"));
        }
    }
    drive(async {
        let mut client = IrukaClient::new(connect_as_admin(api).await);
        let (workspace, content) = ("default".to_owned(), noise(2_500_000));
        let pieces = |path: &str, count| {
            let piece = |piece: &[u8]| PutResourceRequest {
                workspace: workspace.clone(),
                path: path.to_owned(),
                size: Some(content.len() as u64),
                content: piece.to_vec(),
                executable: false,
            };
            stream::iter(Vec::from_iter(content.chunks(700_000).take(count).map(piece)))
        };
        assert_eq!(client.put_resource(pieces("short", 3)).await.unwrap_err().code(), Code::InvalidArgument);
        client.put_resource(pieces("whole", 4)).await?;
        let request = ResourceRequest { workspace, path: "whole".to_owned(), version: None };
        let pieces = client.download_resource(request).await?.into_inner().map_ok(|piece| piece.content);
        assert!(pieces.try_concat().await? == content);
        Ok(())
    });
    assert_eq!(listed(api, "default"), ["whole 1"]);
}
