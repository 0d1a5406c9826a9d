//! Writes a procedure's call as the SQL of its database.

use iruka_expr::SqlDialect;
use iruka_model::spec::{OutParameter, Procedure, ProcedureArgument, Sql, SqlOutputs};

/// Its last statement returns the OUT parameters as one row, in their order.
pub fn as_sql(procedure: &Procedure, dialect: SqlDialect) -> Result<Sql, String> {
    let outputs = Vec::from_iter(procedure.out_parameters().map(|parameter| parameter.out.clone()));
    match dialect {
        SqlDialect::Postgres | SqlDialect::MySql => {}
        SqlDialect::Sqlite | SqlDialect::ClickHouse => {
            return Err("this kind of database has no stored procedures; use a `sql` task".to_owned());
        }
        _ if outputs.is_empty() => {}
        _ => return Err("OUT parameters can be read only from PostgreSQL and MySQL".to_owned()),
    }
    let (mut statements, mut variables, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for argument in &procedure.args {
        arguments.push(match argument {
            ProcedureArgument::In(sql) => sql.clone(),
            ProcedureArgument::Out(OutParameter { out, initial }) if dialect == SqlDialect::MySql => {
                let variable = format!("@iruka_{}", variables.len() + 1);
                statements.extend(initial.iter().map(|initial| format!("SET {variable} = {initial}")));
                variables.push(format!("{variable} AS `{out}`"));
                variable
            }
            ProcedureArgument::Out(parameter) => {
                parameter.initial.clone().unwrap_or_else(|| "NULL".to_owned())
            }
        });
    }
    statements.push(format!("CALL {}({})", procedure.name, arguments.join(", ")));
    if !variables.is_empty() {
        statements.push(format!("SELECT {}", variables.join(", ")));
    }
    Ok(Sql {
        connection: procedure.connection.clone(),
        query: Some(statements.join(";\n")),
        outputs: (!outputs.is_empty()).then_some(SqlOutputs::Columns(outputs)),
        ..Sql::default()
    })
}
