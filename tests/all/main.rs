//! Every integration test, in one binary so that it is linked once.

mod batch;
mod cache;
mod checkers;
mod commands;
mod cpp;
mod dataset;
mod docs;
mod doctor;
mod episode;
mod function;
mod host_limits;
mod interpreter;
mod layers;
mod numpy;
mod package;
mod packages;
mod programs;
mod sandbox;
mod scoring;
mod server;
mod stdin_tests;
mod store;
mod support;
mod tracing;
mod wasi;
