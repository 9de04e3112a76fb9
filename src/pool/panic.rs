//! Confines a panic to the job or sample in which it occurs.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::model::Fault;

/// Calls `work`, and converts a panic into [`Fault::Host`].
///
/// The panic's message goes only to the panic hook, because it may quote a hidden test. State that
/// jobs share stays usable: reservations are released on drop, and locks ignore poisoning.
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Fault::Host(
            "gradebox panicked, which is a bug: its stderr has the message and location".into(),
        ))
    })
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;
    use std::sync::Arc;

    use super::*;
    use crate::model::Limits;
    use crate::pool::Pool;
    use crate::sandbox::{Archive, FuelRate, GuestSpec, Sandbox, Worker};

    type Work = fn(&Worker<'_>) -> Result<(), Fault>;

    fn create_spec(worker: &Worker<'_>) -> Result<GuestSpec, Fault> {
        let text = r#"(module (memory (export "memory") 1) (func (export "_start")))"#;
        let wasm = || Ok(wat::parse_str(text).unwrap().into());
        let fuel_rate = FuelRate {
            fuel_per_microsecond: 1,
        };
        let guest = worker.load_tool("empty", "", wasm, Archive::new(&[]), fuel_rate)?;
        Ok(GuestSpec::new(guest, Vec::new(), Limits::default()))
    }

    #[test]
    fn a_panic_fails_its_own_job_and_leaves_workers_slots_and_memoized_work_usable() {
        let sandbox = Sandbox::new(2, Default::default(), Default::default()).unwrap();
        let (pool, owner) = (Pool::new(sandbox, 2, 9), Arc::default());
        let panicking_jobs: [Work; 3] = [
            |worker| {
                worker
                    .get_or_compute::<()>(&0, || panic!("in memoized work"))
                    .map(drop)
            },
            |worker| {
                worker.run_speculatively::<()>(
                    4,
                    |_, _| panic!("on a borrowed worker"),
                    ControlFlow::Continue,
                );
                Ok(())
            },
            |worker| {
                let (first, second) = (create_spec(worker)?, create_spec(worker)?);
                worker
                    .run_pair_with(first, second, |_| panic!("between two guests"))
                    .map(drop)
            },
        ];
        // More rounds than the engine has instance slots, so that a leaked slot would be noticed.
        for work in panicking_jobs.repeat(6) {
            let fault = pool.submit(&owner, work).unwrap().wait().unwrap_err();
            assert!(fault.to_string().contains("panicked"), "{fault}");
        }
        let job = pool.submit(&owner, |worker| {
            worker.get_or_compute(&0, || Ok(((), 0)))?;
            Ok(worker.run_guest(create_spec(worker)?)?.result.succeeded())
        });
        assert_eq!(job.unwrap().wait(), Ok(true));
        assert_eq!(pool.get_load(), Default::default());
    }
}
