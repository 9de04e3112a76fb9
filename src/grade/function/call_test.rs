//! Runs an args/expected test: calls the entry point, and compares its result on the host.

use bytes::Bytes;

use super::candidate::{configure_candidate, get_reply_limit, reject_language, trace_candidate};
use super::report::{Outcome, TestReport, Usage};
use super::verdict::{self, BrokenTest, GuestResults};
use crate::compare::{ValueComparator, describe_value_difference};
use crate::grade::context::TestContext;
use crate::grade::test_outcome::TestOutcome;
use crate::language::{CallCodec, FunctionServer, INCOMING_DEVICE, OUTGOING_DEVICE, TracePass};
use crate::model::{
    CompareMode, DecodeError, FailureDetails, Fault, ObjectKind, TestResult, Value, Verdict, text,
};
use crate::sandbox::{Capture, GuestOutput, Stream};

/// A result may have this many items, plus [`ITEMS_PER_EXPECTED_BYTE`] for each byte of the encoded
/// expected value. A larger one cannot match, and is not decoded into the host's memory.
const MIN_ITEM_LIMIT: usize = 1 << 20;
const ITEMS_PER_EXPECTED_BYTE: usize = 4;
/// The length of a value in the details of a failure.
const MAX_VALUE_CHARS: usize = 1000;

/// The reference solution's call for one test, as it was encoded.
pub struct Recording {
    codec: &'static CallCodec,
    request: Bytes,
    reply: Bytes,
    /// Whether an identical reply passes the test. NaN, for example, may not.
    is_accepted: bool,
}

impl Recording {
    pub fn get_size_bytes(&self) -> usize {
        self.request.len() + self.reply.len()
    }
}

/// Calls the entry point with the JSON list `args`, and expects the JSON value `expected`.
///
/// # Errors
///
/// A [`Fault`] if the test is invalid or the host fails.
pub fn run_call_test(
    context: &TestContext<'_>,
    args: &str,
    expected: &str,
) -> Result<TestOutcome, Fault> {
    let Some(test) = CallTest::new(context)? else {
        return Ok(reject_language(context));
    };
    let arguments = test.parse_arguments(args)?;
    let expected_value = test.parse_json("expected", expected)?;
    let call = test.call_function(test.encode_call(&arguments))?;
    test.grade_call(&call, arguments, &expected_value, expected.len())
}

/// Calls the entry point with the JSON list `args`, and expects the result in `recording`.
///
/// # Errors
///
/// A [`Fault`] if the test is invalid or the host fails.
pub fn run_recorded(
    context: &TestContext<'_>,
    args: &str,
    recording: &Recording,
) -> Result<TestOutcome, Fault> {
    let Some(test) = CallTest::new(context)? else {
        return Ok(reject_language(context));
    };
    let has_same_codec = std::ptr::eq(test.codec, recording.codec);
    let call = test.call_function(match has_same_codec {
        true => recording.request.clone(),
        false => test.encode_call(&test.parse_arguments(args)?),
    })?;
    // Most replies are identical to the reference solution's, and need no decoding.
    let is_identical = has_same_codec && call.get_reply() == recording.reply;
    if is_identical && recording.is_accepted && call.output.result.succeeded() {
        return Ok(TestResult::from_run(Verdict::Accepted, &call.output.result).into());
    }
    let result = (recording.codec.decode_result)(&recording.reply, Value::MAX_ITEM_COUNT);
    let result = result
        .ok()
        .flatten()
        .expect("`record_reference` has decoded the reply");
    let (arguments, expected) = (
        test.parse_arguments(args)?,
        test.comparator.derive_expected(result),
    );
    test.grade_call(&call, arguments, &expected, recording.reply.len())
}

/// Calls the entry point of the reference solution, which is the candidate of `context`, with the
/// JSON list `args`. Returns a recording unless the call fails.
///
/// # Errors
///
/// A [`Fault`] if the test is invalid or the host fails.
pub fn record_reference(
    context: &TestContext<'_>,
    args: &str,
) -> Result<(TestOutcome, Option<Recording>), Fault> {
    let Some(test) = CallTest::new(context)? else {
        return Ok((reject_language(context), None));
    };
    let arguments = test.parse_arguments(args)?;
    let call = test.call_function(test.encode_call(&arguments))?;
    let mut recording = None;
    let (outcome, message) = match test.decode_result(&call, Value::MAX_ITEM_COUNT) {
        Ok(result) => {
            let expected = test.comparator.derive_expected(result.clone());
            if let Some(object) = expected.find_opaque() {
                (
                    Outcome::Failed,
                    format!("{} is not plain data", object.name),
                )
            } else {
                // A container equals its own copy whatever it holds, even NaN.
                use Value::{List, Map, Set, Tuple};
                let is_container = matches!(result, List(_) | Tuple(_) | Set(_) | Map(_));
                recording = Some(Recording {
                    codec: test.codec,
                    request: call.request.clone(),
                    reply: Bytes::copy_from_slice(call.get_reply()),
                    is_accepted: is_container
                        || test
                            .comparator
                            .accepts_result(&arguments, &result, &expected),
                });
                (Outcome::Passed, String::new())
            }
        }
        Err(failure) => failure,
    };
    let details = FailureDetails {
        message: to_excerpt(&message),
        ..FailureDetails::default()
    };
    Ok((test.conclude_call(&call, outcome, details)?, recording))
}

struct CallTest<'a> {
    context: &'a TestContext<'a>,
    server: &'a dyn FunctionServer,
    codec: &'static CallCodec,
    comparator: ValueComparator<'a>,
}

/// A finished run of a function server.
struct Call {
    request: Bytes,
    output: GuestOutput,
}

impl Call {
    fn get_reply(&self) -> &[u8] {
        self.output.get_device_output(OUTGOING_DEVICE)
    }
}

impl<'a> CallTest<'a> {
    /// Returns `None` if the candidate has no function server.
    fn new(context: &'a TestContext<'a>) -> Result<Option<Self>, Fault> {
        let (problem, comparison) = (context.problem, context.comparison);
        let Some(server) = context.candidate.get_function_server() else {
            return Ok(None);
        };
        let entry_point = problem.entry_point.as_deref();
        let mode = (context.options.comparison.compare).or(problem.comparison.compare);
        let comparator = ValueComparator {
            rule: problem.rules.call_rule,
            is_published: mode == Some(CompareMode::Published),
            tolerance: match comparison.mode {
                CompareMode::Exact => Some(0.0),
                _ => comparison.tolerance,
            },
            task_id: &problem.task_id,
            entry_point: entry_point
                .ok_or_else(|| BrokenTest::NoEntryPoint.to_fault(&problem.task_id))?,
        };
        let codec = server.get_codec();
        Ok(Some(Self {
            context,
            server,
            codec,
            comparator,
        }))
    }

    fn parse_json(&self, field: &'static str, json: &str) -> Result<Value, Fault> {
        Value::parse_json(json.as_bytes(), Value::MAX_ITEM_COUNT).map_err(|cause| {
            BrokenTest::InvalidJson { field, cause }.to_fault(self.comparator.task_id)
        })
    }

    fn parse_arguments(&self, args: &str) -> Result<Vec<Value>, Fault> {
        let arguments = match self.parse_json("args", args)? {
            Value::List(arguments) => self.comparator.convert_arguments(arguments.into()),
            _ => None,
        };
        arguments.ok_or_else(|| BrokenTest::ArgumentTypes.to_fault(self.comparator.task_id))
    }

    fn encode_call(&self, arguments: &[Value]) -> Bytes {
        (self.codec.encode_call)(self.comparator.entry_point, arguments).into()
    }

    fn call_function(&self, request: Bytes) -> Result<Call, Fault> {
        let output = self.run_server(&request, None)?;
        Ok(Call { request, output })
    }

    fn run_server(
        &self,
        request: &Bytes,
        pass: Option<&TracePass<'_>>,
    ) -> Result<GuestOutput, Fault> {
        let context = self.context;
        let mut spec =
            (self.server).create_server_command(context.problem, context.limits, pass.is_some());
        let reply = Capture::with_limit(get_reply_limit(context));
        spec.devices.extend([
            (INCOMING_DEVICE, Stream::Input(request.clone())),
            (OUTGOING_DEVICE, Stream::Capture(reply)),
        ]);
        configure_candidate(context, &mut spec, pass);
        context.worker.run_guest(spec)
    }

    /// The error is the outcome and the message for a `call` that has no result.
    fn decode_result(
        &self,
        call: &Call,
        max_item_count: usize,
    ) -> Result<Value, (Outcome, String)> {
        match (self.codec.decode_result)(call.get_reply(), max_item_count) {
            Ok(Some(result)) => Ok(result),
            Ok(None) => Err((Outcome::Exited, "ended before it answered".to_owned())),
            Err(DecodeError::TooManyItems { .. }) => {
                let name = format!("<a value with more than {max_item_count} items>");
                Ok(Value::from_object(ObjectKind::Opaque, name, Value::Null))
            }
            Err(error) => {
                let message = format!("sent a reply that cannot be read: {error}");
                Err((Outcome::MalformedReply, message))
            }
        }
    }

    /// Compares the result of `call` with `expected`, whose encoding has `expected_bytes` bytes.
    fn grade_call(
        &self,
        call: &Call,
        arguments: Vec<Value>,
        expected: &Value,
        expected_bytes: usize,
    ) -> Result<TestOutcome, Fault> {
        let max_item_count = MIN_ITEM_LIMIT + ITEMS_PER_EXPECTED_BYTE * expected_bytes;
        let actual = self.decode_result(call, max_item_count.min(Value::MAX_ITEM_COUNT));
        let outcome = match &actual {
            Ok(actual) if self.comparator.accepts_result(&arguments, actual, expected) => {
                Outcome::Passed
            }
            Ok(_) => Outcome::Failed,
            Err((outcome, _)) => *outcome,
        };
        if outcome == Outcome::Passed || !self.context.includes_details {
            return self.conclude_call(call, outcome, FailureDetails::default());
        }
        let format_value = |value: &Value| (self.codec.format_value)(value, MAX_VALUE_CHARS);
        let argument_list = format_value(&Value::List(arguments.into()));
        let argument_list = argument_list.strip_suffix(']').unwrap_or(&argument_list);
        let details = FailureDetails {
            message: to_excerpt(&match &actual {
                Ok(actual) => describe_value_difference(expected, actual, self.codec.format_value),
                Err((_, message)) => message.clone(),
            }),
            input: to_excerpt(&format!(
                "{}({})",
                self.comparator.entry_point,
                argument_list.replacen('[', "", 1)
            )),
            expected: to_excerpt(&format_value(expected)),
            actual: actual
                .ok()
                .and_then(|actual| to_excerpt(&format_value(&actual))),
            ..FailureDetails::default()
        };
        self.conclude_call(call, outcome, details)
    }

    /// Combines `outcome` with how the guest ended, and adds a trace to a failure.
    fn conclude_call(
        &self,
        call: &Call,
        outcome: Outcome,
        evidence: FailureDetails,
    ) -> Result<TestOutcome, Fault> {
        let (context, run) = (self.context, &call.output.result);
        let guests = GuestResults {
            candidate: run,
            runner: None,
            is_involved: true,
        };
        let usage = Usage::default();
        let report = Some(TestReport {
            outcome,
            evidence,
            usage,
        });
        let mut result = verdict::conclude_last_test(self.comparator.task_id, report, &guests)?;
        verdict::mark_unsupported_failure(&mut result, run);
        if !context.includes_details {
            result.evidence = FailureDetails::default();
        } else if context.options.trace && result.is_failure() {
            result.evidence.trace =
                trace_candidate(context, run, |pass| self.run_server(&call.request, pass))?;
        }
        Ok(result.into())
    }
}

/// Returns the start of `text` as one line. The name of an object comes from the candidate.
fn to_excerpt(text: &str) -> Option<String> {
    let line = text.replace(['\n', '\r'], " ").replace('\0', "\\x00");
    Some(text::truncate_end(line.as_bytes(), text::MAX_EXCERPT_BYTES))
}
