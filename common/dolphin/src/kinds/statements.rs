//! The little of SQL's syntax that a translation has to read.

use iruka_expr::SqlDialect;

pub fn dialect(database_type: &str) -> SqlDialect {
    match database_type {
        "MYSQL" | "DORIS" | "STARROCKS" => SqlDialect::MySql,
        "POSTGRESQL" => SqlDialect::Postgres,
        "CLICKHOUSE" => SqlDialect::ClickHouse,
        "TRINO" => SqlDialect::Trino,
        "HIVE" | "SPARK" | "KYUUBI" => SqlDialect::Hive,
        _ => SqlDialect::Standard,
    }
}

/// Cuts at each separator that is outside quotes and brackets, and leaves out blank parts.
pub fn split_outside(sql: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let (mut depth, mut quote) = (0_usize, None);
    let parts = sql.split(|character| {
        match (quote, character) {
            (Some(open), _) => quote = Some(open).filter(|open| *open != character),
            (None, '\'' | '"' | '`') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            (None, _) => return depth == 0 && is_separator(character),
        }
        false
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).collect()
}
