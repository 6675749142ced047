//! The dimension numbers and the window of a convolution.

use std::sync::Arc;

use super::regions::Draft;
use super::state::Parser;
use crate::attribute::{Attribute, Attributes};
use crate::error::Result;
use crate::literal::Literal;
use crate::text::syntax::{CONVOLUTION_LAYOUTS, ConvolutionLayout};

impl Parser<'_> {
    /// `(%lhs, %rhs) dim_numbers = ..., window = {...}`.
    pub(super) fn convolution(&mut self, draft: &mut Draft) -> Result<()> {
        draft.operands = self.list("()", Self::operand)?;
        self.expect_key("dim_numbers")?;
        draft.set("dimension_numbers", self.convolution_dimensions()?);
        self.expect(",")?;
        self.expect_key("window")?;
        self.list("{}", |p| {
            let name = match p.peek_word() {
                "stride" => "window_strides",
                "pad" => "padding",
                "lhs_dilate" => "lhs_dilation",
                "rhs_dilate" => "rhs_dilation",
                "reverse" => "window_reversal",
                _ => return Err(p.expected("stride, pad, lhs_dilate, rhs_dilate or reverse")),
            };
            p.expect_key(p.peek_word())?;
            draft.set(name, if name == "padding" { p.padding()? } else { p.attribute()? });
            Ok(())
        })?;
        Ok(())
    }

    fn padding(&mut self) -> Result<Attribute> {
        let pairs = self.list("[]", |p| {
            p.within("[]", |p| {
                let low: i64 = p.integer()?;
                p.expect(",")?;
                Ok([low, p.integer()?])
            })
        })?;
        Ok(Literal::from_slice([pairs.len(), 2], pairs.as_flattened())?.into())
    }

    /// `[b, 0, f]x[0, i, o]->[b, 0, f]`, or `raw` and the fields by name.
    pub(super) fn convolution_dimensions(&mut self) -> Result<Attribute> {
        let mut fields = Attributes::new();
        if self.eat_word("raw") {
            self.separated(|p| p.entry(&mut fields))?;
        } else {
            for layout in &CONVOLUTION_LAYOUTS {
                self.expect(layout.prefix)?;
                self.convolution_layout(layout, &mut fields)?;
            }
        }
        Ok(Attribute::Record("stablehlo.conv".into(), Arc::new(fields)))
    }

    fn convolution_layout(
        &mut self,
        layout: &ConvolutionLayout,
        fields: &mut Attributes,
    ) -> Result<()> {
        let start = self.position;
        let labels = self.list("[]", |p| {
            if p.peek_word().is_empty() { p.number() } else { p.word("a letter") }
        })?;
        let [(first, _), (second, _)] = layout.lettered;
        let malformed = || {
            let message =
                format!("expected `{first}`, `{second}` and the numbers from 0 up, once each");
            self.error_at(start, message)
        };
        for (letter, field) in layout.lettered {
            let dim = labels.iter().position(|&label| label == letter).ok_or_else(malformed)?;
            fields.insert(field.to_owned(), (dim as i64).into());
        }
        let mut spatial: Vec<(usize, i64)> = labels
            .iter()
            .zip(0..)
            .filter_map(|(label, dim)| Some((label.parse().ok()?, dim)))
            .collect();
        spatial.sort_unstable();
        if !spatial.iter().map(|&(number, _)| number).eq(0..labels.len() - 2) {
            return Err(malformed());
        }
        fields.insert(
            layout.spatial.to_owned(),
            Attribute::array(spatial.iter().map(|&(_, dim)| dim)),
        );
        Ok(())
    }
}
