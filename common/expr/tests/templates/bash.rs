use iruka_expr::{RenderError, render_bash};
use proptest::prelude::*;

use crate::support::{
    Case, assert_refused, check_jumbles, check_outputs, computed_cases, hostile_values, sample, with_x,
};

/// `p` prints each of its arguments in angle brackets, and `c` its input.
const DRIVER: &str = r#"
p() { printf '<%s>' "$@"; }
c() { local text; IFS= read -r -d '' text; printf %s "$text"; }
shopt -s extglob
for ((case = 0; case < $0; case++)); do unset a v n m; . "./$case" 2>&1; printf '\36'; done
"#;

/// A script, and what it prints with `§` for the value.
const PLACES: &[(&str, &str)] = &[
    (r#"p ${x} "${x}" '${x}' $'${x}' $"${x}""#, "<§><§><§><§><§>"),
    (r#"p a${x}b "a${x}b" 'a${x}b' $'\t${x}\t' ${x}${x} ${x}#a"#, "<a§b><a§b><a§b><\t§\t><§§><§#a>"),
    (r#"v=V; p $v${x} "$v${x}b" "$v${x}${x}" $v{1,${x}}"#, "<V§><V§b><V§§><V§>"),
    (r#"p \${x} "\${x}" '\${x}' $'\${x}' \\${x} "\\${x}" $'\x9${x}'"#, "<§><\\§><\\§><\\§><\\§><\\§><\t§>"),
    (r#"p "\$${x}" \"${x}\" "'${x}'" '"${x}"' $'\'${x}'"#, "<$§><\"§\"><'§'><\"§\"><'§>"),
    (r#"v=${x} a=(${x} [5]=${x}); p "$v" "${a[@]}""#, "<§><§><§>"),
    ("a=( # it's ${x}\n${x}\n); declare v=${x}; p \"${a[@]}\" \"$v\"", "<§><§>"),
    (r#"p "$(p ${x} "${x}" '${x}')""#, "<<§><§><§>>"),
    (r#"p "`p ${x} \"${x}\" '${x}'`"; v=`p "${x}" "\`p ${x}\`"`; p "$v""#, "<<§><§><§>><<§><<§>>>"),
    (r#"p ${v:-${x}} "${v:-${x}}" "${v:-"${x}"}" ${v:-'${x}'} "${v:-'${x}'}""#, "<§><§><§><§><'§'>"),
    (r#"v=${x}end; p "${v#${x}}" ${v#${x}} "${v#'${x}'}" "${v/%end/${x}}""#, "<end><end><end><§§>"),
    (r#"v=${x}; p "${v/${x}/}" "${v//${x}/}" "${n:=${x}}""#, "<><><§>"),
    (
        r#"declare -a a=(${x} "${x}"); declare -A m=([k]=${x}); m[l]=${x}; p "${a[@]}" "${m[@]}""#,
        "<§><§><§><§>",
    ),
    (r#"v=a${x}b; p "${v/a${x}/-}""#, "<-b>"),
    (r#"p {a,${x}} {${x}} ${x}</dev/null ~no${x} [no${x}]no"#, "<a><§><{§}><§><~no§><[no§]no>"),
    (r#"[[ ${x} == ${x} && zz != ${x} && ( "a${x}" =~ ^(#|a)${x}$ ) ]] && p ${x}"#, "<§>"),
    (r#"[[ ${x} == @(zz|${x}) ]] && p ${x}"#, "<§>"),
    ("case zz in ${x}) p no;; esac; case ${x} in\n(zz|${x}) p ${x};; esac", "<§>"),
    (r#"p "$(case a in a) p ${x};; b) ;; esac; p '${x}')${x}""#, "<<§><§>§>"),
    (r#"for v in ${x}; do p "$v"; done; f() { local v=${x}; p "$v"; }; f"#, "<§><§>"),
    ("# it's ${x}\np a#'${x}' # \"${x}\np $# ${x}", "<a#§><0><§>"),
    (r#"c <<< ${x}; c < <(p ${x}); ((p ${x}); p ${x})"#, "§\n<§><§><§>"),
    (r#"p $(( $(p ${x} >/dev/null; echo 1) << 2 )) '${x}' "$((p ${x}) )""#, "<4><§><<§>>"),
    ("c <<EOF\n${x}\nE${x}\n'${x}' \"${x}\" \\${x} $(p ${x})\nEOF\np ${x}", "§\nE§\n'§' \"§\" \\§ <§>\n<§>"),
    ("v=${x}end; c <<EOF\n${v#${x}} ${n:-${x}} a\\\nEOF\n'${x}'\nEOF", "end § aEOF\n'§'\n"),
    ("c <<-EOF\n\t${x}\ta\n\tEOF\np ${x}", "§\ta\n<§>"),
    ("c <<'EOF'\n${x}\n$v `a` \\${x} \\\n$__iruka_end\nEOF\np ${x}", "§\n$v `a` \\§ \\\n$__iruka_end\n<§>"),
    ("c <<-\"E F\"; c <<\\EOF; c <<B\n\t$v${x}\n\tE F\n${x}\nEOF\n${x}\nB\n", "$v§\n§\n§\n"),
    ("c <<''\n${x}\n\np ${x}", "§\n<§>"),
    ("c <<EOF\\\n; p ${x}\n$((1))${x}\nEOF", "1§\n<§>"),
    ("p \"$(c <<'EOF'\n${x} ($v).\nEOF\n)\" \"$(c <<EOF\n${x} (a).\nEOF\n)\"", "<§ ($v).><§ (a).>"),
    ("p \"`c <<EOF\n${x}.\nEOF\n`\"", "<§.>"),
    (r#"p '${setValue(k=${x})}' "\${setValue(k=${x})}""#, "<${setValue(k=§)}><${setValue(k=§)}>"),
];

/// A script, and what it prints when the value is 2.
const ARITHMETIC: &[(&str, &str)] = &[
    ("p $((${x} + 1))", "<3>"),
    (r#"p "$(( (1 + "${x}") * 2 ))""#, "<6>"),
    ("p $[${x} + 1]", "<3>"),
    ("p $((${v:-${x}}))", "<2>"),
    ("((n = ${x})); p $n", "<2>"),
    ("for ((n = 0; n < ${x}; n++)); do p $n; done", "<0><1>"),
    ("a=(a b c); p ${a[${x}]}", "<c>"),
    ("a[1 + ${x}]=v; p ${!a[@]}", "<3>"),
    ("a=([${x}]=v); p ${!a[@]}", "<2>"),
    ("a=(a b c); unset 'a[${x}]'; p ${a[@]}", "<a><b>"),
    ("a=(a b c); [[ -v a[${x}] ]] && p set", "<set>"),
    ("printf -v 'a[${x}]' v; p ${!a[@]}", "<2>"),
    ("declare 'a[n=${x}]=v'; p ${!a[@]}", "<2>"),
    ("v=abcde; p ${v:${x}}", "<cde>"),
    (r#"v=abcde; p "${v:1:${x}}""#, "<bc>"),
    ("let n=${x}+1; p $n", "<3>"),
    ("if v=1 2>&1 command 'let' 'n = ${x}'; then p $n; fi", "<2>"),
    ("[[ ${x} -eq 2 ]] && p same", "<same>"),
    ("[[ a &&\n1 -lt \"${x}\" ]] && p less", "<less>"),
    ("declare -i n=${x}; p $n", "<2>"),
    ("f() { n+=${x}; }; declare -i n=1; f; p $n", "<3>"),
    ("declare -i n; for n in ${x}; do p $n; done", "<2>"),
    ("declare -i n; : ${n:=${x}}; p $n", "<2>"),
    ("OPTIND=${x}; p $OPTIND", "<2>"),
    ("c <<EOF\n$((${x}))\nEOF", "2\n"),
    ("p `case a in a) let n=${x};; esac; p $n`", "<<2>>"),
    (r#"p "${v:-'$((${x}))'}""#, "<'2'>"),
];

fn case(template: &str, value: &str, expected: &str) -> Case {
    let script = with_x(render_bash, template, value).unwrap_or_else(|error| panic!("{template}: {error}"));
    Case { script, expected: expected.replace('§', value) }
}

#[test]
fn a_value_arrives_whole_in_every_place() {
    let values = hostile_values(20);
    let cases: Vec<_> = PLACES
        .iter()
        .flat_map(|(template, expected)| values.iter().map(|value| case(template, value, expected)))
        .collect();
    check_outputs("bash", DRIVER, &cases);
}

#[test]
fn a_value_arrives_whole_in_nested_places() {
    // Each wraps a word in another that expands to the same text.
    let wrappers = [
        "\"$(printf %s §)\"",
        "${v:-§}",
        "\"$(case a in a) printf %s §;; esac # it's\n)\"",
        "\"$( (n=§; printf %s \"$n\") )\"",
        "\"$(a=(§); printf %s \"${a[0]}\")\"",
        "\"$(c <<EOF¶\n$(printf %s §)\nEOF¶\n)\"",
        "\"$(c <<< §)\"",
    ];
    let words = ["${x}.", "'${x}.'", "\"${x}.\"", "$'${x}.'", "\"$(c <<'EOF'\n${x}.\nEOF\n)\""];
    let nestings = (
        prop::collection::vec(prop::sample::select(wrappers.to_vec()), 1..4),
        prop::sample::select(words.to_vec()),
        prop::sample::select(hostile_values(100)),
    );
    let cases: Vec<_> = sample(nestings, 400)
        .into_iter()
        .map(|(wrappers, word, value)| {
            let word = wrappers.iter().enumerate().fold(word.to_owned(), |word, (depth, wrapper)| {
                wrapper.replace('¶', &depth.to_string()).replace('§', &word)
            });
            case(&format!("p {word} ${{x}}"), &value, "<§.><§>")
        })
        .collect();
    check_outputs("bash", DRIVER, &cases);
}

#[test]
fn arithmetic_takes_only_integers() {
    for (template, _) in ARITHMETIC {
        for value in ["a[$(>ran)]", "name", "", "1+1", "+1", "1.5", "1 ", "9223372036854775808"] {
            assert_refused(render_bash, template, value);
        }
    }
    let mut cases: Vec<_> =
        ARITHMETIC.iter().map(|(template, expected)| case(template, "2", expected)).collect();
    cases.extend([
        case("n=5 v=abcde; p $((n-${x})) ${v:${x}} $((${x}**2)); let n=n-${x}; p $n", "-2", "<7><de><4><7>"),
        case("p $((10#${x} + 1))", "08", "<9>"),
        case("p {1..${x}}; a=(~/{1..${x}}); p ${#a[@]}", "3", "<1><2><3><3>"),
    ]);
    check_outputs("bash", DRIVER, &cases);
}

#[test]
fn plain_text_is_written_in_and_quoted_where_it_would_be_syntax() {
    for (template, value, expected) in [
        (r#"v=${x} run ${x} "${x}" '${x}' >${x}"#, "a/b-1.c", r#"v=§ run § "§" '§' >§"#),
        ("cat <<'EOF'\n$v ${x}\nEOF", "2024-01-02", "cat <<'EOF'\n$v §\nEOF"),
        ("${x} a; v=1 ${x}; if ${x}", "a=b", r#""§" a; v=1 "§"; if "§""#),
        ("time ${x}; for v ${x}; [[ ${x} ]]", "do", r#"time "§"; for v "§"; [[ "§" ]]"#),
        ("echo ${x}>f {${x}}>f", "2", r#"echo "§">f {"§"}>f"#),
        ("echo ${x}(a)", "@", r#"echo "§"(a)"#),
        ("echo ${x}", "", r#"echo """#),
        ("echo ${url_${x}} 2>&${x}", "1", r#"echo ${url_§} 2>&"§""#),
        ("echo !{x} # ${x}", "a 'b c'", "echo § # ${x}"),
    ] {
        assert_eq!(with_x(render_bash, template, value).unwrap(), expected.replace('§', value));
    }
}

#[test]
fn variables_are_private_and_move_no_line() {
    let cases = [
        case("#!/bin/bash\n: ${x} <<'EOF'\n${x}\nEOF\np $LINENO", "a\nb", "<5>"),
        case(": ${x}; env | grep -c __iruka_", "a b", "0\n"),
        case("f() { p ${x}; }; (export -f f p; bash -c f 2>/dev/null) || p failed", "a b", "<failed>"),
    ];
    check_outputs("bash", DRIVER, &cases);
}

#[test]
fn a_raw_value_is_part_of_the_script() {
    let lookup = |name: &str| Some(if name == "raw" { "\"$" } else { "a 'b" });
    let script = render_bash("p !{raw}${x}\"", &lookup, 1000).unwrap();
    check_outputs("bash", DRIVER, &[Case { script, expected: "<$a 'b>".to_owned() }]);
}

#[test]
fn refuses_where_no_form_is_safe() {
    for template in [
        "cat <<${x}\na\n",
        "echo >&${x}",
        "echo ${url_${x}}",
        "echo ${v@${x}}",
        "declare ${x}=1",
        "export ${x}",
        "declare -a a=${x}",
        "a=(); declare a=${x}",
        "local -n v=${x}",
        "unset ${x}",
        "test -v ${x}",
        "echo `echo \\${x}`",
        "echo `cat <<'EOF'\n${x}\nEOF\n`",
        "echo \"${v:-$'${x}'}\"",
    ] {
        assert_refused(render_bash, template, "a[$(>ran)]");
    }
    assert_refused(render_bash, "echo ${x}", "a\0b");
    assert_eq!(
        with_x(render_bash, "\necho $((${x}))", "a").unwrap_err().to_string(),
        "`${x}` on line 2 is in bash arithmetic, which would evaluate it; give it an integer, or use it as text"
    );
}

#[test]
fn nesting_is_bounded_and_only_read_when_a_name_is_known() {
    for opener in ["$(", "( ", "${v:-", "\"$(", "$((1+", "a=($(", "${a[", "<(", "cat <<A\n$("] {
        let deep = opener.repeat(1000);
        assert_eq!(
            with_x(render_bash, &format!("{deep} ${{x}}"), "1"),
            Err(RenderError::TooDeep),
            "{opener}"
        );
        assert_eq!(with_x(render_bash, &deep, "1").unwrap(), deep);
    }
    let ambiguous = format!("{}${{x}}{}", "$(( ".repeat(25), ") )".repeat(25));
    assert_eq!(with_x(render_bash, &ambiguous, "1"), Err(RenderError::TooAmbiguous));
}

#[test]
fn survives_any_script() {
    #[rustfmt::skip]
    check_jumbles(render_bash, &[
        "${x}", "${x}", "${x}", " ", "\n", "\t", "'", "\"", "`", "\\", "$", "$(", "(", ")", "((", "))", "${", "}", "{", "[",
        "]", "<<", "<<-", "<<'A'\n", "\nA\n", "A", "<", ">", "&", "|", ";", ";;", "#", "=", "a=(", ":", "-", "é", "[[ ",
        " ]]", " =~ ", " -eq ", "case a in ", "esac", "declare ", "unset ", "for a in ", "@", "<<${x}\n${x}\n",
    ]);
}

#[test]
fn a_computed_value_arrives_whole_in_every_place() {
    let values = hostile_values(20);
    check_outputs("bash", DRIVER, &computed_cases(render_bash, PLACES, &values));
}
