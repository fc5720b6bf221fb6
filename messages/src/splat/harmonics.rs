//! The real spherical harmonics that colour a splat by the direction it is seen from.

use glam::Vec3;

/// The degree-0 basis function.
pub const SH_C0: f32 = 0.282_094_8;

/// How many higher coefficients, each an RGB triple, a splat of this degree has.
pub const fn sh_count(degree: u8) -> usize {
    let bands = degree as usize + 1;
    bands * bands - 1
}

/// The basis functions of degrees 1 to 3, for the unit vector from the camera to a splat in the file frame.
pub fn sh_basis(Vec3 { x, y, z }: Vec3) -> [f32; 15] {
    let xx = x * x;
    let yy = y * y;
    let zz = z * z;
    [
        -0.488_602_5 * y,
        0.488_602_5 * z,
        -0.488_602_5 * x,
        1.092_548_4 * x * y,
        -1.092_548_4 * y * z,
        0.315_391_57 * (2.0 * zz - xx - yy),
        -1.092_548_4 * x * z,
        0.546_274_2 * (xx - yy),
        -0.590_043_6 * y * (3.0 * xx - yy),
        2.890_611_4 * x * y * z,
        -0.457_045_8 * y * (4.0 * zz - xx - yy),
        0.373_176_33 * z * (2.0 * zz - 3.0 * xx - 3.0 * yy),
        -0.457_045_8 * x * (4.0 * zz - xx - yy),
        1.445_305_7 * z * (xx - yy),
        -0.590_043_6 * x * (xx - 3.0 * yy),
    ]
}
