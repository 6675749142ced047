//! Replica groups and pairs, resolved to ranks.

use std::sync::Arc;

use stablehlo_ir::op::{self, ReplicaGroups};
use stablehlo_ir::replica_groups::{DeviceGroups, DevicePairs, Grid, Mode};
use stablehlo_ir::sdy::MeshAxes;
use stablehlo_ir::{ErrorKind, Op, Result, load};

/// The grid of the specification's examples.
fn grid() -> Grid {
    Grid::new(4, 2).unwrap()
}

fn resolve(mode: Mode, ids: &[&[usize]]) -> Result<Vec<Vec<usize>>> {
    let ids: Vec<_> = ids.iter().map(|group| group.to_vec()).collect();
    Ok(DeviceGroups::new(mode, &ids, grid())?.groups().to_vec())
}

fn permute(pairs: &[(usize, usize)], channel: i64) -> Result<DevicePairs> {
    let op = op::CollectivePermute::default().source_target_pairs(pairs.to_vec());
    DevicePairs::of(&Op::CollectivePermute(op.channel_id(channel)), grid())
}

#[test]
fn each_mode_gives_the_groups_of_the_specification() {
    let halves: &[&[usize]] = &[&[0, 1], &[2, 3]];
    assert_eq!(resolve(Mode::CrossReplica, halves).unwrap(), [[0, 2], [1, 3], [4, 6], [5, 7]]);
    assert_eq!(
        resolve(Mode::CrossPartition, &[&[1, 0]]).unwrap(),
        [[1, 0], [3, 2], [5, 4], [7, 6]]
    );
    assert_eq!(
        resolve(Mode::CrossReplicaAndPartition, halves).unwrap(),
        [[0, 2, 1, 3], [4, 6, 5, 7]]
    );
    assert_eq!(
        resolve(Mode::FlattenedIds, &[&[7, 1, 2, 3], &[4, 5, 6, 0]]).unwrap(),
        [[7, 1, 2, 3], [4, 5, 6, 0]]
    );
}

#[test]
fn no_ids_stand_for_all_of_them() {
    for none in [&[][..], &[&[][..]]] {
        let groups = |mode| resolve(mode, none).unwrap();
        assert_eq!(groups(Mode::CrossReplica), [[0, 2, 4, 6], [1, 3, 5, 7]]);
        assert_eq!(groups(Mode::CrossPartition), [[0, 1], [2, 3], [4, 5], [6, 7]]);
        assert_eq!(groups(Mode::CrossReplicaAndPartition), [[0, 2, 4, 6, 1, 3, 5, 7]]);
        assert_eq!(groups(Mode::FlattenedIds), [[0, 1, 2, 3, 4, 5, 6, 7]]);
    }
    assert_eq!(resolve(Mode::FlattenedIds, &[&[], &[3]]).unwrap(), [[3]]);
}

#[test]
fn the_op_and_its_channel_select_the_mode() {
    use Mode::*;
    macro_rules! modes {
        ($op:ident $(, $global:ident)?) => {[
            Mode::of(&Op::$op(op::$op::default())).unwrap(),
            Mode::of(&Op::$op(op::$op::default().channel_id(1))).unwrap(),
            $(Mode::of(&Op::$op(op::$op::default().channel_id(1).$global(true))).unwrap(),)?
        ]};
    }
    let spanning = [CrossReplica, CrossReplicaAndPartition, FlattenedIds];
    assert_eq!(modes!(AllGather, use_global_device_ids), spanning);
    assert_eq!(modes!(AllReduce, use_global_device_ids), spanning);
    assert_eq!(modes!(ReduceScatter, use_global_device_ids), spanning);
    assert_eq!(
        modes!(CollectiveReduce, use_global_device_ids),
        [CrossReplica, CrossPartition, FlattenedIds]
    );
    assert_eq!(modes!(AllToAll), [CrossReplica, CrossPartition]);
    assert_eq!(modes!(CollectiveBroadcast), [CrossReplica, CrossPartition]);
    assert_eq!(modes!(CollectivePermute), [CrossReplica, CrossPartition]);
    assert_eq!(Mode::of(&Op::CrossReplicaSum(Default::default())), Some(CrossReplica));
    assert_eq!(Mode::of(&Op::ReplicaId), None);
}

#[test]
fn padded_groups_differ_in_size_and_may_leave_devices_out() {
    let module = load(
        br#"func.func @main(%x: tensor<f32>) -> tensor<f32> {
          %0 = "stablehlo.collective_broadcast"(%x)
            {replica_groups = dense<[[3, 0], [1, -1]]> : tensor<2x2xi64>}
            : (tensor<f32>) -> tensor<f32>
          return %0 : tensor<f32>
        }"#,
    )
    .unwrap();
    let body = &module[module[module.main().unwrap()].body()];
    let groups = DeviceGroups::of(module[body.ops()[0]].op(), grid()).unwrap();
    assert_eq!(groups.groups(), [vec![6, 0], vec![7, 1], vec![2], vec![3]]);

    let place = |rank| groups.find(rank).map(|at| (at.group, at.position, at.ranks.to_vec()));
    assert_eq!(place(1), Some((1, 1, vec![7, 1])));
    assert_eq!(place(3), Some((3, 0, vec![3])));
    assert_eq!((place(4), place(8)), (None, None));
}

#[test]
fn pairs_repeat_along_the_other_axis() {
    let across_replicas = permute(&[(0, 1), (3, 3)], 0).unwrap();
    assert_eq!(across_replicas.pairs(), [(0, 2), (1, 3), (6, 6), (7, 7)]);
    let peers = |rank| (across_replicas.source_of(rank), across_replicas.target_of(rank));
    assert_eq!(
        [1, 3, 4, 6].map(peers),
        [(None, Some(3)), (Some(1), None), (None, None), (Some(6), Some(6))]
    );
    assert_eq!(permute(&[(1, 0)], 1).unwrap().pairs(), [(1, 0), (3, 2), (5, 4), (7, 6)]);
    assert_eq!(permute(&[], 0).unwrap().pairs(), []);
}

#[test]
fn ids_out_of_range_or_repeated_are_refused() {
    let of_groups = |mode, ids| resolve(mode, ids).unwrap_err().to_string();
    for (mode, range) in [
        (Mode::CrossReplica, "replicas is 4"),
        (Mode::CrossPartition, "partitions is 2"),
        (Mode::CrossReplicaAndPartition, "replicas is 4"),
        (Mode::FlattenedIds, "devices is 8"),
    ] {
        let expected = format!("id 8 is out of range in replica_groups: the number of {range}");
        assert_eq!(of_groups(mode, &[&[0, 8]]), expected);
        assert_eq!(of_groups(mode, &[&[0, 1], &[1]]), "id 1 appears twice in replica_groups");
    }
    let of_pairs = |pairs| permute(pairs, 1).unwrap_err().to_string();
    assert_eq!(of_pairs(&[(0, 0), (0, 1)]), "id 0 appears twice in the sources");
    assert_eq!(of_pairs(&[(0, 1), (1, 1)]), "id 1 appears twice in the targets");
    assert!(of_pairs(&[(0, 2)]).starts_with("id 2 is out of range in the targets"));
}

#[test]
fn other_ops_and_impossible_grids_are_refused() {
    let error = DeviceGroups::of(&Op::CollectivePermute(Default::default()), grid()).unwrap_err();
    assert_eq!(error.message(), "stablehlo.collective_permute has no replica groups");
    let error = DevicePairs::of(&Op::AllReduce(Default::default()), grid()).unwrap_err();
    assert_eq!(error.message(), "stablehlo.all_reduce is not a collective_permute");

    let by_axes = ReplicaGroups::MeshAxes(Arc::new(MeshAxes::default()));
    let op = Op::AllReduce(op::AllReduce::default().replica_groups(by_axes));
    assert_eq!(DeviceGroups::of(&op, grid()).unwrap_err().kind(), ErrorKind::Unsupported);

    for (replicas, partitions) in [(0, 1), (1, 0), (usize::MAX, 2)] {
        assert_eq!(Grid::new(replicas, partitions).unwrap_err().kind(), ErrorKind::Invalid);
    }
}
