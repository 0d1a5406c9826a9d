//! A workflow as YAML that is pleasant to read and to edit.

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::FlowSeq;

use crate::spec::Workflow;

/// Reads back to an equal workflow, in the same order.
pub fn to_yaml(workflow: &Workflow) -> String {
    let value = serde_json::to_value(workflow).expect("plain data is always JSON");
    // A long command stays on its line, where a search finds it.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    serde_saphyr::to_string_with_options(&Styled(&value), options).expect("JSON is always YAML")
}

struct Styled<'a>(&'a Value);

impl Serialize for Styled<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, Styled(value))))
            }
            Value::Array(items) if items.iter().all(is_one_line) => FlowSeq(items).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Styled)),
            scalar => scalar.serialize(serializer),
        }
    }
}

fn is_one_line(value: &Value) -> bool {
    !value.is_object() && !value.is_array() && value.as_str().is_none_or(|text| !text.contains('\n'))
}
