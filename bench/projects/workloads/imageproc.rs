//! Filters, edges, distances and template matching, as a vision pipeline calls them.

mod pictures;

use image::{GenericImageView, GrayImage, Luma, Rgb};
use imageproc::contrast::{ThresholdType, equalize_histogram, threshold};
use imageproc::distance_transform::{Norm, distance_transform, euclidean_squared_distance_transform};
use imageproc::filter::{box_filter, filter, filter_clamped, gaussian_blur_f32, median_filter};
use imageproc::geometric_transformations::{Border, Interpolation, rotate_about_center};
use imageproc::integral_image::integral_image;
use imageproc::kernel::Kernel;
use imageproc::template_matching::{MatchTemplateMethod, match_template};
use pictures::{Batches, Picture};

const SHARPEN: Kernel<i32> = Kernel::new(&[0, -1, 0, -1, 5, -1, 0, -1, 0], 3, 3);
const MEAN: Kernel<f32> = Kernel::new(&[0.04; 25], 5, 5);

fn find_patch(picture: &GrayImage, method: MatchTemplateMethod) -> Picture<Luma<f32>> {
    match_template(picture, &picture.view(10, 10, 12, 12).to_image(), method)
}

fn main() {
    let gray = Batches::<Luma<u8>>::new();
    gray.job("filter, 5x5 f32, gray", |picture| -> GrayImage { filter(picture, MEAN, |sum| sum as u8) });
    gray.job("gaussian_blur_f32, sigma 2, gray", |picture| gaussian_blur_f32(picture, 2.0));
    gray.job("box_filter, radius 3", |picture| box_filter(picture, 3, 3));
    gray.job("median_filter, radius 2, gray", |picture| median_filter(picture, 2, 2));
    gray.job("sobel_gradients", imageproc::gradients::sobel_gradients);
    gray.job("canny", |picture| imageproc::edges::canny(picture, 30.0, 80.0));
    gray.job("equalize_histogram", equalize_histogram);
    gray.job("integral_image", integral_image::<_, u32>);
    gray.job("match_template, 12x12, squared errors", |picture| {
        find_patch(picture, MatchTemplateMethod::SumOfSquaredErrors)
    });
    gray.job("match_template, 12x12, normalized", |picture| {
        find_patch(picture, MatchTemplateMethod::CrossCorrelationNormalized)
    });

    let masks = gray.map(|picture| threshold(picture, 150, ThresholdType::Binary));
    masks.job("distance_transform, L1", |mask| distance_transform(mask, Norm::L1));
    masks.job("euclidean_squared_distance_transform", euclidean_squared_distance_transform);
    masks.job("dilate by 2", |mask| imageproc::morphology::dilate(mask, Norm::LInf, 2));

    let rgb = Batches::<Rgb<u8>>::new();
    rgb.job("filter_clamped, 3x3 i32, RGB", |picture| filter_clamped::<_, _, u8>(picture, SHARPEN));
    rgb.job("rotate_about_center, bilinear, RGB", |picture| {
        rotate_about_center(picture, 0.5, Interpolation::Bilinear, Border::Constant(Rgb([0; 3])))
    });
}
