//! Pictures that the interface shows for many frames.

use std::sync::Arc;

use egui::{ColorImage, Context, Id, TextureHandle, TextureOptions};
use enfilade_render::Picture;

#[derive(Clone)]
struct Uploaded {
    image: Arc<Picture>,
    texture: TextureHandle,
}

/// The texture of an image. It is uploaded when the image under this `name` changes, or the device has been lost.
pub(super) fn texture(context: &Context, name: &str, image: &Arc<Picture>) -> TextureHandle {
    let id = Id::unique(name);
    if let Some(uploaded) = context.data(|data| data.get_temp::<Uploaded>(id))
        && Arc::ptr_eq(&uploaded.image, image)
    {
        return uploaded.texture;
    }
    let size = image.size.to_array().map(|side| side as usize);
    let texels = ColorImage::from_rgb(size, image.pixels.as_flattened());
    let texture = context.load_texture(name, texels, TextureOptions::LINEAR);
    context.data_mut(|data| data.insert_temp(id, Uploaded { image: image.clone(), texture: texture.clone() }));
    texture
}
