"""The three ways of registering two point clouds that are compared, each timed from reading the files."""

import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kiss_matcher
import numpy as np
import open3d
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Job:
    """Two point clouds, and the voxel size that the peers must be told."""

    source: Path
    target: Path
    voxel: float


@dataclass(frozen=True)
class Result:
    """A transform from the source to the target, or None for a refusal, and the CPU time that it took."""

    transform: Matrix | None
    cpu_seconds: float


def read_points(path: Path) -> Matrix:
    """Read the positions of a point cloud."""
    return np.asarray(open3d.io.read_point_cloud(str(path)).points)


def with_enfilade(job: Job) -> Result:
    """Run the `enfilade` on the PATH, with an empty cache. It is told neither the scale nor the voxel size."""
    with tempfile.TemporaryDirectory() as home:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(
            ["enfilade", "align", job.source, job.target, "--json"],
            capture_output=True,
            env=os.environ | {"ENFILADE_HOME": home},
            text=True,
            check=False,
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if not done.stdout:
        raise SystemExit(f"enfilade align failed:\n{done.stderr}")
    columns = json.loads(done.stdout)["transform"]
    transform = None if columns is None else np.reshape(columns, (4, 4)).T
    return Result(transform, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def with_open3d(job: Job) -> Result:
    """Run FPFH, RANSAC and point-to-plane ICP, all on the downsampled clouds."""
    registration = open3d.pipelines.registration
    open3d.utility.random.seed(0)
    began = time.process_time()
    source, source_features = _fpfh(job.source, job.voxel)
    target, target_features = _fpfh(job.target, job.voxel)
    inlier_distance = 1.5 * job.voxel
    rough = registration.registration_ransac_based_on_feature_matching(
        source,
        target,
        source_features,
        target_features,
        mutual_filter=True,
        max_correspondence_distance=inlier_distance,
        checkers=[
            registration.CorrespondenceCheckerBasedOnEdgeLength(0.9),
            registration.CorrespondenceCheckerBasedOnDistance(inlier_distance),
        ],
        criteria=registration.RANSACConvergenceCriteria(100_000, 0.999),
    )
    point_to_plane = registration.TransformationEstimationPointToPlane()
    refined = registration.registration_icp(source, target, job.voxel, rough.transformation, point_to_plane)
    return Result(np.array(refined.transformation), time.process_time() - began)


def _fpfh(path: Path, voxel: float) -> tuple[Any, Any]:
    neighbours = open3d.geometry.KDTreeSearchParamHybrid
    cloud = open3d.io.read_point_cloud(str(path)).voxel_down_sample(voxel)
    cloud.estimate_normals(neighbours(radius=2 * voxel, max_nn=30))
    return cloud, open3d.pipelines.registration.compute_fpfh_feature(cloud, neighbours(radius=5 * voxel, max_nn=100))


def with_kiss_matcher(job: Job) -> Result:
    """Run KISS-Matcher with its defaults, which have no ICP. A solution that it marks invalid is a refusal."""
    began = time.process_time()
    source, target = (read_points(path).astype(np.float32) for path in (job.source, job.target))
    solution = kiss_matcher.KISSMatcher(job.voxel).estimate(source, target)
    cpu_seconds = time.process_time() - began
    transform = np.eye(4)
    transform[:3, :3] = solution.rotation
    transform[:3, 3] = solution.translation
    return Result(transform if solution.valid else None, cpu_seconds)


METHODS: dict[str, Callable[[Job], Result]] = {
    "Enfilade": with_enfilade,
    "Open3D": with_open3d,
    "KISS-Matcher": with_kiss_matcher,
}
