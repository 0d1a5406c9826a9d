use iruka_expr::{RenderError, render_python};

use crate::support::{
    Case, assert_refused, check_jumbles, check_outputs, computed_cases, hostile_values, with_x,
};

/// `p` prints each of its arguments in angle brackets.
const DRIVER: &str = r#"
import sys
def p(*values):
    for value in values:
        text = value if isinstance(value, bytes) else str(value).encode()
        sys.stdout.buffer.write(b"<" + text + b">")
for case in range(int(sys.argv[1])):
    try:
        exec(open(str(case), "rb").read(), {"p": p, "v": "V", "sys": sys})
    except Exception as error:
        p(repr(error))
    sys.stdout.buffer.write(b"\x1e")
"#;

/// A script, and what it prints with `§` for the value.
const PLACES: &[(&str, &str)] = &[
    (r#"p(${x}, [${x}][0], ${x}.__str__())"#, "<§><§><§>"),
    (r#"p("${x}", '${x}', """${x}""", '''${x}''', u"a${x}${x}b")"#, "<§><§><§><§><a§§b>"),
    (r#"p(r"${x}", R'\d${x}\d', r"""${x}""", r"\"${x}", r"${x}""a")"#, r#"<§><\d§\d><§><\"§><§a>"#),
    (r#"p(b"${x}", rb'\d${x}', Br"""${x}""")"#, r"<§><\d§><§>"),
    (r#"p("""a"${x}""b""", r'''a''${x}'b''', "${x}""a")"#, r#"<a"§""b><a''§'b><§a>"#),
    (r#"p("\${x}", r"\${x}", "\\${x}", "\11${x}1", "\x41${x}")"#, "<\\§><\\§><\\§><\t§1><A§>"),
    (r#"p(f"${x}", f"{v}${x}{v}", f"{{${x}}}", rf"\d{v}${x}{v}", f"${v}")"#, r"<§><V§V><{§}><\dV§V><$V>"),
    (r#"p(f"{${x}}", f'{v + ${x}!s}', f"""{ {1: ${x}}[1] }${x}""")"#, "<§><V§><§§>"),
    (r#"p(f"{'a${x}b'}", f"{'${x}'.__str__()}", f"{b'${x}'.decode()}", f"{f'{v}${x}'}")"#, "<a§b><§><§><V§>"),
    (r#"p(f"{v:#>{1 + 1}}${x}", f"{'}' + ':'}${x}", f"\N{DIGIT ONE}${x}")"#, "<#V§><}:§><1§>"),
    ("# it's ${x}\np('#${x}') # \"${x}\r\np('a\\\r\n${x}' if'${x}.'else 0)", "<#§><a§>"),
    ("'''${x}'''; r'${x}'\np(sys._getframe().f_lineno)", "<2>"),
];

fn case(template: &str, value: &str, expected: &str) -> Case {
    let script = with_x(render_python, template, value).unwrap_or_else(|error| panic!("{template}: {error}"));
    Case { script, expected: expected.replace('§', value) }
}

#[test]
fn a_value_arrives_whole_in_every_place() {
    let mut values = hostile_values(200);
    // In code a number is no string, and the `+` of one place would fail.
    values.retain(|value| value.parse::<f64>().is_err());
    values.extend(["a\0b", "007", "\u{2028}"].map(String::from));
    let cases: Vec<_> = PLACES
        .iter()
        .flat_map(|(template, expected)| values.iter().map(|value| case(template, value, expected)))
        .collect();
    check_outputs("python3", DRIVER, &cases);
}

#[test]
fn a_number_in_code_is_one_operand() {
    let kind = "p(type(${x}).__name__)";
    let mut cases = vec![
        case("p(${x} ** 2, 1-${x}, '${x}' * 2)", "-3", "<9><4><-3-3>"),
        case("p(${x}.bit_length(), f'{1 / 3:.${x}f}', f'{v:>{${x}}}')", "2", "<2><0.33>< V>"),
        case(r#"p(""${x}, ${x}"a")"#, "", "<><a>"),
    ];
    cases.extend(["0", "42", "-7", "123456789012345678901234567890"].map(|value| case(kind, value, "<int>")));
    cases.extend(["0.5", "-1.50", "1e5", "2.5E-3"].map(|value| case(kind, value, "<float>")));
    let strings =
        ["007", "1_0", "nan", "inf", "1e999", "+1", "1.", ".5", "1e", "0x1f", "1j", " 1", "-", "True", "１"];
    cases.extend(strings.map(|value| case(kind, value, "<str>")));
    check_outputs("python3", DRIVER, &cases);
}

#[test]
fn refuses_where_no_form_is_safe() {
    for template in [
        "f${x}",
        "table_${x} = 1",
        "${x}${x}",
        "os.${x}",
        "1.${x}",
        "'\\N{${x}}'",
        "f'{v:${x}}'",
        "f\"{f'{${x}}'}\"",
    ] {
        assert_refused(render_python, template, "{open('ran','w')}");
    }
}

#[test]
fn nesting_is_bounded() {
    for opener in ["f'{", "f'{v:{"] {
        let deep = format!("{} ${{x}}", opener.repeat(1000));
        assert_eq!(with_x(render_python, &deep, "1"), Err(RenderError::TooDeep));
    }
    let specs = format!("f'{} ${{x}}", "{v:".repeat(1000));
    assert_eq!(with_x(render_python, &specs, "1"), Err(RenderError::TooDeep));
}

#[test]
fn survives_any_script() {
    #[rustfmt::skip]
    check_jumbles(render_python, &[
        "${x}", "${x}", " ", "\n", "\r", "'", "\"", "'''", "\"\"\"", "f'", "f\"", "rb'", "r", "\\", "\\N", "\\N{", "\\0", "{",
        "}", "(", ")", ":", "#", "é", ".",
    ]);
}

#[test]
fn a_computed_value_arrives_whole_in_every_place() {
    let mut values = hostile_values(20);
    values.retain(|value| value.parse::<f64>().is_err());
    check_outputs("python3", DRIVER, &computed_cases(render_python, PLACES, &values));
}
