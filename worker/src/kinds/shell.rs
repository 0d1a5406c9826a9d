use super::{Task, Work};

pub fn prepare(script: &str, task: &Task) -> Result<Work, String> {
    let mut process = task.process()?;
    // From the worker's PATH, so that a task may set any PATH for its own commands.
    process.program = task.host.find_program("bash", None)?;
    if task.assignment.fail_fast {
        // Options, because a line put in front of the script would shift its line numbers.
        process.arguments = ["-e", "-o", "pipefail"].map(String::from).into();
    }
    process.script = task.render(iruka_expr::render_bash, script)?;
    task.set_up(&mut process, &Default::default())?;
    Ok(Work::Process(Box::new(process)))
}
