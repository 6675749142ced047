//! Logs and profiles.

mod recording;
mod xspace;

pub(crate) use recording::Recording;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::{Layer, SubscriberExt};

const LOG_VARIABLE: &str = "PJRT_SDK_LOG";
const DEFAULT_FILTER: &str = "warn";

/// Sends the plugin's `tracing` output to stderr and to running profiles.
///
/// A plugin links its own copy of `tracing`, so this takes nothing from the host.
pub(crate) fn install() {
    let wanted = std::env::var(LOG_VARIABLE).ok().filter(|filter| !filter.trim().is_empty());
    let filter = wanted.as_deref().unwrap_or(DEFAULT_FILTER).trim().parse::<Targets>();
    let log = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_span_events(FmtSpan::CLOSE)
        .with_filter(match &filter {
            Ok(targets) => targets.clone(),
            Err(_) => Targets::new().with_default(tracing::Level::WARN),
        });
    let subscriber = tracing_subscriber::registry().with(log).with(recording::layer());
    // It fails if a test that links the plugin has a subscriber of its own, which then stays.
    let _ = tracing::subscriber::set_global_default(subscriber);
    if let Err(error) = filter {
        tracing::warn!("{LOG_VARIABLE} is ignored: {error}; try `info` or `my_crate=debug,warn`");
    }
}
