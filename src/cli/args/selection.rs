//! The flags that select the problems of a data set.

use crate::dataset::{Date, Prediction, Selection};

/// The date range and the variant of the problems to read.
#[derive(clap::Args)]
pub struct SelectionArgs {
    /// Grade only problems from this date on, as in 2024-08-01
    #[arg(long, value_name = "DATE")]
    pub since: Option<Date>,
    /// Grade only problems up to this date
    #[arg(long, value_name = "DATE")]
    pub until: Option<Date>,
    /// For CRUXEval: what each answer predicts [default: output]
    #[arg(long)]
    pub predict: Option<Prediction>,
}

impl SelectionArgs {
    pub fn to_selection(&self) -> Selection {
        Selection {
            since: self.since.clone(),
            until: self.until.clone(),
            predict: self.predict,
        }
    }
}
