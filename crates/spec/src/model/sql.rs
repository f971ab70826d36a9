//! The connection and the procedures of a `type: sql` upstream.

use super::named::named_operation;
use crate::key::{extension, key};
use crate::record::{choice, record};
use crate::{Pairs, Spanned, Text};

choice! {
    /// JDBC's names, of which several mean the same to the databases that we speak to.
    #[derive(serde::Serialize, serde::Deserialize)]
    SqlType {
        Boolean = "BOOLEAN" | "BIT",
        Smallint = "SMALLINT" | "TINYINT",
        Integer = "INTEGER",
        Bigint = "BIGINT",
        Real = "REAL",
        Double = "DOUBLE" | "FLOAT",
        Numeric = "NUMERIC" | "DECIMAL",
        Varchar = "VARCHAR" | "CHAR" | "LONGVARCHAR" | "NCHAR" | "NVARCHAR" | "LONGNVARCHAR" | "CLOB" | "NCLOB",
        Date = "DATE",
        Time = "TIME",
        TimeWithZone = "TIME_WITH_TIMEZONE",
        Timestamp = "TIMESTAMP",
        TimestampWithZone = "TIMESTAMP_WITH_TIMEZONE",
        Binary = "BINARY" | "VARBINARY" | "LONGVARBINARY" | "BLOB",
        Array = "ARRAY",
        Cursor = "REF_CURSOR",
        Other = "OTHER",
    }
}

record! {
    /// Where a database is. Each value may name binds.
    SqlConnection("`connection`") {
        /// A JDBC URL or a native one, such as `postgresql://db.internal/shop` or `sqlite:stock.db`.
        url: Text = key("url").required(),
        /// The user, in place of any in the URL.
        username: Option<Text> = key("username"),
        /// The password, in place of any in the URL.
        password: Option<Text> = key("password"),
        /// A JDBC driver's class. It is ignored, since the drivers are built in.
        driver_class_name: Option<Text> = key("driverClassName"),
        /// More properties, as in the query of the URL, such as `sslmode: verify-full`.
        properties: Pairs<Text> = key("properties"),
    }
}

record! {
    /// The limits of the connections to a database.
    SqlPool("`pool`") {
        /// The most connections. The default is 10.
        max_size: Option<Spanned<u32>> = key("maxSize"),
        /// How many connections stay open without work. The default is `maxSize`.
        min_idle: Option<u32> = key("minIdle"),
        /// How long a call waits for a free connection, and for a new one. The default is 30,000.
        connection_timeout_ms: Option<Spanned<u32>> = key("connectionTimeoutMs"),
        /// The age at which a connection is replaced. The default is 1,800,000.
        max_lifetime_ms: Option<Spanned<u32>> = key("maxLifetimeMs"),
    }
}

named_operation! {
    /// A statement or a stored procedure.
    SqlProcedure("a procedure") {
        /// One SQL statement. Each `{{name}}` in it is an input, which is bound and never written into it.
        statement: Option<Text> = key("statement"),
        /// The name of a stored procedure to call, in place of a `statement`.
        stored_procedure: Option<Text> = key("storedProcedure"),
        /// `false` lets it write, in a transaction. A statement is read-only by default; a stored procedure must say.
        read_only: Option<bool> = key("readOnly"),
        /// The `OUT` and `INOUT` parameters of a stored procedure, by their names in the result's `out`.
        out_parameters: Pairs<SqlOutParameter> = key("outParameters"),
        /// The columns of an INSERT whose values the result has in `generatedKeys`.
        generated_keys: Vec<Text> = key("generatedKeys").filled(),
        /// A write that changes more rows than this is rolled back.
        max_affected_rows: Option<Spanned<u32>> = key("maxAffectedRows"),
        /// The most rows in the result. The default is 10,000, and a result that it cuts short is marked.
        max_rows: Option<Spanned<u32>> = extension("maxRows"),
        /// Columns of text that hold JSON, and are to be parsed.
        json_columns: Vec<Text> = extension("jsonColumns"),
        /// A hint for a JDBC driver. It is ignored, since rows are read as they come.
        fetch_size: Option<u32> = key("fetchSize"),
    }
}

record! {
    /// An `OUT` or `INOUT` parameter of a stored procedure.
    SqlOutParameter("an `OUT` parameter") {
        /// Its place among the procedure's parameters, from 1.
        position: Option<u32> = key("position").required(),
        /// Its JDBC type. The value is read as the type that the database reports.
        sql_type: Option<SqlType> = key("sqlType").demanded(),
        /// The digits after the point of a decimal. It is ignored, since all are kept.
        scale: Option<u32> = key("scale"),
        /// What it means.
        description: Option<Text> = key("description"),
    }
}
