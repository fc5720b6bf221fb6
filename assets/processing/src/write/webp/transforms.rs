//! Chooses and applies a band's predictor and colour transform, which leave residuals that take fewer bits.

use std::ops::Range;

use super::huffman::entropy;
use super::{Image, Pixel};

const BLACK: Pixel = [0, 0, 0, 255];
/// A colour transform's multiplier of one.
const UNIT: u8 = 32;

/// What a pixel is guessed to be. The numbers are WebP's.
#[derive(Clone, Copy)]
pub(super) enum Predictor {
    Black = 0,
    Left = 1,
    Top = 2,
    /// The mean of the pixels to the left and above.
    Mean = 7,
    /// The sum of those two, less the pixel between them.
    Gradient = 12,
}

/// The residuals of some rows, and the transforms that gave them, each as a pixel of that transform's image.
pub(super) struct Band {
    pub residuals: Vec<Pixel>,
    pub predictor: Pixel,
    pub colour_transform: Pixel,
    cost: f32,
}

impl Band {
    /// Transforms some rows with the best of `predictors`.
    pub(super) fn new(image: Image<'_>, rows: Range<usize>, predictors: &[Predictor]) -> Self {
        let trials = predictors.iter().map(|&predictor| Self::predicted(image, rows.clone(), predictor));
        let mut band = trials.min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("there is a predictor");
        let [red_to_blue, green_to_blue, green_to_red, _] = band.colour_transform.map(|factor| factor / UNIT);
        for pixel in &mut band.residuals {
            let [red, green, blue, _] = *pixel;
            pixel[0] = red.wrapping_sub(green * green_to_red);
            pixel[2] = blue.wrapping_sub(green * green_to_blue).wrapping_sub(red * red_to_blue);
        }
        band
    }

    /// Applies a predictor, and chooses a colour transform without applying it.
    fn predicted(image: Image<'_>, rows: Range<usize>, predictor: Predictor) -> Self {
        let residuals = residuals(image, rows, predictor);
        let mut counts = [[0; 256]; 7];
        for &[red, green, blue, alpha] in &residuals {
            let values =
                [green, alpha, red, red.wrapping_sub(green), blue, blue.wrapping_sub(green), blue.wrapping_sub(red)];
            for (counts, value) in counts.iter_mut().zip(values) {
                counts[usize::from(value)] += 1;
            }
        }
        let [green, alpha, red, red_less_green, blue, blue_less_green, blue_less_red] = counts.map(|it| entropy(&it));
        let best_blue = blue.min(blue_less_green).min(blue_less_red);
        let green_to_red = red_less_green < red;
        let green_to_blue = best_blue < blue && best_blue == blue_less_green;
        let red_to_blue = best_blue < blue && !green_to_blue;
        let factor = |is_used: bool| UNIT * u8::from(is_used);
        Self {
            residuals,
            predictor: [0, predictor as u8, 0, 255],
            colour_transform: [factor(red_to_blue), factor(green_to_blue), factor(green_to_red), 255],
            cost: green + alpha + red.min(red_less_green) + best_blue,
        }
    }
}

fn residuals(Image { pixels, width }: Image<'_>, rows: Range<usize>, predictor: Predictor) -> Vec<Pixel> {
    let mut residuals = Vec::with_capacity(rows.len() * width);
    for y in rows {
        let row = &pixels[y * width..][..width];
        // Whatever the predictor, the first row is predicted from the left, and the first column from above.
        let above = if y == 0 { row } else { &pixels[(y - 1) * width..][..width] };
        residuals.push(difference(row[0], if y == 0 { BLACK } else { above[0] }));
        let pairs = row.windows(2).zip(above.windows(2));
        match if y == 0 { Predictor::Left } else { predictor } {
            Predictor::Black => residuals.extend(row[1..].iter().map(|&pixel| difference(pixel, BLACK))),
            Predictor::Left => residuals.extend(pairs.map(|(own, _)| difference(own[1], own[0]))),
            Predictor::Top => residuals.extend(pairs.map(|(own, top)| difference(own[1], top[1]))),
            Predictor::Mean => residuals.extend(
                pairs.map(|(own, top)| difference(own[1], std::array::from_fn(|c| own[0][c].midpoint(top[1][c])))),
            ),
            Predictor::Gradient => residuals.extend(pairs.map(|(own, top)| {
                let sum = |c: usize| i16::from(own[0][c]) + i16::from(top[1][c]) - i16::from(top[0][c]);
                difference(own[1], std::array::from_fn(|c| sum(c).clamp(0, 255) as u8))
            })),
        }
    }
    residuals
}

#[inline]
fn difference(pixel: Pixel, guess: Pixel) -> Pixel {
    std::array::from_fn(|channel| pixel[channel].wrapping_sub(guess[channel]))
}
