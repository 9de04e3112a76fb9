//! The Prometheus metrics of the server or of one account.

use std::fmt;

use prometheus_client::{
    encoding::{EncodeLabelSet, text},
    metrics::{counter::Counter, family::Family, gauge::ConstGauge, histogram::Histogram},
    registry::Registry,
};

/// The upper bounds of the latency histogram's buckets, in seconds.
const LATENCY_BUCKETS: [f64; 9] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 600.0];

/// A gauge's name, help text and current value.
pub type GaugeSample = (&'static str, &'static str, u64);

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RouteLabels {
    route: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct ResponseLabels {
    route: String,
    status: u16,
}

/// The cumulative metrics. Gauges are sampled at each scrape.
pub struct Metrics {
    pub episodes: Counter,
    pub steps: Counter,
    pub samples: Counter,
    requests: Family<ResponseLabels, Counter>,
    request_seconds: Family<RouteLabels, Histogram>,
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            episodes: Counter::default(),
            steps: Counter::default(),
            samples: Counter::default(),
            requests: Family::default(),
            request_seconds: Family::new_with_constructor(|| Histogram::new(LATENCY_BUCKETS)),
        }
    }
}

impl Metrics {
    /// Records a response with `status` that took `seconds`. `route` must be a route's pattern and
    /// not a path, so that no client can increase the number of series.
    pub fn record_request(&self, route: String, status: u16, seconds: f64) {
        let labels = RouteLabels { route };
        self.request_seconds.get_or_create(&labels).observe(seconds);
        let route = labels.route;
        (self
            .requests
            .get_or_create(&ResponseLabels { route, status }))
        .inc();
    }

    /// Encodes these metrics and `gauges` in the OpenMetrics text format.
    pub fn encode_text(&self, gauges: Vec<GaugeSample>) -> Result<String, fmt::Error> {
        let mut registry = Registry::with_prefix("gradebox");
        registry.register("episodes", "Episodes started", self.episodes.clone());
        registry.register("steps", "Steps stored", self.steps.clone());
        registry.register("samples", "Samples graded and stored", self.samples.clone());
        for (name, help, value) in gauges {
            registry.register(name, help, ConstGauge::new(value));
        }
        registry.register("requests", "HTTP requests completed", self.requests.clone());
        registry.register(
            "request_seconds",
            "Request latency",
            self.request_seconds.clone(),
        );
        let mut output = String::new();
        text::encode(&mut output, &registry)?;
        // Prometheus 2 compares `le` as text, so a query for the bucket `le="10"` would miss `le="10.0"`.
        Ok(output.replace(r#".0",route="#, r#"",route="#))
    }
}
