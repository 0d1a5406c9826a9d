use iruka_model::attempt::Assignment;
use iruka_proto::internal::Ending;

use super::{Host, Work, render};
use crate::capture::Capture;
use crate::keeper::protocol::Outcome;

pub fn prepare(text: &str, assignment: &Assignment, secrets: &[String], host: &Host) -> Result<Work, String> {
    let mut text = render(iruka_expr::render_text, text, &assignment.values)?;
    text.push('\n');
    let mut capture = Capture::new(host.log_limit, None, secrets);
    Ok(Work::Future(Box::pin(async move {
        capture.write(text.as_bytes());
        capture.finish(Outcome::new(Ending::Succeeded), None)
    })))
}
