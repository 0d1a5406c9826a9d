//! The console's files, and the headers of every answer.

use iruka_tests::{Call, Reply, Sandbox, Server, assert_contains};

use crate::saying;

const SCRIPT: &str = "console.log('packed');\n";

fn serve_a_console() -> Server {
    let sandbox = Sandbox::new();
    sandbox.write("built/index.html", "<meta nonce=__NONCE__><style nonce=__NONCE__></style>");
    sandbox.write("built/icon.svg", "<svg/>");
    sandbox.write("built/assets/main-1a2b.js", SCRIPT);
    sandbox.write("built/.hidden.txt", "not for browsers");
    sandbox.command("gzip").arg("built/assets/main-1a2b.js").succeeds();
    Server::start_with_variables(&sandbox, "", &[("IRUKA_CONSOLE_DIR", "built".into())])
}

fn get(server: &Server, path: &str) -> Call {
    Call::new("GET", &format!("{}{path}", server.api.url))
}

fn policy(reply: &Reply) -> &str {
    reply.header("content-security-policy").expect("a policy")
}

#[test]
fn each_page_is_the_index_with_a_nonce_of_its_own() {
    let server = serve_a_console();
    let pages = ["/", "/index.html", "/sign-in", "/w/default/workflows/load.daily?tab=runs"];
    let nonces = pages.map(|path| {
        let page = get(&server, path).send();
        let nonce = policy(&page).split_once("'nonce-").unwrap().1.split('\'').next().unwrap().to_owned();
        assert_contains!(policy(&page), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'");
        assert!(!policy(&page).contains("unsafe"));
        assert_eq!(page.header("cache-control"), Some("no-store"));
        assert_eq!(page.header("content-type"), Some("text/html; charset=utf-8"));
        assert_eq!(page.text(), format!("<meta nonce={nonce}><style nonce={nonce}></style>"));
        nonce
    });
    assert_eq!(std::collections::BTreeSet::from(nonces).len(), pages.len());

    for path in ["/api/v1/nowhere", "/api", "/assets/gone.js", "/assets/", "/robots.txt", "/.hidden.txt"] {
        get(&server, path).send().problem(404);
    }
    Call::new("POST", &format!("{}/sign-in", server.api.url)).send().problem(404);
}

#[test]
fn hashed_files_are_cached_for_good_and_packed_for_those_who_ask() {
    let server = serve_a_console();
    let script = |accepted| get(&server, "/assets/main-1a2b.js").header("accept-encoding", accepted);
    let packed = script("br, gzip").stream();
    assert_eq!(packed.headers()["content-encoding"], "gzip");
    assert_eq!(packed.headers()["vary"], "accept-encoding");
    assert_eq!(
        packed.bytes().unwrap(),
        std::fs::read(server.sandbox.path("built/assets/main-1a2b.js.gz")).unwrap()
    );

    for accepted in ["identity", "gzip;q=0"] {
        let plain = script(accepted).send();
        assert_eq!(plain.header("content-encoding"), None);
        assert_eq!(plain.header("content-type"), Some("text/javascript; charset=utf-8"));
        assert_contains!(plain.header("cache-control").unwrap(), "immutable");
        assert_eq!(plain.text(), SCRIPT);
    }
    let icon = get(&server, "/icon.svg").send();
    assert_eq!(
        [icon.header("content-type"), icon.header("cache-control")],
        [Some("image/svg+xml"), Some("no-cache")]
    );
}

#[test]
fn without_a_console_the_page_says_how_to_get_one() {
    assert_contains!(get(&Server::start_with("--console-dir nothing"), "/").send().text(), "npm run build");
}

#[test]
fn what_users_wrote_is_never_a_page() {
    let Server { api, .. } = &Server::start();
    let html = "<h1>hello</h1>";
    let run = api.wait(api.launch(saying("page", html))).id;
    let workspace = api.workspace("default");
    workspace.call("PUT", "/resources/page.html").body(html).succeeds();
    workspace.put("/topics/pages", serde_json::json!({}));
    workspace.publish("pages", html);

    let log = api.get(format!("/runs/{run}/log?task=say"));
    for call in [log, workspace.get("/resources/page.html/content"), workspace.get("/topics/pages/events")] {
        let reply = call.header("accept", "text/html").send();
        assert!(!reply.header("content-type").unwrap().contains("html"), "{reply:?}");
        assert_eq!(reply.header("x-content-type-options"), Some("nosniff"));
        assert_contains!(policy(&reply), "default-src 'none'", "sandbox");
        assert_contains!(reply.text(), html);
    }
}
