use super::{Task, Work};
use crate::environment;

const OPTIONS: [&str; 3] = ["-u", "-X", "utf8"];
/// As the keeper does it for a program that it starts itself.
const SEARCH_HERE: &str = r#"export PYTHONPATH="${PWD/*:*/.}${PYTHONPATH:+:$PYTHONPATH}""#;

pub fn prepare(program: &str, task: &Task) -> Result<Work, String> {
    let mut process = task.process()?;
    let program = task.render(iruka_expr::render_python, program)?;
    if environment::setup(task.assignment).is_some() {
        process.program = task.host.find_program("bash", None)?;
        process.script = format!("{SEARCH_HERE}; exec python3 {} \"${{0%/*}}/program\"\n", OPTIONS.join(" "));
        process.companions.insert("program".to_owned(), program);
        task.set_up(&mut process, &Default::default())?;
    } else {
        process.program = task.host.find_program("python3", process.variables.get("PATH"))?;
        process.arguments = OPTIONS.map(String::from).into();
        process.search_path = Some("PYTHONPATH".into());
        process.script = program;
    }
    Ok(Work::Process(Box::new(process)))
}
