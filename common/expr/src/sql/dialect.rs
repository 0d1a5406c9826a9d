//! How each kind of server cuts SQL into tokens.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlDialect {
    Postgres,
    /// Also MariaDB, TiDB, Doris and StarRocks.
    MySql,
    Sqlite,
    ClickHouse,
    Trino,
    /// Also Spark SQL.
    Hive,
    Flink,
    /// Any other server, reached through beeline.
    Standard,
}

impl SqlDialect {
    pub const ALL: [Self; 8] = [
        Self::Postgres,
        Self::MySql,
        Self::Sqlite,
        Self::ClickHouse,
        Self::Trino,
        Self::Hive,
        Self::Flink,
        Self::Standard,
    ];

    /// Whether a command-line client cuts the script up again, line by line.
    pub(super) fn goes_through_a_client(self) -> bool {
        matches!(self, Self::Hive | Self::Flink | Self::Standard)
    }

    /// As a server with its default settings reads it.
    pub(super) fn reading(self) -> Reading {
        Reading {
            dialect: self,
            backslash_in: match self {
                Self::MySql | Self::Hive => b"'\"",
                Self::ClickHouse => b"'\"`",
                _ => b"",
            },
            nests_comments: matches!(self, Self::Postgres | Self::ClickHouse | Self::Hive),
            dashes_need_space: self == Self::MySql,
            runs_comments: false,
            has_raw_strings: self == Self::Hive,
        }
    }

    /// As other settings or other servers of the family read it. A value must be safe in all of them.
    pub(super) fn other_readings(self) -> Vec<Reading> {
        let usual = self.reading();
        match self {
            // standard_conforming_strings is off.
            Self::Postgres => vec![Reading { backslash_in: b"'", ..usual }],
            // NO_BACKSLASH_ESCAPES; ANSI_QUOTES; a server as new as a comment asks; Doris and StarRocks.
            Self::MySql => vec![
                Reading { backslash_in: b"", ..usual },
                Reading { backslash_in: b"'", ..usual },
                Reading { runs_comments: true, ..usual },
                Reading { dashes_need_space: false, ..usual },
            ],
            // Hive, where the usual reading is Spark's.
            Self::Hive => vec![Reading { nests_comments: false, has_raw_strings: false, ..usual }],
            Self::Standard => {
                vec![Reading { backslash_in: b"'\"", ..usual }, Reading { nests_comments: true, ..usual }]
            }
            Self::Sqlite | Self::ClickHouse | Self::Trino | Self::Flink => Vec::new(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub dialect: SqlDialect,
    /// The quotes between which a backslash escapes.
    pub backslash_in: &'static [u8],
    pub nests_comments: bool,
    /// Whether `1--1` is a subtraction.
    pub dashes_need_space: bool,
    /// Whether what stands in `/*! */` is code.
    pub runs_comments: bool,
    pub has_raw_strings: bool,
}
