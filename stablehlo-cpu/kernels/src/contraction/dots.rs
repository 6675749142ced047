//! Products with few columns whose terms are contiguous in both operands.

use super::Contraction;
use super::output::Output;
use super::vector::Scalar;
use crate::Threads;
use crate::simd::vectorised;

/// Partial sums of this many terms are added in double precision, which bounds the error.
const BLOCK: usize = 4096;

pub(super) fn run<T: Scalar>(
    shape: &Contraction,
    a: &[T],
    b: &[T],
    out: &Output<T>,
    threads: Threads,
) {
    let [batches, m, n, k] = shape.sizes;
    let share = threads.share(batches * m);
    threads.for_each((0..batches * m).step_by(share), |first| {
        vectorised(
            #[inline(always)]
            |fma| {
                let (mut batch, mut row) = (first / m, first % m);
                for _ in first..(first + share).min(batches * m) {
                    for column in 0..n {
                        let [in_a, in_b, in_out] = shape.corner(batch, row, column);
                        let (a, b) = (&a[in_a as usize..][..k], &b[in_b as usize..][..k]);
                        let mut sum = 0.0;
                        for (a, b) in a.chunks(BLOCK).zip(b.chunks(BLOCK)) {
                            sum += dot(a, b, fma).into();
                        }
                        #[allow(unsafe_code)]
                        // SAFETY: the offset was checked, and no other sum has it.
                        unsafe {
                            out.at(in_out).write(T::of(sum));
                        }
                    }
                    (batch, row) = if row + 1 == m { (batch + 1, 0) } else { (batch, row + 1) };
                }
            },
        );
    });
}

#[inline(always)]
fn dot<T: Scalar>(a: &[T], b: &[T], fma: bool) -> T {
    let ((a_parts, a_rest), (b_parts, b_rest)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    let mut lanes = [T::of(0.0); 32];
    for (a, b) in a_parts.iter().zip(b_parts) {
        for lane in 0..32 {
            lanes[lane] = a[lane].times_plus(b[lane], lanes[lane], fma);
        }
    }
    // Hiding the sums keeps the compiler from fitting the loop's vectors to the steps below.
    let lanes = std::hint::black_box(&lanes);
    let part = |n: usize| (lanes[n] + lanes[n + 8]) + (lanes[n + 16] + lanes[n + 24]);
    let mut sum =
        ((part(0) + part(4)) + (part(2) + part(6))) + ((part(1) + part(5)) + (part(3) + part(7)));
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        sum = a.times_plus(b, sum, fma);
    }
    sum
}
