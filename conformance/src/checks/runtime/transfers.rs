//! Round trips, by element type, size and stride pattern.

use crate::array::ElementType::{Bf16, C128, F32, F64, I1, I4, I32, U8, U32};
use crate::array::{Array, ElementType, Shape};
use crate::checks::fixtures::holds;
use crate::context::Context;
use crate::host::{HostMemory, Semantics, Upload};
use crate::outcome::{Outcome, same};
use crate::suite::Suite;

pub fn types(suite: &mut Suite) {
    for &element in ElementType::ALL {
        let (name, optional) = (element.name(), ![I1, I32, U32, F32].contains(&element));
        for (variant, manner) in
            [("strided", "with explicit strides"), ("dense", "without strides")]
        {
            let rule = format!("Every bit of an array of {name}, sent {manner}, comes back.");
            suite.header(format!("{name}.{variant}"), rule).optional_if(optional).run(move |cx| {
                cx.knows_type(element)?;
                // An odd count, since packed types fill a last byte only in part.
                for dims in [&[7, 137][..], &[]] {
                    let array = Array::noise(element, dims, 7).with_special_patterns();
                    let mut upload = Upload::new(&array, cx.device()?);
                    upload.strides.retain(|_| variant == "strided");
                    let buffer = upload.finish()?;
                    holds(&buffer, &array)?;
                    same(
                        "the size that a download needs",
                        buffer.download_size()?,
                        array.bytes.len(),
                    )?;
                }
                Ok(())
            });
        }
    }
}

pub fn sizes(suite: &mut Suite) {
    let cases: [(&str, &[i64]); 11] = [
        ("scalar", &[]),
        ("empty", &[0]),
        ("empty_inner", &[2, 0]),
        ("empty_outer", &[0, 3, 4]),
        ("one", &[1]),
        ("ones", &[1, 1, 1, 1]),
        ("odd", &[3, 129, 7]),
        ("rank_8", &[2, 1, 3, 2, 1, 2, 3, 2]),
        ("over_64_kib", &[16_385]),
        ("over_1_mib", &[257, 1021]),
        ("over_64_mib", &[4099, 4099]),
    ];
    for (name, dims) in cases {
        let rule = format!("An i32 array of dimensions {dims:?} comes back unchanged.");
        suite.header(name, rule).run(move |cx| {
            let array = Array::noise(I32, dims, 3);
            holds(&cx.device()?.upload(&array)?, &array)
        });
    }
    suite.header("every_length", "Byte arrays of each length up to 130 come back.").optional().run(
        |cx| {
            (0..=130).try_for_each(|length| {
                let array = Array::noise(U8, &[length], length as u64);
                holds(&cx.device()?.upload(&array)?, &array)
            })
        },
    );
}

/// A view of a host array: its first element, its dimensions and its strides, counted in elements.
struct View(i64, &'static [i64], &'static [i64]);

pub fn strides(suite: &mut Suite) {
    let cases = [
        ("transposed", "that is transposed", View(0, &[5, 3], &[1, 5])),
        ("transposed_square", "that is square and transposed", View(0, &[4, 4], &[1, 4])),
        ("permuted", "with three axes permuted", View(0, &[4, 2, 3], &[1, 12, 4])),
        ("padded_rows", "with gaps between its rows", View(2, &[3, 4], &[7, 1])),
        ("every_other", "of every other element", View(1, &[3, 4], &[16, 2])),
        ("reversed", "with a negative stride", View(9, &[10], &[-1])),
        ("reversed_rows", "with its rows reversed", View(10, &[3, 5], &[-5, 1])),
        ("reversed_both", "with both axes reversed", View(14, &[3, 5], &[-5, -1])),
        ("broadcast_row", "that repeats a row by a zero stride", View(0, &[4, 5], &[0, 1])),
        ("broadcast_scalar", "that repeats one element", View(3, &[3, 2], &[0, 0])),
        ("overlapping", "whose rows overlap", View(0, &[6, 3], &[1, 1])),
        ("unit_axis", "with any stride on an axis of length 1", View(0, &[3, 1, 2], &[2, 999, 1])),
        ("empty", "that is empty and transposed", View(0, &[0, 3], &[1, 0])),
        ("large_transposed", "that is large and transposed", View(0, &[131, 257], &[1, 131])),
    ];
    for (name, manner, view) in cases {
        let rule = format!("A view {manner} arrives as the host sees it.");
        suite.header(name, rule).run(move |cx| upload_view(cx, F32, &view));
    }
    for element in [I4, U8, Bf16, F64, C128] {
        let name = element.name();
        let rule = format!("A transposed and reversed view of {name} arrives as the host sees it.");
        let view = View(4, &[5, 3], &[-1, 5]);
        suite
            .header(format!("of_{name}"), rule)
            .optional()
            .run(move |cx| upload_view(cx, element, &view));
    }
}

fn upload_view(cx: &Context, element: ElementType, &View(first, dims, strides): &View) -> Outcome {
    let shape = Shape::new(element, dims);
    let place = |position| {
        let steps = shape.coordinates(position).into_iter().zip(strides);
        steps.fold(first, |place, (index, stride)| place + index * stride) as usize
    };
    let length = (0..shape.count()).map(place).max().map_or(1, |last| last + 1);
    let base = Array::noise(element, &[length as i64], 11);
    let bytes =
        (0..shape.count()).flat_map(|position| base.element(place(position))).copied().collect();
    let expected = Array { shape: shape.clone(), bytes };
    let size = element.byte_size();
    // Plugins often have one path that copies and another that may share the memory.
    for semantics in [Semantics::kImmutableOnlyDuringCall, Semantics::kImmutableZeroCopy] {
        let upload = Upload {
            source: HostMemory::holding(&base.bytes),
            offset: first as usize * size,
            strides: strides.iter().map(|stride| stride * size as i64).collect(),
            semantics,
            ..Upload::new(&expected, cx.device()?)
        };
        holds(&upload.start()?.0, &expected)?;
    }
    Ok(())
}
