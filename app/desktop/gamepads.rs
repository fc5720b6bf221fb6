//! Reads the gamepads that are plugged in.

pub(super) use devices::Gamepads;

#[cfg(any(feature = "gamepad", not(target_os = "linux")))]
mod devices {
    use enfilade_explorer::Pad;
    use gilrs::{Axis, Button, EventType, Gamepad, Gilrs};

    const BUTTONS: [Button; 16] = {
        use Button::*;
        [
            South,
            East,
            West,
            North,
            LeftTrigger,
            RightTrigger,
            LeftTrigger2,
            RightTrigger2,
            Select,
            Start,
            LeftThumb,
            RightThumb,
            DPadUp,
            DPadDown,
            DPadLeft,
            DPadRight,
        ]
    };

    /// The gamepads that are plugged in. The last to be touched is the one that counts.
    pub(in crate::desktop) struct Gamepads(Option<Gilrs>);

    impl Gamepads {
        pub(in crate::desktop) fn open() -> Self {
            Self(Gilrs::new().map_err(|error| tracing::info!("there will be no gamepads: {error}")).ok())
        }

        /// Returns a gamepad's state after each event since the last poll.
        pub(in crate::desktop) fn poll(&mut self) -> Vec<Pad> {
            let next = || {
                let gilrs = self.0.as_mut()?;
                let news = gilrs.next_event()?;
                Some(if news.event == EventType::Disconnected { Pad::default() } else { read(gilrs.gamepad(news.id)) })
            };
            std::iter::from_fn(next).collect()
        }
    }

    fn read(gamepad: Gamepad<'_>) -> Pad {
        let [x, y, yaw, pitch] = [Axis::LeftStickX, Axis::LeftStickY, Axis::RightStickX, Axis::RightStickY]
            .map(|axis| f64::from(gamepad.value(axis)));
        Pad { axes: [x, -y, yaw, -pitch], buttons: BUTTONS.map(|button| gamepad.is_pressed(button).into()).into() }
    }
}

#[cfg(not(any(feature = "gamepad", not(target_os = "linux"))))]
mod devices {
    /// A stand-in for builds without gamepad support.
    pub(in crate::desktop) struct Gamepads;

    impl Gamepads {
        pub(in crate::desktop) fn open() -> Self {
            Self
        }

        pub(in crate::desktop) fn poll(&mut self) -> Vec<enfilade_explorer::Pad> {
            Vec::new()
        }
    }
}
