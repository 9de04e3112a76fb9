//! The functions of the host that a guest may call.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;

use crate::model::{ByteSize, Fault, HostCall, HostException, Json, text};

/// The outer error ends the run, and the inner one is raised in the guest.
type Outcome = Result<Result<Json, HostException>, Fault>;
type Function = dyn Fn(HostCall) -> BoxFuture<'static, Outcome> + Send + Sync;

const MAX_NAME_BYTES: usize = 128;

/// Named functions that a guest calls as its own, with plain data. It is cheap to clone.
#[derive(Clone, Default)]
pub struct HostFunctions(Arc<BTreeMap<String, Arc<Function>>>);

impl HostFunctions {
    /// The maximum number of calls in one run or cell.
    pub const MAX_CALL_COUNT: usize = 10_000;
    /// The maximum size of the arguments of one call, and of its result, as JSON.
    pub const MAX_MESSAGE_SIZE: ByteSize = ByteSize::mib(16);
    /// The size of all arguments and results after which a run or a cell can make no further call.
    pub const MAX_TOTAL_SIZE: ByteSize = ByteSize::mib(64);

    /// Returns these functions with `function` added as `name`, which must be an ASCII identifier.
    pub fn with<T: Serialize>(
        self,
        name: &str,
        function: impl Fn(HostCall) -> Result<T, HostException> + Send + Sync + 'static,
    ) -> Self {
        self.with_raw(name, move |call| {
            let function_name = call.function.clone();
            std::future::ready(encode_outcome(&function_name, function(call)))
        })
    }

    /// As [`HostFunctions::with`], for an async `function`.
    pub fn with_async<T: Serialize, F>(
        self,
        name: &str,
        function: impl Fn(HostCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<T, HostException>> + Send + 'static,
    {
        self.with_raw(name, move |call| {
            let (function_name, outcome) = (call.function.clone(), function(call));
            async move { encode_outcome(&function_name, outcome.await) }
        })
    }

    /// As [`HostFunctions::with_async`], for a `function` that encodes its result itself.
    #[doc(hidden)]
    pub fn with_raw<F: Future<Output = Outcome> + Send + 'static>(
        mut self,
        name: &str,
        function: impl Fn(HostCall) -> F + Send + Sync + 'static,
    ) -> Self {
        let function: Arc<Function> = Arc::new(move |call| Box::pin(function(call)));
        Arc::make_mut(&mut self.0).insert(name.to_owned(), function);
        self
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Returns the names in order.
    ///
    /// # Errors
    ///
    /// [`Fault::Invalid`] if one is not an ASCII identifier.
    #[doc(hidden)]
    pub fn list_names(&self) -> Result<Vec<&str>, Fault> {
        let is_identifier = |name: &str| {
            name.starts_with(|first: char| !first.is_ascii_digit())
                && name.len() <= MAX_NAME_BYTES
                && (name.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        match self.0.keys().find(|name| !is_identifier(name)) {
            None => Ok(self.0.keys().map(String::as_str).collect()),
            Some(name) => Err(Fault::Invalid(format!(
                "{:?} is not the name of a host function: use up to {MAX_NAME_BYTES} ASCII \
                 letters, digits and _, and start with no digit",
                text::truncate_end(name.as_bytes(), MAX_NAME_BYTES)
            ))),
        }
    }

    /// Calls the function that `call` names, which must exist.
    pub(super) async fn call_function(&self, call: &HostCall) -> Outcome {
        let outcome = self.0[&call.function](call.clone()).await?;
        let size = ByteSize(match &outcome {
            Ok(result) => result.as_str().len(),
            Err(exception) => exception.message.len(),
        } as u64);
        if size > Self::MAX_MESSAGE_SIZE {
            return Err(Fault::Invalid(format!(
                "the host function {} returned {size}, and the maximum is {}",
                call.function,
                Self::MAX_MESSAGE_SIZE
            )));
        }
        Ok(outcome)
    }
}

fn encode_outcome(function_name: &str, outcome: Result<impl Serialize, HostException>) -> Outcome {
    match outcome {
        Ok(result) => Json::encode(&result).map(Ok).map_err(|error| {
            Fault::Invalid(format!(
                "the host function {function_name} did not return plain data: {error}"
            ))
        }),
        Err(exception) => Ok(Err(exception)),
    }
}

impl fmt::Debug for HostFunctions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}
