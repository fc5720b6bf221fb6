// The greatest of a pixel's samples. A texture of one pixel stands for a blank one of any size.
fn greatest_at(samples: texture_multisampled_2d<f32>, pixel: vec2u) -> f32 {
    let at = min(pixel, textureDimensions(samples) - 1u);
    let first = max(textureLoad(samples, at, 0).x, textureLoad(samples, at, 1).x);
    return max(first, max(textureLoad(samples, at, 2).x, textureLoad(samples, at, 3).x));
}
