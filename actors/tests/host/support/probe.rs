//! An actor that does as it is told, and reports what happens to it.

use enfilade_actors::host::{Actor, Context, Input};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Probe {
    pub count: u32,
    pub panics_on_start: bool,
    pub blocks_on_stop: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub enum ProbeMsg {
    Count,
    Quit,
    Panic,
    /// Sends itself two more of these.
    Breed,
    /// Blocks for as long as there is something at this path, and then counts.
    Block(String),
}

impl Actor for Probe {
    type Message = ProbeMsg;
    type Report = String;

    fn handle(&mut self, input: Input<ProbeMsg>, context: &mut Context<'_, Self>) {
        match input {
            Input::Message(ProbeMsg::Panic) => fail(),
            Input::Started if self.panics_on_start => fail(),
            Input::Started => context.report(format!("up with {}", self.count)),
            Input::Stopping => {
                if let Some(path) = &self.blocks_on_stop {
                    block_while_there_is(path);
                }
                context.report("down".to_owned());
            }
            Input::Message(ProbeMsg::Quit) => context.quit(),
            Input::Message(ProbeMsg::Breed) => {
                for _ in 0..2 {
                    context.tell(1, &context.address(), ProbeMsg::Breed);
                }
            }
            Input::Message(order) => {
                if let ProbeMsg::Block(path) = order {
                    block_while_there_is(&path);
                }
                self.count += 1;
                context.report(format!("at {}", self.count));
            }
            _ => {}
        }
    }
}

/// Panics, without the noise, and with words that must not pass for an injected fault's.
fn fail() {
    std::panic::resume_unwind(Box::new("injected into the probe"));
}

fn block_while_there_is(path: &str) {
    while std::path::Path::new(path).exists() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
}
