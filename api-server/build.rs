//! Builds the console in `web/` and lists its files for embedding. It writes only below `OUT_DIR`.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use walkdir::WalkDir;

/// How the names begin of what Vite needs from `web/`. Tests and linters' settings are not among them.
const SOURCES: [&str; 8] =
    [".npmrc", "index.html", "package", "postcss.config", "public", "src", "tsconfig", "vite"];
const LOCK: &str = "package-lock.json";

fn main() -> ExitCode {
    let Err(error) = embed() else { return ExitCode::SUCCESS };
    eprintln!("cannot build the web console: {error:#}");
    eprintln!(
        "It needs Node.js 20.19 or later and an npm registry. To go without it, set IRUKA_CONSOLE=none."
    );
    ExitCode::FAILURE
}

fn embed() -> anyhow::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let files = if is_wanted()? { list(&build(Path::new("../web"), &out)?)? } else { String::new() };
    Ok(fs::write(out.join("console.rs"), format!("&[{files}]"))?)
}

fn is_wanted() -> anyhow::Result<bool> {
    println!("cargo::rerun-if-env-changed=IRUKA_CONSOLE");
    match env::var("IRUKA_CONSOLE").unwrap_or_default().as_str() {
        "none" => return Ok(false),
        "" => {}
        other => bail!("IRUKA_CONSOLE is `{other}`, but can only be `none`"),
    }
    match Command::new("npm").arg("--version").output() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            println!("cargo::warning=npm was not found, so this build of Iruka has no web console");
            // So that the first build after npm is installed has the console.
            println!("cargo::rerun-if-env-changed=PATH");
            for folder in
                ["/usr/bin", "/usr/local/bin"].into_iter().filter(|folder| Path::new(folder).is_dir())
            {
                println!("cargo::rerun-if-changed={folder}");
            }
            Ok(false)
        }
        found => found.map(|_| true).context("cannot run npm"),
    }
}

/// Works in a copy, and answers with the folder of built files.
fn build(web: &Path, out: &Path) -> anyhow::Result<PathBuf> {
    let (copy, built) = (out.join("web"), out.join("console"));
    copy_sources(web, &copy).with_context(|| format!("cannot copy {}", web.display()))?;

    let (lock, installed) = (fs::read(copy.join(LOCK))?, copy.join("node_modules/.installed"));
    if !fs::read(&installed).is_ok_and(|earlier| earlier == lock) {
        npm(&copy, &["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"])?;
        fs::write(installed, lock)?;
    }
    npm(&copy, &["run", "build", "--", "--outDir", "../console", "--emptyOutDir"])?;
    ensure!(built.join("index.html").exists(), "Vite wrote no index.html");
    Ok(built)
}

fn copy_sources(web: &Path, copy: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(copy)?;
    for entry in fs::read_dir(copy)? {
        let path = entry?.path();
        if !path.ends_with("node_modules") {
            remove(&path)?;
        }
    }
    let sources = WalkDir::new(web).min_depth(1).into_iter().filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        !name.ends_with(".d.ts") && (entry.depth() > 1 || SOURCES.iter().any(|start| name.starts_with(start)))
    });
    for entry in sources {
        let entry = entry?;
        let relative = entry.path().strip_prefix(web)?;
        let is_folder = entry.file_type().is_dir();
        // Watching `src` whole would take in the generated types. A new file there counts once another imports it.
        if !is_folder || relative == "public" {
            println!("cargo::rerun-if-changed={}", entry.path().display());
        }
        if is_folder {
            fs::create_dir(copy.join(relative))?;
        } else {
            fs::copy(entry.path(), copy.join(relative))?;
        }
    }
    Ok(())
}

fn remove(path: &Path) -> io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

fn npm(folder: &Path, arguments: &[&str]) -> anyhow::Result<()> {
    let mut npm = Command::new("npm");
    npm.args(arguments).current_dir(folder).env("npm_config_update_notifier", "false");
    if ["npm_config_cache", "NPM_CONFIG_CACHE"].iter().all(|name| env::var_os(name).is_none()) {
        npm.env("npm_config_cache", folder.with_file_name("npm-cache"));
    }
    // Cargo reads standard output for its instructions.
    let status = npm.stdout(io::stderr()).status()?;
    ensure!(status.success(), "`npm {}` failed with {status}; its output is above", arguments.join(" "));
    Ok(())
}

/// Rust's text for the pairs of path and content. Of a file that has a `.gz`, only that is taken.
fn list(built: &Path) -> anyhow::Result<String> {
    let mut pairs = String::new();
    for entry in WalkDir::new(built).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() && !path.with_added_extension("gz").exists() {
            pairs += &format!("({:?}, include_bytes!({path:?})),\n", path.strip_prefix(built)?);
        }
    }
    Ok(pairs)
}
