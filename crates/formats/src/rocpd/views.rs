//! The views of a database, with rocprofv3's names and columns.

use super::schema;

/// The statements that create the views over all the partitions.
pub fn definition(guids: &[String]) -> String {
    let mut sql = String::new();
    for table in schema::table_names() {
        let parts: Vec<_> =
            guids.iter().map(|guid| format!("SELECT * FROM rocpd_{table}{}", schema::suffix(guid))).collect();
        sql += &format!("CREATE VIEW rocpd_{table} AS {};\n", parts.join(" UNION ALL "));
    }
    sql + include_str!("views.sql")
}
