use iruka_model::attempt::Assignment;

use super::{Host, Work, render};

pub fn prepare(program: &str, assignment: &Assignment, host: &Host) -> Result<Work, String> {
    let mut process = host.process(assignment)?;
    process.program = host.find_program("python3", process.variables.get("PATH"))?;
    process.arguments = ["-u", "-X", "utf8"].map(String::from).into();
    process.search_path = Some("PYTHONPATH".into());
    process.script = render(iruka_expr::render_python, program, &assignment.values)?;
    Ok(Work::Process(Box::new(process)))
}
