use iruka_model::attempt::Assignment;

use super::{Host, Work, render};

pub fn prepare(script: &str, assignment: &Assignment, host: &Host) -> Result<Work, String> {
    let mut process = host.process(assignment)?;
    // From the worker's PATH, so that a task may set any PATH for its own commands.
    process.program = host.find_program("bash", None)?;
    if assignment.fail_fast {
        // Options, because a line put in front of the script would shift its line numbers.
        process.arguments = ["-e", "-o", "pipefail"].map(String::from).into();
    }
    process.script = render(iruka_expr::render_bash, script, &assignment.values)?;
    Ok(Work::Process(Box::new(process)))
}
