//! Events under a model checker.

use shuttle::sync::mpsc;
use shuttle::thread::spawn;

use super::*;
use crate::Event;
use crate::sync::check;

#[test]
fn racing_ends_give_every_listener_one_and_the_same_outcome() {
    check(|| {
        let ((promise, done), (follower, followed)) =
            (Completion::pending(), Completion::pending());
        let (aborted, waited, (sender, told)) = (done.clone(), done.clone(), mpsc::channel());
        spawn(move || promise.complete(Ok(())));
        spawn(move || aborted.abort(Error::internal("lost")));
        let waiter = spawn(move || waited.wait());
        done.then(move |outcome| sender.send(outcome).unwrap());
        done.on_ready(follower);
        let outcome = followed.wait();
        assert_eq!(waiter.join().unwrap(), outcome);
        assert_eq!(told.iter().collect::<Vec<_>>(), [outcome]);
    });
}

#[test]
fn a_join_ends_after_all_its_members_with_the_first_error() {
    check(|| {
        let [(first, a), (second, b), (third, c)] = [(); 3].map(|()| Completion::pending());
        spawn(move || first.complete(Ok(())));
        spawn(move || drop(second));
        spawn(move || third.complete(Err(Error::internal("later"))));
        let members = [a, b, c];
        let error = Completion::all(members.clone()).wait().unwrap_err();
        assert!(
            members.iter().all(Completion::is_ready)
                && error.message().contains("dropped a promise")
        );
    });
}
