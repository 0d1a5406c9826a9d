//! A real kube-apiserver on etcd. Nothing else of Kubernetes runs: the test makes the pods and says how they fare.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Condvar, Mutex};

use iruka_store::testing::service;
use iruka_tests::{DEADLINE, Running, Sandbox, eventually, own_loopback};
use jiff::Timestamp;
use reqwest::blocking::Client;
use serde_json::{Value, json};

use crate::cluster::authority::Authority;
use crate::kinds::web::{Request, Web, tls};

pub const JOBS: &str = "/apis/batch/v1/namespaces/etl/jobs";
pub const CORE: &str = "/api/v1/namespaces/etl";

pub struct Cluster {
    pub address: SocketAddr,
    pub kubelet: Arc<Kubelet>,
    client: Client,
    _servers: [Running; 2],
}

impl Cluster {
    /// The token `worker-token`, and the sandbox's `client.crt`, have the rights that the manual lists, in the
    /// namespace `etl`. The token `idle-token` has none.
    pub fn start(sandbox: &Sandbox) -> Option<Self> {
        let (program, etcd) =
            (service("IRUKA_TEST_KUBE_APISERVER_PROGRAM")?, service("IRUKA_TEST_ETCD_PROGRAM")?);
        let host = own_loopback();
        let listeners = [(); 3].map(|()| TcpListener::bind((host, 0)).unwrap());
        let [address, store, peer] = listeners.map(|listener| listener.local_addr().unwrap());
        let authority = Authority::new(sandbox, "ca");
        authority.certify("api", host);
        authority.certify("kubelet", "127.0.0.1");
        authority.certify("client", "client");
        sandbox.write(
            "tokens",
            "admin-token,admin,1,system:masters\nworker-token,worker,2\nidle-token,idle,3\n",
        );
        let etcd = sandbox.command(etcd).args(format!(
            "--data-dir etcd --listen-client-urls http://{store} --advertise-client-urls http://{store} \
             --listen-peer-urls http://{peer} --initial-advertise-peer-urls http://{peer} \
             --initial-cluster default=http://{peer} --heartbeat-interval 10 --election-timeout 100"
        ));
        // It may advertise a loopback address only if it keeps no endpoints for itself.
        let api = sandbox.command(program).args(format!(
            "--etcd-servers http://{store} --bind-address {host} --secure-port {} --advertise-address {host} \
             --endpoint-reconciler-type none --service-cluster-ip-range 127.255.255.0/24 --tls-cert-file api.crt \
             --tls-private-key-file api.key --client-ca-file ca.crt --token-auth-file tokens \
             --authorization-mode RBAC --service-account-issuer https://{address} \
             --service-account-key-file api.crt --service-account-signing-key-file api.key \
             --kubelet-client-certificate client.crt --kubelet-client-key client.key \
             --kubelet-preferred-address-types InternalIP --enable-priority-and-fairness=false --profiling=false",
            address.port()
        ));
        let ca = reqwest::Certificate::from_pem(sandbox.read("ca.crt").as_bytes()).unwrap();
        let client = Client::builder().no_proxy().tls_certs_only([ca]).build().unwrap();
        let cluster =
            Self { address, kubelet: Arc::default(), client, _servers: [etcd.spawn(), api.spawn()] };
        eventually("the API server", || {
            let asked =
                cluster.client.get(format!("https://{address}/readyz")).bearer_auth("admin-token").send();
            asked.is_ok_and(|reply| reply.status().is_success())
        });
        cluster.furnish(sandbox);
        Some(cluster)
    }

    fn furnish(&self, sandbox: &Sandbox) {
        let named = |name: &str| json!({"metadata": {"name": name}});
        self.call("POST", "/api/v1/namespaces", named("etl"));
        for account in ["default", "loader"] {
            self.call("POST", &format!("{CORE}/serviceaccounts"), named(account));
        }
        let rule = |group: &str, resources: &[&str], verbs: &[&str]| json!({"apiGroups": [group], "resources": resources, "verbs": verbs});
        let rules = [
            rule("batch", &["jobs"], &["create", "list", "watch", "delete"]),
            rule("", &["pods", "events"], &["list", "watch"]),
            rule("", &["pods/log"], &["get"]),
            rule("", &["secrets"], &["create"]),
        ];
        let rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/etl";
        self.call("POST", &format!("{rbac}/roles"), json!({"metadata": {"name": "iruka"}, "rules": rules}));
        let users = ["worker", "rcgen self signed cert"].map(|name| json!({"kind": "User", "name": name}));
        let binding = json!({"metadata": {"name": "iruka"}, "subjects": users, "roleRef": {"kind": "Role", "name": "iruka"}});
        self.call("POST", &format!("{rbac}/rolebindings"), binding);

        let kubelet = self.kubelet.clone();
        let web = Web::start(tls(sandbox, "kubelet"), move |request: &Request, to: &mut dyn Write| {
            kubelet.serve(request, to)
        });
        let status = json!({
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": web.address.port()}},
        });
        self.call("POST", "/api/v1/nodes", json!({"metadata": {"name": "node-1"}, "status": status}));
    }

    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let call = self.client.request(method.parse().unwrap(), format!("https://{}{path}", self.address));
        let call = if method == "PATCH" {
            call.header("content-type", "application/merge-patch+json")
        } else {
            call
        };
        let call = if body.is_null() { call } else { call.json(&body) };
        let reply = call.bearer_auth("admin-token").send().unwrap();
        let (status, answer) = (reply.status(), reply.json::<Value>().unwrap());
        assert!(status.is_success(), "{method} {path}: {answer}");
        answer
    }

    pub fn job(&self, run: i64, task: &str) -> Option<Value> {
        let jobs = self.call("GET", &format!("{JOBS}?labelSelector=iruka/run={run}"), Value::Null);
        jobs["items"]
            .as_array()
            .unwrap()
            .iter()
            .find(|job| job["metadata"]["annotations"]["iruka/task"] == task)
            .cloned()
    }

    #[track_caller]
    pub fn await_job(&self, run: i64, task: &str) -> Value {
        eventually("a Job", || self.job(run, task).is_some());
        self.job(run, task).unwrap()
    }

    /// As the Job controller and the scheduler would. The pod has its task's name.
    #[track_caller]
    pub fn make_pod(&self, run: i64, task: &str) {
        let mut pod = self.await_job(run, task)["spec"]["template"].take();
        pod["metadata"]["name"] = task.into();
        pod["spec"]["nodeName"] = "node-1".into();
        self.call("POST", &format!("{CORE}/pods"), pod);
    }

    #[track_caller]
    pub fn set_status(&self, pod: &str, status: Value) {
        self.call("PATCH", &format!("{CORE}/pods/{pod}/status"), json!({"status": status}));
    }

    #[track_caller]
    pub fn set_container(&self, pod: &str, phase: &str, state: Value) {
        let container = json!({"name": "task", "image": "x", "imageID": "", "ready": false, "restartCount": 0, "state": state});
        self.set_status(pod, json!({"phase": phase, "containerStatuses": [container]}));
    }

    #[track_caller]
    pub fn remove_pod(&self, pod: &str) {
        self.call("DELETE", &format!("{CORE}/pods/{pod}?gracePeriodSeconds=0"), Value::Null);
    }
}

/// Serves one log as that of every pod.
#[derive(Default)]
pub struct Kubelet {
    log: Mutex<Log>,
    changed: Condvar,
}

#[derive(Default)]
struct Log {
    lines: Vec<(Timestamp, String)>,
    drops: u32,
}

impl Kubelet {
    pub fn print(&self, second: &str, text: &str) {
        let stamp = format!("2026-01-15T02:00:{second}Z").parse().unwrap();
        self.log.lock().unwrap().lines.push((stamp, text.to_owned()));
        self.changed.notify_all();
    }

    pub fn drop_streams(&self) {
        self.log.lock().unwrap().drops += 1;
        self.changed.notify_all();
    }

    fn serve(&self, request: &Request, to: &mut dyn Write) -> io::Result<()> {
        let url = reqwest::Url::parse(&format!("https://kubelet{}", request.target)).unwrap();
        assert!(url.path().starts_with("/containerLogs/etl/") && url.path().ends_with("/task"), "{url}");
        let option = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value);
        assert!(option("timestamps").is_some(), "{url}");
        let since = option("sinceTime").map(|since| since.parse::<Timestamp>().unwrap());
        to.write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")?;
        let mut log = self.log.lock().unwrap();
        let (drops, mut sent) = (log.drops, 0);
        while log.drops == drops {
            for (stamp, text) in log.lines[sent..].iter().filter(|(stamp, _)| Some(*stamp) >= since) {
                let line = format!("{stamp:.9} {text}");
                write!(to, "{:x}\r\n{line}\r\n", line.len())?;
            }
            sent = log.lines.len();
            to.flush()?;
            if option("follow").is_none() {
                return to.write_all(b"0\r\n\r\n");
            }
            log = self.changed.wait_timeout(log, DEADLINE).unwrap().0;
        }
        Err(io::ErrorKind::ConnectionAborted.into())
    }
}
