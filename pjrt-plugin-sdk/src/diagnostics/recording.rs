//! Collects spans while a host's profiler runs.

use std::fmt::{Debug, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Filter, Layer};
use tracing_subscriber::registry::LookupSpan;

use super::xspace::{self, Span};

/// Past this a profile is cut short, as it would be too large to open.
const MAX_SPANS: usize = 1_000_000;

static RECORDINGS: Mutex<Vec<Weak<Mutex<Vec<Span>>>>> = Mutex::new(Vec::new());
static RECORDING_COUNT: AtomicUsize = AtomicUsize::new(0);

/// The spans that end between its start and its finish.
pub(crate) struct Recording {
    spans: Arc<Mutex<Vec<Span>>>,
    started: (Instant, SystemTime),
}

impl Recording {
    pub(crate) fn start() -> Self {
        let spans = Arc::default();
        RECORDINGS.lock().push(Arc::downgrade(&spans));
        RECORDING_COUNT.fetch_add(1, Relaxed);
        tracing::callsite::rebuild_interest_cache();
        Self { spans, started: (Instant::now(), SystemTime::now()) }
    }

    /// The profile, as a serialized `XSpace`.
    pub(crate) fn finish(self) -> Vec<u8> {
        let spans = std::mem::take(&mut *self.spans.lock());
        if spans.len() == MAX_SPANS {
            tracing::warn!("the profile holds only the first {MAX_SPANS} spans");
        }
        xspace::encode(spans, self.started)
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        RECORDINGS.lock().retain(|spans| !std::ptr::eq(spans.as_ptr(), &*self.spans));
        RECORDING_COUNT.fetch_sub(1, Relaxed);
        tracing::callsite::rebuild_interest_cache();
    }
}

pub(super) fn layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    Recorder.with_filter(WhileRecording)
}

/// Leaves spans switched off, and so free, when nothing records them.
struct WhileRecording;

impl WhileRecording {
    fn wants(metadata: &Metadata) -> bool {
        metadata.is_span() && RECORDING_COUNT.load(Relaxed) > 0
    }
}

impl<S> Filter<S> for WhileRecording {
    fn enabled(&self, metadata: &Metadata, _: &Context<S>) -> bool {
        Self::wants(metadata)
    }

    fn callsite_enabled(&self, metadata: &'static Metadata) -> Interest {
        if Self::wants(metadata) { Interest::sometimes() } else { Interest::never() }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(if RECORDING_COUNT.load(Relaxed) > 0 { LevelFilter::DEBUG } else { LevelFilter::OFF })
    }
}

struct Recorder;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Recorder {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let Some(stored) = context.span(id) else { return };
        let thread = std::thread::current();
        let mut span = Span {
            name: attributes.metadata().name().to_owned(),
            device: stored.parent().and_then(|parent| parent.extensions().get::<Span>()?.device),
            fields: Vec::new(),
            thread: thread.name().map_or_else(|| format!("host {:?}", thread.id()), String::from),
            start: Instant::now(),
            duration: Duration::ZERO,
        };
        attributes.record(&mut span);
        stored.extensions_mut().insert(span);
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        if let Some(stored) = context.span(id)
            && let Some(span) = stored.extensions_mut().get_mut::<Span>()
        {
            values.record(span);
        }
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        let span = context.span(&id).and_then(|stored| stored.extensions_mut().remove::<Span>());
        let Some(mut span) = span else { return };
        span.duration = span.start.elapsed();
        for spans in RECORDINGS.lock().iter().filter_map(Weak::upgrade) {
            let mut spans = spans.lock();
            if spans.len() < MAX_SPANS {
                spans.push(span.clone());
            }
        }
    }
}

impl Visit for Span {
    fn record_u64(&mut self, field: &Field, value: u64) {
        match field.name() {
            "device" => self.device = Some(value),
            _ => self.record_debug(field, &value),
        }
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        match u64::try_from(value) {
            Ok(value) => self.record_u64(field, value),
            Err(_) => self.record_debug(field, &value),
        }
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        match field.name() {
            "name" => _ = write!(self.name, " {value:?}"),
            name => self.fields.push((name, format!("{value:?}"))),
        }
    }
}
