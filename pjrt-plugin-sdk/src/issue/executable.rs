//! A backend's executable, which outlives its launches.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::panics::catch;
use crate::{Client, Description, Executable, Program, Result};

/// A program that the backend `C` has compiled. Cheap to clone.
pub struct DeviceExecutable<C: Client>(pub(super) Arc<State<C>>);

// The fields drop in this order.
pub(super) struct State<C: Client> {
    pub(super) executable: C::Executable,
    /// Whether its last launch left its arguments untaken, and so gains nothing by a donation.
    pub(super) leaves_arguments: AtomicBool,
    pub(super) client: Arc<C>,
}

impl<C: Client> DeviceExecutable<C> {
    /// [Compiles](Client::compile) `program`, or [restores](Client::deserialize) it from `artifact`.
    pub fn compile(client: &Arc<C>, program: &Program, artifact: Option<&[u8]>) -> Result<Self> {
        let executable = catch(|| match artifact {
            Some(artifact) => client.deserialize(program, artifact),
            None => client.compile(program),
        })?;
        let (leaves_arguments, client) = (AtomicBool::new(false), client.clone());
        Ok(Self(Arc::new(State { executable, leaves_arguments, client })))
    }

    /// See [`Executable::load`].
    pub fn load(&self, device: usize) -> Result<()> {
        catch(|| self.0.executable.load(&self.0.client, device))
    }

    /// See [`Executable::describe`].
    pub fn describe(&self) -> Result<Description> {
        catch(|| {
            let mut description = Description::default();
            self.0.executable.describe(&mut description);
            Ok(description)
        })
    }

    /// See [`Executable::serialize`].
    pub fn serialize(&self) -> Result<Option<Vec<u8>>> {
        catch(|| self.0.executable.serialize())
    }
}

impl<C: Client> Clone for DeviceExecutable<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<C: Client> fmt::Debug for DeviceExecutable<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceExecutable").finish_non_exhaustive()
    }
}
