//! The pool under a scheduler that tries the orders of its threads. A deadlock fails a test.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::SeqCst;

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::sync::atomic::AtomicUsize;
use shuttle::sync::{Barrier, Condvar, Mutex, MutexGuard};
use shuttle::{Config, Runner, future, thread};

use super::pool::{Pool, State};
use super::primitives::Primitives;

struct Model<const CAN_SPAWN: bool = true>;

impl<const CAN_SPAWN: bool> Primitives for Model<CAN_SPAWN> {
    type Mutex<T: Send> = Mutex<T>;
    type Guard<'a, T: 'a> = MutexGuard<'a, T>;
    type Condvar = Condvar;

    fn lock<T: Send>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap()
    }

    fn wait<'a, T>(condvar: &Condvar, guard: Self::Guard<'a, T>) -> Self::Guard<'a, T> {
        condvar.wait(guard).unwrap()
    }

    fn notify_all(condvar: &Condvar) {
        condvar.notify_all();
    }

    /// Spinning only delays the next lock, and the scheduler tries every such delay.
    fn spin_until(_: impl Fn() -> bool) {}

    /// Workers never end. That is a deadlock in a thread of shuttle's, but not in a detached task.
    fn spawn(body: impl FnOnce() + Send + 'static) -> bool {
        CAN_SPAWN.then(|| future::spawn(async { body() })).is_some()
    }
}

/// Gives a test a new pool under each of many seeded schedules.
fn check<const CAN_SPAWN: bool>(test: fn(&'static Pool<Model<CAN_SPAWN>>)) {
    let run = move || {
        let pool = Pool::new(Mutex::new(State::new()), Condvar::new(), Condvar::new());
        test(Box::leak(Box::new(pool)));
    };
    Runner::new(RandomScheduler::new_from_seed(1, 1000), Config::new()).run(run);
    Runner::new(PctScheduler::new_from_seed(1, 3, 1000), Config::new()).run(run);
}

/// Shares out three items, and checks that the call outlasts all work on them.
fn share_items<P: Primitives>(pool: &'static Pool<P>, helpers: usize) {
    let [claimed, done, entered, left] = [0; 4].map(AtomicUsize::new);
    pool.run(helpers, &|_| {
        entered.fetch_add(1, SeqCst);
        while claimed.fetch_add(1, SeqCst) < 3 {
            done.fetch_add(1, SeqCst);
        }
        left.fetch_add(1, SeqCst);
    });
    let [done, entered, left] = [&done, &entered, &left].map(|count| count.load(SeqCst));
    assert_eq!((done, left), (3, entered), "work goes on after its call");
    assert!(entered <= 1 + helpers, "{entered} threads shared the work");
}

#[test]
fn a_call_outlasts_its_helpers_and_gets_no_more_than_it_asks_for() {
    check::<true>(|pool| {
        share_items(pool, 2);
        share_items(pool, 1);
    });
}

#[test]
fn callers_share_the_pool() {
    check::<true>(|pool| {
        let other = thread::spawn(|| share_items(pool, 2));
        share_items(pool, 1);
        other.join().unwrap();
    });
}

#[test]
fn work_may_use_the_pool_itself() {
    check::<true>(|pool| pool.run(1, &|_| share_items(pool, 2)));
}

#[test]
fn a_caller_works_alone_if_no_thread_can_be_started() {
    check::<false>(|pool| {
        let other = thread::spawn(|| share_items(pool, 2));
        share_items(pool, 2);
        other.join().unwrap();
    });
}

#[test]
fn every_idle_worker_is_woken_for_a_job() {
    check::<true>(|pool| {
        for _ in 0..2 {
            let all = Barrier::new(3);
            pool.run(2, &|_| _ = all.wait());
        }
    });
}

#[test]
fn a_panic_reaches_the_caller_after_all_work_has_ended() {
    check::<true>(|pool| {
        for fails_in_caller in [false, true] {
            let (both, finished) = (Barrier::new(2), AtomicUsize::new(0));
            let work = |is_caller| {
                both.wait();
                if is_caller == fails_in_caller {
                    // Unlike `panic!`, this does not call the hook by which shuttle reports failure.
                    panic::resume_unwind(Box::new(is_caller));
                }
                finished.fetch_add(1, SeqCst);
            };
            let payload = panic::catch_unwind(AssertUnwindSafe(|| pool.run(1, &work))).unwrap_err();
            assert_eq!(
                (payload.downcast_ref(), finished.load(SeqCst)),
                (Some(&fails_in_caller), 1)
            );
        }
    });
}
