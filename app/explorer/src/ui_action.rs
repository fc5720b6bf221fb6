//! `UiAction`, by which a panel or a prompt asks the explorer to do something.

use enfilade_assets::Answer;
use enfilade_messages::definition::{Overrides, Target};
use enfilade_messages::fault::Fault;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Request;
use glam::DVec3;

use crate::input::Action;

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
    /// Takes the choice with this number, counted from 0 among all that are on the screen.
    Choose(usize),
    /// Takes the choice with this number in an object's window.
    AnswerWindow(usize),
    /// Closes an object's window.
    CloseWindow,
    /// Sends a line of chat, or runs a console command.
    EnterLine(String),
    /// Walks to a point of the visitor's space.
    WalkTo(DVec3),
    /// Walks to what is seen in a direction.
    WalkTowards(DVec3),
    AnswerQuestion(Answer),
    DismissQuestion,
    /// Opens the capture again with these corrections.
    ApplyCorrections(Overrides),
    /// Opens the capture again with no corrections, and forgets what was answered about it.
    ResetCorrections,
    SaveSpaceFile,
    /// Moves the cutaway to this height, in metres.
    SetCutHeight(f64),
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
