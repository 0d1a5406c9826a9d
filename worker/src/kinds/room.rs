//! Holds many texts together to the limit of one, since each may repeat the same large value.

use super::{RENDERED_BYTES, Task};

#[derive(Default)]
pub struct Room {
    used: usize,
}

impl Room {
    pub fn text(&mut self, template: &str, task: &Task) -> Result<String, String> {
        let text = task.text(template)?;
        self.used += text.len();
        if self.used > RENDERED_BYTES {
            return Err(format!(
                "with their values, the task's texts pass the limit of {RENDERED_BYTES} bytes"
            ));
        }
        Ok(text)
    }

    pub fn texts(&mut self, templates: &[String], task: &Task) -> Result<Vec<String>, String> {
        templates.iter().map(|template| self.text(template, task)).collect()
    }
}
