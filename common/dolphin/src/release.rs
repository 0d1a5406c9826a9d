use serde::{Deserialize, Serialize};

/// The releases of DolphinScheduler that give the same fields different meanings, each by its first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
pub enum Release {
    #[strum(to_string = "1.2")]
    V1_2,
    #[strum(to_string = "1.3")]
    V1_3,
    #[strum(to_string = "2.0")]
    V2_0,
    /// And 3.1.
    #[strum(to_string = "3.0")]
    V3_0,
    #[strum(to_string = "3.2.0")]
    V3_2_0,
    #[default]
    #[strum(to_string = "3.2")]
    V3_2_1,
    /// And 3.4.
    #[strum(to_string = "3.3")]
    V3_3,
}
