use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use pjrt_plugin_sdk::parts::StagingPool;
use pjrt_plugin_sdk::{Code, ElementType, Error, HostArray, TensorType};

const KIB: usize = 1024;

#[derive(Default)]
struct Driver {
    calls: AtomicUsize,
    bytes: AtomicUsize,
    peak: AtomicUsize,
}

struct Pinned(usize, Arc<Driver>);

impl Drop for Pinned {
    fn drop(&mut self) {
        self.1.bytes.fetch_sub(self.0, SeqCst);
    }
}

fn pool(limit: usize, capacity: usize) -> (StagingPool<Pinned>, Arc<Driver>) {
    let driver = Arc::<Driver>::default();
    let shared = driver.clone();
    let pool = StagingPool::new(limit, move |size| {
        if shared.bytes.load(SeqCst) + size > capacity {
            return Err(Error::resource_exhausted("no more can be pinned"));
        }
        shared.calls.fetch_add(1, SeqCst);
        shared.peak.fetch_max(shared.bytes.fetch_add(size, SeqCst) + size, SeqCst);
        Ok(Pinned(size, shared.clone()))
    });
    (pool, driver)
}

#[test]
fn a_buffer_serves_transfers_of_nearly_its_size_and_an_oversized_one_is_not_kept() {
    let (pool, driver) = pool(64 * KIB, usize::MAX);
    for size in [9, 16, 12] {
        assert!(pool.take(size * KIB).unwrap().0 >= size * KIB);
    }
    assert_eq!(driver.calls.load(SeqCst), 1);
    assert_eq!(pool.take(100 * KIB).unwrap().0, 100 * KIB);
    assert_eq!(driver.bytes.load(SeqCst), 0);
}

#[test]
fn threads_wait_for_room_within_the_limit() {
    let (pool, driver) = pool(64 * KIB, usize::MAX);
    thread::scope(|scope| {
        for size in [4, 20, 32, 50, 64] {
            let pool = &pool;
            scope.spawn(move || {
                for _ in 0..200 {
                    let _held = pool.take(size * KIB).unwrap();
                    thread::yield_now();
                }
            });
        }
    });
    assert_eq!(driver.peak.load(SeqCst), 64 * KIB);
}

#[test]
fn idle_buffers_make_way_when_the_driver_refuses() {
    let (pool, _) = pool(1024 * KIB, 32 * KIB);
    drop(pool.take(16 * KIB).unwrap());
    let _all = pool.take(32 * KIB).unwrap();
    assert_eq!(pool.take(1).unwrap_err().code(), Code::ResourceExhausted);
}

#[test]
fn a_driver_that_gives_too_little_is_an_error() {
    let array = HostArray::new(TensorType::new(ElementType::U8, [3]), vec![1, 2, 3]).unwrap();
    let error = StagingPool::new(KIB, |_| Ok(vec![0_u8; 2])).stage(array).unwrap_err();
    assert!(error.message().contains("smaller than asked for"), "{error}");
}
