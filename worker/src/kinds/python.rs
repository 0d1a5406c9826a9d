use super::{Task, Work};

pub fn prepare(program: &str, task: &Task) -> Result<Work, String> {
    let mut process = task.process()?;
    process.program = task.host.find_program("python3", process.variables.get("PATH"))?;
    process.arguments = ["-u", "-X", "utf8"].map(String::from).into();
    process.search_path = Some("PYTHONPATH".into());
    process.script = task.render(iruka_expr::render_python, program)?;
    Ok(Work::Process(Box::new(process)))
}
