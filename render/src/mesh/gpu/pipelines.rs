//! The render pipelines for meshes. All are compiled at once, so that compiling never stalls a walk.

use std::collections::BTreeMap;

use enfilade_messages::model::Vertex;
use wgpu::{
    BindGroupLayout, BindingType, BlendState, CompareFunction, RenderPipeline, TextureFormat, TextureSampleType,
    TextureViewDimension,
};

use crate::Gpu;
use crate::hyper::VERTEX_BYTES;
use crate::mesh::MAX_EXTRAPOLATION;
use crate::mesh::plan::{MeshRole, Sides};

/// How many maps a material has. Their samplers are bound after them, in the same order.
pub(super) const MAPS: usize = 5;
pub(super) const SAMPLES: u32 = 4;
pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;
/// The formats of the solid layer's colour and of its nearness.
pub(super) const MESH_LAYER: [TextureFormat; 2] = [TextureFormat::Rgba8Unorm, TextureFormat::R16Float];
/// The format that packs the resolved solid layer with the range of the transparent ones.
pub(super) const RESOLVED: TextureFormat = TextureFormat::Rgba32Uint;

const LIBRARY: &str =
    concat!(include_str!("../../portal_views.wgsl"), include_str!("light.wgsl"), include_str!("layers.wgsl"));
const GREATER: wgpu::BlendComponent = wgpu::BlendComponent {
    src_factor: wgpu::BlendFactor::One,
    dst_factor: wgpu::BlendFactor::One,
    operation: wgpu::BlendOperation::Max,
};
const KEEP_GREATER: BlendState = BlendState { color: GREATER, alpha: GREATER };
const WRITABLE: BindingType = BindingType::Buffer {
    ty: wgpu::BufferBindingType::Storage { read_only: false },
    has_dynamic_offset: false,
    min_binding_size: None,
};

/// Where vertices come from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum VertexSource {
    Mesh,
    Section,
    /// There is no vertex buffer: the shader uses the vertex index alone.
    Nothing,
}

pub(super) struct Pipelines {
    pub frame_layout: BindGroupLayout,
    pub maps_layout: BindGroupLayout,
    pub solid_layout: BindGroupLayout,
    pub transparent_layout: BindGroupLayout,
    pub samples_layout: BindGroupLayout,
    pub mesh_layers: BTreeMap<(VertexSource, MeshRole, Sides), RenderPipeline>,
    pub shadows: BTreeMap<VertexSource, RenderPipeline>,
    pub resolve: RenderPipeline,
}

impl Pipelines {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let uniform = buffer(wgpu::BufferBindingType::Uniform);
        let storage = buffer(wgpu::BufferBindingType::Storage { read_only: true });
        let texture = |sample_type, view_dimension, multisampled| BindingType::Texture {
            sample_type,
            view_dimension,
            multisampled,
        };
        let map = texture(TextureSampleType::Float { filterable: true }, TextureViewDimension::D2, false);
        let samples = texture(TextureSampleType::Float { filterable: false }, TextureViewDimension::D2, true);
        let frame_layout =
            layout(gpu, [(0, uniform), (1, storage), (2, storage), (3, storage), (4, storage), (8, uniform)]);
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let maps_and_samplers: [_; 2 * MAPS] =
            std::array::from_fn(|index| (index as u32, if index < MAPS { map } else { sampler }));
        let maps_layout = layout(gpu, maps_and_samplers);
        let shadow_maps = texture(TextureSampleType::Depth, TextureViewDimension::D2Array, false);
        let solid_layout = layout(gpu, [(0, shadow_maps)]);
        let solid_depth = texture(TextureSampleType::Depth, TextureViewDimension::D2, true);
        let transparent_layout = layout(
            gpu,
            [(0, shadow_maps), (1, solid_depth), (2, WRITABLE), (3, WRITABLE), (4, WRITABLE), (5, uniform)],
        );
        let samples_layout = layout(gpu, [(0, samples), (1, samples), (2, storage), (3, storage)]);

        let constants = format!("const MAX_EXTRAPOLATION = {MAX_EXTRAPOLATION};");
        let [from_eye, from_sun] = [false, true].map(|is_from_sun| {
            gpu.shader(
                "mesh",
                &[&format!("const IS_FROM_SUN = {is_from_sun};"), &constants, LIBRARY, include_str!("mesh.wgsl")],
            )
        });
        let kinds = [MeshRole::Solid, MeshRole::Transparent]
            .into_iter()
            .flat_map(|role| [Sides::Front, Sides::Back, Sides::Both].map(|sides| (role, sides)))
            .flat_map(|(role, sides)| [VertexSource::Mesh, VertexSource::Section].map(|source| (source, role, sides)))
            .filter(|&(source, _, sides)| source == VertexSource::Mesh || sides != Sides::Both);
        let mesh_layers =
            kinds.chain([(VertexSource::Mesh, MeshRole::Floor, Sides::Both)]).map(|(source, role, sides)| {
                let solid = PipelineDesc {
                    module: &from_eye,
                    source,
                    fragment: "paint",
                    layouts: &[&frame_layout, &maps_layout, &solid_layout],
                    targets: &[(MESH_LAYER[0], None), (MESH_LAYER[1], Some(KEEP_GREATER))],
                    depth: Some((true, CompareFunction::GreaterEqual)),
                    sides,
                    samples: SAMPLES,
                };
                let pipeline = match role {
                    MeshRole::Floor => PipelineDesc {
                        fragment: "darken",
                        targets: &MESH_LAYER.map(|format| (format, Some(KEEP_GREATER))),
                        depth: Some((false, CompareFunction::GreaterEqual)),
                        ..solid
                    }
                    .build(gpu),
                    MeshRole::Transparent => PipelineDesc {
                        fragment: "collect",
                        layouts: &[&frame_layout, &maps_layout, &transparent_layout],
                        targets: &[],
                        depth: Some((false, CompareFunction::Always)),
                        ..solid
                    }
                    .build(gpu),
                    _ => solid.build(gpu),
                };
                ((source, role, sides), pipeline)
            });
        let shadow = PipelineDesc {
            module: &from_sun,
            source: VertexSource::Mesh,
            fragment: "obstruct",
            layouts: &[&frame_layout, &maps_layout],
            targets: &[],
            depth: Some((true, CompareFunction::Less)),
            sides: Sides::Both,
            samples: 1,
        };
        let resolve = PipelineDesc {
            module: &gpu.shader("mesh layers", &[LIBRARY, include_str!("mesh_layers.wgsl")]),
            source: VertexSource::Nothing,
            fragment: "shade",
            layouts: &[&frame_layout, &samples_layout],
            targets: &[(gpu.layer_format(), None), (RESOLVED, None)],
            depth: None,
            ..shadow
        };
        let shadows = [VertexSource::Mesh, VertexSource::Section]
            .map(|source| (source, PipelineDesc { source, ..shadow }.build(gpu)))
            .into();
        let mesh_layers = mesh_layers.collect();
        let resolve = resolve.build(gpu);
        Self {
            frame_layout,
            maps_layout,
            solid_layout,
            transparent_layout,
            samples_layout,
            mesh_layers,
            shadows,
            resolve,
        }
    }
}

fn layout<const N: usize>(gpu: &Gpu, bindings: [(u32, BindingType); N]) -> BindGroupLayout {
    let entries = bindings.map(|(binding, ty)| {
        // A vertex shader may not write to a buffer.
        let visibility =
            if ty == WRITABLE { wgpu::ShaderStages::FRAGMENT } else { wgpu::ShaderStages::VERTEX_FRAGMENT };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    });
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

struct PipelineDesc<'a> {
    module: &'a wgpu::ShaderModule,
    source: VertexSource,
    fragment: &'a str,
    layouts: &'a [&'a BindGroupLayout],
    targets: &'a [(TextureFormat, Option<BlendState>)],
    /// Whether depth is written, and the depth test.
    depth: Option<(bool, CompareFunction)>,
    sides: Sides,
    samples: u32,
}

impl PipelineDesc<'_> {
    fn build(&self, gpu: &Gpu) -> RenderPipeline {
        let &Self { module, source, fragment, layouts, targets, depth, sides, samples } = self;
        let bind_group_layouts = &Vec::from_iter(layouts.iter().copied().map(Some));
        let of_mesh = wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Unorm8x4, 4 => Unorm8x4, 5 => Uint16x4, 6 => Float32x2];
        let of_section = wgpu::vertex_attr_array![0 => Float32x3, 1 => Snorm8x4, 2 => Uint32];
        let (entry_point, stride, attributes) = match source {
            VertexSource::Mesh => ("seen", size_of::<Vertex>(), &of_mesh[..]),
            VertexSource::Section => ("sliced", VERTEX_BYTES, &of_section[..]),
            VertexSource::Nothing => ("corner", 0, &[][..]),
        };
        let vertices = wgpu::VertexBufferLayout {
            array_stride: stride as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes,
        };
        let target =
            |&(format, blend)| Some(wgpu::ColorTargetState { format, blend, write_mask: wgpu::ColorWrites::ALL });
        let cull_mode = match sides {
            Sides::Front => Some(wgpu::Face::Back),
            Sides::Back => Some(wgpu::Face::Front),
            Sides::Both => None,
        };
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment),
            layout: Some(
                &gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    bind_group_layouts,
                    ..Default::default()
                }),
            ),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(entry_point),
                compilation_options: Default::default(),
                buffers: (source != VertexSource::Nothing).then_some(Some(vertices)).as_slice(),
            },
            primitive: wgpu::PrimitiveState { cull_mode, ..Default::default() },
            depth_stencil: depth.map(|(is_written, compare)| wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(is_written),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: wgpu::MultisampleState { count: samples, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options: Default::default(),
                targets: &Vec::from_iter(targets.iter().map(target)),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
