//! Appends ops through a shared reference, so that rules can be written as formulas.

use std::cell::RefCell;

use stablehlo_ir::{Builder, Location, Operation, RegionId, Type, Value};

/// Hides the lifetimes of a [`Writer`].
pub(super) trait Sink {
    fn build(&self, action: &mut dyn FnMut(&mut Builder));
    /// The regions that are being written, outermost first.
    fn regions(&self) -> &RefCell<Vec<RegionId>>;
}

pub(super) struct Writer<'a, 'm> {
    builder: RefCell<&'a mut Builder<'m>>,
    regions: RefCell<Vec<RegionId>>,
    location: Location,
}

impl<'a, 'm> Writer<'a, 'm> {
    pub(super) fn run<T>(
        builder: &'a mut Builder<'m>,
        operation: &Operation,
        rule: impl FnOnce(&dyn Sink) -> T,
    ) -> T {
        builder.set_location(operation.location().clone());
        rule(&Self {
            builder: builder.into(),
            regions: RefCell::default(),
            location: operation.location().clone(),
        })
    }
}

impl Sink for Writer<'_, '_> {
    fn build(&self, action: &mut dyn FnMut(&mut Builder)) {
        let outer = &mut **self.builder.borrow_mut();
        let Some(&region) = self.regions.borrow().last() else { return action(outer) };
        let mut inner = Builder::new(outer.module_mut(), region);
        inner.set_location(self.location.clone());
        action(&mut inner);
    }

    fn regions(&self) -> &RefCell<Vec<RegionId>> {
        &self.regions
    }
}

impl dyn Sink + '_ {
    pub(super) fn with<T>(&self, action: impl FnOnce(&mut Builder) -> T) -> T {
        let (mut action, mut result) = (Some(action), None);
        self.build(&mut |builder| result = action.take().map(|action| action(builder)));
        result.expect("the action ran")
    }

    /// A region for an op that is appended next.
    pub(super) fn region(
        &self,
        types: Vec<Type>,
        body: impl FnOnce(&[Value]) -> Vec<Value>,
    ) -> RegionId {
        let (region, params) = self.with(|builder| {
            let region = builder.module_mut().add_region(types);
            (region, builder.module()[region].params().to_vec())
        });
        self.regions().borrow_mut().push(region);
        let results = body(&params);
        self.with(|builder| builder.finish(results));
        self.regions().borrow_mut().pop();
        region
    }
}
