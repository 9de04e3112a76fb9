//! The layouts of a problem's row. Each data set has one file, and one line in [`table`].

mod acecode;
mod apps;
mod big_code_bench;
mod class_eval;
mod code_contests;
mod code_r1;
mod common;
mod cruxeval;
mod deepcoder;
mod definition;
mod ds_1000;
mod evalplus;
mod human_eval;
mod human_eval_pack;
mod kodcode;
mod leetcode;
mod live_code_bench;
mod mbpp;
mod multipl_e;
mod native;
mod open_r1_codeforces;
mod open_r1_verifiable;
mod question;
mod repository;
pub mod rllm;
mod sandbox_fusion;
mod skywork;
mod table;
mod taco;
mod test_list;
mod verl;
mod verl_table;

pub use common::fields::read_date;
pub use cruxeval::{PREDICTION_FIELD, check_has_predictions};
pub use sandbox_fusion::read_original_id;
pub use table::{detect_layout, get_id_alias};
