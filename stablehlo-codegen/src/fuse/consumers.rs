//! Moves groups into earlier ones, which then have several outputs.
//!
//! A group only moves up to where all that it reads exists, so no cycle can arise.

use rustc_hash::{FxHashMap, FxHashSet};
use stablehlo_ir::Value;

use super::cost::MAX_WEIGHT;
use super::group::{Group, Region, Unit};
use super::producers::fuse_producers;
use crate::classify::{Kind, count};

/// What follows a product is written out for each sum of a tile.
const MAX_WEIGHT_AFTER_PRODUCT: usize = 12;
/// Below this many elements, a launch costs more than its work.
const SMALL: usize = 1024;
/// How many units back a group looks for a sibling.
const REACH: usize = 32;

pub(crate) fn fuse(region: &Region) -> Vec<Unit> {
    let (units, in_memory) = fuse_producers(region);
    let mut readers = FxHashMap::<Value, usize>::default();
    for unit in &units {
        if let Unit::Group(group) = unit {
            group.inputs.keys().for_each(|&input| *readers.entry(input).or_default() += 1);
        }
    }
    let mut merger =
        Merger { region, in_memory, readers, homes: FxHashMap::default(), units: Vec::new() };
    units.into_iter().for_each(|unit| merger.add(unit));
    merger.units
}

struct Merger<'a> {
    region: &'a Region<'a>,
    in_memory: FxHashSet<Value>,
    /// How many groups read each value from memory.
    readers: FxHashMap<Value, usize>,
    /// The unit that makes each value.
    homes: FxHashMap<Value, usize>,
    units: Vec<Unit>,
}

impl Merger<'_> {
    fn add(&mut self, unit: Unit) {
        let (made, host) = match &unit {
            Unit::Group(group) => (group.outputs.clone(), self.host_for(group)),
            Unit::Step(id) => (self.region.module[*id].results().to_vec(), None),
        };
        let home = host.as_ref().map_or(self.units.len(), |(position, _)| *position);
        self.homes.extend(made.into_iter().map(|value| (value, home)));
        match (host, unit) {
            (Some((position, merged)), Unit::Group(guest)) => {
                let internal =
                    guest.inputs.keys().filter(|input| !merged.inputs.contains_key(input));
                internal.for_each(|input| {
                    _ = self.readers.entry(*input).and_modify(|count| *count -= 1)
                });
                let Unit::Group(host) =
                    std::mem::replace(&mut self.units[position], Unit::Group(merged))
                else {
                    return;
                };
                let shared = guest.inputs.keys().filter(|input| host.inputs.contains_key(input));
                shared.for_each(|input| {
                    _ = self.readers.entry(*input).and_modify(|count| *count -= 1)
                });
            }
            (_, unit) => self.units.push(unit),
        }
    }

    /// The position of a group that `guest` can join, and the two together.
    fn host_for(&self, guest: &Group) -> Option<(usize, Group)> {
        if guest.has_main_op() {
            return None;
        }
        let latest = guest.inputs.keys().filter_map(|input| self.homes.get(input)).max().copied();
        let siblings = latest
            .map_or(0, |latest| latest + 1)
            .max(self.units.len().saturating_sub(REACH))..self.units.len();
        latest.into_iter().chain(siblings.rev()).find_map(|position| match &self.units[position] {
            Unit::Group(host) => Some((position, self.merged(position, host, guest)?)),
            Unit::Step(_) => None,
        })
    }

    fn merged(&self, position: usize, host: &Group, guest: &Group) -> Option<Group> {
        let (module, is_hosts) =
            (self.region.module, |value: &Value| self.homes.get(value) == Some(&position));
        let length = count(module, guest.outputs[0]);
        let reads_host = guest.inputs.keys().any(is_hosts);
        let shares_input = guest
            .inputs
            .keys()
            .any(|input| host.inputs.contains_key(input) && count(module, *input) >= length);
        let is_allowed = match host.kind {
            Kind::Update | Kind::Sort => false,
            Kind::Product => reads_host && host.weight + guest.weight <= MAX_WEIGHT_AFTER_PRODUCT,
            Kind::Reduction => reads_host,
            _ => reads_host || shares_input || length <= SMALL,
        };
        if !is_allowed
            || count(module, host.outputs[0]) != length
            || host.weight + guest.weight > MAX_WEIGHT
            || guest.inputs.iter().any(|(input, &is_in_place)| is_hosts(input) && !is_in_place)
        {
            return None;
        }
        let mut inputs = host.inputs.clone();
        for (&input, &is_in_place) in guest.inputs.iter().filter(|(input, _)| !is_hosts(input)) {
            *inputs.entry(input).or_insert(true) &= is_in_place;
        }
        let is_still_read = |value: &&Value| {
            self.in_memory.contains(value)
                || self
                    .readers
                    .get(value)
                    .is_some_and(|&count| count > usize::from(guest.inputs.contains_key(value)))
        };
        let outputs: Vec<_> =
            host.outputs.iter().filter(is_still_read).chain(&guest.outputs).copied().collect();
        let spare = if host.has_main_op() { module[host.root].results().len() } else { 0 };
        (self.region.bindings(inputs.keys().chain(&outputs)) + spare
            <= self.region.target.max_bindings)
            .then_some(Group { outputs, inputs, weight: host.weight + guest.weight, ..*host })
    }
}
