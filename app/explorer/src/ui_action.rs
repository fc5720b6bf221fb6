//! `UiAction`, by which a panel or a prompt asks the explorer to do something.

use enfilade_assets::Answer;
use enfilade_messages::definition::{Overrides, Target};
use enfilade_messages::fault::Fault;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Request;
use glam::DVec3;

use crate::input::Action;
use crate::panels::{Adjustment, Tab};
use crate::settings::Settings;

/// What a click in the interface does. `Explorer::perform` carries it out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum UiAction {
    /// Does what a key would.
    Act(Action),
    Travel(Request),
    Open(Target),
    CancelOpen,
    /// Tries again whatever has failed to load: the world last asked for, and this one's neighbours.
    Retry,
    /// Hides the failure of the world last asked for.
    Dismiss,
    ShowWorlds,
    ShowTab(Tab),
    /// Closes the menu, and goes back to the spawn.
    LeaveMenuForSpawn,
    /// Takes the choice with this number, counted from 0 among all that are on the screen.
    Choose(usize),
    /// Takes the choice with this number in an object's window.
    AnswerWindow(usize),
    /// Closes an object's window.
    CloseWindow,
    /// Closes the console, and sends its line as chat or runs it as a command.
    EnterLine,
    CloseConsole,
    /// Takes the ruler's next end, or no end for a click that has hit nothing.
    Measure(Option<DVec3>),
    /// Walks to a point of the visitor's space.
    WalkTo(DVec3),
    /// Walks to what is seen in a direction.
    WalkTowards(DVec3),
    AnswerQuestion(Answer),
    DismissQuestion,
    /// Tries an answer to the question of scale.
    TryScale(f64),
    /// Moves the person who is shown for scale to a point that is seen from an eye.
    MovePerson {
        point: DVec3,
        eye: DVec3,
    },
    /// Previews these corrections.
    TryCorrections(Adjustment),
    /// Opens the capture again with these corrections.
    ApplyCorrections(Overrides),
    /// Opens the capture again with no corrections, and forgets what was answered about it.
    ResetCorrections,
    SaveSpaceFile,
    /// Moves the cutaway to this height, in metres.
    SetCutHeight(f64),
    SetSettings(Box<Settings>),
    SetLanguage(&'static str),
    ToggleColliders,
    Inject(Fault),
    /// Shows the message with this id as a notice.
    Notify(&'static str),
    /// Takes the editor to another layer.
    EditLayer(SpaceId),
    AddFile {
        url: String,
        wants_object: bool,
    },
    /// Turns the editor's camera to a point.
    BringIntoView(DVec3),
}
