//! The part of `XSpace`, the format of XLA's profiles, that spans need.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant, SystemTime};

use prost::Message;

/// Viewers show a plane as a device only if its name starts so.
const DEVICE_PLANE: &str = "/device:CUSTOM:";
const HOST_PLANE: &str = "/host:CPU";

#[derive(Clone)]
pub(super) struct Span {
    pub(super) name: String,
    /// From a field called `device`, of this span or of one around it.
    pub(super) device: Option<u64>,
    pub(super) fields: Vec<(&'static str, String)>,
    /// The thread on which the span began.
    pub(super) thread: String,
    pub(super) start: Instant,
    pub(super) duration: Duration,
}

#[derive(Message)]
struct Space {
    #[prost(message, repeated, tag = 1)]
    planes: Vec<Plane>,
}

#[derive(Message)]
struct Plane {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(string, tag = 2)]
    name: String,
    #[prost(message, repeated, tag = 3)]
    lines: Vec<Line>,
    #[prost(btree_map = "uint64, message", tag = 4)]
    event_names: BTreeMap<u64, Name>,
    #[prost(btree_map = "uint64, message", tag = 5)]
    stat_names: BTreeMap<u64, Name>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(string, tag = 2)]
    name: String,
    #[prost(uint64, tag = 3)]
    start_unix_nanoseconds: u64,
    #[prost(message, repeated, tag = 4)]
    events: Vec<Event>,
}

#[derive(Message)]
struct Event {
    #[prost(uint64, tag = 1)]
    name_id: u64,
    #[prost(uint64, optional, tag = 2)]
    offset_picoseconds: Option<u64>,
    #[prost(uint64, tag = 3)]
    duration_picoseconds: u64,
    #[prost(message, repeated, tag = 4)]
    stats: Vec<Stat>,
}

#[derive(Message)]
struct Stat {
    #[prost(uint64, tag = 1)]
    name_id: u64,
    #[prost(string, optional, tag = 5)]
    text: Option<String>,
}

#[derive(Message, PartialEq)]
struct Name {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(string, tag = 2)]
    name: String,
}

/// Numbers names from 1, as they are first seen.
#[derive(Default)]
struct Names(HashMap<String, u64>);

impl Names {
    fn id(&mut self, name: String) -> u64 {
        let next = self.0.len() as u64 + 1;
        *self.0.entry(name).or_insert(next)
    }

    fn into_table(self) -> BTreeMap<u64, Name> {
        self.0.into_iter().map(|(name, id)| (id, Name { id, name })).collect()
    }
}

/// A plane for each device, and in it a line for each thread.
pub(super) fn encode(spans: Vec<Span>, started: (Instant, SystemTime)) -> Vec<u8> {
    let mut by_device = BTreeMap::<_, BTreeMap<_, Vec<Span>>>::new();
    for span in spans {
        by_device
            .entry(span.device)
            .or_default()
            .entry(span.thread.clone())
            .or_default()
            .push(span);
    }
    let planes = by_device.into_iter().map(|(device, threads)| plane(device, threads, started));
    Space { planes: planes.collect() }.encode_to_vec()
}

fn plane(
    device: Option<u64>,
    threads: BTreeMap<String, Vec<Span>>,
    (start, wall_clock): (Instant, SystemTime),
) -> Plane {
    let picoseconds = |time: Duration| (time.as_nanos() as u64).saturating_mul(1000);
    let since_epoch = wall_clock.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let (mut event_names, mut stat_names) = (Names::default(), Names::default());
    let mut event = |span: Span| Event {
        name_id: event_names.id(span.name),
        offset_picoseconds: Some(picoseconds(span.start.saturating_duration_since(start))),
        duration_picoseconds: picoseconds(span.duration),
        stats: (span.fields.into_iter())
            .map(|(name, text)| Stat { name_id: stat_names.id(name.into()), text: Some(text) })
            .collect(),
    };
    let lines = threads.into_iter().zip(1..).map(|((name, spans), id)| Line {
        id,
        name,
        start_unix_nanoseconds: since_epoch.as_nanos() as u64,
        events: spans.into_iter().map(&mut event).collect(),
    });
    Plane {
        id: device.unwrap_or_default(),
        name: device.map_or(HOST_PLANE.into(), |id| format!("{DEVICE_PLANE}{id}")),
        lines: lines.collect(),
        event_names: event_names.into_table(),
        stat_names: stat_names.into_table(),
    }
}
