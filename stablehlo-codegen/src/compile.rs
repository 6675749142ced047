//! From a module to a schedule.

use rustc_hash::FxHashMap;
use stablehlo_ir::replica_groups::Grid;
use stablehlo_ir::{CountedLoop, Error, Module, Op, OpId, Operation, RegionId, Result, Value};
use stablehlo_passes::DecomposeOptions;

use crate::classify::{Kind, bytes, classify, count, tensor};
use crate::emit::{Launcher, Stored, emit};
use crate::fuse::{Group, Region, Unit, fuse};
use crate::schedule::{Array, Block, LibraryCall, Operand, Recorder, Schedule, Step};
use crate::{Target, supports};

/// A constant of equal elements up to this size is kept on the device, and not written anew.
const SMALL_CONSTANT: usize = 4096;

/// What a program is compiled for.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// The device.
    pub target: &'a Target,
    /// The replicas and partitions that run the program. The default is one device.
    pub grid: Option<Grid>,
    /// Which ops become a [`Step::Library`]. The default is none.
    pub is_claimed: &'a dyn Fn(&Module, &Operation) -> bool,
}

impl<'a> Options<'a> {
    /// For one device with no library.
    pub fn new(target: &'a Target) -> Self {
        Self { target, grid: None, is_claimed: &|_, _| false }
    }
}

/// Compiles a verified program of one device. An op that is not [supported](supports) is an error
/// that names it.
pub fn compile(module: &Module, options: &Options) -> Result<Schedule> {
    let mut module = module.clone();
    let is_ours = |module: &Module, operation: &Operation| !(options.is_claimed)(module, operation);
    let mut decomposing = DecomposeOptions::new(options.grid.map_or_else(|| Grid::new(1, 1), Ok)?);
    decomposing.most_operands = (options.target.max_bindings - 1) / 2;
    stablehlo_passes::inline(&mut module, &is_ours)?;
    stablehlo_passes::decompose(&mut module, &decomposing, &is_ours)?;
    stablehlo_cpu::simplify(&mut module, false)?;

    let main = module[module.main()?].body();
    let mut compiler = Compiler {
        module: &module,
        options,
        recorder: Recorder::default(),
        arrays: FxHashMap::default(),
    };
    compiler.check(main, None)?;
    let parameter_bytes = module[main].params().iter().map(|&x| bytes(&module, x)).collect();
    let main = compiler.block(main, module[main].results())?;
    Ok(compiler.recorder.finish(main, parameter_bytes))
}

struct Compiler<'a> {
    module: &'a Module,
    options: &'a Options<'a>,
    recorder: Recorder,
    arrays: FxHashMap<Value, Array>,
}

impl Compiler<'_> {
    fn check(&self, region: RegionId, parent: Option<&Op>) -> Result<()> {
        let module = self.module;
        let mut ours = module[region]
            .ops()
            .iter()
            .map(|&id| &module[id])
            .filter(|op| !(self.options.is_claimed)(module, op));
        ours.try_for_each(|operation| {
            if classify(module, operation).is_none()
                || !supports(self.options.target, module, operation, parent)
            {
                return Err(operation.blame(Error::unsupported(
                    "the device has no kernel for it with these types and sizes",
                )));
            }
            operation
                .regions()
                .iter()
                .try_for_each(|&region| self.check(region, Some(operation.op())))
        })
    }

    fn block(&mut self, region: RegionId, results: &[Value]) -> Result<Block> {
        let (module, Options { target, is_claimed, .. }) = (self.module, *self.options);
        let outer = std::mem::take(&mut self.recorder.steps);
        let params = self.name(module[region].params());
        for unit in fuse(&Region { module, target, is_claimed, ops: module[region].ops(), results })
        {
            match unit {
                Unit::Group(group) => {
                    self.group(&group).map_err(|error| module[group.root].blame(error))?
                }
                Unit::Step(id) => self.step(id)?,
            }
        }
        let results = self.operands(results)?;
        Ok(Block { params, steps: std::mem::replace(&mut self.recorder.steps, outer), results })
    }

    fn name(&mut self, values: &[Value]) -> Vec<Array> {
        let arrays: Vec<_> = values.iter().map(|_| self.recorder.name()).collect();
        self.arrays.extend(values.iter().copied().zip(arrays.iter().copied()));
        arrays
    }

    fn allocate(&mut self, value: Value) -> Array {
        let array = self.recorder.allocate(bytes(self.module, value));
        self.arrays.insert(value, array);
        array
    }

    /// A value that kernels generate has no array, and gets a fresh one wherever a step needs it.
    fn array(&mut self, value: Value) -> Result<Array> {
        if let Some(&array) = self.arrays.get(&value) {
            return Ok(array);
        }
        match self.module.producer(value).map(Operation::op) {
            Some(Op::Constant(constant)) if bytes(self.module, value) <= SMALL_CONSTANT => {
                Ok(self.recorder.constant(constant.value.clone()))
            }
            _ => {
                let array = self.recorder.allocate(bytes(self.module, value));
                if count(self.module, value) > 0 {
                    let output = (value, self.stored(value, array));
                    emit(
                        &mut self
                            .launcher(FxHashMap::default(), "a constant or an iota".to_owned()),
                        None,
                        &[output],
                    )?;
                }
                Ok(array)
            }
        }
    }

    fn operands(&mut self, values: &[Value]) -> Result<Vec<Operand>> {
        values.iter().map(|&value| self.array(value).map(Operand::from)).collect()
    }

    fn stored(&self, value: Value, array: Array) -> Stored {
        Stored {
            array,
            element: tensor(self.module, value).element(),
            count: count(self.module, value),
        }
    }

    fn launcher(&mut self, inputs: FxHashMap<Value, Stored>, label: String) -> Launcher<'_> {
        Launcher {
            module: self.module,
            target: self.options.target,
            inputs,
            recorder: &mut self.recorder,
            label,
        }
    }

    fn group(&mut self, group: &Group) -> Result<()> {
        let (module, root) = (self.module, &self.module[group.root]);
        let inputs = group
            .inputs
            .keys()
            .map(|&value| (value, self.stored(value, self.arrays[&value])))
            .collect();
        let mut outputs = Vec::new();
        for (position, &value) in group.outputs.iter().enumerate() {
            if group.kind == Kind::Update {
                let target = self.array(root.operands()[position])?;
                let array = self
                    .recorder
                    .define(|array| Step::Own(array, target.into(), bytes(module, value)));
                self.arrays.insert(value, array);
            } else {
                self.allocate(value);
            }
            outputs.push((value, self.stored(value, self.arrays[&value])));
        }
        let label = format!("{} at {}", root.op().name(), root.location());
        emit(&mut self.launcher(inputs, label), group.has_main_op().then_some(root), &outputs)
    }

    fn step(&mut self, id: OpId) -> Result<()> {
        let (module, operation) = (self.module, &self.module[id]);
        let (operands, results, regions) =
            (operation.operands(), operation.results(), operation.regions());
        let step = match operation.op() {
            op if (self.options.is_claimed)(module, operation) => {
                let (operand_types, result_types) = (module.types(operands), module.types(results));
                let call = LibraryCall {
                    op: op.clone(),
                    attributes: operation.attributes().clone(),
                    operand_types,
                    result_types,
                };
                let inputs =
                    operands.iter().map(|&value| self.array(value)).collect::<Result<_>>()?;
                Step::Library {
                    call: call.into(),
                    inputs,
                    outputs: results.iter().map(|&value| self.allocate(value)).collect(),
                }
            }
            Op::While => self.loop_step(operation)?,
            Op::If | Op::Case => {
                let selector = (self.array(operands[0])?, bytes(module, operands[0]));
                let mut branches = regions
                    .iter()
                    .map(|&region| self.block(region, module[region].results()))
                    .collect::<Result<Vec<_>>>()?;
                if *operation.op() == Op::If {
                    branches.reverse();
                }
                Step::Branch { selector, branches, outputs: self.name(results) }
            }
            op if op.is_collective() || matches!(op, Op::ReplicaId | Op::PartitionId) => {
                let input = operands
                    .first()
                    .map(|&value| self.array(value).map(|array| (array, bytes(module, value))))
                    .transpose()?;
                Step::Exchange { op: op.clone().into(), input, output: self.allocate(results[0]) }
            }
            _ => return self.without_work(operation),
        };
        self.recorder.steps.push(step);
        Ok(())
    }

    /// A constant, an op with empty results, or one that only renames its operands.
    fn without_work(&mut self, operation: &Operation) -> Result<()> {
        for (position, &result) in operation.results().iter().enumerate() {
            let array = match operation.op() {
                _ if count(self.module, result) == 0 => self.recorder.allocate(0),
                Op::Constant(constant) => self.recorder.constant(constant.value.clone()),
                _ => {
                    let operand = self.array(operation.operands()[position])?;
                    self.recorder.define(|array| Step::Alias(array, operand.into()))
                }
            };
            self.arrays.insert(result, array);
        }
        Ok(())
    }

    fn loop_step(&mut self, operation: &Operation) -> Result<Step> {
        let (module, [condition, body]) =
            (self.module, [operation.regions()[0], operation.regions()[1]]);
        let (inputs, mut results) =
            (self.operands(operation.operands())?, module[body].results().to_vec());
        let Some(counted) = CountedLoop::of(module, operation) else {
            let (condition, body) =
                (self.block(condition, module[condition].results())?, self.block(body, &results)?);
            return Ok(Step::While {
                inputs,
                condition,
                body,
                outputs: self.name(operation.results()),
            });
        };
        let mut outputs = self.name(operation.results());
        if !counted.is_counter_read {
            // The device need not count, and the last value is known.
            results[counted.counter] = module[body].params()[counted.counter];
            outputs[counted.counter] = self.recorder.name();
            let last = self.recorder.constant(counted.last);
            self.arrays.insert(operation.results()[counted.counter], last);
        }
        Ok(Step::Repeat {
            count: counted.turns,
            inputs,
            body: self.block(body, &results)?,
            outputs,
        })
    }
}
