//! The operations of `image::imageops` that a thumbnailer or an editor uses most.

#[expect(dead_code, reason = "only imageproc's workload maps batches")]
mod pictures;

use image::imageops::{self, FilterType};
use image::{Rgb, Rgba, RgbaImage, buffer::ConvertBuffer};
use pictures::Batches;

const SHARPEN: [f32; 9] = [0.0, -1.0, 0.0, -1.0, 5.0, -1.0, 0.0, -1.0, 0.0];

fn main() {
    let rgb = Batches::<Rgb<u8>>::new();
    rgb.job("grayscale, RGB", imageops::grayscale);
    rgb.job("filter3x3, RGB", |picture| imageops::filter3x3(picture, &SHARPEN));
    rgb.job("thumbnail to 25%, RGB", |picture| imageops::thumbnail(picture, picture.width() / 4, picture.height() / 4));
    rgb.job("resize to 50%, Lanczos3, RGB", |picture| {
        imageops::resize(picture, picture.width() / 2, picture.height() / 2, FilterType::Lanczos3)
    });
    rgb.job("blur, sigma 2, RGB", |picture| imageops::blur(picture, 2.0));
    rgb.job("contrast, RGB", |picture| imageops::contrast(picture, 20.0));
    rgb.job("brighten, RGB", |picture| imageops::brighten(picture, 20));
    rgb.job("rotate90, RGB", imageops::rotate90);
    rgb.job("convert RGB to RGBA", |picture| -> RgbaImage { picture.convert() });

    let rgba = Batches::<Rgba<u8>>::new();
    rgba.job("resize to 150%, Triangle, RGBA", |picture| {
        imageops::resize(picture, picture.width() * 3 / 2, picture.height() * 3 / 2, FilterType::Triangle)
    });
    rgba.job("overlay, RGBA", |picture| {
        let mut bottom = picture.clone();
        imageops::overlay(&mut bottom, picture, 3, 2);
        bottom
    });
}
