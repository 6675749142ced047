//! What a backend learns in order to do collectives over an interconnect of its own.

use parking_lot::Mutex;
use pjrt_conformance::host::{self, CompileOptions};
use pjrt_plugin_sdk::abi::PJRT_Api;
use pjrt_plugin_sdk::ir::Op;
use pjrt_plugin_sdk::*;
use prost::Message;

use crate::rig::Rig;

/// What a launch saw: the ids of its device, of its group and of its source, and its execution.
type Seen = (usize, Vec<usize>, Option<usize>, u64);

static SEEN: Mutex<Vec<Seen>> = Mutex::new(Vec::new());

struct Fabric;
struct Chip(&'static str);
struct Nothing;
struct Collectives(Vec<Op>);

impl Client for Fabric {
    type Device = Chip;
    type Buffer = Nothing;
    type Executable = Collectives;
    type Event = Completion;

    const PLATFORM: &str = "fabric";

    fn create(_: &CreateOptions) -> Result<Self> {
        Ok(Self)
    }

    fn devices(&self) -> &[Chip] {
        &[Chip("a"), Chip("b"), Chip("c"), Chip("d")]
    }

    fn upload(&self, _: HostArray, _: Placement) -> Result<Pending<Nothing>> {
        Ok(Pending::ready(Nothing))
    }

    fn compile(&self, program: &Program) -> Result<Collectives> {
        let kinds: Vec<_> = program.targets().iter().map(|device| &*device.kind).collect();
        assert_eq!(kinds, ["d", "b", "a", "c"]);
        assert_eq!(program.options().device_assignment(), Some(&[3, 1, 0, 2][..]));
        let module = program.per_device()?.module();
        let ops = module.walk().map(|id| module[id].op().clone());
        Ok(Collectives(ops.filter(Op::is_collective).collect()))
    }
}

impl Device for Chip {
    fn kind(&self) -> &str {
        self.0
    }
}

impl Buffer for Nothing {
    fn download(&self, _: HostDestination) -> Result<Completion> {
        Err(Error::unimplemented("it holds nothing"))
    }
}

impl Executable<Fabric> for Collectives {
    fn launch(&self, _: &Fabric, launch: &mut Launch<Nothing>) -> Result<Pending<Vec<Nothing>>> {
        let context = launch.context();
        let group = context.replica_group(&self.0[0])?.iter().map(|peer| peer.id).collect();
        let source = context.source_and_target(&self.0[1])?.0.map(|peer| peer.id);
        SEEN.lock().push((context.this_peer().id, group, source, context.group().execution_id()?));
        Ok(Pending::ready(Vec::new()))
    }
}

#[test]
fn groups_and_pairs_are_resolved_to_the_assigned_devices() -> host::Result<()> {
    extern "C" fn fabric() -> *const PJRT_Api {
        api_table!(Fabric)
    }
    let text = r#"func.func @main() {
        %x = stablehlo.constant dense<1.0> : tensor<1xf32>
        %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 0 : i64,
          replica_groups = dense<[[0, 2], [3, 1]]> : tensor<2x2xi64>} : (tensor<1xf32>) -> tensor<2xf32>
        %1 = "stablehlo.collective_permute"(%0) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}
          : (tensor<2xf32>) -> tensor<2xf32>
        return
    }"#;
    let (rig, options) = (Rig::new(fabric), CompileOptions::new(&[3, 1, 0, 2], 1).encode_to_vec());
    let program = rig.client.compile("mlir", text.as_bytes(), &options)?;
    let executions = [(); 2].map(|()| {
        program.launch(&vec![Vec::new(); 4], &host::Launch::default()).unwrap().finish().unwrap();
        let mut seen = std::mem::take(&mut *SEEN.lock());
        seen.sort();
        let id = seen[0].3;
        let (first, second) = (vec![3, 0], vec![2, 1]);
        let expected = [
            (0, first.clone(), None, id),
            (1, second.clone(), Some(3), id),
            (2, second, None, id),
            (3, first, None, id),
        ];
        assert_eq!(seen, expected);
        id
    });
    assert_ne!(executions[0], executions[1]);
    Ok(())
}
