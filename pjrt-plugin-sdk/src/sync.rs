//! The locks of the code that is model-checked: in unit tests, those of a scheduler that tries
//! their orders.

#[cfg(not(test))]
pub(crate) use parking_lot::{Condvar, Mutex};

#[cfg(test)]
pub(crate) use self::modelled::{Condvar, Mutex, check};

#[cfg(test)]
mod modelled {
    use std::ops::{Deref, DerefMut};
    use std::time::Instant;

    use shuttle::scheduler::{PctScheduler, RandomScheduler};
    use shuttle::{Config, Runner};

    /// Runs a test under many seeded schedules. A deadlock fails it.
    pub(crate) fn check(test: fn()) {
        Runner::new(RandomScheduler::new_from_seed(1, 2000), Config::new()).run(test);
        Runner::new(PctScheduler::new_from_seed(1, 3, 2000), Config::new()).run(test);
    }

    #[derive(Default)]
    pub(crate) struct Mutex<T>(shuttle::sync::Mutex<T>);

    /// Empty only during a wait.
    pub(crate) struct Guard<'a, T>(Option<shuttle::sync::MutexGuard<'a, T>>);

    #[derive(Default)]
    pub(crate) struct Condvar(shuttle::sync::Condvar);

    impl<T> Mutex<T> {
        pub(crate) fn lock(&self) -> Guard<'_, T> {
            Guard(Some(self.0.lock().unwrap()))
        }
    }

    impl<T> Deref for Guard<'_, T> {
        type Target = T;

        fn deref(&self) -> &T {
            self.0.as_ref().unwrap()
        }
    }

    impl<T> DerefMut for Guard<'_, T> {
        fn deref_mut(&mut self) -> &mut T {
            self.0.as_mut().unwrap()
        }
    }

    impl Condvar {
        pub(crate) fn wait<T>(&self, guard: &mut Guard<T>) {
            guard.0 = Some(self.0.wait(guard.0.take().unwrap()).unwrap());
        }

        /// No time passes in the model, so needing the deadline shows as a deadlock.
        pub(crate) fn wait_until<T>(&self, guard: &mut Guard<T>, _: Instant) -> bool {
            self.wait(guard);
            false
        }

        pub(crate) fn notify_all(&self) {
            self.0.notify_all();
        }
    }
}
