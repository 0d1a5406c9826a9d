//! The worker against a scripted leader, with a real keeper and real processes.

mod leader;
mod rig;

use libtest_mimic::{Arguments, Trial};

/// Defines `trials()`. A test that is left off the list fails the build's check for dead code.
macro_rules! trials {
    ($($name:ident),* $(,)?) => {
        pub fn trials() -> Vec<libtest_mimic::Trial> {
            let module = module_path!().rsplit("::").next().unwrap();
            vec![$(crate::trial(format!("{module}::{}", stringify!($name)), $name)),*]
        }
    };
}

mod connections;
mod endings;
mod kinds;
mod logs;
mod outputs;
mod protocol;
mod restarts;
mod run_as;
mod secrets;

fn main() {
    iruka_worker::run_keeper_if_asked();
    rig::run_worker_if_asked();
    let modules = [
        connections::trials,
        endings::trials,
        kinds::trials,
        logs::trials,
        outputs::trials,
        protocol::trials,
        restarts::trials,
        run_as::trials,
        secrets::trials,
    ];
    let mut arguments = Arguments::from_args();
    // Several tests mostly wait out the time between TERM and KILL.
    arguments.test_threads.get_or_insert(4);
    libtest_mimic::run(&arguments, modules.iter().flat_map(|trials| trials()).collect()).exit();
}

fn trial<F: Future<Output = ()> + 'static>(name: String, test: fn() -> F) -> Trial {
    Trial::test(name, move || {
        let patience = std::time::Duration::from_secs(90);
        rig::block_on(async { tokio::time::timeout(patience, test()).await }).map_err(Into::into)
    })
}
