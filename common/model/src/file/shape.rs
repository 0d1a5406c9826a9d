//! What a file may hold at each place, compiled once from the exact schema.

use std::collections::HashMap;
use std::ops::{Index, RangeInclusive};
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_json::Value;

use super::schema::{self, has_type};
use crate::spec::Workflow;

pub static WORKFLOW: LazyLock<Shapes> = LazyLock::new(Shapes::of::<Workflow>);

/// Shapes refer to each other by number, since a type may contain itself.
pub type ShapeId = usize;

pub struct Shapes {
    shapes: Vec<Shape>,
}

pub enum Shape {
    Any,
    Text,
    Duration,
    Boolean,
    Number {
        whole: bool,
        range: RangeInclusive<f64>,
    },
    Words(Vec<String>),
    List(ShapeId),
    /// A map whose keys the author chooses.
    Dictionary(ShapeId),
    Record(Record),
    Either(Vec<ShapeId>),
}

pub struct Record {
    pub fields: Vec<Field>,
    /// For each set of keys that exclude each other, whether one of them is needed.
    pub choices: Vec<bool>,
}

pub struct Field {
    pub name: String,
    pub shape: ShapeId,
    pub required: bool,
    pub choice: Option<usize>,
}

impl Record {
    pub fn field(&self, key: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(key))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields.iter().map(|field| field.name.as_str())
    }
}

impl Shapes {
    pub const ROOT: ShapeId = 0;

    pub fn of<T: JsonSchema>() -> Self {
        let root = schema::exact::<T>().to_value();
        let mut compiler = Compiler { root: &root, shapes: Vec::new(), named: HashMap::new() };
        compiler.named("#");
        Self { shapes: compiler.shapes }
    }

    pub fn record(&self, shape: ShapeId) -> Option<&Record> {
        if let Shape::Record(record) = &self[shape] { Some(record) } else { None }
    }
}

impl Index<ShapeId> for Shapes {
    type Output = Shape;

    fn index(&self, shape: ShapeId) -> &Shape {
        &self.shapes[shape]
    }
}

struct Compiler<'a> {
    root: &'a Value,
    shapes: Vec<Shape>,
    named: HashMap<&'a str, ShapeId>,
}

impl<'a> Compiler<'a> {
    fn named(&mut self, reference: &'a str) -> ShapeId {
        if let Some(&known) = self.named.get(reference) {
            return known;
        }
        let id = self.add(Shape::Any);
        self.named.insert(reference, id);
        self.shapes[id] = self.shape(self.root.pointer(&reference[1..]).expect("a generated reference"));
        id
    }

    fn add(&mut self, shape: Shape) -> ShapeId {
        self.shapes.push(shape);
        self.shapes.len() - 1
    }

    fn compile(&mut self, schema: &'a Value) -> ShapeId {
        if let [only] = alternatives(schema)[..]
            && let Some(reference) = only["$ref"].as_str()
        {
            return self.named(reference);
        }
        let shape = self.shape(schema);
        self.add(shape)
    }

    fn shape(&mut self, schema: &'a Value) -> Shape {
        let (fixed, others): (Vec<_>, Vec<_>) =
            alternatives(schema).into_iter().partition(|variant| words(variant).next().is_some());
        let words = Shape::Words(fixed.iter().flat_map(|variant| words(variant)).map(String::from).collect());
        match others[..] {
            [] => words,
            [only] if fixed.is_empty() && only.get("$ref").is_none() => self.single(only),
            _ => {
                let mut all = Vec::from_iter((!fixed.is_empty()).then(|| self.add(words)));
                all.extend(others.into_iter().map(|other| self.compile(other)));
                Shape::Either(all)
            }
        }
    }

    fn single(&mut self, schema: &'a Value) -> Shape {
        if has_type(schema, "string") {
            if schema["format"] == "iruka-duration" { Shape::Duration } else { Shape::Text }
        } else if has_type(schema, "boolean") {
            Shape::Boolean
        } else if has_type(schema, "integer") || has_type(schema, "number") {
            let bound = |key: &str, none| schema[key].as_f64().unwrap_or(none);
            let range = bound("minimum", f64::MIN)..=bound("maximum", f64::MAX);
            Shape::Number { whole: has_type(schema, "integer"), range }
        } else if has_type(schema, "array") {
            Shape::List(self.compile(&schema["items"]))
        } else if schema.get("properties").is_some() || schema["additionalProperties"] == false {
            Shape::Record(self.record(schema))
        } else if has_type(schema, "object") {
            Shape::Dictionary(self.compile(&schema["additionalProperties"]))
        } else {
            Shape::Any
        }
    }

    fn record(&mut self, schema: &'a Value) -> Record {
        let requires =
            |schema: &Value, key: &str| members(&schema["required"]).any(|required| required == key);
        let choices = || members(&schema["allOf"]).map(|choice| members(&choice["oneOf"]));
        let fields = schema["properties"].as_object().into_iter().flatten().map(|(name, value)| Field {
            name: name.clone(),
            shape: self.compile(value),
            required: requires(schema, name),
            choice: choices().position(|mut options| options.any(|option| requires(option, name))),
        });
        let needed = choices().map(|mut options| options.all(|option| option.get("not").is_none()));
        Record { fields: fields.collect(), choices: needed.collect() }
    }
}

/// Null is left out: to the reader it means that a key is not there.
fn alternatives(schema: &Value) -> Vec<&Value> {
    schema::variants(schema).into_iter().filter(|variant| variant["type"] != "null").collect()
}

fn words(schema: &Value) -> impl Iterator<Item = &str> {
    members(&schema["enum"]).chain([&schema["const"]]).filter_map(Value::as_str)
}

fn members(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
