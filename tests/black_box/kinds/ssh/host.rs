//! A real sshd on loopback, with its own keys, its own user `etl` and that user's home.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;

use iruka_store::testing::service;
use iruka_tests::{Running, Sandbox, eventually, own_loopback};
use tempfile::TempDir;

pub const PASSWORD: &str = "it's a pass$word";
pub const PASSPHRASE: &str = "open sesame";
const PASSWORD_HASH: &str =
    "$6$irukatest$2khXrneOGDKqVenv8JD11FmLIk7eNkGSYVG88u0WuSeLAL3LmpG7oxMpzso3efJv3pw5.tbtKFzEkvr/NPEyI1";
const NOBODY: u32 = 65534;

pub struct Host {
    pub address: SocketAddr,
    _sshd: Running,
    /// It owns the host's processes. The user's keys are its `plain` and `locked`.
    pub sandbox: Sandbox,
    home: TempDir,
}

impl Host {
    pub fn start() -> Option<Self> {
        let (program, wrapper) = (service("IRUKA_TEST_SSHD_PROGRAM")?, service("IRUKA_TEST_NSS_WRAPPER")?);
        let (sandbox, home) = (Sandbox::new(), TempDir::with_prefix("iruka-sshd-").unwrap());
        let generate = |file: PathBuf, kind: &str, passphrase: &str| {
            sandbox
                .command("ssh-keygen")
                .args(format!("-q -t {kind} -N"))
                .arg(passphrase)
                .arg("-f")
                .arg(file)
                .succeeds()
        };
        generate(home.path().join("ed25519"), "ed25519", "");
        generate(home.path().join("ecdsa"), "ecdsa", "");
        generate(sandbox.path("plain"), "ed25519", "");
        generate(sandbox.path("locked"), "ed25519 -a 1", PASSPHRASE);

        // Only as root would sshd need a user and a folder of the machine's.
        let own = (rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw());
        let (user, group) = if own.0 == 0 { (NOBODY, NOBODY) } else { own };
        let address = TcpListener::bind((own_loopback(), 0)).unwrap().local_addr().unwrap();
        let folder = home.path().display();
        let config = format!(
            "ListenAddress {address}\nHostKey {folder}/ed25519\nHostKey {folder}/ecdsa\nPidFile none\n\
             AuthorizedKeysFile {folder}/authorized\nStrictModes no\nSetEnv TMPDIR={folder}/tmp\n\
             MaxStartups 100\nIgnoreUserKnownHosts yes\n"
        );
        let files = [
            ("config", config),
            ("passwd", format!("etl:{PASSWORD_HASH}:{user}:{group}::{folder}:/bin/sh\n")),
            ("group", format!("etl:x:{group}:\n")),
            ("authorized", sandbox.read("plain.pub") + &sandbox.read("locked.pub")),
        ];
        files.iter().for_each(|(name, text)| fs::write(home.path().join(name), text).unwrap());
        fs::create_dir(home.path().join("tmp")).unwrap();
        sandbox.command("chown").args(format!("-R {user}:{group} {folder}")).succeeds();

        // Newer versions shut out an address after a few failed logins, and older ones do not know the setting.
        let lenient = "if \"$0\" -t \"$@\" -o PerSourcePenalties=no 2>/dev/null; then set -- \"$@\" -o PerSourcePenalties=no; fi";
        let become_user = format!("--reuid {user} --regid {group} --clear-groups");
        let sshd = sandbox
            .command("setpriv")
            .args(if own.0 == 0 { &become_user } else { "" })
            .args(format!(
                "env LD_PRELOAD={wrapper} NSS_WRAPPER_PASSWD={folder}/passwd NSS_WRAPPER_GROUP={folder}/group"
            ))
            .args("sh -c")
            .arg(format!("{lenient}; exec \"$0\" -D \"$@\""))
            .args(format!("{program} -f {folder}/config -E {folder}/log"))
            .spawn();
        let host = Self { address, _sshd: sshd, sandbox, home };
        eventually("sshd to listen", || host.read("log").contains("Server listening"));
        Some(host)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Empty if it is not there.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn fingerprint(&self, kind: &str) -> String {
        let printed =
            self.sandbox.command("ssh-keygen").arg("-lf").arg(self.path(&format!("{kind}.pub"))).succeeds();
        printed.stdout.split(' ').nth(1).unwrap().to_owned()
    }

    /// Whether tasks have left neither a process nor a file.
    pub fn is_clean(&self) -> bool {
        self.sandbox.processes().iter().all(|process| process.name.starts_with("sshd"))
            && self.path("tmp").read_dir().unwrap().next().is_none()
    }
}
