//! Cuts a model's faces into triangles.

use earcut::Earcut;
use enfilade_messages::{Code, Problem, Result};
use glam::{DVec3, Vec3};

/// Ear clipping can take quadratic time, so a face that is not convex may have only so many corners.
const MAX_CONCAVE_CORNERS: usize = 10_000;

/// Appends the triangles of a face, which face the way that it does. `corners` are indices into `positions`.
pub(super) fn triangulate(corners: &[u32], positions: &[[f32; 3]], triangles: &mut Vec<u32>) -> Result<()> {
    let Some(&first) = corners.first() else { return Ok(()) };
    let position = |corner: u32| Vec3::from(positions[corner as usize]).as_dvec3();
    let normal_of = |[a, b, c]: [u32; 3]| (position(b) - position(a)).cross(position(c) - position(a));
    let fan = || corners[1..].array_windows().map(|&[b, c]| [first, b, c]);
    let normal = fan().map(normal_of).sum::<DVec3>();

    // A fan covers the face exactly unless one of its triangles is turned over.
    if !fan().any(|triangle| normal_of(triangle).dot(normal) < 0.0) {
        triangles.extend(fan().flatten());
        return Ok(());
    }
    if corners.len() > MAX_CONCAVE_CORNERS {
        let message = format!("a concave face has over {MAX_CONCAVE_CORNERS} corners; export it as triangles");
        return Err(Problem::new(Code::TooLarge, message));
    }
    let Some(normal) = normal.try_normalize() else { return Ok(()) };
    let (across, along) = normal.any_orthonormal_pair();
    let outline = corners.iter().map(|&corner| [position(corner).dot(across), position(corner).dot(along)]);
    let mut ears = Vec::<u32>::new();
    Earcut::new().earcut(outline, &[], &mut ears);
    for ear in ears.as_chunks::<3>().0 {
        let [a, b, c] = ear.map(|index| corners[index as usize]);
        triangles.extend(if normal_of([a, b, c]).dot(normal) < 0.0 { [a, c, b] } else { [a, b, c] });
    }
    Ok(())
}
