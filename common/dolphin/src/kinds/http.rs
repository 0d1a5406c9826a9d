//! HTTP.

use iruka_model::Duration;
use iruka_model::spec::{
    Http, HttpExpect, HttpMethod, HttpRequest, JsonBody, OWN_HEADERS, TaskKind, Templates,
};
use iruka_model::validate::quoted;
use serde::Deserialize;
use serde_json::{Value, json};

use super::language::Language;
use super::reader::Reader;
use super::writer::Written;
use crate::{Gravity, Release, lenient, text};

const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
const RESPONSE: &str = "response";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Parameter {
    #[serde(deserialize_with = "lenient::text")]
    prop: String,
    #[serde(deserialize_with = "lenient::word")]
    http_parameters_type: Option<String>,
    #[serde(deserialize_with = "lenient::text")]
    value: String,
}

pub fn read(reader: &mut Reader) -> Result<TaskKind, String> {
    reader.alias("httpRequestMethod", "httpMethod");
    reader.alias("httpRequestParams", "httpParams");
    reader.alias("httpRequestBody", "httpBody");
    let url = reader.text("url").ok_or("its `url` is empty")?;
    let method =
        Some(reader.word("httpMethod")).filter(|word| !word.is_empty()).unwrap_or_else(|| "GET".into());
    let method: HttpMethod = serde_json::from_value(json!(method))
        .map_err(|_| format!("{} is no method of HTTP", quoted(&method)))?;
    let mut request = HttpRequest {
        url: Some(reader.translate(url.trim(), Language::Url)),
        expect: Some(expectation(reader)?),
        connect_timeout: timeout("connectTimeout", reader)?,
        read_timeout: timeout("socketTimeout", reader)?,
        ..HttpRequest::default()
    };
    if reader.context.release >= Release::V3_3 {
        request.read_timeout = request.read_timeout.or(request.connect_timeout);
    }
    let fields = parameters(&mut request, reader)?;
    body(fields, &mut request, reader);
    if method == HttpMethod::Head && (request.body.take().is_some() | request.json.take().is_some()) {
        reader.report(
            Gravity::Unsupported,
            "the body is left out, since HEAD has none",
            "set `method: POST`",
        );
    }
    request.method = Some(method).filter(|method| *method != request.method());
    outputs(&mut request, reader);
    Ok(TaskKind::Http(Http::Request(Box::new(request))))
}

fn timeout(key: &str, reader: &mut Reader) -> Result<Option<Duration>, String> {
    let timeout = reader.positive(key)?.map(|millis| Duration::from_millis(millis.unsigned_abs()));
    Ok(timeout.filter(|timeout| *timeout != USUAL_TIMEOUT))
}

fn expectation(reader: &mut Reader) -> Result<HttpExpect, String> {
    let (check, condition) = (reader.word("httpCheckCondition"), reader.text("condition"));
    let condition = || condition.as_deref().ok_or_else(|| format!("its check {check} has no `condition`"));
    let status =
        |status: &str| HttpExpect { status: vec![status.trim().to_owned()], ..HttpExpect::default() };
    Ok(match &*check {
        "" | "STATUS_CODE_DEFAULT" => status("200"),
        "STATUS_CODE_CUSTOM" => status(condition()?),
        "BODY_CONTAINS" => HttpExpect { contains: vec![text::literal(condition()?)], ..status("any") },
        "BODY_NOT_CONTAINS" => {
            HttpExpect { lacks: vec![text::literal(condition()?)], empty: Some(false), ..status("any") }
        }
        _ => return Err(format!("{} is no check of a response", quoted(&check))),
    })
}

/// Fills in the query and the headers, and gives the fields of the body.
fn parameters(request: &mut HttpRequest, reader: &mut Reader) -> Result<Templates, String> {
    let mut fields = Templates::new();
    for Parameter { prop, http_parameters_type, value } in reader.parsed::<Vec<Parameter>>("httpParams")? {
        let name = prop.trim();
        let entries = match http_parameters_type.as_deref() {
            _ if name.is_empty() => continue,
            Some("HEADERS") if OWN_HEADERS.iter().any(|own| own.eq_ignore_ascii_case(name)) => {
                let message = format!("the header `{name}` is left out, since Iruka sets it");
                reader.report(Gravity::Changed, message, "nothing, unless the server needs another value");
                continue;
            }
            Some("HEADERS") => &mut request.headers,
            Some("BODY") => &mut fields,
            _ => &mut request.query,
        };
        if entries.insert(name.to_owned(), reader.translate(&value, Language::Plain)).is_some() {
            let message =
                format!("{} is given more than once, and only its last value is sent", quoted(name));
            reader.report(
                Gravity::Unsupported,
                message,
                "write the others into the `url`, or join the values",
            );
        }
    }
    Ok(fields)
}

fn body(fields: Templates, request: &mut HttpRequest, reader: &mut Reader) {
    let Some(body) = reader.text("httpBody") else {
        let fields = fields.into_iter().map(|(name, value)| (name, Value::from(value)));
        request.json = (fields.len() > 0).then(|| JsonBody::Fields(fields.collect()));
        return;
    };
    if !fields.is_empty() {
        let message = "the BODY parameters are left out, since `httpBody` takes their place";
        reader.report(Gravity::Unsupported, message, "add them to the task's `json`");
    }
    if body.trim_start().starts_with(['{', '[']) {
        request.json = Some(JsonBody::Text(reader.translate(&body, Language::Json)));
        return;
    }
    request.body = Some(reader.translate(&body, Language::Plain));
    if !request.headers.keys().any(|name| name.eq_ignore_ascii_case("content-type")) {
        request.headers.insert("Content-Type".to_owned(), "application/json".to_owned());
    }
}

fn outputs(request: &mut HttpRequest, reader: &mut Reader) {
    let declared = reader.scope.declared;
    // Iruka's own outputs must not hide a parameter of the same name.
    let is_declared = |name: &str| declared.globals.contains_key(name) || declared.outputs.contains_key(name);
    let is_listed = !reader.outputs.is_empty() || is_declared("status") || is_declared("body");
    if is_listed {
        reader.task.passes_on = Some(Templates::new());
    }
    if declared.read_responses.contains(reader.name) {
        request.outputs = Some([(RESPONSE.to_owned(), "body".to_owned())].into());
        reader.outputs.extend(is_listed.then(|| (RESPONSE.to_owned(), String::new())));
    }
}

/// DolphinScheduler has neither connections nor forms.
pub fn write(request: &HttpRequest) -> Option<Written> {
    let url = request.url.as_ref().filter(|_| request.connection.is_none() && request.form.is_empty())?;
    let parameter = |kind: &str, name: &str, value: &str| json!({"prop": name, "httpParametersType": kind, "value": text::source(value)});
    let mut parameters =
        Vec::from_iter(request.query.iter().map(|(name, value)| parameter("PARAMETER", name, value)));
    parameters.extend(request.headers.iter().map(|(name, value)| parameter("HEADERS", name, value)));
    let body = match &request.json {
        Some(JsonBody::Fields(fields)) if !fields.is_empty() && fields.values().all(Value::is_string) => {
            parameters.extend(
                fields.iter().filter_map(|(name, value)| Some(parameter("BODY", name, value.as_str()?))),
            );
            String::new()
        }
        Some(JsonBody::Text(json)) => json.clone(),
        Some(json) => json!(json).to_string(),
        None => request.body.clone().unwrap_or_default(),
    };
    let expect = request.expect.clone().unwrap_or_default();
    let (check, condition) = match (&expect.contains[..], &expect.lacks[..], &expect.status[..]) {
        ([text, ..], ..) => ("BODY_CONTAINS", text::source(text)),
        (_, [text, ..], _) => ("BODY_NOT_CONTAINS", text::source(text)),
        (.., [code]) if code != "200" && code.parse::<u16>().is_ok() => ("STATUS_CODE_CUSTOM", code.clone()),
        _ => ("STATUS_CODE_DEFAULT", String::new()),
    };
    let fields = json!({
        "url": text::source(url),
        "httpMethod": request.method(),
        "httpParams": parameters,
        "httpBody": text::source(&body),
        "httpCheckCondition": check,
        "condition": condition,
        "connectTimeout": request.connect_timeout.unwrap_or(USUAL_TIMEOUT).millis(),
        "socketTimeout": request.read_timeout.unwrap_or(USUAL_TIMEOUT).millis(),
    });
    Some(("HTTP", fields))
}
