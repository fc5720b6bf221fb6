//! The winit event loop. It passes keys and the mouse to the explorer, decides when to draw, and recovers from a lost
//! graphics device.

use std::sync::Arc;
use std::time::{Duration, Instant};

use enfilade_explorer::state_report::FrameOutcome;
use enfilade_explorer::{Explorer, WindowRequest};
use enfilade_messages::Result;
use glam::DVec2;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::{DeviceEvent, DeviceId, KeyEvent, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::keyboard::{KeyCode, ModifiersState, PhysicalKey};
use winit::window::{CursorGrabMode, Fullscreen, Window, WindowId};

use super::devices::Devices;
use super::display::Display;
use super::keys::{key_code, mouse_button};
use super::no_window;
use super::state_report_file::StateReportFile;
use crate::headless_renderer::{RendererArgs, instance_options};
use crate::output::Warnings;

/// How often the explorer is advanced while its window is hidden.
const HIDDEN_POLL: Duration = Duration::from_millis(250);
/// The explorer gives up after this many device failures with no good frame between them.
const MAX_RECOVERIES: u32 = 5;

/// What must be done before the process ends, such as storing progress.
pub(super) type Finish<'a> = Box<dyn FnOnce() -> Result<()> + 'a>;

pub(super) struct App<'a> {
    explorer: Explorer,
    devices: Devices,
    warnings: Warnings,
    report_file: Option<StateReportFile>,
    finish: Option<Finish<'a>>,
    renderer_args: RendererArgs,
    display: Option<Display>,
    window: Option<(Arc<Window>, wgpu::Instance)>,
    result: Result<()>,
    recoveries: u32,
    last_frame: Instant,
    /// Whether input has come since the last frame.
    has_input: bool,
    /// Whether the next redraw is one that we asked for. One that the system asks for must be presented.
    has_requested_redraw: bool,
    is_occluded: bool,
    title: String,
    modifiers: ModifiersState,
    is_control_down: bool,
    cursor: DVec2,
}

impl<'a> App<'a> {
    pub(super) fn new(
        mut explorer: Explorer,
        devices: Devices,
        renderer_args: RendererArgs,
        report_file: Option<StateReportFile>,
        finish: Finish<'a>,
    ) -> Self {
        if report_file.is_some() {
            explorer.start_state_reports();
        }
        Self {
            explorer,
            devices,
            warnings: Warnings::default(),
            report_file,
            finish: Some(finish),
            renderer_args,
            display: None,
            window: None,
            result: Ok(()),
            recoveries: 0,
            last_frame: Instant::now(),
            has_input: true,
            has_requested_redraw: false,
            is_occluded: false,
            title: String::new(),
            modifiers: ModifiersState::empty(),
            is_control_down: false,
            cursor: DVec2::ZERO,
        }
    }

    /// Runs the finishing work if it has not run, and returns the first error.
    pub(super) fn into_result(mut self) -> Result<()> {
        self.finish();
        self.result
    }

    fn finish(&mut self) {
        if let Some(finish) = self.finish.take() {
            self.result = self.result.clone().and(finish());
        }
    }

    fn open_window(&mut self, event_loop: &ActiveEventLoop) -> Result<()> {
        let attributes =
            Window::default_attributes().with_title("Enfilade").with_inner_size(LogicalSize::new(1280, 720));
        let window = Arc::new(
            event_loop.create_window(attributes.with_min_inner_size(LogicalSize::new(320, 240))).map_err(no_window)?,
        );
        let descriptor = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(event_loop.owned_display_handle()));
        self.window = Some((window, wgpu::Instance::new(instance_options(descriptor))));
        self.open_display()
    }

    fn open_display(&mut self) -> Result<()> {
        // A window can have only one surface at a time.
        self.display = None;
        if let Some((window, instance)) = &self.window {
            let display = Display::new(instance, window.clone(), &self.renderer_args, &self.explorer)?;
            let display = self.display.insert(display);
            self.explorer.on_device_opened(display.gpu.adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu);
        }
        Ok(())
    }

    /// Whether keys belong to a text field, the console or an open drop-down list.
    fn is_typing(&self) -> bool {
        let has_keys = |context: &egui::Context| context.text_edit_focused() || egui::Popup::is_any_open(context);
        self.display.as_ref().is_some_and(|it| has_keys(it.input.egui_ctx())) || self.explorer.is_console_open()
    }

    fn is_for_interface(&self, event: &WindowEvent) -> bool {
        match event {
            // Otherwise Tab would give a button the focus, and the button would take every key.
            WindowEvent::KeyboardInput { event, .. } => self.is_typing() || !event.state.is_pressed(),
            // The interface must not react to a captured pointer, but must see the end of the click that captured it.
            WindowEvent::MouseInput { state, .. } => !self.explorer.has_mouse() || !state.is_pressed(),
            WindowEvent::CursorMoved { .. } | WindowEvent::MouseWheel { .. } => !self.explorer.has_mouse(),
            _ => true,
        }
    }

    fn is_hidden(&self, window: &Window) -> bool {
        let size = window.inner_size();
        self.is_occluded || window.is_minimized() == Some(true) || size.width == 0 || size.height == 0
    }

    /// Advances the explorer, and prints and plays what has happened meanwhile.
    fn advance(&mut self, secs: f64) {
        let device_input = self.devices.poll(&self.explorer, secs);
        let events = self.explorer.advance(secs, device_input);
        self.devices.play(&self.explorer, &events);
        for event in &events {
            self.warnings.on_event(event, self.explorer.snapshot());
        }
    }

    /// Writes a state report, if reports have been asked for.
    fn report_state(&mut self, frame: FrameOutcome) -> Result<()> {
        match &mut self.report_file {
            Some(file) => file.append(&self.explorer.take_state_report(frame)),
            None => Ok(()),
        }
    }

    fn redraw(&mut self, window: &Window) -> Result<()> {
        let secs = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().as_secs_f64();
        let had_input = std::mem::take(&mut self.has_input);
        let was_requested = std::mem::take(&mut self.has_requested_redraw);
        let must_present = had_input || !was_requested;
        self.advance(secs);
        self.explorer.health()?;
        let title = self.explorer.title();
        if title != self.title {
            window.set_title(&title);
            self.title = title;
        }
        if self.explorer.must_free_mouse() {
            self.capture_mouse(window, false);
        }

        let drawn = match &mut self.display {
            Some(display) => display.draw(&mut self.explorer, must_present).inspect(|_| self.recoveries = 0),
            None => self.open_display().map(|()| FrameOutcome::Unavailable),
        };
        self.explorer.note_frame(self.last_frame.elapsed(), secs);
        self.report_state(*drawn.as_ref().unwrap_or(&FrameOutcome::Unavailable))?;
        drawn.map(drop).or_else(|problem| {
            self.display = None;
            self.recoveries += 1;
            if self.recoveries > MAX_RECOVERIES {
                return Err(problem);
            }
            tracing::warn!("{}; starting the renderer again", problem.message);
            // A driver that is resetting needs a moment.
            std::thread::sleep(HIDDEN_POLL * (self.recoveries - 1));
            Ok(())
        })
    }

    fn capture_mouse(&mut self, window: &Window, is_wanted: bool) {
        // X11 cannot lock the pointer, and macOS cannot confine it.
        let modes: &[_] =
            if is_wanted { &[CursorGrabMode::Locked, CursorGrabMode::Confined] } else { &[CursorGrabMode::None] };
        let has_mouse = modes.iter().any(|&mode| window.set_cursor_grab(mode).is_ok()) && is_wanted;
        self.explorer.set_has_mouse(has_mouse);
        window.set_cursor_visible(!has_mouse);
    }

    fn grant(&mut self, window: &Window, request: WindowRequest) {
        match request {
            WindowRequest::CaptureMouse => self.capture_mouse(window, true),
            WindowRequest::FreeMouse => self.capture_mouse(window, false),
            WindowRequest::ToggleFullscreen => {
                window.set_fullscreen(window.fullscreen().is_none().then_some(Fullscreen::Borderless(None)))
            }
            WindowRequest::LoseDevice => {
                if let Some(display) = &self.display {
                    display.gpu.device.destroy();
                }
            }
        }
    }

    fn key(&mut self, event_loop: &ActiveEventLoop, window: &Window, event: &KeyEvent, is_typing: bool) {
        let PhysicalKey::Code(key) = event.physical_key else { return };
        // The modifiers' state comes in events of its own, which after a slow frame may be ahead of the keys'.
        if let KeyCode::ControlLeft | KeyCode::ControlRight = key {
            self.is_control_down = event.state.is_pressed();
        }
        let is_chord = self.is_control_down || self.modifiers.control_key() || self.modifiers.super_key();
        if is_chord && event.state.is_pressed() && event.logical_key == "q" {
            return event_loop.exit();
        }
        if is_chord
            && event.state.is_pressed()
            && let Some(letter) = event.logical_key.to_text()
        {
            self.explorer.on_chord(letter, self.modifiers.shift_key(), is_typing);
        }
        let ends_line = matches!(key, KeyCode::Enter | KeyCode::NumpadEnter | KeyCode::Escape);
        if ends_line && event.state.is_pressed() && self.explorer.is_console_open() {
            // The console closes now, so that a key that comes before the next frame is not typed into it.
            let drawn = self.redraw(window);
            return self.end_if_failed(event_loop, drawn);
        }
        let is_down = event.state.is_pressed() && !is_chord && !is_typing;
        if let Some(request) = self.explorer.on_key(key_code(key), is_down, event.repeat) {
            self.grant(window, request);
        }
    }

    fn move_pointer(&mut self, window: &Window, to: DVec2) {
        let moved = to - std::mem::replace(&mut self.cursor, to);
        self.explorer.on_pointer_moved(moved / f64::from(window.inner_size().height.max(1)));
    }

    fn end_if_failed(&mut self, event_loop: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() {
            self.result = result;
            event_loop.exit();
        }
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window.is_none() {
            let opened = self.open_window(event_loop);
            self.end_if_failed(event_loop, opened);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some((window, _)) = self.window.clone() else { return };
        let is_for_interface = self.is_for_interface(&event);
        let interface = self.display.as_mut().filter(|_| is_for_interface);
        let is_consumed = interface.is_some_and(|display| display.input.on_window_event(&window, &event).consumed);
        self.has_input |= event != WindowEvent::RedrawRequested;
        match event {
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::RedrawRequested if !self.is_hidden(&window) => {
                let drawn = self.redraw(&window);
                self.end_if_failed(event_loop, drawn);
            }
            WindowEvent::Occluded(is_occluded) => self.is_occluded = is_occluded,
            WindowEvent::Focused(true) => self.explorer.on_focus(true),
            WindowEvent::Focused(false) => {
                self.explorer.on_focus(false);
                self.is_control_down = false;
                // Wayland sends a hidden window no more frames, so the visitor is stopped now.
                self.advance(0.0);
                self.capture_mouse(&window, false);
            }
            WindowEvent::DroppedFile(path) => self.explorer.on_file_dropped(&path.to_string_lossy()),
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                self.key(event_loop, &window, &event, is_consumed || self.is_typing())
            }
            WindowEvent::MouseInput { state, button, .. } => {
                let held = (state.is_pressed() && !is_consumed).then_some(mouse_button(button));
                if let Some(request) = self.explorer.on_mouse_button(held) {
                    self.grant(&window, request);
                }
            }
            WindowEvent::CursorMoved { position, .. } => self.move_pointer(&window, DVec2::new(position.x, position.y)),
            WindowEvent::MouseWheel { delta, .. } if !is_consumed => {
                let points = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => f64::from(lines) * Explorer::POINTS_PER_NOTCH,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y,
                };
                self.explorer.on_wheel(points);
            }
            _ => {}
        }
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let DeviceEvent::MouseMotion { delta } = event
            && self.explorer.has_mouse()
        {
            self.explorer.on_mouse_motion(delta.into());
            self.has_input = true;
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some((window, _)) = &self.window else { return };
        if self.is_hidden(window) {
            // A hidden window gets no key releases, so the visitor is stopped.
            self.explorer.release_keys();
            self.advance(HIDDEN_POLL.as_secs_f64());
            let frame = if self.is_occluded { FrameOutcome::Occluded } else { FrameOutcome::Unavailable };
            let reported = self.report_state(frame);
            self.end_if_failed(event_loop, reported);
            return event_loop.set_control_flow(ControlFlow::wait_duration(HIDDEN_POLL));
        }
        let mut due = self.last_frame
            + self.display.as_ref().map_or(Duration::ZERO, |display| display.frame_interval(&self.explorer));
        if self.has_input || Instant::now() >= due {
            self.has_requested_redraw = true;
            window.request_redraw();
            // Wayland holds a redraw back until the compositor wants one, and that must not be polled for.
            due = Instant::now() + HIDDEN_POLL;
        }
        event_loop.set_control_flow(ControlFlow::WaitUntil(due));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.explorer.save_settings();
        // A surface must go before the connection to the display server does.
        self.display = None;
        self.window = None;
        // After Cmd+Q or Quit in the Dock, macOS ends the process as soon as this returns.
        self.finish();
    }
}
