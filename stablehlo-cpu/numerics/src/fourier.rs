//! Planned Fourier transforms of rows.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use realfft::RealFftPlanner;
use rustfft::{FftDirection, FftNum, FftPlanner};

type Apply = Box<dyn Fn(&[u8], &mut [u8]) + Send + Sync>;

/// The transform of one length. An inverse one divides by that length.
pub struct Transform(Apply);

impl Transform {
    /// If the signal `is_real`, only the first half of its spectrum is stored.
    pub fn new(length: usize, inverse: bool, is_real: bool, double: bool) -> Self {
        let plan = if double { plan::<f64> } else { plan::<f32> };
        Self(plan(length, inverse, is_real))
    }

    /// Transforms each row of `input` into a row of `out`.
    pub fn apply(&self, input: &[u8], out: &mut [u8]) {
        (self.0)(input, out);
    }
}

fn plan<T: FftNum + Pod>(length: usize, inverse: bool, is_real: bool) -> Apply {
    let apply = match (is_real, inverse) {
        (false, _) => complex::<T>(length, inverse),
        (true, false) => from_real::<T>(length),
        (true, true) => to_real::<T>(length),
    };
    let Some(scale) = T::from_f64(1.0 / length as f64).filter(|_| inverse) else { return apply };
    Box::new(move |input, out| {
        apply(input, out);
        cast_slice_mut::<u8, T>(out).iter_mut().for_each(|value| *value = *value * scale);
    })
}

fn complex<T: FftNum + Pod>(length: usize, inverse: bool) -> Apply {
    let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let fft = FftPlanner::<T>::new().plan_fft(length, direction);
    Box::new(move |input, out| {
        out.copy_from_slice(input);
        fft.process(cast_slice_mut(out));
    })
}

fn from_real<T: FftNum + Pod>(length: usize) -> Apply {
    let fft = RealFftPlanner::<T>::new().plan_fft_forward(length);
    Box::new(move |input, out| {
        let (mut row, mut scratch) = (fft.make_input_vec(), fft.make_scratch_vec());
        let spectra = cast_slice_mut::<u8, Complex<T>>(out).chunks_mut(length / 2 + 1);
        for (signal, spectrum) in cast_slice::<u8, T>(input).chunks(length).zip(spectra) {
            row.copy_from_slice(signal);
            fft.process_with_scratch(&mut row, spectrum, &mut scratch).expect("the lengths fit");
        }
    })
}

fn to_real<T: FftNum + Pod>(length: usize) -> Apply {
    let fft = RealFftPlanner::<T>::new().plan_fft_inverse(length);
    Box::new(move |input, out| {
        let (mut row, mut scratch) = (fft.make_input_vec(), fft.make_scratch_vec());
        let spectra = cast_slice::<u8, Complex<T>>(input).chunks(length / 2 + 1);
        for (spectrum, signal) in spectra.zip(cast_slice_mut::<u8, T>(out).chunks_mut(length)) {
            row.copy_from_slice(spectrum);
            // These two are real in the spectrum of any real signal.
            row[0].im = T::zero();
            if length.is_multiple_of(2) {
                row[length / 2].im = T::zero();
            }
            fft.process_with_scratch(&mut row, signal, &mut scratch).expect("the lengths fit");
        }
    })
}
