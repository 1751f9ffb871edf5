//! The host memory that a transfer touches.

use std::ops::Range;

use opencl_sys::*;

use super::Extent;

/// A call's arguments, whether live or recorded.
pub trait Arguments {
    fn number(&self, position: usize) -> u64;
    /// The first `N` numbers of a list argument.
    fn numbers<const N: usize>(&self, position: usize) -> Option<[u64; N]>;
    /// What the driver says of the image in this argument.
    fn image(&self, position: usize) -> Option<ImageKind>;
}

#[derive(Clone, Copy, Debug)]
pub struct ImageKind {
    pub object_type: u32,
    pub element_size: u64,
}

/// Rows of bytes in host memory. Every sum and product in it fits an `isize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    offset: usize,
    row_length: usize,
    rows: usize,
    slices: usize,
    row_pitch: usize,
    slice_pitch: usize,
}

impl Shape {
    pub fn linear(length: u64) -> Option<Shape> {
        Shape::rect([0; 3], [length, 1, 1], 0, 0)
    }

    /// A pitch of 0 means packed. `None` if the region is empty, overlaps itself or is too large.
    pub fn rect(
        origin: [u64; 3],
        region: [u64; 3],
        row_pitch: u64,
        slice_pitch: u64,
    ) -> Option<Shape> {
        let [row_length, rows, slices] = region;
        let row_pitch = if row_pitch == 0 {
            row_length
        } else {
            row_pitch
        };
        let slice_length = row_pitch.checked_mul(rows)?;
        let slice_pitch = if slice_pitch == 0 {
            slice_length
        } else {
            slice_pitch
        };
        if region.contains(&0)
            || row_pitch < row_length
            || (slices > 1 && slice_pitch < slice_length)
        {
            return None;
        }
        let offset = origin[2]
            .checked_mul(slice_pitch)?
            .checked_add(origin[1].checked_mul(row_pitch)?)?
            .checked_add(origin[0])?;
        let end = offset.checked_add(slice_pitch.max(slice_length).checked_mul(slices)?)?;
        isize::try_from(end).ok()?;
        let [offset, row_length, rows, slices, row_pitch, slice_pitch] =
            [offset, row_length, rows, slices, row_pitch, slice_pitch].map(|size| size as usize);
        Some(Shape {
            offset,
            row_length,
            rows,
            slices,
            row_pitch,
            slice_pitch,
        })
    }

    /// A region of an image, in pixels.
    pub fn image(
        kind: ImageKind,
        region: [u64; 3],
        row_pitch: u64,
        slice_pitch: u64,
    ) -> Option<Shape> {
        let row_length = region[0].checked_mul(kind.element_size)?;
        // The layers of a 1D array count along the second axis, but lie a slice pitch apart.
        let region = match kind.object_type {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [row_length, region[2], region[1]],
            _ => [row_length, region[1], region[2]],
        };
        Shape::rect([0; 3], region, row_pitch, slice_pitch)
    }

    /// The bytes in the rows alone, which is what a trace stores.
    pub fn packed_length(&self) -> usize {
        self.row_length * self.rows * self.slices
    }

    /// The distance from the pointer to the end of the last row.
    pub fn span(&self) -> usize {
        self.offset
            + (self.slices - 1) * self.slice_pitch
            + (self.rows - 1) * self.row_pitch
            + self.row_length
    }

    /// The span with the last row and slice padded to their pitches, all of which a driver may touch.
    pub fn padded_span(&self) -> usize {
        self.offset + self.slice_pitch.max(self.row_pitch * self.rows) * self.slices
    }

    /// Where the rows lie, in order, as one range if they are packed.
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let mut shape = *self;
        if self.span() - self.offset == self.packed_length() {
            (shape.row_length, shape.rows, shape.slices) = (self.packed_length(), 1, 1);
        }
        (0..shape.rows * shape.slices).map(move |row| {
            let start = shape.offset
                + row / shape.rows * shape.slice_pitch
                + row % shape.rows * shape.row_pitch;
            start..start + shape.row_length
        })
    }
}

impl Extent {
    /// `None` if the arguments describe no memory that a driver would accept.
    pub fn shape(self, args: &impl Arguments) -> Option<Shape> {
        let number = |position| args.number(position);
        let new_image = |format, object_type| {
            let [order, channel_type] = args.numbers(format)?;
            Some(ImageKind {
                object_type,
                element_size: element_size(order as u32, channel_type as u32)?,
            })
        };
        match self {
            Extent::Linear(size) => Shape::linear(number(size)),
            Extent::Rect {
                host_origin,
                region,
                row_pitch,
                slice_pitch,
            } => Shape::rect(
                args.numbers(host_origin)?,
                args.numbers(region)?,
                number(row_pitch),
                number(slice_pitch),
            ),
            Extent::Image {
                image,
                region,
                row_pitch,
                slice_pitch,
            } => Shape::image(
                args.image(image)?,
                args.numbers(region)?,
                number(row_pitch),
                number(slice_pitch),
            ),
            Extent::NewImage { format, desc } => {
                let [
                    object_type,
                    width,
                    height,
                    depth,
                    layers,
                    row_pitch,
                    slice_pitch,
                ] = args.numbers(desc)?;
                let region = match object_type as u32 {
                    CL_MEM_OBJECT_IMAGE1D | CL_MEM_OBJECT_IMAGE1D_BUFFER => [width, 1, 1],
                    CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, layers, 1],
                    CL_MEM_OBJECT_IMAGE2D => [width, height, 1],
                    CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, layers],
                    CL_MEM_OBJECT_IMAGE3D => [width, height, depth],
                    _ => return None,
                };
                Shape::image(
                    new_image(format, object_type as u32)?,
                    region,
                    row_pitch,
                    slice_pitch,
                )
            }
            Extent::NewImage2D {
                format,
                width,
                height,
                row_pitch,
            } => {
                let region = [number(width), number(height), 1];
                Shape::image(
                    new_image(format, CL_MEM_OBJECT_IMAGE2D)?,
                    region,
                    number(row_pitch),
                    0,
                )
            }
            Extent::NewImage3D {
                format,
                width,
                height,
                depth,
                row_pitch,
                slice_pitch,
            } => {
                let region = [width, height, depth].map(number);
                Shape::image(
                    new_image(format, CL_MEM_OBJECT_IMAGE3D)?,
                    region,
                    number(row_pitch),
                    number(slice_pitch),
                )
            }
        }
    }
}

/// The bytes in one pixel of an image format, if that is a whole number.
#[allow(non_upper_case_globals)]
pub fn element_size(order: u32, channel_type: u32) -> Option<u64> {
    let channel_size = match channel_type {
        CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => return Some(2),
        CL_UNORM_INT_101010 | CL_UNORM_INT_101010_2 | CL_UNORM_INT_2_101010_EXT => return Some(4),
        CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => 1,
        CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT => 2,
        CL_UNSIGNED_INT10X6_EXT
        | CL_UNSIGNED_INT12X4_EXT
        | CL_UNSIGNED_INT14X2_EXT
        | CL_UNORM_INT10X6_EXT
        | CL_UNORM_INT12X4_EXT
        | CL_UNORM_INT14X2_EXT => 2,
        CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => 4,
        _ => return None,
    };
    let channels = match order {
        CL_R | CL_A | CL_INTENSITY | CL_LUMINANCE | CL_DEPTH => 1,
        CL_RG | CL_RA | CL_Rx => 2,
        CL_RGB | CL_RGx | CL_sRGB => 3,
        CL_RGBA | CL_BGRA | CL_ARGB | CL_ABGR | CL_RGBx | CL_sRGBA | CL_sBGRA | CL_sRGBx => 4,
        _ => return None,
    };
    Some(channel_size * channels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rect_skips_its_origin_and_padding() {
        let shape = Shape::rect([1, 1, 0], [2, 2, 2], 4, 16).unwrap();
        assert_eq!(
            shape.rows().collect::<Vec<_>>(),
            [5..7, 9..11, 21..23, 25..27]
        );
        assert_eq!((shape.packed_length(), shape.span()), (8, 27));
    }

    #[test]
    fn layers_of_a_1d_array_lie_a_slice_pitch_apart() {
        let kind = ImageKind {
            object_type: CL_MEM_OBJECT_IMAGE1D_ARRAY,
            element_size: 4,
        };
        let shape = Shape::image(kind, [2, 2, 1], 8, 32).unwrap();
        assert_eq!(shape.rows().collect::<Vec<_>>(), [0..8, 32..40]);
    }

    #[test]
    fn sizes_that_overflow_or_overlap_have_no_shape() {
        assert_eq!(Shape::rect([0; 3], [u64::MAX / 2, 4, 1], 0, 0), None);
        assert_eq!(Shape::rect([0; 3], [8, 2, 1], 4, 0), None);
    }
}
