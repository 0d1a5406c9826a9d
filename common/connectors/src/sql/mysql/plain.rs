//! Tells the queries that leave nothing behind in a session. Any doubt only costs a new connection, so the text is
//! not parsed, and whatever looks wrong counts, be it inside a string.

/// Reserved words and built-in functions that may come before a `(`. Any other could be a stored function.
const HARMLESS_CALLS: &[&str] = &[
    "abs",
    "all",
    "and",
    "as",
    "avg",
    "between",
    "by",
    "cast",
    "ceil",
    "char",
    "coalesce",
    "concat",
    "concat_ws",
    "connection_id",
    "convert",
    "count",
    "curdate",
    "current_date",
    "date",
    "date_add",
    "date_format",
    "date_sub",
    "datediff",
    "day",
    "decimal",
    "distinct",
    "else",
    "exists",
    "floor",
    "from",
    "greatest",
    "group_concat",
    "having",
    "hour",
    "if",
    "ifnull",
    "in",
    "join",
    "least",
    "length",
    "lower",
    "max",
    "min",
    "month",
    "not",
    "now",
    "nullif",
    "on",
    "or",
    "round",
    "row_number",
    "select",
    "substr",
    "substring",
    "sum",
    "then",
    "timestampdiff",
    "trim",
    "union",
    "upper",
    "using",
    "when",
    "where",
    "year",
];
/// Of statements that write, and of sequences, whose last value a session remembers.
const TELLING_WORDS: &[&str] =
    &["into", "insert", "update", "delete", "next", "nextval", "sql_calc_found_rows"];

pub fn is_plain_query(sql: &str) -> bool {
    let sql = sql.to_ascii_lowercase();
    let is_in_word = |c: char| c.is_alphanumeric() || !c.is_ascii() || "_$".contains(c);
    let words = || sql.split(|c| !is_in_word(c)).filter(|word| !word.is_empty());
    let is_harmless_call = |(at, _): (usize, &str)| {
        let before = sql[..at].trim_end();
        let rest = before.trim_end_matches(is_in_word);
        match &before[rest.len()..] {
            "" => !before.ends_with(['`', '"']),
            word => HARMLESS_CALLS.contains(&word) && !rest.trim_end().ends_with('.'),
        }
    };
    matches!(words().next(), Some("select" | "with"))
        && !["@", ";", "#", "--", "/*"].iter().any(|sign| sql.contains(sign))
        && !words().any(|word| TELLING_WORDS.contains(&word))
        && sql.match_indices('(').all(is_harmless_call)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_query_that_can_change_nothing_is_plain() {
        for sql in [
            "SELECT 1",
            "select COUNT(*), max (a) from t where b in (1, (2))",
            "WITH a AS (SELECT 1) SELECT * FROM a",
        ] {
            assert!(is_plain_query(sql), "{sql}");
        }
        for sql in [
            "USE other",
            "SELECT @a := 1",
            "SELECT GET_LOCK ('a', 1)",
            "SELECT mine(1)",
            "SELECT `mine`(1)",
            "SELECT etl . count(1)",
            "SELECT mine/**/(1)",
            "SELECT NEXT VALUE FOR s",
            "WITH a AS (SELECT 1) DELETE FROM t",
            "SELECT 1; SET ROLE admin",
        ] {
            assert!(!is_plain_query(sql), "{sql}");
        }
    }
}
