use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use pjrt_plugin_sdk::parts::{Allocation, AllocatorOptions, CachingAllocator};
use pjrt_plugin_sdk::{Code, Error};

const MIB: usize = 1 << 20;

#[derive(Default)]
struct Driver {
    calls: AtomicUsize,
    bytes: AtomicUsize,
}

struct Segment {
    number: usize,
    size: usize,
    driver: Arc<Driver>,
}

impl Drop for Segment {
    fn drop(&mut self) {
        self.driver.bytes.fetch_sub(self.size, SeqCst);
    }
}

fn over_driver_of(
    capacity: usize,
    options: AllocatorOptions,
) -> (CachingAllocator<Segment>, Arc<Driver>) {
    let driver = Arc::<Driver>::default();
    let shared = driver.clone();
    let allocator = CachingAllocator::new(options, move |size| {
        if shared.bytes.load(SeqCst) + size > capacity {
            return Err(Error::resource_exhausted("the driver is full"));
        }
        shared.bytes.fetch_add(size, SeqCst);
        Ok(Segment { number: shared.calls.fetch_add(1, SeqCst), size, driver: shared.clone() })
    });
    (allocator, driver)
}

#[test]
fn a_loop_asks_the_driver_only_in_its_first_turn() {
    let (allocator, driver) = over_driver_of(usize::MAX, AllocatorOptions::new(64 * MIB));
    for _ in 0..10 {
        let _blocks = [100, 3 * MIB, 5000, 9 * MIB].map(|size| allocator.allocate(size).unwrap());
    }
    assert_eq!(driver.calls.load(SeqCst), 3);
    allocator.trim();
    assert_eq!(driver.bytes.load(SeqCst), 0);
}

#[test]
fn cached_memory_is_given_back_when_the_limit_or_the_driver_refuses() {
    for (limit, capacity) in [(16 * MIB, usize::MAX), (64 * MIB, 16 * MIB)] {
        let (allocator, driver) = over_driver_of(capacity, AllocatorOptions::new(limit));
        drop([4 * MIB; 3].map(|size| allocator.allocate(size).unwrap()));
        let large = allocator.allocate(15 * MIB).unwrap();
        assert_eq!(driver.bytes.load(SeqCst), large.size());
        // There is no room for a shared segment, but there is for the block itself.
        let _small = allocator.allocate(MIB / 2).unwrap();

        let error = allocator.allocate(MIB).unwrap_err();
        assert_eq!(error.code(), Code::ResourceExhausted);
        assert!(error.message().contains("for 1048576 bytes"), "{error}");
    }
}

#[test]
fn impossible_sizes_and_other_faults_of_the_driver_are_errors() {
    let (allocator, _) = over_driver_of(MIB, AllocatorOptions::new(MIB));
    for size in [MIB + 1, usize::MAX / 2 + 9, usize::MAX - 300, usize::MAX] {
        assert_eq!(allocator.allocate(size).unwrap_err().code(), Code::ResourceExhausted);
    }
    let lost =
        CachingAllocator::<()>::new(AllocatorOptions::new(MIB), |_| Err(Error::internal("lost")));
    assert_eq!(lost.allocate(1).unwrap_err().message(), "lost");
}

#[test]
fn statistics_count_padding_and_start_afresh() {
    let (allocator, _) = over_driver_of(usize::MAX, AllocatorOptions::new(8 * MIB));
    let _kept = allocator.allocate(1).unwrap();
    drop(allocator.allocate(1000).unwrap());
    let stats = allocator.stats();
    assert_eq!((stats.in_use, stats.peak_in_use, stats.allocations), (256, Some(1280), Some(2)));
    assert_eq!((stats.largest_allocation, stats.pool), (Some(1024), Some(2 << 20)));
    assert_eq!((stats.limit, stats.largest_free_block), (Some(8 << 20), Some(6 << 20)));
    allocator.clear_stats();
    assert_eq!(
        (allocator.stats().peak_in_use, allocator.stats().allocations),
        (Some(256), Some(0))
    );
}

#[test]
fn random_blocks_never_overlap_or_pass_the_limit_and_all_memory_comes_back() {
    const LIMIT: usize = 96 * 1000;
    for (seed, segment_size) in (0..60).zip([0, 4096, LIMIT].into_iter().cycle()) {
        let options = AllocatorOptions::new(LIMIT).alignment(96).segment_size(segment_size);
        let (allocator, driver) = over_driver_of(usize::MAX, options);
        let (mut random, mut live) =
            (fastrand::Rng::with_seed(seed), Vec::<Allocation<Segment>>::new());
        for _ in 0..500 {
            if random.u8(..5) < 2 && !live.is_empty() {
                live.swap_remove(random.usize(..live.len()));
            }
            let (bits, promised) = (random.u32(..16), allocator.stats().largest_free_block);
            let size = random.usize(..1 << bits);
            let Ok(new) = allocator.allocate(size) else {
                assert!(Some(size.max(1) as u64) > promised, "seed {seed}");
                continue;
            };
            let end = |block: &Allocation<Segment>| block.offset() + block.size();
            assert!(
                new.size() >= size && new.offset() % 96 == 0 && end(&new) <= new.segment().size
            );
            for old in live.iter().filter(|old| old.segment().number == new.segment().number) {
                assert!(end(old) <= new.offset() || end(&new) <= old.offset(), "seed {seed}");
            }
            live.push(new);
            assert!(driver.bytes.load(SeqCst) <= LIMIT);
            assert_eq!(
                allocator.stats().in_use,
                live.iter().map(|block| block.size() as u64).sum()
            );
        }
        live.clear();
        assert_eq!(allocator.allocate(LIMIT).unwrap().size(), LIMIT);
    }
}
