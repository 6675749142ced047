//! The plugin: the SDK's traits over the [`driver`] and the [`compiler`].

mod compiler;
mod driver;

use pjrt_host_fallback::{Candidate, PartialClient, WithFallback};
use pjrt_plugin_sdk::{Buffer, Client, Device, Executable};
use pjrt_plugin_sdk::{Completion, CreateOptions, HostArray, HostDestination, Launch};
use pjrt_plugin_sdk::{Pending, Placement, Program, Result};

use crate::driver::{Card, Kernel, Memory};

pjrt_plugin_sdk::export_plugin!(WithFallback<Backend>);

struct Backend {
    cards: Vec<Card>,
}

impl Client for Backend {
    type Device = Card;
    type Buffer = Memory;
    type Executable = Kernel;
    type Event = Completion;

    const PLATFORM: &str = "{{crate_name}}";

    fn create(_options: &CreateOptions) -> Result<Self> {
        let cards = driver::open_cards()?;
        Ok(Self { cards })
    }

    fn devices(&self) -> &[Card] {
        &self.cards
    }

    fn upload(&self, from: HostArray, to: Placement) -> Result<Pending<Memory>> {
        let card = &self.cards[to.device()];
        Ok(Pending::ready(card.write(from.to_vec()?)?))
    }

    fn compile(&self, program: &Program) -> Result<Kernel> {
        compiler::compile(program.per_device()?.module())
    }
}

impl PartialClient for Backend {
    fn takes(&self, op: &Candidate) -> bool {
        compiler::takes(op)
    }
}

impl Device for Card {
    fn kind(&self) -> &str {
        Backend::PLATFORM
    }
}

impl Buffer for Memory {
    fn download(&self, mut to: HostDestination) -> Result<Completion> {
        to.write(self.read()?)?;
        Ok(Completion::ready())
    }
}

type Results = Pending<Vec<Memory>>;

impl Executable<Backend> for Kernel {
    fn launch(&self, client: &Backend, launch: &mut Launch<Memory>) -> Result<Results> {
        let card = &client.cards[launch.context().device()];
        Ok(Pending::ready(card.run(self, launch.arguments())?))
    }
}
